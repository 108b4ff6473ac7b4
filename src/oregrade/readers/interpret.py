"""A table of any format to Samples, whole or in batches, under one set of decisions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.readers.cells import UNITS, Style, thousands
from oregrade.readers.decisions import Decision, Decisions
from oregrade.readers.options import ReadOptions
from oregrade.readers.roles import Roles, assign_roles
from oregrade.readers.survey import FILL_VALUES, Parsed, Survey, parse_block
from oregrade.readers.table import Table
from oregrade.samples import Cell, Column, Floats, Samples, Spectra
from oregrade.units import conversion


def interpret(table: Table, options: ReadOptions, whole: bool) -> Iterator[Samples]:
    """Survey every row, then build. A table of several batches is therefore parsed twice."""
    roles = assign_roles(table, options)
    verbatim = roles.text | roles.times

    def parts() -> Iterator[Parsed]:
        return (parse_block(block, roles) for block in table.blocks(verbatim))

    while True:
        survey, kept, count = Survey(roles), [], 0
        for count, part in enumerate(parts(), 1):
            survey.add(part)
            kept.append(part)
            if not whole and count > 1:
                kept.clear()
        if not survey.rows:
            raise InputError(f"{table.source} has a header but no rows of data.")
        decisions = Decisions(table, survey, options)
        if not decisions.needing_text():
            break
        verbatim |= decisions.needing_text()

    for batch in [kept] if kept else ([part] for part in parts() if len(part.block.lines)):
        yield Samples(
            table.source,
            tuple(_column(batch, roles, i, d) for i, d in decisions.columns.items()),
            np.concatenate([part.block.lines for part in batch]),
            None if roles.id is None else roles.names[roles.id],
            _spectra(batch, roles, decisions),
            decisions.notes,
        )


def _column(parts: list[Parsed], roles: Roles, i: int, decision: Decision) -> Column:
    name, heading = roles.names[i], roles.headings.get(i)
    if decision.kind == "text":
        texts = pl.concat([part.block.texts[i] for part in parts]).fill_null("")
        return Column(name, "text", texts.to_numpy(), heading=heading)
    if decision.kind == "time":
        times = [p.times[i].mdy if decision.month_first else p.times[i].dmy for p in parts]
        return Column(
            name, "time", np.concatenate(times), problem=decision.problem, heading=heading
        )

    values = np.concatenate([_values(part, i, decision) for part in parts])
    if decision.has_fill_values:
        values[np.isin(values, FILL_VALUES)] = np.nan
    if decision.convert_rows:
        factors = np.array([conversion(unit, decision.unit) for unit in UNITS])
        values *= factors[np.concatenate([p.row_units[roles.unit_columns[i]] for p in parts])]
    if not any(i in part.cells for part in parts) and not np.isinf(values).any():
        return Column(
            name, "number", values, decision.unit, problem=decision.problem, heading=heading
        )

    marks = np.isnan(values).astype(np.uint8)
    marks[np.isinf(values)] = Cell.UNREADABLE
    unreadable, start = {}, 0
    for part in parts:
        own = marks[start : start + len(part.block.lines)]
        if i in part.cells:
            np.maximum(own, part.cells[i].marks, out=own)
        rows = np.flatnonzero(own == Cell.UNREADABLE)
        said = part.block.texts[i].gather(rows).to_list() if i in part.cells else [None] * len(rows)
        unreadable |= {
            start + r: text or "inf" for r, text in zip(rows.tolist(), said, strict=True)
        }
        start += len(own)
    censored = (marks == Cell.BELOW) | (marks == Cell.ABOVE)
    limits = np.where(censored, values, np.nan)
    values[marks != Cell.MEASURED] = np.nan
    return Column(
        name, "number", values, decision.unit, marks, limits, unreadable, decision.problem, heading
    )


def _values(part: Parsed, i: int, decision: Decision) -> Floats:
    """A column's numbers and stated limits."""
    if i not in part.cells:
        return part.block.numbers[i]
    cells = part.cells[i]
    if decision.decimal is None:
        return cells.values
    grouped = Style.EITHER_COMMA if decision.decimal == "point" else Style.EITHER_POINT
    rows = cells.styles == grouped
    values = cells.values.copy()
    values[rows] = thousands(values[rows])
    return values


def _spectra(parts: list[Parsed], roles: Roles, decisions: Decisions) -> Spectra | None:
    if roles.axis is None:
        return None
    positions = roles.axis.positions.tolist()
    matrix = np.empty((sum(len(part.block.lines) for part in parts), len(positions)))
    start = 0
    for part in parts:
        channels = np.stack([_channel(part, i, decisions) for i in positions])
        channels[np.isinf(channels)] = np.nan
        matrix[start : start + channels.shape[1]] = channels.T
        start += channels.shape[1]
    return Spectra(roles.axis.values, roles.axis.unit, matrix)


def _channel(part: Parsed, i: int, decisions: Decisions) -> Floats:
    if i not in part.cells:
        return part.block.numbers[i]
    values = _values(part, i, decisions.channels.get(i, Decision("number")))
    return np.where(part.cells[i].marks == Cell.MEASURED, values, np.nan)
