"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oregrade.errors import InputError, listing, suggestion
from oregrade.readers.footers import samples_only
from oregrade.readers.frames import cell_text, mixed_block
from oregrade.readers.layout import Layout, find_layout
from oregrade.readers.limits import MAX_SHEET_CELLS, check_columns, check_size, check_unpacked
from oregrade.readers.options import AbsentError, ReadOptions
from oregrade.readers.table import Block, Table, head_is_full
from oregrade.samples import plain


def open_workbook(path: Path, options: ReadOptions, zipped: bool) -> Table:
    check_size(path)
    try:
        if zipped:
            check_unpacked(path)
            _check_extent(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return _chosen_sheet(path, book, options.sheet)
    except BaseException as error:
        # A damaged file can make the Rust reader panic, which is no Exception.
        damage = isinstance(error, CalamineError | zipfile.BadZipFile | zlib.error | EOFError)
        if not damage and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{path} is damaged, locked by a password or not a workbook ({error}). "
            "Open it in Excel and save it again, without a password."
        ) from error


def _check_extent(path: Path) -> None:
    """The reader holds a sheet's whole rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with suppress(NotImplementedError, RuntimeError), archive.open(name) as sheet:
                found = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
                letters = found[1][::-1] if found else b""
                width = sum((letter - 64) * 26**i for i, letter in enumerate(letters))
                if found and width * int(found[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{path} has a sheet that reaches cell {(found[1] + found[2]).decode()}, "
                        f"over the limit of {MAX_SHEET_CELLS:,} cells. Delete the unused rows "
                        "and columns, or save the table as CSV."
                    )


def _chosen_sheet(path: Path, book: CalamineWorkbook, wanted: str | None) -> Table:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = (numbered | {plain(name): name for name in names}).get(plain(wanted))
        if name is None:
            message = f"{path} has no sheet '{wanted}'. {suggestion(wanted, names)}"
            raise AbsentError(message, "sheet")
        return _open_sheet(path, book, name)[0]

    tables, failures = {}, []
    for sheet in sheets:
        if sheet.visible == SheetVisibleEnum.Visible:
            try:
                tables[sheet.name] = _open_sheet(path, book, sheet.name)
            except InputError as error:
                failures.append(error)
    # A cover sheet has text, and perhaps a date or a job number, but no column of numbers.
    for least in (2, 1, 0):
        data = [name for name, (_, layout) in tables.items() if layout.measurements >= least]
        if len(data) == 1:
            return tables[data[0]][0]
        if data:
            raise InputError(
                f"{path} has tables on several sheets: {listing(data, 20)}. "
                "Choose one with --sheet."
            )
    raise failures[0] if failures else InputError(f"{path} has no visible sheet.")


def _open_sheet(path: Path, book: CalamineWorkbook, name: str) -> tuple[Table, Layout]:
    source = str(path) if len(book.sheet_names) == 1 else f"{path}, sheet '{name}'"
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_columns(source, sheet.width)
    first_line = (sheet.start or (0, 0))[0] + 1
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)

    texts: list[list[str]] = []
    lines = []
    for line, row in enumerate(rows, first_line):
        if head_is_full(texts, len(texts) * len(row)):
            break
        cells = [cell_text(cell) for cell in _without_errors(row)]
        if any(cells) or not texts or any(texts[-1]):  # one empty row says as much as many
            texts.append(cells)
            lines.append(line)
    layout = find_layout(source, texts, lines)
    head = [row for row in texts[layout.start :] if any(row)]
    start = lines[layout.start - 1] + 1

    def blocks(verbatim: Set[int]) -> Iterator[Block]:
        body = rows[start - first_line :]
        columns = dict(enumerate(map(_without_errors, zip(*body, strict=True))))
        numbered = np.arange(len(body)) + start
        whole = [mixed_block(numbered, columns, verbatim)] if columns else []
        return samples_only(source, iter(whole), layout.headers, head)

    return Table(source, layout.headers, head, blocks, len(rows), layout.notes), layout


def _without_errors(cells: Sequence[Any]) -> Sequence[Any]:
    """Cells with each error as its text, such as #DIV/0!."""
    if CellError not in set(map(type, cells)):
        return cells
    return [cell.value if isinstance(cell, CellError) else cell for cell in cells]
