"""The policy that keeps one stream's calibration right, told of one event at a time.

It reads no clock and no file, so the same events always give the same grades.
"""

import math
from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from oregrade.monitoring import correction, retraining
from oregrade.monitoring.alarms import Alarm, Kind, review, what_to_check
from oregrade.monitoring.charts import ACCURACY_ASSAYS, Chart, accuracy
from oregrade.monitoring.inputs import Band, drift_message
from oregrade.monitoring.versions import Entry, Version, lead_of, times_of, values_of
from oregrade.samples import Floats

MEMORY = 300  # the latest assays, from which the gain, the weight and the bias come
REVIEW = 10  # assays between one choice of the gain and the next


@dataclass(frozen=True)
class Decision:
    time: float
    promoted: bool
    assays: int
    live_error: float  # mean absolute, in shadow
    challenger_error: float


class Keeper:
    def __init__(
        self, fit: retraining.Fit, names: Sequence[str], past: Sequence[Entry], now: float
    ) -> None:
        """`past` is in the order of reporting, and all of it trains the first calibration."""
        self.fit, self.names = fit, names
        self.ledger: list[Entry] = []  # the standing results, in the order of sampling
        self.by_sample: dict[str, Entry] = {}
        for entry in past:
            self._enter(entry)
        self.days: list[tuple[float, Floats]] = []
        self.band: Band | None = None
        self.standing: frozenset[Kind] = frozenset()
        self.decisions: list[Decision] = []
        self.challenger: Version | None = None
        self.chart, self.heard = Chart(), 0
        self.live = self._train(self._paired(retraining.MOST_ASSAYS), now)
        self._choose()
        self._update()

    def grade(self, readings: Floats) -> tuple[Floats, Floats]:
        """The sensor's corrected grades, and the grades to publish."""
        trained = self.live.trained
        corrected = np.maximum(trained.model.predict(readings) + self.live.bias, trained.floor)
        return corrected, self.expected + self.sensor_weight * (corrected - self.expected)

    def hear_assay(self, entry: Entry) -> list[Alarm]:
        """Take a new, late, amended or withdrawn result, at the time `entry.pair.known`."""
        sample, now = entry.sample, entry.pair.known
        in_order = self._enter(entry)
        alarms = []
        if len(entry.readings):
            self.heard += 1
            for version in filter(None, (self.live, self.challenger)):
                if sample in version.unseen or sample not in version.raw:
                    version.raw[sample] = version.trained.model.predict(entry.readings).mean()
                    version.unseen.add(sample)
        if len(entry.readings) or not in_order:
            self._chart(entry if in_order else None)
            alarms = self._check(now)
            self._retrain(now)
            if alarms or not in_order or self.heard % REVIEW == 0:
                self._choose()
        self._update()
        return alarms

    def hear_day(self, now: float, medians: Floats) -> list[Alarm]:
        """Take the median of each input over the day that has just ended."""
        self.days.append((now, medians))
        if now <= self.live.born:
            return []
        if self.band is None:
            since = min(self.by_sample[s].pair.time for s in self.live.raw if s in self.by_sample)
            days = [day for end, day in self.days if since < end <= self.live.born]
            self.band = Band.fit(np.reshape(days, (-1, len(medians))))
        levels = self.band.levels(medians)
        self.standing, raised = review(self.standing, {"input drift": np.abs(levels).max()})
        return [Alarm(now, kind, drift_message(levels, self.names)) for kind in raised]

    def _enter(self, entry: Entry) -> bool:
        """Whether the result is new, and of the latest sample."""
        assay = entry.pair.assay
        if earlier := self.by_sample.pop(assay.sample, None):
            self.ledger = [other for other in self.ledger if other is not earlier]
        if assay.fault or math.isnan(assay.value):
            return earlier is None
        self.by_sample[assay.sample] = entry
        insort(self.ledger, entry, key=lambda other: other.pair.time)
        return earlier is None and self.ledger[-1] is entry

    def _paired(self, most: int) -> list[Entry]:
        return [*islice((e for e in reversed(self.ledger) if len(e.readings)), most)][::-1]

    def _later(self, version: Version) -> list[Entry]:
        return [e for e in self.ledger[-MEMORY:] if e.sample in version.unseen]

    def _train(self, entries: Sequence[Entry], now: float) -> Version:
        X = np.array([entry.readings.mean(axis=0) for entry in entries])
        trained = retraining.train(self.fit, X, values_of(entries), times_of(entries))
        self.last_training = (self.heard, now)
        samples = [entry.sample for entry in entries]
        return Version(trained, now, dict(zip(samples, trained.held_out, strict=True)))

    def _choose(self) -> None:
        """Choose the gain, the forecast and the sensor's weight on what has been heard."""
        recent, live = self.ledger[-retraining.MOST_ASSAYS :], self.live
        assays, lead = values_of(recent), lead_of(recent)
        self.forecast = correction.Forecast.fit(assays, lead)
        missed = assays - self.forecast.track(assays)[lead]
        graded = [k for k, e in enumerate(recent) if e.sample in live.raw][-MEMORY:]
        self.sensor_weight = 1.0
        if len(graded) > 1:
            errors = live.tune([recent[k] for k in graded])
            error = live.trained.limits.error
            self.sensor_weight = correction.choose_sensor_weight(errors, missed[graded], error)

    def _update(self) -> None:
        """The bias is worked out afresh, so that a late or amended result takes its place."""
        live, assays = self.live, values_of(self.ledger[-MEMORY:])
        residuals = live.residuals(self._later(live)).tolist() if live.gain else []
        live.bias = correction.bias_track(residuals, live.gain, live.trained.limits.error)[-1]
        self.expected = float(self.forecast.track(assays)[-1])
        self.last_assay = float(assays[-1]) if len(assays) else self.expected

    def _chart(self, newest: Entry | None) -> None:
        """Add the newest result, or with None draw the charts again."""
        chart, entries = (self.chart, [newest]) if newest else (Chart(), self._later(self.live))
        for residual in self.live.residuals(entries).tolist():
            chart = chart.after(residual, self.live.trained.limits)
        self.chart = chart

    def _check(self, now: float) -> list[Alarm]:
        live, limits = self.live, self.live.trained.limits
        levels = self.chart.levels(limits)
        found = {
            kind: f"Assays are running {'above' if level > 0 else 'below'} the uncorrected sensor."
            for kind, level in levels.items()
        }
        levels["bias cap"] = live.bias / (correction.CAP * limits.error)
        found["bias cap"] = f"The bias correction has reached its cap of {live.bias:+.3g}."
        latest = [e for e in self._paired(ACCURACY_ASSAYS) if e.sample in live.unseen]
        if len(latest) == ACCURACY_ASSAYS and limits.accuracy:
            reached = accuracy(live.residuals(latest), values_of(latest))
            usual, lowest = limits.accuracy
            levels["accuracy"] = max(usual - reached, 0) / (usual - lowest)
            found["accuracy"] = (
                f"Uncorrected accuracy over {ACCURACY_ASSAYS} assays is {reached:.1%}, under the "
                f"limit of {lowest:.1%}."
            )
        self.standing, raised = review(self.standing, levels)
        advice = what_to_check("input drift" in self.standing)
        return [Alarm(now, kind, f"{found[kind]} {advice}") for kind in raised]

    def _retrain(self, now: float) -> None:
        if self.challenger:
            return self._judge(self.challenger, now)
        heard, then = self.last_training
        if retraining.is_due(self.standing, self.heard - heard, now - then):
            entries = self._paired(retraining.MOST_ASSAYS)
            entries = entries[-retraining.training_count(times_of(entries)) :]
            if len(entries) >= retraining.FEWEST_ASSAYS and np.ptp(values_of(entries)) > 0:
                self.challenger = self._train(entries, now)
                self.challenger.tune(entries)

    def _judge(self, challenger: Version, now: float) -> None:
        shadow = [e for e in self._later(challenger) if e.sample in self.live.unseen]
        if not retraining.has_shadowed(len(shadow), now - challenger.born):
            return
        live, rival = (v.errors(self._later(v), shadow) for v in (self.live, challenger))
        promoted = retraining.goes_live(live, rival)
        errors = (float(np.abs(errors).mean()) for errors in (live, rival))
        self.decisions.append(Decision(now, promoted, len(shadow), *errors))
        self.challenger = None
        if promoted:
            self.live, self.band, self.standing = challenger, None, frozenset()
            self._chart(None)
            self._choose()
