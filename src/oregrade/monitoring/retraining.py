"""When to retrain, on what, and whether the challenger goes live."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from oregrade.monitoring.alarms import Kind
from oregrade.monitoring.charts import Limits
from oregrade.monitoring.clock import DAY, YEAR
from oregrade.monitoring.correction import is_gross
from oregrade.samples import Floats, Indices

FEWEST_ASSAYS = 20  # to calibrate and to set limits
TRAINING = (60, 30 * DAY)  # the latest assays: at least so many, over at least so long
SHADOW = (10, 3 * DAY)
REST = (10, 7 * DAY)  # between one challenger's training and the next
MOST_ASSAYS = 2000
FOLDS, BLOCKS = 5, 20


class Model(Protocol):
    def predict(self, X: Floats, /) -> Floats: ...


Fit = Callable[[Floats, Floats, Indices], Model]  # readings, assays, and blocks to tune on


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: Floats  # each assay's grade from a model that saw none of its stretch of time
    limits: Limits
    floor: float  # zero, unless the assays can be negative


def is_due(alarms: Collection[Kind], assays: int, elapsed: float) -> bool:
    """Given the standing alarms, and the assays and time since the last training."""
    return bool(alarms) and assays >= REST[0] and elapsed >= REST[1]


def training_count(times: Floats) -> int:
    """How many of the latest assays to train on. Older ones describe another instrument."""
    return min(max(TRAINING[0], int(np.sum(times > times[-1] - TRAINING[1]))), MOST_ASSAYS)


def has_shadowed(assays: int, elapsed: float) -> bool:
    """Whether a challenger has run beside the live calibration for long enough to be judged."""
    return assays >= SHADOW[0] and elapsed >= SHADOW[1]


def goes_live(live: Floats, challenger: Floats) -> bool:
    """From both calibrations' errors on the assays that came after the training."""
    # Absolute errors, so that one slip in the laboratory cannot decide.
    return bool(np.abs(challenger).sum() < np.abs(live).sum())


def train(fit: Fit, X: Floats, y: Floats, times: Floats) -> Trained:
    """Fit in time order. Gross errors would spoil both model and limits, and are left out."""
    kept = np.ones(len(y), dtype=bool)
    place = np.arange(len(y))
    blocks, folds = place * BLOCKS // len(y), place * FOLDS // len(y)

    def hold_out() -> Floats:
        grades = np.empty(len(y))
        for fold in range(FOLDS):
            rows = kept & (folds != fold)
            grades[folds == fold] = fit(X[rows], y[rows], blocks[rows]).predict(X[folds == fold])
        return grades

    held_out = hold_out()
    if (slips := is_gross(y - held_out)).any():
        kept = ~slips
        held_out = hold_out()
    assays_a_year = (len(y) - 1) * YEAR / max(np.ptp(times), 1)
    limits = Limits.fit((y - held_out)[kept], y[kept], assays_a_year)
    return Trained(
        fit(X[kept], y[kept], blocks[kept]), held_out, limits, 0 if y.min() >= 0 else -np.inf
    )
