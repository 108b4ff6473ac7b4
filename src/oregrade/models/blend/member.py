"""One Gaussian process of the blend."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oregrade.models.blend import posterior
from oregrade.models.blend.evidence import Noise, learn
from oregrade.models.blend.kernel import Kernel
from oregrade.models.blend.views import Divisor, GradeScale, View
from oregrade.samples import Floats, Indices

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
class Member:
    style: Style
    view: View
    grades: GradeScale
    kernel: Kernel
    noise: Noise

    @classmethod
    def learn(
        cls, style: Style, view: View, grades: GradeScale, X: Floats, y: Floats, groups: Indices
    ) -> Self:
        """Learn the variances from a few hundred rows, of which no two share an assay."""
        Z = view(X)
        shapes = _noise_shapes(style, view, Z)
        shared = 0.02 if len(np.unique(groups)) < len(groups) else 0.0
        noise = Noise(
            shapes, np.full(shapes.shape[1], 0.05 / shapes.shape[1]), shared, style.robust
        )
        kernel = _first_kernel(style, view, X)
        return cls(
            style, view, grades, *learn(kernel, noise, Z, grades(y), groups, style.relevance)
        )

    def fit(
        self, X: Floats, y: Floats, groups: Indices, repeats: Floats, centres: Indices | None = None
    ) -> "FittedMember":
        """Fit to every row: exactly, or at low rank through the rows `centres`."""
        Z = self.view(X)
        noise = replace(self.noise, shapes=_noise_shapes(self.style, self.view, Z))
        problem = (self.kernel, noise, Z, self.grades(y), groups, repeats)
        fit = (
            posterior.exact(*problem)
            if centres is None
            else posterior.low_rank(*problem, Z[centres])
        )
        return FittedMember(self, fit.centres, fit.weights, self.grades.inverse(fit.held_out))


@dataclass(frozen=True)
class FittedMember:
    member: Member
    centres: Floats
    weights: Floats
    held_out: Floats

    def predict(self, X: Floats) -> Floats:
        member = self.member
        return member.grades.inverse(member.kernel(member.view(X), self.centres) @ self.weights)


def _first_kernel(style: Style, view: View, X: Floats) -> Kernel:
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


def _noise_shapes(style: Style, view: View, Z: Floats) -> Floats:
    even = np.ones((len(Z), 1))
    if not (style.robust and style.grade_power == 1 and view.own_mean > 0.01):
        return even
    growing = (np.maximum(Z[:, -1] / view.own_mean + 1, 0) + 0.1) ** 1.5
    return np.column_stack([even, growing])
