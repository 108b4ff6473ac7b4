"""Choosing one linear model from a path of them, by grouped cross-validation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from oregrade.models.folds import group_folds
from oregrade.samples import Floats, Indices

Seed = int | np.random.RandomState | None
Folds = list[tuple[Indices, Indices]]
ROUNDING = 1e-13  # a spread this small beside the values is no spread


def training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, **options: Any
) -> tuple[Floats, Floats]:
    """Checked float64 readings and assays."""
    readings, assays = validate_data(estimator, X, y, dtype=np.float64, y_numeric=True, **options)
    return readings, np.asarray(assays, dtype=np.float64)


def seed_of(random_state: Seed) -> int:
    """scikit-learn's `random_state` as one integer."""
    if isinstance(random_state, int):
        return random_state
    return int(check_random_state(random_state).randint(2**31 - 1))


def inner_folds(y: Floats, groups: ArrayLike | None, random_state: Seed) -> Folds:
    check_consistent_length(y, groups)
    return group_folds(groups, len(y), seed=seed_of(random_state))


def centre(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns less their means, the means, and the spreads. A constant gives zeros, spread 1."""
    shifted = values - values[0]  # exact for a constant, where subtracting a mean is not
    offset = shifted.mean(axis=0)
    shifted -= offset
    mean = values[0] + offset
    spread = np.sqrt(np.einsum("i...,i...->...", shifted, shifted) / len(values))
    varies = spread > ROUNDING * np.abs(mean)
    if not varies.all():
        shifted *= varies
    return shifted, mean, np.where(varies, spread, 1.0)


@dataclass(frozen=True)
class Standardised:
    """A regression with no intercept left in it, and what it takes to undo that."""

    X: Floats
    y: Floats
    x_mean: Floats
    x_scale: Floats
    y_mean: float

    @classmethod
    def of(cls, X: Floats, y: Floats, scale: bool = True) -> Self:
        centred, mean, spread = centre(X)
        if scale:
            centred /= spread
        target, y_mean, _ = centre(y)
        return cls(centred, target, mean, spread if scale else np.ones_like(spread), float(y_mean))

    def raw(self, coefficients: Floats) -> tuple[float, Floats]:
        """The intercept and coefficients that give the same predictions from raw columns."""
        slopes = coefficients / self.x_scale
        return self.y_mean - float(slopes @ self.x_mean), slopes


def setting_errors(
    whole: Standardised,
    folds: Folds,
    paths: Callable[[Iterator[Standardised]], Iterable[Floats]],
    scale: bool = True,
) -> Floats:
    """Each setting's held-out sum of squares. With no folds, only the first is offered.

    `paths` solves each fold's regression at every setting, simplest first, and gives each one's
    coefficients as (settings, columns).
    """
    if not folds:
        return np.zeros(1)
    scalings = []

    def regressions() -> Iterator[Standardised]:  # one at a time, to hold one copy of the rows
        for train, _ in folds:
            part = Standardised.of(whole.X[train], whole.y[train], scale)
            scalings.append((part.x_mean, part.x_scale, part.y_mean))
            yield part

    solved = list(paths(regressions()))
    squares = np.zeros(len(solved[0]))
    for (_, test), path, (mean, spread, y_mean) in zip(folds, solved, scalings, strict=True):
        errors = (path / spread) @ (whole.X[test] - mean).T - (whole.y[test] - y_mean)
        squares += np.vecdot(errors, errors)
    return squares


@dataclass(frozen=True)
class NormalEquations:
    """X'X / n as eigenvalues and eigenvectors, with X'y / n: one factorisation for any penalty."""

    values: Floats  # (rank,)
    vectors: Floats  # (columns, rank)
    moment: Floats  # (columns,)

    @classmethod
    def of(cls, X: Floats, y: Floats) -> Self:
        rows, columns = X.shape
        values, vectors = np.linalg.eigh((X.T @ X if rows >= columns else X @ X.T) / rows)
        real = values > ROUNDING * values[-1]
        values, vectors = values[real], vectors[:, real]
        if rows < columns:
            vectors = X.T @ (vectors / np.sqrt(rows * values))
        return cls(values, vectors, y @ X / rows)
