"""The blend for line intensities and other named inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from oregrade.models.blend.blend import Blend
from oregrade.models.blend.evidence import Schedule
from oregrade.models.blend.grades import GradeScale, root_offset
from oregrade.models.blend.kernel import Kernel
from oregrade.models.blend.member import Prior
from oregrade.models.graph import Tensor
from oregrade.samples import Floats, Indices

Divisor = Literal["total", "compton"]

LOG_LIKE = 0.1  # a power this small acts as a logarithm
LENGTH = 3.5  # of the smooth effect, in standard deviations of a typical line


@dataclass(frozen=True)
class Style:
    """What sets one member apart from the others."""

    name: str
    divisor: Divisor | None = None
    power: float = 0.5
    grade_power: float = 1.0
    robust: bool = True  # noise has heavy tails, and may grow with the own line
    adding: bool = True  # effects may add to the grade, as well as multiply the own line
    relevance: bool = False  # each input gets its own length in the smooth effect


STYLES = (
    Style("root lines"),
    Style("raw lines, multiplying", power=1, adding=False),
    Style("log lines", power=LOG_LIKE, relevance=True),
    Style("root lines, plain noise", robust=False, relevance=True),
    Style("root lines, root grade", grade_power=0.5),
    Style("shares of total", "total"),
    Style("shares of total, root grade", "total", grade_power=0.5),
    Style("Compton ratios", "compton"),
    Style("Compton ratios, root grade", "compton", grade_power=0.5),
)


@dataclass(frozen=True)
class LineView:
    """Inputs over a divisor, raised to a power and standardised.

    The last column repeats the own line at the grade's power, so that the two stay proportional.
    It is zero when there is no own line.
    """

    columns: Indices
    divisor: Floats  # X @ divisor, but at least `least`, divides each reading
    least: float
    floor: Floats
    offset: Floats
    power: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def fit(
        cls, X: Floats, own: int | None, divisor: Floats, power: float, own_power: float
    ) -> Self:
        columns = np.append(np.arange(X.shape[1]), own or 0)
        least = 0.01 * float(np.median(X @ divisor)) if divisor.any() else 1.0
        ratios = X[:, columns] / np.maximum(X @ divisor, least)[:, None]
        size = np.abs(ratios).mean(axis=0)
        # A column that is often negative is no count, and has no root.
        is_count = (ratios.mean(axis=0) > 0.9 * size) & (size > 0)
        powers = np.where(is_count, np.append(np.full(X.shape[1], power), own_power), 1.0)
        floor = np.where(powers == 1, -np.inf, 0.0)
        offset = root_offset(powers) * size
        values = (np.maximum(ratios, floor) + offset) ** powers
        centre, spread = values.mean(axis=0), values.std(axis=0)
        varies = spread > 1e-9 * np.abs(centre)
        varies[-1] &= own is not None
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return cls(columns, divisor, least, floor, offset, powers, centre, scale)

    def __call__(self, X: Floats) -> Floats:
        ratios = X[:, self.columns] / np.maximum(X @ self.divisor, self.least)[:, None]
        values = (np.maximum(ratios, self.floor) + self.offset) ** self.power
        return (values - self.centre) * self.scale

    @property
    def own_mean(self) -> float:
        """The own line's mean in standard deviations: adding it restores the line's zero."""
        return float(self.centre[-1] * self.scale[-1])

    def noise_shapes(self, Z: Floats) -> Floats:
        """Even noise, and noise that grows with the own line."""
        if self.own_mean <= 0.01:
            return np.ones((len(Z), 1))
        growing = (np.maximum(Z[:, -1] / self.own_mean + 1, 0) + 0.1) ** 1.5
        return np.column_stack([np.ones(len(Z)), growing])


class LineBlend(Blend):
    """The blend for a table.

    `own`, `compton` and `total` are the columns of the target's own line, the Compton scatter
    and the total counts, where there are any.
    """

    def __init__(
        self,
        own: int | None = None,
        compton: int | None = None,
        total: int | None = None,
        guests: Sequence[tuple[str, Any]] = (),
        random_state: int = 0,
    ) -> None:
        super().__init__(guests, random_state)
        self.own = own
        self.compton = compton
        self.total = total

    def _priors(self, X: Floats, y: Floats) -> Iterator[Prior]:
        for style in STYLES:
            divisor = self._divisor(X, style.divisor)
            if divisor is None or (style.grade_power != 1 and y.min() < 0):
                continue
            view = LineView.fit(X, self.own, divisor, style.power, style.grade_power)
            grows = style.robust and style.grade_power == 1
            yield Prior(
                style.name,
                view,
                GradeScale.fit(y, style.grade_power),
                _first_kernel(style, view, X),
                Schedule(bands=np.arange(len(view.scale)) if style.relevance else None),
                style.robust,
                view.noise_shapes if grows else None,
            )

    def _divisor(self, X: Floats, divisor: Divisor | None) -> Floats | None:
        """The weights that sum a reading to its divisor, or None if these inputs have none."""
        weights = np.zeros(X.shape[1])
        if divisor is None:
            return weights
        column = self.total if divisor == "total" else self.compton
        if column is not None:
            weights[column] = 1
        elif divisor == "total" and X.shape[1] > 1:
            weights[:] = 1
        return weights if np.all(X @ weights > 0) else None

    def _views_graph(self, views: Sequence[LineView], x: Tensor) -> Tensor:
        def stack(field: str) -> Floats:
            return np.array([np.atleast_2d(getattr(view, field)) for view in views], dtype=float)

        divisors = (x @ stack("divisor").mT).op("Max", stack("least"))
        ratios = x.columns(views[0].columns) / divisors
        values = (ratios.op("Max", stack("floor")) + stack("offset")).op("Pow", stack("power"))
        return (values - stack("centre")) * stack("scale")


def _first_kernel(style: Style, view: LineView, X: Floats) -> Kernel:
    """The prior: the own line explains most, and the other lines correct it a little."""
    varies = view.scale > 0
    has_own = varies[-1]
    own = np.zeros(len(varies))
    own[-1] = has_own
    every = varies - own
    strong = every * np.append(X.var(axis=0), 0)
    linear = np.array([shape / (shape.sum() or 1) for shape in (own, every, strong)])
    metric = 3 * (linear[1] + 0.7 * own) / LENGTH**2
    # The own line never multiplies itself: a parabola extrapolates badly.
    variances = np.array([[1, 0.03, 0.03, 0.1], [0, 0.03, 0.03, 0.1]])
    if not has_own:
        variances = np.array([[0, 0.3, 0.03, 1], [0, 0, 0, 0]])
    elif not style.adding:
        variances[0, 1:] = 0
    size = float(np.hypot(1, view.own_mean))
    return Kernel(linear, metric, (1 / size, view.own_mean / size), variances)
