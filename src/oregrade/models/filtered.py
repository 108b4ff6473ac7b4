"""Any model behind spectral preprocessing, or on the means of replicate scans."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from oregrade.models.fitting import fit_clone, summary_of
from oregrade.models.folds import assay_sets, group_codes
from oregrade.models.graph import Tensor, to_graph
from oregrade.samples import Floats
from oregrade.sensors import filters
from oregrade.sensors.filters import Chain

CHOOSING_ROWS = 1000


class Filtered(RegressorMixin, BaseEstimator):
    """`model` on spectra after one of `chains`.

    With several chains, the model has to report the `inner_error_` of its own tuning, and the
    chain with the least wins. With `average`, it is fitted to the mean of each sample's scans.
    """

    def __init__(
        self, model: Any, axis: Floats, chains: Sequence[Chain] = ((),), average: bool = False
    ) -> None:
        self.model = model
        self.axis = axis
        self.chains = chains
        self.average = average

    def fit(self, X: Floats, y: Floats, groups: ArrayLike | None = None) -> Self:
        codes = group_codes(groups, len(y))
        if self.average:
            X, y, codes = _replicate_means(X, y, codes)
        chains = [filters.fit(chain, X, self.axis) for chain in self.chains]

        def fitted(chain: Chain, rows: slice) -> Any:
            values = filters.apply(chain, X[rows], self.axis)
            return fit_clone(self.model, values, y[rows], codes[rows])

        stride = len(y) // CHOOSING_ROWS + 1 if len(chains) > 1 else 1
        trials = [(chain, fitted(chain, slice(None, None, stride))) for chain in chains]
        self.chain_, self.model_ = min(trials, key=lambda t: getattr(t[1], "inner_error_", 0))
        if stride > 1:
            self.model_ = fitted(self.chain_, slice(None))
        return self

    def predict(self, X: Floats) -> Floats:
        return self.model_.predict(filters.apply(self.chain_, X, self.axis))

    def to_graph(self, x: Tensor) -> Tensor:
        width = filters.width(self.chain_, len(self.axis))
        return to_graph(self.model_, x.graph.block(self.chain_, width))

    def summary(self) -> dict[str, float | int | str]:
        return {"preprocessing": filters.describe(self.chain_), **summary_of(self.model_)}


def _replicate_means(X: Floats, y: Floats, codes: np.ndarray) -> tuple[Floats, Floats, np.ndarray]:
    """One row for the rows of a group that share an assay."""
    firsts, assay, counts = assay_sets(codes, y)
    if len(firsts) == len(y):
        return X, y, codes
    sums = np.add.reduceat(X[np.argsort(assay, kind="stable")], np.cumsum(counts) - counts)
    return sums / counts[:, None], y[firsts], codes[firsts]
