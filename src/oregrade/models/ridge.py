"""Ridge regression."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from oregrade.models.equation import Equation
from oregrade.models.tuning import (
    NormalEquations,
    Seed,
    Standardised,
    best_on_path,
    inner_folds,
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
        best, coefficients = best_on_path(whole, folds, _ridge_paths)
        self.penalty_ = float(PENALTIES[best])
        self._set_terms(*whole.raw(coefficients))
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"penalty": self.penalty_}


def _ridge_paths(problems: Iterable[Standardised]) -> Floats:
    return np.array(
        [
            (normal.moment @ normal.vectors / (normal.values + PENALTIES[:, None]))
            @ normal.vectors.T
            for normal in map(NormalEquations.of, problems)
        ]
    )
