import numpy as np
import polars as pl
import pytest
from PIL import Image

import oregrade
from oregrade.simulate.solutions import REGION, WHITE, write_solutions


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


def test_a_white_that_is_partly_stained_or_out_of_place_is_flagged(frame, grade):
    stained = frame()
    stained[:96, :56] -= np.uint8([10, 12, 20])
    for pixels in (stained, np.roll(frame(), 45, axis=1)):
        assert "white reference is uneven" in grade(pixels)["reason"]


@pytest.mark.parametrize(("quality", "status"), [(90, "ok"), (60, "extrapolated")])
def test_a_jpeg_that_was_compressed_further_is_flagged(
    calibration, frame, tmp_path, quality, status
):
    Image.fromarray(frame()).save(tmp_path / "a.jpg", quality=quality)
    row = calibration.predict(tmp_path / "a.jpg").row(0, named=True)
    assert (row["status"], "compressed" in row["reason"]) == (status, status != "ok")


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


def test_a_path_on_a_windows_drive_is_named_as_it_was_typed(calibration, table):
    table.with_name("drive.csv").write_text("photo\nQ:\\lab\\a.jpg\n", encoding="utf-8")
    assert "no picture at Q:" in calibration.predict(table.with_name("drive.csv"))["reason"][0]


def test_a_blank_standard_and_a_weak_solution_are_not_empty_cells(tmp_path):
    molar = np.vstack(
        [[1e-9, 1e-9], [0.02, 0.02], np.random.default_rng(0).uniform(0.1, 0.2, (20, 2))]
    )
    write_solutions(tmp_path / "a.csv", tmp_path / "photos", molar)
    options = {"images": "photo", "region": REGION, "white": WHITE, "model": "ridge"}
    for target, fitted in (("total", {"S001", "S002"}), ("Pr", {"S002"})):
        made = oregrade.calibrate(tmp_path / "a.csv", target, **options)
        assert set(made.held_out["id"]) & {"S001", "S002"} == fitted


def test_without_a_white_an_empty_well_is_left_out_for_being_far_paler(tmp_path):
    shares = np.linspace(10, 90, 20)
    for name, share in enumerate(shares):
        colour = (int(2 * share), 40, int(200 - 2 * share)) if name else (225, 224, 222)
        Image.new("RGB", (20, 20), colour).save(tmp_path / f"{name}.png")
    rows = pl.DataFrame({"photo": [str(tmp_path / f"{k}.png") for k in range(20)], "red": shares})
    made = oregrade.calibrate(rows, "red", images="photo", model="ridge")
    assert made.held_out["assay"].unique().sort().to_list() == shares[1:].tolist()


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
    assert "S001 (the cell looks empty)" in notes and "S001" not in made.held_out["id"]
    assert "S002 (overexposed" in notes and "S003 (there is no picture" in notes
    assert "empty" in made.predict(table.with_name("S001.jpg"))["reason"][0]
