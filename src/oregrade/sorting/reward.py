"""The reward along a ROC curve (Drumond et al.), with rocks of one mass and ore as pure metal."""

from dataclasses import dataclass
from typing import Self

from oregrade.samples import Floats
from oregrade.sorting.feed import MASS, METAL, Feed
from oregrade.units import PPM_PER_UNIT


@dataclass(frozen=True)
class Reward:
    """The methods take false and true positive rates, and give amounts for a tonne of feed."""

    benefit: float  # B: money for a tonne of ore
    ore_share: float  # mo
    process_cost: float  # Cp
    reject_cost: float  # Cp2

    @classmethod
    def of(cls, feed: Feed) -> Self:
        """`mo` is the head grade as a mass fraction or, if its unit is unknown, the ore's share."""
        unit, head = feed.assays.grades[0].unit, feed.total[METAL:].sum(axis=1)
        if unit in PPM_PER_UNIT:
            share = head[0] * PPM_PER_UNIT[unit] / 1e6
        else:
            share = feed.total[MASS] @ feed.ore.rocks
        terms, benefit = feed.economics, feed.aim.weights @ head / (share or 1)
        return cls(benefit, share, terms.process_cost or 0, terms.reject_cost)

    def concentrate_mass(self, false_rate: Floats, true_rate: Floats) -> Floats:
        return self.ore_share * true_rate + (1 - self.ore_share) * false_rate

    def concentrate_grade(self, false_rate: Floats, true_rate: Floats) -> Floats:
        """As a mass fraction."""
        return self.ore_share * true_rate / self.concentrate_mass(false_rate, true_rate)

    def __call__(self, false_rate: Floats, true_rate: Floats) -> Floats:
        mass = self.concentrate_mass(false_rate, true_rate)
        costs = self.process_cost * mass + self.reject_cost * (1 - mass)
        return self.benefit * self.ore_share * true_rate - costs
