import numpy as np
import polars as pl
import pytest
from PIL import Image

import oregrade
from oregrade.simulate.solutions import REGION, WHITE


@pytest.mark.parametrize("light", [{}, {"brightness": 0.6}, {"brightness": 1.25}, {"blue": 1.1}])
def test_a_small_change_of_light_is_cancelled(frame, grade, light):
    row = grade(frame(**light))
    assert row["status"] == "ok"
    assert row["Pr"] == pytest.approx(40, rel=0.03)


@pytest.mark.parametrize(
    ("change", "status", "reason"),
    [
        ({"blue": 1.4}, "extrapolated", "changed colour"),
        ({"brightness": 0.3}, "extrapolated", "dimmer"),
        ({"molar": (0, 0)}, "extrapolated", "empty"),
        ({"brightness": 1.6}, "invalid", "overexposed: 100% of the white reference"),
        ({"brightness": 3}, "invalid", "overexposed: 100% of the region"),
        ({"brightness": 1e-4}, "invalid", "underexposed"),
    ],
)
def test_a_bad_picture_is_flagged(frame, grade, change, status, reason):
    row = grade(frame(**change))
    assert (row["status"], row["Pr"] is None) == (status, status == "invalid")
    assert reason in row["reason"]


def test_a_half_filled_cell_is_flagged_and_a_glint_is_not(frame, grade):
    half, glint = frame(), frame()
    half[:96] = frame((0, 0))[:96]
    glint[60:80, 100:130] = 255
    assert "partly empty" in grade(half)["reason"]
    assert grade(glint)["status"] == "ok"
    assert grade(glint)["Pr"] == pytest.approx(40, rel=0.03)


def test_a_picture_on_its_side_is_flagged(frame, grade):
    assert "another shape" in grade(np.rot90(frame()))["reason"]


def test_a_grey_picture_is_not_graded_as_a_colour(frame, grade):
    assert grade(frame()[..., 1])["status"] != "ok"


def test_missing_pictures_are_invalid_rows(calibration, table):
    files = ["photos\\S001.jpg", "photos/gone.jpg", "", "assays.csv", "photos", "x" * 5000]
    listed = table.with_name("listed.csv")
    pl.DataFrame({"sample": list("abcdef"), "shot": files}).write_csv(listed)
    graded = calibration.predict(listed, images="shot")
    assert graded["status"].to_list() == ["ok"] + ["invalid"] * 5
    assert "gone.jpg" in graded["reason"][1]


def test_bad_pictures_in_the_calibration_are_named(table, frame):
    rows = pl.read_csv(table)
    for name, pixels in (("S001", frame((0, 0))), ("S002", frame(brightness=3))):
        Image.fromarray(pixels).save(table.with_name(f"{name}.jpg"))
    photos = ["S001.jpg", "S002.jpg", "S003.jpg", *rows["photo"][3:]]
    rows.with_columns(photo=pl.Series(photos)).write_csv(spoilt := table.with_name("spoilt.csv"))
    made = oregrade.calibrate(
        spoilt, "Pr", images="photo", region=REGION, white=WHITE, model="ridge"
    )
    notes = " ".join(made.manifest.notes)
    assert "Check S001, used although the cell looks empty" in notes
    assert "S002 (overexposed" in notes and "S003 (there is no picture" in notes
    assert "empty" in made.predict(table.with_name("S001.jpg"))["reason"][0]
