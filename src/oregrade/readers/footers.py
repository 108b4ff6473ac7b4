"""Rows of a file that are not samples: empty rows, repeated headers and footers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from oregrade.errors import InputError, listing
from oregrade.readers.cells import parse_grid
from oregrade.readers.table import Block, Header
from oregrade.readers.vocabulary import SUMMARY, key
from oregrade.samples import Cell, Mask, plain

_MOST_FOOTER_ROWS = 30


def samples_only(
    source: str, blocks: Iterator[Block], headers: list[Header], head: list[list[str]]
) -> Iterator[Block]:
    """The blocks without such rows. All but the empty ones leave a note."""
    held = None
    names = {plain(header.text) for header in headers if header.text}
    for block in blocks:
        block = _without_headers(source, block.where(_filled(block)), headers, names)
        _check_one_table(source, block)
        if held is not None and not len(block.lines):
            held = replace(held, notes=held.notes + block.notes)
            continue
        if held is not None:
            yield held
        held = block
    if held is not None:
        yield _without_footer(held, head, len(headers))


def _filled(block: Block) -> Mask:
    filled = np.zeros(len(block.lines), dtype=bool)
    for texts in block.texts.values():
        if not texts.has_nulls():
            return np.ones_like(filled)
        filled |= texts.is_not_null().to_numpy()
    for values in block.numbers.values():
        if filled.all():
            break
        filled |= ~np.isnan(values)
    return filled


def _without_headers(source: str, block: Block, headers: list[Header], names: set[str]) -> Block:
    """Exports that were pasted together repeat their header, not always in the same order."""
    suspects: set[int] = set()
    for i in [i for i in sorted(block.texts) if headers[i].text][:3]:
        suspects.update((block.texts[i] == headers[i].text).arg_true())
    repeats = []
    for row in sorted(suspects)[:10_000]:
        cells = {i: plain(cell) for i, cell in block.row(row).items()}
        if sum(cell in names for cell in cells.values()) < max(len(cells) / 2, min(2, len(names))):
            continue
        if any(cell != plain(headers[i].text) for i, cell in cells.items()):
            raise _another_table(source, block.lines[row])
        repeats.append(row)
    return _left_out(block, repeats, "repeating the header", block.lines[repeats].tolist())


def _check_one_table(source: str, block: Block) -> None:
    """After an empty row, a row of different words above numbers heads another table."""
    for row in (np.flatnonzero(np.diff(block.lines[:-1]) > 1) + 1)[-20:].tolist():
        cells = block.row(row)
        digits = any(re.match(r"[<>-]?\d", cell) for cell in cells.values())
        if digits or len(set(cells.values())) < max(len(cells), 2):
            continue
        before, own, after = (
            parse_grid([[near.get(i, "") for i in cells]]).marks[0]
            for near in (block.row(row - 1), cells, block.row(row + 1))
        )
        numbers = (before == Cell.MEASURED) & (after == Cell.MEASURED)
        if (
            (own == Cell.UNREADABLE).all()
            and numbers.any()
            and not re.search(r"\d", next(iter(cells.values())))
        ):
            raise _another_table(source, block.lines[row])


def _another_table(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line} starts another table, with different columns. "
        "Keep one table in a file or sheet."
    )


def _without_footer(block: Block, head: list[list[str]], width: int) -> Block:
    count = len(block.lines)
    footer, labels = [], []
    doubtful: list[str] = []
    for row in range(count - 1, max(count - _MOST_FOOTER_ROWS, 0), -1):
        cells = block.row(row)
        position, label = next(iter(cells.items()))
        # A label that is also a sample's or a stream's, such as Total, stands higher up too.
        above = [cells_above[position] for cells_above in head[:row]]
        remark = len(cells) == 1 < width and _is_remark(label, above)
        if (remark or SUMMARY.fullmatch(key(label))) and label not in above and not doubtful:
            footer.append(row)
            labels.append(f"{block.lines[row]} ('{label[:40]}')")
        elif said := [
            c for c in cells.values() if re.search(r"\D of \d+$", c) and SUMMARY.fullmatch(key(c))
        ]:
            doubtful.append(f"{block.lines[row]} ('{said[0]}')")
        else:
            break
    block = _left_out(block, footer, "a footer, not samples", labels[::-1])
    if doubtful:
        note = f"Kept, but looking like summaries of other rows: line {listing(doubtful[::-1])}."
        note += " Delete or exclude them before calibrating."
        block = replace(block, notes=(*block.notes, note))
    return block


def _is_remark(text: str, ids: list[str]) -> bool:
    """Whether a row's only cell is unlike the ids above it, and so no sample without results."""
    words = len(text.split())
    longest = max((len(name.split()) for name in ids), default=1)
    return words > longest + 1 or bool(re.match(r"[#*=`-]|.*:(\s|$)|(?i:end\b)", text))


def _left_out(block: Block, rows: list[int], why: str, places: list[Any]) -> Block:
    if not rows:
        return block
    keep = np.ones(len(block.lines), dtype=bool)
    keep[rows] = False
    note = f"Left out as {why}: line {listing(places)}."
    return replace(block.where(keep), notes=(*block.notes, note))
