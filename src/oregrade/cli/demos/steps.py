"""Showing a command and running it, so that a demo is exactly what a user would type."""

from pathlib import Path

from oregrade.cli import app


def line(*arguments: str | Path) -> str:
    texts = [str(argument) for argument in arguments]
    return " ".join(["oregrade", *(f'"{t}"' if set(t) & set(" *") else t for t in texts)])


def show_and_run(*arguments: str | Path) -> None:
    print(f"\n$ {line(*arguments)}", flush=True)
    app([str(argument) for argument in arguments], standalone_mode=False)


def suggest(report: Path, *commands: tuple[str | Path, ...]) -> None:
    print(f"\nTry next:\n  open {report} in a browser")
    for arguments in commands:
        print(f"  {line(*arguments)}")
