"""Cells of text to times, under explicit formats only."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Times = NDArray[np.datetime64]

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = (
    rf"\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|"
    rf"\d\d?[-/ ]{_MONTH}[-/ ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
)
_CLOCK = r"(T|,? +)\d\d?:\d\d(:\d\d)?([.,]\d{1,9})?( ?[ap]m)?( ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?"
TIME_PATTERN = rf"(?i)^({_DATE})(?:{_CLOCK})?$"
_TIME = re.compile(TIME_PATTERN)


@dataclass(frozen=True)
class Readings:
    """The two ways to read a column of times, each NaT where it does not fit."""

    dmy: Times
    mdy: Times


def is_time(text: str) -> bool:
    return _TIME.match(text) is not None


def parse_times(texts: pl.Series) -> Readings:
    """Parse stripped texts, null where empty. A time with a zone becomes UTC."""
    both = Readings(*np.full((2, len(texts)), "NaT", "datetime64[us]"))
    left = texts.to_frame("text").with_row_index().drop_nulls()
    if left.height and is_time(first := left["text"][0]):
        # Nearly always one format fits every row, which saves sorting them by shape.
        left = left.filter(~_fill(both, left, first))
    left = left.filter(pl.col("text").str.contains(TIME_PATTERN))
    shape = pl.col("text").str.replace_all(r"\d", "0").str.to_lowercase()
    for _, alike in left.group_by(shape.str.replace(_MONTH, "jan").alias("shape")):
        _fill(both, alike, alike["text"][0])
    return both


def _fill(both: Readings, cells: pl.DataFrame, example: str) -> NDArray[np.bool_]:
    """Parse the cells that are written like `example`, and say which those were."""
    parsed: dict[str, Any] = {}
    texts = cells["text"]
    formats = _formats(example)
    if ",%." in formats[0]:
        texts = texts.str.replace(r"(:\d\d),", "$1.")
    for form in set(formats):
        times = texts.str.to_datetime(
            form.replace(",%.", "%."), strict=False, time_unit="us", cache=False
        )
        array = times.dt.replace_time_zone(None).to_numpy(writable=True)
        # %Y would take the 24 of 01/02/24 for the year 24.
        array[array < np.datetime64("1800")] = "NaT"
        parsed[form] = array
    rows = cells["index"].to_numpy()
    both.dmy[rows], both.mdy[rows] = parsed[formats[0]], parsed[formats[1]]
    return ~(np.isnat(parsed[formats[0]]) & np.isnat(parsed[formats[1]]))


def _formats(example: str) -> tuple[str, str]:
    """The day-first and month-first formats of a time. They are equal if the order is plain."""
    found = _TIME.match(example)
    assert found
    date, gap, seconds, fraction, half, zone = found.groups()
    clock = ""
    if gap:
        clock = gap + ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "")
        clock += ("," if fraction and fraction[0] == "," else "") + ("%.f" if seconds else "")
        clock += half[:-2] + "%p" if half else ""
        clock += re.sub(r"[Zz]$|[+-].*", "%#z", zone or "")

    parts = re.findall(r"\d+|[A-Za-z]+", date)
    template = re.sub(r"\d+|[A-Za-z]+", "{}", date) + clock
    year = "%Y" if len(parts[2]) == 4 else "%y"
    if parts[0].isalpha():
        fields = ("%B", "%d", year)
    elif parts[1].isalpha():
        fields = ("%d", "%B", year)
    elif len(parts[0]) == 4:
        fields = ("%Y", "%m", "%d")
    else:
        return template.format("%d", "%m", year), template.format("%m", "%d", year)
    return template.format(*fields), template.format(*fields)
