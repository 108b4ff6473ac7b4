import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oregrade import models
from oregrade.errors import InputError
from oregrade.models.folds import group_folds
from oregrade.models.ridge import PENALTIES

SHAPES = st.sampled_from([(40, 6), (20, 50), (12, 12)])


def correlated(seed, rows, columns):
    generator = np.random.default_rng(seed)
    hidden = generator.normal(size=(rows, 4))
    X = hidden @ generator.normal(size=(4, columns)) + 0.3 * generator.normal(size=(rows, columns))
    y = hidden @ [1, 2, 0, -1] + generator.normal(0, 0.5, rows)
    return (X + 5) * generator.uniform(0.5, 20, columns), y + 30


def test_line_is_least_squares_on_the_own_line():
    X, y = correlated(0, 30, 5)
    slope, intercept = np.polyfit(X[:, 3], y, 1)
    expected = [(pytest.approx(intercept), {}), (pytest.approx(slope), {3: 1})]
    assert models.LineRegressor(own=3).fit(X, y).terms_ == expected


def test_compton_is_least_squares_on_the_ratio():
    X, y = correlated(0, 30, 5)
    slope, intercept = np.polyfit(X[:, 3] / X[:, 1], y, 1)
    expected = [(pytest.approx(intercept), {}), (pytest.approx(slope), {3: 1, 1: -1})]
    assert models.ComptonRegressor(own=3, compton=1).fit(X, y).terms_ == expected


def test_compton_refuses_a_ratio_that_means_nothing():
    X, y = correlated(0, 30, 5)
    with pytest.raises(InputError, match="different columns"):
        models.ComptonRegressor(own=1, compton=1).fit(X, y)
    X[4, 1] = 0
    with pytest.raises(InputError, match="zero in 1 of"):
        models.ComptonRegressor(own=3, compton=1).fit(X, y)


def test_lucas_tooth_recovers_its_own_equation():
    X = np.random.default_rng(0).uniform(1, 9, (60, 4))
    y = 2 + X[:, 1] * (3 + 0.2 * X[:, 1] - 0.5 * X[:, 3])
    coefficients, powers = zip(*models.LucasToothRegressor(own=1).fit(X, y).terms_, strict=True)
    assert powers == ({}, {1: 1}, {1: 2}, {1: 1, 3: 1})
    assert_allclose(coefficients, [2, 3, 0.2, -0.5], rtol=0.02)


def scikit_ridge(penalty, rows):
    return make_pipeline(StandardScaler(), Ridge(penalty * rows, solver="svd"))


@given(st.integers(0, 999), SHAPES)
def test_ridge_matches_scikit_learn(seed, shape):
    X, y = correlated(seed, *shape)
    model = models.RidgeRegressor().fit(X, y)
    expected = scikit_ridge(model.penalty_, len(X)).fit(X, y)
    assert_allclose(model.predict(X * 1.1), expected.predict(X * 1.1), rtol=1e-7)


@given(st.integers(0, 999), SHAPES, st.integers(1, 6), st.booleans())
def test_pls_matches_scikit_learn(seed, shape, components, scale):
    X, y = correlated(seed, *shape)
    ours = models.PLSRegressor(components, scale).fit(X, y)
    expected = PLSRegression(components, scale=scale).fit(X, y)
    assert_allclose(ours.predict(X * 1.1), expected.predict(X * 1.1), rtol=1e-8)


def test_pls_components_past_the_rank_add_nothing():
    X, y = correlated(0, 30, 3)
    least_squares = PLSRegression(3).fit(X, y).predict(X)
    repeated = np.hstack([X, 3 * X, X + 1])
    model = models.PLSRegressor(components=9).fit(repeated, y)
    assert_allclose(model.predict(repeated), least_squares)


def test_tuning_agrees_with_a_search_over_the_same_grouped_folds():
    X, y = correlated(3, 60, 15)
    groups = np.arange(60) // 3
    folds = group_folds(groups, 60, seed=7)

    def best(candidates):
        return np.argmin(
            [np.sum((cross_val_predict(m, X, y, cv=folds) - y) ** 2) for m in candidates]
        )

    components = 1 + best(PLSRegression(k) for k in range(1, 16))
    assert models.PLSRegressor(random_state=7).fit(X, y, groups).components_ == components
    penalty = PENALTIES[best(scikit_ridge(p, 48) for p in PENALTIES)]
    assert models.RidgeRegressor(random_state=7).fit(X, y, groups).penalty_ == penalty


def test_unscaled_pls_gives_the_published_gasoline_errors(real_data):
    table = pl.read_csv(real_data / "spectra" / "gasoline" / "data.csv")
    X = table[[name for name in table.columns if name[0].isdigit()]].to_numpy()
    y = table["octane"].to_numpy()
    fitted = (models.PLSRegressor(k, scale=False).fit(X[:50], y[:50]) for k in (1, 2, 3))
    errors = [np.sqrt(np.mean((model.predict(X[50:]) - y[50:]) ** 2)) for model in fitted]
    assert_allclose(errors, [1.1696, 0.2445, 0.2341], atol=5e-5)
