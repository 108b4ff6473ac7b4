"""The paper's hybrid: a line, plus a network on what the line leaves."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.fitting import fit_clone
from oregrade.models.graph import Tensor, to_graph
from oregrade.models.line import LineRegressor
from oregrade.models.scn import DSCNRegressor
from oregrade.models.tuning import Seed, training_data
from oregrade.samples import Floats


class ResidualHybrid(RegressorMixin, BaseEstimator):
    """Least squares on column `own`, plus `network` fitted to the signed residual.

    `network` is any regressor, and a DSCN by default, which wants inputs scaled to [0, 1].
    `own=None` takes the best-correlated column. A `random_state` replaces the network's own.
    The fitted stages are `line_` and `network_`.
    """

    def __init__(
        self, network: Any = None, own: int | None = None, random_state: Seed = None
    ) -> None:
        self.network = network
        self.own = own
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        inputs, assays = training_data(self, X, y)
        network = DSCNRegressor() if self.network is None else clone(self.network)
        if self.random_state is not None and "random_state" in network.get_params():
            network.set_params(random_state=self.random_state)
        self.line_ = LineRegressor(self.own).fit(inputs, assays)
        self.network_ = fit_clone(network, inputs, assays - self.line_.predict(inputs), groups)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return self.line_.predict(inputs) + self.network_.predict(inputs)

    def to_graph(self, x: Tensor) -> Tensor:
        return self.line_.to_graph(x) + to_graph(self.network_, x)

    def summary(self) -> dict[str, float | int | str]:
        return getattr(self.network_, "summary", dict)()
