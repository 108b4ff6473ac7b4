"""Checking a calibration against assays that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.statistics import summarise
from oregrade.calibration.task import assay_notes, count_assays
from oregrade.calibration.worst_pictures import with_worst_pictures
from oregrade.errors import InputError, listing
from oregrade.readers import ReadOptions
from oregrade.runtime.calibration import Calibration, Grades
from oregrade.runtime.manifest import Target
from oregrade.runtime.predictor import STATUSES
from oregrade.samples import Cell, Column, Floats, Mask, plain


@dataclass(frozen=True)
class Check:
    """What `validate` found. Each target's `validation` and `assays` describe the new data."""

    calibration: Calibration
    sources: list[str]
    targets: list[Target]
    held_out: pl.DataFrame
    statuses: dict[str, int]
    notes: list[str]


def validate(
    calibration: Calibration, readings: Any, assays: Any, options: ReadOptions, by: str | None
) -> Check:
    settings = calibration.manifest.settings
    asked = {"targets": tuple(calibration.targets), "inputs": (), "by": by or settings.by}
    settings = settings.model_copy(update=asked)
    options = calibration.read_options(options)
    campaign = Campaign.read(readings, assays, settings, options, optional=True)
    if by:
        campaign.samples.column(by)
    grades = calibration.grade(campaign.samples)
    ids = campaign.ids(calibration.inputs)
    rows = pl.DataFrame(
        {
            "row": np.arange(len(ids)),
            "id": ids,
            "group": campaign.groups(ids),
            "stream": campaign.streams(),
            "order": campaign.order(needed=np.zeros(len(ids), dtype=bool)),
        }
    )
    notes = [*campaign.notes]
    ungraded = np.flatnonzero(grades.status == STATUSES.index("invalid")).tolist()
    if invalid := [f"{ids[row]} ({grades.reason[row]})" for row in ungraded]:
        notes.append(f"{len(invalid)} readings could not be graded: {listing(invalid)}.")
    if calibration.held_out is None:
        notes.append(
            "This calibration was shared without its data, so it cannot tell whether these samples "
            "were used to make it. If they were, the errors flatter it."
        )

    targets, tables = [], []
    for index, target in enumerate(calibration.manifest.targets):
        column = campaign.assays.get(target.name)
        if column is None or np.isnan(column.values + grades.grade[:, index]).all():
            notes.append(f"{target.name} was not checked: no usable reading has an assay of it.")
            continue
        if column.unit and not target.unit:
            notes.append(
                f"{target.name} is in {column.unit} here, and its calibration's assays stated no "
                "unit. They are compared as they are."
            )
        column = column.in_unit(target.unit)
        table, method, remarks = _unseen(calibration, target, rows, grades, index, column)
        if (pictures := calibration.manifest.pictures) and "thumbnail" not in table:
            table = with_worst_pictures(table, campaign.samples, pictures)
        none = np.zeros(len(ids), dtype=bool)
        notes += remarks + assay_notes(column, ids, none)
        found = {
            "validation": summarise(table, method),
            "assays": count_assays(column, none),
            "laboratory_error": campaign.laboratory_errors.get(target.name),
        }
        targets.append(target.model_copy(update=found))
        tables.append(table)
    if not targets:
        raise InputError(f"Nothing in {campaign.sources[0]} can be checked. {' '.join(notes)}")
    tally = np.bincount(grades.status, minlength=len(STATUSES)).tolist()
    statuses = dict(zip(STATUSES, tally, strict=True))
    held_out = pl.concat(tables, how="diagonal_relaxed")
    return Check(calibration, campaign.sources, targets, held_out, statuses, notes)


def _unseen(
    calibration: Calibration,
    target: Target,
    rows: pl.DataFrame,
    grades: Grades,
    index: int,
    assays: Column,
) -> tuple[pl.DataFrame, str, list[str]]:
    """The predictions that are fair to score, a phrase for what they are, and notes."""
    paired = (assays.cells == Cell.MEASURED) & ~np.isnan(grades.grade[:, index])
    table = _predictions(rows, target, grades, index, assays)
    held_out, readings = calibration.held_out, calibration.readings
    if held_out is None or readings is None:
        return _with_stream_means(table, paired), "comparing with the assays given", []
    trained = held_out.filter(target=target.name)
    same_reading = _among(
        _reading_keys(grades.features), _reading_keys(readings.to_numpy()[trained["row"]])
    )
    same_assay = _among(
        _assay_keys(rows["id"], assays.values),
        _assay_keys(trained["id"], trained["assay"].to_numpy()),
    )
    if calibration.manifest.width <= 2:  # so few inputs coincide by chance
        same_reading &= np.isin(assays.values, trained["assay"])
    seen = paired & (same_reading | same_assay)
    if seen.any():  # the campaign is here again, and what the user excluded from it is no test
        excluded = {plain(entry) for entry in calibration.manifest.settings.exclude}
        names = ({plain(name), plain(f"{name}:{target.name}")} for name in rows["id"])
        paired &= np.array([excluded.isdisjoint(both) for both in names])
    if (paired & ~seen).any():
        note = (
            f"{target.name}: {seen.sum()} readings were left out, because their samples were used "
            f"to calibrate: {listing(rows['id'].filter(seen))}."
        )
        return _with_stream_means(table, paired & ~seen), "new samples", [note] * bool(seen.any())
    if (reread := paired & ~same_reading).any():
        note = (
            f"{target.name}: these are new readings of the calibration's own samples. They check "
            "the instrument, but their errors are not held out, and flatter it for new samples."
        )
        return _with_stream_means(table, reread), "reading its own samples again", [note]
    note = (
        f"{target.name}: these readings were used to calibrate, so the figures are the "
        "calibration's own held-out ones. To check it, give samples that it has not seen."
    )
    return trained, target.validation.method, [note]


def _reading_keys(features: Floats) -> list[bytes]:
    # Single precision forgives what saving a file again does to the last digits.
    with np.errstate(over="ignore"):
        return [row.tobytes() for row in features.astype(np.float32)]


def _assay_keys(ids: pl.Series, assays: Floats) -> list[tuple[str, str]]:
    """A repeat reading's id may have gained a number, as in S12_2."""
    stems = ids.str.replace(r"(\d)\s*(_\d{1,2}|\(\d{1,2}\))$", "${1}")
    return [(plain(name), f"{assay:.6g}") for name, assay in zip(stems, assays, strict=True)]


def _among(keys: list[Any], known: list[Any]) -> Mask:
    lookup = set(known)
    return np.array([key in lookup for key in keys], dtype=bool)


def _with_stream_means(table: pl.DataFrame, kept: Mask) -> pl.DataFrame:
    return table.filter(kept).with_columns(stream_mean=pl.col("assay").mean().over("stream"))


def _predictions(
    rows: pl.DataFrame, target: Target, grades: Grades, index: int, assays: Column
) -> pl.DataFrame:
    return rows.with_columns(
        target=pl.lit(target.name),
        assay=assays.values,
        measured=True,
        round=0,
        predicted=grades.grade[:, index],
        low=grades.low[:, index],
        high=grades.high[:, index],
        spread=np.maximum(grades.high[:, index] - grades.grade[:, index], 1e-300),
        distance=grades.distance[:, index],
        mean=target.mean,
    )
