"""Preprocessing against SciPy and NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial import ConvexHull
from scipy.stats import zscore

from oregrade import InputError
from oregrade.sensors import filters

AXIS = np.cumsum(np.linspace(1, 3, 80))


def spectra(seed, rows=5):
    return 0.5 + np.cumsum(np.random.default_rng(seed).normal(0, 0.01, (rows, 80)), axis=1)


def treated(text, values, learnt_from=None):
    chain = filters.parse(text, 80)
    chain = filters.fit(chain, values if learnt_from is None else learnt_from, AXIS)
    return filters.apply(chain, values, AXIS)


@given(st.integers(0, 99), st.integers(0, 2), st.integers(1, 20))
def test_savitzky_golay_matches_scipy(seed, derivative, half):
    values, window = spectra(seed), 2 * half + 1
    expected = savgol_filter(values, window, 2, derivative)[:, half:-half]
    found = treated(f"{filters.SMOOTHERS[derivative]}:{window}", values)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_snv_absorbance_and_msc_match_their_definitions():
    values, training = spectra(0), spectra(1)
    np.testing.assert_allclose(treated("snv", values), zscore(values, axis=1))
    np.testing.assert_allclose(10 ** -treated("absorbance", values), values)
    slopes, offsets = np.polyfit(training.mean(axis=0), values.T, 1)[:, :, None]
    np.testing.assert_allclose(treated("msc", values, training), (values - offsets) / slopes)


@given(st.integers(0, 999))
def test_the_continuum_is_the_convex_hull(seed):
    [values] = spectra(seed, 1)
    points = np.vstack([np.column_stack([AXIS, values]), [[AXIS[0], -9], [AXIS[-1], -9]]])
    top = np.sort([k for k in ConvexHull(points).vertices if k < 80])
    expected = values / np.interp(AXIS, AXIS[top], values[top])
    np.testing.assert_allclose(treated("continuum", values[None])[0], expected)


def test_detector_steps_are_found_and_levelled_and_smooth_spectra_left_alone():
    rng = np.random.default_rng(0)
    smooth = 0.5 + 0.1 * np.sin(np.arange(80) / 9 + rng.uniform(0, 6, (30, 1)))
    smooth += rng.normal(0, 1e-4, smooth.shape)
    stepped = smooth + sum(rng.normal(0, 0.03, (30, 1)) * (np.arange(80) >= k) for k in (25, 60))
    assert filters.Steps().fitted(stepped, AXIS).joins == (25, 60)
    np.testing.assert_allclose(treated("steps", stepped), smooth, atol=2e-3)
    np.testing.assert_array_equal(treated("steps", smooth), smooth)


@given(
    st.lists(
        st.sampled_from(["steps", "absorbance", "snv", "msc", "continuum", "d1:5"]), max_size=4
    )
)
def test_a_spectrum_s_result_does_not_depend_on_its_neighbours(steps):
    values, text = spectra(0, 300), ",".join(steps)
    together = treated(text, values)
    assert together.shape[1] == filters.width(filters.parse(text, 80), 80)
    np.testing.assert_allclose(
        treated(text, values[-1:], values), together[-1:], rtol=1e-6, atol=1e-6
    )
    assert filters.describe(filters.parse(text, 80)) == (text or "none")


@pytest.mark.parametrize(
    ("text", "cause"), [("svn", "'snv'"), ("d1:8", "odd"), ("d2:81", "3 to 78")]
)
def test_bad_preprocessing_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        filters.parse(text, 80)
