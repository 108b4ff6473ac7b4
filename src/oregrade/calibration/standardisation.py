"""Ways to map a second instrument's readings to the first's, from samples read on both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from oregrade.models.folds import group_folds
from oregrade.samples import Floats, Indices
from oregrade.sensors.correction import LinearMap, neighbourhoods

MOST_FOLDS = 15
MOST_PATTERNS = 20
NOISE_FLOOR = 0.01  # of the error's variance is taken to lie outside the patterns seen
FEWEST_TO_CLEAN = 4
Fit = Callable[[Floats, Floats], LinearMap]  # from (second, first)


def _channelwise(weights: Floats, offset: Floats) -> LinearMap:
    none = np.zeros((0, len(offset)))
    return LinearMap(weights, none, none, offset)


def bias(second: Floats, first: Floats) -> LinearMap:
    """The mean difference. For a linear model this is the usual bias correction."""
    return _channelwise(np.ones((first.shape[1], 1)), (first - second).mean(axis=0))


def gain(second: Floats, first: Floats) -> LinearMap:
    """The ratio of sums, as an XRF monitor sample gives it."""
    top, bottom = np.abs(first).sum(axis=0), np.abs(second).sum(axis=0)
    ratio = np.divide(top, bottom, out=np.ones_like(top), where=bottom > 0)
    return _channelwise(ratio[:, None], np.zeros(len(ratio)))


def piecewise(second: Floats, first: Floats, window: int, penalty: float) -> LinearMap:
    """Piecewise direct standardisation, by ridge regression that shrinks towards no change."""
    near = neighbourhoods(second, window).transpose(1, 0, 2)
    means = near.mean(axis=1)
    centred = near - means[:, None]
    gram = centred.mT @ centred
    ridge = penalty * np.trace(gram, axis1=1, axis2=2) + 1e-200
    moments = centred.mT @ (first - second).T[:, :, None]
    weights = np.linalg.solve(gram + ridge[:, None, None] * np.eye(window), moments)[:, :, 0]
    weights[:, window // 2] += 1
    return _channelwise(weights, first.mean(axis=0) - np.vecdot(means, weights))


def cleaned(fit: Fit, second: Floats, first: Floats, groups: Indices, usual: Floats) -> LinearMap:
    """`fit`, then a Wiener filter for the patterns of error that it leaves.

    The filter takes out each pattern as far as the calibration's `usual` readings do not
    themselves vary that way.
    """
    errors = np.zeros_like(first)
    for train, test in group_folds(groups, len(groups), MOST_FOLDS):
        errors[test] = fit(second[train], first[train])(second[test]) - first[test]
    mean, spread = usual.mean(axis=0), usual.std(axis=0)
    spread[spread == 0] = 1
    _, sizes, directions = np.linalg.svd(
        errors / spread / np.sqrt(len(errors)), full_matrices=False
    )
    patterns = (directions * sizes[:, None])[:MOST_PATTERNS]
    both = np.vstack([patterns, (usual - mean) / spread / np.sqrt(len(usual))])
    floor = NOISE_FLOOR * (sizes @ sizes) / len(mean) + 1e-12
    # Woodbury's identity keeps the solve as small as the number of readings.
    gram = both @ both.T + floor * np.eye(len(both))
    probes = np.linalg.solve(gram, np.eye(len(both), len(patterns))).T @ both / spread
    patterns = patterns * spread
    weights, _, _, offset = fit(second, first)
    return LinearMap(weights, probes, patterns, offset - (offset - mean) @ probes.T @ patterns)


@dataclass(frozen=True)
class Method:
    name: str
    fit: Fit
    usual: Floats | None = None  # to clean with
    regress_grades: bool = False  # a slope and bias on each grade follows

    def __call__(self, second: Floats, first: Floats, groups: Indices) -> LinearMap:
        if self.usual is None:
            return self.fit(second, first)
        return cleaned(self.fit, second, first, groups, self.usual)


def methods(spectral: bool, samples: int, usual: Floats | None) -> list[Method]:
    """Simplest first."""
    windows = [(1, 1e-3), (5, 1e-2), (5, 1e-5), (11, 1e-3)] if spectral else [(1, 1e-3)]
    fits: list[tuple[str, Fit]] = [("bias", bias), ("gain", gain)]
    fits += [("pds", partial(piecewise, window=w, penalty=p)) for w, p in windows]
    found = [Method(name, fit) for name, fit in fits]
    found.insert(2, Method("slope and bias", bias, regress_grades=True))
    if usual is not None and samples >= FEWEST_TO_CLEAN:
        found += [Method(f"{name}, cleaned", fit, usual) for name, fit in fits]
    return found
