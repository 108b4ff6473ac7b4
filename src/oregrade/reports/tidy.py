"""Samples as a plain table: one header row, and channels headed by their axis value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.samples import Cell, Column, Samples
from oregrade.units import split_unit


def tidy_frame(tables: Sequence[Samples]) -> pl.DataFrame:
    """The rows of every table. A column takes its name and unit from the first that has it."""
    axis_units = {samples.spectra.unit for samples in tables if samples.spectra} - {None}
    if len(axis_units) > 1:
        raise InputError(
            f"Spectra in {' and '.join(sorted(map(str, axis_units)))} cannot share a table. "
            "Write each kind by itself."
        )
    frames: list[pl.DataFrame] = []
    numbers = [c for samples in tables for c in samples.columns if c.kind == "number"]
    units = {column.name: column.unit for column in reversed(numbers) if column.unit}
    for samples in tables:
        series = []
        for column in samples.columns:
            # A value in doubt would read back as a sure one.
            if column.problem:
                raise InputError(column.problem)
            unit = units.get(column.name)
            header = _header(column.name, unit, samples.names)
            series.append(_series(column.in_unit(unit)).alias(header))
        frame = pl.DataFrame(series)
        if samples.spectra:
            channels = [np.format_float_positional(x, trim="-") for x in samples.spectra.axis]
            matrix = pl.from_numpy(samples.spectra.values, schema=channels, orient="row")
            frame = pl.DataFrame([*frame, *matrix])
        frames.append(frame.fill_nan(None))
    return pl.concat(frames, how="diagonal_relaxed")


def _header(name: str, unit: str | None, taken: list[str]) -> str:
    """The name, with a unit that stood elsewhere: in a units row or column, or in the cells."""
    stated = (f"{name} ({unit})", f"{name} [{unit}]")
    fitting = (h for h in (name, *stated) if split_unit(h)[1] == unit)
    return next((h for h in fitting if h == name or h not in taken), name)


def _series(column: Column) -> pl.Series:
    if column.kind == "text":
        return pl.Series(column.name, column.values.tolist(), dtype=pl.String)
    series = pl.Series(column.name, column.values)
    if column.kind == "time":
        return series
    worded = np.flatnonzero(column.cells > Cell.BLANK)
    if not len(worded):
        return series
    texts = [_as_written(column, row) for row in worded.tolist()]
    return series.fill_nan(None).cast(pl.String).scatter(worded, texts)


def _as_written(column: Column, row: int) -> str:
    if column.cells[row] == Cell.UNREADABLE:
        return column.unreadable.get(row, "?")
    limit = np.nan if column.limits is None else column.limits[row]
    if column.cells[row] == Cell.BELOW:
        return "<LOD" if np.isnan(limit) else f"<{limit:.12g}"
    return "over range" if np.isnan(limit) else f">{limit:.12g}"
