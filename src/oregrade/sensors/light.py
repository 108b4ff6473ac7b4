"""Between a picture's sRGB values and linear light, both from 0 to 1 (IEC 61966-2-1)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# From the logarithms of red, green and blue to darkness, log(red/green) and log(blue/green).
FROM_LOGS = np.array([[-1 / 3, 1, 0], [-1 / 3, -1, -1], [-1 / 3, 0, 1]])


def linear(encoded: NDArray[Any]) -> NDArray[Any]:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encoded(light: NDArray[Any]) -> NDArray[Any]:
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def eight_bit(light: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(255 * encoded(light)).astype(np.uint8)
