"""CSV, TSV and other text tables."""

import re
from collections.abc import Iterator, Set
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.readers.cells import Style
from oregrade.readers.chunks import read_chunks
from oregrade.readers.dialect import DELIMITERS, find_delimiter, split_rows
from oregrade.readers.footers import samples_only
from oregrade.readers.formulas import unguard
from oregrade.readers.layout import find_layout
from oregrade.readers.limits import check_columns
from oregrade.readers.options import ReadOptions
from oregrade.readers.splitting import Splitter
from oregrade.readers.table import Block, Decimal, Table, head_is_full
from oregrade.samples import Cell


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
        if rows and not any(row) and not any(rows[-1]):
            continue  # one empty row says as much as many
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

    parsed = layout.cells[:, :width]
    decimal = options.decimal or _proven_decimal(parsed.styles, delimiter)
    plain = (parsed.marks == Cell.MEASURED) | (parsed.marks == Cell.BLANK)
    plain &= (parsed.units == 0) & (parsed.styles != Style.PADDED)
    numeric = set(np.flatnonzero(plain.all(axis=0)).tolist())
    fields = max(width, lengths[layout.start] if head else 0)

    def blocks(verbatim: Set[int]) -> Iterator[Block]:
        if start is None:
            return iter(())
        pieces = read_chunks(path, options.encoding)
        rest = chain([_from_line(next(pieces), start)], pieces)
        splitter = Splitter(source, delimiter, width, fields, decimal)
        return samples_only(source, splitter.blocks(rest, start, numeric - verbatim), headers, head)

    # Lines further down are the more typical, and no row is shorter than its delimiters.
    tail = first[-(2**20) :]
    line_bytes = max(len(tail) / (tail.count(b"\n") + 1), width)
    expected = int(1.1 * path.stat().st_size / line_bytes)
    return Table(source, headers, head, blocks, expected, layout.notes, delimiter, decimal)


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
