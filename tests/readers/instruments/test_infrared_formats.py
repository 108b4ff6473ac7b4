from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oregrade.errors import InputError
from oregrade.readers.instruments.jcamp_numbers import ordinates
from tests.readers.instruments.synthetic import FRACTION, jcamp, opus, opus_blocks


@pytest.mark.parametrize(
    "body",
    [
        "1 1000 2000 2001 2002 2003 2003 2003",
        "1,1000,2000,2001\n4, 2002, 2003, 2003, 2003",
        "1.0E+00 1.0E+03 2e3 2001 2002\n5 2003 2003 2003",
        "1+1000+2000+2001+2002+2003+2003+2003",
        "1A000B000B001B002B003B003B003",
        "1 A000 B000 B001\n4 B002 B003U",
        "1 1000 2000 2001 2002 2003U",
        "1A000J000JJJ%%",
        "1A000J000JU%T",
        "1A000J000JU\n5B003%T\n7B003 $$ check",
        "1A000J000JU\n5B003U",
    ],
)
def test_every_jcamp_number_form_gives_the_same_values(read, body):
    samples = read("a.jdx", jcamp(body, 7, factor=0.001))
    assert_allclose(samples.spectra.values[0], [1, 2, 2.001, 2.002, 2.003, 2.003, 2.003])
    assert_array_equal(samples.spectra.axis, range(1, 8))
    assert (samples.spectra.unit, samples.spectra.quantity) == ("cm-1", "absorbance")
    assert samples.column("time").values == np.datetime64("2024-03-04T05:06:07")


def lettered(value, positive, negative=""):
    digits = str(abs(value))
    return (negative if value < 0 else positive)[int(digits[0])] + digits[1:]


def compress(values, width):
    lines = []
    for start in range(0, len(values), width):
        row = values[start : start + width + 1]
        line = f"{start}{lettered(row[0], '@ABCDEFGHI', ' abcdefghi')}"
        for step, run in groupby(np.diff(row).tolist()):
            line += lettered(step, "%JKLMNOPQR", " jklmnopqr")
            if (length := len(list(run))) > 1:
                line += lettered(length, " STUVWXYZs")
        lines.append(line)
    return "\n".join(lines)


@given(
    st.lists(st.tuples(st.integers(-(10**6), 10**6), st.integers(1, 25)), min_size=2, max_size=12),
    st.integers(1, 40),
)
def test_compressed_numbers_come_back(runs, width):
    values = np.cumsum([step for step, length in runs for _ in range(length)]).tolist()
    assert_array_equal(ordinates(compress(values, width), len(values)), values)


@pytest.mark.parametrize(
    ("body", "count", "message"),
    [
        ("1A0JJ\n3A9J", 4, "check value after point 3"),
        ("1A0JJ", 4, "holds 3 values where its header states 4"),
        ("1A0Js99999999999", 4, "header states 4"),
        ("1A0" + "J" * 400, 4, "far longer"),
        ("1J0JJJ", 4, "no value before it"),
        ("1A0J", 10**12, "limit"),
    ],
)
def test_damaged_jcamp_numbers_are_refused(read, body, count, message):
    with pytest.raises(InputError, match=message):
        read("a.jdx", jcamp(body, count))


def test_a_squeezed_five_is_not_an_exponent(read):
    assert_array_equal(read("a.jdx", jcamp("1E1e2E3", 3)).spectra.values[0], [51, -52, 53])


@pytest.mark.parametrize("body", ["1 5 ? -7", "1E?g"])
def test_a_jcamp_question_mark_is_missing(read, body):
    assert_array_equal(read("a.jdx", jcamp(body, 3)).spectra.values[0], [5, np.nan, -7])


@pytest.mark.parametrize(
    ("label", "body", "quantity", "values"),
    [
        ("TRANSMITTANCE", "1 0.5 1.02", "transmittance", [0.5, 1.02]),
        ("TRANSMITTANCE", "1 50 102", "transmittance", [0.5, 1.02]),
        ("% Reflectance", "1 0.5 1.5", "reflectance", [0.005, 0.015]),
        ("LOG(1/REFLECTANCE)", "1 3 4", "absorbance", [3, 4]),
        ("ARBITRARY UNITS", "1 30 40", "arbitrary units", [30, 40]),
    ],
)
def test_jcamp_quantities(read, label, body, quantity, values):
    spectra = read("a.dx", jcamp(body, 2, label)).spectra
    assert spectra.quantity == quantity
    assert_allclose(spectra.values[0], values)


def test_jcamp_decimal_commas(read):
    assert_allclose(
        read("a.dx", jcamp("1,0 0,5 1,5", 2, factor="0,5")).spectra.values, [[0.25, 0.75]]
    )


def test_jcamp_pairs_are_sorted_and_repeats_averaged(read):
    spectra = read("a.jdx", jcamp("3,1; 2,4\n2,6 1,9", 4, form="XYPOINTS=(XY..XY)")).spectra
    assert_array_equal(spectra.axis, [1, 2, 3])
    assert_array_equal(spectra.values[0], [9, 5, 1])


def test_a_compound_jcamp_file_is_a_library(read):
    blocks = jcamp("1 1 2", 2, title="007") + jcamp("1 3 4", 2, title="008")
    samples = read("a.jdx", b"##TITLE=all\n##DATA TYPE=LINK\n" + blocks + b"##END=\n")
    assert list(samples.column("sample").values) == ["007", "008"]
    with pytest.raises(InputError, match="ends before"):
        read("a.jdx", b"##TITLE=all\n##DATA TYPE=LINK\n" + blocks)


def test_an_unknown_axis_unit_is_asked_for(read):
    data = jcamp("1 1 2", 2).replace(b"1/CM", b"")
    with pytest.raises(InputError, match="--axis-unit"):
        read("a.jdx", data)
    assert_array_equal(read("a.jdx", data, axis_unit="um").spectra.axis, [1000, 2000])


SAMPLE_BEAM = opus_blocks(FRACTION / 9, contents=1, beam=1)
REFERENCE_BEAM = opus_blocks(FRACTION / 5, contents=1, beam=2)


@pytest.mark.parametrize(
    ("blocks", "quantity", "scale"),
    [
        (opus_blocks() + SAMPLE_BEAM + REFERENCE_BEAM, "absorbance", 1),
        (opus_blocks(contents=12), "reflectance", 1),
        (opus_blocks(factor=1e-4, dtype="<i4"), "absorbance", 1),
        (SAMPLE_BEAM + REFERENCE_BEAM, "single beam", 1 / 9),
        (opus_blocks() + opus_blocks(FRACTION / 2), "absorbance", 1 / 2),
        ([*opus_blocks()[::-1], opus_blocks(FRACTION / 2)[1]], "absorbance", 1),
    ],
    ids=range(6),
)
def test_opus_reads_the_latest_finished_spectrum(read, blocks, quantity, scale):
    samples = read("a.0", opus(blocks))
    assert (samples.spectra.unit, samples.spectra.quantity) == ("cm-1", quantity)
    assert_allclose(samples.spectra.axis, np.linspace(600, 4000, len(FRACTION)))
    assert_allclose(samples.spectra.values[0], scale * FRACTION[::-1], atol=1e-6)
    assert samples.column("time").values == np.datetime64("2015-11-06T14:38:14")


def test_an_opus_background_is_not_a_sample(read):
    with pytest.raises(InputError, match="no spectrum of a sample"):
        read("a.0", opus(REFERENCE_BEAM))
