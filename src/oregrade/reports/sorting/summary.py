"""A rule's verdict in plain words, for the terminal and the page, and as JSON."""

import json

from oregrade.errors import listing
from oregrade.reports.wording import figure, percent
from oregrade.runtime.rule_manifest import CONFIDENCE, Range, RuleManifest
from oregrade.sorting.aim import aim_for

INTERVAL = f"{CONFIDENCE:.0%} interval"
CONSTRAINTS = {
    "min_product_grade": "a product grade of at least",
    "min_recovery": "a recovery of at least",
    "max_mass_pull": "a mass pull of at most",
}


class Words:
    """Figures in the rule's own currency and units."""

    def __init__(self, manifest: RuleManifest) -> None:
        self.manifest, self.outcome, self.terms = manifest, manifest.outcome, manifest.economics
        self.main = manifest.grades[0]
        self.per_tonne = f"{self.terms.currency}/t"
        self.grade_labels = [
            f"{g.name} ({g.unit})" if g.unit and g.unit not in g.name else g.name
            for g in manifest.grades
        ]

    @staticmethod
    def cents(amount: float | None) -> str:
        return "-" if amount is None else f"{amount:z,.2f}"

    def money(self, amount: float | None) -> str:
        return f"{self.cents(amount)} {self.per_tonne}"

    def span(self, ends: Range | None) -> str:
        return "-" if ends is None else " to ".join(map(self.cents, ends))

    def grade(self, value: float | None) -> str:
        return f"{figure(value)} {self.main.unit or ''}".strip()

    @property
    def score_label(self) -> str:
        if self.manifest.aim == "money":
            return f"expected gain over rejecting, {self.per_tonne}"
        return "chance of ore" if self.manifest.aim == "label" else f"expected {self.main.name}"

    def headline(self) -> str:
        outcome = self.outcome
        if outcome.advantage_per_t is None:
            return outcome.reason
        way = "more" if outcome.advantage_per_t >= 0 else "less"
        despite = "" if all(outcome.constraints_met.values()) else ", missing the constraints,"
        return (
            f"{outcome.reason} The rule{despite} earns {self.money(abs(outcome.advantage_per_t))} "
            f"{way} than {outcome.alternative} ({INTERVAL} of the gain: "
            f"{self.span(outcome.advantage_interval)})."
        )

    def details(self) -> list[str]:
        money = (self._sorter_cost, self._year, self._value, self._assumed)
        rocks = (self._split, self._constraints, self._threshold, self._sensor, self._richest)
        return [line for tell in (*money, *rocks) if (line := tell())]

    def _sorter_cost(self) -> str | None:
        outcome, terms = self.outcome, self.terms
        if outcome.verdict != "sort" or outcome.advantage_per_t is None:
            return None
        most = terms.sort_cost + outcome.advantage_per_t / (1 - terms.fines.share)
        counted = f"at {self.money(terms.sort_cost)}" if terms.sort_cost else "as free"
        return (
            f"The sorter is counted {counted}. It breaks even at {self.money(most)} of rock "
            "sorted, capital included."
        )

    def _assumed(self) -> str | None:
        terms = self.terms
        if not terms.priced:
            return None
        weights = aim_for(self.manifest.grades, self.manifest.settings, terms).weights
        feed = "a feed like the test rocks" if terms.head_grade is None else "the head grade given"
        return (
            f"That takes {self.money(weights[0])} for each {self.main.unit or 'unit'} of "
            f"{self.main.name}, {self.money(terms.process_cost)} to process, and {feed}."
        )

    def _value(self) -> str | None:
        outcome = self.outcome
        if outcome.value_per_t is None:
            return None
        return (
            f"A tonne of feed is worth {self.money(outcome.value_per_t)} sorted "
            f"({self.span(outcome.value_interval)}), "
            f"{self.cents(outcome.no_sort_value_per_t)} unsorted and "
            f"{self.cents(outcome.all_waste_value_per_t)} as waste. A perfect sensor would give "
            f"{self.cents(outcome.perfect_value_per_t)}."
        )

    def _year(self) -> str | None:
        gain, terms = self.outcome.advantage_per_year, self.terms
        if gain is None:
            return None
        return (
            f"At {terms.throughput:,g} t/h for {terms.hours_per_year:,g} hours, the "
            f"{'gain' if gain >= 0 else 'loss'} is {float(f'{abs(gain):.2g}'):,.0f} "
            f"{terms.currency} a year."
        )

    def _split(self) -> str:
        outcome = self.outcome
        if outcome.product_grade is None:
            return "Every test rock was rejected."
        reject = outcome.reject_grade
        return (
            f"The product is {percent(outcome.mass_pull)} of the mass, at a recovery of "
            f"{percent(outcome.recovery)}. It grades "
            f"{self.grade(outcome.product_grade)}, from a feed of {self.grade(outcome.head_grade)}"
            + ("." if reject is None else f"; the reject grades {self.grade(reject)}.")
        )

    def _constraints(self) -> str:
        sentences = []
        for key, met in self.outcome.constraints_met.items():
            limit = getattr(self.terms, key)
            amount = self.grade(limit) if key == "min_product_grade" else f"{100 * limit:g}%"
            met = met and (key != "min_product_grade" or self.outcome.product_grade is not None)
            sentences.append(f"It {'meets' if met else 'misses'} {CONSTRAINTS[key]} {amount}.")
        return " ".join(sentences)

    def _threshold(self) -> str | None:
        if self.outcome.product_grade is None:
            return None
        near = self.outcome.near_best_thresholds
        best = "the best, constraints aside" if self.terms.constrained else "the best"
        return (
            f"Accept a rock whose score ({self.score_label}) is at least "
            f"{figure(self.manifest.threshold)}."
            + (f" With hindsight, {self.span(near)} came within 2% of {best}." if near else "")
        )

    def _sensor(self) -> str | None:
        together, *rest = self.outcome.sensors
        best = next((rival for rival in rest if " + " not in rival.name), None)
        if best is None or best.product_grade is None or best.auc is None:
            return None
        if best.value_per_t is None:
            result = f"an AUC of {figure(best.auc, 2)} against {figure(together.auc, 2)}"
        else:
            result = f"{self.money(best.value_per_t)} against {self.cents(together.value_per_t)}"
        alike = best.shortfall is not None and best.shortfall[0] <= 0
        return f"The best by itself is {best.name}, with {result} for all together." + (
            " These rocks do not show that the others add anything." * alike
        )

    def _richest(self) -> str | None:
        rock = self.outcome.richest_rock
        if rock is None or self.manifest.aim == "label":
            return None
        gain = rock.advantage_per_t
        way = "stays" if rock.verdict == self.outcome.verdict else "becomes"
        return (
            f"The richest rock, {rock.id}, holds {rock.metal_share:.1%} of all the metal. "
            f"Without it, {'' if gain is None else f'the gain is {self.money(gain)} and '}"
            f"the verdict {way} '{rock.verdict}'."
        )


