"""Durations, and the site's clock."""

import re
from zoneinfo import available_timezones

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.errors import InputError, suggestion
from oregrade.samples import Floats

MINUTE, HOUR, DAY = 60.0, 3600.0, 86_400.0
YEAR = 365.25 * DAY
LONGEST = 20 * YEAR
_UNITS = {
    "w|weeks?": 7 * DAY,
    "d|days?": DAY,
    "h|hrs?|hours?": HOUR,
    "m|mins?|minutes?": MINUTE,
    "s|secs?|seconds?": 1.0,
}
_PART = re.compile(rf"(\d+(?:\.\d+)?) *(?:{'|'.join(f'({u})' for u in _UNITS)})(?![a-z]) *")


def duration(text: str, flag: str, signed: bool = False) -> float:
    """The seconds in a text such as `2h`, `30 days` or `1h30m`."""
    typed = str(text).strip().lower()
    sign, typed = (-1, typed[1:]) if signed and typed.startswith("-") else (1, typed)
    if typed != "0" and (not typed or _PART.sub("", typed)):
        raise InputError(f"Cannot read {flag} {text}. Write it as in 45m, 2h, 1h30m or 30d.")
    seconds = sum(
        float(number) * size
        for number, *units in _PART.findall(typed)
        for unit, size in zip(units, _UNITS.values(), strict=True)
        if unit
    )
    if seconds > LONGEST:
        raise InputError(f"{flag} {text} is over the limit of {LONGEST / YEAR:g} years.")
    return sign * seconds


def span_text(seconds: float) -> str:
    """A duration in the largest unit that it holds twice."""
    units = ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes"))
    size, name = next((unit for unit in units if seconds >= 2 * unit[0]), (1, "seconds"))
    return f"{round(seconds / size, 1):g} {name}"


def zone_named(name: str) -> str:
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    if name.lower() not in zones:
        raise InputError(
            f"There is no time zone '{name}'. Name a region and city, as in Australia/Perth. "
            + suggestion(name, zones.values())
        )
    return zones[name.lower()]


def to_instants(clock: NDArray[np.datetime64], zone: str, logged: bool = False) -> Floats:
    """Times on the site's clock as instants, with NaN for one that names no single instant.

    When clocks go back, an hour comes twice. `logged` times are in the order in which they
    happened, so there the second pass starts where the clock fails to advance.
    """
    series = pl.Series(clock.astype("datetime64[us]"))
    first, second = (
        series.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        .dt.epoch("us")
        .to_numpy()
        / 1e6
        for which in ("earliest", "latest")
    )
    instants = np.where(first == second, first, np.nan)
    twice = np.flatnonzero(first < second)
    if logged:
        for rows in np.split(twice, np.flatnonzero(np.abs(np.diff(first[twice])) > DAY) + 1):
            turns = np.flatnonzero(np.diff(first[rows]) <= 0) + 1
            if len(turns) == 1:
                instants[rows] = np.r_[first[rows[: turns[0]]], second[rows[turns[0] :]]]
    return instants


def to_clock(instants: Floats, zone: str) -> pl.Series:
    """Instants as the site's clock showed them."""
    microseconds = pl.Series(np.round(instants * 1e6), nan_to_null=True).cast(pl.Int64)
    zoned = microseconds.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    return zoned.dt.replace_time_zone(None)
