"""Every held-out prediction that a verdict rests on. Kept in the rule, it serves new prices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.runtime.rule import Rule
from oregrade.samples import Floats, Indices, Mask
from oregrade.sorting.assays import Assays
from oregrade.sorting.choice import choose_threshold
from oregrade.sorting.feed import Feed

MODEL, SENSORS = "model: ", "sensors: "


@dataclass(frozen=True)
class Trial:
    """Predictions are (rocks, grades), and NaN for a rock that could not be read."""

    assays: Assays
    folds: Indices  # each rock's fold
    # For each fold, the predictions of the model chosen without it, by fits that never saw it.
    # A rock of another fold is predicted by a fit that saw neither that fold nor this one.
    nested: Floats
    models: dict[str, Floats]  # by fits that saw every fold but the rock's own; the rule's first
    sensors: dict[str, Floats]  # likewise, from some of the inputs

    @property
    def predictions(self) -> Floats:
        """Of the rule's own model, from which its threshold comes."""
        return next(iter(self.models.values()))

    def decisions(self, feed: Feed, rival: Floats | None = None) -> tuple[Floats, Mask]:
        """Each rock's score, and its fate at a threshold that the other folds chose."""
        scores, accept = np.empty(len(self.folds)), np.empty(len(self.folds), dtype=bool)
        for fold, others in splits(self.folds):
            own = feed.aim.score(self.nested[fold] if rival is None else rival)
            test = self.folds == fold
            scores[test], accept[test] = own[test], own[test] >= choose_threshold(feed, own, others)
        return scores, accept

    def to_table(self) -> pl.DataFrame:
        assays = self.assays
        columns: dict[str, Any] = {
            "id": assays.ids,
            "group": assays.groups,
            "fold": self.folds,
            "mass": assays.mass,
            "grades": assays.values,
            "labelled": assays.labelled,
            "size": assays.sizes,
            "nested": np.ascontiguousarray(self.nested.swapaxes(0, 1)),
        }
        columns |= {MODEL + name: own for name, own in self.models.items()}
        columns |= {SENSORS + name: own for name, own in self.sensors.items()}
        return pl.DataFrame([pl.Series(k, v) for k, v in columns.items() if v is not None])

    @classmethod
    def of(cls, rule: Rule) -> Self:
        table = rule.held_out
        if table is None:
            raise InputError(
                "This rule was exported without its data, so it cannot be valued or reported "
                "again. Use the original file, or run sort on the rocks."
            )
        try:
            trial = cls._from_table(table, rule)
            shape = (len(table), len(rule.manifest.grades))
            parts = [trial.assays.values, trial.predictions, *trial.nested, *trial.sensors.values()]
            if {part.shape for part in parts} != {shape} or trial.folds.max() >= len(trial.nested):
                raise ValueError("they do not match its grades")
        except (pl.exceptions.PolarsError, ValueError, StopIteration, TypeError) as error:
            raise InputError(f"The rule's held-out predictions are damaged: {error}") from error
        return trial

    @classmethod
    def _from_table(cls, table: pl.DataFrame, rule: Rule) -> Self:
        def named(prefix: str) -> dict[str, Floats]:
            own = [column for column in table if column.name.startswith(prefix)]
            return {column.name.removeprefix(prefix): column.to_numpy() for column in own}

        assays = Assays(
            ids=table["id"],
            groups=np.unique(table["group"], return_inverse=True)[1],
            mass=table["mass"].to_numpy(),
            grades=rule.manifest.grades,
            values=table["grades"].to_numpy(),
            labelled=table["labelled"].to_numpy() if "labelled" in table else None,
            sizes=table.get_column("size", default=None),
        )
        nested = table["nested"].to_numpy().swapaxes(0, 1)
        return cls(assays, table["fold"].to_numpy(), nested, named(MODEL), named(SENSORS))


def splits(folds: Indices) -> Iterator[tuple[int, Indices]]:
    """Each fold, with the rocks of all the others."""
    for fold in np.unique(folds).tolist():
        yield fold, np.flatnonzero(folds != fold)


def deal(groups: Indices, richness: Floats, count: int, seed: int) -> Indices:
    """Each rock's fold. Groups are dealt from the richest down, so that every fold has ore."""
    _, groups = np.unique(groups, return_inverse=True)
    draws, sizes = np.random.default_rng(seed), np.bincount(groups)
    ranked = np.lexsort((draws.random(len(sizes)), -np.bincount(groups, richness) / sizes))
    count = min(count, len(sizes))
    rounds = draws.permuted(np.tile(np.arange(count), (len(sizes) // count + 1, 1)), axis=1)
    return rounds.ravel()[np.argsort(ranked)][groups]
