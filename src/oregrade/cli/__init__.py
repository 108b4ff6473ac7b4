"""The `oregrade` command. Each module is one command, and imports heavy code only when it runs."""

import sys

import typer

from oregrade.errors import InputError

app = typer.Typer(
    help="Calibrate ore sensors against laboratory assays, and predict grades.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        # Click would expand 'I_*' against file names on Windows.
        app(windows_expand_args=False)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
