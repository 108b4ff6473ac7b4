"""Reflectance spectra of haematite ore, whose magnetic share decides the flowsheet."""

from pathlib import Path

import polars as pl

from oregrade.cli.demos.steps import show_and_run, suggest
from oregrade.simulate.haematite import write_haematite_campaign

CLASSES = "low,10,medium,20,high"
FLOWSHEETS = {
    "high": "weak magnetic separation",
    "medium": "weak magnetic separation, at 64 to 70% recovery",
    "low": "strong magnetic separation, gravity and flotation",
}


def run(folder: Path) -> None:
    write_haematite_campaign(folder)
    ore, grades, new = (folder / name for name in ("ore.ogc", "grades.csv", "new_scans"))
    print(f"Simulated scans of 91 haematite samples are in {folder}. None of this is real ore.")

    assays = folder / "simulated_assays.csv"
    calibrate = ("calibrate", folder / "scans", "--assays", assays, "--target", "magnetic")
    show_and_run(*calibrate, "--classes", CLASSES, "-o", ore)
    show_and_run("predict", ore, new, "-o", grades)
    print("The first scan of each new sample, and the flowsheet that it calls for:")
    first_scans = pl.read_csv(grades).filter(pl.col("sample").str.ends_with("_1"))
    for name, grade, low, high, kind, uncertain, *_ in first_scans.drop_nulls("magnetic").rows():
        advice = FLOWSHEETS[kind] + " (uncertain: assay it)" * uncertain
        print(f"  {name}  {grade:4.1f} % magnetic ({low:4.1f} to {high:4.1f})  {advice}")

    suggest(
        ore.with_suffix(".html"),
        ("validate", ore, new, "--assays", folder / "simulated_new_assays.csv"),
        (*calibrate, "--model", "ipso-elm", "--repeats", "10", "-o", folder / "paper.ogc"),
        ("inspect", folder / "scans" / "H001_1.sig"),
    )
