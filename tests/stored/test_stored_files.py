"""Files of every released format still open whole, and predict what they did."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import oregrade

FILES = sorted(Path(__file__).parent.glob("format-*/*.ogc"))


def test_there_is_a_file_of_each_kind():
    kinds = {"blend", "network", "spectra", "transfer", "raw-xrf", "photographs", "rule"}
    assert {path.stem for path in FILES} >= kinds


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_file_predicts_the_same_and_gives_its_report(path, tmp_path):
    opened = oregrade.load(path)
    found = opened.predict(path.with_suffix(".csv")).drop("reason")
    expected = pl.read_csv(
        path.with_name(f"{path.stem}-predicted.csv"), schema_overrides=found.schema
    )
    assert_frame_equal(found, expected.select(found.columns), rel_tol=1e-6)
    oregrade.report(opened, tmp_path / "report.html")
    assert "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")
