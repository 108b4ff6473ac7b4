"""The three ELMs on the public spectral tasks, and PSO-ELM's speed against intelelm.

Times are processor seconds on one thread. intelelm is GPL and pins an old numpy, so the first run
installs it into an environment of its own, `.intelelm_cache`, and it runs in another process.
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
import venv
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA
from oregrade.calibration.recipes import RECIPES, Layout
from oregrade.models import IPSOELMRegressor, PrincipalScores, PSOELMRegressor
from oregrade.models.fitting import fit_clone
from oregrade.simulate.haematite import simulate_haematite

ENVIRONMENT = Path(__file__).parents[1] / ".intelelm_cache"
PEER = "intelelm==1.3.0"
MODELS = ("elm", "pso-elm", "ipso-elm")
SEEDS, RACE_SEEDS = 10, 3
NODES, PARTICLES, ITERATIONS = 18, 40, 50  # the paper's
PEER_SCRIPT = f"""
import json, sys, time
import numpy as np
from intelelm import MhaElmRegressor
from threadpoolctl import threadpool_limits

threadpool_limits(1)
data, runs = np.load(sys.argv[1]), []
for seed in range({RACE_SEEDS}):
    model = MhaElmRegressor(
        layer_sizes=({NODES},), act_name="sigmoid", obj_name="RMSE", optim="OriginalPSO",
        optim_params=dict(epoch={ITERATIONS}, pop_size={PARTICLES}, c1=2.0, c2=2.0, w=0.7),
        lb=-1.0, ub=1.0, seed=seed, verbose=False,
    )
    X, y = data["X"], data["y"]
    start = time.process_time()
    model.fit(X, y)
    runs.append([time.process_time() - start, model.predict(data["new"]).ravel().tolist()])
print(json.dumps(runs))
"""


def spectral_tasks():
    """Each task's name, PLS error, spectra, assays, groups and folds."""
    for task in pl.read_csv(DATA / "tasks.csv").filter(pl.col("inputs").is_null()).to_dicts():
        table = pl.read_csv(DATA / task["dataset"] / "data.csv", infer_schema_length=None)
        table = table.drop_nulls(task["target"])
        X = table.select(name for name in table.columns if name[0].isdigit()).to_numpy()
        groups = table[task["group"]].to_numpy() if task["group"] else np.arange(len(X))
        name = f"{Path(task['dataset']).name} {task['target']}"
        y, folds = table[task["target"]].to_numpy(), table["fold"].to_numpy()
        yield name, task["pls"], X.astype(float), y.astype(float), groups, folds


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def held_out(model, seed, X, y, groups, folds):
    """The pooled RMSE, and the mean seconds, nodes and output norm of a fit."""
    estimator = RECIPES[model].build(Layout(None, None, None, seed))
    errors, fits = [], []
    for fold in range(folds.max() + 1):
        test = folds == fold
        start = time.process_time()
        fitted = fit_clone(estimator, X[~test], y[~test], groups[~test])
        fits.append([time.process_time() - start, fitted[-1].nodes_, fitted[-1].output_norm_])
        errors.extend(fitted.predict(X[test]) - y[test])
    return [rmse(errors), *np.mean(fits, axis=0)]


def compare():
    print("| Task | Model | RMSE | sd over seeds | Over PLS | Fit, ms | Nodes | Output norm |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    figures = {model: [] for model in MODELS}
    for name, pls, *data in spectral_tasks():
        for model in MODELS:
            runs = np.array([held_out(model, seed, *data) for seed in range(SEEDS)])
            error, seconds, nodes, norm = runs.mean(axis=0)
            figures[model].append([error / pls, 1000 * seconds, nodes, norm])
            spread = runs[:, 0].std(ddof=1)
            print(f"| {name} | `{model}` | {error:.3g} | {spread:.2g} {cells(figures[model][-1])}")
    for model, rows in figures.items():
        print(f"| Geometric mean | `{model}` | | {cells(gmean(rows))}")


def cells(figures):
    return "| {:.2f} | {:.0f} | {:.0f} | {:.0f} |".format(*figures)


def quickest(fit, *data):
    return 1000 * min(
        timeit.repeat(partial(fit, *data), timer=time.process_time, number=1, repeat=3)
    )


def growth():
    print("\n| Simulated spectra of 2,151 channels | PCA, ms | IPSO-ELM, ms |")
    print("|--:|--:|--:|")
    for rows in (100, 2000, 20_000):
        scans, pca = simulate_haematite(rows, channels=2151), PrincipalScores()
        reducing = quickest(pca.fit, scans.spectra)
        fitting = quickest(IPSOELMRegressor().fit, pca.transform(scans.spectra), scans.magnetic)
        print(f"| {rows:,} | {reducing:.0f} | {fitting:.0f} |")


def peer_python():
    python = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", PEER], check=True, stdout=sys.stderr)
    return python


def our_run(seed, X, y, new):
    model = PSOELMRegressor(
        nodes=NODES, particles=PARTICLES, iterations=ITERATIONS, random_state=seed
    )
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start, model.predict(new)


def race(python, scratch):
    """Both fit the same scores, with each task's first fold held out."""
    print(
        "\n| Task | Rows | intelelm, ms | PSO-ELM, ms | Speed-up | intelelm RMSE | PSO-ELM RMSE |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for name, _, X, y, _, folds in spectral_tasks():
        test = folds == 0
        scores = PrincipalScores().fit(X[~test]).transform(X)
        data = {"X": scores[~test], "y": y[~test], "new": scores[test]}
        np.savez(scratch, **data)
        command = [python, "-c", PEER_SCRIPT, scratch]
        theirs = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        both = theirs, [our_run(seed, **data) for seed in range(RACE_SEEDS)]
        slow, fast = (1000 * min(seconds for seconds, _ in runs) for runs in both)
        errors = [np.mean([rmse(grades - y[test]) for _, grades in runs]) for runs in both]
        ratios.append(slow / fast)
        print(
            f"| {name} | {len(data['y'])} | {slow:.0f} | {fast:.0f} | {slow / fast:.1f}x "
            f"| {errors[0]:.3g} | {errors[1]:.3g} |"
        )
    print(f"| Geometric mean | | | | {gmean(ratios):.1f}x | | |")


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        compare()
        growth()
        race(peer_python(), Path(folder) / "task.npz")
