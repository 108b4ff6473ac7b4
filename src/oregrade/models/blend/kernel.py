"""The covariance of grade between two readings, as a weighted sum of physical effects.

An effect either adds to the grade (background, overlapping lines, an absorption band) or multiplies
the own line (absorption, enhancement). Each comes in several linear shapes, which weigh the columns
differently, and one smooth shape (Matern 3/2).
"""

from dataclasses import dataclass

import numpy as np

from oregrade.samples import Floats

CONSTANT = 10.0  # the prior variance of the intercept, for a standardised grade


@dataclass(frozen=True)
class Kernel:
    """Acts on a view of the readings. If there is an own line, it is the last column."""

    linear: Floats  # (shapes, columns): each linear shape's weight on each column
    metric: Floats  # (columns,): weights in the smooth shape's squared distance
    carrier: tuple[float, float]  # the own line that effects multiply is a * column + b
    variances: Floats  # (2, shapes + 1): adding and multiplying; the smooth shape is last

    def carried(self, Z: Floats) -> Floats:
        """(rows, 2): what the adding and the multiplying effects are each scaled by."""
        slope, intercept = self.carrier
        return np.column_stack([np.ones(len(Z)), slope * Z[:, -1] + intercept])

    def smooth(self, A: Floats, B: Floats) -> tuple[Floats, Floats]:
        """(1 + distance) exp(-distance), and exp(-distance)."""
        distance = (A * (-2 * self.metric)) @ B.T
        distance += (A * A @ self.metric)[:, None]
        distance += B * B @ self.metric
        np.sqrt(np.abs(distance, out=distance), out=distance)
        decay = np.exp(-distance)
        distance += 1
        distance *= decay
        return distance, decay

    def smooth_variance(self, A: Floats, B: Floats) -> Floats:
        return (self.carried(A) * self.variances[:, -1]) @ self.carried(B).T

    def linear_features(self, Z: Floats) -> Floats:
        """Features whose products are the linear shapes' covariance, the intercept included."""
        weights = np.sqrt(self.variances[:, :-1] @ self.linear)
        forms = zip(self.carried(Z).T, weights, strict=True)
        effects = [Z * weight * carrier[:, None] for carrier, weight in forms if weight.any()]
        return np.column_stack([np.full(len(Z), np.sqrt(CONSTANT)), *effects])

    def __call__(self, A: Floats, B: Floats, smooth: Floats | None = None) -> Floats:
        covariance = self.smooth_variance(A, B)
        covariance *= self.smooth(A, B)[0] if smooth is None else smooth
        features = self.linear_features(A)
        covariance += features @ (features if B is A else self.linear_features(B)).T
        return covariance

    def support(
        self, Z: Floats, smooth: Floats, weights: Floats, inverse: Floats
    ) -> tuple[Floats, Floats]:
        """`w' K w` and `trace(inverse K)` for each effect's K, in the shape of `variances`."""
        fit, cost = np.zeros((2, *self.variances.shape))
        carried = self.carried(Z)
        weighted = carried * weights[:, None]
        fit[:, -1] = (smooth @ weighted * weighted).sum(axis=0)
        cost[:, -1] = ((inverse * smooth) @ carried * carried).sum(axis=0)
        fit[:, :-1] = (weighted.T @ Z) ** 2 @ self.linear.T
        for form, carrier in enumerate(carried.T):
            if self.variances[form].any():
                scaled = Z * carrier[:, None]
                cost[form, :-1] = self.linear @ (inverse @ scaled * scaled).sum(axis=0)
        return fit * self.variances, cost * self.variances

    def metric_slopes(self, Z: Floats, decay: Floats, misfit: Floats) -> Floats:
        """The log likelihood's slope in the log of each column's weight in the distance."""
        pairs = misfit * self.smooth_variance(Z, Z) * decay
        return self.metric * ((pairs @ Z * Z).sum(axis=0) - pairs.sum(axis=0) @ (Z * Z)) / 2
