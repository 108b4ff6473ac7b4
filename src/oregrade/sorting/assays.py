"""What the laboratory, the scale and the geologist say of each rock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from oregrade.calibration.inputs import check_numbers
from oregrade.errors import InputError, listing, suggestion
from oregrade.runtime.naming import labels
from oregrade.runtime.rule_manifest import Grade
from oregrade.samples import Cell, Column, Floats, Indices, Mask, Samples, plain
from oregrade.sensors.lines import number_column

ORE = "ore share"  # stands for a grade where a label alone says what is ore
MOST_BIAS = 0.1  # of the head grade, from leaving out rocks that lack another column
MASS_GAP = 50  # times the next rock's mass: grams typed among kilograms
_ORE_WORDS = "1 1.0 true yes y ore accept accepted product concentrate keep"
_WASTE_WORDS = "0 0.0 false no n waste gangue reject rejected barren tailings"


@dataclass(frozen=True)
class Assays:
    ids: pl.Series
    groups: Indices  # from 0
    mass: Floats
    grades: Sequence[Grade]
    values: Floats  # (rocks, grades)
    labelled: Mask | None
    sizes: pl.Series | None

    def rows_of(self, row: int) -> Mask:
        """Every row of the rock that is in this one."""
        alike = (self.values == self.values[row]).all(axis=1) & (self.mass == self.mass[row])
        return alike & (self.ids == self.ids[row]).to_numpy()


def grade_values(samples: Samples, column: Column) -> tuple[Floats, list[str]]:
    """NaN where there is no assay. A rich rock over the range still counts, at the limit."""
    values, cells = column.values, column.cells
    if len(negative := np.flatnonzero(values < 0)):
        raise InputError(
            f"{samples.place(negative[0])}: the grade {column.name} is {values[negative[0]]:g}, "
            "which is negative. Write a detection limit as <0.01, and leave a missing assay blank."
        )
    measured = values[cells == Cell.MEASURED]
    if not len(measured):
        raise InputError(f"{samples.source}: column '{column.name}' has no measured assay.")
    limits = np.full(len(values), np.nan) if column.limits is None else column.limits
    notes = []
    for cell, usual, share, words in (
        (Cell.BELOW, measured.min(), 0.5, "below detection count as half the limit"),
        (Cell.ABOVE, measured.max(), 1.0, "over range count as the limit, which understates them"),
    ):
        if count := np.sum(cells == cell):
            values = np.where(cells == cell, share * np.nan_to_num(limits, nan=usual), values)
            notes.append(f"{column.name}: {count} assays {words}.")
    return values, notes


def mass_values(samples: Samples, name: str, needed: Mask) -> Floats:
    column = number_column(samples, name)
    check_numbers(samples, column)
    if len(faulty := np.flatnonzero(needed & ~(column.values > 0))):
        mass = column.values[faulty[0]]
        fault = "missing" if np.isnan(mass) else f"negative ({mass:g})" if mass else "zero"
        raise InputError(
            f"{samples.place(faulty[0])}: the mass in column '{column.name}' is {fault}. "
            "Every rock needs a mass above zero: correct it, or delete the row."
        )
    heaviest = np.flatnonzero(needed)[np.argsort(-column.values[needed])[: needed.sum() // 10 + 1]]
    masses = column.values[heaviest]
    if len(gaps := np.flatnonzero(masses[:-1] > MASS_GAP * masses[1:])):
        raise InputError(
            f"{samples.place(heaviest[0])}: the mass in column '{column.name}' is {masses[0]:g}, "
            f"but all except {gaps[0] + 1} are {masses[gaps[0] + 1]:g} or less. Put every mass in "
            "one unit, or delete the row."
        )
    return column.values


def check_left_out(samples: Samples, columns: Mapping[str, Floats], kept: Mask) -> None:
    """A penalty element is often assayed only in the ore, which alone is not the feed."""
    main, grade = next(iter(columns.items()))
    whole, part = np.nanmean(grade), grade[kept].mean()
    if abs(part - whole) > MOST_BIAS * whole:
        gaps = {name: np.isnan(own) & ~np.isnan(grade) for name, own in columns.items()}
        name = max(gaps, key=lambda name: gaps[name].sum())
        raise InputError(
            f"{samples.place(int(gaps[name].argmax()))}: {name} is blank for {gaps[name].sum()} "
            f"rocks that have {main}. Leaving them out would move its mean from {whole:.3g} to "
            f"{part:.3g}. Fill the blanks in, if only with an estimate, or do without {name}."
        )


def split_label(label: str) -> tuple[str, list[str]]:
    """The column, and the names of ore, from `COL` or `COL=NAME,NAME`."""
    column, _, names = label.partition("=")
    return column, [name for name in names.split(",") if name]


def label_values(samples: Samples, label: str) -> Floats:
    """1 for ore, 0 for waste and NaN for a blank."""
    column, ore_names = split_label(label)
    texts = labels(samples.column(column))
    levels = [level for level in texts.unique(maintain_order=True) if level]
    for name in ore_names:
        if plain(name) not in map(plain, levels):
            raise InputError(
                f"{samples.source}: no rock's {column} is '{name}'. {suggestion(name, levels)}"
            )
    ore = {plain(name) for name in ore_names or _ORE_WORDS.split()}
    known = ore | set(_WASTE_WORDS.split())
    if not ore_names and (strange := [level for level in levels if plain(level) not in known]):
        raise InputError(
            f"{samples.place(texts.index_of(strange[0]) or 0)}: cannot tell whether '{strange[0]}' "
            f"in column '{column}' is ore. Write ore and waste, or 1 and 0; or name the ore, as "
            f'--label "{column}={levels[0]}", from: {listing(levels)}.'
        )
    meanings = {level: float(plain(level) in ore) for level in levels}
    return np.array([meanings.get(text, np.nan) for text in texts.to_list()])
