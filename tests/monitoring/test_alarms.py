import numpy as np
import pytest
from scipy.signal import lfilter

from oregrade.monitoring.alarms import review
from oregrade.monitoring.charts import Chart, Limits, cusum_rate, ewma_rate
from oregrade.monitoring.inputs import Band, Habits, repeats, stale_alarm, stuck

NOISE = np.random.default_rng(1).standard_normal(400_000)


def alarm_count(residuals, limits):
    chart, standing, count = Chart(), frozenset(), 0
    for residual in residuals.tolist():
        chart = chart.after(residual, limits)
        standing, raised = review(standing, chart.levels(limits))
        count += len(raised)
    return count


def limits_of(residuals, grade=100.0):
    return Limits.fit(residuals, np.full(len(residuals), grade), assays_a_year=730)


def test_cusum_run_lengths_are_the_textbooks():
    # Two-sided, with slack 0.5 and limit 5: 465 assays in control, and 10.4 at one sigma.
    assert 0.5 / cusum_rate(np.array(-0.5), np.array(5.0)) == pytest.approx(465, rel=0.02)
    assert 1 / cusum_rate(np.array(0.5), np.array(5.0)) == pytest.approx(10.4, rel=0.02)


def test_ewma_crossings_match_a_count():
    over = lfilter([0.2], [1, -0.8], NOISE) > 0.7
    assert ewma_rate(np.array(0.7)) == pytest.approx(np.mean(over[1:] & ~over[:-1]), rel=0.05)


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_false_alarms_are_near_the_stated_rate_and_a_bias_is_found(correlation):
    series = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], NOISE)
    limits = limits_of(series[:5000])
    assert 0.4 < alarm_count(series[5000:78_000], limits) / 100 < 1.1
    assert alarm_count(series[:30] + 2, limits) == 1


def test_limits_from_few_assays_are_wider_and_one_slip_is_no_alarm():
    few = limits_of(NOISE[:60])
    assert few.cusum > limits_of(NOISE[:5000]).cusum
    assert alarm_count(np.array([0, 0, 500.0, 0, 0, 0]), few) == 0


def test_the_95_per_cent_rule_applies_only_where_validation_met_it():
    assert limits_of(NOISE[:60], grade=60).accuracy[1] == 0.95
    assert limits_of(NOISE[:60], grade=18).accuracy[1] < 0.95
    assert limits_of(NOISE[:60], grade=5).accuracy is None


def test_an_export_that_holds_values_is_not_frozen_until_it_holds_them_longer():
    held = np.repeat(NOISE[:40].reshape(20, 2), 10, axis=0)
    habits = Habits.fit(np.arange(200.0), held)
    assert repeats(held)[:12, 0].tolist() == [*range(10), 0, 1]
    assert not stuck(held, habits)[1].any()
    assert stuck(np.repeat(held[:1], 40, axis=0), habits)[1].tolist() == [False] * 30 + [True] * 10
    assert stale_alarm(10, 12, habits) is None
    assert stale_alarm(10, 50, habits).time == 13


def test_the_band_names_the_input_that_moved():
    band = Band.fit(NOISE[:90].reshape(30, 3))
    assert (np.abs(band.levels(np.array([1.0, -9, 2]))) > 1).tolist() == [False, True, False]
