"""The sorting report's charts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from oregrade.reports.figures import ALERT, COLOURS, GUIDE, svg_image
from oregrade.reports.sorting.case import Case
from oregrade.reports.sorting.summary import Words
from oregrade.samples import Floats
from oregrade.sorting.curves import thinned
from oregrade.sorting.reward import Reward

POINTS = 400
SIZE = (4.3, 3.0)
LOWEST_FALSE_RATE = 0.02  # under it the paper's concentrate is nearly pure, and dwarfs the rest
RANKINGS: dict[str, dict[str, Any]] = {
    "Perfect": {"color": COLOURS[2], "ls": "--", "lw": 1.2},
    "Sensor": {"color": COLOURS[0], "lw": 2},
    "Random": {"color": GUIDE, "ls": ":", "lw": 1.2},
}
RULE: dict[str, Any] = {"color": ALERT, "marker": "o", "ls": "", "label": "The rule", "zorder": 5}
RATES = {"xlabel": "False-positive rate", "xlim": (0, 1)}


class SortingCharts:
    def __init__(self, case: Case, words: Words) -> None:
        self.case, self.words, self.outcome = case, words, case.manifest.outcome
        self.reward = Reward.of(case.feed)

    def recovery(self) -> str:
        pulls, metals = self.case.by_mass_pull(POINTS)
        head = self.outcome.head_grade or 1

        def draw(axes: Axes) -> None:
            self._against_mass_pull(axes, pulls, {k: v / head for k, v in metals.items()})
            axes.plot(self.outcome.mass_pull, self.outcome.recovery or 0, **RULE)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set(ylabel="Recovery", ylim=(0, 1.03))
            axes.legend(loc="lower right")

        return svg_image(draw, SIZE)

    def grade(self) -> str:
        pulls, metals = self.case.by_mass_pull(POINTS)
        grades, own = {k: v / pulls for k, v in metals.items()}, self.outcome.product_grade

        def draw(axes: Axes) -> None:
            self._against_mass_pull(axes, pulls, grades)
            axes.plot(self.outcome.mass_pull, np.nan if own is None else own, **RULE)
            if (target := self.words.terms.min_product_grade) is not None:
                axes.axhline(target, color=COLOURS[1], lw=1, label="Required")
            # The first few rocks would squash everything else against the axis.
            top = 1.1 * max(grades["Perfect"][len(pulls) // 12], own or 0, target or 0)
            axes.set_ylim(top=min(axes.get_ylim()[1], top) or None)
            axes.set_ylim(bottom=0.85 * min(grades["Random"].min(), target or np.inf))
            axes.set(ylabel=f"Product: {self.words.grade_labels[0]}")
            axes.legend(loc="upper right")

        return svg_image(draw, SIZE)

    def value(self) -> str:
        curve, outcome, threshold = self.case.sensor, self.outcome, self.case.manifest.threshold
        points = thinned(len(curve.value), 2 * POINTS)

        def draw(axes: Axes) -> None:
            axes.plot(curve.thresholds[points], curve.value[points], **RANKINGS["Sensor"])
            near = outcome.near_best_thresholds or (threshold, threshold)
            axes.axvspan(*near, color="#dfe6ea", zorder=0, label="Within 2% of the best")
            axes.axvline(threshold, color=ALERT, lw=1, label="The rule's threshold")
            for name, level, style in (
                ("No sorting", outcome.no_sort_value_per_t, {"color": COLOURS[1], "lw": 1.2}),
                ("All to waste", outcome.all_waste_value_per_t, RANKINGS["Random"]),
            ):
                axes.axhline(level or 0, label=name, **style)
            inner = curve.thresholds[1:-1]
            ends = [*np.quantile(inner if len(inner) else threshold, [0, 0.96]), threshold]
            margin = 0.04 * np.ptp(ends) or 1
            axes.set(xlim=(min(ends) - margin, max(ends) + margin))
            axes.set(xlabel=f"Threshold: {self.words.score_label}")
            axes.set(ylabel=f"Value of feed, {self.words.per_tonne}")
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=8)

        return svg_image(draw, SIZE)

    def roc(self) -> str:
        curve, tally = self.case.roc, self.outcome.confusion

        def draw(axes: Axes) -> None:
            if curve:
                points = thinned(len(curve.true_positive_rates), 2 * POINTS)
                rates = curve.false_positive_rates[points], curve.true_positive_rates[points]
                axes.plot(*rates, label=f"Sensor, AUC {curve.auc:.2f}", **RANKINGS["Sensor"])
            axes.plot([0, 1], [0, 1], label="Random", **RANKINGS["Random"])
            axes.plot(1 - (tally.specificity or 0), tally.sensitivity or 0, **RULE)
            axes.set(ylabel="True-positive rate", ylim=(0, 1.03), **RATES)
            axes.legend(loc="lower right")

        return svg_image(draw, SIZE)

    def classifier_roc(self) -> str:
        return self._by_classifier("True-positive rate", lambda false, true: true, legend=True)

    def classifier_reward(self) -> str:
        return self._by_classifier(f"Reward, {self.words.per_tonne}", self.reward)

    def concentrate_mass(self) -> str:
        return self._by_classifier("Concentrate mass, of feed", self.reward.concentrate_mass)

    def concentrate_grade(self) -> str:
        scale = self.outcome.head_grade / (self.reward.ore_share or 1)

        def grade(false: Floats, true: Floats) -> Floats:
            shown = np.where(false >= LOWEST_FALSE_RATE, false, np.nan)
            return scale * self.reward.concentrate_grade(shown, true)

        return self._by_classifier(f"Concentrate: {self.words.grade_labels[0]}", grade)

    def _against_mass_pull(self, axes: Axes, pulls: Floats, curves: dict[str, Floats]) -> None:
        for name, values in curves.items():
            axes.plot(pulls, values, label=name, **RANKINGS[name])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel="Mass pull", xlim=(0, 1.01))

    def _by_classifier(
        self, label: str, quantity: Callable[[Floats, Floats], Floats], legend: bool = False
    ) -> str:
        studies = self.case.manifest.studies

        def draw(axes: Axes) -> None:
            for rank, found in enumerate(studies.classifiers if studies else []):
                false, true = np.array([found.false_positive_rates, found.true_positive_rates])
                # A classifier of few scores has few points, and a grade is not straight between.
                steps = np.linspace(0, len(false) - 1, POINTS)
                false, true = (np.interp(steps, range(len(r)), r) for r in (false, true))
                style = {"lw": 0.8, "alpha": 0.75} if rank else {"lw": 2, "zorder": 4}
                colour, dashes = COLOURS[rank % len(COLOURS)], "--" if rank >= len(COLOURS) else "-"
                axes.plot(false, quantity(false, true), dashes, c=colour, label=found.name, **style)
            axes.set(ylabel=label, **RATES)
            if legend:
                axes.legend(loc="lower right", fontsize=6.5, labelspacing=0.25)

        return svg_image(draw, SIZE)
