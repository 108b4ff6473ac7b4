"""Photographs to colours in linear light, one picture at a time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import isqrt
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field

from oregrade.errors import InputError, suggestion
from oregrade.readers.photographs import Photograph, read_photograph
from oregrade.samples import Floats, Samples
from oregrade.sensors.light import FROM_LOGS, eight_bit, linear
from oregrade.sensors.regions import Region, Window

FEATURES = ("darkness", "red/green", "blue/green")
BLACK = 0.002  # added before the logarithm, so that a channel with no light stays finite
MOST_CLIPPED = 0.2  # of a region: under the quarter that the interquartile mean ignores
DARKEST = 8  # levels, under which a picture holds only noise
MOST_PIXELS = 100_000  # of a tile: more would change its colour by nothing
SENSOR_TOPS = (1023, 4095, 16383)  # where cameras clip that save 10 to 14 bits in 16
TILE_WHITE = 0.7  # the white reference's level in corrected tiles, which leaves room above it
WHITE_GRID = (3, 3)

Count = Annotated[int, Field(ge=1, le=10)]


@dataclass(frozen=True)
class Shots:
    """What was measured in each picture. NaN where it is unusable."""

    features: Floats  # (pictures, FEATURES)
    light: Floats  # the same of the white reference, or zeros
    unevenness: Floats  # how far the tiles' colours are from one another: the region's, the white's
    aspect: Floats  # width over height
    rounding: Floats  # by JPEG, in levels
    faults: NDArray[np.object_]


class Preparation(BaseModel, frozen=True):
    region: Region
    grid: tuple[Count, Count]  # rows and columns of tiles
    white: Region | None = None

    def measure(self, paths: Sequence[Path | None]) -> Shots:
        values = np.full((len(paths), 10), np.nan)
        faults = np.full(len(paths), "", dtype=object)
        for row, path in enumerate(paths):
            try:
                values[row] = self._measure(open_photograph(path))
            except InputError as error:
                faults[row] = str(error).rstrip(".")
        features, light, unevenness = np.hsplit(values[:, :8], [3, 6])
        return Shots(features, light, unevenness, values[:, 8], values[:, 9], faults)

    def tiles(self, path: Path | None, size: int) -> NDArray[np.uint8]:
        """A usable picture's tiles as sRGB (tiles, size, size, 3), corrected by the white."""
        photograph = open_photograph(path)
        light = _levels(photograph.pixels.itemsize).astype(np.float32)
        gains = TILE_WHITE / self._white(photograph)[0] if self.white else np.ones(3)
        tiles = [
            np.dstack([_resized(light[photograph.pixels[window][..., k]], size) for k in range(3)])
            for window in self.region.tiles(photograph.pixels.shape, self.grid)
        ]
        return eight_bit(np.array(tiles) * gains)

    def _measure(self, photograph: Photograph) -> list[float]:
        height, width, _ = photograph.pixels.shape
        colour, uneven = _colour(photograph, self.region, self.grid, "the region")
        white, patchy = self._white(photograph)
        colours = [*_features(colour / white), *np.log(white) @ FROM_LOGS]
        return [*colours, uneven, patchy, width / height, photograph.rounding]

    def _white(self, photograph: Photograph) -> tuple[Floats, float]:
        if not self.white:
            return np.ones(3), 0
        white, patchy = _colour(photograph, self.white, WHITE_GRID, "the white reference")
        if not white.all():
            raise InputError("the white reference is not white")
        return white, patchy


def pictures_of(samples: Samples, column: str) -> Sequence[Path | None]:
    if samples.pictures is None:
        raise InputError(
            f"{samples.source} has no column '{column}' of picture files. Name it with --images. "
            + suggestion(column, samples.names)
        )
    return samples.pictures


def open_photograph(path: Path | None) -> Photograph:
    if path is None:
        raise InputError("no picture is named")
    if not os.path.isfile(path):  # noqa: PTH113, since Path's raises on an impossible name
        raise InputError(f"there is no picture at {path}")
    return read_photograph(path)


def _colour(
    photograph: Photograph, region: Region, grid: tuple[int, int], where: str
) -> tuple[Floats, float]:
    """A region's colour in linear light, and how far those of its tiles are from one another."""
    tallies = np.array([_tally(photograph, w) for w in region.tiles(photograph.pixels.shape, grid)])
    colour = _exposed_colour(tallies.sum(axis=0), where)
    tiles = _features(_middle_mean(tallies[tallies.any(axis=(1, 2))]))
    # The third furthest of ten: two tiles may hold a bubble without moving the colour.
    return colour, np.quantile(np.linalg.norm(tiles - np.median(tiles, axis=0), axis=1), 0.78)


def _resized(plane: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(plane).resize((size, size), Image.Resampling.BOX))


def _features(colours: Floats) -> Floats:
    return np.log((colours + BLACK) / (1 + BLACK)) @ FROM_LOGS


@cache
def _levels(octets: int) -> Floats:
    """The light that each pixel value stands for."""
    return linear(np.linspace(0, 1, 256**octets))


def _tally(photograph: Photograph, window: Window) -> NDArray[np.intp]:
    """How many pixels have each value, as (3, values)."""
    pixels = photograph.pixels[window]
    step = isqrt(pixels[..., 0].size // MOST_PIXELS) | 1  # odd, to miss no part of a 2 x 2 mosaic
    pixels = pixels[::step, ::step]
    if photograph.opaque is not None:
        pixels = pixels[photograph.opaque[window][::step, ::step]]
    values = 256**pixels.itemsize
    return np.array([np.bincount(pixels[..., k].ravel(), minlength=values) for k in range(3)])


def _middle_mean(tally: NDArray[np.intp]) -> Floats:
    """The mean light of each channel's middle half, which glints, dust and bubbles do not move."""
    levels = _levels(1 if tally.shape[-1] == 256 else 2)
    used = np.flatnonzero(tally.reshape(-1, len(levels)).any(axis=0))
    below = tally[..., used].cumsum(axis=-1) / tally.sum(axis=-1, keepdims=True)
    return 2 * np.diff(np.clip(below, 0.25, 0.75), prepend=0.25) @ levels[used]


def _exposed_colour(tally: NDArray[np.intp], where: str) -> Floats:
    if not (count := tally[0].sum()):
        raise InputError(f"{where} is transparent")
    highest, top = np.flatnonzero(tally.any(axis=0))[-1], tally.shape[1] - 1
    top = highest if highest in SENSOR_TOPS else top
    # JPEG leaves a clipped area a level or two under the top.
    clipped = tally[:, top - top // 100 :].sum(axis=1).max() / count
    if clipped > MOST_CLIPPED:
        raise InputError(f"overexposed: {clipped:.0%} of {where} is at the camera's limit")
    if tally[:, DARKEST:].sum(axis=1).max() < count / 2:
        raise InputError(f"underexposed: {where} is black")
    return _middle_mean(tally)
