"""Control charts of the residual before correction, with limits for a stated false-alarm rate.

Residuals are whitened by their lag-one autocorrelation. The limits allow for the mean, spread
and autocorrelation all having been estimated, which matters greatly with 60 assays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import exprel, ndtri, owens_t, stdtrit

from oregrade.monitoring.alarms import Kind, allowance
from oregrade.samples import Floats

EWMA_WEIGHT = 0.2
SHIFT = 2.0  # standard errors: the bias that the CUSUM is quickest to find
LEAST_SLACK = 0.5
WILD = 4.0  # standard deviations: one assay counts for no more, so one slip raises no alarm
MOST_CORRELATION = 0.9
ACCURACY, ACCURACY_ASSAYS = 0.95, 20
_QUANTILES = ndtri((np.arange(60) + 0.5) / 60)
_EWMA_SPREAD = math.sqrt(EWMA_WEIGHT / (2 - EWMA_WEIGHT))


@dataclass(frozen=True)
class Limits:
    error: float  # the standard error of a healthy calibration
    correlation: float
    slack: float
    cusum: float
    ewma: float
    accuracy: tuple[float, float] | None  # as validated, and the limit; None if it never met 95%

    @classmethod
    def fit(cls, residuals: Floats, assays: Floats, assays_a_year: float) -> Self:
        """From held-out residuals of a healthy period, in the order of sampling."""
        count = len(residuals)
        error = max(float(np.sqrt(np.mean(residuals**2))), 1e-9 * float(np.abs(assays).max()))
        correlation = persistence(residuals)
        slack = max(SHIFT / 2 * math.sqrt((1 - correlation) / (1 + correlation)), LEAST_SLACK)
        # What the whitened residuals' mean and long-run spread may truly be, on a grid.
        doubt = math.sqrt((0.5 + (1 + correlation) / (1 - correlation)) / count)
        spread = np.exp(doubt * _QUANTILES)[:, None]
        mean = spread * _QUANTILES / math.sqrt(count)

        def limit(kind: Kind, rate: Callable[[float], Floats]) -> float:
            allowed = allowance(kind, assays_a_year) / 2  # on each side
            return brentq(lambda at: rate(at).mean() - allowed, 0.1, 1e3, xtol=1e-3)

        return cls(
            error,
            correlation,
            slack,
            limit("cusum", lambda at: cusum_rate((mean - slack) / spread, at / spread)),
            limit("ewma", lambda at: ewma_rate((at - mean) / spread)),
            _accuracies(residuals, assays, correlation, assays_a_year),
        )


@dataclass(frozen=True)
class Chart:
    """Both charts after some assays, in standard deviations of the whitened residual."""

    last: float = 0.0  # the latest residual, in standard errors
    ewma: float = 0.0
    above: float = 0.0  # the CUSUM of assays above the sensor
    below: float = 0.0

    def after(self, residual: float, limits: Limits) -> "Chart":
        expected = limits.correlation * self.last
        spread = math.sqrt(1 - limits.correlation**2)
        news = min(max((residual / limits.error - expected) / spread, -WILD), WILD)
        # The ceiling lets an alarm end soon after its cause does.
        above, below = (
            min(max(total + change - limits.slack, 0), 2 * limits.cusum)
            for total, change in ((self.above, news), (self.below, -news))
        )
        return Chart(
            expected + spread * news, self.ewma + EWMA_WEIGHT * (news - self.ewma), above, below
        )

    def levels(self, limits: Limits) -> dict[Kind, float]:
        """Each chart over its limit, positive where assays are above the sensor."""
        cusum = self.above if self.above >= self.below else -self.below
        return {"cusum": cusum / limits.cusum, "ewma": self.ewma / limits.ewma}


def accuracy(errors: Floats, assays: Floats) -> float:
    """One less the mean relative error. One slip among the assays counts as the next worst."""
    relative = np.sort(np.abs(errors) / np.maximum(np.abs(assays), 1e-300))
    return 1 - float(np.minimum(relative, relative[-2]).mean())


def persistence(values: Floats) -> float:
    """The lag-one autocorrelation, less its small-sample bias, and never negative."""
    centred = values - values.mean()
    found = float(centred[1:] @ centred[:-1] / (centred @ centred or 1))
    return min(max(found + (1 + 3 * found) / len(values), 0.0), MOST_CORRELATION)


def cusum_rate(drift: Floats, limit: Floats) -> Floats:
    """Alarms an assay for steps of this mean and of unit spread, by Siegmund's approximation."""
    reach = limit + 1.166
    exponent = np.minimum(-2 * drift * reach, 500)
    exponent = np.where(np.abs(exponent) < 1e-6, 1e-6, exponent)
    return exponent / (2 * reach**2 * (exprel(exponent) - 1))


def ewma_rate(limit: Floats) -> Floats:
    """How often an EWMA of unit white noise crosses `limit` upwards."""
    return 2 * owens_t(limit / _EWMA_SPREAD, _EWMA_SPREAD)


def _accuracies(
    residuals: Floats, assays: Floats, correlation: float, assays_a_year: float
) -> tuple[float, float] | None:
    """The limit is 95%, or less where this calibration would fall under 95% by chance alone."""
    if assays.min() <= 0 or (usual := accuracy(residuals, assays)) <= ACCURACY:
        return None
    variance = (1 / ACCURACY_ASSAYS + 1 / len(assays)) * (1 + correlation) / (1 - correlation)
    reach = -stdtrit(len(assays) / 3, allowance("accuracy", assays_a_year))
    chance = float(reach * np.std(np.abs(residuals) / assays) * math.sqrt(variance))
    return usual, min(ACCURACY, usual - chance)
