"""Data frames, mappings and Parquet files, whose cells already have types."""

import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.readers.limits import MAX_PARQUET_CELLS, check_columns
from oregrade.readers.table import HEAD_CELLS, HEAD_ROWS, Block, Header, Table, stripped
from oregrade.readers.vocabulary import is_id_header
from oregrade.units import split_unit

BLOCK_CELLS = 4_000_000
_SOURCE = "the table"
Columns = dict[int, Any]  # each a polars Series, or a sequence of any Python values


def open_parquet(path: Path, whole: bool) -> Table:
    def collected(query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        try:
            return query(
                pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
            ).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{path} is cut short, damaged or not a Parquet file ({reason}). Copy it again."
            ) from error

    def rows(start: int, count: int) -> Columns:
        return dict(enumerate(collected(lambda scan: scan.slice(start, count))))

    names = collected(lambda scan: scan.clear()).columns
    height = collected(lambda scan: scan.select(pl.len())).item()
    if whole and height * len(names) > MAX_PARQUET_CELLS:
        raise InputError(
            f"{path} holds {height * len(names):,} cells, over the limit of "
            f"{MAX_PARQUET_CELLS:,}. Split it into smaller files."
        )
    return _table(str(path), names, height, rows)


def open_frame(frame: Any) -> Table:
    """A polars frame, a pandas frame or a mapping of name to values."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        pairs = [(column.name, column) for column in frame]
    elif isinstance(frame, Mapping) or (hasattr(frame, "iloc") and hasattr(frame, "columns")):
        pairs = [(_name(name), _values(values)) for name, values in _items(frame)]
    else:
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path, a pandas or polars data frame, "
            "or a mapping of column names to values."
        )
    lengths = {len(values): name for name, values in pairs}
    if len(lengths) > 1:
        sizes = " but ".join(f"'{name}' has {length}" for length, name in lengths.items())
        raise InputError(f"Every column needs the same number of values: {sizes}.")

    def rows(start: int, count: int) -> Columns:
        return {i: values[start : start + count] for i, (_, values) in enumerate(pairs)}

    return _table(_SOURCE, [name for name, _ in pairs], next(iter(lengths), 0), rows)


def _items(frame: Any) -> list[tuple[Any, Any]]:
    """The columns, after a pandas index if that holds more than row numbers."""
    items = list(frame.items())
    if isinstance(frame, Mapping):
        return items
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    kept = [x for x in levels if (x.name or x.dtype.kind not in "iu") and x.name not in frame]
    return [(level.name or "", level) for level in kept] + items


def _name(name: Any) -> str:
    return " ".join(map(cell_text, name)).strip() if isinstance(name, tuple) else cell_text(name)


def _values(values: Any) -> Any:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, str) or not hasattr(values, "__len__"):
        return [values]
    if getattr(getattr(values, "dtype", None), "tz", None):
        values = values.array.tz_convert(None)
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiuM" and np.ndim(values) == 1:
        array = np.asarray(values)
        return pl.Series(array.astype("datetime64[us]") if dtype.kind == "M" else array)
    if hasattr(values, "isna"):
        return values.to_numpy(dtype=object, na_value=None).tolist()
    return list(values)


def _table(
    source: str, names: list[str], height: int, rows: Callable[[int, int], Columns]
) -> Table:
    check_columns(source, len(names))
    if not names:
        raise InputError(f"{source} has no columns.")
    names = [" ".join(name.split()) for name in names]
    first = rows(0, min(HEAD_ROWS, max(12, HEAD_CELLS // len(names))))
    head = [list(row) for row in zip(*map(_head_texts, first.values(), names), strict=True)]
    step = max(BLOCK_CELLS // len(names), 1)

    def blocks(verbatim: Set[int]) -> Iterator[Block]:
        for start in range(0, height, step):
            lines = np.arange(start, min(start + step, height)) + 1
            yield mixed_block(lines, rows(start, step), verbatim)

    headers = [Header(name, split_unit(name)[1]) for name in names]
    return Table(source, headers, head, blocks, height)


def _head_texts(values: Any, name: str) -> list[str]:
    """Only text and ids are judged from the first rows, so other numbers are spared the work."""
    if isinstance(values, pl.Series):
        if values.dtype.is_float() and not is_id_header(name):
            return [""] * len(values)
        values = _as_text(values).to_list()
    return [cell_text(value) for value in values]


def mixed_block(lines: NDArray[np.int64], columns: Columns, verbatim: Set[int]) -> Block:
    """Numbers stay numbers, so that no decimal mark in the texts beside them can alter them."""
    values, texts = {}, {}
    for i, column in columns.items():
        if isinstance(column, pl.Series):
            if column.dtype.is_numeric() and i not in verbatim:
                values[i] = column.cast(pl.Float64).to_numpy()
            else:
                texts[i] = _as_text(column)
            continue
        kinds = set(map(type, column)) - {type(None)}
        numeric = {k for k in kinds if issubclass(k, numbers.Real) and k is not bool}
        if i in verbatim or not numeric:
            texts[i] = _texts(column)
        elif numeric == kinds:
            values[i] = np.array(column, dtype=float)
        else:
            values[i] = np.array([c if type(c) in numeric else None for c in column], dtype=float)
            texts[i] = _texts([None if type(c) in numeric else c for c in column])
    return Block(lines, values, stripped(texts))


def _texts(cells: Sequence[Any]) -> pl.Series:
    return pl.Series([cell_text(cell) for cell in cells], dtype=pl.String)


def _as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        naive = column.dt.convert_time_zone("UTC") if column.dtype.time_zone else column
        return naive.dt.strftime("%Y-%m-%d %H:%M:%S%.f" + "Z" * bool(column.dtype.time_zone))
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date):
        return column.cast(pl.String)
    return _texts(column.to_list())


def cell_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: 7, not 7.0."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or (isinstance(cell, float | np.floating | date) and cell != cell):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
