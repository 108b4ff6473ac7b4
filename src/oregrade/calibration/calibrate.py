"""From a campaign to a calibration."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import count
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.cross_validation import cross_validate
from oregrade.calibration.describe import describe_inputs, describe_target
from oregrade.calibration.domain import Box
from oregrade.calibration.grader import Grader, check_agreement, compile_graph
from oregrade.calibration.inputs import choose_inputs
from oregrade.calibration.lineup import check_model_names, layout_for, lineup
from oregrade.calibration.recipes import Layout
from oregrade.calibration.splits import Splits, outer_splits, tuning_groups
from oregrade.calibration.task import Readings, Task
from oregrade.errors import InputError, listing
from oregrade.models.fitting import fit_clone
from oregrade.runtime import archive
from oregrade.runtime.calibration import Calibration
from oregrade.runtime.manifest import Manifest, Target
from oregrade.samples import Cell, Column
from oregrade.sensors.lines import Lines

Progress = Callable[[int, int], None]  # fits done, and fits in all

MOST_ROWS = 1_000_000
PROBE_ROWS = 100
THREADED_ROWS = 1000  # under this, a second BLAS thread costs more than it gives


@dataclass(frozen=True)
class Plan:
    task: Task
    layout: Layout
    estimators: dict[str, Any]
    splits: Splits
    laboratory_error: float | None


def calibrate(campaign: Campaign, progress: Progress | None = None) -> Calibration:
    """Everything that can be refused is refused before the first fit."""
    settings = campaign.settings
    check_model_names(settings)
    if len(campaign.samples) > MOST_ROWS:
        raise InputError(f"{campaign.samples.source} is over the limit of {MOST_ROWS:,} rows.")
    columns, input_notes = choose_inputs(
        campaign.samples, settings.inputs, campaign.reserved, campaign.assays_apart
    )
    names = [column.name for column in columns]
    values = np.array([column.values for column in columns]).T
    layouts = {target: layout_for(target, names, values, settings) for target in settings.targets}
    own_lines = {layout.own for layout in layouts.values() if layout.own is not None}
    readings, reading_notes = _usable_readings(campaign, columns, own_lines)
    plans = _plans(campaign, readings, layouts)

    total = sum(len(plan.estimators) * len(plan.splits.folds) + 1 for plan in plans)
    done = count(1)

    def advance() -> None:
        if progress:
            progress(next(done), total)

    with threadpool_limits(1 if len(readings.ids) < THREADED_ROWS else None):
        graders, targets, tables = zip(*(_fit(plan, names, advance) for plan in plans), strict=True)

    features = readings.features[readings.usable]
    notes = [*campaign.notes, *input_notes, *reading_notes]
    manifest = Manifest(
        written_by=f"oregrade {version('oregrade')}",
        created=datetime.now(UTC).replace(microsecond=0),
        sources=campaign.sources,
        data_hash=_data_hash(features, plans),
        id_column=campaign.id_column(names),
        inputs=describe_inputs(readings, targets),
        targets=list(targets),
        settings=settings,
        notes=notes + [note for plan in plans for note in plan.task.notes],
    )
    held_out = pl.concat(tables)
    fitted, places = np.unique(held_out["row"], return_inverse=True)
    parts = {
        archive.GRAPH: compile_graph(graders, len(names)),
        archive.READINGS: _parquet(pl.DataFrame(readings.features[fitted], names, orient="row")),
        archive.HELD_OUT: _parquet(held_out.with_columns(row=places)),
    }
    calibration = Calibration(manifest, parts)
    # Halfway between readings as well, where a kernel has not been told the answer.
    probe = features[:: len(features) // PROBE_ROWS + 1]
    probe = np.vstack([probe, (probe + probe[::-1]) / 2])
    check_agreement(graders, probe, calibration.run(probe))
    return calibration


def _usable_readings(
    campaign: Campaign, columns: list[Column], own_lines: set[int]
) -> tuple[Readings, list[str]]:
    lines = Lines.of(columns)
    open_gaps = lines.cells == Cell.ABOVE
    for index in own_lines:
        # A usual value in place of the own line would give a usual grade, whatever the ore.
        if not lines.blank_is_low(index):
            open_gaps[:, index] |= lines.cells[:, index] == Cell.BLANK
    faults = lines.faults(open_gaps)
    usable = faults == ""
    ids = campaign.ids([column.name for column in columns])
    assayed = np.any([c.cells != Cell.BLANK for c in campaign.assays.values()], axis=0)
    readings = Readings(
        source=campaign.samples.source,
        lines=lines,
        features=lines.filled(*lines.usual_fills(np.flatnonzero(usable))),
        usable=usable,
        ids=ids,
        groups=campaign.groups(ids),
        streams=campaign.streams(),
        order=campaign.order(usable & assayed),
        timed=campaign.settings.time is not None,
    )
    notes = []
    if unusable := [f"{ids[row]} ({faults[row]})" for row in np.flatnonzero(~usable).tolist()]:
        notes.append(f"{len(unusable)} unusable readings were left out: {listing(unusable, 20)}.")
    if gapped := [columns[k].name for k in np.flatnonzero(lines.cells[usable].any(axis=0))]:
        notes.append(f"Blank or below-detection cells were filled in: {listing(gapped, 20)}.")
    return readings, notes


def _plans(campaign: Campaign, readings: Readings, layouts: dict[str, Layout]) -> list[Plan]:
    settings = campaign.settings
    excluded = campaign.exclusions(readings.ids)
    plans = {}
    for name, layout in layouts.items():
        task = Task.of(campaign.assays[name], readings, excluded[name])
        estimators = lineup(task.name, layout, task.samples, settings)
        splits = outer_splits(task, settings.seed)
        plans[task.name] = Plan(
            task, layout, estimators, splits, campaign.laboratory_errors.get(name)
        )
    columns = [name + end for name in plans for end in ("", "_low", "_high")] + ["status", "reason"]
    if len(set(columns)) < len(columns):
        raise InputError(
            f"The targets {listing(plans)} would give two output columns of one name. Rename one."
        )
    return list(plans.values())


def _fit(
    plan: Plan, inputs: list[str], advance: Callable[[], None]
) -> tuple[Grader, Target, pl.DataFrame]:
    task = plan.task
    outcome = cross_validate(task, plan.estimators, plan.splits, plan.layout.seed, advance)
    X, estimator = task.X, next(iter(plan.estimators.values()))
    model = fit_clone(estimator, X, task.y, tuning_groups(task, np.arange(len(X))))
    grader = Grader(model, outcome.domain, Box.fit(X, task.y), outcome.interval, task.bounds)
    target = describe_target(
        task, grader, outcome, inputs, plan.layout.own, plan.splits.method, plan.laboratory_error
    )
    advance()
    return grader, target, outcome.table.select(pl.lit(task.name).alias("target"), pl.all())


def _data_hash(features: np.ndarray, plans: list[Plan]) -> str:
    digest = hashlib.sha256(features.astype("<f8").tobytes())
    for plan in plans:
        digest.update(plan.task.y.astype("<f8").tobytes())
    return digest.hexdigest()


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()
