"""Partial least squares for one target."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from oregrade.models.equation import Equation
from oregrade.models.tuning import (
    ROUNDING,
    Seed,
    Standardised,
    inner_folds,
    setting_errors,
    training_data,
)
from oregrade.samples import Floats

MOST_COMPONENTS = 20
EXHAUSTED = 1e-12  # the share of X'y that is left once only rounding remains


class PLSRegressor(Equation):
    """PLS1, with the same predictions as scikit-learn's `PLSRegression`.

    With `components=None`, `components_` is chosen from 1 to 20 by grouped cross-validation.
    `scale` standardises the columns, as lines need; spectra are usually only centred.
    """

    def __init__(
        self, components: int | None = None, scale: bool = True, random_state: Seed = 0
    ) -> None:
        self.components = components
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.components is not None:
            check_scalar(self.components, "components", Integral, min_val=1)
        whole = Standardised.of(*training_data(self, X, y), self.scale)
        most = min(MOST_COMPONENTS, *whole.X.shape)
        if self.components is None:
            errors = setting_errors(
                whole,
                inner_folds(whole.y, groups, self.random_state),
                lambda parts: (pls_path(part, most) for part in parts),
                self.scale,
            )
            self.components_, self.inner_error_ = 1 + int(errors.argmin()), errors.min()
        else:
            self.components_ = self.components
        self._set_terms(*whole.raw(pls_path(whole, self.components_)[-1]))
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"components": self.components_}


def pls_path(problem: Standardised, components: int) -> Floats:
    """Coefficients for 1 to `components` components, as (components, columns).

    This is the improved kernel algorithm, which deflates X'y and leaves X alone. Components
    past the rank of X add nothing.
    """
    X = problem.X
    rotations, loadings = np.zeros((2, components, X.shape[1]))
    y_loadings = np.zeros((components, 1))
    covariance = problem.y @ X
    floor = EXHAUSTED**2 * (covariance @ covariance)
    faintest = ROUNDING * np.vdot(X, X)  # scores fainter than this are rounding too
    for k in range(min(components, len(X) - 1, X.shape[1])):
        size = covariance @ covariance
        if size <= floor:
            break
        weights = covariance / np.sqrt(size)
        rotations[k] = weights - (loadings @ weights) @ rotations
        scores = X @ rotations[k]
        squares = scores @ scores
        if squares <= faintest:
            break
        explained = rotations[k] @ covariance
        loadings[k] = scores @ X / squares
        y_loadings[k] = explained / squares
        covariance -= explained * loadings[k]
    return np.cumsum(rotations * y_loadings, axis=0)
