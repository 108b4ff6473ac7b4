"""Joining a laboratory's assays to readings by sample id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oregrade.errors import InputError, listing
from oregrade.readers import ReadOptions, read
from oregrade.readers.options import AbsentError
from oregrade.readers.vocabulary import COUNTER_HEADER, key
from oregrade.samples import Cell, Column, Indices, Samples, plain

_EXTENSION = re.compile(r"\.([a-z][a-z0-9]{1,3}|0)$")
_REPLICATE = re.compile(
    r"(.+?)(?:[\s_.-]+(?:rep|r|scan)?[\s_]?\d{1,5}|\s*\(\d{1,3}\))", re.IGNORECASE
)


@dataclass(frozen=True)
class Joined:
    samples: Samples  # every reading, in order, with the `others` that it lacked
    assays: dict[str, Column]  # by the name asked for, row for row with `samples`
    unmatched_readings: list[str]
    unmatched_assays: list[str]
    # The pooled standard deviation of duplicate assays, and how many samples had them.
    laboratory_error: dict[str, tuple[float, int]]
    assayed_sample: Indices  # a code that replicate readings share; -1 where there is no assay


def read_pair(readings: Any, assays: Any, options: ReadOptions) -> tuple[Samples, Samples]:
    """Read both files with one set of options. An id column or sheet need be in only one.

    A sheet given as READINGS/ASSAYS names one for each; no sheet's own name can hold a slash.
    """
    sheets = options.sheet.split("/", 1) if options.sheet else [None]
    if options.sheet and len(sheets) == 1 and str(readings) == str(assays):
        raise InputError(
            f"{readings} holds both the readings and the assays. "
            "Name both sheets, as --sheet READINGS/ASSAYS."
        )
    pair, absences = [], []
    for source, sheet in ((readings, sheets[0]), (assays, sheets[-1])):
        own, absent = replace(options, sheet=sheet or None), {}
        while True:
            try:
                pair.append(read(source, own))
                break
            except AbsentError as error:
                if error.option == "sheet" and len(sheets) > 1:
                    raise
                absent[error.option] = error
                own = replace(own, **{error.option: None})  # type: ignore[arg-type]
        absences.append(absent)
    for option in absences[0].keys() & absences[1].keys():
        raise InputError(f"{absences[0][option]} {absences[1][option]}")
    names = [key(samples.id_column or "") for samples in pair]
    for side, name in enumerate(names):
        # An instrument's reading 7 is no reason to take the laboratory's sample 7.
        if options.id is None and names[0] != names[1] and COUNTER_HEADER.fullmatch(name):
            pair[side] = replace(pair[side], id_column=None)
    return pair[0], pair[1]


def join_assays(
    readings: Samples, assays: Samples, targets: Sequence[str], others: Sequence[str] = ()
) -> Joined:
    """Give each reading the assays of its sample.

    Replicate readings share an assay. Duplicate assays are averaged over those that were
    measured; if none was, the sample takes the lowest limit it is below, or the highest above.
    """
    reading_ids, assay_ids = _ids(readings), _ids(assays)
    codes: dict[str, int] = {}
    of_assay = np.array(
        [codes.setdefault(_id_key(name), len(codes)) if name else -1 for name in assay_ids],
        dtype=np.intp,
    )
    found, notes = _match(reading_ids, codes)
    of_reading = np.array([found.get(name, -1) for name in reading_ids], dtype=np.intp)
    if not found:
        raise InputError(
            f"No sample id is in both files. {readings.source}, column '{readings.id_column}', "
            f"has {listing(dict.fromkeys(reading_ids), 4)}; {assays.source}, column "
            f"'{assays.id_column}', has {listing(dict.fromkeys(assay_ids), 4)}. "
            "Name the column of ids with --id, or make the ids agree, leading zeros included."
        )

    joined, errors = {}, {}
    for target in targets:
        column = assays.column(target)
        if column.kind == "number":
            joined[target] = _take(_averaged(column, of_assay, len(codes)), of_reading)
            if error := _laboratory_error(column, of_assay):
                errors[target] = error
            if clashing := _clashing(column, of_assay):
                names = listing(dict.fromkeys(assay_ids[row] for row in clashing))
                notes.append(f"Duplicate assays of {target} clash, so check them: {names}.")
        else:
            joined[target] = _carried(assays, column, of_assay, of_reading)
    carried = [
        _carried(assays, assays.column(name), of_assay, of_reading)
        for name in dict.fromkeys(others)
        if readings.find(name) is None
    ]
    samples = replace(
        readings, columns=(*readings.columns, *carried), notes=(*readings.notes, *notes)
    )
    return Joined(
        samples,
        joined,
        _unmatched(readings, of_reading < 0),
        _unmatched(assays, (of_assay < 0) | ~np.isin(of_assay, of_reading)),
        errors,
        of_reading,
    )


def _id_key(name: str) -> str:
    """Case and spaces are forgiven, except a space that parts two numbers: BH1 12 is not BH11 2."""
    return "|".join(map(plain, re.split(r"(?<=\d)\s+(?=\d)", name)))


def _ids(samples: Samples) -> list[str]:
    if samples.id_column is None:
        raise InputError(
            f"{samples.source} has no column that is plainly the sample id, so readings and "
            f"assays cannot be paired. Name it with --id, from: {listing(samples.names, 20)}."
        )
    return samples.column(samples.id_column).values.tolist()


def _unmatched(samples: Samples, lone: np.ndarray) -> list[str]:
    ids = _ids(samples)
    names = (ids[row] or f"(no id, line {samples.lines[row]})" for row in np.flatnonzero(lone))
    return list(dict.fromkeys(names))


def _match(reading_ids: list[str], codes: dict[str, int]) -> tuple[dict[str, int], list[str]]:
    """Each reading id's assayed sample, and notes on those that did not match as written."""
    names = [name for name in dict.fromkeys(reading_ids) if name]
    found = {name: codes[_id_key(name)] for name in names if _id_key(name) in codes}
    exact = set(found.values())
    stems: dict[str, list[int]] = {}
    for assayed, code in codes.items():
        stems.setdefault(_EXTENSION.sub("", assayed), []).append(code)
    # Where the laboratory assayed S12_1 by itself, S12_2 is another sample and no replicate.
    subdivided = {parent[1] for stem in stems if (parent := _REPLICATE.fullmatch(stem))}

    by_extension, by_suffix = [], []
    for name in names:
        if name in found:
            continue
        parent = _REPLICATE.fullmatch(name)
        if len(own := stems.get(_id_key(name), [])) == 1 and own[0] not in exact:
            found[name] = own[0]
            by_extension.append(name)
        elif parent and not own and (whole := _id_key(parent[1])) not in subdivided:
            # 33-34 is a depth interval, and no replicate of sample 33.
            interval = re.fullmatch(r"[\d.]+\s*[-.]\s*[\d.]+", name)
            if len(stems.get(whole, [])) == 1 and not interval:
                found[name] = stems[whole][0]
                by_suffix.append(name)
    notes = []
    if by_extension:
        notes.append(f"Matched by ignoring the assays' file extension: {listing(by_extension)}.")
    if by_suffix:
        notes.append(f"Matched as replicates, by ignoring the last number: {listing(by_suffix)}.")
    return found, notes


