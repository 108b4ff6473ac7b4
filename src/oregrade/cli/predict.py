"""`oregrade predict`: grade new readings, or accept and reject new rocks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oregrade import api
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import AsJson, CalibrationFile, Images, Readings, progress_bar, say
from oregrade.errors import InputError
from oregrade.files import check_output
from oregrade.readers import ReadOptions

if TYPE_CHECKING:
    import polars as pl


@with_read_options
def predict(
    file: CalibrationFile,
    readings: Readings,
    reading: ReadOptions,
    more: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PICTURES]...", help="More pictures, where READINGS is one."),
    ] = None,
    images: Images = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help=".csv, .xlsx or .parquet. Printed if left out."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give each reading a grade, a 90% interval and a status, or each rock a rule's decision."""
    from oregrade.reports.tables import check_table_path, write_table
    from oregrade.runtime.rule import Rule

    if output:
        check_table_path(output)
        check_output(output, (file, readings, *(more or ())))
    predictor = api.load(file)
    if (more or images) and (isinstance(predictor, Rule) or not predictor.manifest.pictures):
        raise InputError(f"{file} is not for photographs. Give it one table or folder of readings.")
    source = [readings, *more] if more else readings
    accepted = 0
    statuses: Counter[str] = Counter()

    def counted() -> Iterator["pl.DataFrame"]:
        nonlocal accepted
        for frame in predictor.predict_batches(source, replace(reading, images=images), say):
            accepted += int(frame["accept"].sum()) if isinstance(predictor, Rule) else 0
            statuses.update(dict(frame["status"].value_counts().iter_rows()))
            yield frame

    if output:
        with progress_bar("Predicting"):
            write_table(counted(), output)
    elif as_json:
        _print_records(counted())
    else:
        write_table(counted(), None)
    tally = {status: statuses[status] for status in ("ok", "extrapolated", "invalid")}
    if isinstance(predictor, Rule):
        tally |= {"accepted": accepted, "rejected": statuses.total() - accepted}
    if output and as_json:
        import json

        print(json.dumps({"rows": statuses.total(), **tally}))
    if not isinstance(predictor, Rule):
        for target in predictor.manifest.targets:
            if not predictor.manifest.has_skill(target):
                say(f"Warning: this calibration showed no skill over the mean for {target.name}.")
    elif (verdict := predictor.manifest.outcome.verdict) != "sort":
        say(f"Warning: the verdict on this rule was '{verdict}'.")
    counts = ", ".join(f"{count:,} {status}" for status, count in tally.items())
    say(f"Readings: {counts}." + (f" Wrote {output}" if output else ""))


def _print_records(frames: Iterator["pl.DataFrame"]) -> None:
    import json

    separator = "["
    for frame in frames:
        for row in frame.iter_rows(named=True):
            print(separator + json.dumps(row), end="")
            separator = ",\n"
    print("[]" if separator == "[" else "]")
