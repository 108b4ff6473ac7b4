"""Whether sorting beats the best that can be done without a sorter."""

from dataclasses import dataclass

import numpy as np

from oregrade.runtime.rule_manifest import Range, Verdict
from oregrade.samples import Floats, Mask
from oregrade.sorting.bootstrap import Bootstrap
from oregrade.sorting.curves import roc
from oregrade.sorting.feed import MASS, Feed

NO_SORTING, ALL_TO_WASTE = "sending everything to the plant", "sending everything to waste"
NEAR = 0.02  # a difference in value of this share is too small to matter
CHANCE = 1.645  # standard errors of an AUC, one-sided


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    alternative: str
    advantage: float
    interval: Range


def alternatives(feed: Feed) -> dict[str, Floats]:
    """The products that need no sensor and break no constraint. Waste is always a way out."""
    terms = feed.economics
    blind = {NO_SORTING: feed.total}
    if terms.max_mass_pull is not None:
        words = f"sending {terms.max_mass_pull:.0%} of the feed to the plant unsorted"
        blind[words] = terms.max_mass_pull * feed.total
    if terms.fines.share:
        blind["sending the fines alone to the plant"] = feed.fines
        blind["screening the fines out to waste"] = feed.rocks
    allowed = {name: product for name, product in blind.items() if all(feed.met(product).values())}
    return allowed | {ALL_TO_WASTE: np.zeros_like(feed.total)}


def judge(feed: Feed, scores: Floats, accept: Mask, bootstrap: Bootstrap) -> Judgement:
    product, mass = feed.product(accept), feed.total[MASS]
    others = {
        name: bootstrap.ratio(feed.worth(other, sorter=False), mass)
        for name, other in alternatives(feed).items()
    }
    alternative = max(others, key=lambda name: others[name][0])
    gains = bootstrap.ratio(feed.worth(product), mass) - np.max(list(others.values()), axis=0)
    gains[np.abs(gains) < 1e-12 * np.abs(feed.worth(feed.total)).sum()] = 0  # rounding
    low, high = bootstrap.interval(gains)

    def found(verdict: Verdict, reason: str) -> Judgement:
        return Judgement(verdict, reason, alternative, float(gains[0]), (low, high))

    terms = feed.economics
    if feed.aim.kind == "specification" and terms.min_product_grade and NO_SORTING in others:
        return found("do not sort", "The feed already meets the specification.")
    broken = [name for name, met in feed.met(product).items() if not met]
    slacks = feed.slacks(product)
    if any(bootstrap.interval(bootstrap.ratio(slacks[name], mass))[1] < 0 for name in broken):
        return found("do not sort", "No threshold meets the constraints.")
    if low > 0 and broken:
        return found("inconclusive", "The sensors work, but the constraints were narrowly missed.")
    if low > 0:
        return found("sort", "Sorting does better throughout the interval.")
    if gains[0] <= 0 and _is_chance(scores, feed.ore.rocks):
        return found("do not sort", "The sensors tell ore from waste no better than chance.")
    if high <= NEAR * abs(others[alternative][0]):
        return found(
            "do not sort", "Even at the top of the interval, sorting gains nothing of note."
        )
    return found("inconclusive", "These rocks cannot show whether sorting gains. Test more.")


def _is_chance(scores: Floats, ore: Mask) -> bool:
    """The Mann-Whitney test, which an AUC is."""
    if (curve := roc(scores, ore)) is None:
        return False
    return curve.auc < 0.5 + CHANCE * np.sqrt((len(ore) + 1) / (12 * ore.sum() * (~ore).sum()))
