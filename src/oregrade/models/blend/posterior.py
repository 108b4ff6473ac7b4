"""A Gaussian process's weights and its held-out errors, exactly or at low rank."""

from dataclasses import dataclass

import numpy as np

from oregrade.models.blend.evidence import Noise, precision, squared_errors
from oregrade.models.blend.kernel import Kernel
from oregrade.models.folds import group_folds
from oregrade.samples import Floats, Indices

REWEIGHTINGS = 2
CHUNK = 2048


@dataclass(frozen=True)
class Posterior:
    """Predicts `kernel(Z, centres) @ weights`."""

    centres: Floats
    weights: Floats
    held_out: Floats  # each training row, predicted without its group


def exact(
    kernel: Kernel, noise: Noise, Z: Floats, z: Floats, groups: Indices, repeats: Floats
) -> Posterior:
    """`repeats` counts the readings that share each row's assay, which they together weigh as."""
    signal = kernel(Z, Z)
    if noise.shared:
        signal += noise.shared * (groups[:, None] == groups)
    row_noise = noise.of_rows * repeats
    inverse = precision(signal, row_noise)
    for _ in range(REWEIGHTINGS if noise.robust else 0):
        errors = squared_errors(inverse, inverse @ z, row_noise)
        row_noise = noise.of_rows * repeats * noise.inflation(errors)
        inverse = precision(signal, row_noise)
    weights = inverse @ z
    return Posterior(Z, weights, z - _left_out_errors(inverse, weights, groups))


def _left_out_errors(inverse: Floats, weights: Floats, groups: Indices) -> Floats:
    """Each group's errors had it been left out, from its block of the inverse: no refit."""
    errors = np.empty_like(weights)
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        rows = order[sizes == size].reshape(-1, size)
        blocks = inverse[rows[:, :, None], rows[:, None, :]]
        errors[rows] = np.linalg.solve(blocks, weights[rows][:, :, None])[:, :, 0]
    return errors


def low_rank(
    kernel: Kernel,
    noise: Noise,
    Z: Floats,
    z: Floats,
    groups: Indices,
    repeats: Floats,
    centres: Floats,
) -> Posterior:
    """Every row is fitted, through the kernel at a few `centres` only (Nystrom)."""
    values, vectors = np.linalg.eigh(kernel(centres, centres))
    kept = values > 1e-13 * values[-1]
    whiten = vectors[:, kept] / np.sqrt(values[kept])
    folds = [test for _, test in group_folds(groups, len(z))]
    # Each fold's features are held apart, so that leaving it out is a subtraction.
    features = [
        np.vstack(
            [
                kernel(Z[rows[at : at + CHUNK]], centres) @ whiten
                for at in range(0, len(rows), CHUNK)
            ]
        )
        for rows in folds
    ]
    held_out = np.empty_like(z)
    inflation = np.ones(len(z))
    for _ in range(2 if noise.robust else 1):
        scale = ((noise.of_rows * inflation + noise.shared) * repeats) ** -0.5
        grams, moments = [], []
        for rows, block in zip(folds, features, strict=True):
            scaled = block * scale[rows, None]
            grams.append(scaled.T @ scaled)
            moments.append((z * scale)[rows] @ scaled)
        gram, moment = sum(grams) + np.eye(whiten.shape[1]), sum(moments)
        for k, rows in enumerate(folds):
            held_out[rows] = features[k] @ np.linalg.solve(gram - grams[k], moment - moments[k])
        inflation = noise.inflation((z - held_out) ** 2)
    return Posterior(centres, whiten @ np.linalg.solve(gram, moment), held_out)
