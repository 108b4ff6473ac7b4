"""The times of readings, which instruments write in their computer's own date order."""

import re
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

STAMP = re.compile(
    r"(?P<first>\d{1,4})(?P<mark>[-/.])(?P<second>\d\d?|[a-z]{3})[-/.](?P<third>\d{1,4})[ t]+"
    r"(?P<early>上午|下午)? ?(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<seconds>\d\d?))?"
    r"(?:[.,]\d+)? ?(?P<late>[ap]\.? ?m)?"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_times(
    stamps: list[str], date_order: str | None
) -> tuple[NDArray[np.datetime64] | None, list[str]]:
    """Local times (NaT where none is given), or None unless one date order alone fits."""
    found = [STAMP.match(" ".join(stamp[:60].lower().split())) for stamp in stamps]
    orders = [date_order] if date_order else ["dmy", "mdy"]
    ways = {order: [parts and _moment(parts, order) for parts in found] for order in orders}
    # A stamp that no order reads, such as that of an unset clock, settles nothing.
    readable = [any(moments) for moments in zip(*ways.values(), strict=True)]
    if not any(readable):
        return None, []
    fitting = {tuple(way) for way in ways.values() if [bool(m) for m in way] == readable}
    if len(fitting) == 1:
        return np.array(fitting.pop(), dtype="datetime64[us]"), []
    return None, [
        "There is no time column, as the dates do not settle whether the day or the month "
        "comes first. Give --date-order dmy or mdy to have one."
    ]


def _moment(parts: re.Match[str], order: str) -> datetime | None:
    day, month, year = parts["first"], parts["second"], parts["third"]
    if len(day) == 4:
        day, year = year, day
    elif order == "mdy" and month.isdigit() and parts["mark"] != ".":
        day, month = month, day
    hour = int(parts["hour"])
    if half := parts["early"] or parts["late"]:
        hour = hour % 12 + 12 * half.startswith(("p", "下"))
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month) + 1
        clock = hour, int(parts["minute"]), int(parts["seconds"] or 0)
        return datetime(int(year), number, int(day), *clock) if len(year) == 4 else None
    except ValueError:
        return None
