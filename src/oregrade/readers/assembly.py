"""Gathering parsed blocks, and making Samples of them once the decisions are in."""

from bisect import bisect_left
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.readers.cells import UNITS, Codes, Style, thousands
from oregrade.readers.decisions import Decision, Decisions
from oregrade.readers.roles import Roles
from oregrade.readers.survey import FILL_VALUES, Parsed
from oregrade.samples import Cell, Column, Floats, Samples, Spectra
from oregrade.units import conversion

_TILE = 64  # channels turned into rows at a time, which then stay in the cache


class Assembly:
    """Numbers go straight to their final arrays, so that a large table is never held twice."""

    def __init__(self, roles: Roles, expected_rows: int) -> None:
        self._roles = roles
        self._rows = 0
        self._lines: list[NDArray[np.int64]] = []
        self._numeric = [i for i in roles.names if i not in roles.text and i not in roles.times]
        self._values = np.empty((len(self._numeric), expected_rows))
        self._positions = roles.axis.positions.tolist() if roles.axis else []
        self._channels = np.empty((expected_rows, len(self._positions)))
        self._strings: defaultdict[int, list[NDArray[np.object_]]] = defaultdict(list)
        self._times: defaultdict[int, list[Any]] = defaultdict(list)
        self._row_units: defaultdict[int, list[Codes]] = defaultdict(list)
        # For the rows of a column that came as text: the text, its marks and its styles.
        self._spelt: defaultdict[int, list[tuple[slice, pl.Series, Codes, Codes]]]
        self._spelt = defaultdict(list)

    def add(self, part: Parsed) -> None:
        block = part.block
        rows = slice(self._rows, self._rows + len(block.lines))
        if rows.stop > len(self._channels):
            self._grow(max(rows.stop, int(1.5 * self._rows)))
        self._rows = rows.stop
        self._lines.append(block.lines)
        numbers = block.numbers | {i: cells.values for i, cells in part.cells.items()}
        for i, values in zip(self._numeric, self._values, strict=True):
            values[rows] = numbers[i]
        for k in range(0, len(self._positions), _TILE):
            channels = np.array([numbers[i] for i in self._positions[k : k + _TILE]], float)
            channels[np.isinf(channels)] = np.nan
            self._channels[rows, k : k + _TILE] = channels.T
        for i, cells in part.cells.items():
            self._spelt[i].append((rows, block.texts[i], cells.marks, cells.styles))
        for i in self._roles.text:
            self._strings[i].append(_strings(block.texts[i]))
        for i, times in part.times.items():
            self._times[i].append(times)
        for i, codes in part.row_units.items():
            self._row_units[i].append(codes)

    def _grow(self, rows: int) -> None:
        values, channels = self._values[:, : self._rows], self._channels[: self._rows]
        self._values = np.empty((len(values), rows))
        self._channels = np.empty((rows, len(self._positions)))
        self._values[:, : self._rows], self._channels[: self._rows] = values, channels

    def finish(self, source: str, decisions: Decisions) -> Samples:
        self._channels = self._channels[: self._rows]
        roles = self._roles
        return Samples(
            source,
            tuple(self._column(i, decision) for i, decision in decisions.columns.items()),
            np.concatenate(self._lines),
            None if roles.id is None else roles.names[roles.id],
            self._spectra(decisions),
            decisions.notes,
        )

    def _column(self, i: int, decision: Decision) -> Column:
        values: NDArray[Any]
        details: dict[str, Any] = {}
        if decision.kind == "text":
            pieces = self._strings[i] or [_strings(texts) for _, texts, _, _ in self._spelt[i]]
            values = np.concatenate(pieces)
        elif decision.kind == "time":
            values = np.concatenate(
                [t.mdy if decision.month_first else t.dmy for t in self._times[i]]
            )
        else:
            values = self._numbers(i, decision)
            if self._spelt[i] or decision.has_unreadable:
                details = self._marked(i, values)
        return Column(
            self._roles.names[i],
            decision.kind,
            values,
            decision.unit,
            problem=decision.problem,
            heading=self._roles.headings.get(i),
            **details,
        )

    def _numbers(self, i: int, decision: Decision) -> Floats:
        """A column's numbers and stated limits."""
        values = self._values[bisect_left(self._numeric, i), : self._rows]
        self._apply_decimal(i, values, decision)
        if decision.has_fill_values:
            values[np.isin(values, FILL_VALUES)] = np.nan
        if decision.convert_rows:
            factors = np.array([conversion(unit, decision.unit) for unit in UNITS])
            values *= factors[np.concatenate(self._row_units[self._roles.unit_columns[i]])]
        return values

    def _apply_decimal(self, i: int, values: Floats, decision: Decision) -> None:
        if decision.decimal:
            style = Style.EITHER_COMMA if decision.decimal == "point" else Style.EITHER_POINT
            for rows, _, _, styles in self._spelt[i]:
                grouped = rows.start + np.flatnonzero(styles == style.value)
                values[grouped] = thousands(values[grouped])

    def _marked(self, i: int, values: Floats) -> dict[str, Any]:
        """What the cells that are not measurements hold. They become NaN in `values`."""
        marks = np.isnan(values).astype(np.uint8)
        infinite = np.flatnonzero(np.isinf(values))
        marks[infinite] = Cell.UNREADABLE
        unreadable = dict.fromkeys(infinite.tolist(), "inf")
        for rows, texts, own, _ in self._spelt[i]:
            np.maximum(marks[rows], own, out=marks[rows])
            if len(bad := np.flatnonzero(own == Cell.UNREADABLE.value)):
                said = texts.gather(bad).fill_null("inf")
                unreadable.update(zip((rows.start + bad).tolist(), said, strict=True))
        censored = (marks == Cell.BELOW.value) | (marks == Cell.ABOVE.value)
        limits = np.where(censored, values, np.nan)
        values[marks != Cell.MEASURED.value] = np.nan
        return {"marks": marks, "limits": limits, "unreadable": unreadable}

    def _spectra(self, decisions: Decisions) -> Spectra | None:
        if self._roles.axis is None:
            return None
        for decision in decisions.channels.values():
            if decision.problem:
                raise InputError(decision.problem)
        for channel, i in enumerate(self._positions):
            if i in self._spelt:
                values = self._channels[:, channel]
                self._apply_decimal(i, values, decisions.channels.get(i, Decision("number")))
                for rows, _, marks, _ in self._spelt[i]:
                    values[rows][marks != Cell.MEASURED.value] = np.nan
        return Spectra(self._roles.axis.values, self._roles.axis.unit, self._channels)


def _strings(texts: pl.Series) -> NDArray[np.object_]:
    return (texts.fill_null("") if texts.has_nulls() else texts).to_numpy()
