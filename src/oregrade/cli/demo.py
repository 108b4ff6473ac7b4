"""`oregrade demo`: the whole job on simulated data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from oregrade import api
from oregrade.cli.shared import progress_bar
from oregrade.errors import InputError

MARKER = "SIMULATED.txt"
NEXT_STEPS = """
Try next:
  open {report} in a browser
  oregrade validate {plant} {new} --assays {later}
  oregrade calibrate {readings} --assays {assays} --target TFe --model lucas-tooth -o {simple}
  oregrade export {simple} -o {equation}
  oregrade inspect YOUR_FILE.xlsx"""


def demo(
    kind: Annotated[Literal["xrf"], typer.Argument(help="Which sensor.")] = "xrf",
    folder: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where the files go.")
    ] = Path("oregrade-demo"),
) -> None:
    """Simulate a magnetite plant's analyser, calibrate it and predict."""
    from oregrade.reports.account import Account
    from oregrade.reports.summary import summary_text
    from oregrade.reports.tables import write_table
    from oregrade.simulate.campaigns import xrf_campaign

    _claim(folder)
    plant, report, grades = (folder / name for name in ("plant.ogc", "plant.html", "grades.csv"))
    with progress_bar("Calibrating") as progress:
        tables = xrf_campaign()
        for name, table in tables.items():
            write_table([table], folder / name)
        readings, assays, new, later = (folder / name for name in tables)
        calibration = api.calibrate(readings, "TFe", assays=assays, by="stream", progress=progress)
        calibration.save(plant)
        api.report(calibration, report)
    predicted = calibration.predict(new)
    write_table([predicted], grades)

    print(f"Simulated magnetite filter cakes, in {folder}. None of this is plant data.\n")
    print(f"$ oregrade calibrate {readings} --assays {assays} --target TFe --by stream -o {plant}")
    print(summary_text(Account.of(calibration)))
    print(f"\n$ oregrade predict {plant} {new} -o {grades}")
    for name, grade, low, high, status, reason in predicted.tail(6).iter_rows():
        value = "" if grade is None else f"{grade:6.2f} % ({low:.2f} to {high:.2f})"
        print(f"{name}  {value:26}  {status}" + (f": {reason}" if reason else ""))
    paths = {"plant": plant, "report": report, "readings": readings, "assays": assays}
    paths |= {"new": new, "later": later}
    print(
        NEXT_STEPS.format(**paths, simple=folder / "simple.ogc", equation=folder / "equation.txt")
    )


def _claim(folder: Path) -> None:
    """Use only a new or empty folder, or an earlier demo's, so that no user's file is replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / MARKER).exists():
            raise InputError(f"{folder} already holds other files. Give a new folder with -o.")
        text = "`oregrade demo` simulated the files here, and replaces them when it runs again.\n"
        (folder / MARKER).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Give another with -o."
        ) from error
