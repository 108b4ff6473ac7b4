"""What the sorting rule earns, beside a random forest with a default and with a tuned threshold.

`simulated` trains on simulated campaigns and values on fresh rocks from the same deposit.
`yamarna` values over that data set's folds. `noise` counts the verdicts on a useless sensor.
"""

import sys

import numpy as np
import polars as pl
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

import oregrade
from benchmarks.common import dataset
from oregrade.simulate.rocks import OREBODIES, simulate_rocks

SITES_BY_ROCKS = {100: 6, 400: 3, 2000: 2}
FRESH_ROCKS = 10_000
# Value, process cost, reject cost, and the cut-off that labels the forest's ore.
TERMS = {
    "gold": (60, 25, 1, 0.4),
    "lodes": (60, 25, 1, 0.4),
    "copper": (70, 25, 1, 24 / 70),
    "calcite": (1, 76, 1, 75),
    "bands": (60, 25, 1, 0.4),
}
HEADINGS = "No sorting | Forest | Forest, tuned threshold | oregrade | Perfect"


def forests(X, grade, gain, cutoff, new, seed):
    """Decisions on `new` at 0.5, and at the threshold that earns most in cross-validation."""

    def money(ore, accept, gain):
        return gain[accept].sum()

    forest = RandomForestClassifier(random_state=seed)
    with config_context(enable_metadata_routing=True):
        scoring = make_scorer(money).set_score_request(gain=True)
        tuned = TunedThresholdClassifierCV(forest, scoring=scoring).fit(
            X, grade > cutoff, gain=gain
        )
    return tuned.estimator_.predict(new), tuned.predict(new)


def earnings(train, test, inputs, grade, mass, terms, seed):
    """Money from the test rocks by each column of the table, and then their mass."""
    value, process, reject, cutoff = terms

    def arrays(rocks):
        sensed = rocks.select(inputs)
        if "orebody" in inputs:
            sensed = sensed.with_columns(**{k: pl.col("orebody") == k for k in OREBODIES})
        X = sensed.drop("orebody", strict=False).cast(pl.Float64).fill_null(0).to_numpy()
        tonnes = rocks[mass].to_numpy() if mass else np.ones(len(rocks))
        grades = rocks[grade].to_numpy()
        return X, grades, tonnes * (value * grades - process + reject), tonnes

    new, _, gain, tonnes = arrays(test)
    rule = oregrade.sort(
        train,
        inputs=inputs,
        grade=grade,
        mass=mass,
        group="block",
        value=value,
        process_cost=process,
        reject_cost=reject,
        studies=False,
        seed=seed,
    )
    ours = rule.predict(test)["accept"].to_numpy() == 1
    decisions = [np.isfinite(gain), *forests(*arrays(train)[:3], cutoff, new, seed), ours, gain > 0]
    return np.array([*(gain[d].sum() - reject * tonnes.sum() for d in decisions), tonnes.sum()])


def row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |")


def simulated():
    print(f"| Simulated deposit | Rocks | {HEADINGS} |\n" + "|---" * 7 + "|")
    means = []
    for kind, terms in TERMS.items():
        for count, sites in SITES_BY_ROCKS.items():
            values = []
            for site in range(sites):
                train = simulate_rocks(kind, count, site)
                test = simulate_rocks(kind, FRESH_ROCKS, site, seed=1)
                *money, tonnes = earnings(
                    train, test, train.columns[4:], "grade", "mass_kg", terms, 0
                )
                values.append(np.array(money) / tonnes)
            means.append(np.mean(values, axis=0))
            row(kind, count, *means[-1])
    row("mean", "", *np.mean(means, axis=0))


def yamarna():
    rocks = dataset("sorting/yamarna-core")
    inputs = [name for name in rocks.columns if name.startswith("pXRF_")]
    print(f"| Seed | {HEADINGS} |\n" + "|---" * 6 + "|")
    values = []
    for seed in range(5):
        totals = 0
        for fold in sorted(set(rocks["fold"]) - {-1}):
            train, test = rocks.filter(pl.col("fold") != fold), rocks.filter(fold=fold)
            totals += earnings(train, test, inputs, "ref_Au_ppm", None, (60, 13, 1, 0.4), seed)
        values.append(totals[:-1] / totals[-1])
        row(seed, *values[-1])
    row("mean", *np.mean(values, axis=0))


def noise():
    """The feed is at break-even, where neither plant nor waste is a hard alternative to beat."""
    aims = {
        "prices": {"value": 60, "process_cost": 30.7, "reject_cost": 1},
        "a product grade": {"min_product_grade": 0.55},
        "a recovery": {"min_recovery": 0.7},
    }
    print("| Aim | sort | inconclusive | do not sort |\n|---|---|---|---|")
    verdicts = {name: [] for name in aims}
    for site in range(100):
        rocks = simulate_rocks("noise", (100, 200, 400)[site % 3], site)
        for name, terms in aims.items():
            roles = {"inputs": "xrf_*", "grade": "grade", "mass": "mass_kg", "group": "block"}
            rule = oregrade.sort(rocks, **roles, **terms, studies=False)
            verdicts[name].append(rule.manifest.outcome.verdict)
    for name, found in verdicts.items():
        row(name, *map(found.count, ("sort", "inconclusive", "do not sort")))


if __name__ == "__main__":
    for part in (simulated, yamarna, noise):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
            print()
