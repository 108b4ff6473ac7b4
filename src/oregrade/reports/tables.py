"""Writing tables as CSV, Excel or Parquet."""

import math
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers.formulas import guard

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CHARACTERS = 32_767


def check_table_path(path: Path | None) -> None:
    """Refuse, before any work is done, a kind of file that cannot be written."""
    if path is not None and path.suffix.lower() not in (".csv", ".xlsx", ".parquet"):
        raise InputError(
            f"Cannot write {path} as a table. End its name in .csv, .xlsx or .parquet."
        )


def write_table(frames: Iterable[pl.DataFrame], path: Path | None) -> None:
    """Write frames of the same columns as one table, or as CSV on standard output if no path."""
    check_table_path(path)
    in_utc = cs.datetime(time_zone="*").dt.convert_time_zone("UTC")
    frames = (frame.fill_nan(None).with_columns(in_utc) for frame in frames)
    if path is None:
        sys.stdout.flush()
        _write_csv(frames, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with atomic(path) as temporary:
        match path.suffix.lower():
            case ".csv":
                with temporary.open("wb") as file:
                    _write_csv(frames, file)
            case ".xlsx":
                _write_excel(frames, temporary, path)
            case _:
                _write_parquet(frames, temporary)


def _write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for index, frame in enumerate(frames):
        names = guard(pl.Series(frame.columns, dtype=pl.String))
        safe = pl.DataFrame(
            [_csv_cells(column).alias(name) for column, name in zip(frame, names, strict=True)]
        )
        safe.write_csv(file, include_header=index == 0, datetime_format="%Y-%m-%d %H:%M:%S%.f")


def _csv_cells(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return guard(column.cast(pl.String)).replace("", None)
    return column


def _write_excel(frames: Iterable[pl.DataFrame], temporary: Path, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    def refuse(excess: str) -> InputError:
        return InputError(f"Cannot write {path}: Excel holds at most {excess}. Use .csv instead.")

    settings = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    try:
        with (
            TemporaryDirectory() as scratch,
            Workbook(temporary, settings | {"tmpdir": scratch}) as book,
        ):
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            row = 0
            for frame in frames:
                if max(row, 1) + frame.height > EXCEL_ROWS:
                    raise refuse(f"{EXCEL_ROWS:,} rows")
                if frame.width > EXCEL_COLUMNS:
                    raise refuse(f"{EXCEL_COLUMNS:,} columns")
                if row == 0:
                    for index, column in enumerate(frame):
                        sheet.write_string(0, index, column.name)
                        wide = column.dtype == pl.String or column.dtype.is_temporal()
                        sheet.set_column(index, index, max(19 * wide, 10, len(column.name) + 2))
                    row = 1
                for cells in frame.iter_rows():
                    for index, cell in enumerate(cells):
                        if isinstance(cell, float) and math.isinf(cell):
                            sheet.write_string(row, index, str(cell))
                        elif not isinstance(cell, str):
                            sheet.write(row, index, cell)
                        elif len(cell) > EXCEL_CHARACTERS:
                            raise refuse(f"{EXCEL_CHARACTERS:,} characters in a cell")
                        elif cell:
                            # `write` would make a formula of {=...} whatever the settings.
                            sheet.write_string(row, index, cell)
                    row += 1
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _write_parquet(frames: Iterable[pl.DataFrame], temporary: Path) -> None:
    # polars cannot append to a Parquet file, so the parts wait on disk.
    with TemporaryDirectory(dir=temporary.parent) as scratch:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(scratch) / f"{index}.arrow")
            frame.write_ipc(parts[-1])
        whole = pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame()
        whole.sink_parquet(temporary)
