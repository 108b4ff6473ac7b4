"""A spectrum's distance from a calibration's: Hotelling's T2 and the residual Q."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from oregrade.calibration.domain import fence
from oregrade.models.graph import Tensor, integers
from oregrade.models.tuning import NormalEquations
from oregrade.samples import Floats

MOST_ROWS = 500
MOST_COMPONENTS = 20
EXPLAINED = 0.999
USUAL = 0.97  # of held-out spectra are always inside each limit


def principal_components(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the variances from the largest down, and the (channels, components) loadings."""
    X = X[:: len(X) // MOST_ROWS + 1]
    mean = X.mean(axis=0)
    found = NormalEquations.of(X - mean, np.zeros(len(X)))
    return mean, found.values[::-1], found.vectors[:, ::-1]


def components_kept(variances: Floats, rows: int) -> int:
    enough = int(np.searchsorted(np.cumsum(variances), EXPLAINED * variances.sum())) + 1
    return max(min(enough, MOST_COMPONENTS, rows // 4, len(variances) - 1), 1)


@dataclass(frozen=True)
class SpectralDomain:
    mean: Floats
    loadings: Floats
    variances: Floats
    limit: Floats = field(default_factory=lambda: np.ones(2))

    @classmethod
    def fit(cls, X: Floats) -> Self:
        mean, variances, loadings = principal_components(X)
        kept = components_kept(variances, len(X))
        return cls(mean, np.ascontiguousarray(loadings[:, :kept]), variances[:kept])

    def parts(self, X: Floats) -> Floats:
        """The roots of T2 and Q, as (rows, 2)."""
        centred = X - self.mean
        squares = (centred @ self.loadings) ** 2
        residual = np.vecdot(centred, centred) - squares.sum(axis=1)
        return np.sqrt(np.column_stack([squares @ (1 / self.variances), np.abs(residual)]))

    def limited_by(self, held_out: Floats) -> Self:
        limit = np.maximum(fence(held_out), np.quantile(held_out, USUAL, axis=0))
        return replace(self, limit=np.maximum(limit, 1e-4 * np.sqrt([1, self.variances[0]])))

    def __call__(self, X: Floats) -> Floats:
        return (self.parts(X) / self.limit).max(axis=1)

    def to_graph(self, x: Tensor) -> Tensor:
        centred, axis = x - self.mean, integers([1])
        scores = centred @ self.loadings
        t2 = (scores / (np.sqrt(self.variances) * self.limit[0])).op("ReduceSumSquare", axis)
        q = centred.op("ReduceSumSquare", axis) - scores.op("ReduceSumSquare", axis)
        return t2.op("Max", q.op("Abs") / self.limit[1] ** 2).op("Sqrt")
