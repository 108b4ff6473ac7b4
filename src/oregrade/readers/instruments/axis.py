"""Putting an axis in order, and moving spectra from one axis to another."""

from itertools import pairwise

import numpy as np

from oregrade.readers.instruments.reading import Damaged
from oregrade.samples import Floats, Indices

MAX_DETECTORS = 8


def resample(values: Floats, axis: Floats, new_axis: Floats, counts: bool) -> Floats:
    """Spectra, shaped (..., channels), moved from one ascending axis to another.

    Counts are shared among the new channels by overlap, so every peak keeps its area; anything
    else is interpolated linearly. A new channel is NaN if its centre lies outside the old
    range, or if it draws on a missing value.
    """
    if counts:
        edges = _edges(axis)
        left, share = _locate(edges, _edges(new_axis))

        def gathered(amounts: Floats) -> Floats:
            below = np.zeros(amounts.shape)
            np.cumsum(amounts[..., :-1], axis=-1, out=below[..., 1:])
            return np.diff(below[..., left] + share * amounts[..., left])

        missing = np.isnan(values)
        result = gathered(np.where(missing, 0.0, values))
        if missing.any():
            result[gathered(missing.astype(np.float64)) > 1e-9] = np.nan
        low, high = edges[0], edges[-1]
    else:
        left, share = _locate(axis, new_axis)
        before, after = values[..., left + (share == 1)], values[..., left + (share > 0)]
        result = before + share * (after - before)
        slack = 1e-3 * np.diff(axis).min()  # an end written with fewer digits is still the end
        low, high = axis[0] - slack, axis[-1] + slack
    result[..., (new_axis < low) | (new_axis > high)] = np.nan
    return result


def _locate(axis: Floats, points: Floats) -> tuple[Indices, Floats]:
    """For each point, the interval of `axis` that holds it and how far along that it lies."""
    place = np.interp(points, axis, np.arange(len(axis)))
    left = np.minimum(place.astype(np.intp), len(axis) - 2)
    return left, place - left


def _edges(axis: Floats) -> Floats:
    middles = (axis[1:] + axis[:-1]) / 2
    return np.concatenate([[2 * axis[0] - middles[0]], middles, [2 * axis[-1] - middles[-1]]])


def ascending(axis: Floats, values: Floats, unit: str | None) -> tuple[Floats, Floats, list[str]]:
    """A strictly ascending axis, the (rows, channels) values on it, and notes of any change."""
    if not np.isfinite(axis).all():
        raise Damaged("its axis has a missing value")
    if axis[0] > axis[-1]:
        axis, values = axis[::-1], values[:, ::-1]
    notes = []
    if (axis[1:] < axis[:-1]).any():
        kept, cuts = _without_overlaps(axis)
        axis, values = axis[kept], values[:, kept]
        notes.append(
            "Detectors overlap, and are joined in the middle of each overlap "
            f"({', '.join(f'{cut:.5g}' for cut in cuts)} {unit}) with their levels unchanged."
        )
    if (axis[1:] == axis[:-1]).any():
        axis, starts, repeats = np.unique(axis, return_index=True, return_counts=True)
        values = np.add.reduceat(values, starts, axis=1) / repeats
        notes.append("Values at the same point of the axis are averaged.")
    if len(axis) < 2:
        raise Damaged("its channels all stand at one point of the axis")
    return axis, values, notes


def _without_overlaps(axis: Floats) -> tuple[Indices, list[float]]:
    """The channels that stay when each detector hands over in the middle of its overlap."""
    starts = (np.flatnonzero(axis[1:] < axis[:-1]) + 1).tolist()
    fault = f"its axis is out of order at {axis[starts[0] - 1]:g}"
    if len(starts) >= MAX_DETECTORS:
        raise Damaged(fault)
    cuts = [float(axis[start - 1] + axis[start]) / 2 for start in starts]
    detectors = []
    for (start, stop), ends in zip(
        pairwise([0, *starts, len(axis)]), pairwise([-np.inf, *cuts, np.inf]), strict=True
    ):
        first, last = start + np.searchsorted(axis[start:stop], ends, side="right")
        if last - first < 2:
            raise Damaged(fault)
        detectors.append(np.arange(first, last))
    for lower, upper in pairwise(detectors):
        # A mistyped wavelength also steps back, but cutting there would leave a hole.
        step = max(axis[lower[-1]] - axis[lower[-2]], axis[upper[1]] - axis[upper[0]])
        if axis[upper[0]] - axis[lower[-1]] > 3 * step:
            raise Damaged(f"its axis is out of order after {axis[lower[-1]]:g}")
    return np.concatenate(detectors), cuts
