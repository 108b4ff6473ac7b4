"""How far a colour is from those that a calibration has seen."""

from dataclasses import dataclass, replace
from typing import Self

from oregrade.calibration.domain import Domain
from oregrade.models.blend.colours import ColourView
from oregrade.models.graph import Tensor
from oregrade.samples import Floats


@dataclass(frozen=True)
class ColourDomain:
    """Distance in hue and tint. Weak solutions lie far apart there, so their intervals widen."""

    view: ColourView
    domain: Domain

    @classmethod
    def fit(cls, X: Floats, seed: int) -> Self:
        view = ColourView.fit(X, "hue")
        return cls(view, Domain.fit(view(X), seed))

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
