"""One target's share of a campaign: the rows that can be fitted, and what to fit them to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from oregrade.calibration.groups import copies, merge, unlabelled_replicates
from oregrade.calibration.sensing import Sensing
from oregrade.errors import InputError, listing
from oregrade.models.folds import assay_sets
from oregrade.runtime.manifest import AssayCounts
from oregrade.samples import Cell, Column, Floats, Indices, Mask

FEWEST_SAMPLES = 6
COMPARED_COLUMNS = 200  # enough of a spectrum to know it again


@dataclass(frozen=True)
class Readings:
    """A campaign's rows, as every target sees them."""

    source: str
    sensing: Sensing
    ids: pl.Series
    groups: Indices
    streams: pl.Series
    order: Floats
    timed: bool


@dataclass(frozen=True)
class Task:
    """`y`, `measured` and `groups` are row for row with `rows`, which index the readings."""

    name: str
    unit: str | None
    readings: Readings
    rows: Indices
    y: Floats
    measured: Mask  # False where y stands in for an assay below detection
    groups: Indices
    counts: AssayCounts
    notes: list[str]

    @classmethod
    def of(cls, assays: Column, readings: Readings, excluded: Mask) -> Self:
        cells = np.where(excluded, Cell.BLANK, assays.cells)
        rows = np.flatnonzero(
            (readings.sensing.faults == "") & np.isin(cells, (Cell.MEASURED, Cell.BELOW))
        )
        measured = cells[rows] == Cell.MEASURED
        where = f"{readings.source}: {assays.name}"
        _require_samples(where, readings.groups[rows][measured])
        y = assays.values[rows]
        if np.ptp(y[measured]) == 0:
            raise InputError(
                f"{where} is constant: every assay is {y[measured][0]:g}. "
                "A calibration needs samples of different grades."
            )
        # Half of the stated limit, or else half of the lowest assay that was measured.
        limits = np.full(len(y), np.nan) if assays.limits is None else assays.limits[rows]
        y = np.where(measured, y, np.where(np.isnan(limits), max(y[measured].min(), 0), limits) / 2)

        features, labelled = readings.sensing.features, readings.groups[rows]
        X = features[rows, :: features.shape[1] // COMPARED_COLUMNS + 1]
        groups = merge([labelled, copies(X, y)])
        # Replicates that are known already say nothing of whether others are hidden.
        firsts, assay, _ = assay_sets(groups, y)
        groups = merge([groups, unlabelled_replicates(X[firsts], y[firsts])[assay]])
        _require_samples(where, groups[measured])
        counts = count_assays(assays, excluded)
        notes = assay_notes(assays, readings.ids, excluded)
        if counts.below_detection:
            notes.append(f"{assays.name}: an assay below detection is fitted as half its limit.")
        if joined := len(np.unique(labelled)) - len(np.unique(groups)):
            notes.append(
                f"{assays.name}: readings that repeat one another are validated as one sample, "
                f"which leaves {groups.max() + 1} samples of {groups.max() + 1 + joined}."
            )
        return cls(assays.name, assays.unit, readings, rows, y, measured, groups, counts, notes)

    @property
    def samples(self) -> int:
        return int(self.groups.max()) + 1

    def features(self, learnt_from: Indices | None = None) -> Floats:
        """This task's rows. With `learnt_from`, gaps are filled from those rows alone."""
        sensing = self.readings.sensing
        if learnt_from is None:
            features = sensing.features
        else:
            features = sensing.features_learnt_from(self.rows[learnt_from])
        return features if len(features) == len(self.rows) else features[self.rows]

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """What no grade can pass: zero, and a hundred per cent."""
        return (
            0.0 if self.y.min() >= 0 else None,
            100.0 if self.unit == "%" and self.y.max() <= 100 else None,
        )


def count_assays(assays: Column, excluded: Mask) -> AssayCounts:
    tally = np.bincount(assays.cells[~excluded], minlength=len(Cell)).tolist()
    return AssayCounts(
        measured=tally[Cell.MEASURED],
        below_detection=tally[Cell.BELOW],
        over_range=tally[Cell.ABOVE],
        missing=tally[Cell.BLANK],
        excluded=int(excluded.sum()),
    )


def assay_notes(assays: Column, ids: pl.Series, excluded: Mask) -> list[str]:
    """Every assay that plays no part, or only some, is named."""
    kinds = (
        (excluded, "excluded at your request"),
        (
            ~excluded & (assays.cells == Cell.ABOVE),
            "over range and left out, so the calibration does not reach their grade",
        ),
        (~excluded & (assays.cells == Cell.BELOW), "below detection, and in no error statistic"),
    )
    return [
        f"{assays.name}: {rows.sum()} {what}: "
        f"{listing(ids.filter(rows).unique(maintain_order=True), 50)}."
        for rows, what in kinds
        if rows.any()
    ]


def _require_samples(where: str, groups: Indices) -> None:
    count = len(np.unique(groups))
    if count < FEWEST_SAMPLES:
        replicates = (
            f" (by id, --group and likeness its {len(groups)} readings form {count} groups)"
            * (len(groups) > count)
        )
        raise InputError(
            f"{where} has too few samples: {count} with a usable reading and a measured assay"
            f"{replicates}. At least {FEWEST_SAMPLES} are needed, and 30 are advisable."
        )
