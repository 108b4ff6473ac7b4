"""`oregrade xrt`: measure the rocks in dual-energy X-ray images."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oregrade.cli.shared import AsJson, progress_bar, say
from oregrade.files import check_output

if TYPE_CHECKING:
    import polars as pl

Images = tuple[Path, Path] | None


def _images(meaning: str) -> Any:
    return typer.Option(metavar="LOW HIGH", help=meaning)


def xrt(
    low: Annotated[
        Path, typer.Argument(metavar="LOW", help="A 16-bit low-energy TIFF or PNG, or a folder.")
    ],
    high: Annotated[Path, typer.Argument(metavar="HIGH", help="The same at high energy.")],
    output: Annotated[Path, typer.Option("-o", "--output", help=".csv, .xlsx or .parquet.")],
    reference: Annotated[
        Images, _images("Images of waste to fit the curves to. Without them, all the rocks.")
    ] = None,
    curves: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use the curves that an earlier run saved.")
    ] = None,
    flat: Annotated[Images, _images("Images with no rocks. Without them, the empty belt.")] = None,
    dark: Annotated[Images, _images("Images with the tube off.")] = None,
    min_area: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="Anything smaller is dust. [default: 25]")
    ] = None,
    pictures: Annotated[bool, typer.Option(help="Draw the numbered rocks.")] = True,
    as_json: AsJson = False,
) -> None:
    """Turn dual-energy X-ray images of a belt into one row a rock."""
    from oregrade.reports.numbered_rocks import draw, draw_into
    from oregrade.reports.tables import check_table_path, write_table
    from oregrade.sensors.xray.survey import PREFIX, Survey

    check_table_path(output)
    check_output(output)
    curves_file = curves or output.with_suffix(".curves.json")
    drawn = output.with_name(output.stem + ("_pictures" if low.is_dir() else ".png"))
    tally: Counter[str] = Counter()
    columns: list[str] = []

    def tables() -> Iterator["pl.DataFrame"]:
        for measured in survey:
            if pictures:
                (draw_into if low.is_dir() else draw)(drawn, measured)
            rocks = measured.rocks
            tally.update(rocks.select("cut", "touching").sum().row(0, named=True), rocks=len(rocks))
            columns[:] = rocks.columns
            yield rocks

    with progress_bar("Measuring") as progress:
        survey = Survey(
            low,
            high,
            reference=reference,
            curves=curves,
            flat=flat,
            dark=dark,
            min_area=min_area,
            progress=progress,
        )
        check_output(output, [*survey.files, curves])
        if pictures and not low.is_dir():
            check_output(drawn, survey.files)
        write_table(tables(), output)
    if not curves:
        survey.curves.save(curves_file)

    say(
        f"Frames: {len(survey.pairs):,}. Rocks: {tally['rocks']:,}, of which {tally['cut']:,} cut "
        f"by an edge and {tally['touching']:,} touching another."
    )
    say(f"Wrote {output}" + (f" and {drawn}" if pictures else "") + f". Inputs: '{PREFIX}*'")
    say(
        f"Curves {survey.curves.code}, fitted to {survey.curves.fitted_to}. For more rocks that "
        f"are to share a table or a rule with these, pass --curves {curves_file}"
    )
    for note in sorted(survey.notes):
        say(f"Warning: {note}")
    if as_json:
        summary = {
            "frames": len(survey.pairs),
            **{name: tally[name] for name in ("rocks", "cut", "touching")},
            "features": [name for name in columns if name.startswith(PREFIX)],
            "curves": {
                "code": survey.curves.code,
                "fitted_to": survey.curves.fitted_to,
                "file": str(curves_file),
            },
            "pictures": str(drawn) if pictures else None,
            "warnings": sorted(survey.notes),
        }
        print(json.dumps(summary))
