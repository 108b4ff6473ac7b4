"""Writing tables, and the inspect command."""

import csv
import json
from datetime import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from oregrade.cli.inspect import inspect
from oregrade.errors import InputError
from oregrade.readers import read
from oregrade.reports import tables
from oregrade.reports.tables import write_table

TEXTS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    "{=A1}",
    "'=x",
    "007",
    "33-34",
    "-5",
    'a,"b"',
    "http://x",
]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@settings(max_examples=20)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(TEXTS), st.floats(-1e9, 1e9) | st.just(np.nan)), min_size=1
    )
)
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    when = datetime(2024, 2, 1, 8, 30)
    frame = pl.DataFrame([(*row, when) for row in rows], ["id", "=Fe (%)", "time"], orient="row")
    path = tmp_path_factory.getbasetemp() / f"out{suffix}"
    write_table([frame, frame], path)
    samples = read(path)
    assert samples.names == frame.columns
    assert samples.column("id").values.tolist() == 2 * frame["id"].to_list()
    assert samples.column("time").values.tolist() == [when] * len(samples)
    grades = samples.column("=Fe (%)").values
    np.testing.assert_allclose(grades, 2 * [grade for _, grade in rows], rtol=1e-15)


def test_text_is_never_a_formula(tmp_path):
    frame = pl.DataFrame({"=id": TEXTS, "Fe": [-1.5] + [np.nan] * 10})
    write_table([frame], tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(c.data_type, c.value) for c in sheet["A"]] == [("s", t) for t in ["=id", *TEXTS]]
    write_table([frame], tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()))
    assert rows[:3] == [["'=id", "Fe"], ["'=1+1", "-1.5"], ["'+A1", ""]]
    assert [row[0] for row in rows[3:10]] == ["'-2+3", "'@SUM(A1)", "{=A1}", "''=x", *TEXTS[6:9]]


def test_standard_output(capsys):
    write_table([pl.DataFrame({"id": ["é"]})] * 2, None)
    assert capsys.readouterr().out == "id\né\né\n"


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "EXCEL_ROWS", 3)
    path = tmp_path / "a.xlsx"
    path.write_bytes(b"old")
    with pytest.raises(InputError, match="at most 3 rows"):
        write_table([pl.DataFrame({"a": [1]})] * 3, path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
    with pytest.raises(InputError, match=r"\.csv, \.xlsx or \.parquet"):
        write_table([], tmp_path / "a.json")


def run(*arguments):
    app = typer.Typer()
    app.command()(inspect)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def assays(tmp_path):
    path = tmp_path / "assays.csv"
    text = (
        "id;day;Au;420;410;400\n;;g/t;;;\n007;1/2/2024;<0,01;3;2;1\n008;;1,5;6;5;4\n009;;x;1;1;1\n"
    )
    path.write_text(text, encoding="utf-8")
    return path


def test_inspect_json(assays):
    summary = json.loads(run(assays, "--json", "--axis-unit", "nm"))
    assert (summary["rows"], summary["id"]) == (3, "id")
    assert [summary["axis"][k] for k in ("unit", "first", "last", "count")] == ["nm", 400, 420, 3]
    assert [
        [c[k] for k in ("name", "kind", "unit", "missing", "censored")] for c in summary["columns"]
    ] == [
        ["id", "text", None, 0, 0],
        ["day", "time", None, 2, 0],
        ["Au", "number", "g/t", 0, 1],
    ]
    assert len(json.loads(run(assays, assays, "--json"))) == 2


def test_inspect_shows_doubts(assays):
    shown = run(assays)
    assert "--date-order" in shown
    assert "Au: 'x' (line 5)" in shown
    assert "--date-order" not in run(assays, "--date-order", "mdy")


def test_inspect_writes_a_tidy_table(assays, tmp_path):
    other, tidy = tmp_path / "other.csv", tmp_path / "tidy.csv"
    other.write_text("id,Au\n,ppb\n010,2500\n", encoding="utf-8")
    run(assays, other, "-o", tidy, "--date-order", "dmy")
    assert tidy.read_text(encoding="utf-8").splitlines() == [
        "id,day,Au (g/t),400,410,420",
        "007,2024-02-01 00:00:00,<0.01,1.0,2.0,3.0",
        "008,,1.5,4.0,5.0,6.0",
        "009,,x,1.0,1.0,1.0",
        "010,,2.5,,,",
    ]
    with pytest.raises(InputError, match="--date-order"):
        run(assays, "-o", tidy)
    with pytest.raises(InputError, match="is an input"):
        run(assays, "-o", assays)


@pytest.mark.parametrize(
    "text",
    [
        "id,Cu\n,ppm\nA,5000\nB,7000\nC,9000\n",
        "id,Cu\nA,5000 ppm\nB,7000 ppm\nC,9000 ppm\n",
        "id,Cu,Units\nA,5000,ppm\nB,7000,ppm\nC,0.9,%\n",
    ],
)
def test_a_tidy_table_keeps_its_units(tmp_path, text):
    source, tidy = tmp_path / "source.csv", tmp_path / "tidy.csv"
    source.write_text(text, encoding="utf-8")
    run(source, "-o", tidy)
    assert read(tidy).column("Cu").in_unit("%").values == pytest.approx([0.5, 0.7, 0.9])
