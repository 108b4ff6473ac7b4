"""Telling a picture that is unlike the calibration's: in its light, its cell or its shape."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from oregrade.samples import Floats, Mask, Samples
from oregrade.sensors.lines import Prepared
from oregrade.sensors.pictures import Preparation, Shots, pictures_of

# How far the white may move, as logarithms. Dividing by it cancels brightness, but a new tint means
# a new spectrum, which narrow absorption bands see differently.
LIGHT_MARGINS = np.array([0.7, 0.1, 0.1])
COLOURLESS = 0.008  # in the logarithms of the two ratios
PALER = 0.1  # of the range of darkness
UNEVEN, LEAST_UNEVEN = 3.0, 0.03
RESHAPED = 1.05
FAR_PALER, FAINT = 3.0, 0.1  # in interquartile ranges of darkness, and of the median tint
COARSER, FINE_ROUNDING = 1.5, 1.0  # a picture has whole levels, whatever its format

Triple = tuple[float, float, float]


class Usual(BaseModel, frozen=True):
    """Limits from the calibration's usable pictures. A few odd ones barely widen them."""

    light: tuple[Triple, Triple] | None  # the white's lowest and highest features
    palest: float  # darkness
    middling: float
    least_tint: float  # of a picture paler than middling
    unevenness: tuple[float, float]  # of the region, and of the white
    rounding: float
    aspects: tuple[float, float] | None  # None where no region was chosen

    @classmethod
    def fit(cls, shots: Shots, has_white: bool, has_regions: bool) -> Self:
        usable = shots.faults == ""
        features = shots.features[usable]
        darkness, tints = features[:, 0], _tint(features)
        low, high = np.quantile(shots.light[usable], [0.1, 0.9], axis=0)
        narrow, wide = np.quantile(shots.aspect[usable], [0.1, 0.9])
        return cls(
            light=(low - LIGHT_MARGINS, high + LIGHT_MARGINS) if has_white else None,
            palest=darkness.min() - PALER * np.ptp(darkness),
            middling=np.median(darkness),
            least_tint=max(_colourless(tints, has_white), tints.min()),
            unevenness=LEAST_UNEVEN + UNEVEN * np.quantile(shots.unevenness[usable], 0.9, axis=0),
            rounding=max(COARSER * np.quantile(shots.rounding[usable], 0.9), FINE_ROUNDING),
            aspects=(narrow / RESHAPED, wide * RESHAPED) if has_regions else None,
        )

    def doubts(self, shots: Shots) -> NDArray[np.object_]:
        """Why each picture's grade is not to be trusted, or "". A later reason comes first."""
        doubts = np.full(len(shots.faults), "", dtype=object)
        darkness = shots.features[:, 0]
        doubts[shots.rounding > self.rounding] = (
            "the JPEG is more compressed than at calibration, which shifts its colour"
        )
        colourless = (_tint(shots.features) < self.least_tint) & (darkness < self.middling)
        doubts[colourless | (darkness < self.palest)] = (
            "the cell looks empty, or weaker than any in the calibration"
            + ", unless the light has changed" * (self.light is None)
        )
        uneven, patchy = (shots.unevenness > self.unevenness).T
        doubts[patchy] = "the white reference is uneven: it may be shaded, dirty or out of place"
        doubts[uneven] = "the region is uneven: the cell may be partly empty, dirty or out of place"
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


def empty_cells(shots: Shots, has_white: bool) -> Mask:
    """Pictures that are plainly of no sample: colourless, or nearly and far paler."""
    usable = shots.faults == ""
    darkness, tints = shots.features[:, 0], _tint(shots.features)
    pale, middling, dark = np.quantile(darkness[usable], [0.25, 0.5, 0.75])
    colourless = (tints < _colourless(tints[usable], has_white)) & (darkness < middling)
    far_paler = darkness < pale - FAR_PALER * (dark - pale)
    return colourless | (far_paler & (tints < FAINT * np.median(tints[usable])))


def _colourless(tints: Floats, has_white: bool) -> float:
    """The tint under which a cell is empty. Only a white, and coloured samples, can tell."""
    return COLOURLESS if has_white and np.median(tints) > 10 * COLOURLESS else 0


def _tint(features: Floats) -> Floats:
    return np.hypot(features[:, 1], features[:, 2])
