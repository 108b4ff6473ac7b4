"""Finding the lines in raw XRF spectra, and the detector's width, without any assay."""

from collections.abc import Collection

import numpy as np

from oregrade.calibration.emission import (
    Candidate,
    compton_peaks,
    element_lines,
    own_lines,
    sum_peaks,
)
from oregrade.calibration.mean_spectrum import MeanSpectrum
from oregrade.samples import Floats
from oregrade.sensors.net_lines import FWHM_PER_SIGMA, NARROWEST, Detector, Line, NetLines, Peak

SIGNIFICANT = 5.0  # standard deviations that a line must stand above zero
# The share of a channel's counts that the peak shapes may miss. It starts wide, so that only
# strong lines are taken until they have set the energy scale and the detector's width.
MISFITS = (0.2, 0.08, 0.04, 0.03)
REFINEMENTS = 3
SCALE_DOUBTS = np.array([0.03, 0.005, 0.2, 0.1])  # offset in keV, gain, log noise, log growth


def find_lines(rates: Floats, axis: Floats, elements: Collection[str]) -> NetLines:
    """The lines in (rows, channels) spectra, with one for each of `elements` that is in range."""
    spectrum = MeanSpectrum.of(rates, axis)
    span = spectrum.span
    known = {c.line.name: c for c in element_lines(span, elements) + compton_peaks(span)}
    fit = Fit(spectrum, spectrum.rough_detector(), known)
    piled_up: list[Candidate] = []
    for misfit in MISFITS:
        fit.weigh(misfit)
        fit.choose(piled_up, own_lines(span, elements) if misfit == MISFITS[-1] else [])
        for _ in range(REFINEMENTS):
            fit.refine()
        piled_up = sum_peaks(span, fit.strongest())
    lines = sorted(map(fit.as_seen, fit.chosen), key=lambda line: line.peaks[0].energy)
    return NetLines(
        lines=tuple(lines),
        detector=fit.detector,
        span=span,
        compton=fit.compton_window(),
        weights=spectrum.poisson_weights(fit.detector),
    )


