"""The one in-memory shape of readings and assays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from oregrade.errors import InputError, listing, suggestion
from oregrade.units import conversion, split_unit

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Cell(IntEnum):
    """What a cell of a number column holds."""

    MEASURED = 0
    BLANK = 1
    BELOW = 2  # under the detection limit
    ABOVE = 3  # over the instrument's range
    UNREADABLE = 4


@dataclass(frozen=True)
class Column:
    """One column.

    `values` is float64 for a number (NaN wherever nothing was measured), str objects for text
    ("" where blank) and datetime64[us] for a time (NaT where blank).
    """

    name: str
    kind: Literal["number", "text", "time"]
    values: NDArray[Any]
    unit: str | None = None
    marks: NDArray[np.uint8] | None = None  # a Cell for each row; None if NaN just means blank
    limits: Floats | None = None  # the limit that a BELOW or ABOVE cell states, else NaN
    unreadable: Mapping[int, str] = field(default_factory=dict)  # row index to its text
    problem: str | None = None  # an ambiguity, which matters only if the column is used
    heading: str | None = None  # the header that it shares with other columns, if it does

    @property
    def cells(self) -> NDArray[np.uint8]:
        """A Cell for each row of a number column."""
        return np.isnan(self.values).view(np.uint8) if self.marks is None else self.marks

    def in_unit(self, unit: str | None) -> Self:
        """This number column converted to `unit`."""
        factor = conversion(self.unit, unit)
        if factor is None:
            raise InputError(
                f"Column '{self.name}' is in {self.unit}, which cannot be converted to {unit}. "
                f"Export it in {unit}."
            )
        if factor == 1:
            return self
        limits = None if self.limits is None else self.limits * factor
        return replace(self, values=self.values * factor, limits=limits, unit=unit)


@dataclass(frozen=True)
class Spectra:
    """Channels on one ascending axis."""

    axis: Floats  # (channels,)
    unit: str | None  # "nm", "cm-1" or "keV"
    values: Floats  # (rows, channels), NaN where missing
    quantity: str | None = None  # "reflectance", "absorbance", "counts" and so on


@dataclass(frozen=True)
class Samples:
    """Rows of readings: named columns, and spectral channels where there are any."""

    source: str  # the file's name, for messages
    columns: tuple[Column, ...]
    lines: NDArray[np.int64]  # each row's line in the file, from 1
    id_column: str | None = None  # a text column that names the samples
    spectra: Spectra | None = None
    notes: tuple[str, ...] = ()  # what the reader decided, in sentences for the user
    pictures: tuple[Path | None, ...] | None = None  # each row's photograph, if it names one

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def place(self, row: int) -> str:
        """Where a row stands, to open a message."""
        return f"{self.source}, line {self.lines[row]}"

    @cached_property
    def _index(self) -> "NameIndex":
        return NameIndex(self.names, [column.heading for column in self.columns])

    def find(self, name: str) -> Column | None:
        """The column of that name, forgiving case, spaces and another unit, or None."""
        found = [self.columns[i] for i in self._index.named(name)]
        if len(found) > 1:
            raise InputError(
                f"{self.source}: '{name}' could mean any of {listing(c.name for c in found)}. "
                "Give the exact name."
            )
        return found[0] if found else None

    def column(self, name: str) -> Column:
        """The column of that name, ready for use, or an error that says why not."""
        column = self.find(name)
        if column is None:
            raise InputError(
                f"{self.source} has no column '{name}'. {suggestion(name, self.names)}"
            )
        if column.problem:
            raise InputError(column.problem)
        return column

    def match(self, patterns: Iterable[str]) -> list[Column]:
        """The columns that names or globs pick, each once."""
        picked: dict[str, Column] = {}
        for pattern in patterns:
            globbed = [] if self.find(pattern) else self._index.globbed(pattern)
            for name in [self.columns[i].name for i in globbed] or [pattern]:
                column = self.column(name)
                picked[column.name] = column
        return list(picked.values())


class NameIndex:
    """Finds the positions of the columns that a user's name or glob may mean."""

    def __init__(self, names: Sequence[str], headings: Sequence[str | None]) -> None:
        self._plain = [plain(name) for name in names]
        self._positions: dict[tuple[str | None, ...], list[int]] = {}
        for position, (name, heading) in enumerate(zip(names, headings, strict=True)):
            for key in self._keys(name, heading or name):
                self._positions.setdefault(key, []).append(position)

    @staticmethod
    @lru_cache(maxsize=4096)  # every batch and every reading has the same headers
    def _keys(name: str, heading: str) -> list[tuple[str | None, ...]]:
        """From the strictest likeness to the loosest."""
        quantity, unit = split_unit(heading)
        # A bare `Au` is as like `Au (ppm)` as `Au (ppb)`, so it has no key of its unit.
        same_unit: list[tuple[str | None, ...]] = [("unit", plain(quantity), unit)] if unit else []
        exact = [("exact", name), ("plain", plain(name)), ("heading", plain(heading))]
        spaced = plain(quantity).replace("_", "")  # I_Fe and I Fe
        return [*exact, *same_unit, ("quantity", plain(quantity)), ("spaced", spaced)]

    def named(self, name: str) -> list[int]:
        if exact := self._positions.get(("exact", name)):
            return exact
        found = (self._positions.get(key) for key in self._keys(name, name))
        return next(filter(None, found), [])

    def globbed(self, pattern: str) -> list[int]:
        glob = plain(pattern)
        if not set(glob) & set("*?["):
            return []
        return [i for i, name in enumerate(self._plain) if fnmatchcase(name, glob)]

    def picked(self, patterns: Iterable[str]) -> set[int]:
        return {i for pattern in patterns for i in self.named(pattern) or self.globbed(pattern)}


def plain(name: str) -> str:
    """A name or id with case and spaces taken out, for comparing."""
    return "".join(normalize("NFKC", name).casefold().split())
