"""`oregrade inspect`: show what was understood of a file."""

import json
from pathlib import Path
from typing import Annotated

import typer

from oregrade import api
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import AsJson, say
from oregrade.errors import InputError
from oregrade.files import check_output
from oregrade.readers import ReadOptions, read


@with_read_options
def inspect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Tables, instrument files, folders, or one .ogc."),
    ],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="Write the tidy table: .csv, .xlsx or .parquet."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how files are read, so that you can check before you trust."""
    from oregrade.reports.inspection import describe, summarise
    from oregrade.reports.tables import check_table_path, write_table
    from oregrade.reports.tidy import tidy_frame

    if any(file.suffix.lower() == ".ogc" for file in files):
        if output or len(files) > 1:
            raise InputError("Inspect an .ogc file by itself, and without -o.")
        return _describe_saved(files[0], as_json)
    if output:
        check_table_path(output)
        check_output(output, files)
    tables = [read(file, reading) for file in files]
    if output:
        write_table([tidy_frame(tables)], output)
    if as_json:
        summaries = [summarise(samples) for samples in tables]
        print(json.dumps(summaries[0] if len(tables) == 1 else summaries, indent=2))
    else:
        print("\n\n".join(map(describe, tables)))
    if output:
        say(f"Wrote {output}")


def _describe_saved(file: Path, as_json: bool) -> None:
    from oregrade.reports import summary
    from oregrade.reports.account import Account
    from oregrade.reports.sorting import summary as sorting
    from oregrade.runtime.rule import Rule

    opened = api.load(file)
    if isinstance(opened, Rule):
        say(sorting.inputs_in_words(opened.manifest))
        print((sorting.summary_json if as_json else sorting.summary_text)(opened.manifest))
    else:
        account = Account.of(opened)
        say(f"Inputs: {account.inputs_in_words}")
        print((summary.summary_json if as_json else summary.summary_text)(account))
