import math
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oregrade import InputError
from oregrade.monitoring.clock import HOUR, duration, to_instants, zone_named
from oregrade.monitoring.pairing import Assay, Timing, pair

TIMES = np.arange(0.0, 1000, 10)
USABLE = np.ones(len(TIMES), dtype=bool)


def paired(start, end=None, lag=0, times=TIMES, usable=USABLE, reported=0):
    assay = Assay("a", 1.0, start, start if end is None else end, reported)
    return pair(assay, times, usable, Timing(lag, spacing=10, tolerance=15))


@pytest.mark.parametrize(("lag", "row"), [(0, 10), (28, 13), (-50, 5)])
def test_a_spot_assay_takes_the_nearest_reading_after_the_lag(lag, row):
    assert paired(101, lag=lag).rows.tolist() == [row]


def test_a_composite_takes_its_window_and_needs_it_covered():
    assert paired(100, 200, lag=20).rows.tolist() == list(range(12, 22))
    burst = np.arange(100.0, 150)
    assert "cover under 75%" in paired(100, 200, times=burst, usable=burst > 0).reason


def test_an_unpaired_assay_says_why():
    assert paired(2000).reason == "no reading within 15 seconds"
    assert "invalid or frozen" in paired(100, usable=~USABLE).reason


@given(
    st.lists(st.integers(0, 120), min_size=1, max_size=30),
    st.integers(0, 100),
    st.sampled_from([0, 30]),
    st.integers(-20, 20),
)
def test_readings_from_when_a_pair_is_known_play_no_part_in_it(times, start, length, lag):
    times = np.sort(np.array(times, dtype=float))
    whole = paired(start, start + length, lag, times, times % 7 > 0)
    early = times[times < whole.known]
    then = paired(start, start + length, lag, early, early % 7 > 0)
    assert (then.rows.tolist(), then.reason) == (whole.rows.tolist(), whole.reason)
    assert then.known == whole.known
    assert bool(whole.reason) != bool(len(whole.rows))


@pytest.mark.parametrize("zone", ["Europe/Stockholm", "America/Santiago", "Australia/Lord_Howe"])
def test_a_log_is_followed_through_a_year_of_clock_changes(zone):
    instants = 1_735_689_600 + np.arange(365 * 48) * HOUR / 2
    clock = [datetime.fromtimestamp(t, ZoneInfo(zone)).replace(tzinfo=None) for t in instants]
    found = to_instants(np.array(clock, "datetime64[us]"), zone, logged=True)
    np.testing.assert_array_equal(found, instants)


def test_a_lone_time_in_a_clock_change_is_not_guessed():
    clock = np.array(["2025-03-30T02:30", "2025-10-26T02:30", "2025-10-26T04:00"], "datetime64[us]")
    found = to_instants(clock, zone_named("europe/stockholm"))
    assert [math.isnan(time) for time in found] == [True, True, False]


def test_durations():
    texts = ("2h", "1h30m", "30 days", "0", "1.5 Hours", "-20min")
    assert [duration(t, "--lag", signed=True) for t in texts] == [
        7200,
        5400,
        2592000,
        0,
        5400,
        -1200,
    ]
    for text in ("2", "", "1 month", "-2h", "1,5h", "99999w"):
        with pytest.raises(InputError, match="--warm-up"):
            duration(text, "--warm-up")
