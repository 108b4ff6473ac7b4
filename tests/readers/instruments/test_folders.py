import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.errors import InputError
from oregrade.readers.instruments import is_instrument_file, parsing, read_instruments
from tests.readers.instruments import synthetic
from tests.readers.instruments.synthetic import COUNTS, FRACTION, KEV, NM, asd, mca, opus, sig


def ids(samples):
    return list(samples.column(samples.id_column).values)


def test_files_come_in_natural_order_under_their_stems(read_folder):
    names = ["007.sig", "33-34.SIG", "S2.sig", "s2 b.sig", "S10.sig"]
    samples = read_folder({name: sig() for name in reversed(names)})
    assert ids(samples) == ["007", "33-34", "S2", "s2 b", "S10"]
    assert list(samples.column("file").values) == names


def test_opus_replicates_share_an_id_and_numbered_asd_files_do_not(read_folder, read):
    samples = read_folder({f"ore.{number}": opus() for number in (10, 0, 2)})
    assert ids(samples) == ["ore"] * 3
    assert list(samples.column("file").values) == ["ore.0", "ore.2", "ore.10"]
    assert ids(read("soil.003", asd())) == ["soil.003"]


def test_other_files_are_passed_over_with_a_note(read_folder, tmp_path):
    others = ["SOURCE.md", "assays.xlsx", "~$assays.xlsx", "Thumbs.db", "._a.asd", "notes v1.2"]
    (tmp_path / "old.asd").mkdir()
    files = dict.fromkeys(others, b"something else") | {"a.asd.txt": synthetic.asd_text()}
    samples = read_folder(files | {"a.asd": asd()})
    assert ids(samples) == ["a"]
    assert all(name in samples.notes[0] for name in [*files, "old.asd"])


def test_a_list_of_paths_keeps_its_order(tmp_path):
    paths = [tmp_path / "b.sig", tmp_path / "a.sig"]
    for path in paths:
        path.write_bytes(sig())
    assert ids(read_instruments([*paths, paths[0]])) == ["b", "a"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no instrument files"),
        ({"a.sig": sig(), "b.mca": mca()}, r"mixes kinds.*b\.mca.*a\.sig"),
        ({"a.sig": sig(), "b.sig": sig(reference=0)}, r"mixes quantities.*radiance.*b\.sig"),
        ({"a.0": opus(), "a.1": b""}, r"a\.1 .*empty"),
        ({"a.sig": asd()}, r"a\.sig.*rename it to end in \.asd"),
        ({"a.mca": mca(), "b.mca": mca(calibration="0 5\n9 6\n")}, "outside"),
    ],
    ids=range(6),
)
def test_a_folder_that_cannot_be_one_table_is_refused(read_folder, files, message):
    with pytest.raises(InputError, match=message):
        read_folder(files)


def test_an_absent_file_is_named(tmp_path):
    for name in ("a.sig", "a.0"):
        with pytest.raises(InputError, match=f"Cannot open .*{name}"):
            read_instruments(tmp_path / name)


def test_limits_are_enforced(read_folder, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_VALUES", len(NM))
    with pytest.raises(InputError, match=r"b\.sig.*limit"):
        read_folder({"a.sig": sig(), "b.sig": sig()})
    monkeypatch.setattr(parsing, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match=r"a\.sig.*limit"):
        read_folder({})


def test_a_drifted_energy_axis_is_moved_with_its_counts(read_folder):
    drifted = mca(calibration="LABEL - keV\n0 0.14\n10 0.34\n")
    samples = read_folder({"a.mca": drifted, "b.mca": mca(), "c.mca": mca()})
    assert_allclose(samples.spectra.axis, KEV)
    assert_allclose(samples.spectra.values[0], [np.nan, np.nan, *COUNTS[:-2]], atol=1e-6)
    assert_array_equal(samples.spectra.values[1:], [COUNTS, COUNTS])
    assert "a.mca are moved" in samples.notes[0]


def test_another_wavelength_axis_is_interpolated(read_folder):
    other = np.arange(425.0, 2600, 100)
    samples = read_folder({"a.sig": sig(), "b.sig": sig(), "c.sig": sig(other, other / 1e4)})
    assert_allclose(samples.spectra.values[0], FRACTION)
    assert_allclose(samples.spectra.values[2], np.where(NM < 425, np.nan, NM / 1e4))


@pytest.mark.parametrize(
    ("stamps", "order", "first"),
    [
        (["7/11/2014 9:41:35 PM"], None, None),
        (["7/11/2014 9:41:35 PM"], "dmy", "2014-11-07T21:41:35"),
        (["7/11/2014 12:41:35 AM", "7/13/2014 1:00:00 AM"], None, "2014-07-11T00:41:35"),
        (["7/11/2014 09:41:35", "13/11/2014 01:00:00"], None, "2014-11-07T09:41:35"),
        (["13/7/2014 09:41:35", "7/13/2014 01:00:00"], None, None),
        (["07.11.2014 09:41:35", "00/00/0000 00:00:00"], None, "2014-11-07T09:41:35"),
        (["2014/7/11 下午 3:41:35"], "dmy", "2014-07-11T15:41:35"),
    ],
)
def test_a_time_is_given_only_when_the_date_order_is_settled(read_folder, stamps, order, first):
    files = {f"{place}.sig": sig(time=stamp) for place, stamp in enumerate(stamps)}
    samples = read_folder(files, date_order=order)
    if first:
        assert samples.column("time").values[0] == np.datetime64(first)
    else:
        assert "time" not in samples.names
        assert "--date-order" in samples.notes[0]


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.SIG", b"", True),
        ("a.txt", synthetic.msa(), True),
        ("a.txt", synthetic.sed(), True),
        ("a.txt", b"Wavelength\tS1\n350.000\t1\n", False),
        ("a.txt", b"ASD id,Fe\n1,2\n", False),
        ("a.txt", "ASD id,Fe\n1,2\n".encode("utf-16-le"), False),
        ("assays.2024", b"id,Fe\n1,2\n", False),
        ("a.csv", b"id,Fe\n1,2\n", False),
    ],
    ids=range(8),
)
def test_instrument_files_are_told_from_tables(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert is_instrument_file(tmp_path / name) is expected


def test_no_format_library_is_loaded_until_it_is_needed():
    code = "import sys, oregrade.readers.instruments; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numpy" in loaded.split()
    assert not {"pdz_tool", "chardet", "polars", "xml.etree"} & set(loaded.split())
