"""The default model: a weighted blend of Gaussian processes on several views of the readings."""

from oregrade.models.blend.colours import ColourBlend
from oregrade.models.blend.lines import LineBlend
from oregrade.models.blend.spectra import SpectralBlend, Treatment

__all__ = ["ColourBlend", "LineBlend", "SpectralBlend", "Treatment"]
