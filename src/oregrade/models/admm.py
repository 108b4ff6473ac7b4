"""The lasso by the alternating direction method of multipliers, many problems at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from oregrade.models.tuning import ROUNDING, NormalEquations, Standardised
from oregrade.samples import Floats

RELAXATION = 1.7  # over-relaxation, which nearly halves the iterations
ROUND = 20  # iterations between looks at the residuals


@dataclass(frozen=True)
class LassoProblem:
    """A factorised regression, with the unpenalised column projected out of the others.

    XRF lines and their products share much with the own line, and ADMM is slow until that is gone.
    """

    normal: NormalEquations
    kept: Floats  # 1 at the unpenalised column, else 0
    overlap: Floats  # each column's slope on it
    slope: float  # the assay's slope on it

    @classmethod
    def of(cls, problem: Standardised, keep: int | None) -> Self:
        rows, columns = problem.X.shape
        kept = np.zeros(columns)
        if keep is not None:
            kept[keep] = 1
        line = problem.X @ kept
        overlap, slope = line @ problem.X / rows, line @ problem.y / rows
        rest = problem.X - np.outer(line, overlap)
        rest[:, 1 - overlap**2 < 10 * ROUNDING] = 0  # copies of it, where only rounding is left
        return cls(NormalEquations.of(rest, problem.y - slope * line), kept, overlap, slope)

    @property
    def largest_penalty(self) -> float:
        """The least penalty at which every penalised weight is zero."""
        return float(np.abs(self.normal.moment).max())

    def restore(self, weights: Floats) -> Floats:
        """Rows of penalised weights, with the unpenalised one put back."""
        return weights + np.outer(self.slope - weights @ self.overlap, self.kept)


class Solution(NamedTuple):
    coefficients: Floats  # (problems, penalties, columns)
    iterations: int
    converged: bool


def solve(problems: Sequence[LassoProblem], penalties: Floats, tol: float, most: int) -> Solution:
    """Minimise `mean(error^2) / 2 + penalty |w|_1` for every problem at every penalty."""
    values, vectors, moments = _stack([problem.normal for problem in problems])
    back = vectors.mT.copy()
    largest = np.array([problem.largest_penalty for problem in problems])[:, None, None]
    # A small penalty lets weak directions in, and those converge fastest with a small rho.
    typical = np.maximum(values.sum(axis=2, keepdims=True) / vectors.shape[1], ROUNDING)
    rho = 2 * typical * np.clip(penalties[:, None] / np.where(largest, largest, 1), 1e-6, 1)
    rotated = moments @ vectors
    z, u = np.zeros((2, len(problems), len(penalties), vectors.shape[1]))
    iterations, converged = 0, False
    while iterations < most and not converged:
        ridge = (rotated / (values + rho)) @ back
        damping = values / (values + rho)
        upper = np.repeat(penalties[:, None] / rho, z.shape[2], axis=2)
        lower = -upper
        # Rounds lengthen, since ADMM is sure to converge only if rho settles.
        for _ in range(min(max(ROUND, iterations // 4), most - iterations)):
            target = z - u
            w = ridge + target - (target @ vectors * damping) @ back  # eq. 15
            shifted = z + u + RELAXATION * (w - z)
            u = np.minimum(np.maximum(shifted, lower), upper)  # eq. 19
            z, previous = shifted - u, z  # eq. 17: soft thresholding
            iterations += 1
        primal, dual, z_size, u_size = np.abs([w - z, z - previous, z, u]).max(3, keepdims=True)
        converged = bool((np.maximum(primal, dual) <= tol * (z_size + u_size)).all())
        # Move rho to bring the two relative residuals together.
        ours, theirs = primal * u_size, dual * z_size
        balance = np.divide(ours, theirs, out=np.ones_like(rho), where=theirs > 0)
        change = np.clip(rho * np.clip(balance, 1 / 4, 4) ** 0.5, 1e-12, None) / rho
        rho *= change
        u /= change
    z *= penalties[:, None] < largest  # exactly zero there, which iterating only approaches
    restored = [problem.restore(weights) for problem, weights in zip(problems, z, strict=True)]
    return Solution(np.array(restored), iterations, converged)


def _stack(normals: Sequence[NormalEquations]) -> tuple[Floats, Floats, Floats]:
    """Eigenvalues, eigenvectors and moments as batches of matrices, padded to one rank."""
    rank = max(len(normal.values) for normal in normals)
    values = np.zeros((len(normals), 1, rank))
    vectors = np.zeros((len(normals), len(normals[0].moment), rank))
    for k, normal in enumerate(normals):
        values[k, 0, : len(normal.values)] = normal.values
        vectors[k, :, : len(normal.values)] = normal.vectors
    return values, vectors, np.array([[normal.moment] for normal in normals])
