"""Predicting every sample from the others. Each step, tuning included, is fitted in the fold."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oregrade.calibration.colour_domain import faintness
from oregrade.calibration.domain import Distance
from oregrade.calibration.intervals import Interval
from oregrade.calibration.networks import SharedNetwork
from oregrade.calibration.splits import Folds, Splits, tuning_groups
from oregrade.calibration.statistics import error_figures
from oregrade.calibration.task import Task
from oregrade.calibration.totals import keeping_totals
from oregrade.models.fitting import fit_clone, summary_of
from oregrade.runtime.manifest import Contender, Total
from oregrade.samples import Floats, Indices

FEWEST_FOR_INTERVAL = 2
DETAILS = ("nodes", "output norm", "components")


@dataclass(frozen=True)
class Outcome:
    table: pl.DataFrame  # the first estimator's held-out predictions, by round and row
    comparison: list[Contender]
    domain: Distance
    interval: Interval


class Trial:
    """One estimator's held-out predictions, as (rounds, rows), and what its fits were like."""

    def __init__(self, estimator: Any, shape: tuple[int, int]) -> None:
        self.estimator = estimator
        self.predicted = np.full(shape, np.nan)
        self.records: dict[str, list[Any]] = defaultdict(list)

    def fit(self, X: Floats, y: Floats, groups: Indices) -> Any:
        started = time.perf_counter()
        model = fit_clone(self.estimator, X, y, groups)
        self.records["seconds"].append(time.perf_counter() - started)
        for name, value in summary_of(model).items():
            if name in DETAILS:
                self.records[name].append(value)
        return model

    def result(self, name: str, y: Floats, counted: np.ndarray) -> Contender:
        means = {key: float(np.mean(values)) for key, values in self.records.items()}
        figures = error_figures(self.predicted[counted], y[counted])
        return Contender(model=name, seconds=means.pop("seconds"), details=means, **figures)


@dataclass(frozen=True)
class HeldOut:
    trials: dict[str, Trial]
    domain: Distance
    parts: Floats  # of each reading's distance, as (rounds, rows, parts)


def hold_out(
    task: Task, estimators: dict[str, Any], splits: Splits, seed: int, advance: Callable[[], None]
) -> HeldOut:
    """Every estimator's predictions, on the same folds."""
    sensing, shape = task.readings.sensing, (len(splits.rounds), len(task.y))
    trials = {name: Trial(estimator, shape) for name, estimator in estimators.items()}
    domain = sensing.fit_domain(task.features(), seed)
    parts = np.full((*shape, np.size(domain.limit)), np.nan)
    for index, folds in enumerate(splits.rounds):
        for train, test in folds:
            X = task.features(learnt_from=train)
            known, unknown, groups = X[train], X[test], tuning_groups(task, train)
            for trial in trials.values():
                if isinstance(trial.estimator, SharedNetwork):
                    trial.records["seconds"] = trial.estimator.seconds
                    grades = trial.estimator.held_out(task, index, test)
                else:
                    grades = trial.fit(known, task.y[train], groups).predict(unknown)
                trial.predicted[index, test] = np.clip(grades, *task.bounds)
                advance()
            parts[index, test] = sensing.fit_domain(known, seed).parts(unknown)
    return HeldOut(trials, domain, parts)


def keep_total(held_out: Mapping[str, HeldOut], total: Total) -> None:
    """Scale the parts' predictions as a calibration would: its own models', then each rival's."""
    lineups = [[*held_out[name].trials.items()] for name in total.targets]
    rivals = [dict(lineup[1:]) for lineup in lineups]
    teams = [[lineup[0][1] for lineup in lineups]]
    teams += [[r[model] for r in rivals] for model in rivals[0] if all(model in r for r in rivals)]
    for team in teams:
        grades = {name: trial.predicted for name, trial in zip(total.targets, team, strict=True)}
        for trial, kept in zip(team, keeping_totals(grades, [total]).values(), strict=True):
            trial.predicted = kept


def judge(task: Task, splits: Splits, held_out: HeldOut) -> Outcome:
    """Validate the first estimator in full, and the others for comparison."""
    trials = held_out.trials
    grade = next(iter(trials.values())).predicted
    tested = ~np.isnan(grade)
    domain = held_out.domain.limited_by(held_out.parts[tested])
    parts = held_out.parts / domain.limit
    y, counted = np.broadcast_to(task.y, grade.shape), tested & task.measured
    samples = len(np.unique(task.groups[counted[0]]))
    faint = np.broadcast_to(faintness(domain, task.features()), grade.shape)
    distance = parts.max(axis=2)
    interval = Interval.fit(grade[counted], distance[counted], y[counted], samples, faint[counted])
    tables = [
        _table(task, folds, grade[index], parts[index], faint[0], interval).with_columns(
            round=index
        )
        for index, folds in enumerate(splits.rounds)
    ]
    comparison = [trial.result(name, y, counted) for name, trial in trials.items()]
    return Outcome(pl.concat(tables), comparison, domain, interval)


def _table(
    task: Task, folds: Folds, grade: Floats, parts: Floats, faint: Floats, interval: Interval
) -> pl.DataFrame:
    distance = parts.max(axis=1)
    counted = task.measured & ~np.isnan(grade)
    streams = task.readings.streams.gather(task.rows)
    half, mean, stream_mean = np.full((3, len(grade)), np.nan)
    fold = np.full(len(grade), -1)
    for index, (train, test) in enumerate(folds):
        fold[test] = index
        mean[test] = task.y[train].mean()
        stream_mean[test] = _stream_means(streams, task.y, train)[test]
        # Coverage is held out too: a fold's interval comes from the errors of its training rows.
        if len(known := train[counted[train]]) >= FEWEST_FOR_INTERVAL:
            samples = len(np.unique(task.groups[known]))
            earlier = Interval.fit(
                grade[known], distance[known], task.y[known], samples, faint[known]
            )
            half[test] = earlier(grade[test], distance[test], faint[test])
    columns = {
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
        "spread": np.maximum(interval(grade, distance, faint), 1e-300),
        "distance": distance,
        "mean": mean,
        "stream_mean": stream_mean,
    }
    if parts.shape[1] == 2:
        columns |= {"t2": parts[:, 0] ** 2, "q": parts[:, 1] ** 2}
    return pl.DataFrame(columns, nan_to_null=True)


def _stream_means(streams: pl.Series, y: Floats, train: Indices) -> Floats:
    """For every row, the training mean of its stream, or of all if the stream is new."""
    codes = streams.rank("dense").to_numpy()
    tally = np.bincount(codes[train], minlength=codes.max() + 1)
    totals = np.bincount(codes[train], y[train], minlength=codes.max() + 1)
    return np.where(tally > 0, totals / np.maximum(tally, 1), y[train].mean())[codes]
