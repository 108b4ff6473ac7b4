"""Finding the rows that are one physical sample, and so must stay on one side of every split."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oregrade.samples import Floats, Indices

PROBES = 200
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
    """One code for rows with the same assay, if the campaign is plainly made of replicates.

    It is, when assays come in sets of one size, or when most of the readings that share an assay
    are nearest to one of their own. Rounding alone does neither.
    """
    _, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    twinned = np.flatnonzero((counts[level] > 1) & (counts[level] <= MOST_REPLICATES))
    codes = len(y) + np.arange(len(y))
    if len(twinned) < max(0.1 * len(y), 6):
        return codes
    regular = np.median(counts) > 1 and np.mean(counts == np.median(counts)) > 0.8
    if regular or _nearest_agrees(X, y, twinned[:: len(twinned) // PROBES + 1]) > 0.5:
        codes[twinned] = level[twinned]
    return codes


def _nearest_agrees(X: Floats, y: Floats, rows: Indices) -> float:
    """The share of `rows` whose nearest other reading has the same assay."""
    spread = X.std(axis=0)
    Z = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    sizes = np.vecdot(Z, Z)
    agrees = []
    for row in rows:
        distances = sizes - 2 * (Z @ Z[row])
        distances[row] = np.inf
        agrees.append(y[distances.argmin()] == y[row])
    return float(np.mean(agrees))
