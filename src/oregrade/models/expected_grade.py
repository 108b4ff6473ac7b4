"""A rock's expected grade, given its sensor responses. No price enters, so none needs a refit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.models.forest import Forest
from oregrade.models.graph import Tensor
from oregrade.samples import Floats

PENALTIES = np.logspace(1.5, -4, 12)

# Each model's shares of the line, the curve and the forest.
MODELS = {
    "blend": (0.0, 0.1, 0.9),
    "curve": (0.0, 1.0, 0.0),
    "line": (1.0, 0.0, 0.0),
    "forest": (0.0, 0.0, 1.0),
}


@dataclass(frozen=True)
class Plane:
    """Weighted ridge regression on standardised columns, its penalty chosen by leave-one-out."""

    slopes: Floats
    intercept: float

    @classmethod
    def fit(cls, X: Floats, y: Floats, weights: Floats) -> Self:
        share = weights / weights.sum()
        centre, level, root = share @ X, share @ y, np.sqrt(share)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        design, target = (X - centre) / spread * root[:, None], (y - level) * root
        variances, axes = np.linalg.eigh(design.T @ design)
        rotated, inverse = design @ axes, 1 / (variances[:, None] + PENALTIES)
        paths = (target @ rotated)[:, None] * inverse
        leverage = np.minimum(rotated**2 @ inverse + share[:, None], 1 - 1e-9)
        left_out = (target[:, None] - rotated @ paths) / (1 - leverage)
        slopes = axes @ paths[:, (left_out**2).sum(axis=0).argmin()] / spread
        return cls(slopes, level - centre @ slopes)

    def __call__(self, X: Floats) -> Floats:
        return X @ self.slopes + self.intercept

    def to_graph(self, x: Tensor) -> Tensor:
        return x.affine(self.slopes[:, None], self.intercept)


@dataclass(frozen=True)
class ExpectedGrade:
    """Three members, which `MODELS` mixes.

    The line is linear in the responses. The curve is the square of an index that is linear in
    their logarithms. Half of the forest sees that index too, and so can cut across its inputs.
    The other half cannot lean on it, which matters where each lode has its own pathfinder.
    """

    line: Plane
    knees: Floats  # under its knee a response counts linearly, and above it by its logarithm
    index: Plane
    stretch: float  # makes the curve's metal add up
    forests: tuple[Forest, Forest] | None  # without the index, and with it

    @classmethod
    def fit(cls, X: Floats, y: Floats, mass: Floats, trees: int, seed: int) -> Self:
        knees = np.array([_knee(column) for column in X.T])
        logs = _compressed(X, knees)
        index = Plane.fit(logs, np.sqrt(y), mass)
        along = index(logs)
        stretch = float(mass @ y / (mass @ np.maximum(along, 0) ** 2 or 1))
        forests = None
        if trees:
            plain = Forest.fit(logs, y, mass, trees // 2, 2 * seed)
            forests = plain, Forest.fit(np.c_[logs, along], y, mass, trees // 2, 2 * seed + 1)
        return cls(Plane.fit(X, y, mass), knees, index, stretch, forests)

    def members(self, X: Floats) -> Floats:
        """Each member's grades, as (rows, 3)."""
        logs = _compressed(X, self.knees)
        along = self.index(logs)
        forest = np.zeros(len(X))
        if self.forests:
            forest = (self.forests[0](logs) + self.forests[1](np.c_[logs, along])) / 2
        return np.c_[np.maximum(self.line(X), 0), self.stretch * np.maximum(along, 0) ** 2, forest]

    def to_graph(self, x: Tensor, model: str) -> Tensor:
        line, curve, forest = MODELS[model]
        parts = [self.line.to_graph(x).op("Max", 0) * line] if line else []
        if curve or forest:
            logs = x.op("Sign") * (x.op("Abs") / self.knees + 1).op("Log")
            along = self.index.to_graph(logs)
        if curve:
            positive = along.op("Max", 0)
            parts.append(positive * positive * (self.stretch * curve))
        if forest and self.forests:
            plain, indexed = self.forests
            both = plain.to_graph(logs) + indexed.to_graph(logs.op("Concat", along, axis=1))
            parts.append(both * (forest / 2))
        return sum(parts[1:], parts[0])


def _knee(values: Floats) -> float:
    if values.min() < 0:  # a signed response has no natural zero, so it stays nearly linear
        return float(4 * np.abs(values).mean())
    return float(np.quantile(values[values > 0], 0.25)) if values.any() else 1.0


def _compressed(X: Floats, knees: Floats) -> Floats:
    return np.sign(X) * np.log(np.abs(X) / knees + 1)
