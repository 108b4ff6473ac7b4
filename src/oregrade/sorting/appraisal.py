"""What a trial is worth on given terms. Nothing here fits a model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from oregrade.runtime.rule_manifest import Outcome, PriceCase, Range, RichestRock, Rival
from oregrade.samples import Floats, Mask
from oregrade.sorting.balance import Curve, balance, confusion, stream
from oregrade.sorting.bootstrap import Bootstrap
from oregrade.sorting.curves import roc
from oregrade.sorting.feed import GAIN, MASS, METAL, Feed
from oregrade.sorting.trial import Trial
from oregrade.sorting.verdict import NEAR, clearly_breaks, judge

ALL_INPUTS = "all together"
PRICE_FACTORS = (0.5, 0.75, 1.0, 1.25, 1.5)


def appraise(trial: Trial, feed: Feed, seed: int) -> Outcome:
    bootstrap, terms = Bootstrap(trial.assays.groups, seed), feed.economics
    scores, accept = trial.decisions(feed)
    judgement = judge(feed, scores, accept, bootstrap)
    product, total, streams = feed.product(accept), feed.total, balance(feed, accept)
    whole, accepted, rejected = streams[:3]
    value = bootstrap.ratio(feed.worth(product), total[MASS])
    money = {
        "value_per_t": feed.worth(product).sum(),
        "value_interval": bootstrap.interval(value),
        "no_sort_value_per_t": feed.worth(total, sorter=False).sum(),
        "all_waste_value_per_t": 0.0 - terms.reject_cost,
        "perfect_value_per_t": feed.worth(feed.product(feed.rocks[GAIN] > 0)).sum(),
        "advantage_per_t": judgement.advantage,
        "advantage_interval": judgement.interval,
        "advantage_per_year": terms.throughput
        and judgement.advantage * terms.throughput * terms.hours_per_year,
        "near_best_thresholds": near_best(Curve.of(feed, feed.aim.score(trial.predictions))),
    }
    return Outcome(
        verdict=judgement.verdict,
        reason=judgement.reason,
        alternative=judgement.alternative,
        **(money if terms.priced else dict.fromkeys(money)),
        head_grade=total[METAL].sum(),
        mass_pull=accepted.mass / whole.mass,
        mass_pull_interval=bootstrap.share_interval(product[MASS], total[MASS]),
        recovery=accepted.recoveries[0],
        recovery_interval=bootstrap.share_interval(product[METAL], total[METAL]),
        product_grade=accepted.grades[0],
        product_grade_interval=bootstrap.share_interval(product[METAL], product[MASS], np.inf),
        reject_grade=rejected.grades[0],
        auc=_auc(feed, scores),
        constraints_met=feed.met(product),
        ore=feed.ore.words,
        confusion=confusion(feed.ore.rocks, accept),
        balance=streams,
        prices=[_at_price(trial, feed, accept, k, bootstrap) for k in PRICE_FACTORS * terms.priced],
        richest_rock=_richest_rock(trial, feed, bootstrap),
        models=_rivals(trial, feed, trial.models, bootstrap),
        sensors=_rivals(trial, feed, {ALL_INPUTS: None, **trial.sensors}, bootstrap),
    )


def near_best(curve: Curve) -> Range:
    """The lowest and the highest threshold whose value is within 2% of the best."""
    best = curve.value.max()
    near = curve.thresholds[curve.value >= best - NEAR * abs(best)]
    return float(near.min()), float(near.max())


def _auc(feed: Feed, scores: Floats) -> float | None:
    curve = roc(scores, feed.ore.rocks)
    return curve.auc if curve else None


def _at_price(
    trial: Trial, feed: Feed, accept: Mask, factor: float, bootstrap: Bootstrap
) -> PriceCase:
    feed = replace(feed, aim=feed.aim.at_price(factor))
    scores, reset = trial.decisions(feed)
    return PriceCase(
        factor=factor,
        value_per_t=feed.worth(feed.product(accept)).sum(),
        reset_value_per_t=feed.worth(feed.product(reset)).sum(),
        no_sort_value_per_t=feed.worth(feed.total, sorter=False).sum(),
        verdict=judge(feed, scores, reset, bootstrap).verdict,
    )


def _richest_rock(trial: Trial, feed: Feed, bootstrap: Bootstrap) -> RichestRock:
    """The rock that holds the most of what is paid for, and the answer had it not been picked."""
    rock = int((np.maximum(feed.aim.weights, 0) @ feed.rocks[METAL:]).argmax())
    rest, priced = feed.without(feed.assays.rows_of(rock)), feed.economics.priced
    scores, accept = trial.decisions(rest)
    judgement = judge(rest, scores, accept, bootstrap)
    return RichestRock(
        id=feed.assays.ids[rock],
        grade=feed.assays.values[rock, 0],
        metal_share=feed.metal_share(rock),
        value_per_t=rest.worth(rest.product(accept)).sum() if priced else None,
        advantage_per_t=judgement.advantage if priced else None,
        verdict=judgement.verdict,
    )


def _rivals(
    trial: Trial, feed: Feed, predictions: Mapping[str, Floats | None], bootstrap: Bootstrap
) -> list[Rival]:
    """The rule's own first, and then the others from the best down. None is the rule itself."""
    rivals, ranks, priced = [], [], feed.economics.priced
    for index, (name, own) in enumerate(predictions.items()):
        scores, accept = trial.decisions(feed, own)
        product = feed.product(accept)
        accepted = stream(name, product, feed)
        value = bootstrap.ratio(feed.worth(product), feed.total[MASS])
        if index == 0:
            first = value
        # A narrow miss of a product grade is better than meeting it with no product.
        usable, auc = not clearly_breaks(feed, product, bootstrap), _auc(feed, scores)
        ranks.append((index == 0, usable, feed.merit(product).sum(), auc or 0))
        rivals.append(
            Rival(
                name=name,
                value_per_t=value[0] if priced else None,
                shortfall=bootstrap.interval(first - value) if priced and index else None,
                mass_pull=accepted.mass,
                recovery=accepted.recoveries[0],
                product_grade=accepted.grades[0],
                auc=auc,
            )
        )
    return [rivals[k] for k in sorted(range(len(rivals)), key=ranks.__getitem__, reverse=True)]
