"""The nested cross-validation that chooses a model, and the fits that rank the sensors."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from oregrade.errors import InputError, suggestion
from oregrade.models.expected_grade import MODELS, ExpectedGrade
from oregrade.samples import Floats, Indices
from oregrade.sorting.choice import choose_model, choose_threshold
from oregrade.sorting.feed import Feed
from oregrade.sorting.rocks import Rocks
from oregrade.sorting.trial import Trial, deal, splits

FOLDS = 5
TREES, FOLD_TREES = 200, 64
MOST_TRAINING_ROCKS = 50_000  # more change a fit by less than its folds differ
MOST_THREADS = 8
MOST_PAIRED_SENSORS = 5
MOST_RANKED, MOST_RANKED_INPUTS = 20, 8

Progress = Callable[[int, int], None]  # fits done, and fits in all


@dataclass(frozen=True)
class Job:
    """One fit of every grade: on which features, without which folds, and with how many trees."""

    columns: tuple[int, ...]
    without: frozenset[int]
    trees: int


def candidates(model: str, width: int) -> list[str]:
    """The models to choose from, the prior first. One input leans to a plain threshold."""
    if model == "auto":
        return sorted(MODELS, key=lambda name: name != ("curve" if width == 1 else "blend"))
    if model not in MODELS:
        raise InputError(f"sort has no model '{model}'. {suggestion(model, ['auto', *MODELS])}")
    return [model]


def run_trial(
    rocks: Rocks, feed: Feed, model: str, seed: int, progress: Progress
) -> tuple[Trial, list[ExpectedGrade]]:
    """The held-out predictions, and the model of each grade fitted to all the rocks."""
    everything = tuple(range(rocks.responses.features.shape[1]))
    names = candidates(model, len(everything))
    folds = _folds(rocks, seed)
    numbers = np.unique(folds).tolist()
    sets = _sensor_sets(rocks)

    def job(columns: tuple[int, ...], *without: int) -> Job:
        is_lone = (
            columns != everything and sum(k < len(rocks.responses.inputs) for k in columns) == 1
        )
        return Job(columns, frozenset(without), 0 if is_lone else FOLD_TREES if without else TREES)

    # Leaving out folds j and k serves as an inner fit of both, which halves the work.
    jobs = [job(everything, *left) for n in range(3) for left in combinations(numbers, n)]
    jobs += [job(columns, fold) for columns in sets.values() for fold in numbers]
    done = _run(rocks, folds, list(dict.fromkeys(jobs)), seed, progress)

    def held_out(name: str, columns: tuple[int, ...] = everything, *unseen: int) -> Floats:
        predictions = np.full(rocks.assays.values.shape, np.nan)
        for fold in numbers:
            members = done[job(columns, fold, *unseen)][1][fold]
            predictions[(folds == fold) & rocks.responses.usable] = members @ MODELS[name]
        return predictions

    def choose(rows: Indices, *unseen: int) -> str:
        scores = {name: feed.aim.score(held_out(name, everything, *unseen)) for name in names}
        return choose_model(feed, scores, rows)

    nested = [held_out(choose(others, fold), everything, fold) for fold, others in splits(folds)]
    chosen = choose(np.arange(len(folds)))
    models = {name: held_out(name) for name in dict.fromkeys([chosen, *MODELS])}
    sensors = {
        name: held_out("blend" if job(columns, 0).trees else "curve", columns)
        for name, columns in sets.items()
    }
    sensors = _best(feed, sensors, MOST_RANKED if rocks.responses.sensors else MOST_RANKED_INPUTS)
    return Trial(rocks.assays, folds, np.array(nested), models, sensors), done[job(everything)][0]


def _folds(rocks: Rocks, seed: int) -> Indices:
    assays, usable = rocks.assays, rocks.responses.usable
    # Groups with no readable rock are dealt last, or one might make a fold by itself.
    readable = np.bincount(assays.groups, usable)[assays.groups] > 0
    richness = np.where(readable, assays.values[:, 0], -1)
    return deal(assays.groups, richness, min(FOLDS, len(set(assays.groups[usable]))), seed)


def _sensor_sets(rocks: Rocks) -> dict[str, tuple[int, ...]]:
    """Named sensors alone and in pairs, each with the categories; or else each input alone."""
    responses = rocks.responses
    count, width = len(responses.inputs), responses.features.shape[1]
    if not responses.sensors:
        return {spec.name: (k,) for k, spec in enumerate(responses.inputs) if width > 1}
    sensors = dict(responses.sensors)
    if others := set(range(count)).difference(*sensors.values()):
        sensors["other inputs"] = sorted(others)
    sizes = (1, 2) if len(sensors) <= MOST_PAIRED_SENSORS else (1,)
    sets = {
        " + ".join(names): (*sorted({k for n in names for k in sensors[n]}), *range(count, width))
        for size in sizes
        for names in combinations(sensors, size)
    }
    return {name: columns for name, columns in sets.items() if len(columns) < width}


def _best(feed: Feed, sensors: dict[str, Floats], most: int) -> dict[str, Floats]:
    def merit(name: str) -> float:
        scores = feed.aim.score(sensors[name])
        accept = scores >= choose_threshold(feed, scores, np.arange(len(scores)))
        return feed.merit(feed.product(accept)).sum()

    return {name: sensors[name] for name in sorted(sensors, key=merit, reverse=True)[:most]}


Fitted = tuple[list[ExpectedGrade], dict[int, Floats]]


def _run(
    rocks: Rocks, folds: Indices, jobs: Sequence[Job], seed: int, progress: Progress
) -> dict[Job, Fitted]:
    """Each job's members' predictions for the folds left out, or with none left out, its models."""
    responses, assays, usable = rocks.responses, rocks.assays, rocks.responses.usable
    shuffled = np.random.default_rng(seed).permutation(len(folds))

    def fit(job: Job, train: Indices, features: Floats) -> Fitted:
        features = features[:, list(job.columns)]
        models = [
            ExpectedGrade.fit(features[train], grade, assays.mass[train], job.trees, seed)
            for grade in assays.values[train].T
        ]
        tests = {f: features[(folds == f) & usable] for f in job.without}
        members = {f: np.stack([m.members(X) for m in models], axis=1) for f, X in tests.items()}
        return [] if job.without else models, members

    def fit_all(without: frozenset[int]) -> dict[Job, Fitted]:
        allowed = usable & ~np.isin(folds, list(without))
        train = np.sort(shuffled[allowed[shuffled]][:MOST_TRAINING_ROCKS])
        features = responses.features_learnt_from(train) if without else responses.features
        return {job: fit(job, train, features) for job in jobs if job.without == without}

    done: dict[Job, Fitted] = {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        for fitted in pool.map(fit_all, dict.fromkeys(job.without for job in jobs)):
            done |= fitted
            progress(len(done), len(jobs))
    return done
