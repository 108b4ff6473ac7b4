"""Random tables, saved in the forms that people save them in, read back equal."""

import csv
import io
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, chunks, read, read_batches
from oregrade.samples import Cell

WORDS = {
    "": Cell.BLANK,
    "n.a.": Cell.BLANK,
    "ND": Cell.BELOW,
    "< LOD": Cell.BELOW,
    "<0.01": Cell.BELOW,
    ">10": Cell.ABOVE,
}
LIMITS = {"<0.01": 0.01, ">10": 10.0}
numbers = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places),
    st.integers(-5000, 99_999_999),
    st.integers(0, 4),
).filter(lambda number: number not in (-999, Decimal("-999.25")))
ids = st.sampled_from(["007", "33-34", "1E5", "S 12", "A,1", 'NQ 2"', "12", "1.10", "NA-1", "x;y"])


@st.composite
def tables(draw):
    """Sample ids, and for each element its unit and cells."""
    rows = draw(st.integers(1, 8))
    elements = draw(
        st.lists(st.sampled_from(["Fe", "Na", "Nd", "S", "SiO2", "Au"]), min_size=1, unique=True)
    )
    cells = st.lists(numbers | st.sampled_from(list(WORDS)), min_size=rows, max_size=rows)
    columns = {e: (draw(st.sampled_from(["%", "ppm", "g/t"])), draw(cells)) for e in elements}
    # One number that shows the decimal mark, without which 1,234 is rightly refused.
    columns[elements[0]][1][draw(st.integers(0, rows - 1))] = Decimal("0.25")
    return draw(st.lists(ids, min_size=rows, max_size=rows)), columns


layouts = st.fixed_dictionaries(
    {
        "titles": st.sampled_from(
            [
                [],
                [["Assays of March"]],
                [["Job 17 - Final"], ["CLIENT :", "Mine"], ["# of SAMPLES :", "8"], []],
            ]
        ),
        "units": st.sampled_from(["row", "brackets", "suffix", "line break"]),
        "upper": st.booleans(),
        "id": st.sampled_from(["Sample", "sample_id", "Ident"]),
        "empty_rows": st.booleans(),
        "margin": st.integers(0, 2),
        "footer": st.booleans(),
    }
)


def lay_out(table, layout, spell):
    names, columns = table
    joint = {"row": "{}", "brackets": "{} ({})", "suffix": "{}_{}", "line break": "{}\n[{}]"}
    header = [layout["id"]]
    header += [joint[layout["units"]].format(e, unit) for e, (unit, _) in columns.items()]
    rows = [*layout["titles"], [name.upper() if layout["upper"] else name for name in header]]
    if layout["units"] == "row":
        rows.append(["", *(unit for unit, _ in columns.values())])
    for index, name in enumerate(names):
        rows.append([name, *(spell(cells[index]) for _, cells in columns.values())])
        rows += [[]] * layout["empty_rows"]
    if layout["footer"]:
        rows.append(["Mean", *(spell(Decimal("1.5")) for _ in columns)])
    return [[""] * layout["margin"] + row if row else row for row in rows]


def assert_reads_as(samples, table):
    names, columns = table
    assert samples.column(samples.id_column).values.tolist() == names
    assert len(samples.columns) == len(columns) + 1
    for element, (unit, cells) in columns.items():
        column = samples.column(element)
        assert (column.kind, column.unit) == ("number", unit)
        assert column.cells.tolist() == [WORDS.get(cell, Cell.MEASURED) for cell in cells]
        expected = [np.nan if cell in WORDS else float(cell) for cell in cells]
        np.testing.assert_array_equal(column.values, expected)
        for row, cell in enumerate(cells):
            assert cell not in LIMITS or column.limits[row] == LIMITS[cell]


