"""The reflectance of a granular rock, from Hapke's model. Wavelengths are in nm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from oregrade.samples import Floats


@dataclass(frozen=True)
class Mineral:
    """Absorption coefficients are per micrometre."""

    density: float  # g/cm3
    iron: float  # by mass
    index: float  # of refraction
    floor: float  # the absorption at every wavelength
    bands: Sequence[tuple[float, float, float]]  # centre, standard deviation and absorption
    edge: tuple[float, float, float] = (0, 1, 0)  # the same, for a step that absorbs all below it

    def albedo(self, axis: Floats, grains: Floats) -> Floats:
        """The single-scattering albedo of grains of each size in um, as (sizes, channels)."""
        centre, width, height = self.edge
        absorption = self.floor + height * expit((centre - axis) / width)
        for centre, width, height in self.bands:
            absorption += height * np.exp(-(((axis - centre) / width) ** 2) / 2)
        outside = ((self.index - 1) / (self.index + 1)) ** 2 + 0.05
        inside = 1 - 4 / (self.index * (self.index + 1) ** 2)
        # Single precision is ample, and twice as quick; the cap avoids its slow subnormals.
        depth = np.outer(grains.astype(np.float32), absorption.astype(np.float32))
        passed = np.exp(-np.minimum(depth, 30))
        return outside + (1 - outside) * (1 - inside) * passed / (1 - inside * passed)


def reflectance(
    minerals: Sequence[Mineral], masses: Floats, grains: Floats, sun: Floats, axis: Floats
) -> Floats:
    """Reflectance factors, (rows, channels), seen from straight above.

    `masses` and `grains` are (rows, minerals), and `sun` is the cosine of each row's incidence.
    Albedos mix by the area that the grains show, so a little fine, dark mineral hides much.
    """
    areas = masses / (grains * [mineral.density for mineral in minerals])
    areas = (areas / areas.sum(axis=1, keepdims=True)).astype(np.float32)
    albedo = sum(areas[:, [k]] * m.albedo(axis, grains[:, k]) for k, m in enumerate(minerals))
    root, cosine = np.sqrt(np.maximum(1 - albedo, 0)), sun.astype(np.float32)[:, None]
    repeated = (1 + 2 * cosine) / (1 + 2 * cosine * root) * 3 / (1 + 2 * root)
    return albedo * repeated / (4 * (cosine + 1))
