import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.errors import InputError
from tests.readers.instruments import synthetic
from tests.readers.instruments.synthetic import FRACTION, NM


def assert_is_the_scan(samples, quantity="reflectance", values=FRACTION):
    assert (samples.spectra.unit, samples.spectra.quantity) == ("nm", quantity)
    assert_array_equal(samples.spectra.axis, NM)
    assert_allclose(samples.spectra.values[0], values, rtol=1e-6)


RESAVED = {
    "as written": lambda data: data,
    "decimal commas": lambda data: data.replace(b"0.", b"0,").replace(b"5.", b"5,"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "byte-order mark": lambda data: data.decode().encode("utf-8-sig"),
    "no last line end": lambda data: data.rstrip(),
    "empty lines after": lambda data: data + b"\n \n",
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize("suffix", ["sig", "sed"])
def test_text_reads_alike_however_it_was_saved(read, suffix, resave):
    assert_is_the_scan(read(f"a.{suffix}", resave(getattr(synthetic, suffix)())))


@pytest.mark.parametrize(("error", "flag"), [("0, 0", 0), ("6, 0", 1), ("0, 1", 1), ("8, 0", 0)])
def test_sig_is_saturated_if_either_scan_was(read, error, flag):
    samples = read("a.sig", synthetic.sig(error=error))
    assert samples.column("saturated").values == [flag]
    assert len(samples.notes) == flag


def test_sig_detectors_hand_over_in_the_middle_of_their_overlap(read):
    axis = [940, 960, 980, 1000, 1020, 970, 990, 1010, 1030, 2500]
    samples = read("a.sig", synthetic.sig(axis, [0.1] * 5 + [0.2] * 5))
    assert_array_equal(samples.spectra.axis, [940, 960, 980, 1010, 1030, 2500])
    assert_allclose(samples.spectra.values[0], [0.1] * 3 + [0.2] * 3)
    assert "995 nm" in samples.notes[0]


@pytest.mark.parametrize("typed", [b"\n1950.0", b"\n450.0", b"\n9950.0"])
def test_a_mistyped_wavelength_is_not_taken_for_an_overlap(read, typed):
    with pytest.raises(InputError, match="out of order"):
        read("a.sig", synthetic.sig().replace(b"\n950.0", typed))


def test_sig_without_a_reference_is_not_called_reflectance(read):
    assert_is_the_scan(read("a.sig", synthetic.sig(reference=0)), "radiance", 1000 * FRACTION)


def test_a_resampled_sig_that_stops_early_says_so(read):
    assert "ends at 800 nm" in read("a.sig", synthetic.sig(NM[:10], FRACTION[:10])).notes[0]


def test_a_stray_word_is_given_its_line(read):
    with pytest.raises(InputError, match=r"a\.sig.*line 10, 'oops'"):
        read("a.sig", synthetic.sig().replace(b"\n400.0", b"\noops"))


@pytest.mark.parametrize(
    ("headings", "scale", "quantity"),
    [
        (("Rad. (Target)", "Reflect. [1.0]"), 1, "reflectance"),
        (("Rad. (Target)", "Tgt./Ref. %"), 100, "reflectance"),
        (("Rad. (Ref.)", "Rad. (Target)"), 1, "radiance"),
        (("Irr. (Ref.)", "Irr. (Target)"), 1, "irradiance"),
        (("Norm. DN (Ref.)", "Norm. DN (Target)"), 1, "digital numbers"),
    ],
)
def test_sed_columns_are_chosen_by_heading(read, headings, scale, quantity):
    columns = (np.arange(len(NM)), NM, NM / 7, scale * FRACTION)
    samples = read("a.sed", synthetic.sed(("Chan.#", "Wvl", *headings), columns))
    assert_is_the_scan(samples, quantity)
    assert samples.column("time").values == np.datetime64("2024-09-20T13:58:58")


@pytest.mark.parametrize("word", [b"-1.#IND", b"NaN", b"Infinity"])
def test_a_failed_division_is_missing(read, word):
    data = synthetic.sed().replace(b"%.4f" % (100 * FRACTION[3]), word)
    assert np.flatnonzero(np.isnan(read("a.sed", data).spectra.values)) == [3]


@pytest.mark.parametrize(
    ("settings", "quantity", "scale"),
    [
        ({}, "reflectance", 1),
        ({"mode": 0}, "reflectance", 1),
        ({"mode": 6}, "transmittance", 1),
        ({"reference": 0}, "digital numbers", 4000),
        ({"reference": 0, "mode": 2}, "digital numbers", 4000),
        ({"magic": b"ASD", "dtype": "<f4", "target": FRACTION}, "reflectance", 1),
        ({"magic": b"ASD", "dtype": "<f4", "mode": 2}, "radiance", 4000),
    ],
)
def test_asd_is_divided_by_its_reference_if_it_has_one(read, settings, quantity, scale):
    samples = read("a.asd", synthetic.asd(**settings))
    assert_is_the_scan(samples, quantity, scale * FRACTION)
    assert samples.column("time").values == np.datetime64("2024-10-23T16:58:34")


@pytest.mark.parametrize(("flags", "saturated"), [(0, 0), (4, 1), (8, 0)])
def test_asd_saturation_is_told_from_a_cooler_alarm(read, flags, saturated):
    assert read("a.asd", synthetic.asd(flags=flags)).column("saturated").values == [saturated]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", ["\t", ";", ",", " ; ", '","'])
def test_an_asd_export_has_a_spectrum_in_each_column(read, delimiter, encoding):
    samples = read("export.txt", synthetic.asd_text(delimiter).decode().encode(encoding))
    assert_is_the_scan(samples, None)
    assert list(samples.column("sample").values) == ["a", "b"]


@pytest.mark.parametrize(
    ("header", "data"),
    [
        ({}, synthetic.envi()),
        ({"units": "Unknown"}, synthetic.envi()),
        ({"code": 5, "order": 1}, synthetic.envi(">f8")),
        ({"extra": "Header Offset = 8"}, bytes(8) + synthetic.envi()),
        ({"title": "Reflectance (%)"}, synthetic.envi(scale=100)),
        ({"code": 12, "title": "reflectance [*10000]"}, synthetic.envi("<u2", 1e4)),
        (
            {"code": 2, "title": "Value", "extra": "reflectance scale factor = 10000"},
            synthetic.envi("<i2", 1e4),
        ),
    ],
    ids=range(7),
)
def test_envi_reflectance_is_a_fraction_however_it_is_stored(read_folder, header, data):
    samples = read_folder({"a.sli": data, "a.sli.hdr": synthetic.envi_header(**header)})
    assert_is_the_scan(samples)
    assert list(samples.column("sample").values) == ["ore 0", "ore 1"]


def test_envi_fill_values_and_bad_bands_are_missing(read_folder):
    values = np.array([FRACTION, FRACTION], "<f4")
    values[0, 1], values[1, 2] = -1.23e34, -0.1
    extra = f"data ignore value = -0.1\nbbl = {{0{', 1' * (len(NM) - 1)}}}"
    samples = read_folder({"a.sli": values.tobytes(), "a.hdr": synthetic.envi_header(extra=extra)})
    missing = np.argwhere(np.isnan(samples.spectra.values)).tolist()
    assert missing == [[0, 0], [0, 1], [1, 0], [1, 2]]


def test_envi_values_of_unknown_meaning_are_left_alone(read_folder):
    files = {"a.sli": synthetic.envi(scale=50), "a.hdr": synthetic.envi_header(title="Value")}
    assert_is_the_scan(read_folder(files), None, 50 * FRACTION)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.hdr": synthetic.envi_header()}, "reflectance scale factor"),
        ({"a.hdr": synthetic.envi_header(extra="bands = 224")}, "ENVI image"),
        ({"a.hdr": synthetic.envi_header(extra="lines = 999999999")}, "header states"),
        ({}, r"a\.hdr is missing"),
    ],
    ids=range(4),
)
def test_envi_refuses_what_it_would_have_to_guess(read_folder, files, message):
    with pytest.raises(InputError, match=message):
        read_folder({"a.sli": synthetic.envi(scale=1000), **files})
