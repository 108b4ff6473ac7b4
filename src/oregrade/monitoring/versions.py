"""Assays with their readings, and how one calibration has done on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from oregrade.monitoring.correction import choose_gain, corrected_errors, usual_lead
from oregrade.monitoring.pairing import Pair
from oregrade.monitoring.retraining import Trained
from oregrade.samples import Floats, Indices


@dataclass(frozen=True)
class Entry:
    pair: Pair
    readings: Floats  # (rows, inputs), with no rows if it is unpaired

    @property
    def sample(self) -> str:
        return self.pair.assay.sample


@dataclass
class Version:
    """One calibration, and what has been learnt of it since."""

    trained: Trained
    born: float
    raw: dict[str, float]  # by sample, the uncorrected grade: held out, or else later
    unseen: set[str] = field(default_factory=set)  # the samples that came after the training
    gain: float = 0.0
    bias: float = 0.0

    def residuals(self, entries: Sequence[Entry]) -> Floats:
        return np.array([entry.pair.assay.value - self.raw[entry.sample] for entry in entries])

    def tune(self, entries: Sequence[Entry]) -> Floats:
        """Set the gain, and return the errors that it leaves."""
        residuals, lead = self.residuals(entries), lead_of(entries)
        self.gain = choose_gain(residuals, lead, self.trained.limits.error)
        return corrected_errors(residuals, lead, self.gain, self.trained.limits.error)

    def errors(self, entries: Sequence[Entry], wanted: Sequence[Entry]) -> Floats:
        """The corrected errors on `wanted`, with the bias run through all the `entries`."""
        error, samples = self.trained.limits.error, {entry.sample for entry in wanted}
        errors = corrected_errors(self.residuals(entries), lead_of(entries), self.gain, error)
        return errors[[entry.sample in samples for entry in entries]]


def values_of(entries: Sequence[Entry]) -> Floats:
    return np.array([entry.pair.assay.value for entry in entries])


def times_of(entries: Sequence[Entry]) -> Floats:
    return np.array([entry.pair.time for entry in entries])


def lead_of(entries: Sequence[Entry]) -> Indices:
    delay = float(np.median([entry.pair.known - entry.pair.time for entry in entries]))
    return usual_lead(times_of(entries), delay)
