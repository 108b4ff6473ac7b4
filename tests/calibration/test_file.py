"""The calibration file, and what is exported from it."""

import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oregrade
from oregrade import InputError
from oregrade.models.equation import Equation


@pytest.fixture(scope="module")
def saved(simple, tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "plant.ogc"
    simple.save(path)
    return path


def rewritten(saved, path, name, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return path


def test_a_saved_calibration_predicts_the_same(blend, cakes, tmp_path):
    blend.save(tmp_path / "a.ogc")
    opened = oregrade.load(tmp_path / "a.ogc")
    assert opened.manifest == blend.manifest
    assert opened.predict(cakes[1]).equals(blend.predict(cakes[1]))


def test_the_same_seed_gives_the_same_graph(blend, cakes):
    assert oregrade.calibrate(cakes[0], "TFe", inputs="I_*", by="stream").graph == blend.graph


def test_prediction_imports_no_fitting_library(saved, cakes, tmp_path):
    cakes[1].write_csv(tmp_path / "new.csv")
    command = [sys.executable, "-X", "importtime", "-m", "oregrade", "predict", saved, "new.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "onnxruntime" in imported
    assert not imported & {"sklearn", "scipy", "xraydb", "matplotlib", "torch", "pandas"}


@pytest.mark.parametrize("model", ["line", "compton", "lucas-tooth", "ridge", "pls"])
def test_the_equation_and_the_excel_formula_reproduce_predict(cakes, tmp_path, model):
    calibration = oregrade.calibrate(cakes[0], "TFe", inputs="I_*", model=model, compton="I_air")
    calibration.export(tmp_path / "equation.txt")
    text = (tmp_path / "equation.txt").read_text(encoding="utf-8")
    new = cakes[1].head(5).with_columns(pl.col("I_Fe_Ka") * pl.Series([1, 1, 1, 1, -1]))
    cells = re.findall(r"^#   (\w+2): (\w+)", text, re.MULTILINE)
    for reading, grade in zip(new.to_dicts(), calibration.predict(new)["TFe"], strict=True):
        names = {"MAX": max, **reading, **{cell: reading[name] for cell, name in cells}}
        for start in ("TFe = ", "="):
            formula = re.search(f"^{start}(.*)", text, re.MULTILINE)[1]
            assert eval(formula, names) == pytest.approx(grade, abs=1e-9)


def test_the_exported_graph_runs_by_itself(blend, cakes, tmp_path):
    blend.export(tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    features = blend.features(cakes[1])
    np.testing.assert_array_equal(features, cakes[1][blend.inputs])
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    found = np.hstack(session.run(["grade", "low", "high"], {"features": features}))
    np.testing.assert_allclose(found, blend.predict(cakes[1])["TFe", "TFe_low", "TFe_high"])
    with pytest.raises(InputError, match="no equation"):
        blend.export(tmp_path / "equation.txt")


def test_a_copy_without_data_holds_no_ids_and_predicts_the_same(cakes, tmp_path):
    calibration = oregrade.calibrate(cakes[0], "TFe", inputs="I_*", model="pls", exclude="SIM-0003")
    calibration.without_data().save(tmp_path / "shared.ogc")
    with zipfile.ZipFile(tmp_path / "shared.ogc") as archive:
        assert sorted(archive.namelist()) == ["manifest.json", "model.onnx"]
        assert b"SIM-" not in archive.read("manifest.json")
    shared = oregrade.load(tmp_path / "shared.ogc")
    assert shared.predict(cakes[1]).equals(calibration.predict(cakes[1]))
    assert "cannot tell" in " ".join(oregrade.validate(shared, cakes[1]).notes)


def test_a_graph_that_disagrees_with_its_model_is_never_saved(cakes, monkeypatch):
    right = Equation.to_graph
    monkeypatch.setattr(Equation, "to_graph", lambda self, x: right(self, x) + 0.001)
    with pytest.raises(RuntimeError, match="disagrees"):
        oregrade.calibrate(cakes[0], "TFe", inputs="I_*", model="line")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    newer = rewritten(
        saved,
        tmp_path / "n.ogc",
        "manifest.json",
        lambda b: json.dumps(json.loads(b) | {"format": 99}),
    )
    with pytest.raises(InputError, match=r"newer oregrade.*Upgrade"):
        oregrade.load(newer)


def external(graph):
    graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    graph.initializer[0].external_data.add(key="location", value="other.bin")


def looping(graph):
    graph.node[0].op_type = "Loop"


def nested(graph):
    graph.node[0].attribute.append(onnx.helper.make_attribute("body", onnx.GraphProto()))


def narrowed(graph):
    graph.input[0].type.tensor_type.shape.dim[1].dim_value = 9


@pytest.mark.parametrize(
    ("change", "cause"),
    [(external, "another file"), (looping, "Loop"), (nested, "subgraph"), (narrowed, "inputs")],
)
def test_a_graph_that_does_more_or_less_than_grade_is_refused(saved, tmp_path, change, cause):
    def changed(content):
        model = onnx.ModelProto.FromString(content)
        change(model.graph)
        return model.SerializeToString()

    with pytest.raises(InputError, match=cause):
        oregrade.load(rewritten(saved, tmp_path / "bad.ogc", "model.onnx", changed))


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_gives_the_same_grades(saved, simple, cakes, place, flip, cut):
    content = bytearray(saved.read_bytes())
    at = int(place * len(content))
    content[at] ^= flip
    damaged = saved.with_name("damaged.ogc")
    damaged.write_bytes(content[:at] if cut else content)
    try:
        opened = oregrade.load(damaged)
    except InputError as error:
        assert "damaged.ogc" in str(error)
    else:
        assert opened.predict(cakes[0]).equals(simple.predict(cakes[0]))
