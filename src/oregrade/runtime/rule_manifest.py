"""What a sorting rule's file says about itself. A released field keeps its name and meaning."""

from typing import Literal

from pydantic import Field

from oregrade.runtime.economics import Economics
from oregrade.runtime.manifest import Provenance, Record
from oregrade.sensors.lines import Input

RULE_FORMAT = 1
CONFIDENCE = 0.95

Verdict = Literal["sort", "do not sort", "inconclusive"]
AimKind = Literal["money", "specification", "cutoff", "label"]
Range = tuple[float, float]


class RuleSettings(Record):
    """What the user asked for, the economics aside."""

    grade: str | None = None
    cutoff: float | None = None
    label: str | None = None
    mass: str | None = None
    inputs: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    sensors: dict[str, tuple[str, ...]] = Field(default={})
    group: str | None = None
    model: str = "auto"
    seed: int = 0

    @property
    def patterns(self) -> tuple[str, ...]:
        """The names and globs of every input."""
        return (*self.inputs, *(glob for globs in self.sensors.values() for glob in globs))


class Category(Record):
    """An input that names a kind, such as the orebody. Each level is a feature of 0 or 1."""

    name: str
    levels: list[str]


class Grade(Record):
    name: str
    unit: str | None


class Stream(Record):
    """A part of one tonne of feed."""

    name: str
    mass: float
    grades: list[float | None]  # one for each of the manifest's grades
    recoveries: list[float | None]


class Confusion(Record):
    """Counts of rocks."""

    ore_accepted: int
    ore_rejected: int
    waste_accepted: int
    waste_rejected: int

    @property
    def sensitivity(self) -> float | None:
        ore = self.ore_accepted + self.ore_rejected
        return self.ore_accepted / ore if ore else None

    @property
    def specificity(self) -> float | None:
        waste = self.waste_accepted + self.waste_rejected
        return self.waste_rejected / waste if waste else None


class Rival(Record):
    """Another model or set of sensors, on the same folds."""

    name: str
    value_per_t: float | None
    shortfall: Range | None  # the interval of what it earns less than the first rival
    mass_pull: float
    recovery: float | None
    product_grade: float | None
    auc: float | None


class PriceCase(Record):
    factor: float
    value_per_t: float  # with the rule as it stands
    reset_value_per_t: float  # with the threshold set again for that price
    no_sort_value_per_t: float
    verdict: Verdict


class RichestRock(Record):
    id: str
    grade: float
    metal_share: float
    value_per_t: float | None  # these three are without it
    advantage_per_t: float | None
    verdict: Verdict


class Outcome(Record):
    """What the rule did with rocks that chose neither its model nor its threshold."""

    verdict: Verdict
    reason: str
    value_per_t: float | None
    value_interval: Range | None
    no_sort_value_per_t: float | None
    all_waste_value_per_t: float | None
    perfect_value_per_t: float | None
    alternative: str  # the best that can be done without a sorter
    advantage_per_t: float | None  # over that alternative
    advantage_interval: Range | None
    advantage_per_year: float | None
    head_grade: float
    mass_pull: float
    mass_pull_interval: Range | None
    recovery: float | None
    recovery_interval: Range | None
    product_grade: float | None
    product_grade_interval: Range | None
    reject_grade: float | None
    auc: float | None
    constraints_met: dict[str, bool]
    ore: str  # what makes a rock ore, in words
    confusion: Confusion
    balance: list[Stream]
    near_best_thresholds: Range | None
    prices: list[PriceCase]
    richest_rock: RichestRock | None
    models: list[Rival]
    sensors: list[Rival]


class Sorted(Record):
    """One way to set a threshold on one response, and what it did with held-out rocks."""

    threshold: float | None
    sensitivity: float | None
    specificity: float | None
    mass_pull: float
    product_grade: float | None
    reject_grade: float | None


class SingleResponse(Record):
    name: str
    slope: float
    intercept: float
    r2: float
    auc: float
    accepts: Literal["above", "below"]
    regression: Sorted
    roc_corner: Sorted


class Classifier(Record):
    name: str
    cv_auc: float
    held_back_auc: float
    false_positive_rates: list[float]  # on the held-back rocks
    true_positive_rates: list[float]


class Studies(Record):
    """The published methods, on the same rocks."""

    ore: str
    rocks: int
    responses: list[SingleResponse]
    classifiers: list[Classifier]  # the best by cross-validation first


class RuleManifest(Provenance):
    format: int = RULE_FORMAT
    kind: Literal["rule"] = "rule"
    rocks: int
    groups: int
    inputs: list[Input] = Field(min_length=1)
    categories: list[Category]
    silence_is_usual: bool  # a rock with no signal at all is barren, and not a fault
    grades: list[Grade] = Field(min_length=1)  # what the graph predicts, the main one first
    model: str
    aim: AimKind
    threshold: float  # a rock is accepted at this score or above
    settings: RuleSettings
    economics: Economics
    outcome: Outcome
    studies: Studies | None
    notes: list[str]
