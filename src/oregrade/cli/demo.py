"""`oregrade demo`: a whole job on simulated data."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from oregrade.errors import InputError

Kind = Literal["xrf", "spectra", "images", "sorting"]
MARKER = "SIMULATED.txt"


def demo(
    kind: Annotated[Kind, typer.Argument(help="Which job.")] = "xrf",
    folder: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="By default oregrade-demo/KIND."),
    ] = None,
) -> None:
    """Simulate a sensor's files, and do the whole job on them."""
    folder = folder or Path("oregrade-demo") / kind
    _claim(folder)
    import_module(f"oregrade.cli.demos.{kind}").run(folder)


def _claim(folder: Path) -> None:
    """Use only a new or empty folder, or an earlier demo's, so that no user's file is replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / MARKER).exists():
            raise InputError(f"{folder} already holds other files. Give a new folder with -o.")
        text = "`oregrade demo` simulated the files here, and replaces them when it runs again.\n"
        (folder / MARKER).write_text(text, encoding="utf-8")
    except OSError as error:
        message = f"Cannot write to {folder}: {error.strerror}. Give another with -o."
        raise InputError(message) from error
