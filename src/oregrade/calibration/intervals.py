"""Conformal 90% intervals, from held-out errors."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
from scipy.special import stdtrit

from oregrade.models.graph import Tensor
from oregrade.runtime.manifest import COVERAGE, FEWEST_FOR_CONFORMAL
from oregrade.samples import Floats

GROWTHS = ((1, 0), (1, 0.5), (1, 1), (0.1, 0.5), (0.1, 1))  # (offset / mean assay, power)
EVIDENCE = 1.0  # the log likelihood that a shape must gain, to be more than chance
FADING = 6.0  # and that must speak against fading: too few faint samples can show it, as a rule


@dataclass(frozen=True)
class Interval:
    """Half-width = size (|grade| + offset)^power max(distance, knee), and faintness if fading."""

    size: float
    offset: float
    power: float
    knee: float  # at 1, only readings outside the domain get a wider interval
    fades: bool = False  # whether errors grow as a photograph's colour fades

    @classmethod
    def fit(
        cls, grade: Floats, distance: Floats, assay: Floats, samples: int, faint: Floats | float = 1
    ) -> Self:
        errors = np.abs(grade - assay)
        usual = float(np.abs(assay).mean()) or 1.0
        knees = (1.0, float(np.clip(np.median(distance), 0.2, 1)))
        growths = GROWTHS if assay.min() >= 0 else GROWTHS[:1]

        def cost(shape: Self) -> float:
            widths = shape(grade, distance, faint)
            laplace = np.log(np.mean(errors / widths) + 1e-300) + np.mean(np.log(widths))
            prior = EVIDENCE * ((shape.power > 0) + (shape.knee < 1)) - FADING * shape.fades
            return samples * laplace + prior

        shapes = [cls(1, share * usual, power, knee) for share, power in growths for knee in knees]
        if np.max(faint) > 1:
            shapes += [replace(shape, fades=True) for shape in shapes]
        shape = min(shapes, key=cost)
        scores = errors / shape(grade, distance, faint)
        if samples < FEWEST_FOR_CONFORMAL:
            normal = stdtrit(samples, (1 + COVERAGE) / 2) * np.sqrt(np.mean(scores**2))
            return replace(shape, size=float(max(normal, scores.max())))
        level = ceil(COVERAGE * (samples + 1) - 1e-9) / samples
        return replace(shape, size=float(np.quantile(scores, level, method="inverted_cdf")))

    def __call__(self, grade: Floats, distance: Floats, faint: Floats | float = 1) -> Floats:
        return (
            self.size
            * (np.abs(grade) + self.offset) ** self.power
            * np.maximum(distance, self.knee)
            * (faint if self.fades else 1)
        )

    def to_graph(self, grade: Tensor, distance: Tensor, faint: Tensor | float = 1) -> Tensor:
        half = distance.op("Max", self.knee) * self.size
        half = half * faint if self.fades else half
        return half * (grade.op("Abs") + self.offset).op("Pow", self.power) if self.power else half
