import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from oregrade.models import ELMRegressor, IPSOELMRegressor, PSOELMRegressor, elm, swarm
from oregrade.models.folds import group_folds

pytestmark = pytest.mark.filterwarnings("error")
SWARMS = [PSOELMRegressor, IPSOELMRegressor]


def problem(rows=120, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(-1, 1, (rows, 4))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + generator.normal(0, 0.02, rows)


def least_squares(rows):
    return Ridge(swarm.RIDGE * rows, solver="svd")


@pytest.mark.parametrize("network", [ELMRegressor, *SWARMS])
def test_output_weights_are_least_squares_on_every_row(network):
    X, y = problem()
    model = network().fit(X, y)
    hidden = expit(X @ model.hidden_weights_ + model.hidden_biases_)
    reference = least_squares(len(y)).fit(hidden, y)
    assert_allclose(model.predict(X), reference.predict(hidden), atol=1e-6)
    norm = np.linalg.norm(reference.coef_) / y.std()
    assert model.summary() == pytest.approx({"nodes": hidden.shape[1], "output norm": norm}, 1e-4)
    assert max(np.abs(model.hidden_weights_).max(), np.abs(model.hidden_biases_).max()) <= 1


def test_the_node_count_is_what_refitting_every_count_would_choose():
    X, y = problem(60)
    y += np.random.default_rng(1).normal(0, 0.2, len(y))
    full = ELMRegressor(nodes=30).fit(X, y)
    hidden, folds = expit(X @ full.hidden_weights_ + full.hidden_biases_), group_folds(None, len(y))
    errors = [
        np.sum((cross_val_predict(least_squares(48), hidden[:, :count], y, cv=folds) - y) ** 2)
        for count in range(1, 31)
    ]
    assert 1 < ELMRegressor(max_nodes=30).fit(X, y).nodes_ == np.argmin(errors) + 1 < 30


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 12))
def test_the_batch_scores_each_particle_as_its_own_network_would(seed, slots):
    generator = np.random.default_rng(seed)
    X, y = problem(seed=seed)
    layers = generator.uniform(-1, 1, (5, slots, 5)).astype(np.float32)
    used = generator.random((5, slots)) < 0.7
    used[:, -1] = True
    errors, norms = swarm.Trial(X, y, 80)(swarm._packed(layers, used))
    for layer, kept, error, norm in zip(layers, used, errors, norms, strict=True):
        hidden = expit(X @ layer[kept, :-1].T + layer[kept, -1])
        alone = least_squares(80).fit(hidden[:80], y[:80])
        residuals = alone.predict(hidden[80:]) - y[80:]
        assert error == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-3)
        assert norm == pytest.approx(np.linalg.norm(alone.coef_), rel=1e-3)


@pytest.mark.parametrize("network", SWARMS)
def test_flying_beats_the_best_of_the_first_particles_on_new_rows(network):
    new, truth = problem(1000, seed=99)

    def error(iterations):
        models = (network(nodes=8, iterations=iterations, random_state=s) for s in range(4))
        return np.mean([np.std(model.fit(*problem(300)).predict(new) - truth) for model in models])

    assert error(50) < 0.7 * error(0)


def test_only_the_improved_swarm_changes_the_node_count():
    X, y = problem()
    assert PSOELMRegressor(nodes=3).fit(X, y).nodes_ == 3
    assert 3 < IPSOELMRegressor(nodes=3, max_nodes=9).fit(X, y).nodes_ <= 9


def test_a_smaller_norm_wins_a_tie_but_ties_do_not_ratchet_the_error_up():
    layers, used = np.zeros((1, 1, 2), np.float32), np.ones((1, 1), bool)
    bests, held = swarm.Bests(layers, used, tie=0.02), []
    for error, norm in [(1, 9), (1.015, 8), (1.03, 7), (0.999, 20), (0.9, 50)]:
        bests.offer(layers, used, np.array([error]), np.array([norm]))
        held.append(bests.errors[0])
    assert held == [1, 1.015, 1.015, 1.015, 0.9]


@given(st.integers(0, 999), st.integers(1, 6))
def test_a_mutation_adds_or_drops_one_whole_node(seed, slots):
    generator = np.random.default_rng(seed)
    used = np.ones((20, slots), bool)
    for _ in range(10):
        before = used.copy()
        added = swarm.mutate(used, generator)
        assert_array_equal(added, used & ~before)
        assert (used != before).sum(axis=1).max() <= 1
        assert used.any(axis=1).all()


@pytest.mark.parametrize("rows", [90, 3 * elm.SEARCH_ROWS])
def test_the_search_validates_on_whole_groups_and_bounded_rows(monkeypatch, rows):
    trials = []
    monkeypatch.setattr(swarm, "search", lambda trial, *_: trials.append(trial) or np.ones((1, 5)))
    groups = np.arange(rows) // 3
    IPSOELMRegressor().fit(problem(rows)[0], groups.astype(float), groups)
    learnt, tested = np.split(trials[0].y, [trials[0].learning])
    assert len(tested) and set(learnt).isdisjoint(tested)
    assert len(trials[0].y) == min(rows, elm.SEARCH_ROWS)


@pytest.mark.parametrize(
    "model",
    [ELMRegressor(nodes=0), PSOELMRegressor(particles=0), IPSOELMRegressor(iterations=-1)],
    ids=repr,
)
def test_impossible_settings_are_refused(model):
    with pytest.raises(ValueError, match="must be"):
        model.fit(*problem())
