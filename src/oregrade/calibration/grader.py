"""A fitted model with its domain and interval, and the graph that has to agree with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oregrade.calibration.colour_domain import faintness
from oregrade.calibration.domain import Box, Distance
from oregrade.calibration.intervals import Interval
from oregrade.calibration.totals import keeping_totals
from oregrade.models.graph import Graph, Tensor, to_graph
from oregrade.runtime.manifest import Total
from oregrade.runtime.session import OUTPUTS
from oregrade.samples import Floats

TOLERANCE = 1e-6  # of an output's size


@dataclass(frozen=True)
class Grader:
    model: Any
    domain: Distance
    box: Box
    interval: Interval
    bounds: tuple[float | None, float | None]

    def __call__(self, X: Floats, raw: Floats, grade: Floats) -> Floats:
        """Grade, low, high and distance, as (4, rows). `raw` is the model's own answer."""
        distance = np.maximum(self.domain(X), self.box(X, raw))
        half = self.interval(grade, distance, faintness(self.domain, X))
        return np.array([grade, *np.clip([grade - half, grade + half], *self.bounds), distance])

    def to_graph(self, x: Tensor, raw: Tensor, grade: Tensor) -> list[Tensor]:
        distance = self.domain.to_graph(x).op("Max", self.box.to_graph(x, raw))
        half = self.interval.to_graph(grade, distance, faintness(self.domain, x))
        low, high = clipped(grade - half, self.bounds), clipped(grade + half, self.bounds)
        return [grade, low, high, distance]

    def influence(self, X: Floats, nudges: dict[str, Floats]) -> dict[str, float]:
        """The typical change in grade for each nudge, from the slope over a tenth of it."""
        grade = self.model.predict(X)
        return {
            name: 10 * float(np.abs(self.model.predict(X + nudge / 10) - grade).mean())
            for name, nudge in nudges.items()
        }


def compile_graph(
    graders: Mapping[str, Grader], totals: Sequence[Total], width: int
) -> tuple[bytes, list[Any]]:
    """One graph with a column of each output for each target, and the views that it needs."""
    graph = Graph(0)
    x = graph.block((), width)
    raw = {name: to_graph(grader.model, x) for name, grader in graders.items()}
    grades = keeping_totals({n: clipped(raw[n], g.bounds) for n, g in graders.items()}, totals)
    outputs = [grader.to_graph(x, raw[name], grades[name]) for name, grader in graders.items()]
    return join_outputs(graph, outputs), list(graph.blocks)[1:]


def join_outputs(graph: Graph, by_target: Sequence[Sequence[Tensor]]) -> bytes:
    columns = zip(*by_target, strict=True)
    joined = [first.op("Concat", *rest, axis=1) if rest else first for first, *rest in columns]
    return graph.serialise(dict(zip(OUTPUTS, joined, strict=True)))


def clipped(grade: Tensor, bounds: tuple[float | None, float | None]) -> Tensor:
    for kind, bound in zip(("Max", "Min"), bounds, strict=True):
        grade = grade if bound is None else grade.op(kind, bound)
    return grade


def check_agreement(
    graders: Mapping[str, Grader],
    totals: Sequence[Total],
    X: Floats,
    inputs: int,
    from_graph: Floats,
) -> None:
    """A graph restates its model, so no calibration is made until the two are seen to agree.

    Any columns of `X` past the `inputs` are a network's tiles.
    """
    raw = {name: grader.model.predict(X) for name, grader in graders.items()}
    grades = keeping_totals({n: np.clip(raw[n], *g.bounds) for n, g in graders.items()}, totals)
    expected = np.stack([g(X[:, :inputs], raw[n], grades[n]) for n, g in graders.items()], axis=2)
    size = np.abs(expected).max(axis=1, keepdims=True)
    size[-1] += 10  # a distance near zero is the root of a rounding error
    tolerance = [getattr(grader.model, "tolerance", TOLERANCE) for grader in graders.values()]
    if not np.all(np.abs(from_graph - expected) <= size * tolerance):
        raise RuntimeError("The compiled graph disagrees with the fitted model. This is a bug.")