def _averaged(column: Column, codes: Indices, count: int) -> Column:
    """One row for each assayed sample."""
    cells = np.where(codes >= 0, column.cells, Cell.BLANK)
    stated = np.full(len(codes), np.nan) if column.limits is None else column.limits
    measured = cells == Cell.MEASURED
    tally = np.bincount(codes[measured], minlength=count)
    totals = np.bincount(codes[measured], column.values[measured], minlength=count)
    values = np.where(tally > 0, totals / np.maximum(tally, 1), np.nan)

    marks = np.full(count, Cell.BLANK, dtype=np.uint8)
    for mark in (Cell.UNREADABLE, Cell.BELOW, Cell.ABOVE, Cell.MEASURED):  # the last wins
        marks[codes[cells == mark]] = mark
    limits = np.full(count, np.nan)
    for mark, tightest in ((Cell.BELOW, np.fmin), (Cell.ABOVE, np.fmax)):
        rows = (cells == mark) & (marks[codes] == mark)
        tightest.at(limits, codes[rows], stated[rows])
    unreadable = {
        int(codes[row]): text
        for row, text in column.unreadable.items()
        if codes[row] >= 0 and marks[codes[row]] == Cell.UNREADABLE
    }
    return replace(column, values=values, marks=marks, limits=limits, unreadable=unreadable)


def _clashing(column: Column, codes: Indices) -> list[int]:
    """Rows whose duplicate was measured while they were over range, or differs beyond reason."""
    known = codes >= 0
    lowest, highest = np.full((2, len(codes)), np.nan)
    np.fmin.at(lowest, codes[known], column.values[known])
    np.fmax.at(highest, codes[known], column.values[known])
    lowest, highest = lowest[codes], highest[codes]
    usual = np.nanmedian(np.abs(np.append(column.values, 0)))
    apart = highest - lowest > np.maximum(np.abs(lowest), usual / 2)
    return np.flatnonzero(
        known & (apart | (column.cells == Cell.ABOVE) & ~np.isnan(lowest))
    ).tolist()


def _laboratory_error(column: Column, codes: Indices) -> tuple[float, int] | None:
    """The standard deviation within samples. For pairs it is sqrt(sum d^2 / 2n)."""
    rows = (codes >= 0) & (column.cells == Cell.MEASURED)
    codes, values = codes[rows], column.values[rows]
    tally = np.bincount(codes)
    if not (tally > 1).any():
        return None
    deviations = values - np.bincount(codes, values)[codes] / tally[codes]
    freedom = len(values) - np.count_nonzero(tally)
    return float(np.sqrt(deviations @ deviations / freedom)), int((tally > 1).sum())


def _carried(assays: Samples, column: Column, of_assay: Indices, of_reading: Indices) -> Column:
    """A column that describes the sample: the first entry of its duplicates that is filled."""
    filled = column.values != "" if column.kind == "text" else ~np.isnan(column.values)
    first: dict[int, int] = {}
    for row in np.flatnonzero(filled & (of_assay >= 0) & np.isin(of_assay, of_reading)):
        earlier = first.setdefault(int(of_assay[row]), int(row))
        if column.kind == "text" and plain(column.values[row]) != plain(column.values[earlier]):
            raise InputError(
                f"{assays.place(int(row))}: sample '{_ids(assays)[row]}' has {column.name} "
                f"'{column.values[row]}', but '{column.values[earlier]}' on line "
                f"{assays.lines[earlier]}. Give different samples different ids."
            )
    return _take(column, np.array([first.get(code, -1) for code in of_reading], dtype=np.intp))


def _take(column: Column, rows: Indices) -> Column:
    """The given rows, with a blank for each -1."""

    def take(array: Any, blank: Any) -> Any:
        return None if array is None else np.append(array, np.array([blank], array.dtype))[rows]

    blank = {"number": np.nan, "text": "", "time": "NaT"}[column.kind]
    return replace(
        column,
        values=take(column.values, blank),
        marks=take(column.marks, Cell.BLANK),
        limits=take(column.limits, np.nan),
        unreadable={
            i: column.unreadable[row]
            for i, row in enumerate(rows.tolist())
            if row in column.unreadable
        },
    )
