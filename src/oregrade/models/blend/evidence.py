"""Learning how much each effect and each kind of noise matters, from the marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from oregrade.models.blend.kernel import Kernel
from oregrade.samples import Floats, Indices

STEPS = 8  # stopping short of the optimum keeps small sets near the starting variances
TAIL = 5.0  # degrees of freedom of the robust noise
JITTER = 1e-7
RELEVANCE_RATE = 0.7  # the largest step in the log of an input's weight


@dataclass(frozen=True)
class Noise:
    shapes: Floats  # (rows, kinds): how each kind of noise varies from row to row
    variances: Floats  # (kinds,)
    shared: float  # the variance of an error common to all rows of a group
    robust: bool

    @property
    def of_rows(self) -> Floats:
        return self.shapes @ self.variances + JITTER

    def inflation(self, squared_errors: Floats) -> Floats:
        """How many times its usual variance each row shows, under Student's t."""
        if not self.robust:
            return np.ones(len(squared_errors))
        return (TAIL + squared_errors / self.of_rows) / (TAIL + 1)


def precision(signal: Floats, noise: Floats) -> Floats:
    """The inverse of `signal + diag(noise)`."""
    covariance = signal.copy()
    # Rounding in the signal grows with its size, and must not outweigh the noise.
    np.fill_diagonal(covariance, signal.diagonal() * (1 + 1e-11) + noise)
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    return root.T @ root


def squared_errors(inverse: Floats, weights: Floats, noise: Floats) -> Floats:
    """The posterior mean of each row's squared noise."""
    return (noise * weights) ** 2 + noise - noise**2 * inverse.diagonal()


def learn(
    kernel: Kernel, noise: Noise, Z: Floats, z: Floats, groups: Indices, relevance: bool
) -> tuple[Kernel, Noise]:
    """MacKay's fixed point: scale each variance by its fit to the data over its cost."""
    same_group = groups[:, None] == groups
    inflation = np.ones(len(z))
    first_metric = kernel.metric
    smooth = kernel.smooth(Z, Z)
    for step in range(STEPS):
        row_noise = noise.of_rows * inflation
        inverse = precision(kernel(Z, Z, smooth) + noise.shared * same_group, row_noise)
        weights = inverse @ z
        fit = np.outer(weights, weights)

        gain = _ratio(kernel.support(Z, smooth, fit), kernel.support(Z, smooth, inverse))
        metric = kernel.metric
        if relevance:
            pull = _metric_gradient(kernel, Z, fit - inverse)
            pull -= np.log(_ratio(metric, first_metric) + (metric == 0))  # a log-normal prior
            metric = metric * np.exp(RELEVANCE_RATE * np.tanh(pull))
        kernel = replace(kernel, variances=np.minimum(kernel.variances * gain, 1e3), metric=metric)
        if relevance:
            smooth = kernel.smooth(Z, Z)

        shapes = noise.shapes.T * inflation
        noise = replace(
            noise,
            variances=noise.variances * _ratio(shapes @ weights**2, shapes @ inverse.diagonal()),
            shared=noise.shared
            and noise.shared * float(_ratio(fit[same_group].sum(), inverse[same_group].sum())),
        )
        if step >= 2:  # by now the noise has about its right size
            inflation = noise.inflation(squared_errors(inverse, weights, row_noise))
    return kernel, noise


def _metric_gradient(kernel: Kernel, Z: Floats, misfit: Floats) -> Floats:
    """The log likelihood's slope in the log of each column's weight in the distance."""
    pairs = misfit * kernel.smooth_variance(Z, Z) * np.exp(-kernel.distance(Z, Z))
    return kernel.metric * ((pairs @ Z * Z).sum(axis=0) - pairs.sum(axis=0) @ (Z * Z)) / 2


def _ratio(fit: Floats, cost: Floats) -> Floats:
    return np.maximum(fit, 0) / np.maximum(cost, 1e-300)
