import json
from importlib import import_module

import numpy as np
import polars as pl
import pytest
from PIL import Image
from typer.testing import CliRunner

import oregrade
from oregrade.cli import app
from oregrade.errors import InputError
from oregrade.simulate.solutions import REGION, WHITE, write_solutions


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.fixture
def quick(table, tmp_path):
    flags = ("--images", "photo", "--target", "Pr", "--model", "ridge", "--region", REGION)
    return ("calibrate", table, *flags, "-o", tmp_path / "a.ogc")


def test_a_folder_of_pictures_without_the_flag_is_told_of_it(table):
    with pytest.raises(InputError, match="add --images"):
        oregrade.calibrate(table.with_name("photos"), "Pr", assays=table)


def test_auto_beats_ridge(calibration):
    errors = {c.model: c.rmse for c in calibration.manifest.targets[0].validation.comparison}
    assert errors["auto"] < 0.5 * errors["ridge"]


def test_a_table_a_folder_and_pictures_give_the_same_grades(calibration_file, table):
    photos = table.with_name("photos")
    whole, folder, two = (
        json.loads(run("predict", calibration_file, *source, "--json").stdout)
        for source in ([table], [photos], [photos / "S001.jpg", photos / "S002.jpg"])
    )
    assert len(whole) == 40 and whole == folder
    assert two == [pytest.approx(row) for row in whole[:2]]


def test_validate_gives_relative_errors_and_the_worst_pictures(calibration_file, tmp_path):
    molar = np.random.default_rng(5).uniform(0.05, 0.2, (10, 2))
    write_solutions(new := tmp_path / "new.csv", tmp_path / "photos", molar, 5, 100)
    graded = oregrade.load(calibration_file).predict(new)
    errors = (graded["Pr"] / pl.read_csv(new)["Pr (%)"] - 1).abs()
    page = tmp_path / "check.html"
    for source in ([new, "--images", "photo", "-o", page], [tmp_path / "photos", "--assays", new]):
        found = json.loads(run("validate", calibration_file, *source, "--json").stdout)
        relative = found["targets"]["Pr"]["relative_error"]
        assert (relative["mean"], relative["largest"]) == pytest.approx(
            (errors.mean(), errors.max())
        )
    text = page.read_text(encoding="utf-8")
    assert text.count("data:image/jpeg") == 12
    assert text.split("<figure>")[1].startswith(f'<img alt="{graded["sample"][errors.arg_max()]}"')


def test_validating_on_its_own_pictures_gives_the_held_out_figures(calibration, table):
    assert oregrade.validate(calibration, table).targets[0].validation.overall == (
        calibration.manifest.targets[0].validation.overall
    )


def test_without_a_white_it_asks_runs_and_reports_the_assumption(quick, tmp_path):
    assert "--white LEFT,TOP,RIGHT,BOTTOM" in run(*quick).stderr
    assert "assumed never to change" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "white card" not in run(*quick, "--white", "none", "--no-report").stderr


def test_on_a_terminal_the_answer_is_the_white(quick, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("oregrade.cli.calibrate"), "can_ask", lambda: True)
    run(*quick, "--no-report", input=WHITE + "\n")
    assert str(oregrade.load(tmp_path / "a.ogc").manifest.pictures.preparation.white) == WHITE


@pytest.mark.parametrize("naming", ["id", "group", "nothing", "file names"])
def test_repeat_shots_never_cross_a_split(table, frame, tmp_path, naming):
    rng = np.random.default_rng(0)
    molar = rng.uniform(0.03, 0.25, (12, 2))
    sample = rng.permutation(np.repeat(np.arange(12), 3))
    files = [f"S{k}_{row}.png" for row, k in enumerate(sample)]
    for k, name in zip(sample, files, strict=True):
        pixels = frame(molar[k], size=8, brightness=rng.uniform(0.5, 1.2))
        Image.fromarray(pixels).save(tmp_path / name)
    rows = pl.DataFrame(
        {"photo": files, "Pr": molar[sample, 0], "flask": [f"S{k}" for k in sample]}
    )
    source, options = tmp_path / "shots.csv", {"id": {"id": "flask"}, "group": {"group": "flask"}}
    if naming == "file names":
        rows = rows.unique("flask").select(sample="flask", Pr="Pr")
        options[naming] = {"assays": source}
    rows.write_csv(source)
    readings = tmp_path if naming == "file names" else source
    made = oregrade.calibrate(
        readings, "Pr", images="photo", model="ridge", **options.get(naming, {})
    )
    folds = made.held_out.group_by("assay").agg(pl.col("fold").n_unique())
    assert folds["fold"].to_list() == [1] * 12


def test_a_grey_camera_calibrates_a_concentration(frame, tmp_path):
    molar = np.linspace(0.02, 0.25, 14)
    for k, pr in enumerate(molar):
        Image.fromarray(frame((pr, 0), size=12)[..., 2]).save(tmp_path / f"{k}.png")
    rows = {"photo": [str(tmp_path / f"{k}.png") for k in range(14)], "Pr": molar}
    made = oregrade.calibrate(rows, "Pr", images="photo", white=WHITE, folds=4)
    assert made.manifest.targets[0].validation.overall.r2 > 0.98
    assert made.predict(rows)["status"].to_list() == ["ok"] * 14


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"images": "phto"}, "Did you mean 'photo'"),
        ({"images": "sample"}, "none of the pictures can be read"),
        ({"images": "photo", "white": "30%,30%,40%,40%"}, "overlaps"),
        ({"images": "photo", "inputs": "Nd"}, "Leave out --inputs"),
        ({"white": WHITE}, "Give --images"),
    ],
)
def test_a_wrong_flag_is_explained(table, options, message):
    with pytest.raises(InputError, match=message):
        oregrade.calibrate(table, "Pr", **options)


def test_a_shared_copy_holds_no_picture(calibration, tmp_path):
    oregrade.report(calibration.without_data(), tmp_path / "a.html")
    assert "data:image/jpeg" not in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_the_demo(tmp_path):
    assert "are assumed" in run("demo", "images", "-o", tmp_path).stdout
    statuses = dict(pl.read_csv(tmp_path / "grades.csv")["sample", "status"].rows())
    assert {name: status for name, status in statuses.items() if status != "ok"} == {
        "empty_cell": "extrapolated",
        "other_lamp": "extrapolated",
        "overexposed": "invalid",
    }


def test_few_distinct_assays_ask_for_the_group(table):
    rows = pl.read_csv(table).with_columns(Pr=pl.int_range(40) % 3).drop("Pr (%)")
    rows.write_csv(coarse := table.with_name("coarse.csv"))
    with pytest.raises(InputError, match="--group"):
        oregrade.calibrate(coarse, "Pr", images="photo")
