"""Stochastic configuration: drawing sigmoid nodes, and admitting those that cut the residual."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from oregrade.models.output_weights import OutputWeights
from oregrade.samples import Floats, Indices, Mask

Singles = NDArray[np.float32]

SCALES = (0.5, 1, 5, 10, 30, 50, 100, 150, 200, 250)
SLACKS = 10.0 ** -np.arange(1, 7)  # 1 - r, for r from 0.9 to 0.999999
BLOCK = 1024  # rows scored at once, so that their candidates stay in cache
FAINTEST = 1e-4  # the least h.h of a node: fainter ones are lost in float32 rounding
FARTHEST = 1e30  # inputs past this would overflow float32, and saturate a node anyway


@dataclass(frozen=True)
class Configuration:
    """How nodes are drawn, and when the drawing stops."""

    candidates: int  # the paper's T_max
    tolerance: float  # a training RMSE that is low enough
    seed: int

    def grow(self, X: Floats, networks: OutputWeights) -> Iterator[Floats]:
        """Add nodes to `networks`, and yield each round's as (networks, columns + 1), bias last.

        All the networks choose among the same candidates, which are then evaluated only once.
        """
        inputs = np.vstack([X.T, np.ones(len(X))])
        halved = np.clip(inputs.T / 2, -FARTHEST, FARTHEST).astype(np.float32, order="C")
        learns = networks.learns.astype(np.float32)
        enough = self.tolerance**2 * networks.learns.sum(axis=1)
        growing = np.ones(len(learns), dtype=bool)
        for count in range(1, networks.room + 1):
            errors = networks.residuals * networks.learns[:, None]
            squares = np.vecdot(errors, errors)
            singles = errors.astype(np.float32)
            growing &= squares.mean(axis=1) > enough
            searching = growing.copy()
            nodes = np.zeros((len(learns), len(inputs)))
            for drawn in self.draws(count, len(inputs)):
                gains = _gains(drawn, halved, singles, learns, networks.next_penalty)
                best, admitted = _admit(gains, squares, count)
                admitted &= searching
                nodes[admitted] = drawn[best[admitted]]
                searching &= ~admitted
                if not searching.any():
                    break
            growing &= ~searching
            if not growing.any():
                return
            networks.add(expit(nodes @ inputs) * growing[:, None])
            yield nodes

    def draws(self, count: int, width: int) -> Iterator[Floats]:
        """Node `count`'s candidates at each scale, as (candidates, width).

        Each node has its own stream, so the final network sees what the tuning networks saw.
        """
        generator = np.random.default_rng([self.seed, count])
        for scale in SCALES:
            yield generator.uniform(-scale, scale, (self.candidates, width))


def _gains(
    drawn: Floats, halved: Singles, errors: Singles, learns: Singles, penalty: Floats
) -> Floats:
    """`(e.h)^2 / gamma` of eq. 28, as (networks, outputs, candidates).

    This only ranks candidates, so float32 serves. It uses `2 sigmoid(z) = 1 + tanh(z / 2)`.
    """
    weights = drawn.T.astype(np.float32, order="C")
    flat = errors.reshape(-1, len(halved))
    along = np.zeros((len(flat), len(drawn)))
    lengths = np.zeros((len(learns), len(drawn)))
    for start in range(0, len(halved), BLOCK):
        rows = slice(start, start + BLOCK)
        doubled = halved[rows] @ weights
        np.tanh(doubled, out=doubled)
        doubled += 1
        along += flat[:, rows] @ doubled
        doubled *= doubled
        lengths += learns[:, rows] @ doubled
    lengths /= 4
    ridge = penalty[:, None]
    gamma = (lengths + ridge) ** 2 / np.maximum(lengths + 2 * ridge, FAINTEST)
    gamma[lengths < FAINTEST] = np.inf
    return (along.reshape(*errors.shape[:2], -1) / 2) ** 2 / gamma[:, None]


def _admit(gains: Floats, squares: Floats, count: int) -> tuple[Indices, Mask]:
    """Each network's best candidate at the strictest r that admits one, and whether any r does.

    Eq. 28 asks for `gain >= (1 - r - mu) e.e` on every output, and `mu = (1 - r) / (count + 1)`.
    """
    needed = squares[:, :, None] * (count / (count + 1))
    met = np.divide(gains, needed, out=np.full_like(gains, np.inf), where=needed > 0).min(axis=1)
    slack = np.where(met.max(axis=1, keepdims=True) >= SLACKS, SLACKS, 0).max(axis=1)
    return np.where(met >= slack[:, None], gains.sum(axis=1), -1).argmax(axis=1), slack > 0
