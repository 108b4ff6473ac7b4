"""Ridge regression."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from oregrade.models.equation import Equation
from oregrade.models.tuning import (
    NormalEquations,
    Seed,
    Standardised,
    inner_folds,
    setting_errors,
    training_data,
)
from oregrade.samples import Floats

PENALTIES = np.logspace(3, -8, 45)


class RidgeRegressor(Equation):
    """Minimises `mean(error^2) + penalty |w|^2` on standardised columns.

    `penalty_` is chosen by grouped cross-validation, with folds drawn from `random_state`.
    """

    def __init__(self, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        whole = Standardised.of(*training_data(self, X, y))
        folds = inner_folds(whole.y, groups, self.random_state)
        errors = setting_errors(whole, folds, lambda parts: map(ridge_path, parts))
        best, self.inner_error_ = errors.argmin(), errors.min()
        self.penalty_ = float(PENALTIES[best])
        self._set_terms(*whole.raw(ridge_path(whole)[best]))
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"penalty": self.penalty_}


def ridge_path(problem: Standardised) -> Floats:
    """Coefficients at each of `PENALTIES`, as (penalties, columns)."""
    normal = NormalEquations.of(problem.X, problem.y)
    rotated = normal.moment @ normal.vectors / (normal.values + PENALTIES[:, None])
    return rotated @ normal.vectors.T
