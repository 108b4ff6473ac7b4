"""Choosing the inputs. A second assay among them would leak the answer, so none is guessed."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from oregrade.calibration.roles import is_error, words
from oregrade.errors import InputError, listing
from oregrade.samples import Cell, Column, Samples

MOST_INPUTS = 5000
MOST_PERCENT = 150  # an uncalibrated reading can pass 100, but not by this much
_BOOKKEEPING = frozenset(
    [
        "index",
        "no",
        "nr",
        "num",
        "number",
        "id",
        "seq",
        "sequence",
        "reading",
        "row",
        "run",
        "fold",
        "batch",
        "pos",
        "position",
        "duration",
        "time",
        "date",
        "flags",
        "validity",
        "depth",
        "from",
        "to",
        "easting",
        "northing",
        "序号",
        "编号",
    ]
)


class InputsNeeded(InputError):
    """The user has to say which columns the sensor measured."""

    def __init__(self, source: str, families: dict[str, int], candidates: list[str]) -> None:
        self.families = families
        self.candidates = candidates
        offers = [f'  --inputs "{glob}"    ({count} columns)' for glob, count in families.items()]
        offers = offers or ["  " + " ".join(f'--inputs "{name}"' for name in candidates)]
        super().__init__(
            f"{source}: say which columns the sensor measured, since another assay used as an "
            "input would leak the answer. For example:\n" + "\n".join(offers)
        )


def choose_inputs(
    samples: Samples, patterns: Sequence[str], reserved: Collection[str], assays_apart: bool
) -> tuple[list[Column], list[str]]:
    """The input columns and notes on them. `reserved` columns have another role."""
    numeric = [c for c in samples.columns if c.name not in reserved and _holds_numbers(c)]
    measurements = [c.name for c in numeric if _is_measurement(c)]
    if not patterns and not assays_apart:
        if not measurements:
            raise InputError(f"{samples.source} has no column of numbers to use as an input.")
        raise InputsNeeded(samples.source, _families(measurements, reserved), measurements)

    named = {column.name for pattern in patterns if (column := samples.find(pattern))}
    matched = samples.match(patterns) if patterns else [samples.column(n) for n in measurements]
    if clash := [name for name in named if name in reserved]:
        raise InputError(
            f"{samples.source}: {listing(clash)} cannot be an input as well as the target, id, "
            "group, time or stream. Take it out of --inputs."
        )
    matched = [column for column in matched if column.name not in reserved]
    columns = [c for c in matched if _holds_numbers(c) or (c.name in named and c.kind == "number")]
    for column in columns:
        check_numbers(samples, column)
    varying = [column for column in columns if _varies(column)]
    if not varying:
        raise InputError(
            f"{samples.source}: no input is a column of numbers that vary. "
            f"Give --inputs from: {listing(c.name for c in numeric)}."
        )
    if len(varying) > MOST_INPUTS:
        raise InputError(f"{len(varying):,} inputs are over the limit of {MOST_INPUTS:,}.")
    used = {column.name for column in varying}
    unused = [column.name for column in matched if column.name not in used]
    notes = [f"Not used, being constant or without numbers: {listing(unused)}."] if unused else []
    if not patterns and (passed := [c.name for c in numeric if c.name not in measurements]):
        notes.append(f"Not used, being counters or errors by their look: {listing(passed, 20)}.")
    if samples.spectra is not None:
        notes.append("The spectral channels are not used, because --inputs names other columns.")
    return varying, notes


def check_numbers(samples: Samples, column: Column) -> None:
    if column.unreadable:
        row, text = min(column.unreadable.items())
        others = len(column.unreadable) - 1
        raise InputError(
            f"{samples.place(row)}: column '{column.name}' has the text '{text}' among its numbers"
            f"{f', and {others} more such cells' if others else ''}. "
            "Type the number, or leave the cell blank."
        )
    if column.unit == "%" and (rows := np.flatnonzero(column.values > MOST_PERCENT)).size:
        raise InputError(
            f"{samples.place(int(rows[0]))}: column '{column.name}' is in %, but has "
            f"{column.values[rows[0]]:g}. If some cells are in ppm, put them all in one unit."
        )


def _holds_numbers(column: Column) -> bool:
    return column.kind == "number" and np.sum(column.cells == Cell.MEASURED) > len(
        column.unreadable
    )


def _varies(column: Column) -> bool:
    measured = column.values[column.cells == Cell.MEASURED]
    return len(measured) > 0 and measured.min() < measured.max()


def _is_measurement(column: Column) -> bool:
    is_counter = len(column.values) > 2 and bool(np.all(np.diff(column.values) == 1))
    return not (is_counter or is_error(column.name) or _BOOKKEEPING & set(words(column.name)))


def _families(names: Sequence[str], reserved: Collection[str]) -> dict[str, int]:
    """Globs that cover several columns, largest first, and none that looks like the target."""

    def globs(name: str) -> list[str]:
        prefix, suffix = re.match(r"[^_ .]+[_ .]", name), re.search(r"[_ .][^_ .]+$", name)
        return [f"{prefix[0]}*", f"*{suffix[0]}"] if prefix and suffix else []

    assays = {glob for name in reserved for glob in globs(name)[:1]}
    members = defaultdict(set)
    for name in names:
        for glob in globs(name):
            members[glob].add(name)
    suspect = {name for glob in assays for name in members[glob]}
    families: dict[str, int] = {}
    covered: set[str] = set()
    for glob in sorted(members, key=lambda glob: -len(members[glob])):
        if len(members[glob] - covered) > 1 and not members[glob] & suspect and len(families) < 6:
            families[glob] = len(members[glob])
            covered |= members[glob]
    return families
