"""Cells of text to numbers, detection limits and blanks."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.readers.vocabulary import NOT_DETECTED, NOT_MEASURED, OVER_RANGE, key
from oregrade.samples import Cell, Floats, plain
from oregrade.units import PPM_PER_UNIT, unit_named

Codes = NDArray[np.uint8]
UNITS = (None, *PPM_PER_UNIT)


class Style(IntEnum):
    """What a cell's spelling says of the file."""

    PLAIN = 0
    POINT = 1  # 1.5 or 1,234,567: the decimal mark must be a point
    COMMA = 2
    EITHER_POINT = 3  # 1.234
    EITHER_COMMA = 4  # 1,234
    PADDED = 5  # 007, which is a label rather than a quantity


@dataclass(frozen=True)
class Numbers:
    """Parsed cells, as arrays of one shape. In the EITHER styles the mark is taken as decimal."""

    values: Floats  # the limit, in a BELOW or ABOVE cell
    marks: Codes
    styles: Codes
    units: Codes  # an index into UNITS, where the cell states its own

    def __getitem__(self, index: slice | tuple[slice, slice]) -> "Numbers":
        return Numbers(*(array[index] for array in vars(self).values()))


_GAP = "[ '’\u00a0\u202f\u2009]"  # noqa: RUF001
_NARROW = list("0123456789.,+-<>")
_WIDE = [chr(ord(character) + 0xFEE0) for character in _NARROW]  # as Chinese keyboards type them
_PARTS = (
    r"^(?<side>[<≤]=?|[>≥]=?)?\s*(?<sign>[+\-−])?"  # noqa: RUF001
    rf"(?<digits>[1-9][0-9]{{0,2}}(?:{_GAP}[0-9]{{3}})+(?:[.,][0-9]+)?|[0-9.,]*[0-9][.,]?)"
    r"(?<power>[eE][+-]?[0-9]+)?\s*(?<unit>[^0-9\s].*)?$"
)
_GROUPED = r"^[1-9][0-9]{{0,2}}(?:(?:{0}[0-9]{{2,3}})*{0}[0-9]{{3}})(?:{1}[0-9]*)?$"


def parse_numbers(texts: pl.Series) -> Numbers:
    """Parse stripped texts, null where empty."""
    cast = texts.cast(pl.Float64, strict=False)
    odd = (texts.is_not_null() & ~cast.is_finite().fill_null(False)).to_numpy()
    values = cast.to_numpy(writable=True)
    marks = texts.is_null().to_numpy().astype(np.uint8)
    point = texts.str.contains(".", literal=True).fill_null(False).to_numpy()
    styles = point.astype(np.uint8)
    # Only cells of the right length and size need the costlier tests of spelling.
    size = np.abs(values)
    for rows, pattern, style in (
        (point & (size >= 1) & (size < 1000), r"^[+-]?[1-9]\d{0,2}\.\d{3}$", Style.EITHER_POINT),
        (~point & (size >= 1), r"^0\d+$", Style.PADDED),
    ):
        fits = texts.filter(pl.Series(rows)).str.contains(pattern).to_numpy()
        styles[np.flatnonzero(rows)[fits]] = style
    numbers = Numbers(values, marks, styles, np.zeros(len(texts), np.uint8))
    if odd.any():
        rest = texts.filter(pl.Series(odd)).to_frame("text")
        known = _parse_odd(rest["text"].unique())
        parsed = rest.join(known, on="text", how="left", maintain_order="left")
        for name in ("values", "marks", "styles", "units"):
            getattr(numbers, name)[odd] = parsed[name].to_numpy()
    return numbers


def _parse_odd(texts: pl.Series) -> pl.DataFrame:
    """Everything but a plain number with a decimal point."""
    narrow = texts.str.replace_many(_WIDE, _NARROW)
    frame = narrow.str.extract_groups(_PARTS).struct.unnest().with_columns(text=texts)
    suffixes = frame["unit"].drop_nulls().unique().to_list()
    units = {s: UNITS.index(u) for s in suffixes if len(s) < 12 and (u := unit_named(s)) in UNITS}
    worded = texts.filter(frame["digits"].is_null() & ~texts.str.contains(r"[0-9]")).to_list()
    words = {text: code for text in worded if (code := _word_mark(text))}
    word_marks = pl.col("text").replace_strict(
        words, default=Cell.UNREADABLE.value, return_dtype=pl.UInt8
    )
    # Headers, ids and times are spared the query below, which is slow to plan.
    if not units and frame["digits"].count() == frame["unit"].count():
        return frame.select("text", values=np.nan, marks=word_marks, styles=0, units=0)

    digits, side = pl.col("digits"), pl.col("side")
    either = digits.str.contains(r"^[1-9][0-9]{0,2}[.,][0-9]{3}$") & pl.col("power").is_null()
    by_commas = digits.str.contains(_GROUPED.format(",", r"\.")) & pl.col("power").is_null()
    by_points = digits.str.contains(_GROUPED.format(r"\.", ",")) & pl.col("power").is_null()
    has_comma = digits.str.contains(",", literal=True)
    style = (
        pl.when(either)
        .then(has_comma.cast(pl.UInt8) + Style.EITHER_POINT.value)
        .when(by_commas)
        .then(Style.POINT.value)
        .when(by_points | has_comma)
        .then(Style.COMMA.value)
        .otherwise(digits.str.contains(".", literal=True).cast(pl.UInt8))
    )
    ungrouped = (
        pl.when(by_commas & ~either)
        .then(digits.str.replace_all(",", "", literal=True))
        .when(by_points & ~either)
        .then(digits.str.replace_all(".", "", literal=True))
        .otherwise(digits.str.replace_all(_GAP, ""))
    )
    spelt = pl.concat_str(
        pl.col("sign").replace("−", "-"),  # noqa: RUF001
        ungrouped.str.replace(",", ".", literal=True),
        "power",
        ignore_nulls=True,
    )
    frame = frame.with_columns(
        values=spelt.cast(pl.Float64, strict=False),
        units=pl.col("unit").replace_strict(units, default=0, return_dtype=pl.UInt8),
        styles=style,
    )
    read = pl.col("values").is_finite() & (pl.col("unit").is_null() | (pl.col("units") > 0))
    mark = (
        pl.when(read & side.is_null())
        .then(Cell.MEASURED.value)
        .when(read & side.str.contains("[<≤]"))
        .then(Cell.BELOW.value)
        .when(read)
        .then(Cell.ABOVE.value)
        .otherwise(word_marks)
    )
    return frame.select(
        "text",
        values=pl.when(read).then("values"),
        marks=mark,
        styles=pl.when(read).then("styles").otherwise(0),
        units=pl.when(read).then("units").otherwise(0),
    )


def _word_mark(text: str) -> int | None:
    word = key(plain(text))
    if word in NOT_MEASURED:
        return Cell.BLANK.value
    if word.lstrip("<≤") in NOT_DETECTED | {""}:
        return Cell.BELOW.value
    if word in OVER_RANGE or (word[0] in ">≥" and len(word) <= 6):
        return Cell.ABOVE.value
    return None


def parse_grid(rows: list[list[str]]) -> Numbers:
    """Parse a few rows of equal length, to arrays of shape (rows, columns)."""
    texts = pl.Series([cell or None for row in rows for cell in row], dtype=pl.String)
    flat, shape = parse_numbers(texts), (len(rows), len(rows[0]) if rows else 0)
    return Numbers(*(array.reshape(shape) for array in vars(flat).values()))


def thousands(values: Floats) -> Floats:
    """Values of an EITHER style, with the mark taken to separate thousands."""
    return np.round(values * 1000)
