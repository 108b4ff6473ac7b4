"""Principal components of spectra, scaled for sigmoid nodes."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.graph import Tensor
from oregrade.models.tuning import NormalEquations, centre
from oregrade.samples import Floats

KEPT_VARIANCE = 0.999
MOST_COMPONENTS = 40  # spectra that need more for that share are spending them on noise
SPREAD = 0.3  # the root of the scores' summed variance
EXACT_SIZE = 300  # with more rows and more channels than this, iteration is quicker
SPARE_DIRECTIONS = 8
POWER_PASSES = 2
CHUNK = 256


class PrincipalScores(TransformerMixin, BaseEstimator):
    """Scores on the fewest components that keep 99.9% of the variance, and on 40 at most.

    One factor scales them all, so that a node with weights in [-1, 1] bends gently along the
    strong components and is straight along the faint, noisy ones. They are
    `X @ weights_ + offsets_`, and `variance_shares_` has each component's share of the variance.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        spectra = validate_data(self, X, dtype=np.float64)
        if min(spectra.shape) <= EXACT_SIZE:
            centred, mean, _ = centre(spectra)
            variances, loadings = _components(centred)
            total = np.vdot(centred, centred) / len(centred)
        else:
            shift = sum(rows.sum(axis=0) for rows in _less(spectra, spectra[0]))
            mean = spectra[0] + shift / len(spectra)  # exact for a constant, as `centre` is
            variances, loadings, total = _leading_components(spectra, mean)
        shares = variances / (total or 1)
        count = min(np.searchsorted(shares.cumsum(), KEPT_VARIANCE) + 1, MOST_COMPONENTS)
        self.variance_shares_ = shares[:count]
        self.weights_ = np.zeros((len(mean), 1))  # spectra that never vary score 0
        if len(shares):
            loadings = loadings[:, :count]
            signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), range(loadings.shape[1])])
            self.weights_ = SPREAD * loadings * signs / np.sqrt(variances[:count].sum())
        self.offsets_ = -mean @ self.weights_
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.weights_ + self.offsets_

    def to_graph(self, x: Tensor) -> Tensor:
        return x.affine(self.weights_, self.offsets_)

    def summary(self) -> dict[str, float | int | str]:
        kept = float(self.variance_shares_.sum())
        return {"components": len(self.variance_shares_), "variance kept": kept}


def _components(centred: Floats) -> tuple[Floats, Floats]:
    """Variances from the largest down, and their loadings as columns."""
    normal = NormalEquations.of(centred, np.zeros(len(centred)))
    return normal.values[::-1], normal.vectors[:, ::-1]


def _leading_components(spectra: Floats, mean: Floats) -> tuple[Floats, Floats, float]:
    """The first variances and loadings by subspace iteration, and the total variance."""
    shape = (spectra.shape[1], MOST_COMPONENTS + SPARE_DIRECTIONS)
    basis = np.random.default_rng(0).standard_normal(shape)
    for _ in range(POWER_PASSES):
        pulled = sum((c @ basis).T @ c for c in _less(spectra, mean))
        basis = np.linalg.qr(np.transpose(pulled))[0]
    scores, squares = zip(*((c @ basis, np.vdot(c, c)) for c in _less(spectra, mean)), strict=True)
    variances, rotation = _components(np.vstack(scores))
    return variances, basis @ rotation, sum(squares) / len(spectra)


def _less(spectra: Floats, origin: Floats) -> Iterator[Floats]:
    """`spectra - origin`, a few rows at a time, so that no whole copy is held."""
    return (spectra[start : start + CHUNK] - origin for start in range(0, len(spectra), CHUNK))
