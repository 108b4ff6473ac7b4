"""Reflectance and infrared spectra: which channels to use, and how they may be treated."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.domain import Box
from oregrade.calibration.recipes import Layout
from oregrade.calibration.spectral_domain import SpectralDomain
from oregrade.calibration.treatments import SpectralLayout
from oregrade.errors import InputError, listing
from oregrade.runtime.manifest import Target
from oregrade.samples import Floats, Indices, Mask
from oregrade.sensors import filters
from oregrade.sensors.spectra import Plausible, Spectrum, spectra_of, with_saturation

FEWEST_CHANNELS = 5
MOST_CHANNELS = 10_000
OFTEN_MISSING = 0.1  # of the spectra
EDGE = 0.02  # of the channels, at each end
NUDGED_BANDS = 60
BRIGHTEST_REFLECTANCE = 1.2


class SpectralSensing:
    def __init__(self, campaign: Campaign) -> None:
        samples, settings = campaign.samples, campaign.settings
        spectra = spectra_of(samples)
        in_range = _in_ranges(spectra.axis, settings.ranges)
        kept = in_range & ~_unreliable(np.isnan(spectra.values))
        if not FEWEST_CHANNELS <= kept.sum() <= MOST_CHANNELS:
            raise InputError(
                f"{samples.source}: {kept.sum():,} channels have values"
                f"{' within --range' * bool(settings.ranges)}, and a calibration takes "
                f"{FEWEST_CHANNELS} to {MOST_CHANNELS:,}. Its axis runs from {spectra.axis[0]:g} "
                f"to {spectra.axis[-1]:g}."
            )
        axis = spectra.axis[kept]
        self.features = spectra.values if kept.all() else spectra.values.compress(kept, axis=1)
        if np.isnan(self.features).any(axis=1).all():
            raise InputError(f"{samples.source}: every spectrum has missing channels.")
        plausible = Plausible.fit(self.features)
        self.faults = with_saturation(samples, plausible.faults(self.features))
        self.spectrum = Spectrum(
            axis=axis.tolist(), unit=spectra.unit, quantity=spectra.quantity, plausible=plausible
        )
        self.names = [f"{point:.10g}" for point in axis]
        self.seed = settings.seed

        usable = np.flatnonzero(self.faults == "")
        some = self.features[usable[:: len(usable) // filters.LEARNING_ROWS + 1]]
        fraction = np.all((some > -0.05) & (some < BRIGHTEST_REFLECTANCE))
        fixed = settings.preprocess
        joins = filters.Steps().fitted(some, axis).joins if len(some) and not fixed else ()
        self.spectral_layout = SpectralLayout(
            axis,
            reflectance=spectra.quantity in ("reflectance", "transmittance", None)
            and bool(fraction),
            has_steps=bool(joins),
            fixed=filters.parse(fixed, len(axis)) if fixed else None,
        )
        self.notes = []
        if (dropped := spectra.axis[in_range & ~kept]).size:
            shown = listing(f"{point:g}" for point in dropped)
            self.notes.append(f"{len(dropped)} channels are often missing, and not used: {shown}.")
        if joins:
            shown = listing(f"{axis[join]:g}" for join in joins)
            self.notes.append(f"Steps in the spectra are levelled at {shown}.")
        if spectra.unit is None and axis[0] < 2 < axis[-1] < 200 and not fraction:
            self.notes.append("If these are XRF spectra, give --axis-unit keV for a better result.")

    def features_learnt_from(self, rows: Indices) -> Floats:
        return self.features

    def layout(self, target: str) -> Layout:
        return Layout(None, None, None, self.seed, self.spectral_layout)

    def fit_domain(self, X: Floats, seed: int) -> SpectralDomain:
        return SpectralDomain.fit(X)

    def fit_box(self, X: Floats, y: Floats) -> Box:
        return Box.fit(X[:, :0], y)

    def nudges(self, X: Floats) -> dict[str, Floats]:
        """A smooth bump for each band, as high as spectra of one level vary there."""
        count = X.shape[1]
        spread = (X - X.mean(axis=1, keepdims=True)).std(axis=0)
        centres, spacing = np.linspace(0, count - 1, min(NUDGED_BANDS, count), retstep=True)
        away = np.minimum(np.abs(np.arange(count) - centres[:, None]) / spacing, 1)
        bumps = np.cos(np.pi / 2 * away) ** 2 * spread
        return {self.names[round(c)]: bump for c, bump in zip(centres, bumps, strict=True)}

    def manifest_fields(self, targets: Sequence[Target], views: Sequence[Any]) -> dict[str, Any]:
        return {"spectrum": self.spectrum.model_copy(update={"views": tuple(views)})}


def _in_ranges(axis: Floats, ranges: Sequence[str]) -> Mask:
    inside = np.full(len(axis), not ranges)
    for text in ranges:
        found = re.fullmatch(r"\s*(\d+\.?\d*)\s*[:-]\s*(\d+\.?\d*)\s*", text)
        if not found:
            raise InputError(f"Cannot read --range {text}. Write it as in 400:2400.")
        low, high = sorted(map(float, found.groups()))
        inside |= (axis >= low) & (axis <= high)
    return inside


def _unreliable(missing: Mask) -> Mask:
    """Channels to drop rather than spectra: those often missing, and ragged ends."""
    missing = missing[missing.mean(axis=1) < 0.5]
    if not len(missing):
        return np.zeros(missing.shape[1], dtype=bool)
    unreliable = missing.mean(axis=0) > OFTEN_MISSING
    edge = max(int(EDGE * missing.shape[1]), 1)
    for end in (slice(None, edge), slice(-1, -edge - 1, -1)):
        unreliable[end] |= np.logical_and.accumulate(missing[:, end].any(axis=0))
    return unreliable
