"""Real exports, against pandas told each file's layout."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from oregrade.errors import InputError
from oregrade.readers import read
from oregrade.samples import Cell

EXPORTS = {  # the lines before the data, the delimiter, the id column and the first id
    "panalytical_two_headers.txt": (2, "\t", "Ident", "poc-18-1 12cm"),
    "niton_xl3t.xlsx": (1, None, "SAMPLE", "cd166-33"),
    "niton_semicolon_decimal_comma.csv": (1, ";", "SAMPLE", "Bodmerton_trocken_01"),
    "benchtop_xrf_units_row.csv": (2, ",", "Column 1", "33-34"),
    "itrax_results.txt": (3, "\t", "filename", "L000000.spe"),
    "als_assays_title_rows.csv": (3, ",", "Lab ID", "P3/D/BH1-001"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_cell(real_data, name):
    skip, delimiter, id_column, first_id = EXPORTS[name]
    path = real_data / "exports" / name
    settings = {"header": None, "skiprows": skip, "dtype": str, "keep_default_na": False}
    raw = (
        pd.read_csv(path, sep=delimiter, **settings)
        if delimiter
        else pd.read_excel(path, engine="openpyxl", **settings)
    )
    samples = read(path)
    assert (len(samples), samples.id_column) == (len(raw), id_column)
    assert samples.column(id_column).values[0].endswith(first_id)
    for position, column in enumerate(samples.columns):
        cells = raw[position].str.strip()
        assert column.problem is None
        if column.kind == "number":
            np.testing.assert_allclose(
                column.values, pd.to_numeric(cells.str.replace(",", "."), errors="coerce"), 1e-14
            )
            assert ((column.cells == Cell.BELOW) == cells.str.match("<|ND")).all()
            assert not column.unreadable
        elif column.kind == "text":
            assert column.values.tolist() == cells.tolist()
            assert column.name == id_column or pd.to_numeric(cells, errors="coerce").isna().all()


def test_names_units_and_times(real_data):
    panalytical, niton, _, benchtop, itrax, als = (read(real_data / "exports" / n) for n in EXPORTS)
    assert panalytical.column("Fe Inet").values[0] == 3259.905
    assert [panalytical.column(f"Fe {n}").unit for n in ("Inet", "C")] == [None, "ppm"]
    assert "Ave of 24" in panalytical.notes[-1]
    assert [niton.column(n).unit for n in ("Mo", "Mo Error", "Duration")] == ["ppm", "ppm", None]
    assert [benchtop.column(n).unit for n in ("Cu", "Fe")] == ["ppm", "%"]
    assert benchtop.columns[1].values[0].item() == datetime(2024, 12, 3, 13, 35)
    assert (itrax.names[-1], itrax.column("validity").kind) == ("Dt", "number")
    assert als.column("Au [1]").limits[1] == 0.01
    with pytest.raises(InputError, match=r"Au \[1\], Au \[2\]"):
        als.column("Au")


def test_clean_data_sets(real_data):
    for path in real_data.glob("*/*/data.csv"):
        samples, frame = read(path), pd.read_csv(path)
        assert len(samples) == len(frame)
        assert samples.names == list(frame.columns[: len(samples.names)])
        for column in samples.columns:
            if column.kind == "number":
                np.testing.assert_allclose(column.values, frame[column.name].astype(float), 1e-12)
        if samples.spectra:
            channels = frame.iloc[:, len(samples.names) :]
            np.testing.assert_allclose(samples.spectra.values, channels, 1e-12)
