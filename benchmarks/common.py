"""What several benchmarks share: the public data, clocks and tables."""

import time
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(__file__).parents[2] / "shared" / "data"


def dataset(name, file="data.csv"):
    return pl.read_csv(DATA / name / file, infer_schema_length=None)


def channels(table):
    return [name for name in table.columns if name[0].isdigit()]


def given_folds(table):
    """(train, test) for each value of `fold` from 0 up."""
    folds = sorted(table.filter(pl.col("fold") >= 0)["fold"].unique())
    return [(table.filter(pl.col("fold") != k), table.filter(fold=k)) for k in folds]


def timed(job, *arguments, **options):
    """The job's result, and the processor seconds that it took."""
    started = time.process_time()
    result = job(*arguments, **options)
    return result, time.process_time() - started


def rms(values):
    return float(np.sqrt(np.mean(np.square(np.asarray(values, dtype=float)))))


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(np.asarray(values, dtype=float)))))


def print_header(*names):
    print(f"\n| {' | '.join(names)} |\n|---|{'--:|' * (len(names) - 1)}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
