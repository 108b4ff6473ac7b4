"""Damaged, mislabelled and oversized files get an error that names them."""

import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oregrade.errors import InputError
from oregrade.readers import limits, read
from oregrade.reports.inspection import describe
from oregrade.reports.tables import write_table

TEXT = (
    "Job 17\nSample;Time;Fe;;Au;400;410;420\n;;%;Unit;g/t;;;\n"
    '"A;1";13.01.2024 10:00;61,5;ppm;<0,01;1;2;3\n'
    "Größe;14.01.2024 10:00;1.060,5;%;ND;4,5;5;6\nA3;;n.a.;%;>10;7;8;9\nMean;;1;;1;1;1;1\n"
)
PIECES = [b'"', b"\n", b"\r", b";", b",", b"\t", b" ", b"\0", b"\xff", b"<", b"e999", b"-", b"%"]
damage = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES) | st.binary(max_size=4)),
    max_size=4,
)


def read_damaged(path, data, changes, cut):
    for where, length, piece in changes:
        start = int(where * len(data))
        data = (
            data[:start] + piece + data[start + (length if path.suffix == ".csv" else len(piece)) :]
        )
    path.write_bytes(data[: int(cut * len(data))])
    try:
        samples = read(path)
    except InputError as error:
        assert path.name in str(error)
        return
    assert all(len(column.values) == len(samples) for column in samples.columns)
    assert len(set(samples.names)) == len(samples.names)
    assert path.name in describe(samples)


@settings(max_examples=400)
@given(damage, st.just(1.0) | st.floats(0, 1), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_damaged_text(tmp_path_factory, changes, cut, encoding):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    read_damaged(path, TEXT.encode(encoding), changes, cut)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
@given(changes=damage, cut=st.just(1.0) | st.floats(0, 1))
def test_damaged_binary(tmp_path_factory, suffix, changes, cut):
    whole = tmp_path_factory.getbasetemp() / f"whole{suffix}"
    if not whole.exists():
        write_table([pl.DataFrame({"id": ["a", "b"], "Fe": [1.5, 2.5]})], whole)
    read_damaged(whole.with_stem("damaged"), whole.read_bytes(), changes, cut)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,Fe\n", "no rows of data"),
        ("S1,5,2,7\nS2,3,4,1\n", "no header row"),
        ("id,Fe,Cu\nA,1,2\nB,3,4\nC,5", "cut short: it ends in the middle of line 4"),
        ("id,Fe\nA,61\nB,60,5\n", "line 3 has 3 cells, but the header has 2"),
        ("id,Fe,Cu\nA,61,5,1,2\nB,60,5,1,3\n", "line 2 has 5 cells"),
        ('id,Fe\nA,1\n"B,2\nC,3\nD,4\n', "line 3 opens a quote"),
        ("id,Fe,Cu\nA,1,2\nid,Cu,Fe\nB,2,1\n", "line 3 starts another table"),
        ("id,Fe,\nA,1,\nB,2,\n,,\nStandard,Given,Found\nQ,5,6\n", "line 5 starts another table"),
        ("id,400,410,410\nA,1,2,3\n", "both channel 410"),
        ("id,Fe\nA,1\0\0\0", "binary"),
        ("<html><table>", "web page"),
    ],
)
def test_faults_are_named(table, text, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        table(text)


def test_mislabelled_files(table, workbook):
    with pytest.raises(InputError, match=r"a\.xlsx is .*plain text"):
        table("id,Fe\nA,1\n", "a.xlsx")
    with pytest.raises(InputError, match=r"a\.parquet .*not a Parquet file"):
        table("id,Fe\nA,1\n", "a.parquet")
    with pytest.raises(InputError, match=r"a\.csv is a zip or a workbook"):
        read(workbook("a.csv", data=[["Fe"], [1]]))
    assert table("id\tFe\nA\t1\n", "instrument.xls").column("Fe").values == [1]


def test_absent_file_and_wrong_encoding(tmp_path, table):
    with pytest.raises(InputError, match=r"Cannot open .*absent\.csv"):
        read(tmp_path / "absent.csv")
    for encoding in ("utf-8", "no-such-encoding", "hex"):
        with pytest.raises(InputError, match="--encoding"):
            table("id,Fe\né,1\n", saved_as="cp1252", encoding=encoding)


def test_limits(tmp_path, table, workbook, monkeypatch):
    with pytest.raises(InputError, match="over the limit of 50,000"):
        table("a," * 60_000 + "\n" + "1," * 60_000 + "\n")
    path = workbook(data=[["Fe"], [1]])
    with pytest.raises(InputError, match="over the limit"):
        limits.check_size(path, 100)

    vast = tmp_path / "vast.xlsx"
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(vast, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"A1:A2", b"A1:XFD1048576"))
    with pytest.raises(InputError, match="reaches cell XFD1048576"):
        read(vast)

    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        read(path)
