"""What a rule is for, and what counts as ore."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oregrade.errors import InputError, listing
from oregrade.runtime.economics import Economics, Element
from oregrade.runtime.rule_manifest import AimKind, Grade, RuleSettings
from oregrade.samples import Floats, Mask, plain
from oregrade.sorting.assays import ORE, Assays
from oregrade.units import PPM_PER_UNIT

GRAMS = {"g": 1.0, "oz": 31.1034768, "lb": 453.59237, "kg": 1e3, "t": 1e6}  # a troy ounce


@dataclass(frozen=True)
class Aim:
    """A score that is linear in the grades. A rock is worth accepting above `break_even`.

    With prices, it is what a tonne earns in the plant over what it would on the waste dump.
    """

    kind: AimKind
    weights: Floats
    offset: float = 0.0
    break_even: float = 0.0

    @property
    def is_relative(self) -> bool:
        """With no price or cut-off, a rock is worth having if it is better than the feed."""
        return self.kind in ("label", "specification")

    def score(self, grades: Floats) -> Floats:
        """A rock that could not be read has no grades, and goes to the plant at any threshold."""
        scores = grades @ self.weights + self.offset
        return np.where(np.isnan(scores), np.inf, scores)

    def at_price(self, factor: float) -> Self:
        return replace(self, weights=np.where(self.weights > 0, factor, 1) * self.weights)


def aim_kind(settings: RuleSettings, economics: Economics) -> AimKind:
    if economics.priced:
        return "money"
    if economics.constrained:
        return "specification"
    if settings.label:
        return "label"
    if settings.cutoff is not None:
        return "cutoff"
    raise InputError(
        "Say what the sorter is for: prices (--value and --process-cost, or --economics), a "
        "product to make (--min-product-grade), or what is ore (--cutoff or --label)."
    )


def aim_for(grades: Sequence[Grade], settings: RuleSettings, economics: Economics) -> Aim:
    kind, unit_weights = aim_kind(settings, economics), np.eye(len(grades))
    if kind == "label":
        return Aim(kind, unit_weights[position(grades, ORE)])
    if kind != "money":
        return Aim(kind, unit_weights[0], break_even=settings.cutoff or 0.0)
    weights = np.zeros(len(grades))
    for name, element in economics.elements.items():
        place = position(grades, name)
        weights[place] += _money_per_unit(element, grades[place])
    if economics.value is not None:
        weights[0] = economics.value
    return Aim(kind, weights, economics.reject_cost - (economics.process_cost or 0))


def position(grades: Sequence[Grade], name: str) -> int:
    names = [plain(grade.name) for grade in grades]
    if plain(name) not in names:
        raise InputError(
            f"The rule predicts {listing(grade.name for grade in grades)}, and not '{name}'. "
            "Use those names, or run sort on the rocks again."
        )
    return names.index(plain(name))


def _money_per_unit(element: Element, grade: Grade) -> float:
    money = element.price * element.recovery * element.payable - element.penalty
    if element.per is None:
        return money
    if grade.unit not in PPM_PER_UNIT:
        raise InputError(
            f"{grade.name} is priced per {element.per}, but its header does not say whether it is "
            "in %, ppm, g/t or ppb. Add the unit to the header, or leave `per` out."
        )
    return money * PPM_PER_UNIT[grade.unit] / GRAMS[element.per]


@dataclass(frozen=True)
class Ore:
    rocks: Mask
    words: str
    cutoff: float | None  # where the main grade decides it

    @classmethod
    def of(cls, assays: Assays, settings: RuleSettings, economics: Economics, aim: Aim) -> Self:
        """By the label, the cut-off or either; with neither, by what the rule is for."""
        main, grade, cutoff = assays.grades[0], assays.values[:, 0], settings.cutoff
        if assays.labelled is not None and cutoff is None:
            return cls(assays.labelled, f"labelled ore in {settings.label}", None)
        if cutoff is None and aim.kind == "money":
            if aim.weights[0] <= 0 or aim.weights[1:].any():
                return cls(aim.score(assays.values) > 0, "worth more in the plant", None)
            cutoff = -aim.offset / aim.weights[0]
        if cutoff is None:
            cutoff = economics.min_product_grade or np.average(grade, weights=assays.mass)
        words = f"{main.name} above {cutoff:.4g}"
        if assays.labelled is None:
            return cls(grade > cutoff, words, cutoff)
        either = f"{words}, or labelled ore in {settings.label}"
        return cls(assays.labelled | (grade > cutoff), either, cutoff)
