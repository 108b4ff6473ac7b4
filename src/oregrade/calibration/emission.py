"""The lines that an XRF spectrum may hold, from xraydb. Energies are in keV."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import xraydb

from oregrade.sensors.net_lines import Line, Peak

# A rarer element is sought only when it is asked for, since it would fit any stray bump.
USUAL = {
    "K": "Na Mg Al Si P S Cl Ar K Ca Ti V Cr Mn Fe Co Ni Cu Zn Ga As Se Br Rb Sr Y Zr Nb Mo Rh Pd "
    "Ag Cd Sn Sb Ba",
    "L": "Rh Ag Ba W Au Pb Th U",
    "M": "Au",
}
ANODES = ("Mo", "Rh", "Pd", "Ag")
SCATTERING_ANGLES = np.radians([90, 105, 120, 135, 160])
ELECTRON_MASS = 511.0
DOPPLER = 0.012  # a Compton peak's own standard deviation, as a share of its energy
SUBSHELLS = {"L1": 0.15, "L2": 0.5, "M3": 0.1, "M4": 0.6}  # vacancies, against the main subshell
SILICON_KA, SILICON_EDGE = 1.74, 1.84
TAIL = Peak(energy=-0.25, share=0.005, broadening=0.15)  # from charge that the detector loses
SHOULDER = Peak(energy=-0.11, share=0.003, broadening=0.04)  # K beta's satellites
FAINTEST = 0.01


@dataclass(frozen=True)
class Candidate:
    """A line, with how far each peak's share may differ from it in a real sample and detector."""

    line: Line
    doubts: tuple[float, ...]  # standard deviations, relative to each share
    anode: str | None = None  # for a Compton peak, the line that it is scattered from


def element_lines(span: tuple[float, float], wanted: Collection[str]) -> list[Candidate]:
    """The usual lines within `span`, and each wanted element's."""
    names = [f"{element}_{shell}a" for shell, text in USUAL.items() for element in text.split()]
    found = (_series(name) for name in dict.fromkeys([*names, *own_lines(span, wanted)]))
    return [candidate for candidate in found if candidate and _lies_in(span, candidate)]


def own_lines(span: tuple[float, float], elements: Collection[str]) -> list[str]:
    """For each element, the name of its line of highest energy within `span`, if it has one."""
    names = []
    for element in sorted(elements):
        found = filter(None, (_series(f"{element}_{shell}a") for shell in USUAL))
        names += [candidate.line.name for candidate in found if _lies_in(span, candidate)][:1]
    return names


def compton_peaks(span: tuple[float, float]) -> list[Candidate]:
    """Each anode's K lines, as a sample scatters them through each angle."""
    candidates = []
    for anode in ANODES:
        tube = _series(f"{anode}_Ka")
        assert tube is not None
        alpha = tube.line.peaks[0].energy
        beta = xraydb.xray_line(anode, "Kb1").energy / 1000
        for angle in SCATTERING_ANGLES:
            loss = (1 - np.cos(angle)) / ELECTRON_MASS
            first, second = alpha / (1 + alpha * loss), beta / (1 + beta * loss)
            spread = DOPPLER * first
            # Bound electrons and repeated scattering give the peak wings, more on its low side.
            peaks = (
                Peak(first, 1.0, spread),
                Peak(first - 2 * spread, 0.2, 2 * spread),
                Peak(first + spread, 0.1, spread),
                Peak(first - spread, 0.1, spread),
                Peak(second, 0.2, 1.3 * spread),
            )
            line = Line(name=f"{anode}_compton_{angle:.1f}", peaks=peaks, reported=False)
            candidates.append(Candidate(line, (0, 2, 3, 3, 0.5), tube.line.name))
    return [candidate for candidate in candidates if _lies_in(span, candidate)]


def sum_peaks(span: tuple[float, float], strongest: Sequence[Line]) -> list[Candidate]:
    """What two photons that arrive together are counted as."""
    candidates = []
    for one, other in combinations_with_replacement(strongest, 2):
        pairs = ((a, b) for a in one.peaks for b in other.peaks)
        peaks = [Peak(a.energy + b.energy, a.share * b.share, 0.03) for a, b in pairs]
        peaks = sorted(peaks, key=lambda peak: -peak.share)[:8]
        line = Line(name=f"{one.name}+{other.name}", peaks=tuple(peaks), reported=False)
        candidates.append(Candidate(line, (0.0,) * len(peaks)))
    return [candidate for candidate in candidates if _lies_in(span, candidate)]


def _lies_in(span: tuple[float, float], candidate: Candidate) -> bool:
    return span[0] + 0.1 < candidate.line.peaks[0].energy < 0.99 * span[1] - 0.1


@cache
def _series(name: str) -> Candidate | None:
    """All of one shell's emission, such as `Fe_Ka`, with alpha's shares adding up to 1."""
    element, family = name.split("_")
    table = {
        label: (line.energy / 1000, line.intensity * SUBSHELLS.get(line.initial_level, 1))
        for label, line in xraydb.xray_lines(element).items()
        if label.startswith(family[0])
    }
    alpha = sum(share for label, (_, share) in table.items() if label.startswith(family))
    if not alpha:
        return None
    # The sample absorbs each energy differently, and the tube fills each subshell differently.
    doubt = 0.15 if family == "Ka" else 0.5
    peaks = [
        (Peak(energy, share / alpha), 0.0 if label.startswith(family) else doubt)
        for label, (energy, share) in table.items()
        if share > FAINTEST * alpha
    ]
    peaks.sort(key=lambda pair: (pair[1], -pair[0].share))
    energy = peaks[0][0].energy
    peaks.append((TAIL._replace(energy=energy + TAIL.energy), 2.0))
    if beta := table.get("Kb1"):
        peaks.append((SHOULDER._replace(energy=beta[0] + SHOULDER.energy), 2.0))
    if energy > SILICON_EDGE:
        peaks.append((Peak(energy - SILICON_KA, _escape_share(energy)), 0.5))
    shapes, doubts = zip(*peaks, strict=True)
    return Candidate(Line(name=name, peaks=shapes), doubts)


def _escape_share(energy: float) -> float:
    """The chance that a silicon detector loses its own K photon."""
    incoming, leaving = xraydb.mu_elam("Si", 1000 * np.array([energy, SILICON_KA]))
    edge = xraydb.xray_edge("Si", "K")
    outward = (1 - leaving / incoming * np.log1p(incoming / leaving)) / 2
    return float(edge.fyield * (1 - 1 / edge.jump_ratio) * outward)
