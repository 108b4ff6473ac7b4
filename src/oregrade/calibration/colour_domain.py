"""How far a colour is from those that a calibration has seen."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oregrade.calibration.domain import Distance, Domain
from oregrade.models.blend.colours import ColourView
from oregrade.models.graph import Tensor
from oregrade.samples import Floats

# Chosen on simulated solutions and wells.
WEIGHTS = np.array([8.0, 1, 1])  # of darkness and the two ratios, in a colour's strength
POWER = 0.75  # under 1, since the distance grows as well
FAINTEST = 0.01  # of the usual strength


@dataclass(frozen=True)
class ColourDomain:
    """Distance in hue and tint, where weak solutions lie far apart."""

    view: ColourView
    domain: Domain
    palest: float  # darkness
    usual: float  # the median of the squared strengths

    @classmethod
    def fit(cls, X: Floats, seed: int) -> Self:
        view, palest = ColourView.fit(X, "hue"), X[:, 0].min()
        usual = np.median(_squared_strength(X, palest)) + 1e-12
        return cls(view, Domain.fit(view(X), seed), palest, usual)

    @property
    def limit(self) -> float:
        return self.domain.limit

    def limited_by(self, held_out: Floats) -> Self:
        return replace(self, domain=self.domain.limited_by(held_out))

    def parts(self, X: Floats) -> Floats:
        return self.domain.parts(self.view(X))

    def __call__(self, X: Floats) -> Floats:
        return self.domain(self.view(X))

    def to_graph(self, x: Tensor) -> Tensor:
        return self.domain.to_graph(self.view(x))


def faintness(domain: Distance, X: Any) -> Any:
    """From 1 for a colour of the usual strength, or for another sensor, up to 32 for none.

    The camera's noise stays as a solution is diluted, while the colour that shows its shares goes.
    """
    if not isinstance(domain, ColourDomain):
        return 1
    relative = _squared_strength(X, domain.palest) / domain.usual + FAINTEST**2
    if isinstance(X, Tensor):
        return relative.op("Pow", -POWER / 2).op("Max", 1)
    return np.maximum(relative ** (-POWER / 2), 1)


def _squared_strength(X: Any, palest: float) -> Any:
    """Tint, and darkness beyond the palest sample's: a strong mixture can be nearly grey."""
    beyond, floor = X - [palest, 0, 0], [0, -np.inf, -np.inf]
    beyond = beyond.op("Max", floor) if isinstance(X, Tensor) else np.maximum(beyond, floor)
    return (beyond * beyond) @ (WEIGHTS[:, None] if isinstance(X, Tensor) else WEIGHTS) ** 2
