"""One Gaussian process of the blend."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oregrade.models.blend import posterior
from oregrade.models.blend.evidence import Noise, Schedule, learn
from oregrade.models.blend.grades import GradeScale
from oregrade.models.blend.kernel import Kernel
from oregrade.samples import Floats, Indices

View = Callable[[Floats], Floats]

FIRST_NOISE = 0.05  # of the grade's variance
FIRST_SHARED_NOISE = 0.02


@dataclass(frozen=True)
class Prior:
    """A member before it has seen how grade and readings go together."""

    name: str
    view: View
    grades: GradeScale
    kernel: Kernel
    schedule: Schedule
    robust: bool = False
    noise_shapes: View | None = None  # from the view's columns; even noise if None

    def shapes(self, Z: Floats) -> Floats:
        return self.noise_shapes(Z) if self.noise_shapes else np.ones((len(Z), 1))


@dataclass(frozen=True)
class FittedMember:
    name: str
    view: View
    grades: GradeScale
    kernel: Kernel
    centres: Floats
    weights: Floats
    held_out: Floats

    def predict(self, X: Floats) -> Floats:
        return self.grades.inverse(self.kernel(self.view(X), self.centres) @ self.weights)


@dataclass(frozen=True)
class Member:
    prior: Prior
    kernel: Kernel
    noise: Noise

    @classmethod
    def learn(cls, prior: Prior, X: Floats, y: Floats, groups: Indices) -> Self:
        """Learn the variances from a few hundred rows, of which no two share an assay."""
        Z = prior.view(X)
        shapes = prior.shapes(Z)
        variances = np.full(shapes.shape[1], FIRST_NOISE / shapes.shape[1])
        shared = FIRST_SHARED_NOISE if len(np.unique(groups)) < len(groups) else 0.0
        noise = Noise(shapes, variances, shared, prior.robust)
        return cls(prior, *learn(prior.kernel, noise, Z, prior.grades(y), groups, prior.schedule))

    def fit(
        self, X: Floats, y: Floats, groups: Indices, repeats: Floats, centres: Indices | None = None
    ) -> FittedMember:
        """Fit to every row: exactly, or at low rank through the rows `centres`."""
        prior = self.prior
        Z = prior.view(X)
        noise = replace(self.noise, shapes=prior.shapes(Z))
        problem = (self.kernel, noise, Z, prior.grades(y), groups, repeats)
        if centres is None:
            fit = posterior.exact(*problem)
        else:
            fit = posterior.low_rank(*problem, Z[centres])
        held_out = prior.grades.inverse(fit.held_out)
        return FittedMember(
            prior.name, prior.view, prior.grades, self.kernel, fit.centres, fit.weights, held_out
        )
