"""The lasso, as a regressor and as a way to select inputs."""

import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.admm import LassoProblem, solve
from oregrade.models.equation import Equation
from oregrade.models.graph import Tensor
from oregrade.models.line import own_column
from oregrade.models.tuning import Seed, Standardised, inner_folds, setting_errors, training_data
from oregrade.samples import Floats

SHARES = np.logspace(0, -3.5, 22)  # of the least penalty that leaves every input out
TUNING_ITERATIONS = 60  # enough to rank the penalties; the chosen one is then solved in full


class ADMMLasso(Equation):
    """Minimises `mean(error^2) / 2 + penalty |w|_1` on standardised columns, by ADMM.

    With `penalty=None`, `penalty_` is chosen by grouped cross-validation. Column `keep` is not
    penalised, so it always stays. ADMM stops once the primal and the dual residual are both under
    `tol`, relative to the solution. `coef_` and `intercept_` apply to the raw columns, and
    `standardised_coef_` is `w`.
    """

    def __init__(
        self,
        penalty: float | None = None,
        keep: int | None = None,
        tol: float = 1e-6,
        max_iter: int = 10_000,
        random_state: Seed = 0,
    ) -> None:
        self.penalty = penalty
        self.keep = keep
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        whole = Standardised.of(*training_data(self, X, y))
        problem = LassoProblem.of(whole, self.keep)
        if self.penalty is None:
            penalties = problem.largest_penalty * SHARES
            folds = inner_folds(whole.y, groups, self.random_state)
            errors = setting_errors(whole, folds, lambda parts: self._rough_paths(parts, penalties))
            self.penalty_ = float(penalties[errors.argmin()])
        else:
            self.penalty_ = check_scalar(self.penalty, "penalty", Real, min_val=0)
        solution = solve([problem], np.array([self.penalty_]), self.tol, self.max_iter)
        if not solution.converged:
            message = f"ADMM did not converge in {self.max_iter} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.n_iter_ = solution.iterations
        self.standardised_coef_ = solution.coefficients[0, 0]
        self.intercept_, self.coef_ = whole.raw(self.standardised_coef_)
        self._set_terms(self.intercept_, self.coef_)
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"penalty": self.penalty_}

    def _rough_paths(self, parts: Iterable[Standardised], penalties: Floats) -> Floats:
        problems = [LassoProblem.of(part, self.keep) for part in parts]
        return solve(problems, penalties, self.tol, TUNING_ITERATIONS).coefficients


class LassoSelector(TransformerMixin, BaseEstimator):
    """Keeps the own line, and after it the columns to which a tuned lasso gives weight.

    `own=None` takes the best-correlated column for the own line. `selected_` holds the kept
    columns in their new order, and `coefficients_` their lasso weights: the change in grade for
    one standard deviation of each.
    """

    def __init__(self, own: int | None = None, random_state: Seed = 0) -> None:
        self.own = own
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        readings, assays = training_data(self, X, y)
        own = own_column(self.own, readings, assays)
        lasso = ADMMLasso(keep=own, random_state=self.random_state).fit(readings, assays, groups)
        others = np.flatnonzero(lasso.standardised_coef_)
        self.selected_ = np.r_[own, others[others != own]]
        self.coefficients_ = lasso.standardised_coef_[self.selected_]
        self.penalty_ = lasso.penalty_
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)[:, self.selected_]

    def to_graph(self, x: Tensor) -> Tensor:
        return x.columns(self.selected_)

    def summary(self) -> dict[str, float | int | str]:
        return {"inputs kept": len(self.selected_), "lasso penalty": self.penalty_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
