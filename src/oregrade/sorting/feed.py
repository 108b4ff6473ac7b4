"""The test rocks, weighted to stand for one tonne of feed, and where a decision sends them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq

from oregrade.errors import InputError, listing, suggestion
from oregrade.runtime.economics import Economics
from oregrade.runtime.rock_features import level_codes
from oregrade.runtime.rule_manifest import RuleSettings
from oregrade.samples import Floats, Indices, Mask
from oregrade.sorting.aim import Aim, Ore, aim_for, position
from oregrade.sorting.assays import ORE, Assays

# A load is an array of these rows, with a column for each rock. Any further grades follow METAL.
# GAIN is mass times the score's excess over break-even: with prices, money.
MASS, GAIN, METAL = 0, 1, 2
WIDEST_ODDS = 20.0  # as a logarithm


@dataclass(frozen=True)
class Feed:
    """Each rock carries its part of the fines, so that every total is a plain sum over rocks."""

    assays: Assays
    economics: Economics
    aim: Aim
    ore: Ore
    weights: Floats  # each rock's share of what the sorter sees
    ore_odds: float  # how many times commoner ore is in the feed than among the test rocks

    @classmethod
    def of(cls, assays: Assays, settings: RuleSettings, economics: Economics) -> Self:
        if assays.grades[0].name == ORE and (wanted := economics.min_product_grade or 0) > 1:
            raise InputError(
                f"With a label and no --grade, the product grade is its share of ore, from 0 to 1. "
                f"Write {wanted / 100:g} for {wanted:g}%, or give --grade."
            )
        aim = aim_for(assays.grades, settings, economics)
        ore = Ore.of(assays, settings, economics, aim)
        feed = cls(assays, economics, aim, ore, *_weights(assays, economics, ore))
        if aim.is_relative:
            average = aim.score(feed.total[METAL:].sum(axis=1))
            return replace(feed, aim=replace(aim, break_even=float(average)))
        return feed

    def without(self, rows: Mask) -> Self:
        weights = np.where(rows, 0, self.weights)
        return replace(self, weights=weights / weights.sum())

    def metal_share(self, row: int) -> float:
        """Of the main grade, in the rock of this row."""
        metal = self.total[METAL]
        return metal[self.assays.rows_of(row)].sum() / (metal.sum() or 1)

    @cached_property
    def rocks(self) -> Floats:
        return self._load(1 - self.economics.fines.share, self.assays.values)

    @cached_property
    def fines(self) -> Floats:
        factors = fines_factors(self.assays, self.economics)
        return self._load(self.economics.fines.share, self.assays.values * factors)

    @cached_property
    def total(self) -> Floats:
        return self.rocks + self.fines

    @cached_property
    def bypass(self) -> Floats:
        """The fines that reach the plant."""
        return self.fines * (self.economics.fines.to == "plant")

    def chance(self, accept: Mask | bool) -> Floats:
        """That a rock ends in the product, given the sorter's decision and its misfires."""
        terms = self.economics
        return np.where(accept, terms.accept_efficiency, 1 - terms.reject_efficiency)

    def product(self, accept: Mask | bool) -> Floats:
        return self.rocks * self.chance(accept) + self.bypass

    def worth(self, product: Floats, sorter: bool = True) -> Floats:
        """Each rock's part in the value of a tonne of feed."""
        costs = self.economics.reject_cost * self.total[MASS]
        return product[GAIN] - costs - sorter * self.economics.sort_cost * self.rocks[MASS]

    def merit(self, product: Floats) -> Floats:
        """Each rock's part in what a threshold should make greatest."""
        terms = self.economics
        if self.aim.kind != "specification":
            return product[GAIN]
        if terms.min_product_grade is None and terms.max_mass_pull is None:
            return -product[MASS]
        return product[METAL]

    def slacks(self, product: Floats) -> dict[str, Floats]:
        """For each constraint, amounts by rock whose sum is negative if it is broken."""
        terms, slacks = self.economics, {}
        if terms.min_product_grade is not None:
            slacks["min_product_grade"] = product[METAL] - terms.min_product_grade * product[MASS]
        if terms.min_recovery is not None:
            slacks["min_recovery"] = product[METAL] - terms.min_recovery * self.total[METAL]
        if terms.max_mass_pull is not None:
            slacks["max_mass_pull"] = terms.max_mass_pull * self.total[MASS] - product[MASS]
        return slacks

    def met(self, product: Floats, rows: Indices | slice = slice(None)) -> dict[str, bool]:
        return {
            name: bool(slack[rows].sum() >= -1e-9 * np.abs(slack[rows]).sum())
            for name, slack in self.slacks(product).items()
        }

    def _load(self, share: float, grades: Floats) -> Floats:
        gain = self.aim.score(grades) - self.aim.break_even
        return np.vstack([np.ones(len(grades)), gain, grades.T]) * (share * self.weights)


