"""The covariance of grade between two readings, as a weighted sum of physical effects.

A matrix effect either adds to the grade (background, overlapping lines) or multiplies the own
line (absorption, enhancement). Each is a function of all the lines, in three shapes: linear in
every line alike, linear in the strong lines, and smooth (Matern 3/2).
"""

from dataclasses import dataclass

import numpy as np

from oregrade.samples import Floats

CONSTANT = 10.0  # the prior variance of the intercept, for a standardised grade


@dataclass(frozen=True)
class Kernel:
    """Acts on the output of a `View`, whose last column is the own line."""

    linear: Floats  # (shapes, columns): each linear shape's weight on each column
    metric: Floats  # (columns,): weights in the smooth shape's squared distance
    carrier: tuple[float, float]  # the own line that effects multiply is a * column + b
    variances: Floats  # (2, shapes + 1): adding and multiplying; the smooth shape is last

    def carried(self, Z: Floats) -> Floats:
        """(rows, 2): what the adding and the multiplying effects are each scaled by."""
        slope, intercept = self.carrier
        return np.column_stack([np.ones(len(Z)), slope * Z[:, -1] + intercept])

    def distance(self, A: Floats, B: Floats) -> Floats:
        squared = (A * (-2 * self.metric)) @ B.T
        squared += (A * A @ self.metric)[:, None]
        squared += B * B @ self.metric
        return np.sqrt(np.abs(squared, out=squared), out=squared)

    def smooth(self, A: Floats, B: Floats) -> Floats:
        distance = self.distance(A, B)
        decay = np.exp(-distance)
        distance += 1
        distance *= decay
        return distance

    def smooth_variance(self, A: Floats, B: Floats) -> Floats:
        return (self.carried(A) * self.variances[:, -1]) @ self.carried(B).T

    def linear_features(self, Z: Floats) -> Floats:
        """Features whose products are the linear shapes' covariance, the intercept included."""
        weights = np.sqrt(self.variances[:, :-1] @ self.linear)
        effects = self.carried(Z)[:, :, None] * weights * Z[:, None, :]
        intercept = np.full(len(Z), np.sqrt(CONSTANT))
        return np.column_stack([intercept, effects[:, weights > 0]])

    def __call__(self, A: Floats, B: Floats, smooth: Floats | None = None) -> Floats:
        covariance = self.smooth_variance(A, B)
        covariance *= self.smooth(A, B) if smooth is None else smooth
        covariance += self.linear_features(A) @ self.linear_features(B).T
        return covariance

    def support(self, Z: Floats, smooth: Floats, covariance: Floats) -> Floats:
        """The sum of `covariance` times each effect's own, in the shape of `variances`."""
        totals = np.zeros_like(self.variances)
        carried = self.carried(Z)
        totals[:, -1] = ((covariance * smooth) @ carried * carried).sum(axis=0)
        for form, carrier in enumerate(carried.T):
            if self.variances[form].any():
                scaled = Z * carrier[:, None]
                totals[form, :-1] = self.linear @ (covariance @ scaled * scaled).sum(axis=0)
        return totals
