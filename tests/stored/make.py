"""Write a file of each kind from simulated data, with new readings and what it predicts for them.

python -m tests.stored.make FOLDER

Run it once for each new format version, into a new folder. An existing folder is never remade:
its files are what users have on their disks.
"""

import contextlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import oregrade
from oregrade.simulate import solutions
from oregrade.simulate.haematite import simulate_haematite
from oregrade.simulate.magnetite import simulate_magnetite
from oregrade.simulate.rocks import simulate_rocks


def lines():
    cakes = simulate_magnetite(34)
    gapped = cakes.with_columns(cakes["I_air"].scatter([0, 33], None))
    known, new = gapped.head(30), gapped.tail(4)
    yield "blend", oregrade.calibrate(known, "TFe", inputs="I_*", classes="low,50,high"), new
    yield "network", oregrade.calibrate(known, "TFe", inputs="I_*", model="l-dscn"), new


def spectra():
    ore = simulate_haematite(34, channels=40)
    names = [f"{nm:.1f}" for nm in ore.axis]
    known = pl.DataFrame({"sample": [f"H{k}" for k in range(34)], "magnetic": ore.magnetic})
    first = known.hstack(pl.DataFrame(ore.spectra.round(5), names, orient="row"))
    second = first.with_columns((pl.col(names) * 0.9 + 0.01).round(5))
    calibration = oregrade.calibrate(first.head(30), "magnetic", folds=3)
    yield "spectra", calibration, first.tail(4)
    yield "transfer", oregrade.transfer(calibration, first.head(8), second.head(8)), second.tail(4)


def raw_xrf():
    rng, energy = np.random.default_rng(0), np.arange(1, 250) * 0.04
    iron, calcium = rng.uniform(5, 40, (2, 24, 1))
    peaks = ((6.40, iron), (7.06, 0.13 * iron), (3.69, calcium), (4.01, 0.12 * calcium))
    counts = rng.poisson(50 + sum(a * 900 * np.exp(-(((energy - e) / 0.1) ** 2)) for e, a in peaks))
    table = pl.DataFrame(counts, [f"{e:.2f}" for e in energy], orient="row")
    table = table.with_columns(Fe=iron.ravel())
    calibration = oregrade.calibrate(table.head(20), "Fe", axis_unit="keV", model="lucas-tooth")
    yield "raw-xrf", calibration, table.tail(4)


def photographs():
    molar = np.random.default_rng(0).uniform(0.03, 0.25, (22, 2))
    solutions.write_solutions(Path("photographs.csv"), Path("photographs"), molar[20:], first=21)
    with TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        solutions.write_solutions(Path("assays.csv"), Path("photos"), molar[:20])
        regions = {"region": solutions.REGION, "white": solutions.WHITE}
        calibration = oregrade.calibrate("assays.csv", ["Pr", "Nd"], images="photo", **regions)
    yield "photographs", calibration, pl.read_csv("photographs.csv")


def sorting():
    rocks = simulate_rocks("copper", 64)
    prices = {"value": 70, "process_cost": 25}
    rule = oregrade.sort(rocks.head(60), inputs="xrf_*", grade="grade", studies=False, **prices)
    yield "rule", rule, rocks.tail(4)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with contextlib.chdir(sys.argv[1]):
        for kind in (lines, spectra, raw_xrf, photographs, sorting):
            for name, made, new in kind():
                made.save(f"{name}.ogc")
                new.write_csv(f"{name}.csv")
                made.predict(f"{name}.csv").write_csv(f"{name}-predicted.csv")
