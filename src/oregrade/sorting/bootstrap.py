"""Intervals from resampling whole groups of rocks."""

import numpy as np
from scipy.special import ndtri, stdtrit

from oregrade.runtime.rule_manifest import CONFIDENCE, Range
from oregrade.samples import Floats, Indices

RESAMPLES = 2000
MOST_BLOCKS = 1000  # more groups are pooled at random, which leaves the spread of a total alone


class Bootstrap:
    """The same resamples serve every total, so that differences are paired."""

    def __init__(self, groups: Indices, seed: int) -> None:
        draws = np.random.default_rng(seed)
        count = min(int(groups.max()) + 1, MOST_BLOCKS)
        self.blocks = (draws.permutation(groups.max() + 1) % count)[groups]
        picks = draws.integers(count, size=(RESAMPLES, count))
        # The first row is the campaign as it is.
        self.counts = np.array([np.ones(count), *(np.bincount(p, minlength=count) for p in picks)])
        self.tail = (1 - CONFIDENCE) / 2
        # Percentiles of few groups are too narrow, by the factor that Student's t makes up.
        self.widening = stdtrit(count - 1, self.tail) / ndtri(self.tail) / np.sqrt(1 - 1 / count)

    def ratio(self, amount: Floats, base: Floats) -> Floats:
        """One total over another: first as it is, then in each resample. NaN with no base."""
        above, below = (self.counts @ np.bincount(self.blocks, part) for part in (amount, base))
        return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)

    def interval(self, values: Floats) -> Range:
        ends = np.nanquantile(values, [self.tail, 1 - self.tail])
        low, high = (values[0] + self.widening * (ends - values[0])).tolist()
        return low, high

    def share_interval(self, amount: Floats, base: Floats, most: float = 1.0) -> Range | None:
        """Of a ratio that lies between 0 and `most`."""
        if base.sum() <= 0:
            return None
        low, high = np.clip(self.interval(self.ratio(amount, base)), 0, most).tolist()
        return low, high
