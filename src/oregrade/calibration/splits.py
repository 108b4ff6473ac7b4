"""The outer folds, from which every reported error comes."""

from dataclasses import dataclass

import numpy as np

from oregrade.calibration.groups import label_codes, merge
from oregrade.calibration.task import Task
from oregrade.errors import InputError
from oregrade.runtime.manifest import Settings
from oregrade.samples import Floats, Indices

MANY_ROWS = 300  # past this, five folds train on enough
FIRST_SHARE = 0.4  # of the samples, which only ever train when walking forward
WALKS = 6
INNER_BLOCKS = 20
FEWEST_BLOCKS = 5  # a few dates are too few to tune on
FEWEST_TO_TRAIN = 4
Folds = list[tuple[Indices, Indices]]  # (train, test)


@dataclass(frozen=True)
class Splits:
    rounds: list[Folds]  # each predicts a row at most once
    method: str


def outer_splits(task: Task, settings: Settings) -> Splits:
    if task.readings.timed:
        if settings.repeats > 1:
            raise InputError("Time gives only one order to walk in. Leave out --repeats or --time.")
        return _walk_forward(task, settings.folds or WALKS)
    count = min(task.samples, settings.folds or (10 if len(task.y) <= MANY_ROWS else 5))
    # Samples are dealt out stream by stream, so that every fold sees every stream.
    stream = np.empty(task.samples, dtype=np.intp)
    stream[task.groups] = label_codes(task.readings.streams.replace("", "all"))[task.rows]
    rng = np.random.default_rng(settings.seed)
    rounds = []
    for _ in range(settings.repeats):
        dealt = np.lexsort((rng.permutation(task.samples), stream))
        fold = (np.argsort(dealt) % count)[task.groups]
        rounds.append(
            [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
        )
    repeated = f"{settings.repeats} x " * (settings.repeats > 1)
    return Splits(rounds, f"{repeated}{count}-fold cross-validation, by sample")


def tuning_groups(task: Task, rows: Indices) -> Indices:
    """What a model's own tuning holds out together: samples or, in a series, stretches of time."""
    groups = task.groups[rows]
    if not task.readings.timed:
        return groups
    first, _ = _spans(task)
    starts = first[groups]
    edges = np.quantile(starts, np.linspace(0, 1, INNER_BLOCKS + 1)[1:-1])
    blocks = merge([np.searchsorted(edges, starts)])
    return blocks if blocks.max() + 1 >= FEWEST_BLOCKS else groups


def _walk_forward(task: Task, steps: int) -> Splits:
    first, last = _spans(task)
    earliest = max(int(FIRST_SHARE * task.samples), FEWEST_TO_TRAIN)
    starts = np.unique(np.sort(first)[np.linspace(earliest, task.samples, steps, False, dtype=int)])
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        past = last < start
        if past.sum() >= FEWEST_TO_TRAIN and np.ptp(task.y[past[task.groups]]) > 0:
            ahead = (first >= start) & (first < end)
            folds.append((np.flatnonzero(past[task.groups]), np.flatnonzero(ahead[task.groups])))
    if sum(task.measured[test].sum() for _, test in folds) < 2:
        raise InputError(
            f"{task.readings.source}: cannot walk forward for {task.name}, because too few samples "
            "end before later ones begin. Check that --time varies, and that no id or --group "
            "spans the whole period."
        )
    return Splits([folds], f"walking forward in {len(folds)} steps, each trained on its past alone")


def _spans(task: Task) -> tuple[Floats, Floats]:
    """When each sample was first and last read."""
    order = task.readings.order[task.rows]
    first, last = np.full(task.samples, np.inf), np.full(task.samples, -np.inf)
    np.minimum.at(first, task.groups, order)
    np.maximum.at(last, task.groups, order)
    return first, last
