"""A calibration for a second instrument, from a few samples read on both."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from oregrade.calibration.domain import Box
from oregrade.calibration.grader import clipped, join_outputs
from oregrade.calibration.groups import label_codes, merge
from oregrade.calibration.standardisation import MOST_FOLDS, Method, methods
from oregrade.calibration.totals import keeping_totals
from oregrade.errors import InputError, listing
from oregrade.models.folds import group_folds
from oregrade.models.graph import Graph
from oregrade.readers import ReadOptions
from oregrade.readers.assays import read_pair
from oregrade.runtime import archive
from oregrade.runtime.calibration import Calibration
from oregrade.runtime.manifest import COVERAGE, Manifest, Transfer, TransferError, now
from oregrade.runtime.naming import row_names
from oregrade.runtime.sensing import measure
from oregrade.samples import Floats, Indices, Samples, plain

FEWEST_SAMPLES = 3
MOST_SAMPLES = 500
MOST_USUAL = 300
LARGEST_GRADE = 1e100  # its square is still a number
DOMAIN_MARGIN = 1.25


@dataclass(frozen=True)
class Pairs:
    """Row for row, the inputs or channels of one sample on each instrument."""

    first: Floats
    second: Floats
    ids: list[str]
    groups: Indices
    notes: list[str]

    @classmethod
    def of(cls, calibration: Calibration, first: Samples, second: Samples) -> Self:
        uncorrected = calibration.manifest.model_copy(update={"transfer": None})
        old, old_notes = _by_id(calibration, calibration.manifest, first)
        new, new_notes = _by_id(calibration, uncorrected, second)
        ids = [name for name in new if name in old]
        notes = old_notes + new_notes
        if not FEWEST_SAMPLES <= len(ids) <= MOST_SAMPLES:
            raise InputError(
                f"{len(ids)} samples have a usable reading in both files, and transfer takes "
                f"{FEWEST_SAMPLES} to {MOST_SAMPLES}. {first.source} has {listing(old, 4)}; "
                f"{second.source} has {listing(new, 4)}. Name the column that pairs them with "
                f"--id. {' '.join(notes)}"
            )
        if lone := [name for name in new if name not in old]:
            notes.append(f"Not read on the first instrument, so not used: {listing(lone)}.")
        # Numbered scans of one sample, such as S12_1 and S12_2, are left out together.
        stems = pl.Series(ids).str.replace(r"_\d{1,2}$", "")
        groups = merge(
            [label_codes(stems if stems.n_unique() >= FEWEST_SAMPLES else pl.Series(ids))]
        )
        written = {plain(name): name for name in row_names(second, calibration.id_column(second))}
        return cls(
            np.array([old[k] for k in ids]),
            np.array([new[k] for k in ids]),
            [written[k] for k in ids],
            groups,
            notes,
        )


def _by_id(
    calibration: Calibration, manifest: Manifest, samples: Samples
) -> tuple[dict[str, Floats], list[str]]:
    """Each sample's mean usable reading, and a note of those that are unusable."""
    column = calibration.id_column(samples)
    if column is None:
        raise InputError(f"{samples.source} has no sample ids to pair by. Name them with --id.")
    prepared = measure(manifest, samples)
    readings: dict[str, list[Floats]] = {}
    unusable = []
    for name, values, fault in zip(
        row_names(samples, column), prepared.features, prepared.faults, strict=True
    ):
        if fault:
            unusable.append(f"{name} ({fault})")
        elif name:
            readings.setdefault(plain(name), []).append(values)
    notes = [f"Unusable in {samples.source}: {listing(unusable)}."] * bool(unusable)
    return {name: np.mean(rows, axis=0) for name, rows in readings.items()}, notes


