"""`oregrade transfer`: carry a calibration to a second instrument, or over a service."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from oregrade import api
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import AsJson, CalibrationFile, check_ending, progress_bar, say
from oregrade.files import check_output
from oregrade.readers import ReadOptions


@with_read_options
def transfer(
    file: CalibrationFile,
    first: Annotated[
        Path,
        typer.Option("--from", metavar="READINGS", help="Samples on the calibrated instrument."),
    ],
    second: Annotated[
        Path, typer.Option("--to", metavar="READINGS", help="The same samples on the other one.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.ogc", help="The calibration to write.")
    ],
    reading: ReadOptions,
    as_json: AsJson = False,
) -> None:
    """Make a calibration for a second instrument, from samples read on both."""
    from oregrade.reports.transfer import transfer_json, transfer_text

    check_output(output, (file, first, second))
    check_ending(output, ".ogc")
    with progress_bar("Transferring"):
        result = api.transfer(api.load(file), first, second, **asdict(reading))
    result.save(output)
    print((transfer_json if as_json else transfer_text)(result.manifest))
    say(f"Wrote {output}")
