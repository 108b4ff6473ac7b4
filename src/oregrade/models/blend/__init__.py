"""The default model: a weighted blend of Gaussian processes on several views of the readings."""

from oregrade.models.blend.blend import Blend

__all__ = ["Blend"]
