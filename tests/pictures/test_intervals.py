import numpy as np
import polars as pl

import oregrade
from oregrade.calibration.intervals import Interval
from oregrade.simulate import solutions


def test_weak_solutions_get_intervals_that_hold(tmp_path):
    rng = np.random.default_rng(5)
    share = rng.uniform(0.1, 0.9, (80, 1))
    weak = np.hstack([share, 1 - share]) * rng.uniform(0.02, 0.06, (80, 1))
    solutions.write_solutions(tmp_path / "all.csv", tmp_path / "all", solutions.mixtures(), 50)
    solutions.write_solutions(tmp_path / "weak.csv", tmp_path / "weak", weak, 51)
    options = {"region": solutions.REGION, "white": solutions.WHITE, "group": "sample", "folds": 5}
    made = oregrade.calibrate(tmp_path / "all.csv", ["Pr", "Nd"], images="photo", **options)
    graded = made.predict(tmp_path / "weak.csv").with_columns(truth=100 * share.ravel())
    trusted = graded.filter(status="ok")
    assert len(trusted) > 20
    for ion, truth in (("Pr", pl.col("truth")), ("Nd", 100 - pl.col("truth"))):
        assert trusted.select(truth.is_between(f"{ion}_low", f"{ion}_high").mean()).item() > 0.75


def test_an_interval_fades_only_if_the_errors_allow_it():
    rng = np.random.default_rng(0)
    faint, noise = np.maximum(rng.lognormal(0, 1, 200), 1), rng.normal(size=200)
    grade, distance = np.full(200, 50.0), np.zeros(200)
    assert Interval.fit(grade, distance, grade + noise * faint, 200, faint).fades
    assert not Interval.fit(grade, distance, grade + noise, 200, faint).fades
