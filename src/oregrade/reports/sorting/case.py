"""The curves and decisions that the page and the workbook both show."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oregrade.runtime.rule import Rule
from oregrade.runtime.rule_manifest import RuleManifest
from oregrade.samples import Floats, Mask
from oregrade.sorting.balance import Curve
from oregrade.sorting.curves import Roc, roc
from oregrade.sorting.feed import Feed
from oregrade.sorting.trial import Trial


@dataclass(frozen=True)
class Case:
    manifest: RuleManifest
    feed: Feed
    trial: Trial
    scores: Floats
    accept: Mask
    sensor: Curve
    perfect: Curve  # rocks ranked by their assays
    random: Curve  # all tied, so that a straight line joins accepting none to accepting all
    roc: Roc | None

    @classmethod
    def of(cls, rule: Rule) -> Self:
        manifest, trial = rule.manifest, Trial.of(rule)
        feed = Feed.of(trial.assays, manifest.settings, manifest.economics)
        scores, accept = trial.decisions(feed)
        rankings = (feed.aim.score(grades) for grades in (trial.predictions, trial.assays.values))
        sensor, perfect, random = (Curve.of(feed, s) for s in (*rankings, np.zeros(len(scores))))
        curve = roc(scores, feed.ore.rocks)
        return cls(manifest, feed, trial, scores, accept, sensor, perfect, random, curve)

    def by_mass_pull(self, points: int) -> tuple[Floats, dict[str, Floats]]:
        """Even steps of mass pull, and at each the metal that each ranking puts in the product."""
        pulls = np.linspace(self.random.mass_pull[0], self.random.mass_pull[-1], points + 1)
        pulls = pulls[pulls > 0]
        curves = {"Perfect": self.perfect, "Sensor": self.sensor, "Random": self.random}
        return pulls, {name: np.interp(pulls, c.mass_pull, c.metal) for name, c in curves.items()}
