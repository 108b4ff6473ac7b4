"""Readings and assays side by side, with each row's sample, stream and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from oregrade.calibration.groups import label_codes, merge
from oregrade.calibration.inputs import check_numbers
from oregrade.errors import InputError, listing, suggestion
from oregrade.readers import ReadOptions, read
from oregrade.readers.assays import join_assays, read_pair
from oregrade.runtime.manifest import Settings
from oregrade.runtime.naming import labels, naming_column, row_names
from oregrade.samples import Column, Floats, Indices, Mask, Samples, plain
from oregrade.sensors.lines import number_column
from oregrade.units import conversion, split_unit


@dataclass(frozen=True)
class Campaign:
    """Every array is row for row with `samples`."""

    samples: Samples
    assays: dict[str, Column]  # by the name that was asked for
    laboratory_errors: dict[str, float]
    sources: list[str]
    notes: list[str]
    settings: Settings
    assayed_sample: Indices | None = None  # as the join to a file of assays found it

    @classmethod
    def read(
        cls,
        readings: Any,
        assays: Any,
        settings: Settings,
        options: ReadOptions,
        optional: bool = False,
    ) -> Self:
        """With `optional`, the settings' columns need not all be there."""
        options = replace(
            options,
            images=options.images or settings.images,
            text=(*options.text, *filter(None, (settings.group, settings.by))),
            numbers=(*options.numbers, *settings.inputs, *settings.targets),
        )
        files = (
            [read(readings, options)] if assays is None else read_pair(readings, assays, options)
        )
        if optional:
            settings = _as_far_as_present(settings, files)
        for name in settings.targets:
            check_numbers(files[-1], number_column(files[-1], name))
        sources = [samples.source for samples in files]
        if assays is None:
            columns = {name: _as_asked(files[0].column(name), name) for name in settings.targets}
            return cls(files[0], columns, {}, sources, [*files[0].notes], settings)

        roles = [name for name in (settings.group, settings.time, settings.by) if name]
        joined = join_assays(files[0], files[1], settings.targets, roles)
        notes = [*joined.samples.notes, *files[1].notes]
        for what, ids in (
            ("Readings with no assay", joined.unmatched_readings),
            ("Assays with no reading", joined.unmatched_assays),
        ):
            if ids:
                notes.append(f"{what} ({len(ids)}): {listing(ids, 50)}.")
        errors = {
            name: error * (conversion(joined.assays[name].unit, split_unit(name)[1]) or 1)
            for name, (error, _) in joined.laboratory_error.items()
        }
        columns = {name: _as_asked(column, name) for name, column in joined.assays.items()}
        return cls(joined.samples, columns, errors, sources, notes, settings, joined.assayed_sample)

    @property
    def assays_apart(self) -> bool:
        return len(self.sources) > 1

    @property
    def reserved(self) -> set[str]:
        """The columns of the readings that have a role other than input."""
        settings = self.settings
        names = [self.samples.id_column, settings.group, settings.time, settings.by]
        return {self.samples.column(name).name for name in names if name} | self._target_columns

    @property
    def _target_columns(self) -> set[str]:
        return set() if self.assays_apart else {self.samples.column(n).name for n in self.assays}

    def id_column(self, inputs: Sequence[str]) -> str | None:
        return naming_column(self.samples, {*inputs, *self._target_columns})

    def ids(self, inputs: Sequence[str]) -> pl.Series:
        return row_names(self.samples, self.id_column(inputs))

    def groups(self, ids: pl.Series) -> Indices:
        codings = [label_codes(ids)]
        if (joined := self.assayed_sample) is not None:
            codings.append(np.where(joined < 0, -1 - np.arange(len(joined)), joined))
        if self.settings.group:
            codings.append(label_codes(labels(self.samples.column(self.settings.group))))
        if (shots := self.repeat_shots()) is not None:
            codings.append(shots)
        return merge(codings)

    def repeat_shots(self) -> Indices | None:
        """One code for pictures of equal assays, unless `--group` names each one's sample."""
        if self.samples.pictures is None or self.settings.group:
            return None
        assays = np.column_stack([column.values for column in self.assays.values()])
        return np.unique(np.nan_to_num(assays, nan=np.inf), axis=0, return_inverse=True)[1]

    def streams(self) -> pl.Series:
        """Each row's stream, spelt as it was first; "" without `--by`."""
        if not self.settings.by:
            return pl.repeat("", len(self.samples), eager=True)
        names = labels(self.samples.column(self.settings.by)).replace("", "(blank)")
        _, first, codes = np.unique(label_codes(names), return_index=True, return_inverse=True)
        return names.gather(first[codes])

    def order(self, needed: Mask) -> Floats:
        """Each row's time as a number, or without `--time` its place in the file."""
        if not self.settings.time:
            return np.arange(len(self.samples), dtype=float)
        column = self.samples.column(self.settings.time)
        if column.kind == "text":
            raise InputError(
                f"{self.samples.source}: column '{column.name}' cannot be read as times. "
                "Write them as 2027-01-31 14:30, or as numbers that rise with time."
            )
        undated = np.flatnonzero(np.isnan(column.values) & needed)
        if len(undated):
            raise InputError(
                f"{self.samples.place(undated[0])}: column '{column.name}' has no time. "
                "Fill it in, or delete the row."
            )
        return column.values.astype(np.int64 if column.kind == "time" else float).astype(float)

    def exclusions(self, ids: pl.Series) -> dict[str, Mask]:
        """For each target, the rows named by `--exclude ID` or `--exclude ID:TARGET`."""
        excluded = {name: np.zeros(len(ids), dtype=bool) for name in self.assays}
        known = np.array([plain(name) for name in ids] if self.settings.exclude else [])
        for entry in self.settings.exclude:
            sample, _, target = entry.rpartition(":")
            targets = [name for name in self.assays if plain(name) == plain(target)]
            if not (sample and targets):
                sample, targets = entry, list(self.assays)
            rows = known == plain(sample)
            if not rows.any():
                raise InputError(
                    f"--exclude: {self.samples.source} has no {ids.name} '{sample}'. "
                    f"{suggestion(sample, ids)}"
                )
            for name in targets:
                excluded[name] |= rows
        return excluded


def _as_asked(column: Column, name: str) -> Column:
    """Under the user's name for it, and in the unit that this name states."""
    return replace(column.in_unit(split_unit(name)[1]), name=name)


def _as_far_as_present(settings: Settings, files: Sequence[Samples]) -> Settings:
    targets = tuple(name for name in settings.targets if files[-1].find(name))
    roles = {role: getattr(settings, role) for role in ("group", "time", "by")}
    absent = [
        role for role, name in roles.items() if not (name and any(f.find(name) for f in files))
    ]
    return settings.model_copy(
        update=dict.fromkeys(absent) | {"targets": targets or settings.targets}
    )
