"""A stream's inputs and model, chosen on its warm-up alone."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oregrade.calibration.calibrate import choose_sensing
from oregrade.calibration.campaign import Campaign
from oregrade.calibration.lineup import check_settings, lineup
from oregrade.calibration.recipes import RECIPES
from oregrade.errors import InputError, suggestion
from oregrade.models.fitting import fit_clone
from oregrade.monitoring.logs import Log, Logs
from oregrade.monitoring.retraining import Fit
from oregrade.runtime.manifest import Manifest, Settings
from oregrade.runtime.sensing import measure
from oregrade.samples import Column, Floats, Indices, Mask, Samples


@dataclass(frozen=True)
class Sensor:
    names: list[str]
    readings: Floats  # (readings, inputs), in the order of time
    valid: Mask
    fit: Fit
    notes: list[str]


def sensor_of(logs: Logs, log: Log, warm: int) -> Sensor:
    """`warm` is how many of the stream's readings fall in the warm-up."""
    request, readings = logs.request, logs.readings
    if request.model not in RECIPES:
        raise InputError(
            f"Replay has no model '{request.model}'. {suggestion(request.model, RECIPES)}"
        )
    settings = Settings(
        targets=(request.target,),
        inputs=request.inputs,
        time=request.time,
        by=request.by,
        model=request.model,
    )
    check_settings(settings)
    early = _rows(readings, log.rows[:warm])
    if logs.apart:
        # A historian's export often carries the laboratory's tag too.
        again = early.find(request.target)
        early = replace(early, columns=tuple(c for c in early.columns if c is not again))
        values = {assay.end: assay.value for assay in log.assays[::-1]}
        grades = np.array([values.get(time, np.nan) for time in log.times[:warm].tolist()])
        assays = Column(request.target, "number", grades, logs.target.unit)
    else:
        assays = _column_rows(logs.target, log.rows[:warm])
    sources = [readings.source, logs.results.source][: 1 + logs.apart]
    sensing = choose_sensing(Campaign(early, {request.target: assays}, {}, sources, [], settings))
    manifest = Manifest.model_construct(settings=settings, **sensing.manifest_fields([], []))
    prepared = measure(manifest, _rows(readings, log.rows))
    layout = sensing.layout(request.target)
    estimator = next(iter(lineup(request.target, layout, len(log.assays), settings, {}).values()))
    fit = partial(fit_clone, estimator)
    return Sensor(sensing.names, prepared.features, prepared.faults == "", fit, sensing.notes)


def _rows(samples: Samples, rows: Indices) -> Samples:
    spectra = samples.spectra
    return replace(
        samples,
        columns=tuple(_column_rows(column, rows) for column in samples.columns),
        lines=samples.lines[rows],
        spectra=spectra and replace(spectra, values=spectra.values[rows]),
    )


def _column_rows(column: Column, rows: Indices) -> Column:
    damaged = np.flatnonzero(np.isin(rows, list(column.unreadable))).tolist()
    return replace(
        column,
        values=column.values[rows],
        marks=None if column.marks is None else column.marks[rows],
        limits=None if column.limits is None else column.limits[rows],
        unreadable={place: column.unreadable[rows[place]] for place in damaged},
    )
