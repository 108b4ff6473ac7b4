"""Readings from many files as one `Samples`, on one axis."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from oregrade.errors import InputError, listing
from oregrade.readers.instruments.axis import resample
from oregrade.readers.instruments.parsing import check_values
from oregrade.readers.instruments.reading import FACT_UNITS, Reading, Unusable
from oregrade.readers.instruments.times import read_times
from oregrade.readers.options import ReadOptions
from oregrade.samples import Column, Floats, Samples, Spectra, plain

Readings = list[tuple[Path, Reading]]
SAME_AXIS = 0.01  # of a channel: far below any resolution, so not worth resampling


def stack(source: str, readings: Readings, notes: list[str], options: ReadOptions) -> Samples:
    _check_alike(source, readings)
    spectra, axis_notes = _on_one_axis(source, readings)
    columns, time_notes = _columns(readings, options)
    return Samples(
        source=source,
        columns=tuple(columns),
        lines=np.arange(1, len(spectra.values) + 1, dtype=np.int64),
        id_column="file" if plain(options.id or "") == "file" else "sample",
        spectra=spectra,
        notes=(*notes, *_file_notes(readings), *axis_notes, *time_notes),
    )


def _check_alike(source: str, readings: Readings) -> None:
    files = defaultdict(list)
    for path, reading in readings:
        files[f"{reading.quantity or 'unnamed values'} against {reading.unit}"].append(path.name)
    if len(files) > 1:
        kinds = "; ".join(f"{kind} in {listing(names, 3)}" for kind, names in files.items())
        raise InputError(
            f"{source} mixes quantities: {kinds}. Export them all alike, or keep them apart."
        )


def _on_one_axis(source: str, readings: Readings) -> tuple[Spectra, list[str]]:
    model_path, model = _most_usual(readings)
    axis, unit, counts = model.axis, model.unit, model.unit == "keV"
    rows = sum(len(reading.values) for _, reading in readings)
    try:
        check_values(rows * len(axis))
    except Unusable as cause:
        raise InputError(f"{source}: {cause}") from None
    values = np.empty((rows, len(axis)))
    span = f"{axis[0]:.6g} to {axis[-1]:.6g} {unit}"
    moved, short = {}, {}
    row = 0
    for path, reading in readings:
        block = reading.values
        if reading.axis is not axis and _differs(reading.axis, axis):
            covered = _share_covered(axis, reading.axis)
            if not covered:
                raise InputError(
                    f"{path} runs from {reading.axis[0]:.6g} to {reading.axis[-1]:.6g} {unit}, "
                    f"outside the {span} of {model_path.name}. Keep them apart."
                )
            block = resample(block, reading.axis, axis, counts)
            moved[path] = path.name
            if covered < 0.98:
                short[path] = path.name
        values[row : row + len(block)] = block
        row += len(block)
    notes = []
    if moved:
        how = "keeping their counts" if counts else "by linear interpolation"
        notes.append(
            f"The axes differ. Spectra in {listing(moved.values(), 3)} are moved onto that of "
            f"{model_path.name} ({span}), {how}; channels outside a file's range are missing."
        )
    if short:
        notes.append(f"Only part of {span} is covered by {listing(short.values())}.")
    return Spectra(axis, unit, values, model.quantity), notes


def _most_usual(readings: Readings) -> tuple[Path, Reading]:
    """A reading with the commonest axis; among equally common ones, that of median width."""
    shared = {id(reading.axis): reading.axis for _, reading in readings}
    hashes = {identity: hash(axis.tobytes()) for identity, axis in shared.items()}
    keys = [hashes[id(reading.axis)] for _, reading in readings]
    uses = Counter(keys)
    most = max(uses.values())
    firsts = dict(zip(reversed(keys), reversed(readings), strict=True))
    usual = [pair for key, pair in firsts.items() if uses[key] == most]
    usual.sort(key=lambda pair: pair[1].axis[-1] - pair[1].axis[0])
    return usual[len(usual) // 2]


def _differs(other: Floats, axis: Floats) -> bool:
    if len(other) != len(axis):
        return True
    return bool(np.abs(other - axis).max() > SAME_AXIS * np.diff(axis).min())


def _share_covered(axis: Floats, other: Floats) -> float:
    return np.count_nonzero((axis >= other[0]) & (axis <= other[-1])) / len(axis)


def _columns(readings: Readings, options: ReadOptions) -> tuple[list[Column], list[str]]:
    rows = [len(reading.values) for _, reading in readings]
    names = [name for _, reading in readings for name in reading.names]
    files = np.array([path.name for path, _ in readings], dtype=object)
    columns = [
        Column("sample", "text", np.array(names, dtype=object)),
        Column("file", "text", files.repeat(rows)),
    ]
    if any(damage := [reading.damage for _, reading in readings]):
        columns.append(Column("damage", "text", np.array(damage, dtype=object).repeat(rows)))
    times, notes = read_times([reading.time for _, reading in readings], options.date_order)
    if times is not None:
        columns.append(Column("time", "time", times.repeat(rows)))
    for name, unit in FACT_UNITS.items():
        facts = np.array([reading.facts.get(name, np.nan) for _, reading in readings], np.float64)
        if not np.isnan(facts).all():
            columns.append(Column(name, "number", facts.repeat(rows), unit))
    return columns, notes


def _file_notes(readings: Readings) -> list[str]:
    """Each note once, with the files that it concerns unless it concerns them all."""
    files: defaultdict[str, dict[Path, str]] = defaultdict(dict)
    for path, reading in readings:
        for note in reading.notes:
            files[note][path] = path.name
        if reading.facts.get("saturated"):
            files["A detector was saturated, so part of the spectrum is wrong."][path] = path.name
    total = len({path for path, _ in readings})
    return [
        note if len(names) == total else f"{listing(names.values(), 3)}: {note}"
        for note, names in files.items()
    ]
