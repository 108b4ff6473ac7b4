import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.dummy import DummyRegressor
from sklearn.preprocessing import scale

from oregrade.models import DSCNRegressor, ResidualHybrid, SCNRegressor
from oregrade.models.configuration import Configuration
from oregrade.models.output_weights import DynamicRidge, LeastSquares
from oregrade.models.scn import TUNING_ROWS

NETWORKS = [SCNRegressor, DSCNRegressor]


def surface(seed, rows=120, outputs=1, noise=0.05):
    generator = np.random.default_rng(seed)
    X = generator.uniform(size=(rows, 3))
    Y = np.column_stack([np.sin(4 * X[:, 0]) * X[:, 1], np.exp(X[:, 2] - X[:, 0])])[:, :outputs]
    return X, Y + generator.normal(0, noise, Y.shape)


def hidden_layer(model, X):
    return expit(X @ model.hidden_weights_ + model.hidden_biases_)


def replay(H, Y, c):
    """For each node, the residual and penalty that it met and the weights after it: eq. 29-31."""
    residual, penalties = Y, np.array([0.0009 if c else 0])
    for count in range(1, H.shape[1] + 1):
        system = np.vstack([H[:, :count], np.diag(np.sqrt(penalties))])
        beta = np.linalg.lstsq(system, np.vstack([Y, np.zeros((count, Y.shape[1]))]))[0]
        yield residual, penalties[-1], beta
        residual = Y - H[:, :count] @ beta
        penalties = c / (np.linalg.norm(beta, axis=1) + 1e-8)
        penalties = np.append(penalties, penalties[-1])


def published_choice(draws, X, residual, penalty, count):
    """Eq. 28, in float64."""
    for drawn in draws:
        H = expit(X @ drawn[:, :-1].T + drawn[:, -1])
        lengths = np.sum(H**2, axis=0)
        gamma = (lengths + penalty) ** 2 / (lengths + 2 * penalty)
        for r in (0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999):
            mu = (1 - r) / (count + 1)
            xi = (H.T @ residual) ** 2 / gamma[:, None] - (1 - r - mu) * np.sum(residual**2, axis=0)
            admissible = (xi >= 0).all(axis=1)
            if admissible.any():
                return drawn[admissible][xi[admissible].sum(axis=1).argmax()]
    return None


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 2), st.sampled_from([0, 1e-3, 0.1]))
def test_nodes_and_weights_follow_the_published_equations(seed, outputs, c):
    X, Y = surface(seed, rows=1100 if seed % 4 == 1 else 120, outputs=outputs)
    options = {"nodes": 12, "random_state": seed}
    model = (DSCNRegressor(c=c, **options) if c else SCNRegressor(**options)).fit(X, Y)
    steps = list(replay(hidden_layer(model, X), scale(Y), c))
    assert len(steps) == model.nodes_ == 12
    assert_allclose(model.output_weights_, steps[-1][2] * Y.std(axis=0), rtol=1e-4, atol=1e-7)
    for count, (residual, penalty, _) in enumerate(steps, 1):
        draws = Configuration(100, 0, seed).draws(count, 4)
        expected = published_choice(draws, X, residual, penalty, count)
        assert_array_equal(model.hidden_weights_[:, count - 1], expected[:-1])


def test_a_hundred_nodes_still_give_least_squares():
    X, Y = surface(0, rows=400)
    model = SCNRegressor(nodes=100).fit(X, Y)
    H = hidden_layer(model, X)
    assert model.nodes_ == 100
    assert_allclose(model.predict(X), H @ np.linalg.lstsq(H, Y - Y.mean())[0] + Y.mean(), atol=1e-8)


@pytest.mark.parametrize("c", [0, 0.01])
def test_networks_grown_in_step_learn_only_from_their_own_rows(c):
    X, Y = surface(0, outputs=2)
    learns = np.array([np.arange(120) % 3 != k for k in range(3)], dtype=float)
    arguments = (Y.T, learns, 10)
    networks = DynamicRidge(*arguments, np.full(3, c)) if c else LeastSquares(*arguments)
    layers = np.stack(list(Configuration(100, 0, 0).grow(X, networks)), axis=2)
    for layer, rows, residuals in zip(layers, learns > 0, networks.residuals, strict=True):
        H = expit(X @ layer[:-1] + layer[-1])
        *_, (_, _, beta) = replay(H[rows], Y[rows], c)
        assert_allclose(residuals.T, Y - H @ beta, atol=1e-7)
        first = published_choice(Configuration(100, 0, 0).draws(1, 4), X[rows], Y[rows], 0, 1)
        assert_array_equal(layer[:, 0], first)


def test_growth_stops_at_the_tolerance():
    X, Y = surface(0, noise=0)
    model = SCNRegressor(nodes=100, tolerance=0.2).fit(X, Y)
    shorter = SCNRegressor(nodes=model.nodes_ - 1).fit(X, Y)
    assert 1 - model.score(X, Y) <= 0.2**2 < 1 - shorter.score(X, Y)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("rows", [200, TUNING_ROWS + 100])
def test_tuned_error_is_near_the_noise(network, rows):
    model = network(max_nodes=50).fit(*surface(0, rows, outputs=2))
    X, Y = surface(1, 1000, outputs=2)
    assert np.all(np.std(model.predict(X) - Y, axis=0) < 1.4 * 0.05)


@pytest.mark.parametrize("network", NETWORKS)
def test_tuning_does_not_fit_noise(network):
    generator = np.random.default_rng(0)
    X, y = generator.uniform(size=(100, 3)), generator.normal(size=100)
    assert np.std(network().fit(X, y).predict(generator.uniform(size=(500, 3)))) < 0.3


def test_c_is_tuned_for_a_given_node_count():
    quiet, noisy = (DSCNRegressor(nodes=40).fit(*surface(0, noise=s)) for s in (0.001, 0.5))
    assert quiet.nodes_ == noisy.nodes_ == 40
    assert quiet.c_ < noisy.c_


@pytest.mark.parametrize("estimator", [*NETWORKS, ResidualHybrid])
def test_the_seed_decides_the_network(estimator):
    X, Y = surface(0)
    first, again, other = (estimator(random_state=s).fit(X, Y[:, 0]).predict(X) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_hybrid_gives_its_network_the_signed_residual():
    X, Y = surface(0)
    line = np.polyval(np.polyfit(X[:, 1], Y[:, 0], 1), X[:, 1])
    lowest = DummyRegressor(strategy="quantile", quantile=0)
    model = ResidualHybrid(lowest, own=1).fit(X, Y[:, 0])
    assert_allclose(model.predict(X), line + np.min(Y[:, 0] - line))


def test_learns_the_spiky_function_of_the_original_release(real_data):
    table = pl.read_csv(real_data / "methods" / "scn-db1" / "data.csv")
    train, test = (table.filter(split=name) for name in ("train", "test"))
    model = SCNRegressor().fit(train[["x"]], train["y"])
    assert model.score(test[["x"]], test["y"]) > 0.998