def inputs_in_words(manifest: RuleManifest) -> str:
    names = [spec.name for spec in manifest.inputs]
    names = [f"{category.name} (a category)" for category in manifest.categories] + names
    return f"Inputs ({len(names)}): {listing(names, 40)}"


def summary_text(manifest: RuleManifest) -> str:
    words = Words(manifest)
    lines = [f"Verdict: {manifest.outcome.verdict}", words.headline(), *words.details()]
    basis = f"From {manifest.rocks:,} rocks in {manifest.groups:,} groups, all held out."
    return "\n  ".join([*lines, basis])


def summary_json(manifest: RuleManifest) -> str:
    tally = manifest.outcome.confusion
    rates = {"sensitivity": tally.sensitivity, "specificity": tally.specificity}
    keys = {"rocks", "groups", "grades", "aim", "model", "threshold", "studies", "notes"}
    curves = {"__all__": {"false_positive_rates", "true_positive_rates"}}
    rest = manifest.model_dump(include=keys, exclude={"studies": {"classifiers": curves}})
    inputs = [spec.name for spec in manifest.inputs] + [kind.name for kind in manifest.categories]
    fields = manifest.outcome.model_dump() | rates | {"inputs": inputs} | rest
    return json.dumps(fields, indent=2, allow_nan=False)
