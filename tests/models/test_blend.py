"""The Gaussian processes against scikit-learn's, brute force and finite differences."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LinearRegression

from oregrade.models import ResidualHybrid
from oregrade.models.blend import LineBlend, blend, posterior
from oregrade.models.blend.evidence import Noise, Schedule, learn, precision
from oregrade.models.blend.kernel import CONSTANT, Kernel
from oregrade.models.blend.weighting import blend_weights
from oregrade.models.graph import Graph


def problem(rows=30, seed=0):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(rows, 3))
    z = np.sin(Z[:, 0]) + 0.5 * Z[:, 2] + 0.1 * rng.normal(size=rows)
    linear = np.array([[0, 0, 1.0], [0.5, 0.5, 0]])
    variances = np.array([[1, 0.2, 0.7], [0, 0.1, 0.3]])
    kernel = Kernel(linear, np.array([0.5, 0.2, 0.9]), (0.6, 0.8), variances)
    return kernel, Noise(np.ones((rows, 1)), np.array([0.05]), 0.0, False), Z, z


def likelihood(kernel, noise, Z, z):
    return multivariate_normal(cov=kernel(Z, Z) + np.diag(noise.of_rows)).logpdf(z)


def matrix_effect(rows, seed=0):
    rng = np.random.default_rng(seed)
    grades = rng.uniform(1, 30, (rows, 4))
    X = grades / (1 + grades @ [0.01, 0.05, 0.02, 0])[:, None] * rng.normal(1, 0.003, (rows, 4))
    return X, grades[:, 0]


def test_the_kernel_is_the_sum_that_it_says_it_is():
    kernel, _, Z, _ = problem()
    smooth = Matern(np.sqrt(3 / kernel.metric), nu=1.5)(Z)
    own = np.outer(*[0.6 * Z[:, 2] + 0.8] * 2)
    others = Z[:, :2] @ Z[:, :2].T / 2
    adding = np.outer(Z[:, 2], Z[:, 2]) + 0.2 * others + 0.7 * smooth
    np.testing.assert_allclose(
        kernel(Z, Z), CONSTANT + adding + own * (0.1 * others + 0.3 * smooth)
    )


@given(st.lists(st.integers(0, 5), min_size=12, max_size=12), st.sampled_from([0.0, 0.1]))
def test_left_out_predictions_equal_refitting_without_the_group(labels, shared):
    groups = np.unique(labels, return_inverse=True)[1]
    kernel, noise, Z, z = problem(12)
    noise = replace(noise, shared=shared)
    found = posterior.exact(kernel, noise, Z, z, groups, np.ones(12)).held_out
    covariance = kernel(Z, Z) + np.diag(noise.of_rows) + shared * (groups[:, None] == groups)
    for group in set(groups):
        out = groups == group
        weights = np.linalg.solve(covariance[np.ix_(~out, ~out)], z[~out])
        np.testing.assert_allclose(found[out], kernel(Z[out], Z[~out]) @ weights, atol=1e-6)


def test_the_low_rank_fit_is_exact_when_every_row_is_a_centre():
    kernel, noise, Z, z = problem()
    task = (kernel, noise, Z, z, np.arange(30) % 5, np.ones(30))
    exact, low = posterior.exact(*task), posterior.low_rank(*task, Z)
    new = problem(seed=1)[2]
    np.testing.assert_allclose(
        kernel(new, Z) @ low.weights, kernel(new, Z) @ exact.weights, atol=1e-6
    )
    np.testing.assert_allclose(low.held_out, exact.held_out, atol=1e-6)


def test_the_slopes_of_the_likelihood_match_finite_differences():
    kernel, noise, Z, z = problem()
    smooth, decay = kernel.smooth(Z, Z)
    inverse = precision(kernel(Z, Z), noise.of_rows)
    weights = inverse @ z

    def slope(field, index):
        sides = []
        for factor in (np.exp(1e-5), np.exp(-1e-5)):
            values = getattr(kernel, field).copy()
            values[index] *= factor
            sides.append(likelihood(replace(kernel, **{field: values}), noise, Z, z))
        return (sides[0] - sides[1]) / 2e-5

    by_metric = kernel.metric_slopes(Z, decay, np.outer(weights, weights) - inverse)
    np.testing.assert_allclose(by_metric, [slope("metric", k) for k in range(3)], rtol=1e-4)
    fit, cost = kernel.support(Z, smooth, weights, inverse)
    expected = [slope("variances", index) for index in np.ndindex(2, 3)]
    np.testing.assert_allclose(((fit - cost) / 2).ravel(), expected, rtol=1e-4, atol=1e-6)


def test_learning_finds_the_noise_and_the_input_that_matters():
    kernel, noise, Z, z = problem(200)
    schedule = Schedule(steps=25, bands=np.arange(3), spread=5)
    learnt, found = learn(kernel, noise, Z, z, np.arange(200), schedule)
    assert likelihood(learnt, found, Z, z) > likelihood(kernel, noise, Z, z)
    assert np.sqrt(found.variances[0]) == pytest.approx(0.1, rel=0.2)
    assert learnt.metric[0] > 10 * learnt.metric[1]


@given(st.integers(0, 999), st.integers(1, 15))
def test_weights_sum_to_one_and_favour_the_clearly_best(seed, members):
    errors = np.random.default_rng(seed).normal(size=(members, 60))
    errors[-1] /= 10
    weights = blend_weights(errors)
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0 and weights[-1] > 0.85


def test_the_blend_corrects_a_matrix_effect_in_any_units():
    (X, y), (new, truth) = matrix_effect(80), matrix_effect(300, 1)
    predicted = LineBlend(own=0).fit(X, y).predict(new)
    line = LinearRegression().fit(X[:, :1], y).predict(new[:, :1])
    assert np.std(predicted - truth) < 0.15 * np.std(line - truth)
    rescaled = LineBlend(own=0).fit(X * 1e5, y * 1e-4).predict(new * 1e5)
    np.testing.assert_allclose(rescaled * 1e4, predicted, rtol=1e-5)


def test_a_few_blunders_hardly_move_it():
    (X, y), (new, truth) = matrix_effect(80), matrix_effect(300, 1)
    clean = np.std(LineBlend(own=0).fit(X, y).predict(new) - truth)
    y[:3] /= 10
    assert np.std(LineBlend(own=0).fit(X, y).predict(new) - truth) < 2 * clean


def test_low_rank_is_about_as_accurate_as_exact(monkeypatch):
    (X, y), (new, truth) = matrix_effect(500), matrix_effect(300, 1)
    exact = np.std(LineBlend(own=0).fit(X, y).predict(new) - truth)
    monkeypatch.setattr(blend, "EXACT_ROWS", 100)
    monkeypatch.setattr(blend, "CENTRES", 100)
    fitted = LineBlend(own=0).fit(X, y)
    assert len(fitted.kernels_[0][1].centres) == 100
    assert np.std(fitted.predict(new) - truth) < 1.5 * exact


def test_a_guest_earns_weight_only_by_being_better():
    class Oracle(LinearRegression):
        def predict(self, X):
            return np.sin(9 * X[:, 0])

    X = np.random.default_rng(0).normal(size=(40, 2))
    guests = [("oracle", Oracle()), ("plane", LinearRegression())]
    assert LineBlend(guests=guests).fit(X, np.sin(9 * X[:, 0])).summary() == {"oracle": 1}


@given(st.integers(0, 999), st.integers(4, 30), st.integers(1, 5), st.booleans(), st.booleans())
def test_the_graph_equals_the_model_on_awkward_tables(seed, rows, width, signed, has_own):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(2 * rows, width)) * 10.0 ** rng.integers(-4, 6, width)
    X *= rng.choice([-1, 0, 1, 1] if signed else [0, 1, 1], X.shape)
    y = rng.normal(size=rows) if signed else rng.lognormal(size=rows)
    guests = [("hybrid", ResidualHybrid(random_state=0))] * (seed % 10 == 0)
    model = LineBlend(0 if has_own else None, guests=guests).fit(X[:rows], y, np.arange(rows) // 2)
    graph = Graph(width)
    session = onnxruntime.InferenceSession(graph.serialise({"y": model.to_graph(graph.features)}))
    expected = model.predict(X)
    found = session.run(None, {"features": X})[0][:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())
