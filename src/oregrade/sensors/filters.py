"""Spectral preprocessing. A filter takes (rows, channels), and treats each row by itself."""

from collections.abc import Sequence
from functools import cache
from math import factorial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from oregrade.errors import InputError, suggestion
from oregrade.samples import Floats

DARKEST = 1e-3  # a reflectance below this is noise
STEP_EVIDENCE = 3.0  # a join's jumps, in multiples of its neighbours'
MOST_JOINS = 4
TINY = 1e-300
SMOOTHERS = ("smooth", "d1", "d2")
WIDEST = 999
LEARNING_ROWS = 500
CHUNK = 256  # rows at a time, which keeps a chain's intermediates small


class _Filter(BaseModel):
    model_config = ConfigDict(frozen=True)

    def fitted(self, values: Floats, axis: Floats) -> Self:
        """With whatever it learns from training spectra."""
        return self


class Steps(_Filter):
    """Shifts each detector to meet the one before it."""

    kind: Literal["steps"] = "steps"
    joins: tuple[int, ...] = ()  # the first channel of each later detector

    def fitted(self, values: Floats, axis: Floats) -> Self:
        """A join jumps far more than the channels around it, in most spectra."""
        reach = 8
        if values.shape[1] < 4 * reach:
            return self
        jumps = np.median(np.abs(_jumps(values)), axis=0)
        around = np.lib.stride_tricks.sliding_window_view(jumps, 2 * reach + 1)
        # A jump shows at half its size in the channel on each side, so those are no yardstick.
        others = np.delete(around, [reach - 1, reach, reach + 1], axis=1).max(axis=1)
        evidence = around[:, reach] / (others + 1e-9 * np.abs(values).mean() + TINY)
        peaks = np.flatnonzero((evidence > STEP_EVIDENCE) & (around.argmax(axis=1) == reach))
        strongest = peaks[np.argsort(-evidence[peaks])[:MOST_JOINS]]
        return self.model_copy(update={"joins": tuple(sorted((strongest + reach + 2).tolist()))})

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        values = values.copy()
        for join in self.joins:
            values[:, join:] -= _jumps(values[:, join - 2 : join + 2])
        return values


def _jumps(values: Floats) -> Floats:
    """Each rise between channels, less the mean of the rises before and after it."""
    rises = np.diff(values, axis=1)
    return rises[:, 1:-1] - (rises[:, :-2] + rises[:, 2:]) / 2


class Absorbance(_Filter):
    """log10(1 / reflectance)."""

    kind: Literal["absorbance"] = "absorbance"

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        return -np.log10(np.maximum(values, DARKEST))


class SNV(_Filter):
    """Standard normal variate: each spectrum less its mean, over its standard deviation."""

    kind: Literal["snv"] = "snv"

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        centred = values - values.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred) / values.shape[1] + TINY)[:, None]
        return centred


class MSC(_Filter):
    """Multiplicative scatter correction: undoes each spectrum's line on the training mean."""

    kind: Literal["msc"] = "msc"
    reference: tuple[float, ...] = ()

    def fitted(self, values: Floats, axis: Floats) -> Self:
        return self.model_copy(update={"reference": tuple(values.mean(axis=0).tolist())})

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        reference = np.array(self.reference)
        shape = reference - reference.mean()
        centred = values - values.mean(axis=1, keepdims=True)
        slope = centred @ shape / (shape @ shape + TINY)
        return centred / np.where(slope == 0, 1, slope)[:, None] + reference.mean()


class SavitzkyGolay(_Filter):
    """A local parabola's value or derivative, by channel. Half a window is lost at each end."""

    kind: Literal["savitzky-golay"] = "savitzky-golay"
    derivative: int = Field(ge=0, le=2)
    window: int = Field(ge=3, le=WIDEST)

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        # One pass over all rows end to end; what straddles two rows is then cut away.
        weights = _parabola_weights(self.derivative, self.window)
        flat = np.correlate(np.append(values, weights[1:]), weights, "valid")
        return flat.reshape(values.shape)[:, : values.shape[1] - self.window + 1]


@cache
def _parabola_weights(derivative: int, window: int) -> Floats:
    offsets = np.arange(window) - window // 2
    return np.linalg.pinv(np.vander(offsets, 3, increasing=True))[derivative] * factorial(
        derivative
    )


