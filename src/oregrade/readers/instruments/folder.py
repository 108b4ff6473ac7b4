"""Finding the instrument files among the paths given, and reading each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from oregrade.errors import InputError, listing
from oregrade.readers.instruments.axis import ascending
from oregrade.readers.instruments.formats import BY_SUFFIX, Format, format_in, format_of, head_of
from oregrade.readers.instruments.parsing import channel_count, check_values
from oregrade.readers.instruments.reading import Damaged, Reading, Unusable
from oregrade.readers.instruments.stack import stack
from oregrade.readers.limits import check_size
from oregrade.readers.options import ReadOptions
from oregrade.samples import Samples

FILL = 1e30  # libraries mark a deleted value with a huge one, such as -1.23e34
KNOWN = f"Instrument files end in {', '.join(BY_SUFFIX)} or a number, such as .0."


def read_instruments(path: Path | Sequence[Path], options: ReadOptions | None = None) -> Samples:
    """One row for each spectrum in a file, a folder, or several of either."""
    options = options or ReadOptions()
    paths = [path] if isinstance(path, Path) else list(path)
    if not paths:
        raise InputError("No instrument file was given. Name a file or a folder.")
    source = listing((p.name or str(p) for p in paths), 2)
    files, notes = _find(paths)
    _check_one_format(source, files)
    readings: list[tuple[Path, Reading]] = []
    refusals: dict[int, tuple[Path, InputError]] = {}
    held = 0
    for file, kind in files.items():
        try:
            found = _read(file, kind, options, held)
        except InputError as error:
            if not options.keep_damaged:
                raise
            refusals[len(readings) + len(refusals)] = file, error
            continue
        for reading in found:
            if readings and np.array_equal(reading.axis, readings[-1][1].axis):
                reading.axis = readings[-1][1].axis  # one copy for a whole folder
            readings.append((file, reading))
            held += reading.values.size
    for place, (file, refusal) in refusals.items():
        if not held:
            raise refusal
        model = readings[0][1]
        empty = np.full((1, len(model.axis)), np.nan)
        blank = replace(model, values=empty, names=[file.stem], facts={}, time="", notes=[])
        readings.insert(place, (file, replace(blank, damage=str(refusal))))
    return stack(source, readings, notes, options)


def _find(paths: list[Path]) -> tuple[dict[Path, Format], list[str]]:
    files: dict[Path, Format] = {}
    passed_over: list[str] = []
    for path in paths:
        if path.is_dir():
            found, others = _in_folder(path)
            files |= found
            passed_over += others
        elif kind := format_of(path):
            files[path] = kind
        else:
            check_size(path)
            raise InputError(f"{path} is not an instrument file. {KNOWN}")
    return files, [f"Passed over: {listing(passed_over)}."] if passed_over else []


def _in_folder(folder: Path) -> tuple[dict[Path, Format], list[str]]:
    """A folder's instrument files in natural order, and the names of everything else."""
    try:
        entries = sorted(folder.iterdir(), key=natural)
    except OSError as error:
        raise InputError(f"Cannot open {folder}: {error.strerror}. Check its access.") from error
    # macOS and Office leave `._a.sig` and `~$a.sig` beside the real file.
    shown = (e for e in entries if not e.name.startswith((".", "~$")) and not e.is_dir())
    known = {entry: kind for entry in shown if (kind := format_of(entry))}
    files = {entry: kind for entry, kind in known.items() if not kind.companion} or known
    others = [entry.name for entry in entries if entry not in files]
    if not files:
        holds = f"only {listing(others)}" if others else "it is empty"
        if any(name.lower().endswith((".jpg", ".jpeg", ".png", ".tif")) for name in others):
            holds += "; for photographs, add --images photo"
        raise InputError(
            f"{folder} holds no instrument files ({holds}). Name the table, or the folder "
            f"that holds the files themselves. {KNOWN}"
        )
    return files, others


def natural(path: Path) -> tuple[list[str | int], str]:
    """A key that puts S2 before S10."""
    parts = re.split(r"(\d+)", path.stem.casefold() + "\0" + path.suffix)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def _check_one_format(source: str, files: dict[Path, Format]) -> None:
    examples = {kind.module: f"{kind.name} ({file.name})" for file, kind in reversed(files.items())}
    if len(examples) > 1:
        raise InputError(
            f"{source} mixes kinds of file: {listing(sorted(examples.values()))}. "
            "Keep each instrument's files in a folder of their own."
        )


def _read(path: Path, kind: Format, options: ReadOptions, held: int) -> list[Reading]:
    """The file's readings, checked and in order, or an error that names the file."""
    try:
        with np.errstate(all="ignore"):  # what overflows or divides by zero ends as missing
            readings = [_tidy(reading, path) for reading in kind.read(path, options)]
        check_values(held + sum(reading.values.size for reading in readings))
    except (Damaged, Unusable) as cause:
        raise InputError(_refusal(path, kind, cause)) from None
    except OSError as error:
        raise InputError(
            f"Cannot open {path}: {error.strerror}. Close it if another program is writing it."
        ) from error
    return readings


def _refusal(path: Path, kind: Format, cause: Damaged | Unusable) -> str:
    actual = format_in(head_of(path))
    if actual and actual.module != kind.module:
        suffix = (actual.suffixes or ".txt").split()[0]
        return f"{path} holds {actual.name}, not {kind.name}: rename it to end in {suffix}."
    if isinstance(cause, Unusable):
        return f"{path}: {cause}"
    return (
        f"{path} cannot be read as {kind.name}: {cause}. "
        "Copy or export it again, or take it out of the folder."
    )


def _tidy(reading: Reading, path: Path) -> Reading:
    channel_count(len(reading.axis))
    axis, values, notes = ascending(reading.axis, np.atleast_2d(reading.values), reading.unit)
    # Copies, so that the columns not chosen from a file's table are freed.
    reading.axis = np.ascontiguousarray(axis)
    reading.values = np.where((values < FILL) & (values > -FILL), values, np.nan)
    reading.names = reading.names or [path.stem]
    reading.notes += notes
    if not 0 < reading.facts.get("live_time", 1) < np.inf:
        reading.facts["live_time"] = np.nan
    return reading
