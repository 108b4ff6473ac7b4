"""Several header rows to one name and unit for each column."""

import re
from collections import defaultdict
from collections.abc import Sequence

from oregrade.readers.table import Header
from oregrade.readers.vocabulary import (
    ANALYTE,
    LIMIT_LABEL,
    METHOD_CODE,
    METHOD_LABELS,
    UNIT_LABELS,
    is_id_header,
    key,
)
from oregrade.samples import plain
from oregrade.units import split_unit, unit_named


def is_unit_row(cells: Sequence[str], valued: Sequence[bool]) -> bool:
    """Whether at least half of what a row says above the values are units."""
    said = [cell for cell, value in zip(cells, valued, strict=True) if value or not any(valued)]
    said = [cell for cell in said if key(cell)]
    units = sum(_unit(cell) is not None for cell in said)
    return units > 0 and 2 * units >= len(said)


def stack_headers(rows: list[list[str]], main: int, valued: list[bool]) -> list[Header]:
    """Join header rows, of which `rows[main]` certainly holds names."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    units: list[str | None] = [None] * len(valued)
    methods: list[str | None] = [None] * len(valued)
    tiers: list[list[str]] = []
    for index, row in enumerate(rows):
        label = key(next(filter(None, row), ""))
        if index == main and not (tiers and is_unit_row(row, valued)):
            tiers.append(row)
        elif label in UNIT_LABELS | {""} or is_unit_row(row, valued):
            tiers.append(_take_units(row, tiers[-1] if tiers else rows[main], valued, units))
        elif label in METHOD_LABELS or any(METHOD_CODE.fullmatch(cell) for cell in row):
            methods = [cell or None for cell in row]
        elif not LIMIT_LABEL.fullmatch(label):
            tiers.append(row)

    names = tiers.pop()
    names[0] = re.sub(r"^#\s*(?=[^\W\d])(?!of )", "", names[0])  # as numpy.savetxt writes it
    for upper in reversed(tiers):
        names = _join(upper, names, units)
    return [
        Header(name, unit or split_unit(name)[1], method)
        for name, unit, method in zip(names, units, methods, strict=True)
    ]


def _unit(cell: str) -> str | None:
    return None if ANALYTE.fullmatch(cell) else unit_named(cell)


def _take_units(
    row: list[str], names: list[str], valued: list[bool], units: list[str | None]
) -> list[str]:
    """Move a row's units into `units`. What remains are names under a spanning header."""
    rest = [""] * len(row)
    for i, cell in enumerate(row):
        spans = i + 1 < len(row) and row[i + 1] and not names[i + 1]
        if unit := _unit(cell):
            units[i] = unit
        elif key(cell) in UNIT_LABELS | {""}:
            continue
        elif not names[i] or spans:
            rest[i] = cell
        elif valued[i] and not is_id_header(names[i]):
            units[i] = cell.strip("()[]") or None
    return rest


def _join(upper: list[str], lower: list[str], units: list[str | None]) -> list[str]:
    """Put the upper label before a name where the name alone would not do."""
    spread, label = [], ""
    for above, name in zip(upper, lower, strict=True):
        label = above or (label if name else "")
        spread.append(label)
    labels_of = defaultdict(set)
    for label, name in zip(spread, lower, strict=True):
        labels_of[plain(name)].add(label)
    needed = {
        label for name, labels in labels_of.items() if name and len(labels) > 1 for label in labels
    }

    names = []
    for i, (label, name) in enumerate(zip(spread, lower, strict=True)):
        quantity, unit = split_unit(label)
        units[i] = units[i] or split_unit(name)[1] or unit
        if is_id_header(name):
            join = is_id_header(f"{upper[i]} {name}")
        elif ANALYTE.fullmatch(quantity):
            join = True
        else:
            own = upper[i] and spread[i + 1 : i + 2] != [label] and spread[i - 1] != label
            unusual = i and not ANALYTE.fullmatch(split_unit(name)[0])
            join = label in needed or bool(own and unusual)
        label = upper[i] if is_id_header(name) else label
        names.append(f"{label} {name}".strip() if (join or not name) and label != name else name)
    return names
