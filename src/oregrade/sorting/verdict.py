"""Whether sorting beats the best that can be done without a sorter."""

from dataclasses import dataclass

import numpy as np

from oregrade.runtime.rule_manifest import Range, Verdict
from oregrade.samples import Floats, Mask
from oregrade.sorting.balance import Curve
from oregrade.sorting.bootstrap import Bootstrap
from oregrade.sorting.curves import roc
from oregrade.sorting.feed import GAIN, MASS, METAL, Feed

NO_SORTING, ALL_TO_WASTE = "sending everything to the plant", "sending everything to waste"
NEAR = 0.02  # a difference in value of this share is too small to matter
CHANCE = 1.645  # standard errors of an AUC, one-sided
FEWEST_OF_A_CLASS = 5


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
    # With no price or cut-off, gains count from the feed's own grade, which each resample moves.
    drift = bootstrap.ratio(feed.total[GAIN], mass) * feed.aim.is_relative

    def worth(load: Floats, sorter: bool) -> Floats:
        pull = bootstrap.ratio(load[MASS], mass)
        return bootstrap.ratio(feed.worth(load, sorter), mass) - pull * drift

    others = {name: worth(other, False) for name, other in alternatives(feed).items()}
    alternative = max(others, key=lambda name: others[name][0])
    gains = worth(product, True) - np.max(list(others.values()), axis=0)
    gains[np.abs(gains) < 1e-12 * np.abs(feed.worth(feed.total)).sum()] = 0  # rounding
    # Each rock both teaches and tests, which can double the variance that chance alone gives.
    # Prices leave a margin for that, since a rule must beat two alternatives. Other aims do not.
    spread = np.sqrt(2) if feed.aim.is_relative else 1
    low, high = bootstrap.interval(gains[0] + spread * (gains - gains[0]))

    baseline = others[alternative][0]
    verdict, reason = _by_constraints(feed, product, low > 0, bootstrap) or _by_gain(
        feed, scores, baseline, gains[0], (low, high)
    )
    return Judgement(verdict, reason, alternative, float(gains[0]), (low, high))


def clearly_breaks(feed: Feed, product: Floats, bootstrap: Bootstrap) -> bool:
    """Whether some constraint is missed throughout its interval."""
    slacks = feed.slacks(product)
    broken = [slacks[name] for name, met in feed.met(product).items() if not met]
    return any(bootstrap.interval(bootstrap.ratio(s, feed.total[MASS]))[1] < 0 for s in broken)


def _by_constraints(
    feed: Feed, product: Floats, gains: bool, bootstrap: Bootstrap
) -> tuple[Verdict, str] | None:
    if feed.economics.min_product_grade is not None:
        if feed.aim.kind == "specification" and all(feed.met(feed.total).values()):
            return "do not sort", "The feed already meets the specification."
        if (richest := feed.assays.values[:, 0].max()) < feed.economics.min_product_grade:
            return "do not sort", f"No rock has the product's grade: the richest has {richest:.4g}."
        if not product[MASS].any():
            return "do not sort", "No threshold makes a worthwhile product of that grade."
    if clearly_breaks(feed, product, bootstrap):
        return "do not sort", "No threshold meets the constraints."
    if gains and not all(feed.met(product).values()):
        return "inconclusive", "The sensors work, but the constraints were narrowly missed."
    return None


def _by_gain(
    feed: Feed, scores: Floats, baseline: float, gain: float, interval: Range
) -> tuple[Verdict, str]:
    if interval[0] > 0:
        return "sort", "Sorting does better, by more than chance can explain."
    # A nugget swells the feed's value until any gain looks like a trifle beside it.
    has_nugget = feed.metal_share(int(feed.total[METAL].argmax())) > 0.5
    trifle = NEAR * abs(baseline) * (not has_nugget) + 1e-9 * np.abs(feed.total[GAIN]).sum()
    if feed.worth(feed.product(feed.rocks[GAIN] > 0)).sum() - baseline <= trifle:
        return "do not sort", "Even a perfect sensor would gain nothing of note."
    if has_nugget:
        return "inconclusive", "One rock holds most of the metal. Test more rocks."
    if gain <= trifle and _is_chance(scores, feed.ore.rocks):
        return "do not sort", "The sensors tell ore from waste no better than chance."
    # A small campaign may fail to find a threshold that exists, so hindsight has to fail too.
    hindsight = 0 if feed.economics.constrained else Curve.of(feed, scores).value.max() - baseline
    if max(interval[1], hindsight) <= trifle:
        return "do not sort", "Even at the top of the interval, sorting gains nothing of note."
    return "inconclusive", "These rocks cannot show whether sorting gains. Test more rocks."


def _is_chance(scores: Floats, ore: Mask) -> bool:
    """The Mann-Whitney test, which an AUC is."""
    curve = roc(scores, ore)
    if curve is None or min(ore.sum(), (~ore).sum()) < FEWEST_OF_A_CLASS:
        return False
    return curve.auc < 0.5 + CHANCE * np.sqrt((len(ore) + 1) / (12 * ore.sum() * (~ore).sum()))
