"""The scale on which a member sees grades."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.samples import Floats


@dataclass(frozen=True)
class GradeScale:
    """Grades raised to a power and standardised."""

    power: float
    offset: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, y: Floats, power: float) -> Self:
        offset = float(root_offset(np.array(power)) * np.abs(y).mean())
        values = (y + offset) ** power
        return cls(power, offset, float(values.mean()), float(values.std()) or 1.0)

    @property
    def floor(self) -> float:
        return -np.inf if self.power == 1 else 0.0

    def __call__(self, y: Floats) -> Floats:
        return ((y + self.offset) ** self.power - self.centre) / self.spread

    def inverse(self, z: Floats) -> Floats:
        values = np.maximum(z * self.spread + self.centre, self.floor)
        return values ** (1 / self.power) - self.offset


def root_offset(power: Floats) -> Floats:
    """The share of the mean added before a root, which would otherwise magnify noise at zero."""
    return np.select([power == 1, power >= 0.5], [0.0, 0.01], 0.1)
