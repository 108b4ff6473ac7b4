"""Stochastic configuration networks, plain (SCN) and dynamically regularised (DSCN)."""

from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.configuration import Configuration
from oregrade.models.folds import group_codes, group_folds
from oregrade.models.graph import Tensor
from oregrade.models.output_weights import DynamicRidge, LeastSquares, OutputWeights
from oregrade.models.tuning import Seed, centre, seed_of, training_data
from oregrade.samples import Floats, Indices

C_CHOICES = np.array([1, 0.1, 0.01, 1e-3, 1e-4, 1e-5])  # strongest first
PATIENCE = 20  # nodes without a lower held-out error, after which tuning stops
TUNING_ROWS = 2000


class SCNRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A stochastic configuration network (Wang and Li, 2017), for inputs scaled to [0, 1].

    Sigmoid nodes are added one at a time, each the best of `candidates` random ones, and the
    output weights are refitted by least squares. `y` is (rows,) or (rows, outputs).

    With `nodes=None`, grouped cross-validation chooses from 0 to `max_nodes` nodes. Growth stops
    sooner if no candidate is admissible, or once the training RMSE is under `tolerance` standard
    deviations of `y`. `nodes_` is the number grown, and a prediction is
    `sigmoid(X @ hidden_weights_ + hidden_biases_) @ output_weights_ + intercept_`.
    """

    def __init__(
        self,
        *,
        nodes: int | None = None,
        max_nodes: int = 100,
        candidates: int = 100,
        tolerance: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        self.nodes = nodes
        self.max_nodes = max_nodes
        self.candidates = candidates
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self._fit(X, y, groups, np.zeros(1))  # an SCN is a DSCN with c = 0
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        hidden = validate_data(self, X, dtype=np.float64, reset=False) @ self.hidden_weights_
        hidden += self.hidden_biases_
        return expit(hidden, out=hidden) @ self.output_weights_ + self.intercept_

    def to_graph(self, x: Tensor) -> Tensor:
        outputs = np.size(self.intercept_)
        if not self.nodes_:
            return x.affine(np.zeros((self.n_features_in_, outputs)), self.intercept_)
        hidden = x.affine(self.hidden_weights_, self.hidden_biases_).op("Sigmoid")
        return hidden.affine(self.output_weights_.reshape(-1, outputs), self.intercept_)

    def summary(self) -> dict[str, float | int | str]:
        return {"nodes": self.nodes_}

    def _networks(self, targets: Floats, learns: Floats, room: int, c: Floats) -> OutputWeights:
        return LeastSquares(targets, learns, room)

    def _fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, choices: Floats) -> float:
        """Fit with the best of `choices` for c, and return it."""
        inputs, assays = training_data(self, X, y, multi_output=True)
        check_consistent_length(inputs, groups)
        nodes = self.max_nodes if self.nodes is None else self.nodes
        check_scalar(nodes, "the number of nodes", Integral, min_val=0)
        check_scalar(self.candidates, "candidates", Integral, min_val=1)
        configuration = Configuration(self.candidates, self.tolerance, seed_of(self.random_state))
        centred, self.intercept_, spread = centre(assays)
        targets = (centred / spread).reshape(len(inputs), -1).T.copy()
        c = choices[0]
        if self.nodes is None or len(choices) > 1:
            codes = group_codes(groups, len(inputs))
            nodes, c = self._tune(configuration, inputs, targets, codes, nodes, choices)
        network = self._networks(targets, np.ones((1, len(inputs))), nodes, np.array([c]))
        layer = np.reshape([*configuration.grow(inputs, network)], (-1, inputs.shape[1] + 1))
        self.nodes_ = len(layer)
        self.hidden_weights_, self.hidden_biases_ = layer[:, :-1].T, layer[:, -1]
        self.output_weights_ = network.weights().reshape(self.nodes_, *assays.shape[1:]) * spread
        return float(c)

    def _tune(
        self,
        configuration: Configuration,
        inputs: Floats,
        targets: Floats,
        codes: Indices,
        room: int,
        choices: Floats,
    ) -> tuple[int, float]:
        """The node count and c that grouped cross-validation prefers.

        One network for each fold and c grows in step, so one pass scores every node count.
        """
        if len(inputs) > TUNING_ROWS:
            generator = np.random.default_rng(configuration.seed)
            rows = generator.choice(len(inputs), TUNING_ROWS, replace=False)
            inputs, targets, codes = inputs[rows], targets[:, rows], codes[rows]
        folds = group_folds(codes, len(inputs), seed=configuration.seed)
        if not folds:
            return self.nodes or 0, choices[0]
        held_out = np.zeros((len(choices), len(folds), 1, len(inputs)))
        for k, (_, test) in enumerate(folds):
            held_out[:, k, :, test] = 1
        learns = 1 - held_out.reshape(-1, len(inputs))
        networks = self._networks(targets, learns, room, np.repeat(choices, len(folds)))
        errors = [np.full(len(choices), np.sum(targets**2))]  # for each node count, from 0
        for _ in configuration.grow(inputs, networks):
            residuals = networks.residuals.reshape(len(choices), len(folds), *targets.shape)
            errors.append(np.sum(residuals**2 * held_out, axis=(1, 2, 3)))
            if self.nodes is None and np.min(errors[-PATIENCE:]) > np.min(errors):
                break
        if self.nodes is not None:
            return self.nodes, choices[_first_near_best(errors[-1], len(inputs))]
        chosen = _first_near_best(np.min(errors, axis=0), len(inputs))
        return int(np.argmin(errors, axis=0)[chosen]), choices[chosen]


def _first_near_best(squares: Floats, rows: int) -> int:
    """The first sum of squared errors that is within one standard error of the least.

    The very least often falls by luck on a weak penalty, whose network strays on new readings.
    """
    return int(np.argmax(squares <= squares.min() * (1 + np.sqrt(2 / rows))))


class DSCNRegressor(SCNRegressor):
    """An SCN whose output weights are a ridge with penalty `c / |weight|` on each node.

    Strong nodes are held back little and weak ones fade. `c` applies to standardised `y`. With
    `c=None`, `c_` is chosen with the node count by grouped cross-validation.
    """

    def __init__(
        self,
        *,
        c: float | None = None,
        nodes: int | None = None,
        max_nodes: int = 100,
        candidates: int = 100,
        tolerance: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            nodes=nodes,
            max_nodes=max_nodes,
            candidates=candidates,
            tolerance=tolerance,
            random_state=random_state,
        )
        self.c = c

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.c is not None:
            check_scalar(self.c, "c", Real, min_val=0, include_boundaries="neither")
        self.c_ = self._fit(X, y, groups, C_CHOICES if self.c is None else np.array([self.c]))
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"nodes": self.nodes_, "c": self.c_}

    def _networks(self, targets: Floats, learns: Floats, room: int, c: Floats) -> OutputWeights:
        return DynamicRidge(targets, learns, room, c)
