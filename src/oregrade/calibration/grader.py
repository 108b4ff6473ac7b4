"""A fitted model with its domain and interval, and the graph that has to agree with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oregrade.calibration.domain import Box, Domain
from oregrade.calibration.intervals import Interval
from oregrade.models.graph import Graph, Tensor, to_graph
from oregrade.runtime.session import OUTPUTS
from oregrade.samples import Floats

TOLERANCE = 1e-6  # of an output's size


@dataclass(frozen=True)
class Grader:
    model: Any
    domain: Domain
    box: Box
    interval: Interval
    bounds: tuple[float | None, float | None]

    def __call__(self, X: Floats) -> Floats:
        """Grade, low, high and distance, as (4, rows)."""
        raw = self.model.predict(X)
        distance = np.maximum(self.domain(X), self.box(X, raw))
        grade = np.clip(raw, *self.bounds)
        half = self.interval(grade, distance)
        return np.array([grade, *np.clip([grade - half, grade + half], *self.bounds), distance])

    def to_graph(self, x: Tensor) -> list[Tensor]:
        raw = to_graph(self.model, x)
        distance = self.domain.to_graph(x).op("Max", self.box.to_graph(x, raw))
        grade = self._clip(raw)
        half = self.interval.to_graph(grade, distance)
        return [grade, self._clip(grade - half), self._clip(grade + half), distance]

    def _clip(self, grade: Tensor) -> Tensor:
        for kind, bound in zip(("Max", "Min"), self.bounds, strict=True):
            grade = grade if bound is None else grade.op(kind, bound)
        return grade

    def influence(self, X: Floats) -> Floats:
        """The typical change in grade for one standard deviation of each input, the rest fixed."""
        steps = np.diag(X.std(axis=0) / 10)
        grade = self.model.predict(X)
        changes = np.array([self.model.predict(X + step) - grade for step in steps])
        return 10 * np.abs(changes).mean(axis=1)


def compile_graph(graders: Sequence[Grader], width: int) -> bytes:
    """One graph for all targets, with a column of each output for each."""
    graph = Graph(width)
    columns = zip(*(grader.to_graph(graph.features) for grader in graders), strict=True)
    joined = [first.op("Concat", *rest, axis=1) if rest else first for first, *rest in columns]
    return graph.serialise(dict(zip(OUTPUTS, joined, strict=True)))


def check_agreement(graders: Sequence[Grader], X: Floats, from_graph: Floats) -> None:
    """A graph restates its model, so no calibration is made until the two are seen to agree."""
    expected = np.stack([grader(X) for grader in graders], axis=2)
    size = np.abs(expected).max(axis=1, keepdims=True)
    size[-1] += 10  # a distance near zero is the root of a rounding error
    if not np.all(np.abs(from_graph - expected) <= TOLERANCE * size):
        raise RuntimeError("The compiled graph disagrees with the fitted model. This is a bug.")
