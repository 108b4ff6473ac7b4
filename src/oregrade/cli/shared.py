"""Arguments and output that several commands have in common."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from oregrade.errors import InputError

CalibrationFile = Annotated[
    Path, typer.Argument(metavar="CALIBRATION.ogc", help="A file that calibrate wrote.")
]
Readings = Annotated[
    Path, typer.Argument(metavar="READINGS", help="A table, an instrument file or a folder.")
]
Assays = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The laboratory's file, joined to the readings by id."),
]
By = Annotated[
    str | None,
    typer.Option(metavar="COL", help="The stream or ore type, for statistics within each."),
]
Images = Annotated[
    str | None,
    typer.Option(metavar="COL", help="The column of picture files, from the table's own folder."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]


def check_ending(output: Path, ending: str) -> None:
    if output.suffix.lower() != ending:
        raise InputError(f"End the output's name in {ending}, as in {output.with_suffix(ending)}.")


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to the result."""
    print(message, file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function of steps done and steps in all, drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
