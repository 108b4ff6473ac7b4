"""Finding the header among the title rows above a table."""

import re
from dataclasses import dataclass

import numpy as np

from oregrade.errors import InputError
from oregrade.readers.cells import Numbers, parse_grid
from oregrade.readers.stacking import is_unit_row, stack_headers
from oregrade.readers.table import Header
from oregrade.readers.times import is_time
from oregrade.readers.vocabulary import (
    ANALYTE,
    FAULT,
    LIMIT_LABEL,
    METHOD_LABELS,
    UNIT_LABELS,
    is_id_header,
    key,
)
from oregrade.samples import Cell, plain

_UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?")  # what pandas saves for an empty header
_MOST_TITLE_VALUES = 12  # title rows such as `Date,2024-01-01` that can pass for data


@dataclass(frozen=True)
class Layout:
    headers: list[Header]
    start: int  # the index of the first row after the header
    notes: tuple[str, ...]
    measurements: int  # how many numbers the fullest column of numbers has in these rows
    cells: Numbers  # the rows after the header that are not empty


def find_layout(source: str, rows: list[list[str]], lines: list[int]) -> Layout:
    """Interpret the first rows of a table, given as stripped texts of equal length."""
    kept = [i for i, row in enumerate(rows) if any(row)]
    if not kept:
        raise InputError(f"{source} is empty.")
    grid = _Grid([rows[i] for i in kept], kept)
    main = grid.header_row()
    if main is None:
        raise InputError(
            f"{source} has no header row: line {lines[kept[int(grid.wide.argmax())]]} already "
            "holds data. Add a row above it that names the columns."
        )
    first, last = main, main
    while first > 0 and main - first < 4 and grid.heads(first - 1, first):
        first -= 1
    while last + 1 < len(kept) and grid.describes(last + 1):
        last += 1

    notes = []
    if first:
        notes.append(f"Skipped as titles: {_span(lines[kept[0]], lines[kept[first - 1]])}.")
    if last > first:
        notes.append(f"Read as the header: {_span(lines[kept[first]], lines[kept[last]])}.")
    headers = stack_headers(grid.rows[first : last + 1], main - first, grid.valued.tolist())
    values = grid.value[last + 1 :].sum(axis=0)
    measurements = values[values > 2 * grid.word[last + 1 :].sum(axis=0)].max(initial=0)
    cells = grid.parsed[last + 1 :]
    return Layout(headers, kept[last] + 1, tuple(notes), int(measurements), cells)


def _span(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first} to {last}"


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "a", text))


