"""Steps that the readers of several formats share."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from oregrade.errors import InputError
from oregrade.readers.instruments.reading import Damaged, Unusable
from oregrade.readers.limits import check_size
from oregrade.readers.options import ReadOptions
from oregrade.readers.text import decode
from oregrade.samples import Floats

MAX_TEXT_BYTES = 20 * 10**6
MAX_BINARY_BYTES = 200 * 10**6
MAX_CHANNELS = 500_000
MAX_VALUES = 250_000_000  # spectra times channels, in one read

WINDOWS_NAN = re.compile(r"-?1\.#(?:INF|IND|QNAN)\d*(?:[eE][+-]\d+)?")


def load_bytes(path: Path, most: int = MAX_BINARY_BYTES) -> bytes:
    check_size(path, most)
    data = path.read_bytes()
    if not data:
        raise Damaged("it is empty")
    return data


def load_text(path: Path, options: ReadOptions) -> str:
    """The file's text, with every line ending as a line feed."""
    data = load_bytes(path, MAX_TEXT_BYTES)
    try:
        text = decode(data, options.encoding)
    except InputError as error:
        raise Unusable(error) from None
    if "\r" in text:
        text = text.replace("\r", "" if "\n" in text else "\n")
    return text.rstrip("\x1a")


def channel_count(count: float) -> int:
    """A count that the file states, checked before anything of that size is made."""
    if not 2 <= count <= MAX_CHANNELS:
        raise Damaged(f"it has {count:,.0f} channels, where 2 to {MAX_CHANNELS:,} can be read")
    return int(count)


def check_count(found: int, stated: float) -> None:
    if found != stated:
        raise Damaged(f"it holds {found:,} values where its header states {stated:,.0f}")


def check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise Unusable(
            f"its spectra take the total past the limit of {MAX_VALUES:,} values. "
            "Read fewer spectra at a time."
        )


def find(pattern: re.Pattern[str], text: str, name: str) -> re.Match[str]:
    """A line that the format cannot do without."""
    if found := pattern.search(text):
        return found
    raise Damaged(f"it has no '{name}' line")


def fields(header: str, separator: str) -> dict[str, str]:
    """The `key separator value` lines of a header, with keys in lower case."""
    parts = (line.partition(separator) for line in header.split("\n"))
    return {key.strip().lower(): value.strip() for key, found, value in parts if found}


def number(text: str | None, name: str, default: float | None = None) -> float:
    """One finite number of a header, with a decimal point or comma."""
    if not text or text.isspace():
        if default is None:
            raise Damaged(f"it gives no {name}")
        return default
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise Damaged(f"its {name} is {text[:40]!r}, which is not a number")
    return value


def numbers(text: str) -> Floats:
    """Every number of a text in which white space or commas part them."""
    line = text.replace("\n", " ").replace(",", " ")
    if not line or line.isspace():
        return np.empty(0)
    try:
        return np.loadtxt([line], comments=None, ndmin=1)
    except ValueError:
        raise Damaged(_stray_word(line) or "its numbers cannot be read") from None


def table(text: str, start: int) -> Floats:
    """The columns of numbers from `start` to the end. A comma is a decimal comma."""
    body = text[start:].replace(",", ".")
    if "#" in body:
        body = WINDOWS_NAN.sub("nan", body)
    if not body or body.isspace():
        raise Damaged("it ends before its data")
    lines = body.split("\n")
    try:
        rows = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        raise Damaged(_faulty_line(lines, text.count("\n", 0, start) + 1)) from None
    # Instruments write fixed decimals and end each line, so a cut number shows.
    if len(lines) > 1 and lines[-1][-1:].strip() and _decimals(lines[-1]) < _decimals(lines[-2]):
        raise Damaged("it ends in the middle of a number")
    return rows.T


def unpack(layout: str, data: bytes, start: int) -> tuple[Any, ...]:
    """Little-endian fields at a place in a binary file."""
    _check_span(data, start, struct.calcsize(f"<{layout}"))
    return struct.unpack_from(f"<{layout}", data, start)


def array(dtype: str, count: int, data: bytes, start: int) -> Floats:
    _check_span(data, start, count * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype, count, start).astype(np.float64)


def _check_span(data: bytes, start: int, size: int) -> None:
    if start < 0 or start + size > len(data):
        raise Damaged(f"it ends at byte {len(data):,}, where {start + size:,} are needed")


def _decimals(line: str) -> int:
    return len("".join(line.split()[-1:]).partition(".")[2])


def _stray_word(line: str) -> str | None:
    for word in line.split():
        try:
            float(word)
        except ValueError:
            return f"{word[:40]!r} is not a number"
    return None


def _faulty_line(lines: list[str], first: int) -> str:
    width = 0
    for place, line in enumerate(lines, first):
        found = len(line.split())
        width = width or found
        if stray := _stray_word(line):
            return f"on line {place}, {stray}"
        if found not in (0, width):
            return f"line {place} has {found} numbers where the lines above have {width}"
    return "its numbers cannot be read"
