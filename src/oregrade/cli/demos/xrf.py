"""An on-stream XRF analyser in a magnetite plant."""

from pathlib import Path

import polars as pl

from oregrade.cli.demos.steps import show_and_run, suggest
from oregrade.reports.tables import write_table
from oregrade.simulate.campaigns import xrf_campaign


def run(folder: Path) -> None:
    tables = xrf_campaign()
    for name, table in tables.items():
        write_table([table], folder / name)
    readings, assays, new, later = (folder / name for name in tables)
    plant, grades, simple = (folder / name for name in ("plant.ogc", "grades.csv", "simple.ogc"))
    print(f"Simulated magnetite filter cakes are in {folder}. None of this is plant data.")

    calibrate = ("calibrate", readings, "--assays", assays, "--target", "TFe")
    show_and_run(*calibrate, "--by", "stream", "-o", plant)
    show_and_run("predict", plant, new, "-o", grades)
    print("The last readings, of which two are faulty:")
    for name, grade, low, high, status, reason in pl.read_csv(grades).tail(5).iter_rows():
        value = "" if grade is None else f"{grade:5.2f} % Fe ({low:.2f} to {high:.2f})"
        print(f"  {name}  {value:27}  {status}" + (f": {reason}" if reason else ""))

    suggest(
        plant.with_suffix(".html"),
        ("validate", plant, new, "--assays", later),
        (*calibrate, "--model", "lucas-tooth", "-o", simple),
        ("export", simple, "-o", folder / "equation.txt"),
        ("demo", "spectra"),
    )
