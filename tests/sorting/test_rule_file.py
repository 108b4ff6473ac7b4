import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
from onnx import helper, numpy_helper
from sklearn.linear_model import Ridge

import oregrade
from oregrade import InputError
from oregrade.models.expected_grade import PENALTIES, Plane
from oregrade.models.forest import Forest, declare_trees
from oregrade.models.graph import Graph
from oregrade.runtime import archive
from oregrade.runtime.session import open_session
from oregrade.simulate.rocks import simulate_rocks


def test_the_plane_is_the_ridge_of_least_leave_one_out_error():
    draws = np.random.default_rng(0)
    X, weights = draws.normal(size=(15, 6)), draws.uniform(1, 3, 15)
    y, X, share = X[:, 0] + draws.normal(size=15), X / X.std(axis=0), weights / weights.sum()

    def error(penalty):
        fits = (Ridge(penalty).fit(X, y, share * (np.arange(15) != k)) for k in range(15))
        return share @ (np.diag([fit.predict(X) for fit in fits]) - y) ** 2

    expected = Ridge(min(PENALTIES, key=error)).fit(X, y, share).predict(X)
    assert Plane.fit(X, y, weights)(X) == pytest.approx(expected)


@pytest.mark.parametrize("spread", [1, 0])
def test_a_forests_graph_agrees_even_at_its_splits(spread):
    draws = np.random.default_rng(0)
    X, weights = draws.normal(size=(80, 2)), draws.uniform(1, 3, 80)
    y = np.exp(spread * X[:, 0])
    forest = Forest.fit(X, y, weights, count=5, seed=0)
    assert weights @ forest(X) == pytest.approx(weights @ y)
    graph = Graph(2)
    model = declare_trees(graph.serialise({"y": forest.to_graph(graph.features)}))
    session = open_session(model, (512, 10**6))
    splits = np.concatenate([tree.threshold for tree in forest.trees])
    probe = np.vstack([X, *(np.c_[splits, splits] * (1 + nudge) for nudge in (-1e-8, 0, 1e-8))])
    assert session.run(None, {"features": probe})[0][:, 0] == pytest.approx(forest(probe))


def test_a_graph_that_disagrees_is_never_saved(sort_copper, monkeypatch):
    monkeypatch.setattr("oregrade.models.forest._in_float64", lambda splits: splits + 0.1)
    with pytest.raises(RuntimeError, match="disagrees"):
        sort_copper(model="forest")


