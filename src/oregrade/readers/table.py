"""What every format of table hands to the one routine that interprets it."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.readers.formulas import unguard
from oregrade.samples import Mask

Decimal = Literal["point", "comma"]

HEAD_ROWS = 300
HEAD_CELLS = 20_000


@dataclass(frozen=True)
class Header:
    text: str  # "" if the column has none
    unit: str | None = None
    method: str | None = None  # the laboratory's method, which tells two `Au` columns apart


@dataclass(frozen=True)
class Block:
    """Consecutive rows. Columns go by position, and a workbook's can be in both mappings."""

    lines: NDArray[np.int64]
    numbers: dict[int, NDArray[Any]]  # cells that the format itself holds as floats or integers
    texts: dict[int, pl.Series]  # stripped, and null where empty
    notes: tuple[str, ...] = ()

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        rows = pl.Series(keep)
        return replace(
            self,
            lines=self.lines[keep],
            numbers={i: values[keep] for i, values in self.numbers.items()},
            texts={i: texts.filter(rows) for i, texts in self.texts.items()},
        )

    def row(self, index: int) -> dict[int, str]:
        """The filled cells of one row, from left to right."""
        numbers = {i: values[index] for i, values in self.numbers.items()}
        cells = {i: f"{number:.15g}" for i, number in numbers.items() if not np.isnan(number)}
        cells |= {i: text for i, texts in self.texts.items() if (text := texts[index])}
        return dict(sorted(cells.items()))


@dataclass(frozen=True)
class Table:
    source: str
    headers: list[Header]
    head: list[list[str]]  # the first rows of data
    # The rows, afresh at each call, with the columns at the given positions wholly as text.
    blocks: Callable[[Set[int]], Iterator[Block]]
    expected_rows: int  # an estimate, to set memory aside once
    notes: tuple[str, ...] = ()
    delimiter: str | None = None
    decimal: Decimal | None = None  # the mark under which a text file's `numbers` were parsed


def stripped(columns: dict[int, pl.Series], guarded: bool = False) -> dict[int, pl.Series]:
    """Texts as a Block holds them. They are stacked so that a wide table costs one call."""
    if not columns:
        return {}
    stack = pl.concat(columns.values()).str.strip_chars()
    if (empty := stack.str.len_bytes() == 0).any():
        stack = stack.set(empty, None)
    stack = unguard(stack) if guarded else stack
    rows = len(stack) // len(columns)
    return {i: stack.slice(k * rows, rows) for k, i in enumerate(columns)}


def head_is_full(rows: Sequence[object], cells: int) -> bool:
    """Whether enough rows are in hand to find the header and judge the columns."""
    return len(rows) >= HEAD_ROWS or (cells >= HEAD_CELLS and len(rows) >= 12)