def fines_factors(assays: Assays, economics: Economics) -> Floats:
    factor = economics.fines.grade_factor
    if not isinstance(factor, dict):
        return np.full(len(assays.grades), factor)
    factors = np.ones(len(assays.grades))
    for name, own in factor.items():
        factors[position(assays.grades, name)] = own
    return factors


def size_fractions(assays: Assays, economics: Economics) -> tuple[Indices, Floats]:
    """Each rock's size fraction, and each fraction's share of what the sorter sees."""
    if economics.sizes is None:
        return np.zeros(len(assays.mass), dtype=np.intp), np.ones(1)
    column, names = economics.sizes.column, list(economics.sizes.shares)
    if assays.sizes is None:
        raise InputError(f"The rule was made without '{column}'. Run sort on the rocks again.")
    codes = level_codes(assays.sizes, names)
    if unlisted := np.flatnonzero(codes < 0).tolist():
        rock, level = assays.ids[unlisted[0]], assays.sizes[unlisted[0]]
        raise InputError(
            f"Rock {rock} has the {column} '{level}', which has no share under [sizes]. "
            f"{suggestion(level, names)}"
        )
    if untested := [name for code, name in enumerate(names) if code not in codes]:
        raise InputError(
            f"[sizes] gives a share to {listing(untested)}, but no rock has that {column}. "
            "Count an untested size among the [fines]."
        )
    shares = np.array(list(economics.sizes.shares.values()))
    return codes, shares / shares.sum()


def _weights(assays: Assays, economics: Economics, ore: Ore) -> tuple[Floats, float]:
    """Sizes take their shares. Another head grade changes the odds of ore to waste, no more."""
    fraction, shares = size_fractions(assays, economics)

    def weights(log_odds: float) -> Floats:
        mass = assays.mass * np.exp(log_odds * ore.rocks)
        return mass * (shares / np.bincount(fraction, mass))[fraction]

    if economics.head_grade is None:
        return weights(0.0), 1.0
    with_fines = 1 + economics.fines.share * (fines_factors(assays, economics)[0] - 1)

    def head(log_odds: float) -> float:
        return weights(log_odds) @ assays.values[:, 0] * with_fines

    wanted, (lowest, highest) = economics.head_grade, sorted(map(head, (-WIDEST_ODDS, WIDEST_ODDS)))
    if not lowest < wanted < highest:
        share = " as a share of ore" * (assays.grades[0].name == ORE)
        raise InputError(
            f"No mix of these rocks' ore ({ore.words}) and waste has a head grade of {wanted:g}: "
            f"mixes run from {lowest:.4g} to {highest:.4g}{share}. Check the unit, give another "
            "--cutoff, or test rocks like that feed."
        )
    log_odds = brentq(lambda odds: head(odds) - wanted, -WIDEST_ODDS, WIDEST_ODDS, xtol=1e-14)
    return weights(log_odds), float(np.exp(log_odds))
