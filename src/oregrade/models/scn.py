"""Stochastic configuration networks, plain (SCN) and dynamically regularised (DSCN)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.configuration import grow
from oregrade.models.graph import Tensor
from oregrade.models.output_weights import DynamicRidge, LeastSquares, OutputWeights
from oregrade.models.tuning import Seed, centre, inner_folds, seed_of, training_data
from oregrade.samples import Floats

C_CHOICES = np.logspace(0, -4, 5)
PATIENCE = 20


class SCNRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    def __init__(self, nodes=None, max_nodes=100, candidates=100, tolerance=1e-3, random_state=0):
        self.nodes = nodes
        self.max_nodes = max_nodes
        self.candidates = candidates
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        inputs, assays = training_data(self, X, y, multi_output=True)
        centred, self.intercept_, spread = centre(assays)
        targets = (centred / spread).reshape(len(inputs), -1).T.copy()
        seed = seed_of(self.random_state)
        choices = self._choices()
        folds = inner_folds(assays, groups, seed)
        learns = np.ones((len(folds), len(inputs)))
        for k, (_, test) in enumerate(folds):
            learns[k, test] = 0
        learns = np.tile(learns, (len(choices), 1))
        nets = self._networks(targets, learns, self.max_nodes, np.repeat(choices, len(folds)))
        best, nodes, c = (targets**2).sum(), 0, choices[0]
        for _ in grow(inputs, nets, self.max_nodes, self.candidates, self.tolerance, seed):
            held = (nets.residuals**2 * (1 - learns)[:, None]).reshape(len(choices), -1).sum(1)
            if held.min() < best:
                best, nodes, c = held.min(), nets.nodes, choices[held.argmin()]
            if nets.nodes > nodes + PATIENCE:
                break
        self.c_ = float(c)
        net = self._networks(targets, np.ones((1, len(inputs))), nodes, np.array([c]))
        grown = list(grow(inputs, net, nodes, self.candidates, self.tolerance, seed))
        layer = np.reshape(grown, (-1, inputs.shape[1] + 1)).T
        self.hidden_weights_, self.hidden_biases_ = layer[:-1], layer[-1]
        self.nodes_ = len(grown)
        self.output_weights_ = net.weights().reshape(self.nodes_, *assays.shape[1:]) * spread
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        hidden = expit(inputs @ self.hidden_weights_ + self.hidden_biases_)
        return hidden @ self.output_weights_ + self.intercept_

    def to_graph(self, x: Tensor) -> Tensor:
        outputs = np.size(self.intercept_)
        if not self.nodes_:
            return x.affine(np.zeros((self.n_features_in_, outputs)), self.intercept_)
        hidden = x.affine(self.hidden_weights_, self.hidden_biases_).op("Sigmoid")
        return hidden.affine(self.output_weights_.reshape(-1, outputs), self.intercept_)

    def summary(self) -> dict[str, float | int | str]:
        return {"nodes": self.nodes_}

    def _choices(self) -> Floats:
        return np.zeros(1)

    def _networks(self, targets: Floats, learns: Floats, most: int, c: Floats) -> OutputWeights:
        return LeastSquares(targets, learns, most)


class DSCNRegressor(SCNRegressor):
    def summary(self) -> dict[str, float | int | str]:
        return {"nodes": self.nodes_, "c": self.c_}

    def _choices(self) -> Floats:
        return C_CHOICES

    def _networks(self, targets: Floats, learns: Floats, most: int, c: Floats) -> OutputWeights:
        return DynamicRidge(targets, learns, most, c)
