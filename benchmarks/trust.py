"""Does a calibration know what it does not know, and does it carry to other instruments?

python -m benchmarks.trust
"""

import numpy as np
import polars as pl

import oregrade
from benchmarks.common import channels, dataset, given_folds, print_header, print_row, rms
from oregrade.models import PLSRegressor

CORN = ["moisture", "oil", "protein", "starch"]
SEEDS = range(5)


def random_targets():
    rocks = dataset("xrf/cloudcal-rocks").select("sample", pl.col("^I_.*$"))
    scores = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        table = pl.concat([rocks.with_columns(Fe=rng.uniform(1, 9, len(rocks)))] * 4)
        noisy = table.with_columns(pl.col("^I_.*$") * rng.normal(1, 0.01, len(table)))
        target = oregrade.calibrate(noisy, "Fe", inputs="I_*").manifest.targets[0]
        scores.append(target.validation.overall.r2)
    span = f"{min(scores):.2f} to {max(scores):.2f}"
    print_row("Reported R² for random targets, four replicates a sample, five seeds", span)


def other_material():
    rocks = dataset("xrf/cloudcal-rocks")
    for known, other in (("mudrock", "obsidian"), ("obsidian", "mudrock")):
        calibration = oregrade.calibrate(rocks.filter(matrix=known), "ref_Fe", inputs="I_*")
        flagged = (calibration.predict(rocks.filter(matrix=other))["status"] != "ok").mean()
        print_row(f"Flagged: {other} under a calibration for iron in {known}", f"{flagged:.0%}")


def published_pls():
    table = dataset("spectra/gasoline")
    [(train, test)], names = given_folds(table), channels(table)
    models = (PLSRegressor(k, scale=False) for k in (1, 2, 3))
    fits = (model.fit(train[names].to_numpy(), train["octane"]) for model in models)
    errors = (rms(fit.predict(test[names].to_numpy()) - test["octane"].to_numpy()) for fit in fits)
    print_row("PLS on `gasoline`, 1 to 3 components", ", ".join(f"{e:.4f}" for e in errors))


def raw_spectra():
    def errors(file, **options):
        found = []
        for train, test in given_folds(dataset("xrf/cloudcal-rocks", file)):
            calibration = oregrade.calibrate(train, "ref_Fe", folds=2, **options)
            found += list(calibration.predict(test)["ref_Fe"] - test["ref_Fe"])
        return np.sort(np.abs(found))

    raw, table = errors("spectra.csv", axis_unit="keV"), errors("data.csv", inputs="I_*")
    print_row("Iron RMSE, raw spectra against the line table", f"{rms(raw):.3f}, {rms(table):.3f}")
    print_row(
        "The same without each one's worst sample", f"{rms(raw[:-1]):.3f}, {rms(table[:-1]):.3f}"
    )


def transfer():
    corn = dataset("spectra/corn").drop("id").rename({"group": "sample"})
    m5, mp5 = (corn.filter(instrument=name) for name in ("m5", "mp5"))
    moved, native, covered, flagged, ok = [], [], [], [], []
    order = np.random.default_rng(0).permutation(80)
    for test in order.reshape(4, 20):
        train = np.array([row for row in order if row not in test])
        first, second = (oregrade.calibrate(t[train], CORN, folds=5) for t in (m5, mp5))
        carried = oregrade.transfer(first, m5[train[:15]], mp5[train[:15]])
        new, truth = mp5[test], mp5[test][CORN].to_numpy()
        grades = carried.predict(new)
        moved.append(grades[CORN].to_numpy() - truth)
        native.append(second.predict(new)[CORN].to_numpy() - truth)
        low, high = (grades[[name + end for name in CORN]].to_numpy() for end in ("_low", "_high"))
        covered.append((low <= truth) & (truth <= high))
        ok.append(grades["status"] == "ok")
        flagged.append(first.predict(new)["status"] != "ok")
    ratios = np.linalg.norm(np.vstack(moved), axis=0) / np.linalg.norm(np.vstack(native), axis=0)
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print_row(
        "`corn`, m5 to mp5 by 15 samples: error over mp5's own", f"{ratios.mean():.2f} ({each})"
    )
    print_row(
        "After that transfer: covered, and `ok`", f"{np.mean(covered):.0%}, {np.mean(ok):.0%}"
    )
    print_row("Flagged: mp5 with no transfer", f"{np.mean(flagged):.0%}")


if __name__ == "__main__":
    print_header("Check", "Result")
    for check in (random_targets, other_material, published_pls, raw_spectra, transfer):
        check()
