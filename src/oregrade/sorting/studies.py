"""The published methods, run on a campaign's own rocks for comparison."""

import numpy as np

from oregrade.runtime.rule_manifest import Studies
from oregrade.samples import Floats, Indices
from oregrade.sorting.classifiers import compare_classifiers, paper_features
from oregrade.sorting.feed import Feed
from oregrade.sorting.rocks import Rocks
from oregrade.sorting.single_response import QUARTERS, compare_thresholds
from oregrade.sorting.trial import deal

MOST_ROCKS = 2000  # the support vector machines' time grows with the square of this


def run_studies(rocks: Rocks, feed: Feed, seed: int) -> Studies | None:
    """None unless there is both ore and waste."""
    responses, assays = rocks.responses, rocks.assays
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(responses.usable))
    rows = np.sort(drawn[:MOST_ROCKS])
    ore, grade, groups = feed.ore.rocks[rows], assays.values[rows, 0], assays.groups[rows]
    if ore.all() or not ore.any() or len(set(groups)) < QUARTERS:
        return None
    names = [spec.name for spec in responses.inputs]
    # Where no one grade says what is ore, the line is fitted to the class itself.
    cutoff = feed.ore.cutoff
    fitted, target = (ore.astype(float), 0.5) if cutoff is None else (grade, cutoff)
    quarters, truth = deal(groups, grade, QUARTERS, seed), (ore, grade, assays.mass[rows])
    singles = [
        compare_thresholds(name, responses.features[rows, k], fitted, target, truth, quarters)
        for k, name in enumerate(names)
    ]

    def prepare(train: Indices) -> Floats:
        features = responses.features_learnt_from(rows[train])[rows]
        return paper_features(features, names, responses.categories, train)

    return Studies(
        ore=feed.ore.words,
        rocks=len(rows),
        responses=sorted(singles, key=lambda single: -single.auc),
        classifiers=compare_classifiers(prepare, ore, groups, seed),
    )
