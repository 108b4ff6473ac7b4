"""How far a reading is from those that a calibration has seen."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from oregrade.models.graph import Tensor, integers
from oregrade.samples import Floats

PROTOTYPES = 200
SHRINKAGE = 0.03  # variance added in every direction, so that rare ones are not overweighted
FENCE = 2.0  # interquartile ranges above the upper quartile of held-out distances
GRADE_MARGIN = 0.1  # of the assayed range


class Distance(Protocol):
    """One or more parts, each with a limit. The distance is the largest part over its limit."""

    @property
    def limit(self) -> Any: ...

    def parts(self, X: Floats) -> Floats: ...

    def limited_by(self, held_out: Floats) -> Self: ...

    def __call__(self, X: Floats) -> Floats: ...

    def to_graph(self, x: Tensor) -> Tensor: ...


def fence(held_out: Floats) -> Floats:
    """Tukey's fence, which a few exotic samples cannot move."""
    lower, upper = np.quantile(held_out, [0.25, 0.75], axis=0)
    return upper + FENCE * (upper - lower)


@dataclass(frozen=True)
class Domain:
    """The Mahalanobis distance to the nearest training reading, over a limit.

    Inputs are first compressed about their medians. Otherwise one exotic standard would stretch
    the domain over other materials.
    """

    centre: Floats
    scale: Floats
    whiten: Floats
    prototypes: Floats
    limit: float = 1.0

    @classmethod
    def fit(cls, X: Floats, seed: int) -> Self:
        centre = np.median(X, axis=0)
        spread = 1.48 * np.median(np.abs(X - centre), axis=0) + 0.1 * X.std(axis=0)
        varies = np.ptp(X, axis=0) > 0
        scale = np.divide(0.5, spread, out=np.zeros_like(spread), where=varies)
        compressed = _compress((X - centre) * scale)
        deviation = np.where(varies, compressed.std(axis=0), 1)
        covariance = np.atleast_2d(np.cov(compressed / deviation, rowvar=False))
        variances, axes = np.linalg.eigh(covariance)
        whiten = axes / np.sqrt(variances + SHRINKAGE) / deviation[:, None]
        kept = np.random.default_rng(seed).permutation(len(X))[:PROTOTYPES]
        return cls(centre, scale, whiten, compressed[kept] @ whiten)

    def limited_by(self, held_out: Floats) -> Self:
        """With its limit set by the distances of readings that were held out."""
        # Within one standard deviation of a training reading is never far.
        return replace(self, limit=max(float(fence(held_out.ravel())), 1.0))

    def parts(self, X: Floats) -> Floats:
        return self(X)[:, None] * self.limit

    def __call__(self, X: Floats) -> Floats:
        points = _compress((X - self.centre) * self.scale) @ self.whiten
        nearest = (points @ (-2 * self.prototypes.T) + (self.prototypes**2).sum(axis=1)).min(axis=1)
        return np.sqrt(np.abs(nearest + (points**2).sum(axis=1))) / self.limit

    def to_graph(self, x: Tensor) -> Tensor:
        scaled = (x - self.centre) * self.scale
        points = (scaled.op("Sign") * (scaled.op("Abs") + 1).op("Log")) @ (self.whiten / self.limit)
        prototypes, axis = self.prototypes / self.limit, integers([1])
        nearest = points.affine(-2 * prototypes.T, (prototypes**2).sum(axis=1)).op(
            "ReduceMin", axis
        )
        return (nearest + points.op("ReduceSumSquare", axis)).op("Abs").op("Sqrt")


@dataclass(frozen=True)
class Box:
    """Generous bounds on the grade and on any inputs given, which catch a dead or wild channel."""

    middle: Floats
    half: Floats

    @classmethod
    def fit(cls, X: Floats, y: Floats) -> Self:
        lowest, highest, span = X.min(axis=0), X.max(axis=0), np.ptp(X, axis=0)
        floor = np.select([lowest > 0, lowest == 0], [lowest / 10, -span / 10], -np.inf)
        low = np.append(np.maximum(lowest - 2 * span, floor), y.min() - GRADE_MARGIN * np.ptp(y))
        high = np.append(highest + 2 * span, y.max() + GRADE_MARGIN * np.ptp(y))
        return cls((low + high) / 2, np.where(high > low, (high - low) / 2, np.inf))

    def __call__(self, X: Floats, grade: Floats) -> Floats:
        """0 inside the box, and a whole number from 1 outside."""
        values = np.column_stack([X, grade]) if len(self.middle) > 1 else grade[:, None]
        reach = np.abs(values - self.middle) / self.half
        return np.floor(reach.max(axis=1))

    def to_graph(self, x: Tensor, grade: Tensor) -> Tensor:
        values = x.op("Concat", grade, axis=1) if len(self.middle) > 1 else grade
        reach = ((values - self.middle) / self.half).op("Abs")
        return reach.op("ReduceMax", integers([1])).op("Floor")


def _compress(values: Floats) -> Floats:
    return np.sign(values) * np.log1p(np.abs(values))
