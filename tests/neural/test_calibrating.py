import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import oregrade
from oregrade.calibration import networks
from oregrade.cli import app, main
from oregrade.errors import InputError
from oregrade.models.graph import Tensor
from oregrade.neural.presets import PRESETS
from oregrade.neural.regressor import Design, Trained
from oregrade.simulate.solutions import REGION, WHITE, mixtures, write_solutions

PICTURES = {"images": "photo", "region": REGION, "white": WHITE, "folds": 2}
TABLE = {"inputs": "x*", "model": "transformer", "folds": 3}


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    for name, preset in PRESETS["quick"].items():
        small = replace(preset, width=8, hidden=16, batch=8, epochs=2, steps=3)
        monkeypatch.setitem(PRESETS["quick"], name, small)
    monkeypatch.setattr("oregrade.calibration.lineup.XRF_PAPER", ())


@pytest.fixture(scope="module")
def solutions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solutions")
    write_solutions(folder / "solutions.csv", folder / "photos", mixtures()[::5])
    return folder / "solutions.csv"


def table():
    """Two readings of each of 24 samples. Cu is assayed in only a third of them."""
    rng = np.random.default_rng(0)
    X = np.repeat(rng.uniform(1, 2, (24, 3)), 2, axis=0)
    columns = {
        "sample": [f"S{k // 2}" for k in range(48)],
        **{f"x{k}": X[:, k] + rng.normal(0, 0.01, 48) for k in range(3)},
        "Fe": 30 * X[:, 0],
        "Cu": np.where(np.arange(48) < 16, X[:, 1], np.nan),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["oregrade", *map(str, arguments)])
    try:
        main()
    except SystemExit as end:
        assert not end.code


@pytest.fixture
def fits(monkeypatch):
    """The assays that each network was given."""
    given, train = [], Design.train

    def recording(self, X, y, *rest):
        given.append(y)
        return train(self, X, y, *rest)

    monkeypatch.setattr(Design, "train", recording)
    return given


@pytest.mark.parametrize("model", ["lightvgg", "resnet18"])
def test_a_picture_networks_file_grades_as_the_network_does(
    model, solutions, tmp_path, monkeypatch
):
    trained, to_graph = [], Trained.to_graph
    monkeypatch.setattr(Trained, "to_graph", lambda t, x: trained.append(t) or to_graph(t, x))
    oregrade.calibrate(solutions, ["Pr", "Nd"], model=model, **PICTURES).save(tmp_path / "a.ogc")
    calibration, [network] = oregrade.load(tmp_path / "a.ogc"), trained
    paths = sorted((solutions.parent / "photos").iterdir())[:3]
    (broken := tmp_path / "broken.jpg").write_bytes(b"no picture")
    grades = calibration.predict([broken, *paths])
    assert grades["status"][0] == "invalid" and "invalid" not in grades["status"][1:]
    tiles = np.array([calibration.manifest.pictures.preparation.tiles(p, 32) for p in paths])
    raw = network.predict(tiles)
    assert_allclose(grades["Pr", "Nd"][1:], 100 * raw / raw.sum(axis=1, keepdims=True), rtol=1e-5)
    assert_allclose(calibration.features(paths)[:, -tiles[0].size :], tiles.reshape(3, -1))


def test_export_says_that_a_picture_network_takes_tiles(solutions, tmp_path):
    oregrade.calibrate(solutions, "Pr", model="lightvgg", **PICTURES).save(tmp_path / "a.ogc")
    result = CliRunner().invoke(
        app, ["export", str(tmp_path / "a.ogc"), "-o", str(tmp_path / "a.onnx")]
    )
    assert "ten tiles of 32 by 32" in " ".join(result.output.split())


def test_prediction_never_imports_pytorch(solutions, tmp_path):
    oregrade.calibrate(solutions, "Pr", model="lightvgg", **PICTURES).save(tmp_path / "a.ogc")
    script = (
        "import sys; sys.modules['torch'] = None; import oregrade; "
        "print(oregrade.load(sys.argv[1]).predict(sys.argv[2])['Pr'].count())"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.ogc", solutions]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b"25"


def test_a_compared_network_is_reported_and_changes_nothing_else(solutions, tmp_path):
    alone = oregrade.calibrate(solutions, ["Pr", "Nd"], **PICTURES)
    compared = oregrade.calibrate(solutions, ["Pr", "Nd"], compare="lightvgg", **PICTURES)
    assert compared.graph == alone.graph
    pr, nd = compared.manifest.targets
    assert [c.model for c in pr.validation.comparison] == ["auto", "ridge", "lightvgg"]
    assert_allclose(np.add(pr.training[0].task_weight, nd.training[0].task_weight), 1, atol=1e-5)
    oregrade.report(compared, tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page.count("<h3>Training curves") == page.count("<h3>Task weight") == 2


def test_one_network_a_fold_sees_no_assay_of_the_samples_that_it_is_tested_on(fits):
    steps = []
    made = oregrade.calibrate(table(), ["Fe", "Cu"], progress=lambda *s: steps.append(s), **TABLE)
    *folds, final = fits
    assert len(folds) == 3 and (~np.isnan(final)).sum(axis=0).tolist() == [48, 16]
    assert made.held_out["predicted"].count() == 48 + 16
    for row, fold in made.held_out["row", "fold"].iter_rows():
        assert np.isnan(folds[fold][[row, row ^ 1]]).all()
    assert steps[-1] == (len(steps), len(steps))


def test_walking_forward_copes_with_an_assay_that_starts_late():
    late = table().reverse().with_row_index("hour")
    made = oregrade.calibrate(late, ["Fe", "Cu"], time="hour", **TABLE | {"folds": 6})
    tested = made.held_out.drop_nulls("predicted")
    assert tested.filter(target="Cu")["row"].min() >= 32 + 2 * 4


def test_the_command_resumes_and_then_clears_its_checkpoints(tmp_path, monkeypatch, capsys):
    table().write_csv(tmp_path / "t.csv")
    command = ["calibrate", tmp_path / "t.csv", "--target", "Fe", "--inputs", "x*", "--json"]
    command += ["--model", "transformer", "--weighting", "equal", "--folds", 2, "--no-report"]
    oregrade.calibrate(
        tmp_path / "t.csv",
        "Fe",
        weighting="equal",
        checkpoints=tmp_path / "a.checkpoints",
        **TABLE | {"folds": 2},
    )
    monkeypatch.setattr("oregrade.neural.learner.Learner.step", None)  # so that training fails
    run(monkeypatch, *command, "-o", tmp_path / "a.ogc")
    assert json.loads(capsys.readouterr().out)["targets"]["Fe"]["model"] == "transformer"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ogc", "t.csv"]


def test_a_graph_that_disagrees_with_its_network_is_not_saved(monkeypatch):
    op = Tensor.op
    monkeypatch.setattr(
        Tensor, "op", lambda x, kind, *a, **k: op(x, kind.replace("Relu", "Abs"), *a, **k)
    )
    with pytest.raises(RuntimeError, match="disagrees"):
        oregrade.calibrate(table(), "Fe", **TABLE)


def test_without_pytorch_the_install_command_is_given(monkeypatch):
    monkeypatch.setattr(networks, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[neural\]"'):
        oregrade.calibrate(table(), "Fe", **TABLE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lightvgg"}, "is for photographs"),
        ({"model": "auto", "preset": "paper"}, "--preset is for a network"),
        ({"weighting": "mgd"}, "Did you mean 'mgda'"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        oregrade.calibrate(table(), "Fe", **TABLE | options)
