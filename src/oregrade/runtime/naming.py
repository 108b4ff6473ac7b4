"""What to call each row of a file."""

from collections.abc import Collection

import numpy as np
import polars as pl

from oregrade.samples import Column, Samples


def labels(column: Column) -> pl.Series:
    """Any column as text, with "" for a blank."""
    if column.kind == "text":
        return pl.Series(column.name, column.values.tolist(), dtype=pl.String)
    series = pl.Series(column.name, column.values)
    if column.kind == "time":
        return series.dt.strftime("%Y-%m-%d %H:%M:%S%.f").fill_null("")
    return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")


def naming_column(samples: Samples, measurements: Collection[str]) -> str | None:
    """The id column or, failing that, a first column that tells every row apart."""
    if samples.id_column or not samples.columns:
        return samples.id_column
    first = samples.columns[0]
    is_grade = first.kind == "number" and not np.all(first.values % 1 == 0)
    if first.name in measurements or first.problem or is_grade:
        return None
    return first.name if labels(first).is_unique().all() else None


def row_names(samples: Samples, column: str | None) -> pl.Series:
    """The labels in `column`, or each row's line in the file."""
    if column is None:
        return pl.Series("line", samples.lines).cast(pl.String)
    return labels(samples.column(column))
