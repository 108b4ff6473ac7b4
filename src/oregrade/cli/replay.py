"""`oregrade replay`: live through a plant's history, and compare ways of grading it."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from oregrade import api
from oregrade.cli.asking import fit_asking
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import AsJson, Readings, check_ending, say
from oregrade.files import check_output
from oregrade.readers import ReadOptions


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


@with_read_options
def replay(
    readings: Readings,
    time: Annotated[str, _flag("COL", "The date and time of each reading.")],
    target: Annotated[str, _flag("COL", "The assay to predict.")],
    reading: ReadOptions,
    assays: Annotated[Path | None, _flag("FILE", "The laboratory's file, paired by time.")] = None,
    inputs: Annotated[list[str] | None, _flag("GLOB", "The sensor's columns.")] = None,
    by: Annotated[str | None, _flag("COL", "The stream. Each is replayed by itself.")] = None,
    assay_delay: Annotated[str, _flag("2h", "From sampling to the laboratory's result.")] = "2h",
    warm_up: Annotated[str, _flag("30d", "The history that makes the first calibration.")] = "30d",
    lag: Annotated[
        list[str] | None,
        _flag("[STREAM=]20m", "From the sampler to the sensor; negative if the sensor is first."),
    ] = None,
    assay_time: Annotated[
        str | None, _flag("COL", "When each sample was cut, if not named as --time is.")
    ] = None,
    reported: Annotated[
        str | None, _flag("COL", "When each result came. A later one amends an earlier.")
    ] = None,
    composite: Annotated[
        str | None,
        _flag("8h|COL", "Assays are composites that end at their time: the length, or the start."),
    ] = None,
    time_zone: Annotated[
        str | None, _flag("NAME", "The site's clock, such as America/Santiago.")
    ] = None,
    model: Annotated[str, _flag("NAME", "One of those that `oregrade models` lists.")] = "ridge",
    output: Annotated[Path | None, _flag("FILE.html", "Write a report.", "-o", "--output")] = None,
    as_json: AsJson = False,
) -> None:
    """Replay a plant's history, and say whether the sensor adds anything to the assays."""
    from oregrade.reports.replay.summary import inputs_text, summary_json, summary_text

    if output:
        check_output(output, (readings, assays))
        check_ending(output, ".html")
    replayed = fit_asking(
        partial(api.replay, readings, target),
        inputs or [],
        time=time,
        assays=assays,
        by=by,
        assay_delay=assay_delay,
        warm_up=warm_up,
        lag=dict(entry.rpartition("=")[::2] for entry in lag or ()),
        assay_time=assay_time,
        reported=reported,
        composite=composite,
        time_zone=time_zone,
        model=model,
        **asdict(reading),
    )
    if output:
        api.report(replayed, output)
    say(f"Inputs: {inputs_text(replayed)}")
    print(summary_json(replayed) if as_json else summary_text(replayed))
    if output:
        say(f"Wrote {output}")
