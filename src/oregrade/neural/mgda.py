"""The shortest convex combination of the tasks' gradients (Sener and Koltun, 2018)."""

import numpy as np

from oregrade.samples import Floats

MOST_ITERATIONS = 250
TOLERANCE = 1e-9  # of the longest gradient's squared length


def min_norm_weights(gram: Floats) -> Floats:
    """Weights `a >= 0` that sum to one and minimise `a' gram a`, by pairwise Frank-Wolfe.

    Each iteration moves weight from the worst task that has any to the best, as far as pays. With
    two tasks the first iteration is the closed form.
    """
    weights = np.full(len(gram), 1 / len(gram))
    close_enough = TOLERANCE * gram.diagonal().max()
    for _ in range(MOST_ITERATIONS):
        slopes = gram @ weights
        best, worst = slopes.argmin(), np.where(weights > 0, slopes, -np.inf).argmax()
        gain = slopes[worst] - slopes[best]
        if not gain > close_enough:
            break
        curvature = gram[best, best] - 2 * gram[best, worst] + gram[worst, worst]
        moved = weights[worst] if gain >= curvature * weights[worst] else gain / curvature
        weights[best] += moved
        weights[worst] -= moved
    return weights


def task_weights(gram: Floats) -> Floats:
    """`min_norm_weights` of the tasks that have a gradient.

    A task with no assay in the batch has none, and would take all the weight and halt the rest.
    """
    active = gram.diagonal() > 0
    if not active.any():
        return min_norm_weights(gram)
    weights = np.zeros(len(gram))
    weights[active] = min_norm_weights(gram[np.ix_(active, active)])
    return weights
