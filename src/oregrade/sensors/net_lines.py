"""Raw XRF spectra to the net intensities of their lines. Energies are in keV."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from oregrade.errors import InputError
from oregrade.samples import Floats

FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))
NARROWEST = 0.02  # no detector has less electronic noise
KNOT_SPACING = 4  # peak widths: the background can bend, but cannot pass for a peak


class Peak(NamedTuple):
    energy: float
    share: float  # of its line's net intensity
    broadening: float = 0.0  # a standard deviation, on top of the detector's


class Line(BaseModel, frozen=True, allow_inf_nan=False):
    """Peaks that rise and fall together, such as K alpha, K beta and the escape peak."""

    name: str  # such as "Fe_Ka"
    peaks: tuple[Peak, ...] = Field(min_length=1, max_length=40)
    reported: bool = True  # scatter and pile-up are fitted only to keep them out of other lines


class Detector(BaseModel, frozen=True, allow_inf_nan=False):
    """Peaks have a full width at half maximum of `sqrt(noise^2 + growth * energy)`."""

    noise: float = Field(ge=NARROWEST)
    growth: float = Field(ge=0)

    def width(self, energies: Floats | float) -> Floats:
        return np.sqrt(self.noise**2 + self.growth * np.maximum(energies, 0))

    def shapes(self, peaks: Sequence[Peak], axis: Floats) -> Floats:
        """The part of a line's intensity that each peak puts in each channel: (channels, peaks)."""
        energies, shares, broadenings = np.reshape(peaks, (-1, 3)).T
        steps = np.interp(energies, axis, np.gradient(axis))
        # A channel sums over its own width, which widens the peak that it sees.
        variances = (self.width(energies) / FWHM_PER_SIGMA) ** 2 + broadenings**2 + steps**2 / 12
        squares = (axis - energies[:, None]) ** 2 / variances[:, None]
        bells = np.exp(-squares / 2, out=np.zeros_like(squares), where=squares < 60)
        return bells.T * (shares / np.sqrt(2 * np.pi * variances)) * np.gradient(axis)[:, None]

    def profiles(self, lines: Sequence[Line], axis: Floats) -> Floats:
        """The spectrum of each line at unit intensity: (channels, lines)."""
        sums = [self.shapes(line.peaks, axis).sum(axis=1) for line in lines]
        return np.reshape(sums, (len(lines), len(axis))).T

    def background(self, span: tuple[float, float], axis: Floats) -> Floats:
        """Cubic B-splines on knots that are evenly spaced in peak widths: (channels, splines)."""
        energies = np.append(np.clip(axis, *span), span[1])
        widths_along = 2 * (energies - span[0]) / (self.width(energies) + self.width(span[0]))
        pieces = int(np.ceil(widths_along[-1] / KNOT_SPACING))
        places = widths_along[:-1, None] * pieces / widths_along[-1]
        away = np.abs(places - np.arange(-1, pieces + 2))
        splines = np.maximum(2 - away, 0) ** 3 - 4 * np.maximum(1 - away, 0) ** 3
        return splines * np.gradient(axis)[:, None]


class NetLines(BaseModel, frozen=True, allow_inf_nan=False):
    """Fits every line and a smooth background to a spectrum at once, by weighted least squares.

    The weights come from the calibration's spectra, so the fit is one fixed linear map: low
    counts do not bias it, and an absent line scatters about zero.
    """

    lines: tuple[Line, ...] = Field(max_length=200)
    detector: Detector
    span: tuple[float, float]  # what is fitted, and what the total counts sum
    compton: tuple[float, float] | None  # the window that the Compton scatter sums
    weights: tuple[float, ...] = Field(min_length=2)  # at even steps across the span

    @property
    def names(self) -> list[str]:
        lines = [line.name for line in self.lines if line.reported]
        return [f"I_{name}" for name in [*lines, *self.windows]]

    @property
    def windows(self) -> dict[str, tuple[float, float]]:
        return ({"compton": self.compton} if self.compton else {}) | {"total": self.span}

    def __call__(self, rates: Floats, axis: Floats) -> Floats:
        """(rows, names) counts a second, from (rows, channels) counts a second in each channel.

        A row that misses a channel within the span gives NaN.
        """
        channels, matrix = _linear_map(self, np.asarray(axis, dtype=np.float64).tobytes())
        return rates[:, channels] @ matrix


@lru_cache(maxsize=8)
def _linear_map(net: NetLines, axis_bytes: bytes) -> tuple[slice, Floats]:
    """The channels in the span, and the matrix that takes them to intensities."""
    axis = np.frombuffer(axis_bytes)
    steps = np.gradient(axis)
    if axis[0] - steps[0] > net.span[0] or axis[-1] + steps[-1] < net.span[1]:
        raise InputError(
            f"The spectra run from {axis[0]:.4g} to {axis[-1]:.4g} keV, but the lines need "
            f"{net.span[0]:.4g} to {net.span[1]:.4g} keV. Record that whole range."
        )
    if np.any(steps > np.where(_within(net.span, axis) > 0, net.detector.width(axis), np.inf)):
        raise InputError(
            f"The spectra's channels, up to {1000 * steps.max():.0f} eV wide, are wider than "
            "the detector's peaks. Record more channels."
        )
    used = np.flatnonzero(_within(net.span, axis))
    channels = slice(used[0], used[-1] + 1)
    axis, steps = axis[channels], steps[channels]
    weights = np.interp(axis, np.linspace(*net.span, len(net.weights)), net.weights)
    roots = np.sqrt(weights * _within(net.span, axis) / steps)[:, None]
    parts = [net.detector.profiles(net.lines, axis), net.detector.background(net.span, axis)]
    design = np.hstack(parts) * roots
    normal = design.T @ design
    sizes = np.sqrt(np.diag(normal))
    inverse = np.linalg.pinv(normal / np.outer(sizes, sizes), 1e-10, hermitian=True)
    reported = [index for index, line in enumerate(net.lines) if line.reported]
    fits = design @ (inverse / np.outer(sizes, sizes))[:, reported] * roots
    return channels, np.column_stack([fits, *(_within(w, axis) for w in net.windows.values())])


def _within(window: tuple[float, float], axis: Floats) -> Floats:
    """The share of each channel that lies in a window."""
    below_start, below_end = np.clip((np.c_[list(window)] - axis) / np.gradient(axis) + 0.5, 0, 1)
    return below_end - below_start
