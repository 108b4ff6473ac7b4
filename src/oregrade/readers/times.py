"""Cells of text to times, under explicit formats only."""

import re
from dataclasses import dataclass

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
TIME_PATTERN = rf"(?i)^({_DATE})(?:{_CLOCK})?$".replace(r"\d", "[0-9]")
SERIAL_PATTERN = r"^(3[5-9]|4[0-9]|5[0-4])[0-9]{3}([.,][0-9]+)?$"  # Excel's days, 1995 to 2050
_EXCEL_EPOCH = np.datetime64("1899-12-30")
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
    first = next(iter(texts.drop_nulls().head(1)), "")
    # Nearly always one format fits every row, which saves sorting them by shape.
    if is_time(first):
        both = _like(texts, first)
        left = np.isnat(both.dmy) & np.isnat(both.mdy)
        if np.count_nonzero(left) == texts.null_count():
            return both
        both = Readings(both.dmy, both.mdy.copy())
    else:
        both = Readings(*np.full((2, len(texts)), "NaT", "datetime64[us]"))
        left = np.ones(len(texts), dtype=bool)
    text = pl.col("text")
    serial = texts.str.contains(SERIAL_PATTERN).fill_null(False)
    days = texts.filter(serial).str.replace(",", ".").cast(pl.Float64).to_numpy()
    dates = _EXCEL_EPOCH + np.round(days * 86_400).astype("timedelta64[s]")
    both.dmy[serial.to_numpy()] = both.mdy[serial.to_numpy()] = dates
    rest = texts.to_frame("text").with_row_index().filter(left, text.str.contains(TIME_PATTERN))
    shape = text.str.replace_all(r"\d", "0").str.to_lowercase().str.replace(_MONTH, "jan")
    for _, alike in rest.group_by(shape.alias("shape")):
        rows, times = alike["index"].to_numpy(), _like(alike["text"], alike["text"][0])
        both.dmy[rows], both.mdy[rows] = times.dmy, times.mdy
    return both


def _like(texts: pl.Series, example: str) -> Readings:
    """Parse the cells that are written like `example`."""
    if re.search(r":\d\d,", example):
        texts = texts.str.replace(r"(:\d\d),", "$1.")
    day_first, month_first = _formats(example)
    dmy = _parsed(texts, day_first)
    return Readings(dmy, dmy if month_first == day_first else _parsed(texts, month_first))


def _parsed(texts: pl.Series, form: str) -> Times:
    times = texts.str.to_datetime(form, strict=False, time_unit="us", cache=False)
    array = times.to_numpy(writable=True)
    array[array < np.datetime64("1800")] = "NaT"  # %Y takes the 24 of 01/02/24 for the year 24
    return array


def _formats(example: str) -> tuple[str, str]:
    """The day-first and month-first formats of a time. They are equal if the order is plain."""
    found = _TIME.match(example)
    assert found
    date, gap, seconds, fraction, half, zone = found.groups()
    clock = ""
    if gap:
        clock = gap + ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "")
        clock += "%.f" if fraction else ""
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
