"""Learning how much each effect and each kind of noise matters, from the marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from oregrade.models.blend.kernel import Kernel
from oregrade.samples import Floats, Indices

MOST_VARIANCE = 1e5
TAIL = 5.0  # degrees of freedom of the robust noise
JITTER = 1e-7
RELEVANCE_RATE = 0.7  # the largest step in the log of an input's weight


@dataclass(frozen=True)
class Schedule:
    steps: int = 8  # stopping short of the optimum keeps small sets near the first variances
    tied_steps: int = 0  # at first, the linear shapes rise and fall together
    pooling: float = 0.0
    bands: Indices | None = None  # columns of one band share a learnt weight in the distance
    spread: float = 1.0  # the prior variance of that weight's log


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
    kernel: Kernel, noise: Noise, Z: Floats, z: Floats, groups: Indices, schedule: Schedule
) -> tuple[Kernel, Noise]:
    """MacKay's fixed point: scale each variance by its fit to the data over its cost."""
    same_group = groups[:, None] == groups
    inflation = np.ones(len(z))
    first_metric = kernel.metric
    for step in range(schedule.steps):
        if step == 0 or schedule.bands is not None:
            smooth, decay = kernel.smooth(Z, Z)
        row_noise = noise.of_rows * inflation
        signal = kernel(Z, Z, smooth)
        inverse = precision(
            signal + noise.shared * same_group if noise.shared else signal, row_noise
        )
        weights = inverse @ z

        fit, cost = kernel.support(Z, smooth, weights, inverse)
        pooling = np.inf if step < schedule.tied_steps else schedule.pooling
        variances = np.minimum(kernel.variances * _gains(fit, cost, pooling), MOST_VARIANCE)
        metric = kernel.metric
        if schedule.bands is not None:
            slopes = kernel.metric_slopes(Z, decay, np.outer(weights, weights) - inverse)
            pull = np.bincount(schedule.bands, slopes)[schedule.bands]
            # A log-normal prior holds each weight near its first value.
            pull -= np.log(_ratio(metric, first_metric) + (metric == 0)) / schedule.spread
            metric = metric * np.exp(RELEVANCE_RATE * np.tanh(pull))
        kernel = replace(kernel, variances=variances, metric=metric)

        shapes = noise.shapes.T * inflation
        gains = _ratio(shapes @ weights**2, shapes @ inverse.diagonal())
        noise = replace(noise, variances=noise.variances * gains)
        if noise.shared:
            gain = _ratio(weights @ same_group @ weights, inverse[same_group].sum())
            noise = replace(noise, shared=noise.shared * float(gain))
        if step >= 2:  # by now the noise has about its right size
            inflation = noise.inflation(squared_errors(inverse, weights, row_noise))
    return kernel, noise


def _gains(fit: Floats, cost: Floats, pooling: float) -> Floats:
    """Fit over cost. Each linear shape borrows `pooling` parameters' worth from all of them."""
    gains = _ratio(fit, cost)
    if pooling:
        borrowed = 1 - cost[:, :-1] / (cost[:, :-1] + pooling)
        gains[:, :-1] += borrowed * (_ratio(fit[:, :-1].sum(), cost[:, :-1].sum()) - gains[:, :-1])
    return gains


def _ratio(fit: Floats, cost: Floats) -> Floats:
    return np.maximum(fit, 0) / np.maximum(cost, 1e-300)
