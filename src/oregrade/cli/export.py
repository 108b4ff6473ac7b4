"""`oregrade export`: a calibration or a sorting rule in another form."""

from pathlib import Path
from typing import Annotated

import typer

from oregrade import api
from oregrade.cli.shared import CalibrationFile, say
from oregrade.files import check_output


def export(
    file: CalibrationFile,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            help="model.onnx (the graph), equation.txt or threshold.txt, or a copy in shared.ogc.",
        ),
    ],
    without_data: Annotated[
        bool, typer.Option("--without-data", help="Leave out the training readings and assays.")
    ] = False,
) -> None:
    """Write the ONNX graph, a calibration's equation, a rule's threshold, or a copy to share."""
    from oregrade.runtime.rule import Rule

    check_output(output, (file,))
    predictor = api.load(file)
    (predictor.without_data() if without_data else predictor).export(output)
    say(f"Wrote {output}")
    if output.suffix.lower() == ".onnx":
        columns = predictor.features if isinstance(predictor, Rule) else predictor.inputs
        named = ", ".join(columns) or "the channels, then each of the manifest's filtered views"
        if not isinstance(predictor, Rule) and (side := predictor.manifest.tile_side):
            named += f", then the sRGB values of ten tiles of {side} by {side} pixels"
        say(f"Its input `features` is float64, with the columns: {named}")
        if isinstance(predictor, Rule):
            say("Its output `accept` is 1 or 0. What to put in a blank cell is in its metadata.")
    if without_data and output.suffix.lower() != ".txt":
        say(
            "Assays and sample ids are left out. The graph still holds rescaled training readings: "
            "its check for extrapolation needs them, as do any kernels."
        )
