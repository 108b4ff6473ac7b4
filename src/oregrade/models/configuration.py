"""Stochastic configuration: drawing sigmoid nodes, and admitting those that cut the residual."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from oregrade.models.output_weights import OutputWeights
from oregrade.samples import Floats

Singles = NDArray[np.float32]

SCALES = (0.5, 1, 5, 10, 30, 50, 100, 150, 200, 250)
SLACKS = 10.0 ** -np.arange(1, 7)  # 1 - r, for r from 0.9 to 0.999999
BLOCK = 1024  # rows scored at once, so that their candidates stay in cache


def grow(
    X: Floats, networks: OutputWeights, most: int, candidates: int, tolerance: float, seed: int
) -> Iterator[Floats]:
    """Add nodes to `networks`, and yield each round's as (networks, columns + 1), bias last."""
    inputs = np.vstack([X.T, np.ones(len(X))])
    halved = (inputs / 2).astype(np.float32)
    learns = networks.learns.astype(np.float32)
    enough = tolerance**2 * networks.learns.sum(axis=1) * len(networks.targets)
    generator = np.random.default_rng(seed)
    growing = np.ones(len(learns), dtype=bool)
    for count in range(1, most + 1):
        errors = networks.residuals * networks.learns[:, None]
        squares = np.vecdot(errors, errors)
        growing &= squares.sum(axis=1) > enough
        searching = growing.copy()
        nodes = np.zeros((len(learns), len(inputs)))
        singles = errors.astype(np.float32)
        for scale in SCALES:
            if not searching.any():
                break
            drawn = generator.uniform(-scale, scale, (candidates, len(inputs)))
            gains = _gains(drawn, halved, singles, learns, networks.next_penalty)
            best, admitted = _admit(gains, squares * count / (count + 1))
            admitted &= searching
            nodes[admitted] = drawn[best[admitted]]
            searching &= ~admitted
        growing &= ~searching
        if not growing.any():
            return
        networks.add(expit(nodes @ inputs) * growing[:, None])
        yield nodes


def _gains(drawn, halved, errors, learns, penalty):
    weights = drawn.astype(np.float32)
    flat = errors.reshape(-1, errors.shape[2])
    along = np.zeros((len(flat), len(drawn)))
    lengths = np.zeros((len(learns), len(drawn)))
    for start in range(0, halved.shape[1], BLOCK):
        rows = slice(start, start + BLOCK)
        doubled = halved[:, rows].T @ weights.T
        np.tanh(doubled, out=doubled)
        doubled += 1
        along += flat[:, rows] @ doubled
        doubled *= doubled
        lengths += learns[:, rows] @ doubled
    ridge = 4 * penalty[:, None]
    inverse = np.where(lengths > 1e-4, (lengths + 2 * ridge) / (lengths + ridge + 1e-30) ** 2, 0)
    return along.reshape(*errors.shape[:2], -1) ** 2 * inverse[:, None]


def _admit(gains, squares):
    share = (gains / np.maximum(squares, 1e-300)[:, :, None]).min(axis=1)
    top = share.max(axis=1, keepdims=True)
    slack = np.where(top >= SLACKS, SLACKS, 0).max(axis=1, keepdims=True)
    return np.where(share >= slack, gains.sum(axis=1), -1).argmax(axis=1), slack[:, 0] > 0
