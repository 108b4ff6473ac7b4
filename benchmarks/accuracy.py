"""`auto` against its peers on the public tasks, over each task's own test folds.

python -m benchmarks.accuracy xrf|spectra

Errors are set against the peers run here, and against those listed with the tasks. Times are
processor time on one thread, over that of one `best_by_cv` search.
"""

import sys
import warnings
from collections import defaultdict
from fnmatch import fnmatch

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import oregrade
from benchmarks import peers
from benchmarks.common import (
    DATA,
    channels,
    dataset,
    geometric_mean,
    given_folds,
    print_header,
    print_row,
    rms,
    timed,
)
from oregrade.calibration import roles
from oregrade.calibration.treatments import SpectralLayout
from oregrade.models.blend import LineBlend, SpectralBlend


def kernel_members(names, own, X):
    """The blend without its guest, as `auto` would set it up."""
    if own is None:
        fraction = bool(X.min() > -0.05 and X.max() < 1.2)
        layout = SpectralLayout(np.array(names, dtype=float), fraction, False, None)
        return SpectralBlend(layout.axis, layout.treatments())
    others = (roles.compton_line(names), roles.total_counts(names))
    return LineBlend(own, *(name and names.index(name) for name in others))


def run_task(task):
    target, glob = task["target"], task["inputs"]
    table = dataset(task["dataset"]).drop_nulls(target)
    names = [n for n in table.columns if fnmatch(n, glob)] if glob else channels(table)
    own = names.index(roles.own_line(target, names)) if glob else None
    found = defaultdict(list)
    for train, test in given_folds(table):
        X, y = train[names].to_numpy().astype(float), train[target].to_numpy().astype(float)
        new, truth = test[names].to_numpy().astype(float), test[target].to_numpy()
        groups = train[task["group"]].to_numpy() if task["group"] else np.arange(len(y))
        options = {"inputs": glob or (), "group": task["group"]}
        calibration, whole = timed(oregrade.calibrate, train, target, **options)
        _, kernels = timed(kernel_members(names, own, X).fit, X, y, groups)
        (pls, best), searching = timed(peers.search, X, y, groups, own)
        grades = calibration.predict(test)
        found["auto"] += list(grades[target].to_numpy() - truth)
        found["pls"] += list(pls.predict(new) - truth)
        found["best"] += list(best.predict(new) - truth)
        found["covered"] += list(
            (grades[f"{target}_low"] <= truth) & (grades[f"{target}_high"] >= truth)
        )
        found["ok"] += list(grades["status"] == "ok")
        found["reported"].append(calibration.manifest.targets[0].validation.overall.rmse)
        found["seconds"].append((kernels, whole, searching))
    return found


def main(kind):
    tasks = pl.read_csv(DATA / "tasks.csv").filter(pl.col("dataset").str.starts_with(kind))
    print_header(
        "Task", "RMSE", "/ `pls`", "/ `best_by_cv`", "/ listed `pls`", "/ listed `best_by_cv`",
        "Reported / found", "Kernels' time", "All of `auto`", "Covered", "`ok`",
    )  # fmt: skip
    ratios, covered, ok = [], [], []
    for task in tasks.iter_rows(named=True):
        found = run_task(task)
        error = rms(found["auto"])
        kernels, whole, searching = np.sum(found["seconds"], axis=0)
        others = (rms(found["pls"]), rms(found["best"]), task["pls"], task["best_by_cv"])
        ratios.append([error / other for other in others])
        ratios[-1] += [rms(found["reported"]) / error, kernels / searching, whole / searching]
        covered += found["covered"]
        ok += found["ok"]
        name = f"{task['dataset'].split('/')[1]} {task['target']}"
        shares = (f"{np.mean(found[key]):.0%}" for key in ("covered", "ok"))
        print_row(name, f"{error:.4g}", *(f"{ratio:.3f}" for ratio in ratios[-1]), *shares)
    means = (f"**{geometric_mean(column):.3f}**" for column in np.transpose(ratios))
    print_row(
        "Geometric mean, or pooled", "", *means, *(f"**{np.mean(v):.1%}**" for v in (covered, ok))
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' solvers warn of convergence
    with threadpool_limits(1):
        main(sys.argv[1])
