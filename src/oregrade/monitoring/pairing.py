"""Which readings saw the ore that an assay describes."""

import math
from dataclasses import dataclass, field

import numpy as np

from oregrade.monitoring.clock import span_text
from oregrade.samples import Floats, Indices, Mask

COVERAGE = 0.75  # of a composite's window


@dataclass(frozen=True)
class Assay:
    """One result. A later result for the same `sample` amends it, and NaN withdraws it."""

    sample: str
    value: float
    start: float  # when the sample was cut, or a composite begun
    end: float  # equal to `start` for a spot sample
    reported: float
    fault: str = ""  # why the result cannot be used, whatever was read


@dataclass(frozen=True)
class Timing:
    """How one stream's sampler and sensor relate."""

    lag: float  # from the sampler to the sensor; negative if the sensor comes first
    spacing: float  # the usual time between readings
    tolerance: float  # the farthest that a reading can be from a spot sample


@dataclass(frozen=True)
class Pair:
    """An assay with its readings, or else with the reason that it has none."""

    assay: Assay
    time: float  # when the ore, or the middle of a composite, passed the sensor
    known: float  # from when it may affect a grade: reported, and after all of its own readings
    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    reason: str = ""


def pair(assay: Assay, times: Floats, usable: Mask, timing: Timing) -> Pair:
    """`times` ascend. No reading from `known` onwards can change the answer."""
    start, end = assay.start + timing.lag, assay.end + timing.lag
    if assay.fault or math.isnan(assay.value):
        rows, settled, reason = np.empty(0, np.intp), end, assay.fault or "it was withdrawn"
    elif end > start:
        rows, settled, reason = _composite(start, end, times, usable, timing.spacing)
    else:
        rows, settled, reason = _spot(start, times, usable, timing.tolerance)
    known = max(assay.reported, math.nextafter(settled, math.inf))
    return Pair(assay, (start + end) / 2, known, rows[:0] if reason else rows, reason)


def _spot(time: float, times: Floats, usable: Mask, reach: float) -> tuple[Indices, float, str]:
    near = np.arange(times.searchsorted(time - reach), times.searchsorted(time + reach, "right"))
    rows = near[usable[near]]
    if not len(rows):
        what = "only invalid or frozen readings" if len(near) else "no reading"
        return rows, time + reach, f"{what} within {span_text(reach)}"
    distances = np.abs(times[rows] - time)
    # Until as long has passed after the sample, a nearer reading could still come.
    return rows[distances == distances.min()], time + distances.min(), ""


def _composite(
    start: float, end: float, times: Floats, usable: Mask, spacing: float
) -> tuple[Indices, float, str]:
    inside = np.arange(times.searchsorted(start), times.searchsorted(end))
    rows = inside[usable[inside]]
    # A reading stands for at most the usual spacing, so a burst cannot make up for a gap.
    covered = np.minimum(np.diff(times[rows], append=end + spacing), spacing).sum()
    short = covered < COVERAGE * (end - start)
    reason = f"usable readings cover under {COVERAGE:.0%} of the composite" if short else ""
    return rows, math.nextafter(end, -math.inf), reason
