"""Telling a picture that is unlike the calibration's: in its light, its cell or its shape."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from oregrade.samples import Floats, Samples
from oregrade.sensors.lines import Prepared
from oregrade.sensors.pictures import Preparation, Shots, pictures_of

# How far the white may move, as logarithms. Dividing by it cancels brightness, but a new tint means
# a new spectrum, which narrow absorption bands see differently.
LIGHT_MARGINS = np.array([0.7, 0.1, 0.1])
COLOURLESS = 0.008  # in the logarithms of the two ratios
PALER = 0.1  # of the range of darkness
UNEVEN, LEAST_UNEVEN = 3.0, 0.03
RESHAPED = 1.05

Triple = tuple[float, float, float]


class Usual(BaseModel, frozen=True):
    """Limits from the calibration's pictures, which a few odd ones among them cannot widen."""

    light: tuple[Triple, Triple] | None  # the white's lowest and highest features
    palest: float  # darkness
    middling: float
    least_tint: float  # of a picture paler than middling
    unevenness: float
    aspects: tuple[float, float] | None  # None where no region was chosen

    @classmethod
    def fit(cls, shots: Shots, has_white: bool, has_regions: bool) -> Self:
        usable = shots.faults == ""
        darkness, tint = shots.features[usable, 0], _tint(shots.features[usable])
        middling = np.median(darkness)
        colourless = COLOURLESS if has_white and np.median(tint) > 10 * COLOURLESS else 0
        filled = tint >= colourless
        low, high = np.quantile(shots.light[usable], [0.1, 0.9], axis=0)
        narrow, wide = np.quantile(shots.aspect[usable], [0.1, 0.9])
        return cls(
            light=(low - LIGHT_MARGINS, high + LIGHT_MARGINS) if has_white else None,
            palest=darkness[filled].min() - PALER * np.ptp(darkness),
            middling=middling,
            least_tint=max(colourless, tint[filled].min() / 2),
            unevenness=LEAST_UNEVEN + UNEVEN * np.quantile(shots.unevenness[usable], 0.9),
            aspects=(narrow / RESHAPED, wide * RESHAPED) if has_regions else None,
        )

    def doubts(self, shots: Shots) -> NDArray[np.object_]:
        """Why each picture's grade is not to be trusted, or "". A later reason comes first."""
        doubts = np.full(len(shots.faults), "", dtype=object)
        darkness = shots.features[:, 0]
        colourless = (_tint(shots.features) < self.least_tint) & (darkness < self.middling)
        doubts[colourless | (darkness < self.palest)] = (
            "the cell looks empty, or weaker than any in the calibration"
            + ", unless the light has changed" * (self.light is None)
        )
        doubts[shots.unevenness > self.unevenness] = (
            "the region is uneven: the cell may be partly empty, dirty or out of place"
        )
        if self.light:
            low, high = self.light
            beyond = (shots.light < low) | (shots.light > high)
            doubts[beyond[:, 1:].any(axis=1)] = "the light has changed colour since calibration"
            doubts[beyond[:, 0]] = "the light is much brighter or dimmer than at calibration"
        if self.aspects:
            narrow, wide = self.aspects
            doubts[(shots.aspect < narrow) | (shots.aspect > wide)] = (
                "the picture has another shape than at calibration, so the regions may miss"
            )
        return doubts


class Pictures(BaseModel, frozen=True):
    """All that prediction needs to repeat a calibration's preparation of photographs."""

    column: str
    preparation: Preparation
    usual: Usual

    def measure(self, samples: Samples) -> Prepared:
        shots = self.preparation.measure(pictures_of(samples, self.column))
        return Prepared(shots.features, shots.faults, self.usual.doubts(shots))


def _tint(features: Floats) -> Floats:
    return np.hypot(features[:, 1], features[:, 2])
