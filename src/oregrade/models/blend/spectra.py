"""The blend for spectra: a member for each way of preprocessing them.

Each member learns how much every band of the spectrum matters, which is how ranges get selected.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.models.blend.blend import Blend
from oregrade.models.blend.evidence import Schedule
from oregrade.models.blend.grades import GradeScale
from oregrade.models.blend.kernel import Kernel
from oregrade.models.blend.member import Prior
from oregrade.models.graph import Tensor
from oregrade.samples import Floats, Indices
from oregrade.sensors import filters
from oregrade.sensors.filters import Bins, Chain

BINS = 200
BANDS = 32
LENGTH = 2.0  # of the smooth effect, in standard deviations of a whole spectrum
SCALING_ROWS = 1000


@dataclass(frozen=True)
class Treatment:
    chain: Chain
    scaled: bool  # every channel to the same variance
    grade_power: float = 1.0
    robust: bool = False
    banded: bool = True  # False weighs all bands alike, which suits broad and weak signals

    @property
    def name(self) -> str:
        name = filters.describe(self.chain).replace(",", " + ").replace("none", "as measured")
        traits = [(self.scaled, "scaled"), (self.grade_power != 1, "root grade")]
        traits += [(self.robust, "robust"), (not self.banded, "all bands")]
        return ", ".join([name, *(word for holds, word in traits if holds)])


@dataclass(frozen=True)
class SpectralView:
    """Filtered, binned and centred spectra, with a total variance of one."""

    chain: Chain
    axis: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, X: Floats, z: Floats, axis: Floats, chain: Chain, scaled: bool) -> Self:
        """Channels that correlate with the standardised grade `z` start with more weight."""
        chain = filters.fit(chain, X, axis)
        values = filters.apply(chain, X, axis)
        spread = values.std(axis=0)
        varies = spread > 1e-9 * np.abs(values).max()
        centre = values.mean(axis=0)
        inverse = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        correlation = np.abs((z - z.mean()) @ (values - centre)) * inverse / len(z)
        scale = np.sqrt(correlation + 0.05) * (inverse if scaled else varies)
        return cls(chain, axis, centre, scale / (np.linalg.norm(scale * spread) or 1))

    def __call__(self, X: Floats) -> Floats:
        return (filters.apply(self.chain, X, self.axis) - self.centre) * self.scale


class SpectralBlend(Blend):
    """The blend for spectra on `axis`, with a member for each of `treatments`."""

    def __init__(
        self, axis: Floats, treatments: Sequence[Treatment], random_state: int = 0
    ) -> None:
        super().__init__((), random_state)
        self.axis = axis
        self.treatments = treatments

    def _priors(self, X: Floats, y: Floats) -> Iterator[Prior]:
        some = slice(None, None, len(X) // SCALING_ROWS + 1)
        # Members share one graph, so they all have the same number of bins.
        count = min(BINS, *(filters.width(t.chain, len(self.axis)) for t in self.treatments))
        bands: Indices = np.arange(count) * min(BANDS, count) // count
        linear = (bands == np.arange(bands[-1] + 1)[:, None]).astype(float)
        variances = np.zeros((2, len(linear) + 1))
        variances[0] = [*[0.3] * len(linear), 1]
        kernel = Kernel(linear, np.full(count, 3 / LENGTH**2), (0, 0), variances)
        banded = Schedule(steps=12, tied_steps=4, pooling=0.3, bands=bands, spread=2)
        even = Schedule(steps=12, tied_steps=12)
        for treatment in self.treatments:
            if treatment.grade_power == 1 or y.min() >= 0:
                chain = (*treatment.chain, Bins(count=count))
                grades = GradeScale.fit(y, treatment.grade_power)
                view = SpectralView.fit(
                    X[some], grades(y[some]), self.axis, chain, treatment.scaled
                )
                schedule = banded if treatment.banded else even
                yield Prior(treatment.name, view, grades, kernel, schedule, treatment.robust)

    def _views_graph(self, views: Sequence[SpectralView], x: Tensor) -> Tensor:
        first, *rest = (
            (x.graph.block(view.chain, len(view.scale)) - view.centre) * view.scale[None, None]
            for view in views
        )
        return first.op("Concat", *rest, axis=0)
