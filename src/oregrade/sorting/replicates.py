"""Rows that are one rock, scanned or assayed again. It must weigh once, and stay in one fold."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from oregrade.calibration.groups import copies, label_codes, merge
from oregrade.samples import Floats, Indices, Samples, plain

MOST_COPIES = 10
AGREEING = 0.8  # of the rows that repeat an id, for ids to be taken as naming rocks
_ROCK_NAME = re.compile(r"(rock|particle|stone|piece|lump|specimen)[\W_]*(id|no\.?|number|name)?")


def rock_column(samples: Samples, taken: Collection[str]) -> str | None:
    """A column that its header says names the rocks, though some names come twice."""
    for column in samples.columns:
        is_named = column.name not in taken and _ROCK_NAME.fullmatch(plain(column.name))
        if is_named and len(np.unique(column.values)) * MOST_COPIES >= len(samples):
            return column.name
    return None


def repeats(numbers: Floats) -> Indices:
    """One code for a row and its copies."""
    return _few(copies(np.nan_to_num(numbers), numbers[:, -1]))


def same_rock(ids: pl.Series, mass: Floats, features: Floats, grades: Floats) -> Indices:
    """One code for rows that share an id and a mass, and either their readings or their assays."""
    names = _few(label_codes(ids))
    rows = (np.nan_to_num(np.c_[names, mass, same]) for same in (features, grades))
    rock = merge(copies(own, mass) for own in rows)
    # Where each batch is numbered afresh, a few rocks of one number agree by chance.
    repeated, agreeing = (len(mass) - len(np.unique(codes)) for codes in (names, rock))
    return rock if agreeing >= AGREEING * repeated else np.arange(len(mass))


def pooled(rock: Indices, mass: Floats, grades: Floats) -> tuple[Floats, Floats]:
    """Each row's part of its rock's mass, and that rock's mean assays."""
    counts = np.bincount(rock)[rock]
    means = [np.bincount(rock, grade)[rock] / counts for grade in grades.T]
    return mass / counts, np.column_stack(means)


def _few(codes: Indices) -> Indices:
    """A coarse sensor or a bag's name is common to many rocks, which are no copies."""
    return np.where(np.bincount(codes)[codes] > MOST_COPIES, -1 - np.arange(len(codes)), codes)
