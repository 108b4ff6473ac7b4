"""`oregrade export`: a calibration in another form."""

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
            "-o", "--output", help="model.onnx (the graph), equation.txt, or a copy in shared.ogc."
        ),
    ],
    without_data: Annotated[
        bool, typer.Option("--without-data", help="Leave out the training readings and assays.")
    ] = False,
) -> None:
    """Write a calibration's ONNX graph, its equation, or a copy to share."""
    check_output(output, (file,))
    calibration = api.load(file)
    (calibration.without_data() if without_data else calibration).export(output)
    say(f"Wrote {output}")
    if output.suffix.lower() == ".onnx":
        say(f"Its input `features` is float64, with the columns: {', '.join(calibration.inputs)}")
    if without_data and output.suffix.lower() != ".txt":
        say(
            "Assays and sample ids are left out. The graph still holds rescaled training readings: "
            "its kernels and its check for extrapolation need them."
        )
