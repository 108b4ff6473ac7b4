"""Real files against the values that established readers give for them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from oregrade.readers.instruments import read_instruments


@pytest.fixture
def real(real_data):
    def read(pattern):
        [path] = (real_data / "instrument-files").glob(f"*/{pattern}")
        return read_instruments(path)

    return read


# Channels, the axis's ends and the values at 0, 100 and -1, all in the file's own direction.
OPTICAL = {
    "*-de.sig": ("reflectance", 992, 338.5, 2513.2, 0.0625, 0.1158, 0),
    "*-en.sig": ("reflectance", 992, 338.5, 2513.2, 0.0625, 0.1158, 0),
    "*_000.sig": ("reflectance", None, 338.2, 2517.2, 0.0856, 0.0256, 0.0255),
    "*_moc.sig": ("reflectance", 982, 338.2, 2517.2, 0.0855, 0.0253, 0.0255),
    "*_resamp.sig": ("reflectance", 2151, 350, 2500, 0.0193, 0.0358, 0.0787),
    "44231*.asd": ("reflectance", 2151, 350, 2500, 0.090343, 0.132422, 0.328897),
    "ribb*.asd": ("reflectance", 2151, 350, 2500, 0.0116243, 0.0223579, -0.43243),
    "ribb*.txt": (None, 2151, 350, 2500, 0.0116243, 0.0223579, -0.43243),
    "*6_working.sed": ("reflectance", 2151, 350, 2500, 0.233105, 0.088325, 0.056832),
    "*not_working.sed": ("digital numbers", 2151, 350, 2500, 1.9227, 13.4717, 1.27126),
    "example.sed": ("reflectance", 2151, 350, 2500, 0.094758, 0.065, 0.119112),
    "usgs*.sli": ("reflectance", None, 383.15, 2508.2, 0.0415862, None, 0.203855),
    "*berlin.sli": ("reflectance", 177, 460, 2409, 0.0589956, 0.381548, 0.369182),
    "ethanol.jdx": ("transmittance", 3570, 461.563, 3807.5, 0.966, 0.973, 1),
    "isoprop*.jdx": ("absorbance", 9541, 400.196, 5000.04, 0.0300519, 0.057519, 0.00187469),
    "toluene.jdx": ("logarithm epsilon", None, 274.957, 233.817, 1.05857, None, 1.84672),
    "BF_lo*.1": ("absorbance", 1716, 3997.4, 499.675, 0.123978, 0.142618, 0.551766),
    "617262*.0": ("absorbance", 3578, 7497.7, 599.739, 0.552473, 0.562308, 1.47604),
    "test_spectra.0": ("reflectance", 4819, 7498.29, 599.921, 0.524343, 0.56178, 0.0338489),
}
# Channels, the axis's ends, total counts, the highest count and its channel, live time.
XRF = {
    "minix*.mca": (2048, -0.0551081, 22.0096, 65028866, 463456, 203, 8994.994673),
    "demo.mca": (2048, 0.166667, 102.517, 96897, 8927, 12, 100),
    "Steel*.msa": (4096, -0.955305, 39.9906, 6536485, 189946, 736, 119.973),
    "Fe_*.msa": (4096, -0.955305, 39.9906, 7643964, 345095, 736, 120.005),
    "*bulk_sum.msa": (4096, -0.0153063, 41.1186, 118401630, 3316780, 639, 13973.4),
    "*m6*.spx": (4096, -0.955504, 39.9904, 1090697, 34826, 95, 28.046),
    "*nano.spx": (4096, -0.238925, 9.99858, 76293, 665, 93, 7.385),
    "*acryl_0.spx": (4096, -0.956396, 39.9977, 7325590, 369288, 96, 300.294),
    "pdz24*.pdz": (2048, 0, 41.114, 481004, 7093, 318, 19.146),
    "pdz25_example.pdz": (2048, 0.000216094, 40.9402, 1593761, 34417, 320, 5.372),
    "*dual_phase.pdz": (2048, 0.000238964, 40.972, 4944701, 235631, 320, 17.785),
}


@pytest.mark.parametrize("pattern", OPTICAL)
def test_optical_files(real, pattern):
    spectra = real(pattern).spectra
    quantity, *expected = OPTICAL[pattern]
    step = 1 if expected[1] < expected[2] else -1
    axis, values = spectra.axis[::step], spectra.values[0, ::step]
    found = len(axis), axis[0], axis[-1], values[0], values[100], values[-1]
    assert spectra.quantity == quantity
    assert (np.diff(spectra.axis) > 0).all()
    for value, wanted in zip(found, expected, strict=True):
        assert wanted is None or value == approx(wanted, rel=1e-5)  # None: joining moves it


@pytest.mark.parametrize("pattern", XRF)
def test_xrf_files(real, pattern):
    samples = real(pattern)
    axis, counts = samples.spectra.axis, samples.spectra.values[0]
    channels, first, last, *totals, live_time = XRF[pattern]
    assert (len(axis), counts.sum(), counts.max(), counts.argmax()) == (channels, *totals)
    assert (axis[0], axis[-1]) == approx((first, last), rel=1e-5)
    assert samples.column("live_time").values[0] == approx(live_time, rel=1e-5)


def test_the_second_phase(real):
    samples = real("*dual_phase.pdz")
    counts = samples.spectra.values[1]
    assert (counts.sum(), counts.max(), counts.argmax()) == (2617739, 36516, 320)
    assert list(samples.column("tube_voltage").values) == [15, 45]
    assert samples.column("live_time").values[1] == approx(77.007)


def test_german_and_english_files_of_one_scan_read_alike(real):
    german, english = real("*-de.sig"), real("*-en.sig")
    assert_array_equal(german.spectra.axis, english.spectra.axis)
    assert_array_equal(german.spectra.values, english.spectra.values)
    for name in ("time", "saturated"):
        assert german.column(name).values == english.column(name).values


def test_joined_detectors_agree_with_the_makers_own_joining(real):
    ours, makers = real("*_000.sig"), real("*_moc.sig").spectra
    _, here, there = np.intersect1d(ours.spectra.axis, makers.axis, return_indices=True)
    assert len(here) >= 970
    # The maker also scales the first detector to meet the second, by up to a tenth.
    assert_allclose(ours.spectra.values[0, here], makers.values[0, there], rtol=0.1, atol=1e-3)
    assert ours.column("saturated").values == [1]


def test_asd_equals_its_text_export_at_every_channel(real):
    assert_allclose(real("ribb*.asd").spectra.values, real("ribb*.txt").spectra.values, rtol=1e-9)


def test_a_raw_asd_scan_is_divided_by_its_reference(real, real_data):
    data = (real_data / "instrument-files/asd/v6sample00000.asd").read_bytes()
    reference = np.frombuffer(data, "<f8", 2151, 484 + 8 * 2151 + 20)
    target = real("v6sample*.asd").spectra.values[0] * reference
    assert target[[0, 100, -1]] == approx([29.3117, 1271.6, 301.53], rel=1e-5)


def test_libraries_name_their_spectra_and_drop_fill_values(real):
    usgs, berlin = real("usgs*.sli"), real("*berlin.hdr")
    assert (len(usgs), len(berlin)) == (1365, 75)
    assert usgs.column("sample").values[0] == "Acmite NMNH133746 Pyroxene s06av95a=a"
    assert berlin.column("sample").values[0] == "red clay tile 1"
    assert np.isnan(usgs.spectra.values).any() and np.nanmin(usgs.spectra.values) > -1
    assert usgs.spectra.values[0, usgs.spectra.axis == 1292.21] == approx(0.0367514, rel=1e-5)