class Fit:
    """Lines fitted to the mean spectrum, with the energy scale and widths that they show."""

    def __init__(
        self, spectrum: MeanSpectrum, detector: Detector, known: dict[str, Candidate]
    ) -> None:
        self.spectrum = spectrum
        self.rough = detector
        self.known = known
        self.chosen: list[Candidate] = []
        self.scale = np.zeros(len(SCALE_DOUBTS))
        self.share_factors: dict[str, Floats] = {}
        self.intensities = np.empty(0)

    @property
    def detector(self) -> Detector:
        noise, growth = np.exp(self.scale[2:]) * (self.rough.noise, self.rough.growth)
        return Detector(noise=max(noise, NARROWEST), growth=growth)

    def as_seen(self, candidate: Candidate) -> Line:
        """A line with this instrument's energies and shares."""
        offset, gain = self.scale[:2]
        energies, shares, broadenings = np.transpose(candidate.line.peaks)
        shares = shares * self.share_factors.get(candidate.line.name, 1)
        peaks = np.column_stack([offset + (1 + gain) * energies, shares, broadenings]).tolist()
        return candidate.line.model_copy(update={"peaks": tuple(Peak(*peak) for peak in peaks)})

    def weigh(self, misfit: float) -> None:
        """Set each channel's error, and the background that every fit is made clear of."""
        self.errors = self.spectrum.errors(misfit, self.detector)[:, None]
        splines = self.detector.background(self.spectrum.span, self.spectrum.axis)
        self.background = np.linalg.qr(splines / self.errors)[0]
        self.target = self._cleared(self.spectrum.rates[:, None])[:, 0]

    def choose(self, extra: list[Candidate], required: list[str]) -> None:
        """Add the most significant line until none is left, and drop any that others explain."""
        pool = [*self.known.values(), *extra]
        columns = self._cleared(self._profiles(pool))
        gram, moments = columns.T @ columns, self.target @ columns
        chosen = [index for index, c in enumerate(pool) if c.line.name in required]
        kept = len(chosen)
        free = np.ones(len(pool), dtype=bool)
        scattered = np.array([candidate.anode is not None for candidate in pool], dtype=bool)
        while True:
            inverse = np.linalg.pinv(gram[np.ix_(chosen, chosen)], hermitian=True)
            intensities = inverse @ moments[chosen]
            standing = (intensities / np.sqrt(np.diag(inverse)))[kept:]
            if np.any(standing < SIGNIFICANT):
                chosen.pop(kept + int(standing.argmin()))
                continue
            unexplained = np.diag(gram) - np.sum(gram[chosen] * (inverse @ gram[chosen]), axis=0)
            open_ = free & (unexplained > 1e-6 * np.diag(gram))
            open_ &= ~(scattered & scattered[chosen].any())  # a tube has one anode
            gains = (moments - intensities @ gram[chosen])[open_] / np.sqrt(unexplained[open_])
            if not np.any(gains > SIGNIFICANT):
                break
            chosen.append(int(np.flatnonzero(open_)[gains.argmax()]))
            free[chosen[-1]] = False
        self.chosen, self.intensities = [pool[index] for index in chosen], intensities

    def refine(self) -> None:
        """One Gauss-Newton step in the scale and the shares, each held near its tabled value."""
        if not self.chosen:
            return
        axis, profiles = self.spectrum.axis, self._profiles(self.chosen)
        slopes, step = [], 1e-3
        for nudge in np.diag(step * SCALE_DOUBTS):
            self.scale += nudge
            slopes.append((self._profiles(self.chosen) - profiles) @ self.intensities / step)
            self.scale -= nudge
        self.share_factors, detector = {}, self.detector
        untouched = self._profiles(self.chosen)
        shares = [
            detector.shapes(self.as_seen(candidate).peaks, axis) * candidate.doubts * intensity
            for candidate, intensity in zip(self.chosen, self.intensities, strict=True)
        ]
        design = self._cleared(np.column_stack([untouched, *slopes, *shares]))
        lines, scales = len(self.chosen), len(SCALE_DOUBTS)
        normal = design.T @ design
        tied = np.arange(lines, len(normal))
        normal[tied, tied] += 1  # every step is in standard deviations of its doubt
        normal[np.diag_indices(lines)] *= 1 + 1e-9
        moments = self.target @ design
        moments[lines : lines + scales] -= self.scale / SCALE_DOUBTS
        solution = np.linalg.solve(normal, moments)
        self.intensities, moves, rest = np.split(solution, [lines, lines + scales])
        self.scale += np.clip(moves, -2, 2) * SCALE_DOUBTS
        for candidate in self.chosen:
            changes, rest = np.split(rest, [len(candidate.doubts)])
            self.share_factors[candidate.line.name] = np.maximum(1 + changes * candidate.doubts, 0)

    def strongest(self) -> list[Line]:
        """The few lines that are bright enough to pile up."""
        bright = self.intensities > 0.1 * self.intensities.max(initial=0)
        ranked = (self.chosen[i].line for i in np.argsort(-self.intensities) if bright[i])
        return [line for line in ranked if line.reported][:3]

    def compton_window(self) -> tuple[float, float] | None:
        """The middle of the Compton peak, if the tube's own line stands beside it."""
        names = [candidate.line.name for candidate in self.chosen]
        for candidate in self.chosen:
            if candidate.anode in names:
                energy, _, spread = self.as_seen(candidate).peaks[0]
                reach = 1.5 * np.hypot(spread, self.detector.width(energy) / FWHM_PER_SIGMA)
                return energy - reach, min(energy + reach, self.spectrum.span[1])
        return None

    def _profiles(self, candidates: list[Candidate]) -> Floats:
        return self.detector.profiles([*map(self.as_seen, candidates)], self.spectrum.axis)

    def _cleared(self, columns: Floats) -> Floats:
        weighted = columns / self.errors
        return weighted - self.background @ (self.background.T @ weighted)
