"""Photographs of rare-earth solutions, whose colour gives the shares of Pr and Nd."""

from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from oregrade.cli.demos.steps import show_and_run, suggest
from oregrade.simulate.solutions import REGION, WHITE, mixtures, photograph, write_solutions

NEW_SOLUTIONS = 12
USUAL = (0.06, 0.14)  # mol/L: 30% Pr
MISHAPS = {
    "dimmer_lamp": (USUAL, {"brightness": 0.65}),
    "other_lamp": (USUAL, {"blue": 1.5}),
    "overexposed": (USUAL, {"brightness": 2.0}),
    "empty_cell": ((0.0, 0.0), {}),
}


def run(folder: Path) -> None:
    table, later = folder / "simulated_assays.csv", folder / "simulated_new_assays.csv"
    shares, grades, new = (folder / name for name in ("shares.ogc", "grades.csv", "new_photos"))
    rng = np.random.default_rng(1)
    write_solutions(table, folder / "photos", mixtures())
    write_solutions(later, new, rng.uniform(0.02, 0.24, (NEW_SOLUTIONS, 2)), seed=2, first=201)
    for name, (molar, lamp) in MISHAPS.items():
        frame = photograph(np.array(molar), rng, 48, **lamp)
        Image.fromarray(frame).save(new / f"{name}.jpg", quality=95)
    print(
        f"Simulated photographs of 121 Pr and Nd solutions are in {folder}. None is real.\n"
        "The bands' positions and one height for each ion are published figures. Their other\n"
        "heights, their widths, the lamp, the camera and the noise are assumed."
    )

    calibrate = ("calibrate", table, "--images", "photo", "--target", "Pr", "--target", "Nd")
    regions = ("--region", REGION, "--white", WHITE)
    show_and_run(*calibrate, "--group", "sample", *regions, "-o", shares)
    show_and_run("predict", shares, new, "-o", grades)
    print("A solution of 30% Pr under three wrong lights, and an empty cell:")
    mishaps = pl.read_csv(grades).filter(pl.col("sample").is_in(list(MISHAPS)))
    for name, pr, nd, status, reason in mishaps["sample", "Pr", "Nd", "status", "reason"].rows():
        value = "" if pr is None else f"{pr:4.1f} % Pr, {nd:4.1f} % Nd"
        print(f"  {name:11}  {value:20}  {status}" + (f": {reason}" if reason else ""))

    suggest(
        shares.with_suffix(".html"),
        ("validate", shares, later),
        ("predict", shares, new / "S201.jpg", new / "S202.jpg"),
    )
