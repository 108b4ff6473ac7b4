"""Titles, stacked headers, names, ids, channels and footers."""

import numpy as np
import pytest

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, read
from oregrade.samples import Cell


@pytest.mark.parametrize(
    "above",
    [
        "Report\n",
        "Report, March 2024\n\n",
        "Report,,\n,,\n",
        ",Report,\n",
        "Operator,Jo\nDate,2024-01-31\nSamples,2\n",
        "Operator,Jo,\nDate,2024-01-31,\n,,\n",
        "# exported by the analyser, version 2, on Monday\n",
        "Client:,Mine,Job:,17\n",
        "Report, March, final\n",
        "Assays; final; checked\n",
    ],
)
@pytest.mark.parametrize("first", ["Sample", "Hole"])
def test_titles(table, above, first):
    samples = table(f"{above}{first},Fe,Cu\nA,1,2\nB,3,4\n")
    assert samples.names == [first, "Fe", "Cu"]
    assert samples.column("Cu").values.tolist() == [2, 4]
    assert samples.lines[0] == above.count("\n") + 2


def test_als_certificate(table):
    samples = table(
        'AB123 - Finalized\nCLIENT : "Mine"\n# of SAMPLES : 2\n'
        "DATE RECEIVED : 2024-01-05  DATE FINALIZED : 2024-02-01\n"
        'PROJECT : "North"\nCERTIFICATE COMMENTS : ""\nPO NUMBER : " "\n'
        ",WEI-21,Au-AA23,ME-ICP61,ME-ICP61,Cu-OG62\nSAMPLE,Recvd Wt.,Au,Fe,Cu,Cu\n"
        "DESCRIPTION,kg,ppm,%,ppm,%\n001, 2.5,<0.005, 5.1,>10000, 1.25\n002, 2.1, 0.02, 4.9, 120,\n"
    )
    assert samples.names == ["SAMPLE", "Recvd Wt.", "Au", "Fe", "Cu [ME-ICP61]", "Cu [Cu-OG62]"]
    assert [column.unit for column in samples.columns] == [None, "kg", "ppm", "%", "ppm", "%"]
    assert samples.column("sample").values.tolist() == ["001", "002"]
    assert samples.column("cu [cu-og62]").values[0] == 1.25
    with pytest.raises(InputError, match=r"Cu \[ME-ICP61\], Cu \[Cu-OG62\]"):
        samples.column("Cu")


@pytest.mark.parametrize(
    ("header", "names", "units"),
    [
        (",Fe,,Cu,\nid,Iraw,Inet,Iraw,Inet", "Fe Iraw,Fe Inet,Cu Iraw,Cu Inet", None),
        ("id,Fe,Fe,Cu,Cu\n,Iraw,Inet,Iraw,Inet", "Fe Iraw,Fe Inet,Cu Iraw,Cu Inet", None),
        ("id,pXRF,,Lab,\n,Fe,Cu,Fe,Cu", "pXRF Fe,pXRF Cu,Lab Fe,Lab Cu", None),
        (",Oxides (%),,Traces (ppm),\nid,CaO,MgO,Cu,Zn", "CaO,MgO,Cu,Zn", "%,%,ppm,ppm"),
        (",%,%,ppm,cps\nid,K,S,Cu,Zn", "K,S,Cu,Zn", "%,%,ppm,cps"),
        ("id,K,S,Cu,Zn\nUnits,wt%,(%),mg/kg,gpt", "K,S,Cu,Zn", "%,%,ppm,g/t"),
        (
            "id,K,S,Cu,Zn\nMETHOD,a,b,c,d\nLOD,1,1,2,2\nUNITS,%,%,ppb,ppm",
            "K,S,Cu,Zn",
            "%,%,ppb,ppm",
        ),
        ("id,Fe,Unnamed: 2,Fe,2024", "Fe [1],Column 3,Fe [2],2024", None),
    ],
)
def test_stacked_headers(table, header, names, units):
    samples = table(f"{header}\nA,1,2,3,4\nB,5,6,7,8\n")
    assert samples.names == ["id", *names.split(",")]
    assert [c.unit for c in samples.columns[1:]] == (units.split(",") if units else [None] * 4)
    assert samples.columns[4].values.tolist() == [4, 8]


@pytest.mark.parametrize("cells", ["oops,bad", ",", "IS,IS", "pending,pending"])
def test_a_first_sample_without_results_is_no_header(table, cells):
    samples = table(f"id,Fe,Cu\nA,{cells}\nB,1,2\nC,3,4\n")
    assert samples.names == ["id", "Fe", "Cu"]
    assert samples.column("id").values.tolist() == ["A", "B", "C"]


@pytest.mark.parametrize("text", ["Fe,Cu\nx,y\n1,2\n", "id,Fe,Cu\n,ERR,ERR\nB,1,2\n"])
def test_nor_is_a_first_reading_without_an_id(table, text):
    assert table(text).column("Cu").cells.tolist() == [Cell.UNREADABLE, Cell.MEASURED]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_chinese_headers(table, encoding):
    rows = "".join(f"S{i},{i}.5,未检出\n" for i in range(300))
    samples = table(f"样品编号,铁（%）,金\n{rows}", saved_as=encoding)  # noqa: RUF001
    assert samples.id_column == "样品编号"
    assert samples.column("铁").unit == "%"
    assert samples.column("金").kind == "number"


