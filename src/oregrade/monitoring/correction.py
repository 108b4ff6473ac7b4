"""The bias update, the forecast from assays alone, and how far to trust each.

Arrays are one stream's assays in the order of sampling. `lead[i]` is how many of them had been
reported when the ore of assay `i` was graded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.signal import lfilter

from oregrade.samples import Floats, Indices, Mask

GAINS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
SENSOR_WEIGHTS = np.linspace(1, 0, 11)
SURPRISE = 3.0  # standard errors: an assay counts as no further off than this
CAP = 8.0  # standard errors: past this a calibration needs replacing, not correcting
EVIDENCE = 2.0  # standard errors by which an option must beat doing nothing
GROSS = 6.0  # robust standard deviations
SMOOTHINGS = (1.0, 0.3, 0.05)  # the last assay, and a quick and a slow average


def next_bias(bias: float, residual: float, gain: float, error: float) -> float:
    """The bias after one more assay. `residual` is the assay less the uncorrected grade."""
    step = gain * min(max(residual - bias, -SURPRISE * error), SURPRISE * error)
    return min(max(bias + step, -CAP * error), CAP * error)


def bias_track(residuals: Sequence[float], gain: float, error: float) -> list[float]:
    """The bias after none, one, two and so on of the assays."""
    track = [0.0]
    for residual in residuals:
        track.append(next_bias(track[-1], residual, gain, error))
    return track


def corrected_errors(residuals: Floats, lead: Indices, gain: float, error: float) -> Floats:
    """What would have been left of each residual, with the bias known at its time."""
    return residuals - np.array(bias_track(residuals.tolist(), gain, error))[lead]


def choose_gain(residuals: Floats, lead: Indices, error: float) -> float:
    """Zero unless a gain has clearly helped, since an update adds the laboratory's noise."""
    errors = np.array([corrected_errors(residuals, lead, gain, error) for gain in GAINS])
    return GAINS[_first_unless_beaten(errors, CAP * error)]


def choose_sensor_weight(sensor_errors: Floats, forecast_errors: Floats, error: float) -> float:
    """The corrected sensor's share of the grade: all, unless the forecast has clearly helped."""
    errors = forecast_errors + np.outer(SENSOR_WEIGHTS, sensor_errors - forecast_errors)
    return float(SENSOR_WEIGHTS[_first_unless_beaten(errors, CAP * error)])


def _first_unless_beaten(errors: Floats, gross: float) -> int:
    """The row with the least squared error, if it beats the first by more than chance would."""
    # An assay that every option misses by far is a slip, and tells them apart only by luck.
    fair = np.abs(errors).min(axis=0) < gross
    losses = errors[:, fair if fair.any() else ~fair] ** 2
    best = int(losses.sum(axis=1).argmin())
    saved = losses[0] - losses[best]
    return best if saved.mean() > EVIDENCE * saved.std() / np.sqrt(len(saved)) else 0


def usual_lead(times: Floats, delay: float) -> Indices:
    return np.minimum(np.searchsorted(times + delay, times, "right"), np.arange(len(times)))


@dataclass(frozen=True)
class Forecast:
    """The grade to expect with no sensor: the mean, drawn towards recent assays."""

    mean: float
    weights: Floats  # one for each of SMOOTHINGS
    usual: tuple[float, float]  # the range outside which a lone assay is doubted

    @classmethod
    def fit(cls, assays: Floats, lead: Indices) -> Self:
        usual = usual_range(assays)
        tamed = _tamed(assays, usual)
        mean = float(tamed.mean())
        weights = nnls(_averages(tamed - mean)[lead], tamed - mean)[0]
        return cls(mean, weights / max(weights.sum(), 1), usual)

    def track(self, assays: Floats) -> Floats:
        """The forecast after none, one, two and so on of the assays."""
        return self.mean + _averages(_tamed(assays, self.usual) - self.mean) @ self.weights


def usual_range(values: Floats) -> tuple[float, float]:
    """Past this, a value is grossly out of line with nine tenths of the others."""
    middle = float(np.median(values))
    reach = GROSS * float(np.quantile(np.abs(values - middle), 0.9)) / 1.645
    return middle - reach, middle + reach


def is_gross(values: Floats) -> Mask:
    low, high = usual_range(values)
    return (values < low) | (values > high)


def _tamed(assays: Floats, usual: tuple[float, float]) -> Floats:
    """A gross assay is believed only as far as the one before it bears it out."""
    before = np.append(np.mean(usual), assays[:-1])[: len(assays)]
    return np.clip(assays, np.minimum(before, usual[0]), np.maximum(before, usual[1]))


def _averages(values: Floats) -> Floats:
    padded = np.append(0.0, values)
    return np.column_stack([lfilter([share], [1, share - 1], padded) for share in SMOOTHINGS])
