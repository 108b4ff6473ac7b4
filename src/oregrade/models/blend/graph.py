"""All of a blend's Gaussian processes as one graph.

The members are stacked on a leading axis, since a run costs more by the node than by the number.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from oregrade.models.blend.kernel import CONSTANT
from oregrade.models.blend.member import FittedMember
from oregrade.models.graph import Tensor, integers
from oregrade.samples import Floats


def kernels_graph(weighted: Sequence[tuple[float, FittedMember]], z: Tensor) -> Tensor:
    """From the members' views, (members, rows, columns), to their weighted sum, (rows, 1)."""
    weights, fits = zip(*weighted, strict=True)

    def stack(part: Callable[[FittedMember], ArrayLike]) -> Floats:
        return np.array([np.atleast_2d(part(fit)) for fit in fits], dtype=float)

    def affine(z: Tensor, parts: Callable[[FittedMember], tuple[ArrayLike, ArrayLike]]) -> Tensor:
        return z @ stack(lambda f: parts(f)[0]) + stack(lambda f: parts(f)[1])

    squared = affine(z, _distance_parts) + (z * z) @ stack(lambda f: f.kernel.metric[:, None])
    distance = squared.op("Abs").op("Sqrt")
    smooth = (distance + 1) / distance.op("Exp")
    effects = smooth @ stack(_smooth_weights) + affine(z, _linear_parts)
    values = (effects * affine(z, _carrier_parts)) @ np.ones((2, 1))

    power = stack(lambda f: f.grades.power)
    if (power != 1).any():
        values = values.op("Max", stack(lambda f: f.grades.floor)).op("Pow", 1 / power)
    grades = (values - stack(lambda f: f.grades.offset)) * np.reshape(weights, (-1, 1, 1))
    return grades.op("ReduceSum", integers([0]), keepdims=0)


def _distance_parts(fit: FittedMember) -> tuple[Floats, Floats]:
    metric = fit.kernel.metric
    return -2 * (fit.centres * metric).T, fit.centres**2 @ metric


def _carried_weights(fit: FittedMember) -> Floats:
    """(centres, 2), with the grade's spread folded in."""
    weights = fit.weights * fit.grades.spread
    return fit.kernel.carried(fit.centres) * weights[:, None]


def _smooth_weights(fit: FittedMember) -> Floats:
    return _carried_weights(fit) * fit.kernel.variances[:, -1]


def _linear_parts(fit: FittedMember) -> tuple[Floats, Floats]:
    kernel, weights = fit.kernel, _carried_weights(fit)
    slopes = fit.centres.T @ weights * (kernel.variances[:, :-1] @ kernel.linear).T
    return slopes, np.array([CONSTANT * weights[:, 0].sum() + fit.grades.centre, 0])


def _carrier_parts(fit: FittedMember) -> tuple[Floats, Floats]:
    slope, intercept = fit.kernel.carrier
    slopes = np.zeros((fit.centres.shape[1], 2))
    slopes[-1, 1] = slope
    return slopes, np.array([1, intercept])
