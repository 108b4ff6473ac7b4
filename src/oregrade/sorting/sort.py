"""From a test campaign to a rule, and from a rule to the same one on other terms."""

import hashlib

import numpy as np
from threadpoolctl import threadpool_limits

from oregrade.errors import InputError
from oregrade.runtime import archive
from oregrade.runtime.economics import Economics
from oregrade.runtime.rule import Rule
from oregrade.runtime.rule_manifest import RuleManifest, RuleSettings
from oregrade.sorting.appraisal import appraise
from oregrade.sorting.assays import ORE
from oregrade.sorting.choice import choose_threshold
from oregrade.sorting.feed import Feed
from oregrade.sorting.fitting import Progress, run_trial
from oregrade.sorting.graph import Sorter, with_terms
from oregrade.sorting.rocks import Rocks
from oregrade.sorting.studies import run_studies
from oregrade.sorting.trial import Trial


def make_rule(
    rocks: Rocks, settings: RuleSettings, economics: Economics, studies: bool, progress: Progress
) -> Rule:
    responses, assays, seed = rocks.responses, rocks.assays, settings.seed
    feed = Feed.of(assays, settings, economics)
    _require_two_classes(rocks.sources[-1], feed, settings)
    with threadpool_limits(1):  # the fits themselves run side by side
        trial, models = run_trial(rocks, feed, settings.model, seed, progress)
        sorter = Sorter.of(rocks, models, next(iter(trial.models)), trial.folds, seed)
        measured = np.c_[responses.features, assays.values, assays.mass].astype("<f8")
        manifest = RuleManifest(
            sources=rocks.sources,
            data_hash=hashlib.sha256(measured.tobytes()).hexdigest(),
            rocks=len(assays.mass),
            groups=assays.groups.max() + 1,
            id_column=rocks.id_column,
            inputs=responses.inputs,
            categories=responses.categories,
            silence_is_usual=responses.silence_is_usual,
            grades=list(assays.grades),
            model=sorter.name,
            aim=feed.aim.kind,
            threshold=_threshold(trial, feed),
            settings=settings,
            economics=economics,
            outcome=appraise(trial, feed, seed),
            studies=run_studies(rocks, feed, seed) if studies else None,
            notes=rocks.notes,
        )
    graph = with_terms(sorter.to_graph(), feed.aim, manifest.threshold)
    rule = Rule(
        manifest, {archive.GRAPH: graph, archive.HELD_OUT: archive.as_parquet(trial.to_table())}
    )
    sorter.check(rule, feed.aim, responses.features[responses.usable])
    return rule


def revalue(rule: Rule, cutoff: float | None, economics: Economics) -> Rule:
    """The model stays. Its threshold and its verdict are found again, from the kept predictions."""
    trial, settings = Trial.of(rule), rule.manifest.settings
    if cutoff not in (None, settings.cutoff):
        if rule.manifest.grades[-1].name == ORE:
            raise InputError(
                "--cutoff cannot change in a rule that learnt which rocks are ore from a label. "
                "Run sort on the rocks, with --grade."
            )
        settings = settings.model_copy(update={"cutoff": cutoff})
    feed = Feed.of(trial.assays, settings, economics)
    _require_two_classes(rule.manifest.sources[-1], feed, settings)
    with threadpool_limits(1):
        outcome = appraise(trial, feed, settings.seed)
    changes = {"settings": settings, "economics": economics, "aim": feed.aim.kind}
    manifest = rule.manifest.model_copy(
        update=changes | {"threshold": _threshold(trial, feed), "outcome": outcome}
    )
    graph = with_terms(rule.graph, feed.aim, manifest.threshold)
    return Rule(manifest, {**rule.parts, archive.GRAPH: graph})


def _threshold(trial: Trial, feed: Feed) -> float:
    return choose_threshold(feed, feed.aim.score(trial.predictions), np.arange(len(trial.folds)))


def _require_two_classes(source: str, feed: Feed, settings: RuleSettings) -> None:
    """Prices at which every rock pays, or none does, are no fault: they have a verdict."""
    ore, assays = feed.ore.rocks, feed.assays
    grade, name = assays.values[:, 0], assays.grades[0].name
    if (settings.label or settings.cutoff is not None) and (ore.all() or not ore.any()):
        span = f" {name} runs from {grade.min():g} to {grade.max():g}." * bool(settings.grade)
        raise InputError(
            f"{source} has a single class: {'every' if ore.all() else 'no'} rock is ore "
            f"({feed.ore.words}).{span} Sorting needs both ore and waste: check --cutoff and "
            "--label, or test more rocks."
        )
    if not np.ptp(assays.values, axis=0).any():
        raise InputError(
            f"{source} has a single class: every rock's {name} is {grade[0]:g}. "
            "Sorting needs both ore and waste."
        )
