from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.models.graph import Graph
from oregrade.neural import checkpoint
from oregrade.neural.presets import PRESETS
from oregrade.neural.regressor import Design, split_by_sample

ARCHITECTURES = list(PRESETS["quick"])
GROUPS = np.arange(60) // 2


def design(architecture="transformer", **changes):
    small = {"width": 8, "hidden": 16, "batch": 16, "epochs": 4, "steps": 3, "halve_every": 2}
    return Design(architecture, replace(PRESETS["quick"][architecture], **small | changes))


def readings(architecture="transformer", seed=0, rows=60):
    """Three inputs, or two tiles of that colour, and two targets in unlike units."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0.2, 0.8, (rows, 3))
    y = np.column_stack([1000 * (X[:, 0] - X[:, 1]), X[:, 2] / 100])
    if architecture != "transformer":
        X = (X[:, None, None, None] + rng.normal(0, 0.01, (rows, 2, 32, 32, 3))).astype(np.float32)
    return X, y


def train(chosen, X, y, folder=None, groups=GROUPS, stop_at=None):
    """The trained network, and the epochs that it ran."""
    epochs = []

    def on_epoch(epoch):
        epochs.append(epoch)
        if epoch == stop_at:
            raise KeyboardInterrupt

    return chosen.train(X, y, groups, folder, on_epoch), epochs


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_target_is_learnt_though_assays_are_missing(architecture):
    X, y = readings(architecture, rows=300)
    y[:100, 0] = y[100:200, 1] = np.nan
    chosen = design(architecture, width=16, hidden=128, batch=32, steps=40, epochs=3)
    trained, _ = train(chosen, X, y, groups=np.arange(300))
    new, truth = readings(architecture, seed=1)
    errors = np.sqrt(np.mean((trained.predict(new) - truth) ** 2, axis=0))
    assert np.all(errors < 0.5 * truth.std(axis=0))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("targets", [1, 2])
def test_the_graph_gives_the_predictions(architecture, targets):
    X, y = readings(architecture)
    trained, _ = train(design(architecture, rate=1e-2), X, y[:, :targets])
    graph = Graph(X[0].size)
    session = onnxruntime.InferenceSession(graph.serialise({"y": trained.to_graph(graph.features)}))
    [found] = session.run(None, {"features": X.reshape(len(X), -1).astype(float)})
    expected = trained.predict(X)
    assert_allclose((found - expected) / expected.std(axis=0), 0, atol=1e-3)


def test_training_stops_early_and_keeps_the_best_epoch():
    X, _ = readings()
    noise = np.random.default_rng(1).normal(size=(60, 1))
    stopped, epochs = train(design(epochs=200, patience=3, rate=1e-2, halve_every=None), X, noise)
    best = stopped.history.best_epoch
    assert epochs[-1] == best + 3 < 200
    short, _ = train(design(epochs=best, rate=1e-2, halve_every=None), X, noise)
    assert_array_equal(stopped.predict(X), short.predict(X))


def test_readings_without_assays_have_no_say():
    X, y = readings()
    y[:20] = np.nan
    changed = np.where(np.arange(60)[:, None] < 20, 1e6, X)
    first, second = (train(design(), table, y)[0].predict(X) for table in (X, changed))
    assert_array_equal(first, second)


@given(st.integers(0, 999), st.integers(1, 4), st.floats(0.05, 1))
def test_a_sample_is_learnt_or_watched_and_every_target_is_learnt(seed, targets, share):
    rng = np.random.default_rng(seed)
    known = rng.random((60, targets)) < share
    known[:4] = True
    learnt, watched = split_by_sample(GROUPS, known, rng)
    assert not set(GROUPS[learnt]) & set(GROUPS[watched])
    assert sorted([*learnt, *watched]) == np.flatnonzero(known.any(axis=1)).tolist()
    assert known[learnt].any(axis=0).all() and len(watched)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_interrupted_run_resumes_to_the_same_network(architecture, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "WORK_TO_SAVING", 0)
    chosen, (X, y) = design(architecture), readings(architecture)
    with pytest.raises(KeyboardInterrupt):
        train(chosen, X, y, tmp_path, stop_at=2)
    whole, _ = train(chosen, X, y)
    for epochs_left in ([3, 4], []):
        resumed, epochs = train(chosen, X, y, tmp_path)
        assert epochs == epochs_left
        assert resumed.history.held_out == whole.history.held_out
        assert_array_equal(resumed.predict(X), whole.predict(X))


def test_a_checkpoint_is_never_resumed_for_other_data_or_settings(tmp_path):
    chosen, (X, y) = design(epochs=1), readings()
    train(chosen, X, y, tmp_path)
    others = [
        train(chosen, X + 1e-9, y, tmp_path),
        train(chosen, X, 2 * y, tmp_path),
        train(chosen, X, y, tmp_path, groups=GROUPS // 2),
        train(replace(chosen, seed=1), X, y, tmp_path),
        train(replace(chosen, weighting="equal"), X, y, tmp_path),
        train(design(epochs=1, rate=0.01), X, y, tmp_path),
    ]
    assert [epochs for _, epochs in others] == [[1]] * 6


def test_a_checkpoint_that_is_cut_short_or_holds_objects_is_trained_again(tmp_path):
    chosen, (X, y) = design(epochs=1), readings()
    train(chosen, X, y, tmp_path)
    [path] = tmp_path.iterdir()
    whole = path.read_bytes()
    for length in (0, 10, len(whole) // 2):
        path.write_bytes(whole[:length])
        assert train(chosen, X, y, tmp_path)[1] == [1]
    torch.save({**torch.load(path, weights_only=True), "object": Path()}, path)
    assert train(chosen, X, y, tmp_path)[1] == [1]
