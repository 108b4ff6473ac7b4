"""Targets that always sum to a constant, such as shares, and grades that keep that sum."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oregrade.calibration.groups import merge
from oregrade.calibration.task import FEWEST_SAMPLES, Task
from oregrade.models.graph import Tensor
from oregrade.runtime.manifest import Total
from oregrade.samples import Cell, Column, Floats, Mask

MOST_SEARCHED = 16  # of more targets than this, only the sum of all is tried
SCREENING_ROWS = 20
STEADY = 0.1  # how far a sum may stray, in standard deviations of its most varied part
FINEST_DECIMALS = 5
TINY = 1e-300  # shares a total evenly between grades that are all zero


def find_totals(assays: Mapping[str, Column], excluded: Mapping[str, Mask]) -> list[Total]:
    """The sets of targets, none in two, whose assays have one sum but for their rounding."""
    names = list(assays)
    values = np.column_stack([np.where(excluded[n], np.nan, assays[n].values) for n in names])
    sets = np.ones((1, len(names)), dtype=bool)
    if len(names) <= MOST_SEARCHED:
        sets = (np.arange(2 ** len(names))[:, None] >> np.arange(len(names)) & 1).astype(bool)
    sets = sets[sets.sum(axis=1) > 1]
    # A few of the fullest rows rule out nearly every set at once.
    shuffled = np.random.default_rng(0).permutation(len(values))
    first = values[np.lexsort((shuffled, np.isnan(values).sum(axis=1)))[:SCREENING_ROWS]]
    sums = np.where(np.isnan(first) @ sets.T, np.nan, np.nan_to_num(first) @ sets.T)
    stray = np.fmax.reduce(sums) - np.fmin.reduce(sums)
    rounding = np.array([_rounding(column) for column in values.T])
    likely = np.flatnonzero(stray <= 2 * (sets @ rounding))

    totals, free = [], np.ones(len(names), dtype=bool)
    for members in sets[likely[np.argsort(stray[likely], kind="stable")]]:
        parts = [names[k] for k in np.flatnonzero(members)]
        if free[members].all() and len({assays[name].unit for name in parts} - {None}) <= 1:
            value = _constant_sum(values[:, members], rounding[members].sum())
            if value is not None:
                totals.append(Total(targets=parts, value=value))
                free &= ~members
    return totals


def _rounding(values: Floats) -> float:
    """Half of the last decimal place that the values use."""
    values = values[~np.isnan(values)]
    exact = (d for d in range(FINEST_DECIMALS) if np.allclose(values, values.round(d), 1e-9, 0))
    return 0.501 * 10.0 ** -next(exact, FINEST_DECIMALS)


def _constant_sum(parts: Floats, rounding: float) -> float | None:
    parts = parts[~np.isnan(parts).any(axis=1)]
    if len(parts) < FEWEST_SAMPLES or parts.min() < 0:
        return None
    sums = parts.sum(axis=1)
    allowed = min(rounding, STEADY * parts.std(axis=0).max())
    roundest_first = (float(f"{np.median(sums):.{digits}g}") for digits in range(1, 12))
    return next((value for value in roundest_first if np.abs(sums - value).max() < allowed), None)


def on_common_rows(
    assays: Mapping[str, Column], excluded: Mapping[str, Mask], totals: Sequence[Total]
) -> dict[str, Column]:
    """The parts of a total are validated together, so a row that lacks one is used for none."""
    common = dict(assays)
    for total in totals:
        fitted = {
            name: np.isin(assays[name].cells, (Cell.MEASURED, Cell.BELOW)) & ~excluded[name]
            for name in total.targets
        }
        complete = np.all(list(fitted.values()), axis=0)
        for name, rows in fitted.items():
            marks = np.where(rows & ~complete, np.uint8(Cell.BLANK), assays[name].cells)
            common[name] = replace(assays[name], marks=marks)
    return common


def in_common_groups(tasks: Mapping[str, Task], totals: Sequence[Total]) -> dict[str, Task]:
    """With one grouping, the parts of a total get the same folds."""
    common = dict(tasks)
    for total in totals:
        groups = merge(tasks[name].groups for name in total.targets)
        for name in total.targets:
            common[name] = replace(tasks[name], groups=groups)
    return common


def total_note(total: Total) -> str:
    return (
        f"{' + '.join(total.targets)} is {total.value:g} in every assay, so the grades are scaled "
        "to that sum, held-out ones too. A sample that lacks one of them is used for none."
    )


def keeping_totals(grades: Mapping[str, Any], totals: Sequence[Total]) -> dict[str, Any]:
    """Grades by target, as arrays or tensors, with the parts of each total scaled to it.

    Adding an even share of the shortfall would swamp a minor part, and could make it negative.
    """
    kept = dict(grades)
    for total in totals:
        parts = [
            part.op("Max", TINY) if isinstance(part, Tensor) else np.maximum(part, TINY)
            for part in (grades[name] for name in total.targets)
        ]
        whole = sum(parts[1:], parts[0])
        for name, part in zip(total.targets, parts, strict=True):
            kept[name] = part / whole * total.value
    return kept
