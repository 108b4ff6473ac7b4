"""The mean of a calibration's XRF spectra: its useful range, its noise and its peaks' width."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from oregrade.errors import InputError
from oregrade.samples import Floats
from oregrade.sensors.net_lines import FWHM_PER_SIGMA, NARROWEST, Detector

LOWEST = 0.85  # keV; below sodium's line lie the electronics' own peak and threshold
HIGHEST = 150.0  # keV; above uranium's K lines
MARGIN = 0.01  # of the axis, left at each end for spectra whose energy scale differs a little
FEWEST_CHANNELS = 50
BIN = 0.02  # keV; narrower channels are summed, which loses nothing and saves time
SILICON_GROWTH = FWHM_PER_SIGMA**2 * 0.115 * 3.64e-3  # from its Fano factor and keV per charge
SMOOTHING = 0.03  # keV
WIDEST = 2.0  # keV; a wider hump is the continuum


@dataclass(frozen=True)
class MeanSpectrum:
    axis: Floats  # keV, within the span
    rates: Floats
    span: tuple[float, float]
    count: float  # the rate that one photon adds, so that a channel's variance is count x rate

    @classmethod
    def of(cls, rates: Floats, axis: Floats) -> Self:
        measured = np.isfinite(rates)
        usual = np.flatnonzero(measured.mean(axis=0) >= 0.5)
        first, last = axis[usual[[0, -1]]] if len(usual) else (0.0, 0.0)
        start = max(LOWEST, first + MARGIN * first)
        end = min(HIGHEST, last - MARGIN * last)
        usual = usual[(axis[usual] >= start) & (axis[usual] <= end)]
        mean = np.sum(rates, axis=0, where=measured)[usual] / measured.sum(axis=0)[usual]
        axis, mean = axis[usual], np.maximum(mean, 0)
        counted = np.flatnonzero(mean)
        if len(counted) < FEWEST_CHANNELS:
            raise InputError(
                f"The XRF spectra have counts in only {len(counted)} channels between {LOWEST} and "
                f"{HIGHEST:g} keV, too few to find lines in. Check their energy calibration."
            )
        # Past the tube's voltage there is only pile-up, and no line can be excited.
        faded = axis[np.searchsorted(np.cumsum(mean), 0.9995 * mean.sum())]
        used = slice(counted[0], np.searchsorted(axis, 1.1 * faded + 0.5))
        axis, mean = axis[used], mean[used]
        span, count = (float(axis[0]), float(axis[-1])), _one_count(mean)
        size = max(1, min(round(BIN / np.median(np.diff(axis))), len(axis) // FEWEST_CHANNELS))
        axis, mean = (a[: len(a) // size * size].reshape(-1, size) for a in (axis, mean))
        return cls(axis.mean(axis=1), mean.sum(axis=1), span, count)

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.axis)))

    def smoothed(self) -> Floats:
        return gaussian_filter1d(self.rates, SMOOTHING / self.step)

    def errors(self, misfit: float, detector: Detector) -> Floats:
        """Each channel's standard deviation: from counting, and from `misfit` in peak shapes."""
        level = self.smoothed() + self.count
        per_peak = np.maximum(detector.width(self.axis) / self.step, 1)  # they all miss together
        return np.sqrt(self.count * level + per_peak * (misfit * level / 2) ** 2)

    def rough_detector(self) -> Detector:
        """A silicon detector as wide as the narrower of the prominent peaks, which are single."""
        level = self.smoothed()
        places, peaks = find_peaks(level, prominence=0, width=(0, WIDEST / self.step))
        prominence = peaks["prominences"]
        clear = prominence > 0.1 * prominence.max(initial=0)
        clear &= prominence**2 > 25 * self.count * level[places]
        if not clear.any():
            return Detector(noise=0.08, growth=SILICON_GROWTH)
        squares = (peaks["widths"][clear] * self.step) ** 2 - (FWHM_PER_SIGMA * SMOOTHING) ** 2
        noises = squares - SILICON_GROWTH * self.axis[places[clear]]
        noise = np.quantile(noises, 0.4, weights=prominence[clear], method="inverted_cdf")
        return Detector(noise=np.sqrt(max(noise, (2 * NARROWEST) ** 2)), growth=SILICON_GROWTH)

    def poisson_weights(self, detector: Detector) -> tuple[float, ...]:
        """One over the usual counts, at even steps across the span."""
        points = int(np.ceil(3 * np.ptp(self.span) / detector.width(self.span[0]))) + 1
        density = (self.smoothed() + self.count) / np.gradient(self.axis)
        level = np.interp(np.linspace(*self.span, points), self.axis, density)
        return tuple(float(f"{weight:.3g}") for weight in level.max() / level)


def _one_count(rates: Floats) -> float:
    """Variance over mean, from the roughness between neighbouring channels."""
    level = np.convolve(rates, np.ones(5) / 5, "valid")
    roughness = np.diff(rates, 4)[level > 0] ** 2 / (70 * level[level > 0])
    return float(max(np.median(roughness) / 0.455, 1e-9 * rates.max()))  # chi-squared's median