class Continuum(_Filter):
    """Each spectrum over its upper convex hull."""

    kind: Literal["continuum"] = "continuum"

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        from scipy.optimize import isotonic_regression

        # The hull's slopes are the closest falling sequence to the spectrum's own.
        widths = np.diff(axis)
        hull = np.repeat(values[:, :1], values.shape[1], axis=1)
        for row, slopes in zip(hull, np.diff(values, axis=1) / widths, strict=True):
            falling = isotonic_regression(slopes, weights=widths, increasing=False).x
            row[1:] += np.cumsum(falling * widths)
        return values / np.maximum(hull, DARKEST)


class Bins(_Filter):
    """The means of `count` runs of neighbouring channels."""

    kind: Literal["bins"] = "bins"
    count: int = Field(ge=1)

    def __call__(self, values: Floats, axis: Floats) -> Floats:
        edges = np.arange(self.count + 1) * values.shape[1] // self.count
        return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


Filter = Annotated[
    Steps | Absorbance | SNV | MSC | SavitzkyGolay | Continuum | Bins, Field(discriminator="kind")
]
Chain = tuple[Filter, ...]


def apply(chain: Sequence[Filter], values: Floats, axis: Floats) -> Floats:
    if chain and len(values) > CHUNK:
        starts = range(0, len(values), CHUNK)
        return np.vstack([apply(chain, values[at : at + CHUNK], axis) for at in starts])
    for step in chain:
        values, axis = step(values, axis), _axis_after(step, axis)
    return values


def fit(chain: Sequence[Filter], values: Floats, axis: Floats) -> Chain:
    """The chain with what its filters learn from training spectra."""
    values = values[:: len(values) // LEARNING_ROWS + 1]
    fitted = []
    for index, step in enumerate(chain):
        fitted.append(step.fitted(values, axis))
        if any(isinstance(later, Steps | MSC) for later in chain[index + 1 :]):
            values, axis = fitted[-1](values, axis), _axis_after(step, axis)
    return tuple(fitted)


def width(chain: Sequence[Filter], channels: int) -> int:
    """How many columns the chain leaves."""
    for step in chain:
        if isinstance(step, SavitzkyGolay):
            channels -= step.window - 1
        elif isinstance(step, Bins):
            channels = step.count
    return channels


def _axis_after(step: Filter, axis: Floats) -> Floats:
    lost = step.window // 2 if isinstance(step, SavitzkyGolay) else 0
    return axis[lost : len(axis) - lost]


def describe(chain: Sequence[Filter]) -> str:
    """The chain as `--preprocess` would give it."""
    names = [
        f"{SMOOTHERS[step.derivative]}:{step.window}"
        if isinstance(step, SavitzkyGolay)
        else step.kind
        for step in chain
        if not isinstance(step, Bins)
    ]
    return ",".join(names) or "none"


def parse(text: str, channels: int) -> Chain:
    """The chain that `--preprocess` names, such as `absorbance,d1:11,snv`."""
    plain: dict[str, Filter] = {
        step.kind: step for step in (Steps(), Absorbance(), SNV(), MSC(), Continuum())
    }
    chain: list[Filter] = []
    for word in text.lower().replace(",", " ").split():
        name, colon, size = word.partition(":")
        if name in SMOOTHERS:
            window = int(size) if size.isdecimal() else 0 if colon else usual_window(channels, name)
            if window % 2 == 0 or not 3 <= window <= min(channels - 2, WIDEST):
                raise InputError(
                    f"--preprocess {word}: the window is an odd number of channels, from 3 to "
                    f"{min(channels - 2, WIDEST)}."
                )
            chain.append(SavitzkyGolay(derivative=SMOOTHERS.index(name), window=window))
            channels -= window - 1
        elif word in plain:
            chain.append(plain[word])
        elif word != "none":
            choices = [*plain, *SMOOTHERS, "none"]
            raise InputError(f"--preprocess has no step '{word}'. {suggestion(word, choices)}")
    return tuple(chain)


def usual_window(channels: int, smoother: str) -> int:
    """A second derivative needs more smoothing."""
    return min(2 * max(round(channels / (40 if smoother == "d2" else 160)), 2) + 1, WIDEST)