def test_a_saved_rule_predicts_alike_and_without_scikit_learn(rule, copper, tmp_path):
    rule.save(tmp_path / "rule.ogc")
    assert oregrade.load(tmp_path / "rule.ogc").predict(copper).equals(rule.predict(copper))
    script = (
        "import sys, oregrade; rule = oregrade.load(sys.argv[1]);"
        "found = rule.predict(dict.fromkeys(rule.inputs, [900]));"
        "print(found['accept'][0], 'sklearn' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "rule.ogc"])
    assert printed.split() == [b"1", b"False"]


def test_the_exported_graph_runs_by_itself(rule, copper, tmp_path):
    rule.export(tmp_path / "rule.onnx")
    onnx.checker.check_model(tmp_path / "rule.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "rule.onnx")
    columns = json.loads(session.get_modelmeta().custom_metadata_map["features"])
    [accept] = session.run(["accept"], {"features": copper[columns].to_numpy().astype(float)})
    assert accept[:, 0].tolist() == rule.predict(copper)["accept"].to_list()


@pytest.mark.parametrize(("name", "sign"), [("xrf_Ca", ">="), ("colour_grey", "<")])
def test_one_input_exports_as_a_plain_threshold(name, sign, tmp_path):
    rocks = simulate_rocks("calcite", 200)
    rule = oregrade.sort(rocks, grade="grade", inputs=name, cutoff=75, studies=False)
    rule.export(tmp_path / "threshold.txt")
    line = (tmp_path / "threshold.txt").read_text(encoding="utf-8").splitlines()[1]
    assert line.startswith(f"accept if {name} {sign} ")
    typed = rocks.select(pl.sql_expr(line.removeprefix("accept if "))).to_series()
    assert typed.to_list() == (rule.predict(rocks)["accept"] == 1).to_list()


def test_several_inputs_have_no_plain_threshold(rule, tmp_path):
    with pytest.raises(InputError, match='--inputs "xrf_Cu"'):
        rule.export(tmp_path / "threshold.txt")


def test_an_invalid_rock_goes_to_the_plant(rule):
    rocks = {
        "xrf_Cu": [60, None, 0, 10**6],
        "xrf_Fe": [1100, 1100, 0, 1100],
        "xrf_Ca": [300, 300, 0, 300],
    }
    found = rule.predict(rocks)
    assert found["status"].to_list() == ["ok", "invalid", "invalid", "extrapolated"]
    assert found["accept"].to_list() == [0, 1, 1, 1]
    assert found["score"].is_null().to_list() == [False, True, True, False]
    assert "xrf_Cu is outside" in found["reason"][3]
    for rock, row in zip(
        pl.DataFrame(rocks).to_dicts(), found.drop("line").to_dicts(), strict=True
    ):
        assert rule.predict_one(rock) == pytest.approx(row)


def test_blanks_that_the_campaign_had_are_filled(sort_copper, copper):
    faint = copper.with_columns(pl.when(pl.col("xrf_Cu") > 150).then("xrf_Cu"))
    rule = sort_copper(faint, inputs="xrf_Cu")
    assert rule.predict({"xrf_Cu": [None, 900]})["accept", "status"].rows() == [
        (0, "ok"),
        (1, "ok"),
    ]


def test_a_category_is_an_input(sort_copper, copper):
    north = pl.int_range(pl.len()) % 2 == 0
    rocks = copper.with_columns(
        orebody=pl.when(north).then(pl.lit("North")).otherwise(pl.lit("South")),
        grade=pl.when(north).then(pl.col("grade") * 4).otherwise(pl.col("grade") / 4),
    )
    rule = sort_copper(rocks, inputs=["xrf_Cu", "orebody"])
    found = rule.predict({"xrf_Cu": [220] * 4, "orebody": ["north", "South", "East", ""]})
    assert found["status"].to_list() == ["ok", "ok", "extrapolated", "invalid"]
    assert found["accept"].to_list()[:2] == [1, 0]
    assert rule.predict_one({"xrf_Cu": 220, "orebody": "South"})["score"] == pytest.approx(
        found["score"][1]
    )


def test_without_data_names_no_rock(rule, copper, tmp_path):
    rule.without_data().save(tmp_path / "shared.ogc")
    shared = oregrade.load(tmp_path / "shared.ogc")
    assert list(shared.parts) == [archive.GRAPH]
    assert '"R0' not in shared.manifest.model_dump_json()
    assert shared.predict(copper).equals(rule.predict(copper))
    with pytest.raises(InputError, match="without its data"):
        oregrade.sort(shared, value=50)


def trees(model):
    node = next(node for node in model.graph.node if node.op_type == "TreeEnsemble")
    return {attribute.name: attribute for attribute in node.attribute}


def loop(model):
    trees(model)["nodes_truenodeids"].ints[0] = trees(model)["nodes_trueleafs"].ints[0] = 0


def stray_leaf(model):
    first = list(trees(model)["nodes_trueleafs"].ints).index(1)
    trees(model)["nodes_truenodeids"].ints[first] = 10**6


def stray_feature(model):
    trees(model)["nodes_featureids"].ints[0] = 5000


def external(model):
    trees(model)["leaf_weights"].t.data_location = onnx.TensorProto.EXTERNAL


def huge(model):
    for name, shape in (("tall", (20_000, 1)), ("wide", (1, 20_000))):
        model.graph.initializer.append(numpy_helper.from_array(np.ones(shape), name))
    model.graph.node.append(helper.make_node("Add", ["tall", "wide"], ["huge"]))


@pytest.mark.parametrize("damage", [loop, stray_leaf, stray_feature, external, huge])
def test_a_damaged_graph_is_refused(sort_copper, damage, tmp_path):
    rule = sort_copper(model="forest")
    model = onnx.ModelProto.FromString(rule.graph)
    damage(model)
    parts = {archive.GRAPH: model.SerializeToString()}
    archive.write_archive(tmp_path / "rule.ogc", rule.manifest, parts)
    with pytest.raises(InputError, match="damaged"):
        oregrade.load(tmp_path / "rule.ogc")


def test_a_newer_rule_asks_for_an_upgrade(rule, tmp_path):
    newer = rule.manifest.model_copy(update={"format": 2})
    archive.write_archive(tmp_path / "rule.ogc", newer, rule.parts)
    with pytest.raises(InputError, match="Upgrade"):
        oregrade.load(tmp_path / "rule.ogc")
