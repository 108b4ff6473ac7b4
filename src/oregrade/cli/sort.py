"""`oregrade sort`: from a test campaign to a verdict, a rule, a report and a workbook."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from oregrade import api
from oregrade.cli.asking import fit_asking
from oregrade.cli.reading import with_read_options
from oregrade.cli.shared import AsJson, Assays, check_ending, progress_bar, say
from oregrade.errors import InputError
from oregrade.files import check_output
from oregrade.readers import ReadOptions

Several = list[str] | None
Name = str | None
Number = float | None


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_read_options
def sort(
    rocks: Annotated[
        Path, typer.Argument(metavar="ROCKS", help="One row a rock, or an old.ogc to value again.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.ogc", help="The rule to write.")
    ],
    reading: ReadOptions,
    grade: Annotated[Name, _flag("COL", "The assay that is paid for.")] = None,
    cutoff: Annotated[Number, _flag("X", "A rock above this grade is ore.")] = None,
    label: Annotated[Name, _flag("COL[=NAME]", "Says which rocks are ore.")] = None,
    mass: Annotated[Name, _flag("COL", "Each rock's mass. Equal if left out.")] = None,
    assays: Assays = None,
    inputs: Annotated[Several, _flag("GLOB", "The sensors' columns, and any of names.")] = None,
    category: Annotated[Several, _flag("COL", "An input whose numbers are names.")] = None,
    sensor: Annotated[Several, _flag("NAME=GLOB", "A sensor's inputs, to rank it.")] = None,
    group: Annotated[Name, _flag("COL", "Rocks that belong together, and are never split.")] = None,
    value: Annotated[Number, _flag("X", "Money a tonne earns for each unit of grade.")] = None,
    process_cost: Annotated[Number, _flag("X", "For a tonne sent to the plant.")] = None,
    reject_cost: Annotated[Number, _flag("X", "For a tonne sent to waste.")] = None,
    sort_cost: Annotated[Number, _flag("X", "For a tonne through the sorter.")] = None,
    economics: Annotated[
        Path | None, _flag("FILE.toml", "Fuller terms. Flags override it.")
    ] = None,
    min_product_grade: Annotated[Number, _flag("X", "The product must reach this grade.")] = None,
    min_recovery: Annotated[Number, _flag("X", "The least recovery, from 0 to 1.")] = None,
    max_mass_pull: Annotated[Number, _flag("X", "The largest mass pull, from 0 to 1.")] = None,
    head_grade: Annotated[Number, _flag("X", "The real feed's grade, if not the rocks'.")] = None,
    model: Annotated[str, _flag("NAME", "auto, blend, curve, line or forest.")] = "auto",
    seed: Annotated[int, _flag("N", "Fixes the folds, the trees and the bootstrap.")] = 0,
    report: Annotated[
        bool, typer.Option(help="Write the HTML report and the workbook beside the output.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Say whether sorting pays, with which sensor, at which threshold."""
    from oregrade.reports.sorting.summary import inputs_in_words, summary_json, summary_text

    check_output(output, (rocks, assays, economics))
    check_ending(output, ".ogc")
    # A workbook named like the rule could well be the engineer's own.
    reports = [
        output.with_suffix(".html"),
        output.with_name(f"{output.stem}-balance.xlsx"),
    ] * report
    for path in reports:
        check_output(path, (rocks, assays, economics))
    rule = fit_asking(
        partial(api.sort, rocks),
        inputs or [],
        grade=grade,
        cutoff=cutoff,
        label=label,
        mass=mass,
        assays=assays,
        categories=category or (),
        sensors=_sensors(sensor or []),
        group=group,
        economics=economics,
        value=value,
        process_cost=process_cost,
        reject_cost=reject_cost,
        sort_cost=sort_cost,
        min_product_grade=min_product_grade,
        min_recovery=min_recovery,
        max_mass_pull=max_mass_pull,
        head_grade=head_grade,
        model=model,
        studies=report,
        seed=seed,
        **asdict(reading),
    )
    rule.save(output)
    with progress_bar("Writing the report"):
        for path in reports:
            api.report(rule, path)
    say(inputs_in_words(rule.manifest))
    for note in rule.manifest.notes:
        say(f"Note: {note}")
    print(summary_json(rule.manifest) if as_json else summary_text(rule.manifest))
    say(f"Wrote {', '.join(map(str, [output, *reports]))}")


def _sensors(entries: list[str]) -> dict[str, list[str]]:
    """A name that is given twice gathers both globs."""
    sensors: dict[str, list[str]] = {}
    for entry in entries:
        name, _, glob = entry.partition("=")
        if not (name and glob):
            raise InputError(f'--sensor {entry}: write NAME=GLOB, as in --sensor "XRF=xrf_*".')
        sensors.setdefault(name, []).append(glob)
    return sensors
