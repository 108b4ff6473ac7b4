import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.readers.instruments import read_instruments
from oregrade.simulate import haematite
from oregrade.simulate.haematite import simulate_haematite, write_haematite_campaign
from oregrade.simulate.reflectance import Mineral, reflectance

pytestmark = pytest.mark.filterwarnings("error")


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_every_seed_has_the_papers_classes_and_channels(seed):
    scans = simulate_haematite(seed=seed)
    assert np.histogram(scans.magnetic, [0, 10, 20, 100])[0].tolist() == [64, 19, 8]
    assert scans.spectra.shape == (91, 973)
    assert scans.axis[[0, -1]].tolist() == [343.1, 2502.1]
    assert 0 < scans.spectra.min() < scans.spectra.max() < 1


def test_spectra_have_haematites_edge_and_band_and_magnetite_darkens_them():
    scans = simulate_haematite(300, channels=2151)
    mean, axis = scans.spectra.mean(axis=0), scans.axis
    assert np.interp(750, axis, mean) > 1.8 * np.interp(450, axis, mean)
    band = (axis > 760) & (axis < 1100)
    assert 850 < axis[band][mean[band].argmin()] < 900
    assert np.corrcoef(scans.magnetic, scans.spectra[:, axis > 1200].mean(axis=1))[0, 1] < -0.5


def test_replicates_differ_less_than_samples():
    spectra = simulate_haematite(replicates=5).spectra.reshape(91, 5, -1)
    assert 0 < spectra.std(axis=1).mean() < spectra.mean(axis=1).std(axis=0).mean() / 3


@given(st.floats(0, 0.35), st.floats(0.19, 0.41))
def test_the_minerals_hold_the_iron_that_was_asked_for(magnetic, iron):
    (masses,) = haematite._masses(np.random.default_rng(0), np.array([magnetic]), np.array([iron]))
    irons = masses * [mineral.iron for mineral in haematite.MINERALS]
    assert masses.min() >= 0
    assert_allclose([masses.sum(), irons.sum(), irons[1] / iron], [1, iron, magnetic], atol=1e-12)


def test_a_clear_powder_reflects_as_chandrasekhars_table_says():
    clear, one = Mineral(2.65, 0, 1.54, 0, []), np.ones((1, 1))
    found = reflectance([clear], one, 50 * one, np.array([0.8]), np.array([1000.0]))
    # H(0.8) and H(1) at an albedo of 1; Hapke's approximation is within 4% of each.
    assert found[0, 0] == pytest.approx(2.5527 * 2.9078 / (4 * 1.8), rel=0.06)


def test_the_files_read_back_as_the_arrays(tmp_path):
    write_haematite_campaign(tmp_path, seed=3)
    scans = simulate_haematite(seed=3, replicates=5)
    read = read_instruments(tmp_path / "scans")
    assert read.column("file").values[[0, 4, -1]].tolist() == [
        "H001_1.sig",
        "H001_5.sig",
        "H091_5.sig",
    ]
    assert (read.spectra.quantity, read.notes) == ("reflectance", ())
    assert_allclose(read.spectra.axis, scans.axis, atol=0.051)
    assert_allclose(read.spectra.values, scans.spectra, atol=6e-6)
    assert_array_equal(
        pl.read_csv(tmp_path / "simulated_assays.csv")["magnetic (%)"], scans.magnetic
    )
    later = pl.read_csv(tmp_path / "simulated_new_assays.csv")
    assert later["sample"].to_list() == [f"H{number:03d}" for number in range(92, 104)]
    assert len(read_instruments(tmp_path / "new_scans")) == 60
