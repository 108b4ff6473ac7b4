"""CSV, TSV and other text tables."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from oregrade.errors import InputError, listing
from oregrade.readers.cells import Style, parse_grid
from oregrade.readers.chunks import read_chunks
from oregrade.readers.dialect import DELIMITERS, find_delimiter, split_rows
from oregrade.readers.footers import samples_only
from oregrade.readers.formulas import unguard
from oregrade.readers.layout import find_layout
from oregrade.readers.limits import check_columns
from oregrade.readers.options import ReadOptions
from oregrade.readers.table import Block, Decimal, Table, head_is_full, stripped
from oregrade.samples import Cell

_THOUSANDS_POINT = re.compile(rb"\.\d{3}(?!\d)")


def open_delimited(path: Path, options: ReadOptions) -> Table:
    source = str(path)
    chunks = read_chunks(path, options.encoding)
    first = next(chunks)
    declared = re.match(rb'"?sep=(.)"?[,;\t]*\r?\n', first, re.IGNORECASE)
    skipped = 1 if declared else 0
    body = first[declared.end() :] if declared else first
    delimiter = declared[1].decode("latin-1") if declared else find_delimiter(body)
    if delimiter not in DELIMITERS:
        raise InputError(f"{source}, line 1: the delimiter must be a comma, semicolon, tab or bar.")

    rows: list[list[str]] = []
    lines, cells = [], 0
    for line, row in split_rows(source, body, delimiter, skipped + 1):
        check_columns(source, len(row))
        lines.append(line)
        if head_is_full(rows, cells):
            break
        rows.append(row)
        cells += len(row)
    lengths = [len(row) for row in rows]
    longest = max(lengths, default=0)
    flat = pl.Series(
        [c for row in rows for c in row + [""] * (longest - len(row))], dtype=pl.String
    )
    texts = unguard(flat.str.strip_chars()).to_list()
    rows = [texts[i * longest : (i + 1) * longest] for i in range(len(rows))]

    layout = find_layout(source, rows, lines)
    named = max(i + 1 for i, header in enumerate(layout.headers) if header.text or not i)
    width = max(named, lengths[layout.start - 1])
    headers = layout.headers[:width]
    head = [row[:width] for row in rows[layout.start :] if any(row)]
    start = lines[layout.start] if layout.start < len(lines) else None

    parsed = parse_grid(head or [[""] * width])
    decimal = options.decimal or _proven_decimal(parsed.styles, delimiter)
    plain = (parsed.marks == Cell.MEASURED) | (parsed.marks == Cell.BLANK)
    numeric = set(np.flatnonzero(plain.all(axis=0)).tolist())
    fields = max(width, lengths[layout.start] if head else 0)

    def blocks(verbatim: Set[int]) -> Iterator[Block]:
        if start is None:
            return iter(())
        parser = _Parser(source, delimiter, width, fields, decimal, numeric - verbatim, start)
        pieces = read_chunks(path, options.encoding)
        rest = chain([_from_line(next(pieces), start)], pieces)
        return samples_only(source, map(parser.parse, rest), headers, head)

    return Table(source, headers, head, blocks, layout.notes, delimiter, decimal)


def _proven_decimal(styles: np.ndarray, delimiter: str) -> Decimal | None:
    point, comma = (styles == Style.POINT).any(), (styles == Style.COMMA).any()
    if point != comma:
        return "point" if point else "comma"
    if not comma and delimiter == "," and (styles == Style.EITHER_POINT).any():
        return "point"
    return None


def _from_line(data: bytes, line: int) -> bytes:
    offset = 0
    for _ in range(line - 1):
        offset = data.find(b"\n", offset) + 1 or len(data)
    return data[offset:]


@dataclass
class _Parser:
    """Parses consecutive chunks: by polars where they are regular, else row by row."""

    source: str
    delimiter: str
    width: int
    fields: int  # more than `width` where rows end in a delimiter
    decimal: Decimal | None
    numeric: set[int]  # the columns that have held only plain numbers so far
    line: int

    def parse(self, data: bytes) -> Block:
        breaks = _count(data, "\n")
        count = breaks + (not data.endswith(b"\n"))
        numeric = self.numeric
        if self.decimal == "comma" and _THOUSANDS_POINT.search(data):
            numeric = set()  # polars would read 1.234 as a fraction
        frame = self._regular(data, count, numeric)
        if frame is None and numeric:
            frame = self._regular(data, count, set())
        lines = np.arange(self.line, self.line + count)
        notes: tuple[str, ...] = ()
        if frame is None:
            frame, lines, notes = self._irregular(data)
        self.line += breaks

        columns = dict(enumerate(frame.get_columns()[: self.width]))
        numbers = {i: c for i, c in columns.items() if c.dtype != pl.String}
        texts = stripped({i: c for i, c in columns.items() if i not in numbers}, guarded=True)
        if late := sorted(numeric - numbers.keys()):
            numbers |= self._still_numeric({i: texts[i] for i in late})
            self.numeric = numeric & numbers.keys()
        return Block(
            lines,
            {i: column.to_numpy().astype(float, copy=False) for i, column in numbers.items()},
            {i: column for i, column in texts.items() if i not in numbers},
            notes,
        )

    @property
    def _dtype(self) -> type[pl.DataType]:
        # Until the decimal mark is known, only whole numbers are beyond doubt.
        return pl.Float64 if self.decimal else pl.Int64

    def _still_numeric(self, texts: dict[int, pl.Series]) -> dict[int, pl.Series]:
        stack = pl.concat(texts.values())
        if self.decimal == "comma":
            stack = stack.str.replace(",", ".", literal=True)
        numbers = stack.cast(self._dtype, strict=False)
        failed = (numbers.is_null() & stack.is_not_null()).to_numpy().reshape(len(texts), -1)
        rows = failed.shape[1]
        return {
            i: numbers.slice(k * rows, rows) for k, i in enumerate(texts) if not failed[k].any()
        }

    def _regular(self, data: bytes, count: int, numeric: Set[int]) -> pl.DataFrame | None:
        """The chunk, if each line is one row of the right length."""
        if self.delimiter == " ":
            return None
        schema = {str(i): self._dtype if i in numeric else pl.String for i in range(self.fields)}
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.delimiter,
                schema=schema,
                decimal_comma=self.decimal == "comma" and self.delimiter != ",",
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if frame.height != count or any(c.count() for c in frame[:, self.width :]):
            return None
        if frame[:, -1].has_nulls():  # polars pads a short row without a word
            full = count
            if _count(data, self.delimiter) != full * (self.fields - 1):
                full -= len(re.findall(rb"\n(?=\r?\n)", data))
                if _count(data, self.delimiter) != full * (self.fields - 1):
                    return None
        return frame

    def _irregular(self, data: bytes) -> tuple[pl.DataFrame, np.ndarray, tuple[str, ...]]:
        rows, lines, short = [], [], []
        for line, row in split_rows(self.source, data, self.delimiter, self.line):
            if len(row) != self.width:
                filled = sum(bool(cell.strip()) for cell in row)
                if "".join(row[self.width :]).strip() or (self.delimiter == " " and filled > 1):
                    raise InputError(
                        f"{self.source}, line {line} has {len(row)} cells, but the header has "
                        f"{self.width}. Give every column a header, and put quotes around any "
                        f"cell that holds the delimiter ({self.delimiter!r})."
                    )
                if len(row) < self.width and filled > 1:
                    short.append(line)
                row = (row + [""] * self.width)[: self.width]
            rows.append(row)
            lines.append(line)
        # Some programs leave empty cells off every row's end. One short row is damage.
        if len(short) == 1 and len(rows) > 1 and short[0] == lines[-1] and data[-1:] != b"\n":
            raise InputError(
                f"{self.source} is cut short: it ends in the middle of line {short[0]}. "
                "Copy or export it again, or delete that line."
            )
        note = f"Shorter than the header, and read as blank at the end: line {listing(short)}."
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        frame = pl.DataFrame([pl.Series(str(i), c, pl.String) for i, c in enumerate(columns)])
        return frame, np.array(lines, dtype=np.int64), (note,) if short else ()


def _count(data: bytes, character: str) -> int:
    # Several times faster than bytes.count.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
