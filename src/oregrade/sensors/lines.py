"""Named columns, such as XRF line intensities, to a matrix of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from oregrade.errors import InputError
from oregrade.samples import Cell, Column, Floats, Indices, Mask, Samples

FREQUENT_BLANKS = 0.1  # more blanks than this are an instrument's way to say "not detected"
_FAULTS = {
    Cell.BLANK: "is blank",
    Cell.BELOW: "is below detection",
    Cell.ABOVE: "is over range",
}


class Input(BaseModel, frozen=True):
    """One input of a calibration. A gap that has no fill makes its reading invalid."""

    name: str
    unit: str | None = None
    lowest: float
    highest: float
    blank_fill: float | None = None
    below_fill: float | None = None  # where the cell states its limit, half of that is used
    blank_matters: bool = False  # a guess at this input can move a grade by more than its error


@dataclass(frozen=True)
class Lines:
    """Number columns side by side, with their gaps still open."""

    columns: Sequence[Column]
    values: Floats  # (rows, inputs); NaN in every gap
    cells: NDArray[np.uint8]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Self:
        values = np.array([column.values for column in columns], dtype=float).T
        cells = np.array([column.cells for column in columns]).T
        return cls(columns, values, cells)

    @cached_property
    def gapped(self) -> list[int]:
        """The columns that have gaps."""
        return np.flatnonzero(self.cells.any(axis=0)).tolist()

    def usual_fills(self, rows: Indices) -> tuple[Floats, Floats]:
        """What stands for a blank and for a below-detection cell, learnt from `rows` alone."""
        blank, below = np.zeros((2, len(self.columns)))
        for index in self.gapped:
            values = self.values[rows, index]
            measured = values[~np.isnan(values)]
            if len(measured):
                below[index] = min(measured.min(), measured.min() / 2)
                blank[index] = below[index] if self.blank_is_low(index) else np.median(measured)
        return blank, below

    def blank_is_low(self, index: int) -> bool:
        frequent = np.mean(self.cells[:, index] == Cell.BLANK) > FREQUENT_BLANKS
        return bool(frequent and not np.any(self.values[:, index] < 0))

    def filled(self, blank: Floats, below: Floats) -> Floats:
        """The values with gaps closed. A fill of NaN leaves that gap open."""
        values = self.values.copy() if self.gapped else self.values
        for index in self.gapped:
            cells, limits = self.cells[:, index], self.columns[index].limits
            values[cells == Cell.BLANK, index] = blank[index]
            if not np.isnan(below[index]):
                low = cells == Cell.BELOW
                stated = np.nan if limits is None else limits[low] / 2
                values[low, index] = np.where(np.isnan(stated), below[index], stated)
        return values

    def faults(self, open_gaps: Mask) -> NDArray[np.object_]:
        """Why each reading is unusable, or "" where it is usable."""
        reasons = np.full(len(self.values), "", dtype=object)
        faulty = np.flatnonzero(open_gaps.any(axis=1))
        first, count = open_gaps[faulty].argmax(axis=1), open_gaps[faulty].sum(axis=1)
        for row, index, gaps in zip(faulty.tolist(), first.tolist(), count.tolist(), strict=True):
            column = self.columns[index]
            fault = _FAULTS.get(self.cells[row, index])
            fault = fault or f"is not a number ('{column.unreadable.get(row, '')}')"
            others = f", and {gaps - 1} more inputs are unusable" if gaps > 1 else ""
            reasons[row] = f"{column.name} {fault}{others}"
        signal = np.abs(self.values) > 0
        if len(self.columns) > 1:
            reasons[~signal.any(axis=1)] = "every input is zero or missing"
        else:
            reasons[(self.cells[:, 0] == Cell.BLANK)] = f"{self.columns[0].name} is blank"
        return reasons


@dataclass(frozen=True)
class Prepared:
    features: Floats
    faults: NDArray[np.object_]  # why a reading cannot be graded, or ""
    doubts: NDArray[np.object_]  # why its grade is not to be trusted, or ""


def number_column(samples: Samples, name: str) -> Column:
    column = samples.column(name)
    if column.kind != "number":
        raise InputError(f"{samples.source}: column '{column.name}' holds no numbers.")
    return column


def prepare(samples: Samples, inputs: Sequence[Input]) -> Prepared:
    """Features for a calibration's `inputs`."""
    lines = Lines.of([number_column(samples, spec.name).in_unit(spec.unit) for spec in inputs])
    blank = np.array([spec.blank_fill for spec in inputs], dtype=float)
    below = np.array([spec.below_fill for spec in inputs], dtype=float)
    features = lines.filled(blank, below)
    doubts = np.full(len(samples), "", dtype=object)
    for spec, cells in zip(inputs, lines.cells.T, strict=True):
        if spec.blank_matters:
            doubts[cells == Cell.BLANK] = f"{spec.name} is blank, and its usual value was assumed"
    return Prepared(features, lines.faults(np.isnan(features)), doubts)
