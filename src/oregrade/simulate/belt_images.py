"""A simulated belt scanner: a 160 kV tube over a sandwich of two line detectors."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from oregrade.samples import Floats
from oregrade.sensors.xray import Counts
from oregrade.simulate.belt_rocks import MINERALS
from oregrade.simulate.xray import Material

KILOVOLTS = 160.0
ENERGIES = np.arange(22.5, KILOVOLTS, 5)
BELT_LEVEL = 48_000  # counts, under the tube
FALL_OFF = 0.25  # of the beam, at the sides of the belt


@dataclass(frozen=True)
class Scanner:
    photons: float = 6000  # that a pixel under the tube catches through the empty belt
    gain_spread: float = 0.04  # between detector columns
    offset: tuple[float, float] = (-2.0, 2.5)  # high minus low, at the first and the last column
    lag: float = 0.6  # rows by which the high-energy image follows the low
    dark: float = 0.0  # counts with the tube off
    seed: int = 0  # of the columns' gains

    def expose(self, paths: Floats, rng: np.random.Generator) -> tuple[Counts, Counts]:
        """Low- and high-energy counts, from the cm of each mineral as (minerals, rows, columns)."""
        _, rows, width = paths.shape
        low, high = transmission(paths)
        columns = np.arange(width)
        moved = columns + np.linspace(*self.offset, width)
        places = np.meshgrid(
            np.arange(rows) - self.lag, np.interp(columns, moved, columns), indexing="ij"
        )
        high = ndimage.map_coordinates(high, places, order=1, mode="nearest")
        beam = 1 - FALL_OFF * np.linspace(-1, 1, width) ** 2
        gains = np.random.default_rng(self.seed).normal(1, self.gain_spread, (2, width))

        def counts(passing: Floats, gain: Floats) -> Counts:
            caught = rng.poisson(self.photons * beam * passing)
            level = caught * gain * BELT_LEVEL / self.photons + self.dark
            return np.clip(np.rint(level), 0, 65535).astype(np.uint16)

        return counts(low, gains[0]), counts(high, gains[1])


def transmission(paths: Floats) -> Floats:
    """The share of each detector's signal that passes, as (2, ...), from cm of each mineral."""
    absorption, responses = _physics()
    passing = np.ones((2, *paths.shape[1:]))
    rock = paths.any(axis=0)
    passing[:, rock] = responses @ np.exp(-absorption.T @ paths[:, rock])
    return passing


@cache
def _physics() -> tuple[Floats, Floats]:
    """By energy: each mineral's attenuation per cm, and its share of each detector's signal."""

    def through(formula: str, density: float, centimetres: float) -> Floats:
        return Material.of(formula, density).transmission(ENERGIES, centimetres)

    # Kramers' spectrum as energy, which is what a scintillator reports, after filter and belt.
    beam = (KILOVOLTS - ENERGIES) * through("Al", 2.7, 0.3) * through("C5H8", 1.2, 0.5)
    front = through("Gd2O2S", 7.3, 0.012)
    behind = front * through("Cu", 8.96, 0.06) * (1 - through("CsI", 4.51, 0.4))
    responses = beam * np.array([1 - front, behind])
    minerals = [Material.of(*mineral) for mineral in MINERALS.values()]
    absorption = np.array([m.attenuation(ENERGIES) * m.density for m in minerals])
    return absorption, responses / responses.sum(axis=1, keepdims=True)
