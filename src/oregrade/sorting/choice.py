"""Choosing a threshold and a model from held-out scores.

The plain maximum of a few hundred rocks' money is mostly luck. So each choice has a prior (the
break-even score, the first model), which it leaves only for a gain that is clearly not.
"""

from collections.abc import Mapping

import numpy as np

from oregrade.samples import Floats, Indices, Mask
from oregrade.sorting.curves import sweep
from oregrade.sorting.feed import Feed

# In standard errors. A threshold has hundreds of rivals, and a model has three.
THRESHOLD_EVIDENCE, MODEL_EVIDENCE = 3.0, 2.0
SAFETY = 1.0  # standard errors by which a constraint is met, so that new rocks meet it too


def choose_threshold(feed: Feed, scores: Floats, rows: Indices) -> float:
    """The threshold of most merit on `rows`, among those that meet the constraints."""
    accepted, rejected = feed.product(True), feed.product(False)
    step = feed.merit(accepted) - feed.merit(rejected)
    amounts, starts = [step, step**2], [0.0, 0.0]
    for kept, lost in zip(*(feed.slacks(p).values() for p in (accepted, rejected)), strict=True):
        amounts += [kept - lost, kept**2 - lost**2]
        starts += [lost[rows].sum(), (lost[rows] ** 2).sum()]
    swept = sweep(scores[rows], [amount[rows] for amount in amounts])
    totals = swept.totals + np.array(starts)[:, None]

    allowed = _allowed(totals[2::2], np.sqrt(np.abs(totals[3::2])), np.isinf(swept.scores[0]))
    merit = totals[0]
    if feed.aim.kind != "specification":
        break_even = _break_even(feed, scores, rows)
        prior = int(np.sum(swept.scores >= break_even))
        merit = merit - THRESHOLD_EVIDENCE * np.sqrt(np.abs(totals[1] - totals[1, prior]))
        if allowed[prior] and merit[prior] >= merit[allowed].max():
            return break_even
    return float(swept.thresholds[np.where(allowed, merit, -np.inf).argmax()])


def _break_even(feed: Feed, scores: Floats, rows: Indices) -> float:
    """The score at which a rock of the feed just pays.

    Scores were learnt from the test rocks' mix of ore and waste. In a feed with other odds, a rock
    of a given score has other odds too, and the break-even moves by Bayes' rule.
    """
    aim = feed.aim
    if feed.ore_odds == 1:
        return aim.break_even
    order = rows[np.argsort(scores[rows], kind="stable")]
    middle, reach = np.searchsorted(scores[order], aim.break_even), max(len(rows) // 6, 15)
    near = order[max(middle - reach, 0) : middle + reach]
    gains, ore = aim.score(feed.assays.values[near]) - aim.break_even, feed.ore.rocks[near]
    if ore.all() or not ore.any() or not gains[ore].mean() > 0 > gains[~ore].mean():
        return aim.break_even
    won, lost = gains[ore].mean(), -gains[~ore].mean()
    ore_chance = lost / (feed.ore_odds * won + lost)
    return float(aim.break_even + ore_chance * won - (1 - ore_chance) * lost)


def _allowed(slacks: Floats, errors: Floats, some_unread: bool) -> Mask:
    """The points that meet the constraints safely, or else barely, or else most nearly."""
    # Where nothing at all is accepted, say, there is no error, and the slack is mere rounding.
    rounding = 1e-6 * errors.max(axis=1, keepdims=True) + 1e-300
    margins = ((slacks + rounding) / np.maximum(errors, rounding / 2)).min(axis=0, initial=np.inf)
    margins[0] = -np.inf if some_unread else margins[0]  # an unread rock cannot be rejected
    return margins >= next(bar for bar in (SAFETY, 0.0, margins.max()) if bar <= margins.max())


def choose_model(feed: Feed, scores: Mapping[str, Floats], rows: Indices) -> str:
    """The first model, unless another clearly earns more, or alone meets the constraints."""
    products = {
        name: feed.product(own >= choose_threshold(feed, own, rows)) for name, own in scores.items()
    }
    names = [name for name in products if all(feed.met(products[name], rows).values())]
    names = names or list(products)
    merits = np.array(
        [np.bincount(feed.assays.groups[rows], feed.merit(products[name])[rows]) for name in names]
    )
    gains = merits - merits[0]
    return names[np.argmax(gains.sum(axis=1) - MODEL_EVIDENCE * np.linalg.norm(gains, axis=1))]
