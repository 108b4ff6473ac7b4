"""Finding the rocks in a low-energy image."""

import numpy as np
from scipy import ndimage

from oregrade.samples import Floats, Mask
from oregrade.sensors.xray import Labels, Singles
from oregrade.sensors.xray.runs import Runs

EDGE = 0.15  # the attenuation at a rock's outline: about 2 mm of quartz
NOISE_MARGIN = 1.3  # standard deviations of one pixel, and so about four of a 3 x 3 mean
OVAL = 0.96  # a shape that fills this much of its own ellipse has no neck
NECK = 0.7  # a neck is narrower than this share of the rock on either side of it
PINHOLE = 9  # pixels: noise leaves holes this small, which would pass for necks
SQUARE = np.ones((3, 3), bool)


def smooth(image: Singles) -> Singles:
    """The mean of each 3 x 3 block."""
    padded = np.pad(image, 1, mode="edge")
    rows = padded[:-2] + padded[1:-1]
    rows += padded[2:]
    means = rows[:, :-2] + rows[:, 1:-1]
    means += rows[:, 2:]
    means /= 9
    return means


def segment(sharp: Singles, smoothed: Singles, noise: Floats, min_area: int) -> tuple[Labels, Mask]:
    """Rocks numbered in reading order from a transmission image, and which were parted.

    The outline is at one attenuation across the belt, unless a column's noise would reach it.
    """
    depth = np.maximum(1 - np.exp(-EDGE), NOISE_MARGIN * noise).astype(np.float32)
    # Smoothing alone would add a ring of belt to a rock with steep sides.
    labels, count = ndimage.label((smoothed < 1 - depth) & (sharp < 1 - depth / 2), SQUARE)
    runs = Runs.of(labels, count)
    parted = []
    suspects = np.flatnonzero((runs.areas >= 2 * min_area) & (runs.ovality() < OVAL))
    for index, box in zip(suspects, runs.boxes(suspects), strict=True):
        whole = labels[box] == index + 1
        parts = _part(whole)
        if (extra := int(parts.max()) - 1) > 0:
            numbers = np.array([0, index + 1, *range(count + 1, count + 1 + extra)])
            labels[box][whole] = numbers[parts[whole]]
            parted.extend(numbers[1:] - 1)
            count += extra
    if parted:
        runs = Runs.of(labels, count)
    kept = np.flatnonzero(runs.areas >= min_area)
    left, top, _, _ = runs.bounds
    kept = kept[np.lexsort((left[kept], top[kept]))]
    numbers = np.zeros(count, np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    labels.ravel()[runs.pixels] = np.repeat(numbers[runs.rock], runs.length)
    return labels, np.isin(kept, parted)


def _part(shape: Mask) -> Labels:
    """Number the bodies that narrow necks join, and give each pixel to the nearest."""
    gaps, _ = ndimage.label(~np.pad(shape, 1))
    solid = (gaps == 0) | (np.bincount(gaps.ravel()) <= PINHOLE)[gaps]
    depth = ndimage.distance_transform_edt(solid)[1:-1, 1:-1]
    bodies = np.zeros(shape.shape, np.int32)
    # Lower the level as a flood falls: a body is a hill that stands alone well below its summit.
    level = depth.max() * NECK
    while level >= 2:
        hills, found = ndimage.label(depth > level, SQUARE)
        new, old = np.zeros((2, found + 1), bool)
        new[hills[depth * NECK >= level]] = True
        old[hills[bodies > 0]] = True
        new &= ~old
        _spread(bodies, old[hills])
        bodies += ((bodies.max() + np.cumsum(new)) * new)[hills]
        level *= 0.85
    _spread(bodies, shape)
    return bodies


def _spread(bodies: Labels, over: Mask) -> None:
    """Give each pixel of `over` to the nearest body."""
    if bodies.max() < 2:
        bodies[over] = 1
    else:
        nearest = ndimage.distance_transform_edt(bodies == 0, None, False, return_indices=True)
        bodies[over] = bodies[tuple(nearest[:, over])]
