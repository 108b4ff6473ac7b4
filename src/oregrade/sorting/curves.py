"""Exact curves over every threshold, from one sort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oregrade.samples import Floats, Indices, Mask


@dataclass(frozen=True)
class Sweep:
    """Point 0 accepts nothing, and point k every rock that scores `scores[k - 1]` or more."""

    scores: Floats  # distinct and descending
    totals: Floats  # (amounts, points)

    @property
    def thresholds(self) -> Floats:
        """For each point, a finite threshold that stands clear of the scores on either side."""
        finite = self.scores[np.isfinite(self.scores)]
        high, low = (finite[0], finite[-1]) if len(finite) else (0.0, 0.0)
        reach = max(high - low, abs(high), abs(low)) or 1.0
        edges = np.r_[high + reach, np.minimum(self.scores, high + reach), low - reach]
        middles = (edges[:-1] + edges[1:]) / 2
        return np.where(middles > edges[1:], middles, edges[:-1])  # neighbouring floats have none


def sweep(scores: Floats, amounts: Sequence[np.ndarray] | np.ndarray) -> Sweep:
    """The total of each of `amounts` that is accepted, at every threshold. Ties move together."""
    order, ranked = _descending(scores)
    closes = np.ones(len(scores) + 1, dtype=bool)
    np.not_equal(ranked[1:], ranked[:-1], out=closes[1:-1])
    totals = np.zeros((len(amounts), len(closes)))
    for total, amount in zip(totals, amounts, strict=True):
        np.cumsum(amount.take(order), out=total[1:])
    return Sweep(ranked, totals) if closes.all() else Sweep(ranked[closes[1:]], totals[:, closes])


def _descending(scores: Floats) -> tuple[Indices, Floats]:
    """The rocks from the highest score down, and their scores.

    numpy sorts integers several times faster than it argsorts. So each rock's number rides in the
    last bits of its score, and the few rocks that only those bits told apart are put right after.
    """
    keys, bits = np.subtract(0.0, scores, dtype=float).view(np.int64), len(scores).bit_length()
    keys ^= (keys >> 63) & (2**63 - 1)  # now the integers are in the floats' order
    keys &= -(2**bits)
    keys |= np.arange(len(scores))
    keys.sort()
    order = keys & (2**bits - 1)
    ranked = scores.take(order)
    if np.any(ranked[1:] > ranked[:-1]):
        keys >>= bits
        alike = keys[1:] == keys[:-1]
        close = np.flatnonzero(np.append(alike, False) | np.append(False, alike))
        exact = close[np.argsort(-ranked[close])]
        order[close], ranked[close] = order[exact], ranked[exact]
    return order, ranked


@dataclass(frozen=True)
class Roc:
    false_positive_rates: Floats
    true_positive_rates: Floats
    swept: Sweep

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rates, self.false_positive_rates))

    @property
    def corner(self) -> float:
        """The threshold whose point is nearest to (0, 1)."""
        distance = np.hypot(self.false_positive_rates, 1 - self.true_positive_rates)
        return float(self.swept.thresholds[distance.argmin()])


def roc(scores: Floats, ore: Mask) -> Roc | None:
    """Counting rocks. None unless there is both ore and waste."""
    if ore.all() or not ore.any():
        return None
    swept = sweep(scores, [~ore, ore])
    false, true = swept.totals / swept.totals[:, -1:]
    return Roc(false, true, swept)


def thinned(count: int, most: int) -> Indices:
    """At most `most` evenly spread points of a curve, with both of its ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
