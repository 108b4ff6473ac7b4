"""A dual-energy X-ray sorter on a gold ore with sulphides, from frames to the verdict."""

from pathlib import Path

import polars as pl

from oregrade.cli.demos.steps import show_and_run, suggest
from oregrade.reports.tables import write_table
from oregrade.simulate.belt import laboratory_sheet, write_belt_campaign

ECONOMICS = """\
# Invented terms for a simulated gold mine. Money is for a tonne.
process_cost = 38
reject_cost = 2
sort_cost = 1.5
accept_efficiency = 0.98
reject_efficiency = 0.95
throughput = 150  # t/h

[elements."Au (g/t)"]
price = 2400
per = "oz"
recovery = 0.9

[fines]
share = 0.2
grade_factor = 1.2
"""


def run(folder: Path) -> None:
    names = ("particles.csv", "simulated_assays.csv", "economics.toml", "rule.ogc")
    particles, assays, economics, rule = (folder / name for name in names)
    rocks = write_belt_campaign(folder)
    economics.write_text(ECONOMICS, encoding="utf-8")
    print(f"Simulated X-ray frames of a gold ore are in {folder}. None of this is mine data.")

    waste = (folder / "waste_low.tif", folder / "waste_high.tif")
    show_and_run("xrt", folder / "low", folder / "high", "--reference", *waste, "-o", particles)
    write_table([laboratory_sheet(rocks, pl.read_csv(particles))], assays)
    print(f"\nA simulated laboratory weighed and assayed each numbered rock, in {assays}.")

    campaign = (particles, "--assays", assays, "--inputs", "xrt_*", "--mass", "mass")
    show_and_run("sort", *campaign, "--economics", economics, "-o", rule)

    suggest(
        rule.with_suffix(".html"),
        ("predict", rule, particles, "-o", folder / "decisions.csv"),
        ("sort", rule, "--head-grade", "0.7", "-o", folder / "leaner.ogc"),
        ("export", rule, "-o", folder / "sorter.onnx"),
    )
