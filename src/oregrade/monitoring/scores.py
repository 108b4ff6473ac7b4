"""Each policy's errors on the same assays, and whether the sensor adds anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl
from scipy.special import stdtrit

from oregrade.monitoring.correction import is_gross
from oregrade.monitoring.walk import POLICIES, Walk

BLOCKS = 20  # stretches of time, since neighbouring errors agree
FEWEST_TO_JUDGE = 20
WORTHWHILE = 0.9  # of the error without the sensor
Verdict = Literal["adds", "adds little", "adds nothing", "inconclusive"]


@dataclass(frozen=True)
class Errors:
    n: int
    rmse: float
    mae: float
    bias: float  # grade less assay


@dataclass(frozen=True)
class Worth:
    """The maintained calibration's RMSE over that of the better policy without a sensor."""

    verdict: Verdict
    baseline: str
    ratio: float
    low: float  # a 90% interval
    high: float
    slips: int  # assays left out, because every policy missed them grossly

    @classmethod
    def of(cls, scored: pl.DataFrame) -> Self:
        errors = {name: (scored[name] - scored["assay"]).to_numpy() for name in POLICIES}
        slips = np.all([is_gross(errors[name]) for name in ("maintained", "assays_only")], axis=0)
        losses = {name: error[~slips] ** 2 + 1e-300 for name, error in errors.items()}
        baseline = min(("assays_only", "last_assay"), key=lambda name: losses[name].sum())
        ours, theirs = (
            np.array([part.sum() for part in np.array_split(losses[name], BLOCKS)])
            for name in ("maintained", baseline)
        )
        ratio = float(np.sqrt(ours.sum() / theirs.sum()))
        if len(scored) < FEWEST_TO_JUDGE:
            return cls("inconclusive", baseline, ratio, ratio, ratio, int(slips.sum()))
        # The standard error of the ratio's logarithm, by the delta method over the stretches.
        spread = np.std(ours / ours.mean() - theirs / theirs.mean(), ddof=1) / np.sqrt(BLOCKS) / 2
        low, high = (ratio * np.exp(stdtrit(BLOCKS - 1, [0.05, 0.95]) * spread)).tolist()
        verdict: Verdict = "adds nothing" if low > WORTHWHILE else "inconclusive"
        if high < 1:
            verdict = "adds" if ratio < WORTHWHILE else "adds little"
        return cls(verdict, baseline, ratio, low, high, int(slips.sum()))


def scored_assays(walk: Walk) -> pl.DataFrame:
    """Each sample's final assay after the warm-up, beside the grades given at its time."""
    final = {pair.assay.sample: pair for pair in walk.pairs}.values()
    rows = [
        (p.time, p.assay.value, *(walk.grades[name][p.rows].mean() for name in POLICIES))
        for p in final
        if len(p.rows) and walk.times[p.rows[0]] >= walk.start
    ]
    schema = dict.fromkeys(("time", "assay", *POLICIES), pl.Float64)
    return pl.DataFrame(rows, schema, orient="row").sort("time", maintain_order=True)


def policy_errors(tables: Sequence[pl.DataFrame]) -> dict[str, Errors]:
    scored = pl.concat(tables)
    errors = {name: (scored[name] - scored["assay"]).to_numpy() for name in POLICIES}
    return {
        name: Errors(len(e), *map(float, (np.sqrt(np.mean(e**2)), np.abs(e).mean(), e.mean())))
        for name, e in errors.items()
    }
