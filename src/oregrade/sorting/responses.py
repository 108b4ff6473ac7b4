"""The sensors' side of a test campaign."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.inputs import choose_inputs
from oregrade.errors import InputError, listing
from oregrade.runtime.naming import labels
from oregrade.runtime.rock_features import rock_features
from oregrade.runtime.rule_manifest import Category, RuleSettings
from oregrade.samples import Cell, Column, Floats, Indices, Mask, Samples, plain
from oregrade.sensors.lines import Input, Lines

MOST_INPUTS = 500
MOST_LEVELS = 50
SAME_ASSAY = 0.15  # the median relative difference of a laboratory's repeats is under this
USUAL_SILENCE = 0.02  # of the rocks; fewer with no signal at all are taken for faults


@dataclass(frozen=True)
class Responses:
    inputs: list[Input]
    categories: list[Category]
    silence_is_usual: bool
    sensors: dict[str, list[int]]  # each named sensor's inputs
    features: Floats  # as a rule would prepare them
    faults: NDArray[np.object_]
    lines: Lines  # of every row in the file
    rows: Indices  # where each rock is among those

    @classmethod
    def of(
        cls,
        campaign: Campaign,
        settings: RuleSettings,
        category_names: Sequence[str],
        rows: Indices,
        notes: list[str],
    ) -> Self:
        samples = campaign.samples
        columns = _input_columns(campaign, settings, category_names, notes)
        lines = Lines.of(columns)
        inputs = _describe(lines, rows)
        categories = [_category(samples, name, rows) for name in category_names]
        silent = np.sum(~(np.abs(lines.values[rows]) > 0).any(axis=1))
        silence_is_usual = bool(silent > max(USUAL_SILENCE * len(rows), 2))
        prepared = rock_features(samples, inputs, categories, silence_is_usual)
        if gapped := [s.name for s in inputs if (s.blank_fill, s.below_fill) != (None, None)]:
            notes.append(f"Blank or below-detection cells were filled in: {listing(gapped)}.")
        sensors = {}
        for sensor, globs in settings.sensors.items():
            own = {column.name for column in samples.match(globs)}
            sensors[sensor] = [k for k, spec in enumerate(inputs) if spec.name in own]
            if not sensors[sensor]:
                raise InputError(f"--sensor {sensor}: none of its columns holds numbers that vary.")
        features, faults = prepared.features[rows], prepared.faults[rows]
        return cls(inputs, categories, silence_is_usual, sensors, features, faults, lines, rows)

    @property
    def usable(self) -> Mask:
        return self.faults == ""

    @property
    def unread(self) -> Indices:
        return np.flatnonzero(~self.usable)

    def features_learnt_from(self, train: Indices) -> Floats:
        """`features`, with gaps filled from the rocks `train` alone."""
        if not self.lines.gapped:
            return self.features
        filled = self.lines.filled(*self.lines.usual_fills(self.rows[train]))[self.rows]
        return np.hstack([filled, self.features[:, len(self.inputs) :]])


def category_names(campaign: Campaign, settings: RuleSettings) -> list[str]:
    """Those given as categories, and any input that holds names and no numbers."""
    samples, reserved = campaign.samples, campaign.reserved
    names = [samples.column(name).name for name in settings.categories]
    if clash := reserved.intersection(names):
        raise InputError(f"{samples.source}: {listing(clash)} has another role, so is no category.")
    for column in samples.match(settings.patterns):
        levels = len(_names_in(column))
        is_named = any(samples.find(pattern) is column for pattern in settings.patterns)
        if column.name not in reserved and (1 < levels <= MOST_LEVELS or (levels and is_named)):
            names.append(column.name)
    return list(dict.fromkeys(names))


def _names_in(column: Column) -> set[str]:
    if column.kind == "text":
        return set(column.values) - {""}
    has_numbers = column.kind != "number" or np.any(column.cells == Cell.MEASURED)
    return set() if has_numbers else set(column.unreadable.values())


def _category(samples: Samples, name: str, rows: Indices) -> Category:
    spellings = labels(samples.column(name)).gather(rows).unique(maintain_order=True)
    levels = {plain(level): level for level in spellings.reverse()}
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{samples.source}: the category '{name}' has {len(levels)} different names, over "
            f"the limit of {MOST_LEVELS}. Merge some, or take it out of the inputs."
        )
    return Category(name=name, levels=[levels[key] for key in sorted(levels)])


def _input_columns(
    campaign: Campaign, settings: RuleSettings, categories: Sequence[str], notes: list[str]
) -> list[Column]:
    samples, reserved = campaign.samples, {*campaign.reserved, *categories}
    named = {
        pattern: column.name for pattern in settings.patterns if (column := samples.find(pattern))
    }
    patterns = [pattern for pattern in settings.patterns if named.get(pattern) not in categories]
    if settings.patterns and not patterns:
        raise InputError(
            f"{listing(categories)} holds names. Add the sensor's columns to --inputs."
        )
    # A sorter can estimate a mass, so that column is an input as well if it is asked for by name.
    if settings.mass and samples.column(settings.mass).name in named.values():
        reserved.remove(samples.column(settings.mass).name)
    columns, own_notes = choose_inputs(samples, patterns, reserved, campaign.assays_apart)
    notes += own_notes
    _refuse_second_assay(campaign, patterns, columns)
    if len(columns) > MOST_INPUTS:
        raise InputError(f"{len(columns):,} inputs are over a rule's limit of {MOST_INPUTS}.")
    return columns


def _refuse_second_assay(
    campaign: Campaign, patterns: Sequence[str], columns: Sequence[Column]
) -> None:
    """A glob wide enough to match the assay may also match its repeat, a sensor beyond price."""
    if campaign.assays_apart:
        return
    samples = campaign.samples
    matches = [{column.name for column in samples.match([pattern])} for pattern in patterns]
    for name in campaign.assays:
        assay = samples.column(name)
        meant = set().union(*(names for names in matches if assay.name not in names))
        for column in (c for c in columns if c.name not in meant and c.unit == assay.unit):
            both = (assay.values > 0) & np.isfinite(column.values)
            errors = np.abs(column.values[both] / assay.values[both] - 1)
            if both.any() and np.median(errors) < SAME_ASSAY:
                raise InputError(
                    f"{samples.source}: --inputs matches {column.name}, which looks like a second "
                    f"assay of {assay.name} and would leak the answer. Narrow --inputs to the "
                    f'sensors\' columns or, if a sensor measured it, add --inputs "{column.name}".'
                )


def _describe(lines: Lines, rows: Indices) -> list[Input]:
    """A new rock's gap is filled only where the campaign had the same, so none is hidden."""
    blank, below = lines.usual_fills(rows)
    filled, cells = lines.filled(blank, below)[rows], lines.cells[rows]
    return [
        Input(
            name=column.name,
            unit=column.unit,
            lowest=np.nan_to_num(np.fmin.reduce(filled[:, k])),
            highest=np.nan_to_num(np.fmax.reduce(filled[:, k])),
            blank_fill=blank[k] if Cell.BLANK in cells[:, k] else None,
            below_fill=below[k] if Cell.BELOW in cells[:, k] else None,
        )
        for k, column in enumerate(lines.columns)
    ]
