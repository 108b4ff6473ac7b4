"""The preprocessing that is tried on spectra, unless `--preprocess` fixes it."""

from dataclasses import dataclass

from oregrade.models.blend import Treatment
from oregrade.samples import Floats
from oregrade.sensors.filters import Chain, Steps, parse

FEWEST_FOR_DERIVATIVES = 20

# (preprocessing, channels scaled, power of the grade, robust noise, bands weighed)
_BLEND = (
    ("none", True, 1, False, True),
    ("none", True, 1, False, False),
    ("snv", True, 0.5, True, True),
    ("d1", False, 1, False, True),
    ("d1", True, 1, True, True),
    ("d1", True, 1, False, False),
    ("d1", True, 0.5, False, True),
    ("d1,snv", False, 1, True, True),
    ("d1,snv", True, 0.5, False, True),
    ("d1,snv", True, 0.5, False, False),
    ("snv,d1", True, 1, True, True),
    ("d2", True, 1, False, True),
    ("d2,snv", True, 1, True, True),
    ("d2,snv", True, 1, False, False),
    ("d2,snv", True, 0.5, False, True),
)
_BLEND_OF_REFLECTANCE = (
    ("absorbance,d1,snv", False, 1, True, True),
    ("absorbance,d1,snv", False, 0.5, False, True),
    ("absorbance,d1,snv", False, 0.5, False, False),
    ("continuum", False, 1, True, True),
)
_LINEAR = ("none", "snv", "msc", "d1", "snv,d1", "d2")
_LINEAR_OF_REFLECTANCE = ("absorbance",)


@dataclass(frozen=True)
class SpectralLayout:
    axis: Floats
    reflectance: bool  # or may be
    has_steps: bool  # detectors join at different levels
    fixed: Chain | None

    def chains(self) -> list[Chain]:
        """For a linear model to choose from."""
        if self.fixed is not None:
            return [self.fixed]
        texts = _LINEAR + _LINEAR_OF_REFLECTANCE * self.reflectance
        return [self._chain(text) for text in texts if self._fits(text)]

    def treatments(self) -> list[Treatment]:
        if self.fixed is not None:
            return [
                Treatment(self.fixed, *rest) for rest in dict.fromkeys(row[1:] for row in _BLEND)
            ]
        rows = _BLEND + _BLEND_OF_REFLECTANCE * self.reflectance
        return [Treatment(self._chain(text), *rest) for text, *rest in rows if self._fits(text)]

    def _fits(self, text: str) -> bool:
        return len(self.axis) >= FEWEST_FOR_DERIVATIVES or ("d1" not in text and "d2" not in text)

    def _chain(self, text: str) -> Chain:
        return (Steps(),) * self.has_steps + parse(text, len(self.axis))
