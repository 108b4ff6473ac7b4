"""Ways of looking at line intensities and at grades."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from oregrade.samples import Floats, Indices

Divisor = Literal["total", "compton"]


@dataclass(frozen=True)
class Roles:
    """The columns of X that have a physical meaning, where the table has them."""

    own: int | None = None
    compton: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class View:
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


def divisor_weights(X: Floats, divisor: Divisor | None, roles: Roles) -> Floats | None:
    """The weights that sum a reading to its divisor, or None if these inputs have no such thing."""
    weights = np.zeros(X.shape[1])
    if divisor is None:
        return weights
    column = roles.total if divisor == "total" else roles.compton
    if column is not None:
        weights[column] = 1
    elif divisor == "total" and X.shape[1] > 1:
        weights[:] = 1
    return weights if np.all(X @ weights > 0) else None
