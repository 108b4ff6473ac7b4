"""simulated_assays.xls was written with xlwt: a cover sheet, then the table below."""

from pathlib import Path

import numpy as np
import pytest

from oregrade.errors import InputError
from oregrade.readers import read

BOOK = Path(__file__).with_name("simulated_assays.xls")


def test_xls_reads_as_its_csv_does(table):
    expected = table(
        "Sample ID,Date,Fe,Au\n,,%,g/t\n007,2024-02-01 08:30,61.25,<0.01\n"
        "1E5,2024-02-02,58,1.5\n12,2024-02-03,,0.25\n"
    )
    samples = read(BOOK)
    assert samples.column("Sample ID").values.tolist() == ["007", "1E5", "12"]
    assert samples.column("Au").limits[0] == 0.01
    for ours, theirs in zip(samples.columns, expected.columns, strict=True):
        assert (ours.name, ours.kind, ours.unit) == (theirs.name, theirs.kind, theirs.unit)
        np.testing.assert_array_equal(ours.values, theirs.values)


def test_a_truncated_xls_is_named(tmp_path):
    path = tmp_path / "cut.xls"
    path.write_bytes(BOOK.read_bytes()[:1500])
    with pytest.raises(InputError, match=r"cut\.xls"):
        read(path)
