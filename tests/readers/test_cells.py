"""Numbers, units, times and the caller's hints."""

import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, frames, read, read_batches
from oregrade.samples import Cell


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("Fe;Cu\n1,234;0,5\n", {}, 1.234),
        ("Fe;Cu\n1,234;0.5\n", {}, 1234),
        ("Fe;Cu\n1.234;0,5\n", {}, 1234),
        ("Fe;Cu\n1.234;0,5\n0.5;1,5\n", {}, 1.234),
        ("Fe,Cu\n1.234,5\n", {}, 1.234),
        ("Fe;Cu\n1,234;5\n", {"decimal": "comma"}, 1.234),
        ("Fe;Cu\n1,234;5\n", {"decimal": "point"}, 1234),
        ("Fe;Cu\n1.234;5\n", {"decimal": "comma"}, 1234),
        ("Fe;Cu\n1,23,456.5;5\n", {}, 123456.5),
        ("Fe;Cu\n\uff16\uff11\uff0e\uff15;5\n", {}, 61.5),
        ("Fe;Cu\n\u22121,5E-03;5\n", {}, -0.0015),
        ("Fe;Cu\n1\u00a0234,5;5\n", {}, 1234.5),
    ],
)
def test_decimal_marks(table, text, options, value):
    assert table(text, **options).column("Fe").values[0] == value


@pytest.mark.parametrize("text", ["Fe;Cu\n1,234;5\n", 'Fe,Cu\n"1,234",5\n', "Fe;Cu\n1.234;5\n"])
def test_a_doubtful_mark_stops_only_its_column(table, text):
    samples = table(text)
    assert samples.column("Cu").values == [5]
    with pytest.raises(InputError, match=r"line 2: column 'Fe'.*--decimal"):
        samples.column("Fe")


def test_late_evidence_rereads_early_numbers(table):
    iron = table("Fe;Cu\n" + "1.234;0.5\n" * 400 + "1.234,5;0.5\n").column("Fe")
    assert iron.values[[0, -1]].tolist() == [1234, 1234.5]
    bags = table("Bag,Fe\n" + "1.10,1\n" * 400 + "x,1\n" * 500).column("Bag")
    assert bags.values[0] == "1.10"


def test_hints(table):
    samples = table(
        "Hole,I_Fe,I_Cu,I_Zn,Lot,Mass (kg)\n 1.50 ,oops,,inf,007,x\n",
        text=("hole", "absent"),
        numbers=("i_*", "Hole", "Mass"),
    )
    assert [c.kind for c in samples.columns] == ["text", *["number"] * 3, "text", "number"]
    assert samples.column("Hole").values == ["1.50"]
    assert samples.column("I_Fe").unreadable == {0: "oops"}
    assert samples.column("I_Cu").cells == [Cell.BLANK]
    assert samples.column("I_Zn").cells == [Cell.UNREADABLE]
    assert np.isnan(samples.column("I_Zn").values[0])


def test_a_mostly_numeric_column(table):
    iron = table("id,Fe\nA,1\nB,1O.5\nC,3\nD,-9999\n").column("Fe")
    assert iron.cells.tolist() == [Cell.MEASURED, Cell.UNREADABLE, Cell.MEASURED, Cell.BLANK]
    assert iron.unreadable == {1: "1O.5"}


def test_units_in_cells(table):
    samples = table("Fe,Cu,Zn (ppm),Pb\n61.5%,1.2 %,5,7\n<1 %,300 ppm,2%,8%\n")
    iron = samples.column("Fe").in_unit("ppm")
    assert (iron.values[0], iron.limits[1]) == (615_000, 10_000)
    for name in ("Cu", "Zn", "Pb"):
        with pytest.raises(InputError, match="mixes units"):
            samples.column(name)


def test_units_in_rows(table):
    samples = table("Duration,Units,Fe,Fe Error\n60,ppm,500,9\n60,%,2,<0.1\n60,ppm,700,9\n")
    assert [c.unit for c in samples.columns] == [None, None, "ppm", "ppm"]
    assert samples.column("Fe").values.tolist() == [500, 20_000, 700]
    assert samples.column("Fe Error").limits[1] == 1000
    with pytest.raises(InputError, match=r"line 3.*states no unit"):
        table("Units,Fe\nppm,500\ncps,2\n").column("Fe")


