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

STREAM = """
import sys, time
from oregrade.readers import read_batches
start = time.perf_counter()
rows = sum(map(len, read_batches(sys.argv[1])))
seconds = time.perf_counter() - start
# ru_maxrss would report this process's parent, so Linux's own figure is used.
status = open("/proc/self/status").read() if sys.platform == "linux" else "VmHWM: nan"
print(rows, seconds, status.split("VmHWM:")[1].split()[0])
"""


def readings(rows: int) -> pl.DataFrame:
    """An id, a time and twenty line intensities."""
    values = np.random.default_rng(0).lognormal(7, 1, (rows, 20)).round(3)
    index = pl.int_range(rows)
    return pl.DataFrame(values, [f"I_{i}" for i in range(20)]).select(
        pl.format("S{}", index).alias("sample"),
        (pl.datetime(2024, 1, 1) + pl.duration(minutes=index)).alias("time"),
        pl.all(),
    )


def censored(frame: pl.DataFrame) -> pl.DataFrame:
    lines = pl.col("I_0", "I_1", "I_2", "I_3", "I_4")
    return frame.with_columns(
        pl.when(lines >= 300).then(lines.cast(pl.String)).otherwise(pl.lit("<300"))
    )


def spectra(rows: int) -> pl.DataFrame:
    values = np.random.default_rng(0).random((rows, 2151)).round(6)
    frame = pl.DataFrame(values, [str(nm) for nm in range(350, 2501)])
    return frame.select(pl.format("S{}", pl.int_range(rows)).alias("sample"), pl.all())


def save(frame: pl.DataFrame, path: Path, german: bool = False) -> None:
    frame.write_csv(
        path, separator=";" if german else ",", decimal_comma=german, datetime_format="%F %T"
    )


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    seconds = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(seconds.shape):
        start = time.perf_counter()
        jobs[index]()
        seconds[repeat, index] = time.perf_counter() - start
    return seconds.min(axis=0).tolist()


def compare(name: str, frame: pl.DataFrame, path: Path, german: bool = False) -> None:
    save(frame, path, german)
    told = {"sep": ";", "decimal": ","} if german else {}
    dates = [name for name in frame.columns if name == "time"]
    ours, plain, dated = best_times(
        lambda: read(path),
        lambda: pd.read_csv(path, **told),
        lambda: pd.read_csv(path, parse_dates=dates or None, **told),
    )
    size = path.stat().st_size / 1e6
    print(f"| {name} | {size:.3g} | {ours:.2g} | {plain:.2g} | {dated:.2g} |", flush=True)


def stream(source: Path, copies: int) -> None:
    path = source.with_name("long.csv")
    header, _, body = source.read_bytes().partition(b"\n")
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[body] * copies])
    output = subprocess.run([sys.executable, "-c", STREAM, path], capture_output=True, check=True)
    rows, seconds, peak = map(float, output.stdout.split())
    print(f"| {path.stat().st_size / 1e6:,.0f} | {rows:,.0f} | {seconds:.1f} | {peak / 1e3:.0f} |")


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        long = readings(1_000_000)
        print("| Table | MB | oregrade (s) | pandas (s) | pandas, parsing times (s) |")
        print("|---|---|---|---|---|")
        compare("300 readings", long.head(300), path)
        compare("200 spectra of 2,151 channels", spectra(200), path)
        compare("5,000 spectra of 2,151 channels", spectra(5000), path)
        compare("1,000,000 readings, 5 columns with `<300`", censored(long), path)
        compare("1,000,000 readings, decimal commas", long, path, german=True)
        compare("1,000,000 readings, clean", long, path)
        print("\n| Streamed (MB) | Rows | Seconds | Peak memory (MB) |\n|---|---|---|---|")
        for copies in (1, 10):
            stream(path, copies)


if __name__ == "__main__":
    main()
