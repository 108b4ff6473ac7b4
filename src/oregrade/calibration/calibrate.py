"""From a campaign to a calibration."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.cross_validation import HeldOut, hold_out, judge, keep_total
from oregrade.calibration.grader import Grader, check_agreement, compile_graph
from oregrade.calibration.line_sensing import LineSensing
from oregrade.calibration.lineup import check_settings, for_target, lineup
from oregrade.calibration.networks import Networks, SharedNetwork, check_networks
from oregrade.calibration.picture_sensing import PictureSensing
from oregrade.calibration.sensing import Sensing
from oregrade.calibration.spectral_sensing import SpectralSensing
from oregrade.calibration.splits import Splits, outer_splits, tuning_groups
from oregrade.calibration.statistics import summarise
from oregrade.calibration.task import Readings, Task
from oregrade.calibration.totals import find_totals, in_common_groups, on_common_rows, total_note
from oregrade.calibration.worst_pictures import with_worst_pictures
from oregrade.errors import InputError, listing
from oregrade.models.fitting import fit_clone, summary_of
from oregrade.runtime import archive
from oregrade.runtime.calibration import Calibration
from oregrade.runtime.manifest import Manifest, Target, Term, Total
from oregrade.samples import Cell, Floats

Progress = Callable[[int, int], None]  # fits and epochs: those done, and all

MOST_ROWS = 1_000_000
MOST_VALUES = 100_000_000  # which keeps the file under the size that can be opened
PROBE_ROWS = 40
_OUTPUT_ENDINGS = ("", "_low", "_high", "_class", "_class_uncertain")


@dataclass(frozen=True)
class Plan:
    task: Task
    estimators: dict[str, Any]
    splits: Splits

    @property
    def fits(self) -> int:
        return len(self.estimators) * sum(map(len, self.splits.rounds)) + 1


def calibrate(
    campaign: Campaign, progress: Progress | None = None, checkpoints: Path | None = None
) -> Calibration:
    """Everything that can be refused is refused before the first fit."""
    check_settings(campaign.settings)
    check_networks(campaign.settings)
    if len(campaign.samples) > MOST_ROWS:
        raise InputError(f"{campaign.samples.source} is over the limit of {MOST_ROWS:,} rows.")
    sensing = choose_sensing(campaign)
    if sensing.features.size > MOST_VALUES:
        raise InputError(
            f"{campaign.samples.source} has {sensing.features.size:,} values, over the limit of "
            f"{MOST_VALUES:,}. Use fewer readings, or fewer channels with --range."
        )
    readings = _readings(campaign, sensing)
    plans, totals, networks = _plans(campaign, readings)
    done, total = count(1), sum(plan.fits for plan in plans) + networks.epochs

    def advance() -> None:
        if progress:
            progress(next(done), total)

    networks.train(checkpoints, advance)
    # BLAS threads gain little at these sizes, and wait on each other ruinously on a busy machine.
    # A solver that stops early shows in the held-out error, which is what the user judges by.
    with threadpool_limits(1), catch_warnings(action="ignore", category=ConvergenceWarning):
        seed = campaign.settings.seed
        tried = {
            p.task.name: hold_out(p.task, p.estimators, p.splits, seed, advance) for p in plans
        }
        for parts_total in totals:
            keep_total(tried, parts_total)
        fits = [_fit(plan, tried[plan.task.name], campaign, advance) for plan in plans]
    in_order, targets, tables = zip(*fits, strict=True)
    graders = dict(zip(tried, in_order, strict=True))
    graph, views = compile_graph(graders, totals, len(sensing.names))

    held_out = pl.concat(tables)
    if isinstance(sensing, PictureSensing):
        held_out = with_worst_pictures(held_out, campaign.samples, sensing.pictures)
    fitted, places = np.unique(held_out["row"], return_inverse=True)
    features = sensing.features[fitted]
    notes = [*campaign.notes, *sensing.notes, *_unusable_notes(readings), *map(total_note, totals)]
    manifest = Manifest(
        sources=campaign.sources,
        data_hash=_data_hash(features, plans),
        id_column=campaign.id_column(sensing.names),
        targets=list(targets),
        totals=totals,
        tile_side=networks.tile_side,
        settings=campaign.settings,
        notes=notes + [note for plan in plans for note in plan.task.notes],
        **sensing.manifest_fields(targets, views),
    )
    parts = {
        archive.GRAPH: graph,
        archive.READINGS: archive.as_parquet(pl.DataFrame(features, sensing.names, orient="row")),
        archive.HELD_OUT: archive.as_parquet(held_out.with_columns(row=places)),
    }
    calibration = Calibration(manifest, parts)
    # Halfway between readings as well, where a kernel has not been told the answer.
    probe = networks.probe() if manifest.tile_side else _spread_out(features)
    probe = np.vstack([probe, (probe + probe[::-1]) / 2])
    check_agreement(graders, totals, probe, len(sensing.names), calibration.run(probe))
    return calibration


def choose_sensing(campaign: Campaign) -> Sensing:
    settings, spectra = campaign.settings, campaign.samples.spectra
    if settings.images:
        return PictureSensing(campaign)
    if settings.region or settings.white:
        raise InputError("--region and --white are for photographs. Give --images COL too.")
    if spectra is not None and not settings.inputs and spectra.unit != "keV":
        return SpectralSensing(campaign)
    if settings.ranges or settings.preprocess:
        raise InputError(
            "--range and --preprocess are for reflectance and infrared spectra, but the inputs "
            f"from {campaign.samples.source} are lines or other columns."
        )
    return LineSensing(campaign, from_spectra=spectra is not None and not settings.inputs)


def _readings(campaign: Campaign, sensing: Sensing) -> Readings:
    ids = campaign.ids(sensing.names)
    assayed = np.any([c.cells != Cell.BLANK for c in campaign.assays.values()], axis=0)
    return Readings(
        source=campaign.samples.source,
        sensing=sensing,
        ids=ids,
        groups=campaign.groups(ids),
        streams=campaign.streams(),
        order=campaign.order(assayed & (sensing.faults == "")),
        timed=campaign.settings.time is not None,
    )


def _unusable_notes(readings: Readings) -> list[str]:
    faults = readings.sensing.faults
    unusable = [f"{readings.ids[k]} ({faults[k]})" for k in np.flatnonzero(faults != "").tolist()]
    return [f"Unusable readings left out ({len(unusable)}): {listing(unusable, 20)}."] * bool(
        unusable
    )


def _plans(campaign: Campaign, readings: Readings) -> tuple[list[Plan], list[Total], Networks]:
    settings = campaign.settings
    columns = [name + end for name in campaign.assays for end in _OUTPUT_ENDINGS]
    if len({*columns, "status", "reason"}) < len(columns) + 2:
        raise InputError(
            f"The targets {listing(campaign.assays)} would give two output columns of one name. "
            "Rename one."
        )
    excluded = campaign.exclusions(readings.ids)
    totals = find_totals(campaign.assays, excluded)
    columns_used = on_common_rows(campaign.assays, excluded, totals)
    tasks = {name: Task.of(c, readings, excluded[name]) for name, c in columns_used.items()}
    tasks = in_common_groups(tasks, totals)
    plans, networks = [], Networks([*tasks.values()], settings)
    for name, task in tasks.items():
        layout = readings.sensing.layout(name)
        estimators = lineup(name, layout, task.samples, settings, networks.members)
        splits = networks.splits_of(task) if networks.members else outer_splits(task, settings)
        plans.append(Plan(task, estimators, splits))
    return plans, totals, networks


def _fit(
    plan: Plan, held_out: HeldOut, campaign: Campaign, advance: Callable[[], None]
) -> tuple[Grader, Target, pl.DataFrame]:
    task, settings, sensing = plan.task, campaign.settings, plan.task.readings.sensing
    outcome = judge(task, plan.splits, held_out)
    X, (name, estimator) = task.features(), next(iter(plan.estimators.items()))
    networks = [e for e in plan.estimators.values() if isinstance(e, SharedNetwork)]
    if estimator in networks:
        model = estimator.head(task.name)
    else:
        model = fit_clone(estimator, X, task.y, tuning_groups(task, np.arange(len(X))))
    grader = Grader(
        model, outcome.domain, sensing.fit_box(X, task.y), outcome.interval, task.bounds
    )
    advance()

    reads_tiles = estimator in networks and settings.images
    influence = {} if reads_tiles else grader.influence(_spread_out(X), sensing.nudges(X))
    validation = summarise(outcome.table, plan.splits.method)
    own = sensing.layout(task.name).own
    target = Target(
        name=task.name,
        unit=task.unit,
        model=name,
        chosen=summary_of(model),
        own_line=None if own is None else sensing.names[own],
        lowest=task.y.min(),
        highest=task.y.max(),
        mean=task.y.mean(),
        floor=task.bounds[0],
        ceiling=task.bounds[1],
        assays=task.counts,
        laboratory_error=campaign.laboratory_errors.get(task.name),
        influence=influence,
        equation=_equation(model, sensing.names),
        classes=for_target(settings.classes, task.name),
        training=[network.curves(task.name) for network in networks],
        validation=validation.model_copy(update={"comparison": outcome.comparison}),
    )
    return grader, target, outcome.table.select(pl.lit(task.name).alias("target"), pl.all())


def _equation(model: Any, inputs: list[str]) -> list[Term] | None:
    if not hasattr(model, "terms_"):
        return None
    return [
        Term(coefficient=value, powers={inputs[k]: power for k, power in powers.items()})
        for value, powers in model.terms_
    ]


def _spread_out(X: Floats) -> Floats:
    return X[:: len(X) // PROBE_ROWS + 1]


def _data_hash(features: Floats, plans: list[Plan]) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(features, "<f8").data)
    for plan in plans:
        digest.update(np.ascontiguousarray(plan.task.y, "<f8").data)
    return digest.hexdigest()
