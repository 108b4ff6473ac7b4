"""What calibrating needs to know of a sensor. Everything after this is the same for all."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oregrade.calibration.domain import Box, Distance
from oregrade.calibration.recipes import Layout
from oregrade.runtime.manifest import Target
from oregrade.samples import Floats, Indices


class Sensing(Protocol):
    names: list[str]  # of the columns of `features`
    features: Floats  # a row for every reading
    faults: NDArray[np.object_]  # why a reading is unusable, or ""
    notes: list[str]

    def features_learnt_from(self, rows: Indices) -> Floats:
        """`features`, with whatever they take from other rows taken from `rows` alone."""

    def layout(self, target: str) -> Layout: ...

    def fit_domain(self, X: Floats, seed: int) -> Distance: ...

    def fit_box(self, X: Floats, y: Floats) -> Box: ...

    def nudges(self, X: Floats) -> dict[str, Floats]:
        """By name, one standard deviation's change of an input or a band."""

    def manifest_fields(self, targets: Sequence[Target], views: Sequence[Any]) -> dict[str, Any]:
        """How prediction is to repeat this preparation."""
