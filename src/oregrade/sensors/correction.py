"""Making a second instrument's readings look like the first's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from oregrade.samples import Floats

Matrix = tuple[tuple[float, ...], ...]


class Correction(BaseModel):
    """Each channel as a weighted sum of its neighbours, less patterns of error, plus an offset."""

    model_config = ConfigDict(frozen=True)

    weights: Matrix  # (channels, an odd window)
    probes: Matrix  # (patterns, channels): how much of each pattern a reading holds
    patterns: Matrix
    offset: tuple[float, ...]

    @cached_property
    def _map(self) -> "LinearMap":
        probes, patterns = (
            np.reshape(m, (-1, len(self.offset))) for m in (self.probes, self.patterns)
        )
        return LinearMap(np.array(self.weights), probes, patterns, np.array(self.offset))

    def __call__(self, values: Floats) -> Floats:
        return self._map(values)


class LinearMap(NamedTuple):
    """A `Correction` as arrays."""

    weights: Floats
    probes: Floats
    patterns: Floats
    offset: Floats

    def __call__(self, values: Floats) -> Floats:
        mixed = np.einsum("rcw,cw->rc", neighbourhoods(values, self.weights.shape[1]), self.weights)
        return mixed - mixed @ self.probes.T @ self.patterns + self.offset

    def stored(self) -> Correction:
        return Correction(**{name: array.tolist() for name, array in self._asdict().items()})


def neighbourhoods(values: Floats, window: int) -> Floats:
    """(rows, channels, window), with the end channels repeated."""
    padded = np.pad(values, [(0, 0), (window // 2, window // 2)], mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, window, axis=1)