def test_a_late_accent(table):
    samples = table("id,Fe\n" + "S,1\n" * 80_000 + "Erzgröße,2\n", saved_as="cp1252")
    assert samples.column("id").values[-1] == "Erzgröße"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("id  Fe   Cu\nA   1.5  2\nB  12.5  3\n", [1.5, 12.5]),
        ("Fe\n1,5\n2,25\n", [1.5, 2.25]),
        ("id,Fe\rA,1\rB,2\r", [1, 2]),
        ('id,Fe\n5" core,1\n6" core,2\n', [1, 2]),
        ("id,Fe,Note\nA,1\nB,2,wet\n", [1, 2]),
        ("id,Fe\n,-\nA,1\nB,2\n", [1, 2]),
        ('id,Fe,Note\nA,1,"wet\n1,5 m down"\nB,2,x\n', [1, 2]),
        ("id,Fe\n" + "\n" * 500 + "A,1\nB,2\n", [1, 2]),
        ("# Fe,Cu\n1,5\n2,6\n", [1, 2]),
        ("id,Fe\nA,1,\nB,2,\n", [1, 2]),
        ("id,Fe\nA,1\nid,Fe\nB,2\n", [1, 2]),
        ("id,Fe\nSample 1,1\nSample 2,2\n", [1, 2]),
    ],
)
def test_odd_text(table, text, values):
    assert table(text).column("Fe").values.tolist() == values


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Reading No,SAMPLE", "SAMPLE"),
        ("ID,Sample Name", "Sample Name"),
        ("Sample No,Lab ID", "Lab ID"),
        ("Reading No,Stream", "Reading No"),
        ("Mass,Sample Type", None),
        ("Sample mass,Hole ID", None),
        (",", "Column 2"),
    ],
)
def test_id_guess(table, header, expected):
    assert table(f"{header},Fe\n1,A,5\n2,B,6\n").id_column == expected


def test_id_option(table):
    text = "Sample,Bag,Fe\n1.10,1E5,5\n2.5,12,6\n"
    assert table(text, id="bag").column("Bag").values.tolist() == ["1E5", "12"]
    assert table(text).column("Sample").values.tolist() == ["1.10", "2.5"]
    assert table(text, numbers=("sample",)).id_column is None
    with pytest.raises(InputError, match="Did you mean 'Bag'"):
        table(text, id="bags")


def test_names_forgive_units(table):
    samples = table("Fe (%),Cu_ppm,Zn,Au (g/t),Au (ppb),I_S\n1,2,3,4,5,6\n")
    for asked, found in {
        "fe": "Fe (%)",
        "Fe (ppm)": "Fe (%)",
        "Cu_pct": "Cu_ppm",
        "Zn (%)": "Zn",
        "i s": "I_S",
        "Au_g_t": "Au (g/t)",
        "Au_ppb": "Au (ppb)",
    }.items():
        assert samples.column(asked).name == found
    assert samples.find("I") is None
    assert [c.name for c in samples.match(["au*", "Zn"])] == ["Au (g/t)", "Au (ppb)", "Zn"]
    with pytest.raises(InputError, match=r"Au \(g/t\), Au \(ppb\)"):
        samples.find("Au")


@pytest.mark.parametrize(
    ("header", "options", "axis", "unit"),
    [
        ("400;410;420", {}, [400, 410, 420], None),
        ("400,5;401;401,5", {"axis_unit": "NM"}, [400.5, 401, 401.5], "nm"),
        ("998;1,000;1,002", {}, [998, 1000, 1002], None),
        ("400 nm;410 nm;420 nm", {}, [400, 410, 420], "nm"),
        ("0.4;0.41;0.42", {"axis_unit": "um"}, [400, 410, 420], "nm"),
    ],
)
def test_channels(table, header, options, axis, unit):
    samples = table(f"Scan of May\nSample;Fe;{header}\nA;9;3;1;2\nB;8;4;;6\n", **options)
    assert (samples.names, samples.spectra.unit) == (["Sample", "Fe"], unit)
    assert samples.spectra.axis.tolist() == axis
    np.testing.assert_array_equal(samples.spectra.values, [[3, 1, 2], [4, np.nan, 6]])


def test_a_descending_axis_alone(table):
    spectra = table("4000,3000,2000\n1,5,3\n").spectra
    assert (spectra.axis.tolist(), spectra.values.tolist()) == ([2000, 3000, 4000], [[3, 5, 1]])


def test_footers(table):
    samples = table("id,Fe\nA,1\nB,3\nC,\n\nMean,2\nStd. dev.,1.4\nEnd of report\n")
    assert samples.column("id").values.tolist() == ["A", "B", "C"]
    assert "6 ('Mean'), 7 ('Std. dev.'), 8 ('End of report')" in samples.notes[0]
    assert "'Average', line 3" in table("id,Fe\nA,1\nAverage,1\nB,2\n").notes[0]
    assert len(table("Stream,Fe\nFeed,1\nTotal,2\nFeed,3\nTotal,4\n")) == 4


def test_sheets(workbook):
    rows = [["id", "Fe"], [7, 1.234], ["007", "<0,01"], [8.5, "#DIV/0!"]]
    path = workbook(March=rows, April=[["id", "Fe"], ["A", 1], ["B", 2]])
    with pytest.raises(InputError, match=r"March, April.*--sheet"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'April'"):
        read(path, ReadOptions(sheet="Apirl"))
    assert len(read(path, ReadOptions(sheet="2"))) == 2
    march = read(path, ReadOptions(sheet="march"))
    assert march.column("id").values.tolist() == ["7", "007", "8.5"]
    iron = march.column("Fe")
    assert (iron.values[0], iron.limits[1], iron.unreadable) == (1.234, 0.01, {2: "#DIV/0!"})


def test_spaces_in_dates_do_not_split_a_comma_separated_table(table):
    samples = table("time,Fe,Ca\n6 Jan 2025 07:20:00,9.84,55\n7 Jan 2025 19:20:00,7.39,63\n")
    assert samples.column("time").kind == "time"
    assert samples.column("Ca").values.tolist() == [55, 63]
