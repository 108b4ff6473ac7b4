import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.errors import InputError
from tests.readers.instruments.synthetic import COUNTS, KEV, mca, msa, pdz, spx

PAIRS = "\n".join(f"{1000 * x:.1f}, {y}" for x, y in zip(KEV, COUNTS, strict=True))
FILES = {
    "plain.mca": mca(),
    "ev.mca": mca(calibration="LABEL - eV\n0 100\n10 300\n"),
    "three points.mca": mca(calibration="LABEL - Channel\n0 0.09\n5 0.22\n10 0.29\n"),
    "commas.mca": mca().replace(b".", b","),
    "plain.msa": msa(),
    "pairs.emsa": msa("XY", PAIRS),
    "commas.msa": msa().replace(b".", b","),
    "no colon.msa": msa().replace(b"#SPECTRUM    :", b"#SPECTRUM"),
    "plain.spx": spx(),
    "commas.spx": spx().replace(b"2.0E", b"2,0E"),
    "plain.PDZ": pdz(),
}


@pytest.mark.parametrize("name", FILES)
def test_counts_come_on_a_kev_axis_with_live_time(read, name):
    samples = read(name, FILES[name])
    assert (samples.spectra.unit, samples.spectra.quantity) == ("keV", "counts")
    assert_allclose(samples.spectra.axis, KEV)
    assert_array_equal(samples.spectra.values, [COUNTS])
    assert samples.column("live_time").values == [29.5]
    assert not np.isnat(samples.column("time").values).any()


def test_an_uncalibrated_mca_is_refused(read):
    with pytest.raises(InputError, match="no energy calibration"):
        read("a.mca", mca(calibration=""))


def test_an_mca_that_lost_a_line_is_refused(read):
    with pytest.raises(InputError, match="holds 11 values where its header states 12"):
        read("a.mca", mca().replace(b"\n250\n", b"\n"))


def test_a_live_time_of_zero_is_missing(read_folder):
    samples = read_folder({"a.mca": mca().replace(b"29.5", b"0.0"), "b.mca": mca()})
    assert_array_equal(samples.column("live_time").values, [np.nan, 29.5])


def test_each_msa_detector_has_its_own_row(read):
    body = "\n".join(f"{y}, {2 * y}" for y in COUNTS)
    samples = read("a.msa", msa("YY", body, "20, 20  eV per channel", "100, 100", "9.5, 9.7"))
    assert_array_equal(samples.spectra.values, [COUNTS, 2 * COUNTS])
    assert_array_equal(samples.column("detector").values, [1, 2])
    assert_array_equal(samples.column("live_time").values, [9.5, 9.7])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_spx_entities_are_refused(read, encoding):
    text = spx('<!DOCTYPE a [<!ENTITY b "250">]>').decode("cp1252").replace(",250,", ",&b;,")
    with pytest.raises(InputError, match="DOCTYPE"):
        read("a.spx", text.encode(encoding))
    with pytest.raises(InputError, match=r"DOCTYPE|not XML text"):
        read("a.spx", text.encode(encoding), encoding="latin-1")


def test_every_pdz_phase_is_a_row_that_can_be_told_apart(read):
    samples = read("a.pdz", pdz((15, 45)))
    assert_array_equal(samples.spectra.values, [COUNTS, 2 * COUNTS])
    assert list(samples.column("sample").values) == ["a", "a"]
    assert_array_equal(samples.column("phase").values, [1, 2])
    assert_array_equal(samples.column("tube_voltage").values, [15, 45])
    assert "not replicates" in samples.notes[0]
