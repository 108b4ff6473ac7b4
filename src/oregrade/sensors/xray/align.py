"""Where the high-energy image lies against the low-energy one.

The two detectors are at different distances from the tube, so the offset changes across the belt.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from oregrade.samples import Floats
from oregrade.sensors.xray import Box, Singles
from oregrade.sensors.xray.runs import Runs

REACH = 24  # pixels: the largest offset that is looked for
MARGIN = 4  # pixels of belt kept around a rock's outline
MOST_ROCKS = 24  # that are matched in one frame
LEAST_LIKENESS = 0.5  # the correlation of two outlines that are the same rock
LEAST_BASE = 50  # pixels between two rocks whose offsets say something of the drift
MOST_MISFIT = 2.0  # pixels between a matched rock's offset and the fitted one


@dataclass(frozen=True)
class Offset:
    """High minus low position in pixels: `across + drift x column`, and `along` the belt."""

    across: float = 0.0
    drift: float = 0.0
    along: float = 0.0

    def at(self, columns: np.ndarray) -> Floats:
        return self.across + self.drift * columns


def find_offset(low: Singles, high: Singles, runs: Runs) -> Offset | None:
    """Fit the offset to rocks' outlines in two transmission images. None if they do not match."""
    if not runs.count:
        return Offset()
    left, _, right, _ = runs.bounds
    larger = np.argsort(-runs.areas, kind="stable")[: max(MOST_ROCKS, runs.count // 2)]
    larger = larger[np.argsort(left[larger], kind="stable")]
    tried = larger[np.unique(np.linspace(0, len(larger) - 1, MOST_ROCKS).round().astype(int))]
    matches = np.array([_match(low, high, box) for box in runs.boxes(tried)])
    found = ~np.isnan(matches[:, 0])
    if not found.any():
        return None
    along, across = matches[found].T
    columns = (left + right - 1)[tried[found]] / 2
    weights = runs.areas[tried[found]].astype(float)
    # Theil and Sen's line, which a few false matches cannot tilt.
    base = columns[:, None] - columns
    apart = base >= LEAST_BASE
    slopes = (across[:, None] - across)[apart] / base[apart]
    drift = _median(slopes, base[apart]) if apart.any() else 0.0
    offset = Offset(_median(across - drift * columns, weights), drift, _median(along, weights))
    agree = np.hypot(across - offset.at(columns), along - offset.along) <= MOST_MISFIT
    return offset if weights[agree].sum() >= runs.areas[tried].sum() / 2 else None


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _match(low: Singles, high: Singles, box: Box) -> tuple[float, float]:
    """One rock's offset along and across the belt, by normalised correlation of its slopes."""
    rock, around = _slopes(low, box, MARGIN), _slopes(high, box, MARGIN + REACH)
    size = [fft.next_fast_len(side, real=True) for side in around.shape[1:]]
    spectrum = (fft.rfft2(around, size) * fft.rfft2(rock, size).conj()).sum(axis=0)
    span = 2 * REACH + 1
    products = fft.irfft2(spectrum, size)[:span, :span]
    running = np.pad((around**2).sum(axis=0, dtype=float), (1, 0)).cumsum(axis=0).cumsum(axis=1)
    energy = running[-span:] - running[:span]
    energy = energy[:, -span:] - energy[:, :span]
    own = np.sum(rock**2) + 1e-12
    likeness = products / np.sqrt(own * np.maximum(energy, own / 100))
    row, column = np.unravel_index(np.argmax(likeness), likeness.shape)
    peak = likeness[row - 1 : row + 2, column - 1 : column + 2]
    if peak.shape != (3, 3) or peak[1, 1] < LEAST_LIKENESS:
        return np.nan, np.nan
    # One Newton step finds the summit between pixels.
    slope = np.array([peak[2, 1] - peak[0, 1], peak[1, 2] - peak[1, 0]]) / 2
    twist = (peak[2, 2] + peak[0, 0] - peak[0, 2] - peak[2, 0]) / 4
    bend = [[np.diff(peak[:, 1], 2)[0], twist], [twist, np.diff(peak[1], 2)[0]]]
    step = np.clip(np.linalg.lstsq(np.array(bend), -slope)[0], -1, 1)
    return row - REACH + step[0], column - REACH + step[1]


def _slopes(image: Singles, box: Box, margin: int) -> Singles:
    """The gradient along rows and columns, in and around a box."""
    rows, columns = (
        np.clip(np.arange(side.start - margin, side.stop + margin), 0, size - 1)
        for side, size in zip(box, image.shape, strict=True)
    )
    window = ndimage.gaussian_filter(image[rows[:, None], columns], 1, mode="nearest", radius=2)
    return np.stack(np.gradient(window))


def aligned(high: Singles, offset: Offset, runs: Runs) -> Singles:
    """The high-energy image at each rock pixel of the low-energy one, interpolated linearly."""
    rows, width = high.shape
    row = np.repeat(runs.row, runs.length)
    column = runs.pixels - row * width
    x = np.clip(np.arange(width) + offset.at(np.arange(width)), 0, width - 1)
    y = np.clip(np.arange(rows) + offset.along, 0, rows - 1)
    left, top = np.minimum(x.astype(int), width - 2), np.minimum(y.astype(int), rows - 2)
    rightward, downward = (x - left).astype(np.float32)[column], (y - top).astype(np.float32)[row]
    corner = (top * width)[row] + left[column]

    def between_columns(values: Singles) -> Singles:
        first = values[corner]
        return first + rightward * (values[1:][corner] - first)

    upper = between_columns(high.ravel())
    return upper + downward * (between_columns(high.ravel()[width:]) - upper)