def transfer(
    calibration: Calibration, first: Any, second: Any, options: ReadOptions
) -> Calibration:
    manifest = calibration.manifest
    if manifest.pictures:
        raise InputError(
            "A calibration from photographs cannot be transferred. Photograph its samples with "
            "the second camera, and calibrate again."
        )
    files = read_pair(first, second, calibration.read_options(options))
    pairs = Pairs.of(calibration, *files)
    samples = int(pairs.groups.max()) + 1
    readings = calibration.readings
    usual = None if readings is None else readings.gather_every(len(readings) // MOST_USUAL + 1)
    candidates = methods(
        manifest.spectrum is not None, samples, None if usual is None else usual.to_numpy()
    )
    wanted, _, _, first_distance = calibration.run(pairs.first)
    uncorrected, _, _, second_distance = calibration.run(pairs.second)
    if not np.all(np.abs([wanted, uncorrected]) < LARGEST_GRADE):
        raise InputError(
            f"Some readings in {files[0].source} or {files[1].source} are too far from the "
            "calibration's to give a grade. Check their units."
        )
    if manifest.transfer is None and np.median(first_distance) >= 1 > np.median(second_distance):
        raise InputError(
            f"The readings in {files[0].source} are unlike the calibration's, and those in "
            f"{files[1].source} are like them. Swap --from and --to."
        )
    with threadpool_limits(1):
        outputs = np.array([_left_out(calibration, m, pairs, wanted) for m in candidates])
    errors = outputs[:, 0] - wanted
    # An exact calibration has no error to measure the transfer's by.
    usual_errors = np.array(
        [max(manifest.rmse(t), 1e-9 * (t.highest - t.lowest)) for t in manifest.targets]
    )
    losses = np.nan_to_num((errors / usual_errors) ** 2, nan=np.inf).sum(axis=2)
    best = int(losses.sum(axis=1).argmin())

    # The error is of the whole procedure: each sample gets the method that the others favour.
    rows = np.arange(len(wanted))
    favoured = [losses[:, pairs.groups != group].sum(axis=1).argmin() for group in pairs.groups]
    grade, low, high, distance = outputs[favoured, :, rows].transpose(1, 0, 2)
    half = np.maximum(np.maximum(high - grade, grade - low), 1e-3 * usual_errors)
    reach = stdtrit(samples - 1, (1 + COVERAGE) / 2) * _rms((grade - wanted) / half)
    # Readings that were ordinary on the first instrument are to be ordinary on this one.
    ordinary = np.where(first_distance < 1, distance, 0)
    stretch = np.maximum(DOMAIN_MARGIN * np.quantile(ordinary, 0.8, axis=0), 1)

    method = candidates[best]
    correction = method(pairs.second, pairs.first, pairs.groups)
    slope, bias = _grade_line(method, calibration.run(correction(pairs.second))[0], wanted)
    before = _rms(uncorrected - wanted)
    record = Transfer(
        method=method.name,
        sources=[file.source for file in files],
        samples=samples,
        correction=correction.stored(),
        targets={
            target.name: TransferError(
                before=before[k],
                after=_rms(grade - wanted)[k],
                methods=_best_by_name(candidates, [_rms(e)[k] for e in errors]),
                slope=slope[k],
                bias=bias[k],
                rmse=np.hypot(usual_errors[k], _rms(grade - wanted)[k]),
            )
            for k, target in enumerate(manifest.targets)
        },
        notes=pairs.notes + _doubts(pairs, first_distance, np.sqrt(losses)),
    )
    graph = _extended_graph(calibration, slope, bias, np.hypot(1, reach), stretch)
    return Calibration(
        manifest.model_copy(update={"transfer": record, "created": now()}),
        {**calibration.parts, archive.GRAPH: graph},
    )


def _doubts(pairs: Pairs, first_distance: Floats, errors: Floats) -> list[str]:
    """`errors` are (methods, samples), in multiples of the calibration's own."""
    notes = []
    if np.median(first_distance) >= 1:
        notes.append(
            "Most --from readings are unlike the calibration's, so the stated error is in doubt. "
            "Check that they come from the instrument that was calibrated."
        )
    worst = errors[np.median(errors, axis=1).argmin()]  # of the method least upset by a bad pair
    if odd := [pairs.ids[k] for k in np.flatnonzero(worst > 3 * max(np.median(worst), 1))]:
        notes.append(f"These disagree far more than the rest; check their ids: {listing(odd)}.")
    return notes


def _left_out(calibration: Calibration, method: Method, pairs: Pairs, wanted: Floats) -> Floats:
    """The graph's outputs for each second reading, corrected without its own sample."""
    outputs = np.empty((4, *wanted.shape))
    for train, test in group_folds(pairs.groups, len(wanted), 2 * MOST_FOLDS):
        correction = method(pairs.second[train], pairs.first[train], pairs.groups[train])
        outputs[:, test] = calibration.run(correction(pairs.second[test]))
        if method.regress_grades:
            grades = calibration.run(correction(pairs.second[train]))[0]
            slope, bias = _grade_line(method, grades, wanted[train])
            outputs[:3, test] = slope * outputs[:3, test] + bias
    by_target = dict(zip(calibration.targets, outputs[0].T, strict=True))
    kept = keeping_totals(by_target, calibration.manifest.totals)
    outputs[:3] += np.column_stack([*kept.values()]) - outputs[0]
    return outputs


def _grade_line(method: Method, grades: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    if not method.regress_grades:
        return np.ones(wanted.shape[1]), np.zeros(wanted.shape[1])
    centred = grades - grades.mean(axis=0)
    slope = (centred * wanted).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-300)
    slope = np.clip(slope, 0.1, 10)  # two instruments never disagree on which sample is richer
    return slope, wanted.mean(axis=0) - slope * grades.mean(axis=0)


def _extended_graph(
    calibration: Calibration, slope: Floats, bias: Floats, widening: Floats, stretch: Floats
) -> bytes:
    manifest = calibration.manifest
    graph, (grade, low, high, distance) = Graph.resume(calibration.graph)
    half = (high - grade).op("Max", grade - low) * (slope * widening)
    grade, distance = grade * slope + bias, distance / stretch
    ranges = np.array([[spec.lowest, spec.highest] for spec in manifest.inputs]).reshape(-1, 2).T
    raw = {name: grade.columns([k]) for k, name in enumerate(calibration.targets)}
    kept = keeping_totals(raw, manifest.totals)
    outputs = []
    for k, target in enumerate(manifest.targets):
        value, width = kept[target.name], half.columns([k])
        # Stretching the domain must not excuse a dead channel, or a grade beyond the assays.
        box = Box.fit(ranges, np.array([target.lowest, target.highest]))
        far = distance.columns([k]).op("Max", box.to_graph(graph.features, raw[target.name]))
        bounds = (target.floor, target.ceiling)
        outputs.append([*(clipped(v, bounds) for v in (value, value - width, value + width)), far])
    return join_outputs(graph, outputs)


def _best_by_name(candidates: list[Method], errors: list[float]) -> dict[str, float]:
    names = dict.fromkeys(method.name for method in candidates)
    pairs = [(m.name, e) for m, e in zip(candidates, errors, strict=True) if np.isfinite(e)]
    best = {name: min((e for n, e in pairs if n == name), default=None) for name in names}
    return {name: error for name, error in best.items() if error is not None}


def _rms(errors: Floats) -> Floats:
    return np.sqrt(np.mean(errors**2, axis=0))
