"""Density curves and features, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from oregrade import InputError
from oregrade.sensors.xray.density import PERCENTS, STARVED, Curves, fit_curves, steps
from oregrade.sensors.xray.features import features, sizes
from oregrade.sensors.xray.runs import Runs


def material(seed, count=200_000, thickest=2.0):
    """Pixels whose ratio falls with thickness, as a hardening beam makes it."""
    rng = np.random.default_rng(seed)
    high = rng.uniform(0.1, thickest, count)
    low = 1.6 * high**0.88 + rng.normal(0, 0.02, count)
    return low.astype(np.float32), high.astype(np.float32)


@pytest.fixture(scope="module")
def curves():
    return fit_curves([material(0)], "reference")


def test_each_curve_leaves_its_share_of_fresh_pixels_below_it_at_every_thickness(curves):
    low, high = material(1)
    below = low <= curves.table()[:, steps(high)]
    for thinnest in (0.2, 0.6, 1.0, 1.4):
        shares = below[:, (high > thinnest) & (high < thinnest + 0.4)].mean(axis=1)
        np.testing.assert_allclose(100 * shares, PERCENTS, atol=2)


def test_curves_follow_beam_hardening_past_the_thickest_reference():
    table = fit_curves([material(0, thickest=1.0)], "reference").table()
    assert table[0, steps(np.float32([2.0]))] == pytest.approx(1.6 * 2**0.88, rel=0.005)


def test_batches_give_the_same_curves_and_other_pixels_another_code(curves):
    batches = zip(*(np.array_split(part, 7) for part in material(0)), strict=True)
    assert fit_curves(batches, "reference").code == curves.code
    assert fit_curves([material(1)], "reference").code != curves.code


def test_saved_curves_come_back_and_damaged_ones_are_refused(curves, tmp_path):
    path = tmp_path / "waste.curves.json"
    curves.save(path)
    assert Curves.load(path).code == curves.code
    text = path.read_text(encoding="utf-8")
    for changed, cause in [
        (text[:200], "damaged"),
        ("[]", "not a curves file"),
        (text.replace('"format": 1', '"format": 2'), "format 2"),
        (text.replace('"high": [', '"high": [0.01,'), "differ in length"),
        (text.replace('"high": [', '"high": [NaN,'), "high 0"),
        (text.replace('"90"', '"95"'), "must be those of"),
    ]:
        path.write_text(changed, encoding="utf-8")
        with pytest.raises(InputError, match=cause):
            Curves.load(path)


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 300), st.floats(0, 1))
def test_features_equal_those_worked_out_rock_by_rock(curves, seed, rows, columns, cover):
    rng, table = np.random.default_rng(seed), curves.table()
    # Each number is scattered over the image, beside others and across the ends of rows.
    blocks = rng.integers(1, 6, (rows, columns // 7 + 1)) * (rng.random((rows, 1)) < cover)
    numbers = np.repeat(blocks, 7, axis=1)[:, :columns]
    labels = np.searchsorted(np.union1d(numbers, [0]), numbers).astype(np.int32)
    high = rng.uniform(0.1, 3.2, labels.shape).astype(np.float32)
    low = (1.6 * high**0.88 + rng.normal(0, 0.02, labels.shape)).astype(np.float32)
    runs = Runs.of(labels, labels.max())
    plain, banded = features(runs, low.take(runs.pixels), high.take(runs.pixels), table)
    found = sizes(runs) | plain | banded
    assert {len(values) for values in found.values()} == {labels.max()}
    for index, (along, across) in enumerate(ndimage.find_objects(labels)):
        lows, highs = low[labels == index + 1], high[labels == index + 1]
        lit = lows < STARVED
        curve = dict(zip(PERCENTS, table[:, steps(highs)], strict=True))
        expected = {
            "x": across.start,
            "y": along.start,
            "width": across.stop - across.start,
            "height": along.stop - along.start,
            "area": len(lows),
            "diameter": 2 * np.sqrt(len(lows) / np.pi),
            "bulk": highs.sum(),
            "attenuation_low": lows.mean(),
            "attenuation_high": highs.mean(),
            "ratio": lows[lit].sum() / highs[lit].sum() if lit.any() else np.nan,
            "excess": lows[lit].sum() / curve[50][lit].sum() - 1 if lit.any() else np.nan,
            "dark": np.mean(~lit),
        }
        for model in (60, 70, 80):
            under, over = lows <= curve[model - 10], lows > curve[model + 10]
            for band, inside in {"low": under, "medium": ~under & ~over, "high": over}.items():
                expected[f"dm{model}_{band}"] = np.mean(lit & inside)
        own = {name: values[index] for name, values in found.items()}
        assert own == pytest.approx(expected, rel=1e-4, abs=1e-5, nan_ok=True)
