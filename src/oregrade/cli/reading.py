"""The flags that settle how a file is read, shared by every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from oregrade.readers.options import ReadOptions

_FLAGS = {
    "id": (str, "COL", "The column of sample ids. Guessed from the headers if left out."),
    "encoding": (str, "NAME", "The encoding of a text file, such as cp1252 or gbk."),
    "sheet": (str, "NAME", "The workbook's sheet, by name or number."),
    "decimal": (Literal["point", "comma"], None, "The decimal mark, where 1,234 leaves doubt."),
    "date_order": (Literal["dmy", "mdy"], None, "Day or month first, where dates leave doubt."),
    "axis_unit": (str, "UNIT", "What numeric headers mean: nm, um, cm-1, keV or eV."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `reading: ReadOptions` parameter to the user as separate flags."""
    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.name != "reading"]
    for name, (kind, metavar, text) in _FLAGS.items():
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = ReadOptions(**{name: arguments.pop(name) for name in _FLAGS})
        command(reading=reading, **arguments)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
