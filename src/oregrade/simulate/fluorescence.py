"""Fluorescence from a thick, flat cake of mineral grains, by fundamental parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oregrade.samples import Floats
from oregrade.simulate.xray import Line, Material


@dataclass(frozen=True)
class Beam:
    """Photons that strike the cake, and the sines of their angles to its surface."""

    energies: Floats  # keV
    photons: Floats
    sine_in: float
    sine_out: float


@dataclass(frozen=True)
class Cakes:
    """Mixtures of the same phases."""

    phases: Sequence[Material]
    shares: Floats  # (cakes, phases), by mass
    chords: Floats  # (cakes, phases): the mean path through a grain in cm, 0 for no grains

    def fraction(self, element: str) -> Floats:
        """An element's mass fraction in each cake."""
        return self.shares @ [phase.fractions.get(element, 0) for phase in self.phases]

    def attenuation(self, energies: ArrayLike) -> Floats:
        """Mass attenuation in cm2/g, as (cakes, energies)."""
        return self.shares @ [phase.attenuation(np.atleast_1d(energies)) for phase in self.phases]


def emission(cakes: Cakes, beam: Beam, line: Line, enhancers: Sequence[Line] = ()) -> Floats:
    """Photons of `line` that leave each cake, per steradian towards the detector.

    This is Sherman's equation. `enhancers` are the cake's lines that may excite this one.
    """
    production = line.production(beam.energies)
    exciting = production > 0
    energies, photons = beam.energies[exciting], beam.photons[exciting]
    excitation = production[exciting] + _enhancement(cakes, beam, energies, line, enhancers)
    depth = _visible_mass(cakes, beam, energies, line)
    return (excitation * depth) @ photons / (4 * np.pi * beam.sine_in)


def shading(thickness: Floats) -> Floats:
    """The share of a phase's mass that counts, at a mean optical `thickness` of its grains.

    One grain shades its own inside by (1 - exp(-t)) / t. This is the mean of that over sizes
    distributed exponentially by mass, which is Rosin-Rammler's law with a modulus of 1.
    """
    thickness = np.maximum(thickness, 1e-30)
    return np.log1p(thickness) / thickness


def _visible_mass(cakes: Cakes, beam: Beam, energies: Floats, line: Line) -> Floats:
    """The element's g/cm2 that the detector sees, as (cakes, energies).

    Shading holds for what a grain emits and for what it absorbs. So fine grains give Sherman's
    fraction / attenuation, and coarse ones count nearly by the surface that they cover.
    """
    emitting, absorbing = np.zeros((2, len(cakes.shares), len(energies)))
    for phase, share, chord in zip(cakes.phases, cakes.shares.T, cakes.chords.T, strict=True):
        in_and_out = phase.attenuation(energies) / beam.sine_in
        in_and_out += phase.attenuation(line.energy) / beam.sine_out
        lit = share[:, None] * shading(np.outer(chord * phase.density, in_and_out))
        emitting += lit * phase.fractions.get(line.element, 0)
        absorbing += lit * in_and_out
    return emitting / absorbing


def _enhancement(
    cakes: Cakes, beam: Beam, energies: Floats, line: Line, enhancers: Sequence[Line]
) -> Floats:
    """Secondary fluorescence, as an addition to the line's production cross-section."""
    inward = cakes.attenuation(energies) / beam.sine_in
    outward = cakes.attenuation(line.energy) / beam.sine_out
    total = np.zeros_like(inward)
    for enhancer in enhancers:
        if not (uptake := line.production(enhancer.energy)):
            continue
        between = cakes.attenuation(enhancer.energy)
        reach = np.log1p(inward / between) / inward + np.log1p(outward / between) / outward
        emitted = np.outer(cakes.fraction(enhancer.element), enhancer.production(energies))
        total += emitted * reach * uptake / 2
    return total
