"""Splits that keep each physical sample on one side."""

import numpy as np
from numpy.typing import ArrayLike

from oregrade.samples import Floats, Indices


def group_codes(groups: ArrayLike | None, rows: int) -> Indices:
    """Groups as integers from 0. With none given, each row is its own."""
    if groups is None:
        return np.arange(rows)
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def assay_sets(groups: Indices, y: Floats) -> tuple[Indices, Indices, Indices]:
    """Rows of a group that share an assay: each set's first row, each row's set, and set sizes."""
    return np.unique(groups + 1j * y, return_index=True, return_inverse=True, return_counts=True)[
        1:
    ]


def group_folds(
    groups: ArrayLike | None, rows: int, count: int = 5, seed: int = 0
) -> list[tuple[Indices, Indices]]:
    """Shuffled (train, test) rows for up to `count` folds; none if there is only one group."""
    codes = group_codes(groups, rows)
    total = int(codes.max()) + 1
    count = min(count, total) if total > 1 else 0
    fold = np.random.default_rng(seed).permutation(total)[codes] % max(count, 1)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
