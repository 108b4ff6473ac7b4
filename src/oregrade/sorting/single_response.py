"""The calcite study: on one response, a regression line against the threshold at the ROC corner.

The study fits 75 rocks and sorts 25 more. Here each quarter takes its turn to be sorted, and the
four are pooled, so that the comparison does not hang on one draw.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.runtime.rule_manifest import SingleResponse, Sorted
from oregrade.samples import Floats, Indices, Mask
from oregrade.sorting.balance import confusion
from oregrade.sorting.curves import roc
from oregrade.sorting.trial import splits

QUARTERS = 4


@dataclass(frozen=True)
class Thresholds:
    slope: float
    intercept: float
    corner: float  # on the response times `side`
    side: int  # 1 if ore responds more than waste, and -1 if less
    auc: float

    @classmethod
    def fit(cls, response: Floats, grade: Floats, ore: Mask) -> Self:
        centred = response - response.mean()
        slope = centred @ grade / (centred @ centred) if np.ptp(response) else 0.0
        intercept = grade.mean() - slope * response.mean()
        rising, falling = roc(response, ore), roc(-response, ore)
        if rising is None or falling is None:
            return cls(slope, intercept, -np.inf if ore.all() else np.inf, 1, 0.5)
        side, curve = (1, rising) if rising.auc >= 0.5 else (-1, falling)
        return cls(slope, intercept, curve.corner, side, curve.auc)


def compare_thresholds(
    name: str,
    response: Floats,
    fitted: Floats,
    target: float,
    truth: tuple[Mask, Floats, Floats],
    folds: Indices,
) -> SingleResponse:
    """`fitted` is regressed, and accepted above `target`. `truth` is (ore, grade, mass)."""
    ore, grade, mass = truth
    predicted, cornered = np.empty(len(ore)), np.empty(len(ore), dtype=bool)
    for fold, train in splits(folds):
        own, test = Thresholds.fit(response[train], fitted[train], ore[train]), folds == fold
        predicted[test] = own.slope * response[test] + own.intercept
        cornered[test] = own.side * response[test] >= own.corner

    def result(accept: Mask, threshold: float | None) -> Sorted:
        tally = confusion(ore, accept)
        product, reject = (
            float(np.average(grade[part], weights=mass[part])) if part.any() else None
            for part in (accept, ~accept)
        )
        return Sorted(
            threshold=threshold,
            sensitivity=tally.sensitivity,
            specificity=tally.specificity,
            mass_pull=mass[accept].sum() / mass.sum(),
            product_grade=product,
            reject_grade=reject,
        )

    whole = Thresholds.fit(response, fitted, ore)
    crossing = (target - whole.intercept) / whole.slope if whole.slope else None
    return SingleResponse(
        name=name,
        slope=whole.slope,
        intercept=whole.intercept,
        r2=1 - np.mean((predicted - fitted) ** 2) / (fitted.var() or 1),
        auc=whole.auc,
        accepts="above" if whole.side > 0 else "below",
        regression=result(predicted > target, crossing),
        roc_corner=result(cornered, whole.side * whole.corner),
    )
