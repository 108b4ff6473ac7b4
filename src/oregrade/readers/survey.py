"""Parsing blocks, and counting what the whole table shows of each column."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import polars as pl

from oregrade.readers.cells import UNITS, Codes, Numbers, Style, parse_numbers
from oregrade.readers.roles import Roles
from oregrade.readers.table import Block
from oregrade.readers.times import Readings, parse_times
from oregrade.readers.vocabulary import NOT_MEASURED, SUMMARY, key
from oregrade.samples import Cell, Floats, Mask
from oregrade.units import unit_named

FILL_VALUES = (-999.0, -999.25, -9999.0, -99999.0)


class Sign(Enum):
    """Something that a cell can show."""

    READABLE = auto()
    UNREADABLE = auto()
    NO_UNIT = auto()
    FILL_VALUE = auto()
    OVER_100 = auto()
    ONLY_DMY = auto()
    ONLY_MDY = auto()
    EITHER_ORDER = auto()
    SUMMARY = auto()


# A unit stands for cells that state it, and ("row", unit) for a row's entry in a unit column.
Evidence = Sign | Style | str | tuple[str, str | None]


@dataclass(frozen=True)
class Parsed:
    """A block with its cells parsed, but nothing decided that other blocks bear on."""

    block: Block
    cells: dict[int, Numbers]  # the columns with text that may be numbers
    times: dict[int, Readings]
    row_units: dict[int, Codes]  # each unit column's indices into UNITS


def parse_block(block: Block, roles: Roles) -> Parsed:
    rows = len(block.lines)
    positions = [i for i in block.texts if i not in roles.text and i not in roles.times]
    cells = {}
    if positions:
        flat = parse_numbers(pl.concat([block.texts[i] for i in positions]))
        for k, i in enumerate(positions):
            cells[i] = flat[k * rows : (k + 1) * rows]
            if i in block.numbers:
                typed = np.isfinite(block.numbers[i])
                cells[i].values[typed] = block.numbers[i][typed]
                cells[i].marks[typed] = Cell.MEASURED
                cells[i].marks[np.isinf(block.numbers[i])] = Cell.UNREADABLE
    row_units = {
        i: _unit_codes(block.texts[i]) if i in block.texts else np.zeros(rows, np.uint8)
        for i in set(roles.unit_columns.values())
    }
    return Parsed(block, cells, {i: parse_times(block.texts[i]) for i in roles.times}, row_units)


def _unit_codes(texts: pl.Series) -> Codes:
    units = {text: unit_named(text) for text in texts.drop_nulls().unique()}
    codes = {text: UNITS.index(unit) for text, unit in units.items() if unit in UNITS}
    return texts.replace_strict(codes, default=0, return_dtype=pl.UInt8).to_numpy()


class Survey:
    """Totals over every block, so that each is then read under the same decisions."""

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.rows = 0
        self.counts: defaultdict[int, Counter[Evidence]] = defaultdict(Counter)
        self.examples: dict[tuple[int, Evidence], tuple[int, str]] = {}  # first line and text
        self.typed: set[int] = set()  # the columns of which some cells came with no text
        self.notes: list[str] = []

    def add(self, part: Parsed) -> None:
        block = part.block
        self.rows += len(block.lines)
        self.typed |= block.numbers.keys()
        self.notes += block.notes
        for i in self.roles.names.keys() & block.numbers.keys() - part.cells.keys():
            finite = np.isfinite(block.numbers[i])
            self._add_values(block, i, block.numbers[i], finite, part)
            if not finite.all():
                self._count(block, i, Sign.UNREADABLE, np.isinf(block.numbers[i]))
        for i, cells in part.cells.items():
            unreadable = cells.marks == Cell.UNREADABLE.value
            readable = ~unreadable & (cells.marks != Cell.BLANK.value)
            self._count(block, i, Sign.UNREADABLE, unreadable)
            for style in map(Style, range(1, cells.styles.max(initial=0) + 1)):
                self._count(block, i, style, cells.styles == style.value)
            if i in self.roles.names:
                self._add_values(block, i, cells.values, readable, part)
                self._count(block, i, Sign.NO_UNIT, np.isfinite(cells.values) & (cells.units == 0))
                for code in range(1, cells.units.max(initial=0) + 1):
                    self._count(block, i, str(UNITS[code]), cells.units == code)
        for i, times in part.times.items():
            self._add_times(block, i, times)
        if self.roles.id is not None:
            ids = block.texts[self.roles.id]
            words = ids.filter(ids.str.slice(-1) > "9").unique()  # most ids end in a digit
            words = words.filter(~words.str.contains(r"\d")).head(10_000)
            summaries = [word for word in words if SUMMARY.fullmatch(key(word))]
            if summaries:
                found = ids.is_in(summaries).fill_null(False).to_numpy()
                self._count(block, self.roles.id, Sign.SUMMARY, found)

    def _add_values(
        self, block: Block, i: int, values: Floats, readable: Mask, part: Parsed
    ) -> None:
        self.counts[i][Sign.READABLE] += int(np.count_nonzero(readable))
        if i not in part.cells:
            self._count(block, i, Sign.NO_UNIT, readable)
        if i in self.roles.unit_columns:
            codes = part.row_units[self.roles.unit_columns[i]]
            for code in np.flatnonzero(np.bincount(codes[readable])):
                self._count(block, i, ("row", UNITS[code]), readable & (codes == code))
        if i in self.roles.grades:
            self._count(block, i, Sign.OVER_100, values > 110)  # oxide totals do pass 100
            if (values <= max(FILL_VALUES)).any():
                self._count(block, i, Sign.FILL_VALUE, np.isin(values, FILL_VALUES))

    def _add_times(self, block: Block, i: int, times: Readings) -> None:
        dmy, mdy = ~np.isnat(times.dmy), ~np.isnat(times.mdy)
        if times.dmy is times.mdy and dmy.all():
            return
        self._count(block, i, Sign.ONLY_DMY, dmy & ~mdy)
        self._count(block, i, Sign.ONLY_MDY, mdy & ~dmy)
        self._count(block, i, Sign.EITHER_ORDER, dmy & mdy & (times.dmy != times.mdy))
        failed = ~dmy & ~mdy & block.texts[i].is_not_null().to_numpy()
        texts = block.texts[i].filter(pl.Series(failed))
        failed[failed] = [key(text) not in NOT_MEASURED for text in texts]
        self._count(block, i, Sign.UNREADABLE, failed)

    def _count(self, block: Block, i: int, evidence: Evidence, cells: Mask) -> None:
        if count := int(np.count_nonzero(cells)):
            self.counts[i][evidence] += count
            if (i, evidence) not in self.examples:
                row = int(cells.argmax())
                text = block.texts[i][row] if i in block.texts else None
                self.examples[i, evidence] = block.lines[row], text or f"{block.numbers[i][row]:g}"
