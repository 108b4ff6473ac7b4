"""X-ray data for elements and compounds, from xraydb. Energies are in keV."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import xraydb
from numpy.typing import ArrayLike

from oregrade.samples import Floats


@dataclass(frozen=True)
class Material:
    """Elements by mass fraction, and a density in g/cm3."""

    fractions: Mapping[str, float]
    density: float

    @classmethod
    def of(cls, formula: str, density: float) -> Self:
        masses = {e: n * xraydb.atomic_mass(e) for e, n in xraydb.chemparse(formula).items()}
        total = sum(masses.values())
        return cls({element: mass / total for element, mass in masses.items()}, density)

    def attenuation(self, energies: ArrayLike, kind: str = "total") -> Floats:
        """The mass attenuation coefficient, in cm2/g."""
        parts = [share * _mu(element, energies, kind) for element, share in self.fractions.items()]
        return np.sum(parts, axis=0)

    def transmission(self, energies: ArrayLike, centimetres: float) -> Floats:
        return np.exp(-self.attenuation(energies) * self.density * centimetres)


@dataclass(frozen=True)
class Line:
    """An element's K-alpha or K-beta emission."""

    element: str
    energy: float
    share: float  # of the element's K photons

    @classmethod
    def of(cls, element: str, family: str = "Ka") -> Self:
        lines = xraydb.xray_lines(element, "K")
        members = [line for name, line in lines.items() if name.startswith(family)]
        shares = [line.intensity for line in members]
        energy = np.average([line.energy for line in members], weights=shares) / 1000
        return cls(element, float(energy), sum(shares))

    def production(self, energies: ArrayLike) -> Floats:
        """The pure element's cross-section for giving a photon of this line, in cm2/g."""
        edge = xraydb.xray_edge(self.element, "K")
        in_k_shell = (1 - 1 / edge.jump_ratio) * (np.asarray(energies) * 1000 > edge.energy)
        return _mu(self.element, energies, "photo") * in_k_shell * edge.fyield * self.share


def _mu(element: str, energies: ArrayLike, kind: str) -> Floats:
    electronvolts = np.asarray(energies, dtype=float) * 1000
    return np.reshape(_look_up(element, tuple(electronvolts.flat), kind), electronvolts.shape)


@lru_cache(maxsize=1024)
def _look_up(element: str, electronvolts: tuple[float, ...], kind: str) -> tuple[float, ...]:
    return tuple(xraydb.mu_elam(element, np.array(electronvolts), kind))
