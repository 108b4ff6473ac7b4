"""Folds that several targets have in common, so that one network can serve them all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from oregrade.calibration.groups import copies, merge
from oregrade.calibration.splits import FEWEST_TO_TRAIN, Folds, Splits
from oregrade.calibration.task import Task
from oregrade.errors import InputError
from oregrade.samples import Floats, Indices


def joined(tasks: Sequence[Task]) -> tuple[Task, Floats]:
    """A task with every assayed row, and the assays as (rows, targets) with NaN for none.

    Rows that are one sample for any target are one sample in it.
    """
    rows, readings = np.unique(np.concatenate([task.rows for task in tasks])), tasks[0].readings
    assays = np.full((len(rows), len(tasks)), np.nan)
    measured, codings = np.zeros(len(rows), dtype=bool), [readings.groups[rows]]
    for column, task in zip(assays.T, tasks, strict=True):
        places = np.searchsorted(rows, task.rows)
        column[places] = task.y
        measured[places] |= task.measured
        codings.append(-1 - np.arange(len(rows)))
        codings[-1][places] = task.groups
    y = np.nansum(assays, axis=1) if np.isnan(assays[:, 0]).any() else assays[:, 0]
    codings.append(copies(readings.sensing.features[rows], y))
    # Folds are dealt stream by stream, which spreads the samples of a scarce assay as well.
    gaps = np.zeros(len(readings.ids), dtype=np.intp)
    gaps[rows] = np.unique(np.isnan(assays), axis=0, return_inverse=True)[1]
    if gaps.any():
        streams = pl.Series(gaps).cast(pl.String) + ":" + readings.streams
        readings = replace(readings, streams=streams)
    whole = replace(
        tasks[0], readings=readings, rows=rows, y=y, measured=measured, groups=merge(codings)
    )
    return whole, assays


def narrowed(splits: Splits, rows: Indices, task: Task) -> Splits:
    """`splits` of `rows`, for one task's own: the folds in which it can be fitted and tested."""
    places = np.searchsorted(rows, task.rows)

    def usable(folds: Folds) -> Folds:
        own = [[np.flatnonzero(np.isin(places, side)) for side in fold] for fold in folds]
        fewest = min(FEWEST_TO_TRAIN, task.samples // 2)
        kept = [
            (train, test)
            for train, test in own
            if len(test) and len(np.unique(task.groups[train])) >= fewest
        ]
        if sum(task.measured[test].sum() for _, test in kept) < 2:
            raise InputError(
                f"{task.readings.source}: {task.name} has too few assays in the folds that it "
                "shares with the other targets. Calibrate it on its own."
            )
        return kept

    return Splits([usable(folds) for folds in splits.rounds], splits.method)