@settings(max_examples=300)
@given(
    table=tables(),
    layout=layouts,
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    extras=st.sets(st.sampled_from(["sep", "padding", "trailing"])),
)
def test_text_tables(
    tmp_path_factory, table, layout, delimiter, marks, encoding, ending, quoting, extras
):
    def spell(cell):
        text = cell.replace("0.01", f"0{marks[0]}01") if cell in WORDS else f"{cell:,f}"
        text = text if cell in WORDS else text.translate({46: marks[0], 44: marks[1]})
        return f" {text}  " if "padding" in extras else text

    text = io.StringIO(newline="")
    text.write(f"sep={delimiter}{ending}" * ("sep" in extras))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows(row + [""] * ("trailing" in extras) for row in lay_out(table, layout, spell))
    path = tmp_path_factory.getbasetemp() / "form.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert_reads_as(read(path), table)


@given(table=tables(), layout=layouts, cover=st.booleans())
def test_workbooks(tmp_path_factory, table, layout, cover):
    book = openpyxl.Workbook()
    if cover:
        book.active.append(["Results for the March campaign"])
        book.active.append(["Approved", datetime(2024, 3, 31)])
    sheet = book.create_sheet("Results")
    for row in lay_out(table, layout, lambda cell: cell if cell in WORDS else float(cell)):
        sheet.append([cell if cell != "" else None for cell in row])
    path = tmp_path_factory.getbasetemp() / "form.xlsx"
    book.save(path)
    assert_reads_as(read(path), table)


@given(table=tables())
def test_parquet(tmp_path_factory, table):
    names, columns = table
    data = {f"{e} ({unit})": [str(cell) for cell in cells] for e, (unit, cells) in columns.items()}
    path = tmp_path_factory.getbasetemp() / "form.parquet"
    pl.DataFrame({"Sample": names} | data).write_parquet(path)
    assert_reads_as(read(path), table)


@given(
    start=st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
    form=st.sampled_from(
        [
            *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M"),
            *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d/%m/%y %H:%M", "%d-%b-%Y %H:%M:%S"),
            *("%d %B %Y %H:%M", "%b %d, %Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ"),
        ]
    ),
)
def test_times(start, form):
    times = [start.replace(second=0, microsecond=0) + timedelta(days=d) for d in range(0, 30, 5)]
    column = read({"when": [time.strftime(form) for time in times]}).column("when")
    assert column.values.tolist() == times


LATE_CELLS = ["<0.01", "oops", "1,234", "1.234", "1,5", "5 ppm", "007", "é", '"a\nb"', "inf", ""]


@given(
    changes=st.lists(
        st.tuples(st.integers(0, 399), st.integers(0, 6), st.sampled_from(LATE_CELLS)), max_size=4
    ),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    mark=st.sampled_from([".5", ",5", ""]),
)
@settings(max_examples=30)
def test_batches_equal_the_whole(tmp_path_factory, changes, encoding, mark):
    rows = [
        [f"S{i}", f"{1 + i // 31}/2/2024", f"{i}{mark}", str(i), "1", "2", f"3{mark}"]
        for i in range(400)
    ]
    for row, column, cell in changes:
        rows[row][column] = cell
    text = "id;day;Fe;n;400;410;420\n" + "".join(";".join(row) + "\n" for row in rows)
    path = tmp_path_factory.getbasetemp() / "long.csv"
    path.write_bytes((text + "Mean;;1;1;1;1;1\n").encode(encoding))

    def outcome(parts):
        try:
            parts = list(parts())
        except InputError as error:
            return str(error), 2
        columns = [
            (
                {(c.name, c.kind, c.unit, c.problem) for c in pieces},
                [str(value) for c in pieces for value in c.values.tolist()],
                [cell for c in pieces if c.kind == "number" for cell in c.cells.tolist()],
            )
            for pieces in zip(*(part.columns for part in parts), strict=True)
        ]
        spectra = str([row for part in parts for row in part.spectra.values.tolist()])
        return (columns, spectra, [line for p in parts for line in p.lines.tolist()]), len(parts)

    options = ReadOptions(encoding=encoding)
    whole, _ = outcome(lambda: [read(path, options)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", 3000)
        batched, count = outcome(lambda: read_batches(path, options))
    assert count > 1
    assert batched == whole
