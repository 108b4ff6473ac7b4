"""Faults that show in the readings, with no need of an assay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from oregrade.errors import listing
from oregrade.monitoring.alarms import Alarm, allowance, what_to_check
from oregrade.monitoring.charts import persistence
from oregrade.monitoring.clock import DAY, YEAR, span_text
from oregrade.samples import Floats, Indices, Mask

PATIENCE = 3  # times as long as was usual
FEWEST_REPEATS = 5
WILD = 30  # times the usual range
FEWEST_DAYS = 5
USUAL = 0.99  # the quantile of gaps that counts as usual, so that one shutdown does not


@dataclass(frozen=True)
class Habits:
    """How a healthy stream's readings come. An export that holds values repeats them by habit."""

    longest_gap: float
    most_repeats: Indices  # for each input, as are the bounds
    lowest: Floats
    highest: Floats

    @classmethod
    def fit(cls, times: Floats, readings: Floats) -> Self:
        gaps = np.diff(np.unique(times))
        most = np.maximum(PATIENCE * (repeats(readings).max(axis=0) + 1), FEWEST_REPEATS)
        gap = PATIENCE * float(np.quantile(gaps, USUAL, method="lower"))
        low, high = np.quantile(np.nan_to_num(readings), [0.05, 0.95], axis=0)
        reach = np.where(high > low, WILD * (high - low), np.inf)
        # An input that keeps well clear of zero is dead when it nears it.
        lowest = np.where(low > high / 3, low / 10, low - reach)
        return cls(gap, most, lowest, high + np.maximum(reach, WILD * np.abs(high)))

    def is_plausible(self, readings: Floats) -> Mask:
        """False for a dead channel or a code such as -9999, which no ore or drift would give."""
        return np.asarray(((readings >= self.lowest) & (readings <= self.highest)).all(axis=1))


def repeats(readings: Floats) -> Indices:
    """For each cell, how many readings running have had its value before it."""
    rows = np.arange(len(readings))[:, None]
    changed = np.ones(readings.shape, dtype=bool)
    changed[1:] = readings[1:] != readings[:-1]
    return rows - np.maximum.accumulate(rows * changed, axis=0)


def stuck(readings: Floats, habits: Habits) -> tuple[Mask, Mask]:
    """The cells that have been still too long, and the readings that are frozen whole.

    To judge the newest reading, the last `habits.most_repeats.max() + 1` are enough.
    """
    counts = repeats(readings)
    return counts >= habits.most_repeats, counts.min(axis=1) >= habits.most_repeats.min()


def frozen_alarm(time: float, names: Sequence[str]) -> Alarm:
    return Alarm(
        time,
        "frozen",
        f"No change for much longer than usual in {listing(names, 4)}. Check that the instrument "
        "is measuring, and that the historian or export is not repeating its last value.",
    )


def stale_alarm(last: float, now: float, habits: Habits) -> Alarm | None:
    """`last` is the time of the latest usable reading."""
    if now - last <= habits.longest_gap:
        return None
    return Alarm(
        last + habits.longest_gap,
        "stale",
        f"No usable reading for {span_text(habits.longest_gap)}. Check that the stream is running, "
        "and then the instrument and its link.",
    )


@dataclass(frozen=True)
class Band:
    """Where each input's daily median lies while neither ore nor instrument changes."""

    centre: Floats
    half: Floats

    @classmethod
    def fit(cls, days: Floats) -> Self:
        """From the daily medians of a healthy period, as (days, inputs)."""
        count, width = days.shape
        if count < FEWEST_DAYS:
            return cls(np.zeros(width), np.full(width, np.inf))
        carried = np.array([persistence(column) for column in days.T])
        independent = np.maximum(count * (1 - carried**2) / (1 + carried**2), 3)
        reach = -stdtrit(independent - 1, allowance("input drift", YEAR / DAY) / (2 * width))
        half = reach * days.std(axis=0, ddof=1) * np.sqrt(1 + 1 / independent)
        return cls(days.mean(axis=0), np.where(np.ptp(days, axis=0) > 0, half, np.inf))

    def levels(self, day: Floats) -> Floats:
        """One day's medians as signed shares of the way to the limits."""
        return (day - self.centre) / self.half


def drift_message(levels: Floats, names: Sequence[str]) -> str:
    moved = [k for k in np.argsort(-np.abs(levels)) if abs(levels[k]) > 1]
    ways = listing((f"{names[k]} is {'high' if levels[k] > 0 else 'low'}" for k in moved), 4)
    return f"Over the last day, {ways}. {what_to_check(True)}"
