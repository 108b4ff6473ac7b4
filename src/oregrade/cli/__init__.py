"""The `oregrade` command. Each module is one command, and imports heavy code only when it runs."""

import io
import sys

import typer

from oregrade.cli.calibrate import calibrate
from oregrade.cli.demo import demo
from oregrade.cli.export import export
from oregrade.cli.inspect import inspect
from oregrade.cli.models import models
from oregrade.cli.predict import predict
from oregrade.cli.replay import replay
from oregrade.cli.sort import sort
from oregrade.cli.transfer import transfer
from oregrade.cli.validate import validate
from oregrade.cli.xrt import xrt
from oregrade.errors import InputError

app = typer.Typer(
    help="Calibrate ore sensors against laboratory assays, and predict grades.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    inspect,
    calibrate,
    predict,
    validate,
    replay,
    transfer,
    export,
    sort,
    xrt,
    models,
):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or pipe may lack the characters of a header.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Click would expand 'I_*' against file names on Windows.
        app(windows_expand_args=False)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
