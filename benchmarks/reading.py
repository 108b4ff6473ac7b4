"""Reading simulated tables, side by side with pandas, which checks nothing.

python -m benchmarks.reading
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from oregrade.readers import read

MEASURED = """
import atexit, sys, time
start = time.perf_counter()
@atexit.register
def report():
    # ru_maxrss would report this process's parent, so Linux's own figure is used.
    status = open("/proc/self/status").read() if sys.platform == "linux" else "VmHWM: nan"
    print(time.perf_counter() - start, time.process_time(), status.split("VmHWM:")[1].split()[0])
"""
COMMAND = "from oregrade.cli import main; main()"
FLOOR = """
import polars as pl
grades = {name: pl.sum_horizontal("^I_.*$") / 7 for name in ("grade", "low", "high")}
pl.scan_csv(sys.argv[1]).select("sample", **grades).sink_csv(sys.argv[2])
"""
RANDOM = np.random.default_rng(0)


def labelled(values: np.ndarray, names: list[str] | None = None) -> pl.DataFrame:
    frame = pl.DataFrame(values, names or [f"I_{i}" for i in range(values.shape[1])])
    return frame.select(pl.format("S{}", pl.int_range(len(values))).alias("sample"), pl.all())


def intensities(rows: int, columns: int) -> np.ndarray:
    return RANDOM.lognormal(7, 1, (rows, columns))


def readings(rows: int) -> pl.DataFrame:
    """An id, a time and twenty line intensities."""
    times = pl.datetime(2024, 1, 1) + pl.duration(minutes=pl.int_range(rows))
    return labelled(intensities(rows, 20).round(3)).insert_column(1, times.alias("time"))


def censored(frame: pl.DataFrame) -> pl.DataFrame:
    lines = pl.col("I_0", "I_1", "I_2", "I_3", "I_4")
    return frame.with_columns(
        pl.when(lines >= 300).then(lines.cast(pl.String)).otherwise(pl.lit("<300"))
    )


def spectra(rows: int) -> pl.DataFrame:
    return labelled(RANDOM.random((rows, 2151)).round(6), [str(nm) for nm in range(350, 2501)])


def save(frame: pl.DataFrame, path: Path, german: bool = False) -> None:
    frame.write_csv(
        path, separator=";" if german else ",", decimal_comma=german, datetime_format="%F %T"
    )


def best_times(*jobs: Callable[[], object], repeats: int) -> np.ndarray:
    """For each job, the least time on the clock and the least processor time."""
    seconds = np.empty((repeats, len(jobs), 2))
    for repeat, index in np.ndindex(repeats, len(jobs)):
        start = np.array([time.perf_counter(), time.process_time()])
        jobs[index]()
        seconds[repeat, index] = [time.perf_counter(), time.process_time()] - start
    return seconds.min(axis=0)


def compare(name: str, frame: pl.DataFrame, path: Path, german: bool = False) -> None:
    save(frame, path, german)
    told = {"sep": ";", "decimal": ","} if german else {}

    def pandas(strings: str) -> None:
        with pd.option_context("mode.string_storage", strings):
            pd.read_csv(path, **told)

    size = path.stat().st_size / 1e6
    jobs = (lambda: read(path), lambda: pandas("python"), lambda: pandas("auto"))
    times = best_times(*jobs, repeats=3 if size > 10 else 30)
    cells = " | ".join(f"{clock:.2g} ({processor:.2g})" for clock, processor in times)
    print(f"| {name} | {size:.3g} | {cells} |", flush=True)


def measure(script: str, *arguments: object) -> str:
    command = [sys.executable, "-c", MEASURED + script, *map(str, arguments)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    clock, processor, peak = map(float, output.split()[-3:])
    return f"{clock:.1f} ({processor:.1f}) | {peak / 1e3:.0f}"


def stream(source: Path) -> None:
    assays, model, long, grades = map(source.with_name, ("a.csv", "a.ogc", "long.csv", "out.csv"))
    iron = 30 + pl.col("I_0") / 500 + pl.Series(RANDOM.normal(0, 0.3, 300))
    save(readings(300).drop("time").with_columns(Fe=iron), assays)
    flags = ("--target=Fe", "--inputs=I_*", "--model=pls", "--no-report")
    measure(COMMAND, "calibrate", assays, *flags, "-o", model)
    header, _, body = source.read_bytes().partition(b"\n")
    for copies in (1, 10):
        with long.open("wb") as file:
            file.writelines([header + b"\n", *[body] * copies])
        ours = measure(COMMAND, "predict", model, long, "-o", grades)
        floor = measure(FLOOR, long, grades)
        print(f"| {long.stat().st_size / 1e6:,.0f} | {ours} | {floor} |", flush=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        long = readings(1_000_000)
        print("| Table | MB | oregrade | pandas | pandas with pyarrow |\n|---|---|---|---|---|")
        compare("300 readings", long.head(300), path)
        compare("Spectra of 2,151 channels", spectra(10_400), path)
        compare("Id, 30 numbers of 17 digits", labelled(intensities(360_000, 30)), path)
        compare("Id, 40 short numbers", labelled(RANDOM.random((700_000, 40)).round(4)), path)
        compare("Id, 30 integers", labelled(intensities(1_380_000, 30).astype(int)), path)
        compare("Readings, 5 columns with `<300`", censored(long), path)
        compare("Readings, decimal commas", long, path, german=True)
        compare("Readings", long, path)
        print("\n| MB | `predict` | Peak MB | Floor | Peak MB |\n|---|---|---|---|---|")
        stream(path)


if __name__ == "__main__":
    main()
