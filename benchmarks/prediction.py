"""Predicting through a calibration, against scikit-learn pipelines that give a bare grade.

python -m benchmarks.prediction
"""

import timeit

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import oregrade
from benchmarks.common import dataset, print_header, print_row
from oregrade.calibration.recipes import RECIPES, Layout

MANY = 100_000


def least_seconds(job, calls):
    return min(timeit.repeat(job, number=calls, repeat=15 if calls > 1 else 3)) / calls


def main():
    rocks = dataset("xrf/cloudcal-rocks")
    names = [name for name in rocks.columns if name.startswith("I_")]
    X, y = rocks[names].to_numpy(), rocks["ref_Fe"].to_numpy()
    reading = dict(zip(names, X[5].tolist(), strict=True))
    many = pd.DataFrame(np.resize(X, (MANY, len(names))), columns=names)
    layout = Layout(*(names.index(name) for name in ("I_Fe_Ka", "I_compton", "I_total")), seed=0)
    peers = {
        "auto": {
            "the same model as an estimator": RECIPES["auto"].build(layout),
            "scaler and forest": make_pipeline(StandardScaler(), RandomForestRegressor()),
            "scaler and SVR": make_pipeline(StandardScaler(), SVR()),
        },
        "pls": {"scaler and PLS": make_pipeline(StandardScaler(), PLSRegression(8))},
    }
    print_header(
        "Model, and peer", "One reading, microseconds", "Faster than from named values",
        "Faster than from an array", f"{MANY:,} rows, s", "Faster",
    )  # fmt: skip
    for model, pipelines in peers.items():
        calibration = oregrade.calibrate(rocks, "ref_Fe", inputs="I_*", model=model)
        one = least_seconds(lambda c=calibration: c.predict_one(reading), 200)
        table = least_seconds(lambda c=calibration: c.predict(many), 1)
        for name, peer in pipelines.items():
            peer.fit(X, y)
            bare = least_seconds(lambda p=peer: p.predict(X[5:6]), 20)
            peer.fit(pd.DataFrame(X, columns=names), y)
            named = least_seconds(lambda p=peer: p.predict(pd.DataFrame([reading])), 20)
            bulk = least_seconds(lambda p=peer: p.predict(many), 1)
            cells = (f"{one * 1e6:.0f}", f"{named / one:.1f}x", f"{bare / one:.1f}x")
            print_row(f"`{model}`, {name}", *cells, f"{table:.2f}", f"{bulk / table:.1f}x")


if __name__ == "__main__":
    main()
