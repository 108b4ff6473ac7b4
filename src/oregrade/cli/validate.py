"""`oregrade validate`: check a calibration against new assays."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from oregrade import api
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import (
    AsJson,
    Assays,
    By,
    CalibrationFile,
    Images,
    Readings,
    check_ending,
    progress_bar,
    say,
)
from oregrade.files import check_output
from oregrade.readers import ReadOptions


@with_read_options
def validate(
    file: CalibrationFile,
    readings: Readings,
    reading: ReadOptions,
    assays: Assays = None,
    images: Images = None,
    by: By = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE.html", help="Write a report.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a calibration's grades with the assays of new samples."""
    from oregrade.reports.account import Account
    from oregrade.reports.summary import summary_json, summary_text

    reading = replace(reading, images=images)
    if output:
        check_output(output, (file, readings, assays))
        check_ending(output, ".html")
    with progress_bar("Validating"):
        check = api.validate(api.load(file), readings, assays=assays, by=by, **asdict(reading))
        if output:
            api.report(check, output)
    account = Account.of(check)
    print(summary_json(account) if as_json else summary_text(account))
    if output:
        say(f"Wrote {output}")
