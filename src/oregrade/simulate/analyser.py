"""An energy-dispersive analyser that reads in air: rhodium tube, 12 kV, 15 uA, 35 s."""

from collections.abc import Sequence

import numpy as np
import xraydb

from oregrade.samples import Floats
from oregrade.simulate.fluorescence import Beam, Cakes, emission
from oregrade.simulate.xray import Line, Material

KILOVOLTS = 12.0
MILLIAMP_SECONDS = 0.015 * 35
ANODE = "Rh"
KRAMERS = 1.35e9  # photons per sr, mA s, keV and unit of atomic number
ANODE_LINE_SHARE = 0.3  # its L photons, for each photon of the continuum
BIN = 0.2  # keV
TUBE_WINDOW, DETECTOR_WINDOW = 125e-4, 12.5e-4  # cm of beryllium
AIR_IN, AIR_OUT = 2.0, 1.5  # cm
AIR_IN_VIEW = 0.5  # cm of each path from which the detector sees argon
TUBE_CONE, DETECTOR_CONE = 0.02, 0.05  # sr
SINE = np.sin(np.radians(45))


def tube_beam(edges: Sequence[float]) -> Beam:
    """Kramers' continuum and the anode's L line, as they reach the cake.

    No energy bin straddles one of `edges` (keV), where absorption jumps.
    """
    bounds = np.union1d(np.linspace(1, KILOVOLTS, round((KILOVOLTS - 1) / BIN) + 1), edges)
    energies = (bounds[1:] + bounds[:-1]) / 2
    photons = KRAMERS * xraydb.atomic_number(ANODE) * (KILOVOLTS / energies - 1) * np.diff(bounds)
    energies = np.append(energies, xraydb.xray_line(ANODE, "La").energy / 1000)
    photons = np.append(photons, ANODE_LINE_SHARE * photons.sum())
    photons *= MILLIAMP_SECONDS * TUBE_CONE * _passing(energies, TUBE_WINDOW, AIR_IN)
    return Beam(energies, photons, SINE, SINE)


def expected_counts(cakes: Cakes, elements: Sequence[str]) -> dict[str, Floats]:
    """Mean net K-alpha counts for each of `elements`, and for `Ar`, the air's line."""
    beam = tube_beam([xraydb.xray_edge(e, "K").energy / 1000 for e in (*elements, "Ar")])
    alphas = [Line.of(element) for element in elements]
    enhancers = alphas + [Line.of(element, "Kb") for element in elements]
    leaving = {line: emission(cakes, beam, line, enhancers) for line in alphas}

    # Argon is lit by the tube, and by the cake's own lines. Those leave over a half sphere, but
    # only the ones near the beam's axis pass through the air in view: about one steradian.
    argon = Line.of("Ar")
    lit = beam.photons @ argon.production(beam.energies)
    lit += sum(photons * argon.production(line.energy) for line, photons in leaving.items())
    air = _air()
    leaving[argon] = lit * air.fractions["Ar"] * air.density * AIR_IN_VIEW / (4 * np.pi)
    return {
        line.element: photons * DETECTOR_CONE * _passing(line.energy, DETECTOR_WINDOW, AIR_OUT)
        for line, photons in leaving.items()
    }


def _air() -> Material:
    return Material({"N": 0.7553, "O": 0.2318, "Ar": 0.0129}, density=0.001205)


def _passing(energies: Floats | float, beryllium: float, air: float) -> Floats:
    window = Material({"Be": 1.0}, density=1.848)
    return window.transmission(energies, beryllium) * _air().transmission(energies, air)
