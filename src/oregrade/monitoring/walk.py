"""One stream's history, lived through in order with only what was known at each moment."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oregrade.errors import InputError
from oregrade.monitoring.alarms import Alarm
from oregrade.monitoring.charts import Limits
from oregrade.monitoring.clock import DAY, MINUTE
from oregrade.monitoring.inputs import Habits, frozen_alarm, stale_alarm, stuck
from oregrade.monitoring.keeper import Decision, Keeper
from oregrade.monitoring.pairing import Assay, Pair, Timing, pair
from oregrade.monitoring.retraining import FEWEST_ASSAYS
from oregrade.monitoring.sensor import Sensor
from oregrade.monitoring.versions import Entry
from oregrade.samples import Floats, Mask

POLICIES = ("frozen", "last_assay", "assays_only", "corrected", "maintained")
REACH = 0.6  # of the usual spacing: a little over half, for readings that come unevenly
LEAST_TOLERANCE = 15 * MINUTE


class TooShort(InputError):
    """A stream has too little history to replay."""


@dataclass(frozen=True)
class Moment:
    """The policy's state just after an assay."""

    time: float
    cusum: float  # as shares of their limits
    ewma: float
    bias: float
    gain: float
    sensor_weight: float


@dataclass(frozen=True)
class Walk:
    times: Floats  # of the readings
    start: float  # the end of the warm-up
    grades: dict[str, Floats]  # by policy; NaN in the warm-up and for an unusable reading
    usable: Mask
    pairs: list[Pair]  # every result, amended ones included, in the order of becoming known
    alarms: list[Alarm]
    decisions: list[Decision]
    moments: list[Moment]
    limits: Limits  # of the first calibration


def walk(times: Floats, sensor: Sensor, assays: Sequence[Assay], lag: float, start: float) -> Walk:
    warm, readings = int(times.searchsorted(start)), sensor.readings
    habits = Habits.fit(times[:warm], readings[:warm])
    still, frozen = stuck(readings, habits)
    usable = sensor.valid & ~frozen & habits.is_plausible(readings)
    spacing = float(np.median(np.diff(np.unique(times[:warm]))))
    timing = Timing(lag, spacing, max(REACH * spacing, LEAST_TOLERANCE))
    pairs = [pair(assay, times, usable, timing) for assay in assays]
    pairs.sort(key=lambda p: (math.inf, 0) if math.isnan(p.time) else (p.known, p.time))
    dated = [p for p in pairs if not math.isnan(p.time)]
    past = [p for p in dated if p.known <= start]
    _check_warm_up(past)

    keeper = Keeper(sensor.fit, sensor.names, [Entry(p, readings[p.rows]) for p in past], start)
    first = keeper.live.trained
    grades = {name: np.full(len(times), np.nan) for name in POLICIES}
    events: list[tuple[float, Pair | Floats | None]] = [(p.known, p) for p in dated[len(past) :]]
    events += _days(times[usable], readings[usable], times[0], start)
    alarms, moments, done = _reading_alarms(times, usable, still, sensor, habits, warm), [], warm
    for now, event in sorted([*events, (math.inf, None)], key=lambda event: event[0]):
        until = max(int(times.searchsorted(now)), done)
        if len(rows := done + np.flatnonzero(usable[done:until])):
            grades["corrected"][rows], grades["maintained"][rows] = keeper.grade(readings[rows])
            grades["last_assay"][rows] = keeper.last_assay
            grades["assays_only"][rows] = keeper.expected
        done = until
        if isinstance(event, Pair):
            alarms += keeper.hear_assay(Entry(event, readings[event.rows]))
            moments.append(_moment(now, keeper))
        elif event is not None:
            alarms += keeper.hear_day(now, event)
    if len(rows := warm + np.flatnonzero(usable[warm:])):
        grades["frozen"][rows] = np.maximum(first.model.predict(readings[rows]), first.floor)
    alarms.sort(key=lambda alarm: alarm.time)
    return Walk(
        times, start, grades, usable, pairs, alarms, keeper.decisions, moments, first.limits
    )


def _moment(now: float, keeper: Keeper) -> Moment:
    live = keeper.live
    levels = keeper.chart.levels(live.trained.limits)
    return Moment(now, levels["cusum"], levels["ewma"], live.bias, live.gain, keeper.sensor_weight)


def _check_warm_up(past: Sequence[Pair]) -> None:
    standing = {p.assay.sample: p for p in past}.values()
    values = [p.assay.value for p in standing if not p.reason]
    if len(values) < FEWEST_ASSAYS:
        reasons = Counter(p.reason for p in standing if p.reason).most_common(1)
        why = "".join(f" Another {count} are unpaired: {reason}." for reason, count in reasons)
        raise TooShort(
            f"the warm-up has {len(values)} assays that pair with a reading, and {FEWEST_ASSAYS} "
            f"are needed.{why} Lengthen --warm-up, or check --lag, --assay-delay and the clocks."
        )
    if min(values) == max(values):
        raise TooShort(f"every assay in the warm-up is {values[0]:g}. Lengthen --warm-up.")


def _days(
    times: Floats, readings: Floats, first: float, start: float
) -> Iterator[tuple[float, Floats]]:
    """Each day's end and medians, but for a day with too few readings to be compared."""
    days, firsts, counts = np.unique((times - first) // DAY, return_index=True, return_counts=True)
    ends = first + (days + 1) * DAY
    usual = np.median(counts[ends <= max(start, ends[0])])
    for end, row, count in zip(ends.tolist(), firsts, counts, strict=True):
        if count > usual / 2:
            yield end, np.median(readings[row : row + count], axis=0)


def _reading_alarms(
    times: Floats, usable: Mask, still: Mask, sensor: Sensor, habits: Habits, warm: int
) -> list[Alarm]:
    begins = still[1:] & ~still[:-1]
    # One alarm covers inputs that stop together, though each has its own patience.
    alone = ~(still[1:] & still[:-1]).any(axis=1)
    alarms = [
        frozen_alarm(times[row + 1], [sensor.names[k] for k in np.flatnonzero(begins[row])])
        for row in np.flatnonzero(begins.any(axis=1) & alone)
    ]
    heard = np.append(times[usable], times[-1])
    gaps = np.flatnonzero((np.diff(heard) > habits.longest_gap) & (heard[:-1] >= times[warm - 1]))
    return alarms + [a for k in gaps if (a := stale_alarm(heard[k], heard[k + 1], habits))]
