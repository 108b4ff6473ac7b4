"""One frame: from two images of counts to the attenuation of every rock pixel."""

from dataclasses import dataclass

import numpy as np

from oregrade.errors import InputError
from oregrade.samples import Floats, Mask
from oregrade.sensors.xray import Counts, Labels, Singles
from oregrade.sensors.xray.align import REACH, Offset, aligned, find_offset
from oregrade.sensors.xray.flat_field import flatten
from oregrade.sensors.xray.runs import Runs
from oregrade.sensors.xray.segment import segment, smooth

MIN_AREA = 25  # pixels
LEAST_SIDE = 16  # pixels
LEAST_MATCHED = 400  # pixels of whole rocks that two images of one frame cannot fail to share
MOST_ATTENUATION = 6.0  # where counts at or below the dark level are held

Levels = tuple[Floats, Floats] | tuple[None, None]  # by column, at low and at high energy


@dataclass(frozen=True)
class Frame:
    transmission: Singles  # at low energy, whose pixels every position refers to
    labels: Labels
    runs: Runs
    low: Singles  # attenuation, by rock pixel
    high: Singles
    cut: Mask  # by rock: some of it is out of view
    touching: Mask  # by rock: it was parted from another
    offset: Offset | None  # None when only slivers and specks were there to match
    saturated: bool


def scan(
    low: Counts,
    high: Counts,
    flat: Levels = (None, None),
    dark: Levels = (None, None),
    min_area: int = MIN_AREA,
) -> Frame:
    """Flat-field two images of one size, find the rocks, and align the energies on them."""
    if min(low.shape) < LEAST_SIDE:
        raise InputError(f"a side is under {LEAST_SIDE} pixels. Give whole frames of the belt.")
    low_field, high_field = flatten(low, flat[0], dark[0]), flatten(high, flat[1], dark[1])
    if not (low_field.live.any() and high_field.live.any()):
        raise InputError(
            "an image is blank, saturated or no brighter than the dark image. "
            "Check the exposure, and any flat and dark images."
        )
    if np.mean(np.minimum(low[0], low[-1])[low_field.live] == 0) > 0.5:
        raise InputError(
            "the background is black, as in a masked or inverted image. "
            "Give the detector's counts, in which the empty belt is bright."
        )
    # One pixel's noise is larger than the contrast between minerals.
    low_image, high_image = smooth(low_field.transmission), smooth(high_field.transmission)
    labels, touching = segment(low_field.transmission, low_image, low_field.noise, min_area)
    runs = Runs.of(labels, len(touching))
    offset = find_offset(low_image, high_image, runs)
    cut = _cut(runs, offset or Offset(), low_field.live, high_field.live, len(low))
    if offset is None and runs.areas[~cut].sum() >= LEAST_MATCHED:
        raise InputError(
            f"the two images do not show the same rocks within {REACH} pixels of each other. "
            "Check that they are of one frame, and that neither is flipped or inverted."
        )
    return Frame(
        low_image,
        labels,
        runs,
        low=_attenuation(low_image.ravel()[runs.pixels]),
        high=_attenuation(aligned(high_image, offset or Offset(), runs)),
        cut=cut,
        touching=touching,
        offset=offset,
        saturated=low_field.saturated or high_field.saturated,
    )


def _attenuation(transmission: Singles) -> Singles:
    return -np.log(np.clip(transmission, np.float32(np.exp(-MOST_ATTENUATION)), 1))


def _cut(runs: Runs, offset: Offset, low_live: Mask, high_live: Mask, rows: int) -> Mask:
    """Rocks that reach the edge of what either detector sees."""
    columns = np.arange(len(low_live))
    there = np.rint(columns + offset.at(columns)).astype(int)
    in_view = low_live & np.pad(high_live, 1)[np.clip(there + 1, 0, len(columns) + 1)]
    blind_before = np.pad(np.cumsum(~np.pad(in_view, 1)), (1, 0))
    left, top, right, bottom = runs.bounds
    along = round(offset.along)
    at_ends = (top + min(along, 0) <= 0) | (bottom + max(along, 0) >= rows)
    return at_ends | (blind_before[right + 2] > blind_before[left])
