"""The lasso, as a regressor and as a way to select inputs."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.admm import admm_paths
from oregrade.models.equation import Equation
from oregrade.models.graph import Tensor
from oregrade.models.line import own_column
from oregrade.models.tuning import Seed, Standardised, best_on_path, inner_folds, training_data
from oregrade.samples import Floats

SHARES = np.logspace(0, -3.5, 22)  # of the least penalty that leaves every input out


class ADMMLasso(Equation):
    """Minimises `mean(error^2) / 2 + penalty |w|_1` on standardised columns, by ADMM."""

    def __init__(
        self, penalty: float | None = None, keep: int | None = None, random_state: Seed = 0
    ) -> None:
        self.penalty = penalty
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        whole = Standardised.of(*training_data(self, X, y))
        penalised = np.arange(whole.X.shape[1]) != self.keep
        largest = np.abs(whole.y @ whole.X).max() / len(whole.y) or 1.0
        penalties = largest * SHARES if self.penalty is None else np.array([self.penalty])
        folds = inner_folds(whole.y, groups, self.random_state) if self.penalty is None else []
        thresholds = np.outer(penalties, penalised)
        best, self.standardised_coef_ = best_on_path(
            whole,
            folds,
            lambda parts: admm_paths(parts, thresholds, penalties / largest + 1e-6, 1e-4, 500),
        )
        self.penalty_ = float(penalties[best])
        self.intercept_, self.coef_ = whole.raw(self.standardised_coef_)
        self._set_terms(self.intercept_, self.coef_)
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"penalty": self.penalty_}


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
