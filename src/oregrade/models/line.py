"""Straight-line calibrations: on an element's own line, and on its ratio to Compton scatter."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from oregrade.errors import InputError
from oregrade.models.equation import Equation, Powers, products
from oregrade.models.tuning import Standardised, training_data
from oregrade.samples import Floats


def own_column(own: int | None, X: Floats, y: Floats) -> int:
    """`own` if there is one, or else the column best correlated with the assays."""
    if own is not None:
        return own
    problem = Standardised.of(X, y)
    return int(np.abs(problem.y @ problem.X).argmax())


class _OneTerm(Equation):
    def _fit_term(self, X: Floats, y: Floats, powers: Powers) -> Self:
        problem = Standardised.of(products(X, [powers]), y)
        self._set_terms(*problem.raw(problem.y @ problem.X / len(y)), [powers])
        return self


class LineRegressor(_OneTerm):
    """Least squares on one column: `grade = k I + d`.

    `own` is that column. None takes the best-correlated one, and `own_` says which.
    """

    def __init__(self, own: int | None = None) -> None:
        self.own = own

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        readings, assays = training_data(self, X, y)
        self.own_ = own_column(self.own, readings, assays)
        return self._fit_term(readings, assays, {self.own_: 1})


class ComptonRegressor(_OneTerm):
    """Least squares on column `own` divided by column `compton`, the Compton scatter.

    Scatter falls as the matrix absorbs more, so the ratio cancels much of the absorption.
    """

    def __init__(self, own: int = 0, compton: int = 1) -> None:
        self.own = own
        self.compton = compton

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        readings, assays = training_data(self, X, y, ensure_min_features=2)
        if self.own == self.compton:
            raise InputError("The own line and the Compton scatter must be different columns.")
        if zeros := np.count_nonzero(readings[:, self.compton] == 0):
            raise InputError(
                f"The Compton scatter is zero in {zeros} of the readings, so no ratio to it "
                "exists. Leave those readings out, or choose another model."
            )
        return self._fit_term(readings, assays, {self.own: 1, self.compton: -1})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on data that is not XRF
        return tags