class _Grid:
    """The rows that are not empty, with each cell classed as a value, a word or neither."""

    def __init__(self, rows: list[list[str]], positions: list[int]) -> None:
        self.rows = [
            ["" if "Unnamed" in c and _UNNAMED.fullmatch(c) else c for c in row] for row in rows
        ]
        self.positions = positions
        self.parsed = parsed = parse_grid(self.rows)
        self.numbers = np.where(parsed.marks == Cell.MEASURED, parsed.values, np.nan)
        self.filled = np.array(self.rows, dtype=object).astype(bool)
        self.word = parsed.marks == Cell.UNREADABLE
        self.value = self.filled & ~self.word & (parsed.marks != Cell.BLANK)
        for r, c in np.argwhere(self.filled & np.isnan(self.numbers)).tolist():
            if is_time(self.rows[r][c]):
                self.word[r, c], self.value[r, c] = False, True
            elif ANALYTE.fullmatch(self.rows[r][c]):  # Na and Nd are not n.a. and n.d.
                self.word[r, c], self.value[r, c] = True, False
            elif FAULT.fullmatch(key(self.rows[r][c])):
                self.word[r, c] = False
        self.counts = self.filled.sum(axis=1)
        self.left = int(self.filled.any(axis=0).argmax())
        has_value = self.value.any(axis=1)
        self.wide = 2 * self.counts > self.counts[has_value].max(initial=0)
        self.valued = self.value[self.wide].any(axis=0)  # the columns of numbers and times
        self.widest = max(
            (n for n, row in zip(self.counts, rows, strict=True) if not self._is_remark(row)),
            default=0,
        )

    def header_row(self) -> int | None:
        """The lowest row of names. Each candidate stands until a better one follows it."""
        best, data_rows = None, 0
        for row in range(len(self.rows)):
            if self._is_title(row):
                continue
            if best is not None and row - best < 6 and not data_rows and self.describes(row):
                continue
            if self._is_names(row):
                if best is None or self._displaces(best, row, data_rows):
                    best, data_rows = row, 0
                    continue
            elif not data_rows and self.wide[row] and self._is_axis(row, best):
                best = row
                continue
            data_rows += bool(self.wide[row])
            if data_rows > _MOST_TITLE_VALUES:
                break
        return best

    def heads(self, upper: int, lower: int) -> bool:
        """Whether a row belongs to the header that lies below it."""
        if not self._adjacent(upper, lower) or self._is_title(upper) or self.value[upper].any():
            return False
        if self._is_remark(self.rows[upper]) or (self._has_id(lower) and self._is_prose(upper)):
            return False
        key_and_value = self.counts[upper] == 2 and self.filled[[upper, lower], self.left].all()
        return not key_and_value or self._has_id(upper)

    def describes(self, row: int) -> bool:
        """Whether a row under the names gives their units, methods or detection limits."""
        cells = self.rows[row]
        label = key(cells[int(self.filled[row].argmax())])
        if label in UNIT_LABELS | METHOD_LABELS or LIMIT_LABEL.fullmatch(label):
            return True
        if self.value[row].any():
            return False
        only_id = self.valued.any() and not self.filled[row, self.valued].any()
        dashes = not label and not self.filled[row, self.left] and not self.word[row].any()
        return (
            is_unit_row(cells, self.valued.tolist()) or dashes or (only_id and is_id_header(label))
        )

    def _displaces(self, best: int, row: int, data_rows: int) -> bool:
        covers = self._named(best) == self.valued.sum()
        if data_rows and self._has_id(best) and (covers or data_rows > 2) and not self._has_id(row):
            return False
        if data_rows and self._has_analyte(best) and not self._is_remark(self.rows[best]):
            return False
        if self._is_remark(self.rows[best]) and not data_rows and not self._has_id(best):
            return True
        if self._has_id(row) and not self._has_id(best):
            return self.counts[row] >= self.counts[best] or not data_rows
        if not self.valued.any():
            return 2 * self.counts[best] <= self.counts[row]
        if not data_rows and self._has_analyte(row) and not self._has_analyte(best):
            return True
        if self._adjacent(best, row):
            labels = self.filled[best] & ~self.valued
            if self.filled[row, labels].any():
                return not covers and (self._has_id(row) or not self._has_id(best))
            return not covers or bool(labels.any() and not self.value[row].any())
        before = self.counts[best:row].max()
        if not self._adjacent(row - 1, row) and data_rows < len(self.rows) - row - 1:
            same = self.rows[row] == self.rows[best]
            return self._named(row) == self.valued.sum() and self.counts[row] >= before and not same
        return not covers and self.counts[row] > before

    def _is_names(self, row: int) -> bool:
        words, values = self.word[row, self.valued].sum(), self.value[row, self.valued].sum()
        return words > values or not self.valued.any()

    def _is_axis(self, row: int, above: int | None) -> bool:
        """Whether a row of numbers is a header of channels, rather than the data under `above`."""
        labels = np.flatnonzero(self.word[row]).tolist()
        if above is not None and not self._is_remark(self.rows[above]):
            if 2 * self._named(above) > self.valued.sum():
                return False
            named_already = self._has_id(above) or 2 * self.counts[above] > self.counts[row]
            if labels and named_already and not self._has_id(row):
                return False
        if self._has_id(row):
            return True
        steps = np.sign(np.diff(self.numbers[row][~np.isnan(self.numbers[row])]))
        # A few numbers may rise by chance, in a row that is labelled like the next.
        by_chance = len(steps) < 8 and not self.word[row, self.valued].any()
        if by_chance and labels and row + 1 < len(self.rows):
            own, below = (_shape(self.rows[r][labels[0]]) for r in (row, row + 1))
            if own == below:
                return False
        return len(steps) >= 2 and abs(steps.sum()) >= 0.9 * len(steps)

    def _is_title(self, row: int) -> bool:
        alone = self.counts[row] == 1 and self.filled[row, self.left] and self.widest > 1
        short = self.counts[row] <= max(2, self.widest // 2)
        remark = short and self._is_remark(self.rows[row])
        return bool(alone or (remark and not self._has_id(row) and not self._has_analyte(row)))

    @staticmethod
    def _is_remark(cells: list[str]) -> bool:
        first = next(filter(None, cells), "")
        return first.endswith((":", "：")) or (first.startswith("#") and len(first) > 1)  # noqa: RUF001

    def _is_prose(self, row: int) -> bool:
        """Whether a row is a title that its own commas split into cells."""
        first = self.rows[row][self.left]
        return " " in first and not is_id_header(first) and self.counts[row] < self.widest

    def _named(self, row: int) -> int:
        """How many different names a row gives to the columns of values."""
        named = np.flatnonzero(self.filled[row] & self.valued).tolist()
        return len({plain(self.rows[row][column]) for column in named})

    def _has_id(self, row: int) -> bool:
        return any(is_id_header(self.rows[row][c]) for c in np.flatnonzero(self.word[row]))

    def _has_analyte(self, row: int) -> bool:
        names = (self.rows[row][c] for c in np.flatnonzero(self.word[row] & self.valued))
        return any(ANALYTE.fullmatch(part) for name in names for part in re.split(r"[\s_]", name))

    def _adjacent(self, upper: int, lower: int) -> bool:
        return self.positions[lower] - self.positions[upper] == 1
