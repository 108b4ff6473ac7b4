"""Counts to transmission, (I - dark) / (flat - dark), for each detector column."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from oregrade.samples import Floats, Mask
from oregrade.sensors.xray import Counts, Singles

FULL_SCALE = 65535
MOST_ROWS = 1024  # enough to know a column's level far better than one pixel's noise
WIDEST_MENDED = 3  # dead columns side by side that their neighbours can stand in for
FAINTEST = 0.02  # of the belt's level: a column below it sees no beam
SHADED = 0.85  # of the level nearby: an unsteady column below it never saw the belt
NEARBY = 15  # columns
BELT_SPREAD = 3.0  # standard deviations


@dataclass(frozen=True)
class Field:
    """One energy's image after the flat field."""

    transmission: Singles  # 1 on the empty belt, and in columns that are not live
    noise: Floats  # by column: the standard deviation of the empty belt's transmission
    live: Mask  # by column
    saturated: bool  # whether the empty belt is at full scale


def flatten(counts: Counts, flat: Floats | None = None, dark: Floats | None = None) -> Field:
    """`flat` and `dark` hold a level for each column. Without `flat`, the empty belt gives it."""
    level, spread, share = _empty_belt(counts)
    floor = np.zeros_like(level) if dark is None else dark
    beam = level - floor
    live = _live(counts, beam if flat is None else flat - floor, spread, level)
    if not live.any():
        return Field(np.ones(counts.shape, np.float32), np.zeros_like(level), live, False)
    seen = live & _sees_belt(beam, spread, share, live, len(counts))
    columns = np.arange(len(level))
    if flat is None:
        beam = np.interp(columns, columns[seen], beam[seen])
    else:
        # The tube drifts between the flat image and the frame, and the belt shows by how much.
        beam = (flat - floor) * np.median(beam[seen] / (flat - floor)[seen])
    live &= beam > 0
    gain = np.divide(1, beam, out=np.zeros_like(beam), where=live)
    transmission = np.multiply(counts, gain.astype(np.float32), dtype=np.float32)
    transmission += np.where(live, -floor * gain, 1).astype(np.float32)
    noise = ndimage.median_filter((spread * gain)[seen], NEARBY)
    return Field(
        transmission,
        np.interp(columns, columns[seen], noise),
        _mend(transmission, live),
        saturated=bool(np.median(level[live]) > FULL_SCALE - 1),
    )


def _empty_belt(counts: Counts) -> tuple[Floats, Floats, Floats]:
    """By column: the belt's mean count, its standard deviation, and its share of the rows.

    Rocks only darken, so the belt is the brightest cluster, however much of it they cover.
    """
    rows = counts[:: -(-len(counts) // MOST_ROWS)]
    ranked = np.sort(np.ascontiguousarray(rows.T).astype(np.int32), axis=1)
    columns, top = np.arange(len(ranked)), len(rows) - 1

    def quantile(first: np.ndarray, share: float) -> Floats:
        return ranked[columns, np.rint(first + share * (top - first)).astype(int)].astype(float)

    # Grow the cluster down from the brightest rows. Its upper half, which no rock reaches, gives
    # its spread; neighbours pool theirs so that a column with little belt cannot run away.
    first = np.full(len(ranked), max(top - max(top // 16, 6), 0))
    for _ in range(8):
        middle = quantile(first, 0.5)
        spread = (quantile(first, 0.933) - middle) / 1.5
        spread = ndimage.median_filter(spread, NEARBY)
        darkest = np.floor(middle - BELT_SPREAD * spread).astype(np.int32)
        first = np.count_nonzero(ranked < darkest[:, None], axis=1)
    belt = top + 1 - first
    total = np.sum(ranked, axis=1, where=ranked >= darkest[:, None], dtype=np.int64)
    return total / belt, spread, belt / len(rows)


def _live(counts: Counts, beam: Floats, spread: Floats, level: Floats) -> Mask:
    """Padding and dead pixels never vary, where a working column has noise."""
    varies = counts.min(axis=0) < counts.max(axis=0)
    if varies.any() and np.median(spread[varies]) > 0:
        working = varies
    else:  # the image has no noise, or its belt is clipped
        belt = np.median(level[varies]) if varies.any() else 0
        working = varies | (level < FULL_SCALE) | (belt > FULL_SCALE - 1)
    if not working.any():
        return working
    return working & (beam > FAINTEST * np.quantile(level[working], 0.9))


def _sees_belt(beam: Floats, spread: Floats, share: Floats, live: Mask, rows: int) -> Mask:
    """False for columns that rocks cover from end to end: dim and, unlike a weak pixel, uneven."""
    reach = min(rows, MOST_ROWS)
    levels = np.pad(ndimage.median_filter(beam[live], NEARBY), 2 * reach, mode="edge")
    nearby = np.zeros_like(beam)
    nearby[live] = ndimage.grey_closing(levels, 2 * reach + 1)[2 * reach : -2 * reach]
    uneven = (share < 0.2) | (spread > 2 * np.median(spread[live]))
    stretches, _ = ndimage.label(live & (beam < SHADED * nearby))
    # A rock's middle may be even, but its flanks are not.
    shaded = np.bincount(stretches, uneven) > 0.1 * np.bincount(stretches)
    covered = (stretches > 0) & shaded[stretches]
    return ~covered if (live & ~covered).any() else live


def _mend(transmission: Singles, live: Mask) -> Mask:
    """Fill narrow dead stripes from each side, so that they do not cut rocks in two."""
    mended = live.copy()
    for (gap,) in ndimage.find_objects(ndimage.label(~live)[0]):
        width = gap.stop - gap.start
        if width <= WIDEST_MENDED and gap.start > 0 and gap.stop < len(live):
            sides = transmission[:, gap.start - 1], transmission[:, gap.stop]
            transmission[:, gap] = np.linspace(*sides, width + 2, axis=1)[:, 1:-1]
            mended[gap] = True
    return mended
