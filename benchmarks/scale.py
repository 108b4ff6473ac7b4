"""Time and peak memory of `oregrade calibrate`, report included, on large simulated campaigns.

python -m benchmarks.scale        Peak memory is measured on Linux only.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import print_header, print_row
from oregrade.simulate.haematite import simulate_haematite
from oregrade.simulate.magnetite import simulate_magnetite

MEASURED = """
import atexit, pathlib, sys, time
from oregrade.cli import main
def report():
    status = pathlib.Path("/proc/self/status")
    text = status.read_text() if status.exists() else "VmHWM: nan"
    print(time.process_time(), text.split("VmHWM:")[1].split()[0], file=sys.stderr)
atexit.register(report)
main()
"""


def calibrate(label, table, target, *flags):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "readings.parquet"
        table.write_parquet(path)
        arguments = ["calibrate", path, "--target", target, *flags, "-o", path.with_suffix(".ogc")]
        command = [sys.executable, "-c", MEASURED, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    rmse = json.loads(done.stdout)["targets"][target]["rmse"]
    print_row(label, f"{seconds:.0f}", f"{kilobytes / 1e6:.2f}", f"{rmse:.3f}")


def main():
    print_header("Simulated readings", "Processor seconds", "Peak GB", "Held-out RMSE")
    for rows in (1_000, 10_000, 100_000):
        calibrate(f"{rows:,} XRF", simulate_magnetite(rows), "TFe", "--inputs", "I_*")
    for rows in (2_000, 20_000):
        ore = simulate_haematite(rows, channels=2151)
        table = pl.DataFrame(ore.spectra, [f"{nm:.2f}" for nm in ore.axis], orient="row")
        calibrate(
            f"{rows:,} x 2,151 spectra", table.with_columns(magnetic=ore.magnetic), "magnetic"
        )


if __name__ == "__main__":
    main()
