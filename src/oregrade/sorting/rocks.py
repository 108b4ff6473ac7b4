"""A test campaign, read and checked: each rock's sensor responses beside its assays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.groups import merge
from oregrade.errors import InputError, listing
from oregrade.readers import ReadOptions
from oregrade.runtime.economics import LARGEST, Economics
from oregrade.runtime.manifest import Settings
from oregrade.runtime.naming import labels, row_names
from oregrade.runtime.rule_manifest import Grade, RuleSettings
from oregrade.samples import Floats, Samples, plain
from oregrade.sorting.aim import aim_kind
from oregrade.sorting.assays import (
    ORE,
    Assays,
    check_left_out,
    grade_values,
    label_values,
    mass_values,
    split_label,
)
from oregrade.sorting.replicates import pooled, repeats, rock_column, same_rock
from oregrade.sorting.responses import Responses, category_names

FEWEST_ROCKS = 20
FEWEST_GROUPS = 4
MOST_ROCKS = 1_000_000


@dataclass(frozen=True)
class Rocks:
    """`responses` and `assays` are row for row, and hold only the rocks that were assayed."""

    responses: Responses
    assays: Assays
    sources: list[str]
    id_column: str | None
    notes: list[str]

    @classmethod
    def read(
        cls,
        source: Any,
        assay_file: Any,
        settings: RuleSettings,
        economics: Economics,
        options: ReadOptions,
    ) -> Self:
        campaign, categories = _campaign(source, assay_file, settings, economics, options)
        samples, notes = campaign.samples, [*campaign.notes]
        if len(samples) > MOST_ROCKS:
            raise InputError(f"{samples.source} is over the limit of {MOST_ROCKS:,} rocks.")
        grades, values, labelled = _grades(campaign, settings, economics, notes)
        assayed = ~np.isnan(values.sum(axis=1) + labelled)
        _require(samples, assayed.sum(), FEWEST_ROCKS, "rocks with an assay or a label")
        named = {grade.name: own for grade, own in zip(grades, values.T, strict=True)}
        check_left_out(samples, named | {"label": labelled}, assayed)
        rows = np.flatnonzero(assayed)
        if settings.mass:
            mass = mass_values(samples, settings.mass, assayed)[rows]
        else:
            mass = np.ones(len(rows))
            notes.insert(0, "Equal masses were assumed. Give --mass if the rocks were weighed.")

        responses = Responses.of(campaign, settings, categories, rows, notes)
        names = [spec.name for spec in responses.inputs]
        numbers = np.c_[responses.features, values[rows], mass]
        if len(absurd := np.argwhere(np.abs(numbers) > LARGEST)):
            raise InputError(
                f"{samples.place(rows[absurd[0, 0]])}: {numbers[tuple(absurd[0])]:g} is no "
                "measurement. Leave the cell blank if it marks a missing value."
            )
        taken = {*campaign.reserved, *names, *categories}
        id_column = campaign.id_column(names) or rock_column(samples, taken)
        ids = row_names(samples, id_column)
        if not assayed.all():
            lacking = ids.filter(~assayed)
            notes.append(f"{len(lacking)} rocks lack an assay or label: {listing(lacking, 20)}.")
        if not responses.usable.all():
            unread = [f"{ids[int(rows[k])]} ({responses.faults[k]})" for k in responses.unread]
            notes.append(f"{len(unread)} unreadable rocks go to the plant: {listing(unread, 10)}.")

        rock = same_rock(ids.gather(rows), mass, responses.features, values[rows])
        groups = merge([campaign.groups(campaign.ids(names))[rows], repeats(numbers), rock])
        mass, means = pooled(rock, mass, values[rows])
        if again := len(rows) - rock.max() - 1:
            notes.append(f"{again} rows repeat a rock, which weighs once, at its mean assay.")
        _require(samples, responses.usable.sum(), FEWEST_ROCKS, "rocks with a usable reading")
        _require(samples, len(set(groups[responses.usable])), FEWEST_GROUPS, "separate groups")
        sizes = labels(samples.column(economics.sizes.column))[rows] if economics.sizes else None
        is_ore = labelled[rows] == 1 if settings.label else None
        assays = Assays(ids.gather(rows), groups, mass, grades, means, is_ore, sizes)
        return cls(responses, assays, campaign.sources, id_column, notes)


def _campaign(
    source: Any, assay_file: Any, settings: RuleSettings, economics: Economics, options: ReadOptions
) -> tuple[Campaign, list[str]]:
    """The campaign, and the names of its categories."""
    # The main grade is what is paid for, wherever the file lists it.
    elements = sorted(economics.elements.items(), key=lambda e: (not e[1].price, e[1].penalty > 0))
    if not settings.grade and elements and elements[0][1].penalty and not elements[0][1].price:
        raise InputError(f"{elements[0][0]} is a penalty. Name what is paid for with --grade.")
    grades = {plain(name): name for name in (settings.grade, *dict(elements)) if name}
    if not grades and (not settings.label or settings.cutoff is not None):
        raise InputError(
            "Name the column of assays with --grade, or of ore and waste with --label."
        )
    aim_kind(settings, economics)
    roles = Settings(
        targets=tuple(grades.values()),
        inputs=settings.patterns,
        group=settings.group,
        # A mass and a label may stand in either file, as a campaign's time and stream may.
        time=settings.mass,
        by=settings.label and split_label(settings.label)[0],
    )
    numbers = (*options.numbers, *filter(None, [settings.mass]))
    sizes = [economics.sizes.column] if economics.sizes else []

    def read(categories: list[str]) -> Campaign:
        known: Any = {"text": (*options.text, *sizes, *categories), "numbers": numbers}
        return Campaign.read(source, assay_file, roles, replace(options, **known))

    campaign = read([*settings.categories])
    categories = category_names(campaign, settings)
    # What was asked for as numbers and turns out to be names has to be read again, as text.
    misread = any(campaign.samples.column(name).kind != "text" for name in categories)
    return read(categories) if misread else campaign, categories


def _grades(
    campaign: Campaign, settings: RuleSettings, economics: Economics, notes: list[str]
) -> tuple[list[Grade], Floats, Floats]:
    """What is to be predicted, its values as (rows, grades), and the labels."""
    samples, grades, values = campaign.samples, [], []
    for name, column in campaign.assays.items():
        own, own_notes = grade_values(samples, column)
        grades.append(Grade(name=name, unit=column.unit))
        values.append(own)
        notes += own_notes
    labelled = label_values(samples, settings.label) if settings.label else np.zeros(len(samples))
    if settings.cutoff is not None:
        labelled = np.where(np.isnan(labelled) & (values[0] > settings.cutoff), 1, labelled)
    if not grades or aim_kind(settings, economics) == "label":
        rich = settings.cutoff is not None and values[0] > settings.cutoff
        grades.append(Grade(name=ORE, unit=None))
        values.append(np.maximum(labelled, rich))
    return grades, np.column_stack(values), labelled


def _require(samples: Samples, count: int, fewest: int, what: str) -> None:
    if count < fewest:
        raise InputError(
            f"{samples.source} has too few {what}: {count}. At least {fewest} are needed, "
            "and a verdict usually takes 100 rocks or more."
        )
