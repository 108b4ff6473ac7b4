"""The lasso by the alternating direction method of multipliers, many problems at a time."""

from collections.abc import Iterable

import numpy as np

from oregrade.models.tuning import NormalEquations, Standardised
from oregrade.samples import Floats

RELAXATION = 1.7
CHECK_EVERY = 10


def admm_paths(
    problems: Iterable[Standardised], thresholds: Floats, steps: Floats, tolerance: float, most: int
) -> Floats:
    """Minimisers of `mean(error^2) / 2 + sum(threshold |w|)`, as (problems, settings, columns).

    `thresholds` is (settings, columns), and `steps` holds each setting's rho.
    """
    normals = [NormalEquations.of(problem) for problem in problems]
    rank = max(len(normal.values) for normal in normals)
    vectors = np.zeros((len(normals), thresholds.shape[1], rank))
    values = np.zeros((len(normals), 1, rank))
    for k, normal in enumerate(normals):
        vectors[k, :, : len(normal.values)] = normal.vectors
        values[k, 0, : len(normal.values)] = normal.values
    rho = steps[:, None]
    back = vectors.transpose(0, 2, 1).copy()
    moments = np.array([normal.moment for normal in normals])[:, None]
    ridge = (moments @ vectors / (values + rho)) @ back
    damping = values / (values + rho)
    limit = thresholds / rho
    z, u = np.zeros((2, *ridge.shape))
    for iteration in range(1, most + 1):
        gap = z - u
        w = ridge + gap - ((gap @ vectors) * damping) @ back
        shifted = RELAXATION * w + (1 - RELAXATION) * z + u
        u = np.clip(shifted, -limit, limit)
        z, previous = shifted - u, z
        if iteration % CHECK_EVERY == 0:
            size = np.abs(z).max(axis=2) + np.abs(u).max(axis=2)
            error = np.maximum(np.abs(w - z), np.abs(z - previous)).max(axis=2)
            if (error <= tolerance * size).all():
                break
    return z
