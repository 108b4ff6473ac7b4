"""Photographs of Pr and Nd chloride solutions in a flat cell, by the Beer-Lambert law.

The 121 mixtures and the 5 mm cell follow the Multi-LightVGG study. The steps between its weakest
and strongest stock, and every figure of the lamp, the camera and the noise, are assumed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from PIL import Image

from oregrade.samples import Floats, Indices
from oregrade.sensors.light import eight_bit, linear
from oregrade.simulate.rare_earth_bands import NEODYMIUM, PRASEODYMIUM

Pixels = NDArray[np.uint8]

STOCKS = np.array([0.01, *np.linspace(0.05, 0.5, 10)])  # mol/L, mixed in equal volumes
NM = np.arange(400.0, 761.0)
PATH = 1.0  # cm: through the cell to the white backdrop, and back
GLASS = 0.9  # what the cell's walls let through
EXPOSURE = 0.7  # the backdrop, as a share of the camera's full scale
FULL_WELL = 4000  # electrons, which sets the shot noise
VIGNETTING = 0.08  # light lost in the corners
DILUTION_ERROR = 0.003
FLICKER, DRIFT = 0.03, 0.01  # from shot to shot: of the lamp's brightness, and of its blue peak
MOTTLE = 0.0005  # from shot to shot, in each channel of the cell against the backdrop

# The frame is 7 by 4 crops. The cell is 5 by 2 of them, with bare backdrop to its left.
CROPS = 10
REGION, WHITE = "23%,27%,91%,73%", "3%,27%,15%,73%"


@dataclass(frozen=True)
class Crops:
    """One row for each crop. A solution's ten are consecutive."""

    pixels: Pixels  # (crops, size, size, 3), sRGB
    shares: Floats  # (crops, 2): Pr and Nd, in % of their sum
    solution: Indices
    concentration: Floats  # of Pr and Nd together, mol/L


def mixtures() -> Floats:
    """Pr and Nd in mol/L, as (121, 2)."""
    return np.array([(pr, nd) for pr in STOCKS for nd in STOCKS]) / 2


def shares_of(molar: Floats) -> Floats:
    return 100 * molar / molar.sum(axis=1, keepdims=True)


def colour(molar: Floats, blue: float = 1.0) -> Floats:
    """Linear RGB through a solution, under a white LED whose blue peak is scaled by `blue`.

    The camera is balanced so that water under the usual lamp gives (1, 1, 1).
    """
    absorbance = PATH * molar @ [PRASEODYMIUM.absorptivity(NM), NEODYMIUM.absorptivity(NM)]
    camera = np.array([_bell(600, 32), _bell(535, 36), _bell(460, 28)])
    peak, phosphor = _bell(450, 10), 0.6 * _bell(565, 55)
    return camera @ ((blue * peak + phosphor) * 10**-absorbance) / (camera @ (peak + phosphor))


def photograph(
    molar: Floats,
    rng: np.random.Generator,
    size: int = 48,
    brightness: float = 1.0,
    blue: float = 1.0,
) -> Pixels:
    """One frame of (4 size, 7 size, 3). `brightness` and `blue` change the lamp."""
    brightness *= np.exp(rng.normal(0, FLICKER))
    blue *= np.exp(rng.normal(0, DRIFT))
    scene = np.empty((4 * size, 7 * size, 3), dtype=np.float32)
    scene[:] = colour(np.zeros(2), blue)
    rows, columns = _cell(size)
    wall = max(size // 12, 1)
    scene[rows.start : rows.stop + wall, columns.start - wall : columns.stop + wall] *= 0.45
    scene[rows, columns] = GLASS * colour(molar, blue) * np.exp(rng.normal(0, MOTTLE, 3))
    down, across = (np.linspace(-1, 1, count, dtype=np.float32) for count in scene.shape[:2])
    falloff = 1 - VIGNETTING / 2 * (down[:, None] ** 2 + across**2)
    scene *= np.float32(EXPOSURE * brightness) * falloff[..., None]
    return eight_bit(scene + np.sqrt(scene / FULL_WELL) * rng.standard_normal(scene.shape, "f4"))


def photographs(molar: Floats, seed: int, size: int = 48) -> Iterator[Pixels]:
    """A frame of each solution, made up with a little error."""
    rng = np.random.default_rng(seed)
    for made in molar * rng.normal(1, DILUTION_ERROR, molar.shape):
        yield photograph(made, rng, size)


def solution_crops(size: int = 32, seed: int = 0, white_reference: bool = True) -> Crops:
    """The 121 solutions' ten crops each. `white_reference` cancels the lamp by the backdrop."""
    molar = mixtures()
    pixels = np.empty((len(molar), CROPS, size, size, 3), dtype=np.uint8)
    rows, columns = _cell(size)
    light = linear(np.arange(256, dtype=np.float32) / 255)
    for crops, frame in zip(pixels, photographs(molar, seed, size), strict=True):
        cell = frame[rows, columns]
        if white_reference:
            white = light[frame[rows, :size]].mean(axis=(0, 1), dtype=float)
            cell = eight_bit(light[:, None] * EXPOSURE / white)[cell, np.arange(3)]
        crops[:] = cell.reshape(2, size, 5, size, 3).swapaxes(1, 2).reshape(crops.shape)
    solution = np.repeat(np.arange(len(molar)), CROPS)
    return Crops(
        pixels.reshape(-1, size, size, 3),
        shares_of(molar)[solution],
        solution,
        molar.sum(axis=1)[solution],
    )


def write_solutions(
    table: Path, folder: Path, molar: Floats, seed: int = 0, first: int = 1
) -> None:
    """A JPEG of each solution in `folder`, and the table of their assays above it."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"S{first + index:03d}" for index in range(len(molar))]
    for name, frame in zip(names, photographs(molar, seed), strict=True):
        Image.fromarray(frame).save(folder / f"{name}.jpg", quality=95)
    pr, nd = shares_of(molar).round(2).T
    columns = {
        "sample": names,
        "photo": [f"{folder.relative_to(table.parent).as_posix()}/{name}.jpg" for name in names],
        "Pr (%)": pr,
        "Nd (%)": nd,
        "total (mol/L)": molar.sum(axis=1).round(4),
    }
    pl.DataFrame(columns).write_csv(table)


def _cell(size: int) -> tuple[slice, slice]:
    left = 3 * size // 2
    return slice(size, 3 * size), slice(left, left + 5 * size)


def _bell(centre: float, spread: float) -> Floats:
    return np.exp(-(((NM - centre) / spread) ** 2) / 2)
