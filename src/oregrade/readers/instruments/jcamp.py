"""JCAMP-DX: blocks of `##LABEL=value` records, each from `##TITLE` to `##END`."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from oregrade.readers.instruments import labels
from oregrade.readers.instruments.jcamp_numbers import ordinates
from oregrade.readers.instruments.parsing import (
    channel_count,
    check_count,
    load_text,
    number,
    numbers,
)
from oregrade.readers.instruments.reading import Damaged, Reading, Unusable
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

Block = dict[str, str]
MAX_POINTS = 10_000_000  # in a file: a few compressed bytes can stand for any number


def read(path: Path, options: ReadOptions) -> list[Reading]:
    blocks = [b for b in _blocks(load_text(path, options)) if "XYDATA" in b or "XYPOINTS" in b]
    if not blocks:
        raise Unusable(
            "it holds no spectrum as XYDATA or XYPOINTS (peak tables and NTUPLES are not read). "
            "Export the spectrum itself."
        )
    if sum(abs(_number(block, "NPOINTS", 0)) for block in blocks) > MAX_POINTS:
        raise Damaged(f"it states over {MAX_POINTS:,} points, which is the limit")
    readings = [_spectrum(block, options) for block in blocks]
    if len(blocks) > 1:
        for place, (reading, block) in enumerate(zip(readings, blocks, strict=True), 1):
            reading.names = [_line(block, "TITLE") or f"{path.stem} {place}"]
    return readings


def _blocks(text: str) -> Iterator[Block]:
    """Each block as it closes. Those of a compound file lie inside an outer one."""
    records = re.split(r"\n[ \t]*##", "\n" + re.sub(r"\$\$.*", "", text))[1:]
    if not records:
        raise Damaged("it has no '##TITLE=' line")
    unclosed: list[Block] = []
    for record in records:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE":
            unclosed.append({})
        if unclosed and label == "END":
            yield unclosed.pop()
        elif unclosed:
            unclosed[-1][label] = value
        elif label != "END":
            raise Damaged(f"its {label[:40]!r} record has no '##TITLE=' above it")
    if unclosed:
        raise Damaged("it ends before its '##END=' line")


def _spectrum(block: Block, options: ReadOptions) -> Reading:
    axis, values = _points(block)
    axis, unit = labels.in_unit(axis, _line(block, "XUNITS"), options.axis_unit)
    label = _line(block, "YUNITS")
    values = values * _number(block, "YFACTOR", 1)
    reading = Reading(axis, unit, values, labels.quantity_of(label))
    if reading.quantity in labels.FRACTIONS:
        # The standard asks for a fraction, but many programs write percent under the same label.
        if re.search(r"(?i)%|percent", label) or not labels.is_fraction(values):
            reading.values = labels.from_percent(values)
            reading.notes.append(f"The {reading.quantity} is in percent, and is divided by 100.")
        if not labels.is_fraction(reading.values):
            raise Damaged(f"its {reading.quantity} is far above 100%")
    reading.time = f"{_line(block, 'LONGDATE')} {_line(block, 'TIME')}"
    return reading


def _points(block: Block) -> tuple[Floats, Floats]:
    form, _, body = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    form = "".join(form.split()).upper()
    if any("," in _line(block, label) for label in ("FIRSTX", "LASTX", "FIRSTY", "YFACTOR")):
        body = re.sub(r"(?<=\d),(?=\d)", ".", body)
    body = body.replace(";", " ")
    if form == "(X++(Y..Y))":
        count = channel_count(_number(block, "NPOINTS"))
        values = ordinates(body, count)
        return np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), count), values
    if form not in ("(XY..XY)", "(XY)"):
        raise Damaged(f"its data are in the form {form[:40]!r}, which is not known")
    pairs = numbers(body.replace("?", "nan"))
    check_count(len(pairs), 2 * channel_count(_number(block, "NPOINTS", len(pairs) // 2)))
    order = np.argsort(pairs[::2], kind="stable")  # digitised curves may double back
    return pairs[::2][order] * _number(block, "XFACTOR", 1), pairs[1::2][order]


def _line(block: Block, label: str) -> str:
    return block.get(label, "").strip().partition("\n")[0].strip()


def _number(block: Block, label: str, default: float | None = None) -> float:
    return number(_line(block, label), label, default)
