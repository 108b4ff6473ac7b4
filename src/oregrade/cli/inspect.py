"""`oregrade inspect`: show what was understood of a file."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from oregrade.cli.reading import with_read_options
from oregrade.files import check_output
from oregrade.readers import ReadOptions, read


@with_read_options
def inspect(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Tables, instrument files or folders.")
    ],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="Write the tidy table: .csv, .xlsx or .parquet."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Show how files are read, so that you can check before you trust."""
    from oregrade.reports.inspection import describe, summarise
    from oregrade.reports.tables import check_table_path, write_table
    from oregrade.reports.tidy import tidy_frame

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
        text = "\n\n".join(map(describe, tables))
        # A Windows console or pipe may lack the characters of a header.
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    if output:
        print(f"Wrote {output}", file=sys.stderr)