def test_day_against_month(table):
    text = "when,Fe\n01/02/2024,1\n03/02/2024,2\n"
    with pytest.raises(InputError, match=r"line 2.*--date-order"):
        table(text).column("when")
    assert table(text, date_order="dmy").column("when").values[0] == np.datetime64("2024-02-01")
    assert table(text, date_order="mdy").column("when").values[0] == np.datetime64("2024-01-02")
    assert table(text + "1/13/2024,3\n").column("when").values[0] == np.datetime64("2024-01-02")
    with pytest.raises(InputError, match="opposite order"):
        table(text + "13/01/2024,3\n01/13/2024,4\n").column("when")
    with pytest.raises(InputError, match=r"line 4.*not a date"):
        table(text + "31/02/2024,3\n").column("when")


def test_excel_day_numbers(table):
    samples = table("Date,Counts\n45352.25,45352\n45353,45353\n")
    assert samples.column("Date").values.tolist() == [datetime(2024, 3, 1, 6), datetime(2024, 3, 2)]
    assert samples.column("Counts").kind == "number"


def test_zones_become_utc(table):
    utc = [datetime(2024, 3, 1, 10), datetime(2024, 3, 1, 12)]
    text = "when\n2024-03-01T12:00:00+02:00\n2024-03-01 12:00Z\n"
    zoned = pd.DataFrame({"when": pd.to_datetime(utc, utc=True).tz_convert("Asia/Tokyo")})
    for samples in (table(text), read(zoned), read(pl.from_dict({"when": list(zoned["when"])}))):
        assert samples.column("when").values.tolist() == utc


@pytest.mark.parametrize("make", [dict, pd.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()])
def test_frames(make):
    data = {"id": [7, 8, None], "Fe (%)": [1.234, "<0,5", None], "Cu": [1.5, np.inf, None]}
    samples = read(make(data | {nm: [nm, 1, None] for nm in (420, 410, 400)}))
    assert samples.column("id").values.tolist() == ["7", "8", ""]
    assert samples.column("Fe").values[0] == 1.234
    assert samples.column("Fe").cells.tolist() == [Cell.MEASURED, Cell.BELOW, Cell.BLANK]
    assert samples.column("Cu").cells.tolist() == [Cell.MEASURED, Cell.UNREADABLE, Cell.BLANK]
    assert samples.spectra.values[0].tolist() == [400, 410, 420]
    assert read(samples) is samples


def test_odd_frames():
    indexed = pd.DataFrame({"Sample": ["A", "B"], "Fe": [1, 2]}).set_index("Sample")
    assert read(indexed).id_column == "Sample"
    assert read({"Fe": 1.5}).column("Fe").values == [1.5]
    with pytest.raises(InputError, match="same number of values"):
        read({"Fe": [1], "Cu": [1, 2]})
    with pytest.raises(InputError, match="Cannot read a ndarray"):
        read(np.ones((2, 2)))


def test_parquet_batches_share_decisions(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "BLOCK_CELLS", 2)
    path = tmp_path / "a[1].parquet"
    pl.DataFrame({"Fe": ["1,234", "2", "3", "4,5"]}).write_parquet(path)
    batches = list(read_batches(path, ReadOptions()))
    assert [batch.column("Fe").values.tolist() for batch in batches] == [[1.234, 2], [3, 4.5]]


def test_imports_stay_light(tmp_path):
    (tmp_path / "a.csv").write_text("id,Fe\nA,1\n", encoding="utf-8")
    script = (
        "import sys, oregrade.cli.inspect; from oregrade.readers import read;"
        "assert not {'numpy', 'polars'} & set(sys.modules); read('a.csv');"
        "heavy = {'pandas', 'pyarrow', 'chardet', 'clevercsv', 'python_calamine'};"
        "assert not heavy & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
