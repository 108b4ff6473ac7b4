"""Predicting every sample from the others. Each step, tuning included, is fitted in the fold."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oregrade.calibration.domain import Domain
from oregrade.calibration.intervals import Interval
from oregrade.calibration.splits import Splits, tuning_groups
from oregrade.calibration.statistics import error_figures
from oregrade.calibration.task import Task
from oregrade.models.fitting import fit_clone
from oregrade.runtime.manifest import Contender
from oregrade.samples import Floats, Indices

MOST_DOMAIN_ROWS = 5000
FEWEST_FOR_INTERVAL = 2


@dataclass(frozen=True)
class Outcome:
    table: pl.DataFrame  # the first estimator's held-out predictions, a row for each of the task's
    comparison: list[Contender]
    domain: Domain
    interval: Interval


def cross_validate(
    task: Task, estimators: dict[str, Any], splits: Splits, seed: int, advance: Callable[[], None]
) -> Outcome:
    """Validate the first estimator in full, and the others on the same folds for comparison."""
    count = len(task.y)
    predicted = {name: np.full(count, np.nan) for name in estimators}
    seconds = dict.fromkeys(estimators, 0.0)
    distance, mean, stream_mean = np.full((3, count), np.nan)
    fold = np.full(count, -1)
    streams = task.readings.streams.gather(task.rows)
    for index, (train, test) in enumerate(splits.folds):
        X = task.features_learnt_from(train)
        groups = tuning_groups(task, train)
        for name, estimator in estimators.items():
            started = time.perf_counter()
            model = fit_clone(estimator, X[train], task.y[train], groups)
            seconds[name] += (time.perf_counter() - started) / len(splits.folds)
            predicted[name][test] = np.clip(model.predict(X[test]), *task.bounds)
            advance()
        distance[test] = _fit_domain(X, train, seed)(X[test])
        mean[test] = task.y[train].mean()
        stream_mean[test] = _stream_means(streams, task.y, train)[test]
        fold[test] = index

    domain = _fit_domain(task.X, np.arange(count), seed).limited_by(distance[fold >= 0])
    distance /= domain.limit
    grade = next(iter(predicted.values()))
    counted = task.measured & (fold >= 0)

    def interval_from(rows: np.ndarray) -> Interval:
        samples = len(np.unique(task.groups[rows]))
        return Interval.fit(grade[rows], distance[rows], task.y[rows], samples)

    # Coverage is held out too: a fold's interval comes from the errors of its training rows.
    half = np.full(count, np.nan)
    for train, test in splits.folds:
        if len(known := train[counted[train]]) >= FEWEST_FOR_INTERVAL:
            half[test] = interval_from(known)(grade[test], distance[test])
    interval = interval_from(counted)

    table = pl.DataFrame(
        {
            "row": task.rows,
            "id": task.readings.ids.gather(task.rows),
            "group": task.groups,
            "stream": streams,
            "order": task.readings.order[task.rows],
            "fold": fold,
            "assay": task.y,
            "measured": task.measured,
            "predicted": grade,
            "low": np.clip(grade - half, *task.bounds),
            "high": np.clip(grade + half, *task.bounds),
            "spread": np.maximum(interval(grade, distance), 1e-300),
            "distance": distance,
            "mean": mean,
            "stream_mean": stream_mean,
        },
        nan_to_null=True,
    )
    comparison = [
        Contender(
            model=name, seconds=seconds[name], **error_figures(values[counted], task.y[counted])
        )
        for name, values in predicted.items()
    ]
    return Outcome(table, comparison, domain, interval)


def _fit_domain(X: Floats, rows: Indices, seed: int) -> Domain:
    return Domain.fit(X[np.random.default_rng(seed).permutation(rows)[:MOST_DOMAIN_ROWS]], seed)


def _stream_means(streams: pl.Series, y: Floats, train: Indices) -> Floats:
    """For every row, the training mean of its stream, or of all if the stream is new."""
    codes = streams.rank("dense").to_numpy()
    tally = np.bincount(codes[train], minlength=codes.max() + 1)
    totals = np.bincount(codes[train], y[train], minlength=codes.max() + 1)
    return np.where(tally > 0, totals / np.maximum(tally, 1), y[train].mean())[codes]
