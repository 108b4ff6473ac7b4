"""How far a colour is from those that a calibration has seen."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oregrade.calibration.domain import Distance, Domain
from oregrade.models.blend.colours import RATIOS, ColourView
from oregrade.models.graph import Tensor
from oregrade.samples import Floats
from oregrade.sensors.light import tint


@dataclass(frozen=True)
class ColourDomain:
    """Distance in hue and tint, where weak solutions lie far apart."""

    view: ColourView
    domain: Domain
    usual_tint: float

    @classmethod
    def fit(cls, X: Floats, seed: int) -> Self:
        view = ColourView.fit(X, "hue")
        return cls(view, Domain.fit(view(X), seed), float(np.median(tint(X))))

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
    """How many times fainter than usual each colour is, from 1 up. It is 1 for other sensors.

    Shares follow the hue, and the error of a hue is the camera's noise over the tint.
    """
    if not isinstance(domain, ColourDomain):
        return 1
    if isinstance(X, Tensor):
        squared = (X * X) @ RATIOS + domain.view.grey
        return (squared.op("Pow", -0.5) * domain.usual_tint).op("Max", 1)
    return np.maximum(domain.usual_tint / np.sqrt(tint(X) ** 2 + domain.view.grey), 1)
