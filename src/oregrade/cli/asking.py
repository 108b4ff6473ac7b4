"""Asking a user at a terminal for what the flags left out."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import typer

from oregrade.cli.shared import progress_bar, say

Fitted = TypeVar("Fitted")


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def fit_asking(fit: Callable[..., Fitted], inputs: list[str], **options: Any) -> Fitted:
    """Fit under a progress bar, first asking for the inputs if they have to be named."""
    from oregrade.calibration.inputs import InputsNeeded

    try:
        with progress_bar("Fitting") as progress:
            return fit(inputs=inputs, progress=progress, **options)
    except InputsNeeded as needed:
        if not can_ask():
            raise
        say(str(needed))
        default = next(iter(needed.families), None)
        answer = typer.prompt("Inputs (a glob, or names with commas)", default, err=True)
        return fit_asking(fit, [name.strip(" '\"") for name in answer.split(",")], **options)
