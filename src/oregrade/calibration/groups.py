"""Finding the rows that are one physical sample, and so must stay on one side of every split."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oregrade.samples import Floats, Indices

CLOSE = 0.8  # of the distance between samples of neighbouring grade
MORE_THAN_CHANCE = 0.1  # rounded assays make a few twins anyway
MOST_REPLICATES = 20  # a commoner assay is a rounded one, or a detection limit


def label_codes(labels: pl.Series) -> Indices:
    """One code for each label, forgiving case and spaces. Each blank has its own."""
    plain = labels.str.to_lowercase().str.replace_all(r"\s", "")
    codes = plain.rank("dense").to_numpy().astype(np.intp)
    return np.where((plain == "").to_numpy(), len(codes) + 1 + np.arange(len(codes)), codes)


def merge(codings: Iterable[Indices]) -> Indices:
    """Groups from 0, in order of appearance, that join any rows which share a code."""
    firsts = []
    for codes in codings:
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        firsts.append(first[inverse])
    count = len(firsts[0])
    rows = np.tile(np.arange(count), len(firsts))
    links = coo_array((np.ones(len(rows)), (rows, np.concatenate(firsts))), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.intp)


def copies(X: Floats, y: Floats) -> Indices:
    """One code for identical readings."""
    # A few rounded inputs coincide by chance, so there the assay has to agree too.
    values = X if X.shape[1] > 2 else np.column_stack([X, y])
    rows = np.ascontiguousarray(values).view(f"V{values.shape[1] * values.itemsize}")
    return np.unique(rows.ravel(), return_inverse=True)[1]


def unlabelled_replicates(X: Floats, y: Floats) -> Indices:
    """One code for rows with the same assay, if their readings show that to be no coincidence."""
    order = np.argsort(y, kind="stable")
    same = np.diff(y[order]) == 0
    _, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    few = counts[level] <= MOST_REPLICATES
    twins = same & few[order][1:]
    if same.all() or twins.mean() < MORE_THAN_CHANCE:
        return np.arange(len(y))
    spread = X.std(axis=0)
    steps = np.linalg.norm(np.diff(X[order], axis=0) / np.where(spread > 0, spread, 1), axis=1)
    # Where the readings follow the grade, neighbours are alike anyway, and regularity tells.
    regular = np.mean(counts == np.median(counts)) > 0.8 and np.median(counts) > 1
    if regular or np.median(steps[twins]) < CLOSE * np.median(steps[~same]):
        return np.where(few, level, len(y) + np.arange(len(y)))
    return np.arange(len(y))
