"""What each column is for, as far as its header, the first rows and the caller tell."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from oregrade.errors import InputError, listing, suggestion
from oregrade.readers.axis import Axis, find_axis
from oregrade.readers.options import AbsentError, ReadOptions
from oregrade.readers.table import Header, Table
from oregrade.readers.times import SERIAL_PATTERN, is_time
from oregrade.readers.vocabulary import (
    COUNTER_HEADER,
    DATE_HEADER,
    ID_HEADERS,
    NOT_MEASURED,
    UNIQUE_ID_HEADER,
    UNIT_LABELS,
    is_id_header,
    key,
    names_analyte,
)
from oregrade.samples import NameIndex
from oregrade.units import split_unit


@dataclass(frozen=True)
class Roles:
    """Columns go by their position in the table."""

    names: dict[int, str]  # every column that is not a channel
    headings: dict[int, str]  # the header, where several columns share it
    axis: Axis | None
    id: int | None
    text: set[int]
    numbers: set[int]
    times: set[int]
    grades: set[int]  # headed by an element or oxide
    unit_columns: dict[int, int]  # a column, to the column that states each row's unit


def assign_roles(table: Table, options: ReadOptions) -> Roles:
    axis = find_axis(table, options)
    channels = set(axis.positions.tolist()) if axis else set()
    headers = {i: header for i, header in enumerate(table.headers) if i not in channels}
    names, headings = _distinct_names(headers)
    positions = list(names)
    index = NameIndex(list(names.values()), [headings.get(i) for i in positions])
    head = {i: [row[i] for row in table.head if row[i]] for i in positions}

    text = {positions[k] for k in index.picked(options.text)}
    numbers = {positions[k] for k in index.picked(options.numbers)} - text
    # A wide glob also catches the sample ids, which must keep their role.
    by_name = {positions[k] for name in options.numbers for k in index.named(name)}
    numbers -= {i for i, h in headers.items() if is_id_header(h.text)} - by_name
    times = {i for i in positions if i not in text | numbers and _holds_times(names[i], head[i])}
    if options.id is None:
        free = {i: h.text for i, h in headers.items() if i not in numbers | times}
        id_position = _guess_id(free, head)
    else:
        found = [positions[k] for k in index.named(options.id)]
        if not found:
            hint = suggestion(options.id, names.values())
            raise AbsentError(f"{table.source} has no column '{options.id}' for --id. {hint}")
        if len(found) > 1:
            raise InputError(
                f"{table.source}: --id '{options.id}' could mean any of "
                f"{listing(names[i] for i in found)}. Give the exact name."
            )
        id_position = found[0]
    text |= {i for i, h in headers.items() if is_id_header(h.text)} - numbers - times
    text |= set() if id_position is None else {id_position}
    grades = {i for i, h in headers.items() if names_analyte(split_unit(h.text)[0])}
    return Roles(
        names,
        headings,
        axis,
        id_position,
        text,
        numbers - text,
        times - text,
        grades,
        _unit_columns(headers),
    )


def _distinct_names(headers: dict[int, Header]) -> tuple[dict[int, str], dict[int, str]]:
    """Two `Au` columns become `Au [ppm]` and `Au [ppb]`, or failing that `Au [1]` and `Au [2]`."""
    names = {i: header.text or f"Column {i + 1}" for i, header in headers.items()}
    sharing = defaultdict(list)
    for i, name in names.items():
        sharing[name].append(i)
    headings = {}
    for name, group in list(sharing.items()):
        if len(group) == 1:
            continue
        choices: list[list[object]] = [
            [headers[i].method for i in group],
            [headers[i].unit for i in group],
            list(range(1, len(group) + 1)),
        ]
        tags = next(tags for tags in choices if len(set(tags) - {None}) == len(group))
        for i, tag in zip(group, tags, strict=True):
            names[i], headings[i] = f"{name} [{tag}]", name
            while names[i] in sharing:
                names[i] += "'"
    return names, headings


def _holds_times(name: str, cells: list[str]) -> bool:
    if DATE_HEADER.fullmatch(key(name)) and all(re.match(SERIAL_PATTERN, cell) for cell in cells):
        return bool(cells)
    if not any(is_time(cell) for cell in cells[:: max(len(cells) // 8, 1)]):
        return False
    said = [cell for cell in cells if key(cell) not in NOT_MEASURED]
    return 2 * sum(map(is_time, said)) > len(said)


def _guess_id(headers: dict[int, str], head: dict[int, list[str]]) -> int | None:
    words = {i: key(text) for i, text in headers.items()}
    filled = [i for i in headers if any(key(cell) not in NOT_MEASURED for cell in head[i])]
    named = [i for pattern in ID_HEADERS for i in filled if pattern.fullmatch(words[i])]
    counters = [i for i in filled if (i in named or not words[i]) and _counts_rows(head[i])]
    for i in named:
        if i not in counters:
            return i
    for i in filled[:2]:
        labels = not all(re.fullmatch(r"[<>-]?[\d.,]+", cell) for cell in head[i])
        distinct = len(set(head[i])) / len(head[i])
        # An unnamed first column may hold replicates, but not a few streams over and over.
        if labels and UNIQUE_ID_HEADER.fullmatch(words[i]) and distinct >= (1 if words[i] else 0.3):
            return named[0] if named else i
    numbered = [i for i in filled if COUNTER_HEADER.fullmatch(words[i])]
    unique = [i for i in filled if words[i] and UNIQUE_ID_HEADER.fullmatch(words[i])]
    last_resorts = [i for i in unique + numbered if len(set(head[i])) == len(head[i])]
    return next(iter(named + last_resorts), None)


def _counts_rows(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(re.fullmatch(r"0|[1-9]\d{0,8}", cell) for cell in cells):
        return False
    return int(cells[0]) <= 1 and bool((np.diff(np.array(cells, dtype=int)) == 1).all())


def _unit_columns(headers: dict[int, Header]) -> dict[int, int]:
    """A lone `Units` column serves every analyte; `Fe Unit` serves `Fe` or `Fe C`."""
    words = {i: key(header.text) for i, header in headers.items()}
    bare = [i for i, word in words.items() if word in UNIT_LABELS]
    by_word = {word: i for i, word in words.items()}
    served = {}
    if len(bare) == 1:
        served = {i: bare[0] for i, header in headers.items() if names_analyte(header.text)}
    if not served:
        served = {i - 1: i for i in bare if i - 1 in headers}
    for i, word in words.items():
        if found := re.fullmatch(r"(.+?)units?", word):
            for ending in ("", "c", "conc", "concentration", "value", "result", "error"):
                if found[1] + ending in by_word:
                    served[by_word[found[1] + ending]] = i
    return {i: source for i, source in served.items() if headers[i].unit is None}
