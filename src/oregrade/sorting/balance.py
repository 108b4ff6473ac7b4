"""Where the mass and the metal go, at one threshold or at all of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.runtime.rule_manifest import Confusion, Stream
from oregrade.samples import Floats, Mask
from oregrade.sorting.curves import sweep
from oregrade.sorting.feed import GAIN, MASS, METAL, Feed, size_fractions

NOTHING = 1e-12  # of a tonne: what is left when a total is taken from itself


def stream(name: str, load: Floats, feed: Feed) -> Stream:
    totals, head = load.sum(axis=1).tolist(), feed.total[METAL:].sum(axis=1).tolist()
    mass, metals = totals[MASS], totals[METAL:]
    return Stream(
        name=name,
        mass=mass,
        grades=[metal / mass if mass > NOTHING else None for metal in metals],
        recoveries=[metal / fed if fed else None for metal, fed in zip(metals, head, strict=True)],
    )


def balance(feed: Feed, accept: Mask) -> list[Stream]:
    """Feed, product and reject; then, with fines or sizes, the parts of product and reject."""
    terms, product = feed.economics, feed.product(accept)
    loads = {"Feed": feed.total, "Product": product, "Reject": feed.total - product}
    if terms.fines.share or terms.sizes:
        fractions, _ = size_fractions(feed.assays, terms)
        for code, name in enumerate(terms.sizes.shares if terms.sizes else ["Rocks"]):
            rocks = feed.rocks * (fractions == code)
            loads[f"{name}, accepted"] = rocks * feed.chance(accept)
            loads[f"{name}, rejected"] = rocks * (1 - feed.chance(accept))
    if terms.fines.share:
        loads[f"Fines, to {'the plant' if terms.fines.to == 'plant' else 'waste'}"] = feed.fines
    return [stream(name, load, feed) for name, load in loads.items()]


def confusion(ore: Mask, accept: Mask) -> Confusion:
    tally = np.bincount(2 * ore + accept, minlength=4).tolist()
    return Confusion(
        waste_rejected=tally[0],
        waste_accepted=tally[1],
        ore_rejected=tally[2],
        ore_accepted=tally[3],
    )


@dataclass(frozen=True)
class Curve:
    """A tonne of feed at every threshold, from accepting no rock to accepting all."""

    thresholds: Floats
    mass_pull: Floats
    metal: Floats  # in the product
    head_grade: float
    value: Floats

    @classmethod
    def of(cls, feed: Feed, scores: Floats) -> Self:
        rejected = feed.product(False)
        swept = sweep(scores, (feed.product(True) - rejected)[: METAL + 1])
        totals = swept.totals + rejected[: METAL + 1].sum(axis=1, keepdims=True)
        value = feed.worth(rejected).sum() + swept.totals[GAIN]
        return cls(swept.thresholds, totals[MASS], totals[METAL], feed.total[METAL].sum(), value)

    @property
    def recovery(self) -> Floats:
        return self.metal / (self.head_grade or np.nan)

    @property
    def product_grade(self) -> Floats:
        return self.metal / np.where(self.mass_pull > NOTHING, self.mass_pull, np.nan)

    @property
    def reject_grade(self) -> Floats:
        rest = 1 - self.mass_pull
        return (self.head_grade - self.metal) / np.where(rest > NOTHING, rest, np.nan)
