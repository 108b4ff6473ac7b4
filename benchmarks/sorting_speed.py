"""The value curve against scikit-learn's ROC curve, one rock against its forest, and whole runs.

Times are processor seconds, on simulated rocks. Each ratio is of the least of three tries.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

import oregrade
from oregrade.simulate.rocks import simulate_rocks
from oregrade.sorting.curves import sweep

SCORED_ROCKS = 10_000_000
CAMPAIGNS = (757, 10_000, 100_000)
TERMS = {"grade": "grade", "mass": "mass_kg", "group": "block", "value": 60, "process_cost": 25}


def seconds(work, tries=3, calls=1):
    def once():
        start = time.process_time()
        for _ in range(calls):
            work()
        return (time.process_time() - start) / calls

    return min(once() for _ in range(tries))


def curves():
    draws = np.random.default_rng(0)
    grade, mass = draws.lognormal(-1.5, 1, SCORED_ROCKS), draws.lognormal(0, 0.5, SCORED_ROCKS)
    scores, ore = np.log(grade) + draws.normal(size=SCORED_ROCKS), grade > 0.4
    ours = seconds(lambda: sweep(scores, [mass * (60 * grade - 24)]))
    theirs = seconds(lambda: roc_curve(ore, scores, sample_weight=mass, drop_intermediate=False))
    return "The curve of 10 million rocks", f"{theirs:.2f} s", f"{ours:.2f} s", theirs / ours


def one_rock():
    rocks = simulate_rocks("gold", CAMPAIGNS[0])
    rule = oregrade.sort(rocks, inputs="xrf_*", studies=False, **TERMS)
    X = rocks.select(rule.inputs).fill_null(0).to_numpy()
    forest = RandomForestClassifier(random_state=0).fit(X, rocks["grade"] > 0.4)
    new = simulate_rocks("gold", 200, seed=1).select(rule.inputs)
    rows, records = new.fill_null(0).to_numpy()[:, None], new.to_dicts()
    ours = seconds(lambda: [rule.predict_one(rock) for rock in records], calls=10) / len(new)
    theirs = seconds(lambda: [forest.predict(rock) for rock in rows]) / len(new)
    return "Deciding one rock", f"{theirs * 1e6:,.0f} us", f"{ours * 1e6:,.0f} us", theirs / ours


def whole_run(count):
    rocks, marks = simulate_rocks("gold", count), [time.process_time()]
    rule = oregrade.sort(rocks, inputs="xrf_*", **TERMS)
    marks.append(time.process_time())
    with TemporaryDirectory() as folder:
        for name in ("rule.html", "rule.xlsx"):
            oregrade.report(rule, Path(folder) / name)
    marks.append(time.process_time())
    oregrade.sort(rule, value=45)
    marks.append(time.process_time())
    rule.predict(rocks)
    return np.diff([*marks, time.process_time()])


if __name__ == "__main__":
    with threadpool_limits(1):
        print("| Job | scikit-learn | oregrade | Ratio |\n|---|---|---|---|")
        for name, theirs, ours, ratio in (curves(), one_rock()):
            print(f"| {name} | {theirs} | {ours} | {ratio:.1f}x |")
        print(
            "\n| Rocks | Sort | Report and workbook | New prices | Predict |\n" + "|---" * 5 + "|"
        )
        for count in CAMPAIGNS:
            print(f"| {count:,} | " + " | ".join(f"{s:.2f} s" for s in whole_run(count)) + " |")
