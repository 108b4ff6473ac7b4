"""Making a second instrument's readings look like the first's."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from oregrade.samples import Floats

Matrix = tuple[tuple[float, ...], ...]


class Correction(BaseModel):
    """Each channel as a weighted sum of its neighbours, plus an offset."""

    model_config = ConfigDict(frozen=True)

    offset: tuple[float, ...]
    weights: Matrix  # (channels, an odd window)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.offset), np.array(self.weights)

    def __call__(self, values: Floats) -> Floats:
        offset, weights = self._arrays
        return np.einsum("rcw,cw->rc", neighbourhoods(values, weights.shape[1]), weights) + offset


def neighbourhoods(values: Floats, window: int) -> Floats:
    """(rows, channels, window), with the end channels repeated."""
    padded = np.pad(values, [(0, 0), (window // 2, window // 2)], mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, window, axis=1)
