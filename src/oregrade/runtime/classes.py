"""Grade classes, such as the flowsheets that a magnetic share calls for."""

from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from oregrade.errors import InputError
from oregrade.samples import Floats


class Classes(BaseModel):
    """Rising limits, with a name below, between and above them. A limit is in the class above."""

    model_config = ConfigDict(frozen=True)

    names: tuple[str, ...]
    limits: tuple[float, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """From names and limits in turn, as in `low,10,medium,20,high`."""
        parts = [part.strip() for part in text.split(",")]
        try:
            limits = tuple(map(float, parts[1::2]))
        except ValueError:
            limits = ()
        names = tuple(parts[::2])
        rising = all(low < high for low, high in pairwise((-np.inf, *limits, np.inf)))
        if not (limits and rising and all(names) and len(set(names)) == len(limits) + 1):
            raise InputError(
                f"Cannot read the classes '{text}'. Give different names and rising limits in "
                "turn, as in low,10,medium,20,high."
            )
        return cls(names=names, limits=limits)

    def index(self, grades: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.limits, grades, side="right")
