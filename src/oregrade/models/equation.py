"""Models that come down to an equation on the raw readings."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.graph import Tensor
from oregrade.samples import Floats, Indices

Powers = dict[int, int]
Term = tuple[float, Powers]


class Equation(RegressorMixin, BaseEstimator):
    """A sum of terms, each a coefficient times a product of columns.

    `fit` sets `terms_`, a list of (coefficient, {column: power}). No columns means the intercept,
    and a power of -1 divides.
    """

    terms_: list[Term]

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        readings = validate_data(self, X, dtype=np.float64, reset=False)
        intercept, coefficients, powers = self._parts()
        return products(readings, powers) @ coefficients + intercept

    def to_graph(self, x: Tensor) -> Tensor:
        intercept, coefficients, powers = self._parts()
        (columns, exponents), *others = factors(powers)

        def factor(columns: Indices, exponents: Floats) -> Tensor:
            picked = x.columns(columns)
            return picked if (exponents == 1).all() else picked.op("Pow", exponents)

        values = factor(columns, exponents)
        for columns, exponents in others:
            values *= factor(columns, exponents)
        return values.affine(coefficients[:, None], intercept)

    def _set_terms(
        self, intercept: float, coefficients: ArrayLike, powers: list[Powers] | None = None
    ) -> None:
        """Keep the terms that count. Without `powers`, there is one for each column."""
        values = np.asarray(coefficients).tolist()
        terms = zip(values, powers or [{j: 1} for j in range(len(values))], strict=True)
        self.terms_ = [(float(intercept), {}), *(term for term in terms if term[0])]

    def _parts(self) -> tuple[float, Floats, list[Powers]]:
        intercept = sum(value for value, powers in self.terms_ if not powers)
        # An empty product is no valid graph, so a bare intercept gets a term of zero.
        varying = [term for term in self.terms_ if term[1]] or [(0.0, {0: 1})]
        return intercept, np.array([term[0] for term in varying]), [term[1] for term in varying]


def factors(powers: list[Powers]) -> list[tuple[Indices, Floats]]:
    """The (columns, exponents) of every term's first factor, then of its second, and so on."""
    depth = max(map(len, powers))
    padded = np.array([[*term.items()] + [(0, 0)] * (depth - len(term)) for term in powers])
    return [(padded[:, k, 0], padded[:, k, 1].astype(float)) for k in range(depth)]


def products(X: Floats, powers: list[Powers]) -> Floats:
    """Each term's value before its coefficient, as (rows, terms)."""
    values = np.ones((len(X), len(powers)))
    for columns, exponents in factors(powers):
        picked = X.take(columns, axis=1)
        values *= np.power(picked, exponents, out=picked, where=exponents != 1)
    return values
