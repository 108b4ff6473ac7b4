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
STEADY = 0.1  # how far a sum may stray, in standard deviations of its most varied part
FINEST_DECIMALS = 5
TINY = 1e-30  # shares a total evenly between grades that are all zero


def find_totals(assays: Mapping[str, Column], excluded: Mapping[str, Mask]) -> list[Total]:
    """The sets of targets, none in two, whose assays have one sum but for their rounding."""
    names = list(assays)
    values = np.column_stack([np.where(excluded[n], np.nan, assays[n].values) for n in names])
    sets = np.ones((1, len(names)), dtype=bool)
    if len(names) <= MOST_SEARCHED:
        sets = (np.arange(2 ** len(names))[:, None] >> np.arange(len(names)) & 1).astype(bool)
    sets = sets[sets.sum(axis=1) > 1]
    # Patterns of gaps are few, so the first rows settle nearly every set at once.
    first = values[np.argsort(np.isnan(values).sum(axis=1), kind="stable")[:FEWEST_SAMPLES]]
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
    if len(parts) < FEWEST_SAMPLES:
        return None
    sums = parts.sum(axis=1)
    value = float(f"{np.quantile(sums, 0.5, method='nearest'):.9g}")
    allowed = min(rounding, STEADY * parts.std(axis=0).max())
    return value if np.abs(sums - value).max() < allowed else None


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
    """Grades by target, as arrays or tensors, with each shortfall shared out in proportion.

    An even share would swamp a minor part, and could make it negative.
    """
    kept = dict(grades)
    for total in totals:
        parts = [grades[name] for name in total.targets]
        sizes = [(p.op("Abs") if isinstance(p, Tensor) else np.abs(p)) + TINY for p in parts]
        excess = (sum(parts[1:], parts[0]) - total.value) / sum(sizes[1:], sizes[0])
        for name, part, size in zip(total.targets, parts, sizes, strict=True):
            kept[name] = part - excess * size
    return kept
