import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from oregrade.models import ADMMLasso, LassoSelector
from oregrade.models.folds import group_folds
from oregrade.models.lasso import SHARES

SEEDS = st.integers(0, 999)
SHAPES = st.sampled_from([(60, 8), (40, 30), (20, 45)])
PENALTIES = st.sampled_from([0.003, 0.03, 0.3, 30])


def sparse_problem(seed, rows, columns):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, columns)) + generator.normal(size=(rows, 1))
    y = 3 * X[:, 1] - 2 * X[:, 4] + generator.normal(10, 0.3, rows)
    return X * generator.uniform(0.1, 100, columns) + 7, y


@given(SEEDS, SHAPES, PENALTIES)
def test_matches_scikit_learns_lasso(seed, shape, penalty):
    X, y = sparse_problem(seed, *shape)
    ours = ADMMLasso(penalty, tol=1e-10).fit(X, y)
    expected = Lasso(penalty, tol=1e-13, max_iter=10**6).fit(scale(X), y)
    assert_allclose(ours.standardised_coef_, expected.coef_, atol=1e-6)
    assert_allclose(ours.predict(X), expected.predict(scale(X)), atol=1e-6)


@given(SEEDS, SHAPES, PENALTIES, st.sampled_from([None, 0, 1]))
def test_meets_the_kkt_conditions(seed, shape, penalty, keep):
    X, y = sparse_problem(seed, *shape)
    model = ADMMLasso(penalty, keep).fit(X, y)
    pull = (y - model.predict(X)) @ scale(X) / len(y)
    bound = penalty * (np.arange(shape[1]) != keep)
    active = model.coef_ != 0
    assert_allclose(pull[active], (bound * np.sign(model.coef_))[active], atol=1e-4)
    assert np.all(np.abs(pull) <= bound + 1e-4)


def test_no_penalty_is_least_squares():
    X, y = sparse_problem(0, 60, 8)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(60)]), y)[0]
    model = ADMMLasso(0).fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_its_penalty_is_as_good_as_a_full_searchs(seed):
    X, y = sparse_problem(seed, 200, 20)
    penalties = np.abs(y @ scale(X)).max() / 200 * SHARES
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Lasso(tol=1e-8, max_iter=10**5)),
        {"lasso__alpha": penalties},
        scoring="neg_mean_squared_error",
        cv=group_folds(None, 200),
    )
    errors = -search.fit(X, y).cv_results_["mean_test_score"]
    (ours,) = errors[np.isclose(penalties, ADMMLasso().fit(X, y).penalty_)]
    assert ours < 1.02 * errors.min()  # tuning stops ADMM early, so a near tie may go either way


def test_stopping_short_is_reported():
    with pytest.warns(ConvergenceWarning):
        ADMMLasso(0.01, max_iter=2).fit(*sparse_problem(0, 40, 30))


def test_selector_puts_even_a_useless_own_line_first():
    X, y = sparse_problem(0, 100, 30)
    selector = LassoSelector(own=9).fit(X, y)
    assert selector.selected_[0] == 9
    assert_array_equal(selector.transform(X), X[:, selector.selected_])
    strongest = selector.selected_[np.argsort(-np.abs(selector.coefficients_))[:2]]
    assert list(strongest) == [1, 4]
    assert len(selector.selected_) < 20


def test_selector_drops_copies_of_the_own_line():
    X, y = sparse_problem(0, 50, 5)
    copies = X[:, [1]] * [1, 0.3, -7] + [0, 1, 2]
    assert list(LassoSelector(own=1).fit(copies, y).selected_) == [1]
