import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from oregrade.monitoring.correction import (
    CAP,
    SURPRISE,
    Forecast,
    bias_track,
    choose_gain,
    choose_sensor_weight,
    usual_lead,
)

NOISE = np.random.default_rng(0).standard_normal((2, 4000))
LEAD = np.arange(4000)


def test_within_its_guards_the_bias_is_an_exponential_average():
    expected = lfilter([0.3], [1, -0.7], NOISE[0])
    np.testing.assert_allclose(bias_track(NOISE[0], 0.3, error=10)[1:], expected)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=40), st.floats(0, 1))
def test_no_assay_moves_the_bias_far(residuals, gain):
    track = np.array(bias_track(residuals, gain, error=2))
    assert np.abs(np.diff(track)).max() <= gain * SURPRISE * 2 + 1e-9
    assert np.abs(track).max() <= CAP * 2


def test_the_gain_is_zero_for_noise_and_kalmans_for_a_random_walk():
    assert choose_gain(NOISE[0], LEAD, 1) == 0
    # Steps of variance g^2 / (1 - g) beside unit noise make g the best gain.
    wandering = NOISE[0] + np.cumsum(NOISE[1]) * np.sqrt(0.3**2 / 0.7)
    assert choose_gain(wandering, LEAD, 100) == 0.3


@pytest.mark.parametrize(("sensor_error", "weight"), [(0.05, 1), (1, 0.5), (2, 0.2)])
def test_the_sensor_is_weighted_by_inverse_variance(sensor_error, weight):
    assert choose_sensor_weight(sensor_error * NOISE[0], NOISE[1], 1) == pytest.approx(weight)


def test_the_forecast_nears_the_best_possible_for_an_autoregression():
    assays = 5 + lfilter([0.6], [1, -0.8], NOISE[0])
    lead = usual_lead(LEAD * 1.0, delay=2)
    errors = assays - Forecast.fit(assays, lead).track(assays)[lead]
    assert errors.std() == pytest.approx(np.sqrt(1 - 0.8**4), rel=0.04)


def test_the_forecast_doubts_one_wild_assay_and_believes_two():
    forecast = Forecast.fit(5 + lfilter([0.6], [1, -0.8], NOISE[0]), LEAD)
    once, twice = forecast.track(np.array([5.0, 50, 50]))[2:]
    assert once < 12 < 35 < twice
