"""Weights for the members, from their held-out predictions."""

import numpy as np

from oregrade.samples import Floats

GREEDY_STEPS = 10
LEAST_WEIGHT = 0.04  # lighter members change little, and cost as much to run
GREEDY_SHARE = 0.25


def comparable_errors(held_out: Floats, y: Floats) -> Floats:
    """Errors on a root scale where grades allow, so that one rich sample does not decide."""
    if y.min() < 0:
        return held_out - y
    offset = 0.1 * y.mean()
    return np.sqrt(np.maximum(held_out, 0) + offset) - np.sqrt(y + offset)


def blend_weights(errors: Floats) -> Floats:
    """Mix `(best MAE / MAE)^6` with greedy forward selection, for (members, rows) errors."""
    mae = np.abs(errors).mean(axis=1) + 1e-300
    by_error = (mae.min() / mae) ** 6
    picks, total = np.zeros(len(errors)), np.zeros(errors.shape[1])
    for _ in range(GREEDY_STEPS):
        best = np.abs(total + errors).mean(axis=1).argmin()
        picks[best] += 1
        total += errors[best]
    weights = (1 - GREEDY_SHARE) * by_error / by_error.sum() + GREEDY_SHARE * picks / GREEDY_STEPS
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()
