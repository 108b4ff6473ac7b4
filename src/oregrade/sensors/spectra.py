"""Spectra from a file to a calibration's own axis, with a reason for each that is unusable."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from oregrade.errors import InputError
from oregrade.readers.instruments.axis import resample
from oregrade.samples import Column, Floats, Samples, Spectra
from oregrade.sensors import filters
from oregrade.sensors.filters import Chain
from oregrade.sensors.net_lines import NetLines

COARSEST = 4  # times the calibration's channel spacing
LEVEL_MARGIN = 5  # percent for a fraction is a factor of 100, and ore seldom spans 20
CONTRAST_MARGIN = 10
Reasons = NDArray[np.object_]


class Plausible(BaseModel):
    """What any spectrum of this material and instrument looks like, by a wide margin."""

    model_config = ConfigDict(frozen=True)

    levels: tuple[float, float]  # mean absolute values
    least_contrast: float  # standard deviation along the axis
    longest_plateau: int  # channels at the spectrum's highest value

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """From quantiles, so that a few bad training spectra are found out too."""
        level, contrast, plateau = _traits(values[~np.isnan(values).any(axis=1)])
        low, high = np.quantile(level, [0.05, 0.95], method="nearest")
        return cls(
            levels=(low / LEVEL_MARGIN**2, high * LEVEL_MARGIN),
            least_contrast=np.quantile(contrast, 0.1, method="nearest") / CONTRAST_MARGIN,
            longest_plateau=max(3 * int(np.quantile(plateau, 0.75)), 4, values.shape[1] // 100),
        )

    def faults(self, values: Floats) -> Reasons:
        level, contrast, plateau = _traits(values)
        reasons = np.full(len(values), "", dtype=object)
        reasons[plateau > self.longest_plateau] = "the spectrum is saturated: its top is cut off"
        reasons[contrast <= np.maximum(self.least_contrast, 1e-9 * level)] = "the spectrum is flat"
        shaped = contrast > 1e-9 * level
        reasons[shaped & (level > self.levels[1])] = (
            "the spectrum is far above the calibration's: is it in percent, not a fraction?"
        )
        reasons[shaped & (level < self.levels[0])] = (
            "the spectrum is far below the calibration's: is it a fraction, not in percent?"
        )
        reasons[np.isnan(level)] = "the spectrum has missing channels"
        return reasons


def _traits(values: Floats) -> tuple[Floats, Floats, Floats]:
    at_top = values == values.max(axis=1, keepdims=True)
    return np.abs(values).mean(axis=1), values.std(axis=1), at_top.sum(axis=1)


class Spectrum(BaseModel):
    """How a calibration sees spectra. Its features are the channels, then each view of them."""

    model_config = ConfigDict(frozen=True)

    axis: tuple[float, ...] = Field(min_length=2)
    unit: str | None
    quantity: str | None
    plausible: Plausible
    views: tuple[Chain, ...] = ()

    @cached_property
    def points(self) -> Floats:
        return np.array(self.axis)

    @property
    def width(self) -> int:
        return sum(filters.width(chain, len(self.axis)) for chain in ((), *self.views))

    def measure(self, samples: Samples) -> tuple[Floats, Reasons]:
        """The spectra on this axis, and why each unusable one is so."""
        spectra = spectra_of(samples)
        for what, found, wanted in (
            ("have an axis in", spectra.unit, self.unit),
            ("are", spectra.quantity, self.quantity),
        ):
            if found and wanted and found != wanted:
                raise InputError(
                    f"{samples.source}: its spectra {what} {found}, but the calibration's "
                    f"{what} {wanted}. Export them as the calibration's were."
                )
        values = self._resampled(samples.source, spectra)
        return values, with_saturation(samples, self.plausible.faults(values))

    def features(self, values: Floats) -> Floats:
        views = [filters.apply(chain, values, self.points) for chain in self.views]
        return np.hstack([values, *views])

    def _resampled(self, source: str, spectra: Spectra) -> Floats:
        axis, wanted = spectra.axis, self.points
        if np.array_equal(axis, wanted):
            return spectra.values
        spacing = np.diff(wanted)
        spacing = np.minimum(np.append(spacing, np.inf), np.append(np.inf, spacing))
        unit = f" {self.unit}" if self.unit else ""
        # An axis that has shifted by less than a channel still covers the range.
        if axis[0] > wanted[0] + spacing[0] or axis[-1] < wanted[-1] - spacing[-1]:
            raise InputError(
                f"{source}: its spectra cover {axis[0]:g} to {axis[-1]:g}, but the calibration "
                f"needs {wanted[0]:g} to {wanted[-1]:g}{unit}. Measure that whole range, give "
                "--axis-unit if the axis is in another unit, or calibrate again with --range."
            )
        after = np.clip(np.searchsorted(axis, wanted), 1, len(axis) - 1)
        away = np.minimum(np.abs(axis[after] - wanted), np.abs(wanted - axis[after - 1]))
        if (holes := np.flatnonzero(2 * away > COARSEST * spacing)).size:
            gap = axis[after[holes[0]] - 1], axis[after[holes[0]]]
            raise InputError(
                f"{source}: its spectra have no channel between {gap[0]:g} and {gap[1]:g}{unit}, "
                "so they do not cover the calibration's range. Export every channel."
            )
        return resample(spectra.values, axis, np.clip(wanted, axis[0], axis[-1]), counts=False)


def spectra_of(samples: Samples) -> Spectra:
    if samples.spectra is None:
        raise InputError(
            f"{samples.source} holds no spectra. Give instrument files, or a table whose "
            "channels are headed by their wavelength, wavenumber or energy."
        )
    return samples.spectra


def with_saturation(samples: Samples, reasons: Reasons) -> Reasons:
    flag = samples.find("saturated")
    if flag is not None and flag.kind == "number":
        reasons[flag.values > 0] = "the instrument reported saturation"
    return reasons


def count_rates(samples: Samples, phase: int | None) -> Floats:
    """XRF spectra by the live second, where the file states it; NaN for another phase."""
    spectra = spectra_of(samples)
    if spectra.unit not in (None, "keV"):
        raise InputError(f"{samples.source}: its axis is in {spectra.unit}, not keV, as XRF's is.")
    seconds = np.ones(len(samples))
    live = samples.find("live_time") or samples.find("live time")
    if live is not None and live.kind == "number":
        seconds = np.where(live.values > 0, live.values, np.nan)
    if phase is not None and (phases := samples.find("phase")) is not None:
        seconds = np.where(phases.values == phase, seconds, np.nan)
    return spectra.values / seconds[:, None]


def with_net_lines(samples: Samples, net: NetLines, phase: int | None) -> Samples:
    """The samples with a column for each line in place of their XRF spectra."""
    try:
        intensities = net(count_rates(samples, phase), spectra_of(samples).axis)
    except InputError as error:
        named = str(error).startswith(samples.source)
        raise (error if named else InputError(f"{samples.source}: {error}")) from None
    lines: Sequence[Column] = [
        Column(name, "number", values)
        for name, values in zip(net.names, intensities.T, strict=True)
    ]
    others = [column for column in samples.columns if column.name not in net.names]
    return replace(samples, columns=(*others, *lines), spectra=None)


def explain_missing_lines(
    samples: Samples, lines: Floats, faults: Reasons, phase: int | None
) -> None:
    """Put the real cause in `faults` for each spectrum that gave no lines."""
    faults[np.isnan(lines).all(axis=1)] = "the spectrum has missing channels or no live time"
    if phase is not None and (phases := samples.find("phase")) is not None:
        faults[phases.values != phase] = f"another beam: the calibration is for phase {phase}"
