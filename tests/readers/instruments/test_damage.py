"""A damaged file gives an error that names it, or a valid read."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oregrade.errors import InputError
from oregrade.readers.instruments import read_instruments
from tests.readers.instruments.synthetic import EXAMPLES

pytestmark = pytest.mark.filterwarnings("error")

INSERTS = st.one_of(
    st.binary(max_size=4),
    st.text("0123456789.,-+eE \n\t=#{}<>?sJ", max_size=12).map(str.encode),
    st.sampled_from([b"\xff" * 4, b"\xff\xff\xff\x7f", bytes(8), b"9" * 30, b"1e308", b"nan"]),
)
EDITS = st.lists(
    st.tuples(st.integers(0, 4000), INSERTS, st.none() | st.integers(0, 30)), max_size=4
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


def attempt(folder, kind, damage):
    """The spectra of an example after `damage`, or None if it is refused."""
    files = dict(EXAMPLES[kind])
    names = list(files)
    files[names[-1]] = damage(files[names[-1]])
    for name, data in files.items():
        (folder / name).write_bytes(data)
    try:
        samples = read_instruments(folder / names[0])
    except InputError as error:
        assert names[0] in str(error) or names[-1] in str(error)
        return None
    spectra = samples.spectra
    assert spectra.values.shape == (len(samples), len(spectra.axis))
    assert np.isfinite(spectra.axis).all() and (np.diff(spectra.axis) > 0).all()
    assert not np.isinf(spectra.values).any()
    assert all(len(column.values) == len(samples) for column in samples.columns)
    return spectra


# An ASD export states neither its length nor its instrument, so a cut between lines cannot show.
@pytest.mark.parametrize("kind", [kind for kind in EXAMPLES if kind != "asd text"])
def test_a_cut_at_any_byte_is_refused_or_loses_nothing(folder, kind):
    whole = attempt(folder, kind, bytes)
    for end in range(len(list(EXAMPLES[kind].values())[-1])):
        if spectra := attempt(folder, kind, lambda data, end=end: data[:end]):
            assert_array_equal(spectra.axis, whole.axis)
            assert_array_equal(spectra.values, whole.values)


@pytest.mark.parametrize("kind", EXAMPLES)
@settings(max_examples=80)
@given(edits=EDITS)
def test_corruption_is_refused_or_read_validly(folder, kind, edits):
    def corrupt(data):
        for place, insert, removed in edits:
            place %= len(data) + 1
            data = data[:place] + insert + data[place + (removed or len(insert)) :]
        return data

    assert attempt(folder, kind, corrupt) or edits


# Numbered and .txt files are told by their contents, so they cannot be mislabelled.
@pytest.mark.parametrize("kind", [kind for kind in EXAMPLES if kind not in ("opus", "asd text")])
def test_another_formats_contents_are_refused(folder, kind):
    others = [files for name, files in EXAMPLES.items() if name[:4] != kind[:4]]
    strangers = [data for files in others for data in files.values()] + [b"id,Fe\n1,2\n"]
    for stranger in strangers:
        assert attempt(folder, kind, lambda _, data=stranger: data) is None
