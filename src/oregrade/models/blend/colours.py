"""The blend for a photograph's colour: its darkness, and the logarithms of two ratios."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from oregrade.models.blend.blend import Blend
from oregrade.models.blend.evidence import Schedule
from oregrade.models.blend.grades import GradeScale
from oregrade.models.blend.kernel import Kernel
from oregrade.models.blend.member import Prior
from oregrade.models.graph import Tensor
from oregrade.samples import Floats
from oregrade.sensors.light import FROM_LOGS

Kind = Literal["log colour", "root colour", "hue"]
KINDS: tuple[Kind, ...] = ("log colour", "root colour", "hue")

ROOT = 1 / 2.4
LENGTH = 5.0  # of the smooth effect, in standard deviations
COLUMNS = 4  # members share one graph, so a view of three has a column of zeros
_KEEP = np.eye(3, COLUMNS)
_RATIOS = np.array([[0.0], [1], [1]])


@dataclass(frozen=True)
class ColourView:
    """Standardised colour.

    Its logarithm is linear in concentration while absorption is weak. A root suits strong dyes,
    whose darkest channel is mostly glare. Hue follows shares, whatever the dilution.
    """

    kind: Kind
    grey: float  # a squared tint too faint to have a hue
    centre: Floats | float = 0.0
    scale: Floats | float = 1.0

    @classmethod
    def fit(cls, X: Floats, kind: Kind) -> Self:
        view = cls(kind, 1e-4 * float(np.mean(X**2 @ _RATIOS)) + 1e-12)
        values = view(X)
        spread = values.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
        return replace(view, centre=values.mean(axis=0), scale=scale)

    def __call__(self, X: Any) -> Any:
        """Of an array, or of a graph's tensor."""
        values = X @ _KEEP
        if self.kind == "root colour":
            values = _exp(X @ (ROOT * np.linalg.inv(FROM_LOGS))) @ (FROM_LOGS @ _KEEP)
        elif self.kind == "hue":
            log_tint = _log((X * X) @ _RATIOS + self.grey) * 0.5
            values = values / _exp(log_tint @ (_RATIOS.T @ _KEEP)) + log_tint @ np.eye(COLUMNS)[-1:]
        return (values - self.centre) * self.scale


class ColourBlend(Blend):
    """The blend for the three features of `oregrade.sensors.pictures`."""

    def _priors(self, X: Floats, y: Floats) -> Iterator[Prior]:
        schedule = Schedule(bands=np.arange(COLUMNS))
        for kind in KINDS:
            view = ColourView.fit(X, kind)
            varies = np.asarray(view.scale) > 0
            shape = varies / max(varies.sum(), 1)
            variances = np.array([[0.3, 1], [0, 0]])
            kernel = Kernel(shape[None], 3 * shape / LENGTH**2, (0, 0), variances)
            yield Prior(kind, view, GradeScale.fit(y, 1), kernel, schedule)
            power, name = (0.5, "root grade") if y.min() >= 0 else (1, "robust")
            yield Prior(f"{kind}, {name}", view, GradeScale.fit(y, power), kernel, schedule, True)

    def _views_graph(self, views: Sequence[ColourView], x: Tensor) -> Tensor:
        first, *rest = (view(x) * np.ones((1, 1, 1)) for view in views)
        return first.op("Concat", *rest, axis=0)


def _exp(values: Any) -> Any:
    return values.op("Exp") if isinstance(values, Tensor) else np.exp(values)


def _log(values: Any) -> Any:
    return values.op("Log") if isinstance(values, Tensor) else np.log(values)
