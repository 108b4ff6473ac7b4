"""Chunks of delimited text to blocks: by polars where they are regular, else row by row."""

import re
from collections import deque
from collections.abc import Iterator, Set
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from oregrade.errors import InputError, listing
from oregrade.readers.dialect import split_rows
from oregrade.readers.table import Block, Decimal, stripped
from oregrade.samples import Floats

_THOUSANDS_POINT = re.compile(rb"\.\d{3}(?!\d)")
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_IN_FLIGHT = 2  # one chunk's serial steps overlap with another's parallel ones


@dataclass(frozen=True)
class Splitter:
    source: str
    delimiter: str
    width: int
    fields: int  # more than `width` where rows end in a delimiter
    decimal: Decimal | None

    def blocks(self, chunks: Iterator[bytes], line: int, numeric: Set[int]) -> Iterator[Block]:
        """`numeric` columns are parsed as numbers, until a cell of theirs is anything else."""
        coming: deque[Future[Block]] = deque()
        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            for data in chunks:
                count = _count(data, "\n")
                coming.append(pool.submit(self._block, data, line, count, numeric))
                line += count
                if len(coming) > _IN_FLIGHT:
                    block = coming.popleft().result()
                    numeric = numeric & block.numbers.keys()
                    yield block
            while coming:
                yield coming.popleft().result()

    def _block(self, data: bytes, line: int, count: int, numeric: Set[int]) -> Block:
        count += not data.endswith(b"\n")
        if self.decimal == "comma" and _THOUSANDS_POINT.search(data):
            numeric = set()  # polars would read 1.234 as a fraction
        frame = self._regular(data, count, numeric)
        if frame is None and numeric:
            frame = self._regular(data, count, set())
        lines = np.arange(line, line + count)
        notes: tuple[str, ...] = ()
        if frame is None:
            frame, lines, notes = self._irregular(data, line)

        typed = sorted(numeric) if numeric and frame[:, min(numeric)].dtype != pl.String else []
        worded = sorted(set(range(self.width)).difference(typed))
        texts = stripped({i: frame.drop_in_place(str(i)) for i in worded}, guarded=b"'" in data)
        numbers = dict(zip(typed, frame.to_numpy(order="fortran").T, strict=False))
        if numeric and not typed:
            numbers = self._still_numeric({i: texts[i] for i in numeric})
        return Block(lines, numbers, {i: c for i, c in texts.items() if i not in numbers}, notes)

    @cached_property
    def _dtype(self) -> pl.DataType:
        # Until the decimal mark is known, only whole numbers are beyond doubt.
        return pl.Float64() if self.decimal else pl.Int64()

    def _still_numeric(self, texts: dict[int, pl.Series]) -> dict[int, Floats]:
        stack = pl.concat(texts.values())
        if self.decimal == "comma":
            stack = stack.str.replace(",", ".", literal=True)
        numbers = stack.cast(self._dtype, strict=False).cast(pl.Float64)
        failed = (numbers.is_null() & stack.is_not_null()).to_numpy().reshape(len(texts), -1)
        columns = zip(texts, numbers.to_numpy().reshape(len(texts), -1), failed, strict=True)
        return {i: values for i, values, failures in columns if not failures.any()}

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
                quote_char='"' if b'"' in data else None,
                decimal_comma=self.decimal == "comma" and self.delimiter != ",",
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if frame.height != count:
            return None
        if frame[:, -1].has_nulls():  # polars pads a short row without a word
            lacking = frame.height * (self.fields - 1) - _count(data, self.delimiter)
            if lacking and lacking != len(_EMPTY_LINE.findall(data)) * (self.fields - 1):
                return None
        extra = [frame.drop_in_place(str(i)) for i in range(self.width, self.fields)]
        return None if any(column.count() for column in extra) else frame

    def _irregular(
        self, data: bytes, first: int
    ) -> tuple[pl.DataFrame, np.ndarray, tuple[str, ...]]:
        rows, lines, short = [], [], []
        for line, row in split_rows(self.source, data, self.delimiter, first):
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
    codes, step = np.frombuffer(data, np.uint8), 2**20
    return sum(
        int(np.count_nonzero(codes[i : i + step] == ord(character)))
        for i in range(0, len(codes), step)
    )
