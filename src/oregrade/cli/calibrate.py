"""`oregrade calibrate`: from readings and assays to a calibration file and its report."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from oregrade import api
from oregrade.cli.asking import can_ask, fit_asking
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import (
    AsJson,
    Assays,
    By,
    Images,
    Readings,
    check_ending,
    progress_bar,
    say,
)
from oregrade.errors import InputError
from oregrade.files import check_output
from oregrade.readers import ReadOptions

Several = list[str] | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_read_options
def calibrate(
    readings: Readings,
    target: Annotated[list[str], _option("COL", "The assay to predict. Repeat it for several.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.ogc", help="The calibration to write.")
    ],
    reading: ReadOptions,
    assays: Assays = None,
    inputs: Annotated[Several, _option("GLOB", 'The sensor\'s columns, such as "I_*".')] = None,
    images: Images = None,
    region: Annotated[
        str | None, _option("L,T,R,B", "The sample's edges in a picture, in pixels or per cent.")
    ] = None,
    white: Annotated[
        str | None, _option("L,T,R,B", "A white reference's edges in a picture, or none.")
    ] = None,
    group: Annotated[
        str | None, _option("COL", "The physical sample, whose rows are never split.")
    ] = None,
    time: Annotated[str | None, _option("COL", "Validate by walking forward in time.")] = None,
    by: By = None,
    model: Annotated[
        str, _option("NAME", "auto, or one of those that `oregrade models` lists.")
    ] = "auto",
    compare: Annotated[Several, _option("NAME", "Another model to show in the comparison.")] = None,
    own_line: Annotated[
        Several, _option("[TARGET=]COL", "A target's own line, if not found by its element.")
    ] = None,
    compton: Annotated[str | None, _option("COL", "The Compton scatter, if not so named.")] = None,
    exclude: Annotated[
        Several, _option("ID[:TARGET]", "Leave out a sample, or one assay of it.")
    ] = None,
    classes: Annotated[
        Several, _option("[TARGET=]LIST", "Grade classes, as in low,10,medium,20,high.")
    ] = None,
    ranges: Annotated[
        Several, typer.Option("--range", metavar="LOW:HIGH", help="Use only these channels.")
    ] = None,
    preprocess: Annotated[
        str | None,
        _option("LIST", "Fix it: none, steps, absorbance, snv, msc, continuum, smooth, d1, d2:21."),
    ] = None,
    phase: Annotated[int | None, _option("N", "The beam, for XRF files with several.")] = None,
    preset: Annotated[
        str, _option("NAME", "A network's size and schedule: quick, or paper, which takes hours.")
    ] = "quick",
    weighting: Annotated[
        str, _option("NAME", "How a network balances its targets: mgda or equal.")
    ] = "mgda",
    folds: Annotated[int | None, _option("K", "Validation folds: 10, or 5 for many rows.")] = None,
    repeats: Annotated[int, _option("N", "Repeat the validation on new folds.")] = 1,
    seed: Annotated[int, _option("N", "Fixes the folds and every random draw.")] = 0,
    report: Annotated[bool, typer.Option(help="Write the HTML report beside the output.")] = True,
    as_json: AsJson = False,
) -> None:
    """Calibrate readings against assays, and report the held-out error."""
    from oregrade.calibration.networks import discard_checkpoints
    from oregrade.reports.account import Account
    from oregrade.reports.summary import summary_json, summary_text

    check_output(output, (readings, assays))
    check_ending(output, ".ogc")
    page, checkpoints = output.with_suffix(".html"), output.with_suffix(".checkpoints")
    if report:
        check_output(page, (readings, assays))
    calibration = fit_asking(
        partial(api.calibrate, readings, target),
        inputs or [],
        assays=assays,
        group=group,
        time=time,
        by=by,
        model=model,
        compare=compare or (),
        own_lines=_by_target("--own-line", own_line or [], target),
        compton=compton,
        exclude=exclude or (),
        classes=_by_target("--classes", classes or [], target),
        ranges=ranges or (),
        preprocess=preprocess,
        phase=phase,
        preset=preset,
        weighting=weighting,
        checkpoints=checkpoints,
        folds=folds,
        repeats=repeats,
        seed=seed,
        region=region,
        white=white or (_ask_for_white() if images else None),
        **asdict(reading) | {"images": images},
    )
    calibration.save(output)
    if calibration.manifest.targets[0].training:
        discard_checkpoints(checkpoints)
    if report:
        with progress_bar("Writing the report"):
            api.report(calibration, page)
    account = Account.of(calibration)
    say(f"Inputs: {account.inputs_in_words}")
    print(summary_json(account) if as_json else summary_text(account))
    say(f"Wrote {output}" + f" and {page}" * report)


def _ask_for_white() -> str | None:
    say(
        "Is a white card or backdrop in every picture? Without one, a change of light cannot be "
        "told from a change of composition."
    )
    if can_ask():
        return typer.prompt("Its LEFT,TOP,RIGHT,BOTTOM, in pixels or per cent", "none", err=True)
    say("Give its edges as --white LEFT,TOP,RIGHT,BOTTOM, or say --white none. Assuming none.")
    return None


def _by_target(flag: str, entries: list[str], targets: list[str]) -> dict[str, str]:
    """`TARGET=VALUE` entries, where a lone target need not be named."""
    values = {}
    for entry in entries:
        target, _, value = entry.partition("=") if "=" in entry else ("", "", entry)
        if not target and len(targets) > 1:
            raise InputError(f"With several targets, write {flag} {targets[0]}={value}.")
        values[target or targets[0]] = value
    return values
