"""Extreme learning machines: plain (ELM), and with a swarm-chosen hidden layer (PSO, IPSO)."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_consistent_length, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models import swarm
from oregrade.models.folds import group_codes, group_folds
from oregrade.models.graph import Tensor
from oregrade.models.tuning import Seed, centre, seed_of, training_data
from oregrade.samples import Floats, Indices

TUNING_ROWS = 2000
SEARCH_ROWS = 600  # every particle is fitted to these at every iteration


class ELMRegressor(RegressorMixin, BaseEstimator):
    """Random sigmoid nodes with least-squares output weights, for inputs within about [-1, 1].

    With `nodes=None`, grouped cross-validation chooses from 1 to `max_nodes`. A prediction is
    `sigmoid(X @ hidden_weights_ + hidden_biases_) @ output_weights_ + intercept_`.
    `output_norm_` is the length of the output weights, in standard deviations of `y`.
    """

    def __init__(
        self, *, nodes: int | None = None, max_nodes: int = 100, random_state: Seed = 0
    ) -> None:
        self.nodes = nodes
        self.max_nodes = max_nodes
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """X is (rows, inputs) and y is (rows,). Rows of one group are held out together."""
        inputs, assays = training_data(self, X, y)
        check_consistent_length(inputs, groups)
        nodes = self.max_nodes if self.nodes is None else self.nodes
        check_scalar(nodes, "the number of nodes", Integral, min_val=1)
        target, mean, spread = centre(assays)
        target /= spread
        codes, seed = group_codes(groups, len(inputs)), seed_of(self.random_state)
        layer = np.random.default_rng(seed).uniform(-1, 1, (nodes, inputs.shape[1] + 1))
        if self.nodes is None:
            rows = _some_rows(len(inputs), TUNING_ROWS, seed)
            hidden = _hidden(inputs[rows], layer)
            layer = layer[: _best_count(hidden, target[rows], codes[rows], seed)]
        layer = self._improved(layer, inputs, target, codes, seed)
        hidden, levels, _ = centre(_hidden(inputs, layer))
        weights = np.linalg.solve(_normal_matrix(hidden), target @ hidden)
        self.nodes_, self.output_norm_ = len(layer), float(np.linalg.norm(weights))
        self.hidden_weights_, self.hidden_biases_ = layer[:, :-1].T, layer[:, -1]
        self.output_weights_ = weights * spread
        self.intercept_ = float(mean - levels @ self.output_weights_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        layer = np.column_stack([self.hidden_weights_.T, self.hidden_biases_])
        return _hidden(inputs, layer) @ self.output_weights_ + self.intercept_

    def to_graph(self, x: Tensor) -> Tensor:
        hidden = x.affine(self.hidden_weights_, self.hidden_biases_).op("Sigmoid")
        return hidden.affine(self.output_weights_[:, None], self.intercept_)

    def summary(self) -> dict[str, float | int | str]:
        return {"nodes": self.nodes_, "output norm": self.output_norm_}

    def _improved(self, layer: Floats, X: Floats, y: Floats, codes: Indices, seed: int) -> Floats:
        return layer


class PSOELMRegressor(ELMRegressor):
    """An ELM whose hidden weights and biases, in [-1, 1], are found by a particle swarm.

    A particle's fitness is its RMSE on a third of the groups, when fitted to the others. With
    `nodes=None`, the node count is the plain ELM's choice. The output weights use every row.
    """

    _rules = swarm.PSO

    def __init__(
        self,
        *,
        nodes: int | None = None,
        max_nodes: int = 50,
        particles: int = 40,
        iterations: int = 50,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(nodes=nodes, max_nodes=max_nodes, random_state=random_state)
        self.particles = particles
        self.iterations = iterations

    def _improved(self, layer: Floats, X: Floats, y: Floats, codes: Indices, seed: int) -> Floats:
        check_scalar(self.particles, "particles", Integral, min_val=1)
        check_scalar(self.iterations, "iterations", Integral, min_val=0)
        rows = _some_rows(len(X), SEARCH_ROWS, seed)
        folds = group_folds(codes[rows], len(rows), 3, seed)
        if not folds:
            return layer
        order, learning = rows[np.concatenate(folds[0])], len(folds[0][0])
        nodes = len(layer)
        slots = max(nodes, min(self.max_nodes, learning - 1)) if self._rules.mutates else nodes
        used = np.tile(np.arange(slots) < nodes, (self.particles, 1))
        trial = swarm.Trial(X[order], y[order], learning)
        return swarm.search(trial, self._rules, used, self.iterations, np.random.default_rng(seed))


class IPSOELMRegressor(PSOELMRegressor):
    """The improved swarm of the haematite paper.

    Its inertia falls from 0.9 to 0.4, the smaller output norm wins between errors within 2%, and
    each particle's node count mutates, from `nodes` at the start up to `max_nodes`.
    """

    _rules = swarm.IPSO


def _hidden(X: Floats, layer: Floats) -> Floats:
    sums = X @ layer[:, :-1].T
    sums += layer[:, -1]
    return expit(sums, out=sums)


def _normal_matrix(centred: Floats) -> Floats:
    return centred.T @ centred + swarm.RIDGE * len(centred) * np.eye(centred.shape[1])


def _some_rows(rows: int, most: int, seed: int) -> Indices:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])


def _best_count(hidden: Floats, y: Floats, codes: Indices, seed: int) -> int:
    """How many of the first nodes have the least held-out error. With one group it is 1.

    A Cholesky factor's leading block is that of the first nodes, so one gives every count's fit.
    """
    squares = np.zeros(hidden.shape[1])
    for train, test in group_folds(codes, len(y), seed=seed):
        learnt, levels, _ = centre(hidden[train])
        factor = np.linalg.cholesky(_normal_matrix(learnt))
        sides = np.vstack([y[train] @ learnt, hidden[test] - levels]).T
        solved = solve_triangular(factor, sides, lower=True, check_finite=False)
        errors = np.cumsum(solved[:, :1] * solved[:, 1:], axis=0) + y[train].mean() - y[test]
        squares += np.vecdot(errors, errors)
    return int(squares[: max(len(y) // 2, 1)].argmin()) + 1
