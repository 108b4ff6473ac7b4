import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from oregrade.readers.instruments.axis import resample

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_interpolation_agrees_with_numpy(seed):
    random = np.random.default_rng(seed)
    axis, values = np.cumsum(random.uniform(0.5, 2, 30)), random.normal(size=(3, 30))
    new_axis = np.linspace(-5, 60, 47)
    expected = [np.interp(new_axis, axis, row, left=np.nan, right=np.nan) for row in values]
    assert_allclose(resample(values, axis, new_axis, counts=False), expected, atol=1e-12)


@given(seeds, st.floats(0.3, 3), st.floats(0, 1))
def test_counts_are_conserved_and_never_negative(seed, gain, offset):
    values = np.pad(np.random.default_rng(seed).poisson(50.0, (3, 40)), ((0, 0), (5, 5)))
    moved = resample(values, np.arange(50.0), np.arange(offset - 9, 60, gain), counts=True)
    assert_allclose(np.nansum(moved, axis=1), values.sum(axis=1))
    assert np.nanmin(moved) >= 0


def test_a_peak_matches_the_one_that_the_new_channels_would_have_counted():
    def counted(axis):
        half = (axis[1] - axis[0]) / 2
        return norm.cdf(axis + half, 6.4, 0.06) - norm.cdf(axis - half, 6.4, 0.06)

    axis, new_axis = np.arange(5, 8, 0.005), np.arange(5.513, 7.5, 0.0203)
    assert_allclose(resample(counted(axis), axis, new_axis, True), counted(new_axis), atol=1e-4)


def test_a_missing_value_spoils_only_the_channels_that_draw_on_it():
    axis, values = np.arange(5.0), np.array([[1, 2, np.nan, 4, 5]])
    for counts in (False, True):
        assert_array_equal(resample(values, axis, axis, counts), values)
        shifted = resample(values, axis, axis[:-1] + 0.5, counts)
        assert_array_equal(shifted, [[1.5, np.nan, np.nan, 4.5]])


def test_an_end_that_differs_by_rounding_is_still_covered():
    moved = resample(np.array([1.0, 3.0]), np.array([1.0, 2.0]), np.array([0.99999, 2.1]), False)
    assert_array_equal(moved, [1, np.nan])
