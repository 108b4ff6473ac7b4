"""Refitting the output weights of several growing networks as each gains a node.

Every network sees the same rows. It learns from those where its row of `learns` is 1, and its
residual on the others is its held-out error.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import solve_triangular

from oregrade.samples import Floats

FIRST_PENALTY = 0.0009  # the paper's lambda_1
SMALLEST_WEIGHT = 1e-8  # the paper's guard against dividing by zero


class OutputWeights(ABC):
    """Networks of up to `room` nodes, fitted to `targets` of shape (outputs, rows)."""

    def __init__(self, targets: Floats, learns: Floats, room: int) -> None:
        self.targets = targets
        self.learns = learns  # (networks, rows)
        self.room = room
        self.nodes = 0
        self.residuals = np.repeat(targets[None], len(learns), axis=0)  # (networks, outputs, rows)
        self.next_penalty = np.zeros(len(learns))
        self._columns = np.empty((len(learns), room, learns.shape[1]))
        self._square = np.zeros((len(learns), room, room))
        self._moments = np.zeros((len(learns), room, len(targets)))

    @abstractmethod
    def add(self, activations: Floats) -> None:
        """Give each network one node, (networks, rows). A row of zeros adds nothing."""

    @abstractmethod
    def weights(self) -> Floats:
        """The first network's output weights, as (nodes, outputs)."""


class LeastSquares(OutputWeights):
    """SCN's weights, from a QR factor that gains a column for each node."""

    def add(self, activations: Floats) -> None:
        new = self.nodes
        basis = self._columns[:, :new]
        fresh = activations.copy()
        for _ in range(2):  # the second pass removes what rounding left of the old nodes
            overlap = basis @ (fresh * self.learns)[:, :, None]
            fresh -= (overlap.mT @ basis)[:, 0]
            self._square[:, :new, new] += overlap[:, :, 0]
        length = np.sqrt(np.vecdot(fresh * self.learns, fresh))
        fresh /= np.where(length > 0, length, 1)[:, None]
        along = self.residuals @ (fresh * self.learns)[:, :, None]
        self.residuals -= along * fresh[:, None]
        self._columns[:, new] = fresh
        self._square[:, new, new] = length
        self._moments[:, new] = along[:, :, 0]
        self.nodes += 1

    def weights(self) -> Floats:
        nodes = self.nodes
        return solve_triangular(self._square[0, :nodes, :nodes], self._moments[0, :nodes])


class DynamicRidge(OutputWeights):
    """DSCN's weights: a ridge in which each node's penalty is `c / |its last weight|`.

    The penalties change with every node, so H'H is kept and solved afresh.
    """

    def __init__(self, targets: Floats, learns: Floats, room: int, c: Floats) -> None:
        super().__init__(targets, learns, room)
        self.c = c[:, None]
        self.next_penalty = np.full(len(learns), FIRST_PENALTY)
        self._penalties = np.zeros((len(learns), room))
        self._weights: np.ndarray = self._moments[:, :0]

    def add(self, activations: Floats) -> None:
        new, nodes = self.nodes, self.nodes + 1
        learned = activations * self.learns
        self._columns[:, new] = activations
        hidden = self._columns[:, :nodes]
        overlap = (hidden @ learned[:, :, None])[:, :, 0]
        self._square[:, new, :nodes] = self._square[:, :nodes, new] = overlap
        self._moments[:, new] = learned @ self.targets.T
        self._penalties[:, new] = self.next_penalty
        system = self._square[:, :nodes, :nodes].copy()
        np.einsum("nii->ni", system)[:] += self._penalties[:, :nodes]
        self._weights = np.linalg.solve(system, self._moments[:, :nodes])
        self.residuals = self.targets - self._weights.mT @ hidden
        sizes = np.linalg.norm(self._weights, axis=2)
        self._penalties[:, :nodes] = self.c / (sizes + SMALLEST_WEIGHT)
        self.next_penalty = self._penalties[:, new]
        self.nodes = nodes

    def weights(self) -> Floats:
        return self._weights[0]
