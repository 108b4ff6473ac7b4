"""Streaming, where a cell may come long after the first batches were given out."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, chunks, interpret, read, read_batches, splitting

ROWS = 900
CELLS = ["<0.01", "oops", "1,234", "1.234", "1,5", "2.5", "5 ppm", "007", "-999", "inf", ""]
DATES = ["01/02/2024", "13/02/2024", "02/13/2024", "01.02.2024", "02.13.2024"]


@pytest.fixture(autouse=True, scope="module")
def short_batches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", 6000)
        patch.setattr(interpret, "CELLS_AHEAD", 0)
        yield


def save(path, number, changes=(), day="2024-02-01", delimiter=";"):
    rows = [[f"S{i}", day, number, number, "1.5", "2.5", number] for i in range(ROWS)]
    for row, column, cell in changes:
        rows[row][column] = cell
    lines = [["id", "day", "Fe", "n", "400", "410", "420"], *rows]
    path.write_text("".join(delimiter.join(row) + "\n" for row in lines), encoding="utf-8")
    return path


def test_a_clean_file_is_parsed_once(tmp_path, monkeypatch):
    passes, blocks = [], splitting.Splitter.blocks
    monkeypatch.setattr(splitting.Splitter, "blocks", lambda *a: passes.append(a) or blocks(*a))
    batches = list(read_batches(save(tmp_path / "a.csv", "2.5", [(800, 2, "<0.01")])))
    assert len(batches) > 3 and sum(map(len, batches)) == ROWS
    assert len(passes) == 1


def test_doubt_at_the_start_is_settled_by_the_end(tmp_path):
    path = save(tmp_path / "a.csv", "2.5", [(850, 1, "02/13/2024")], day="01/02/2024")
    assert next(read_batches(path)).column("day").values[0] == np.datetime64("2024-01-02")


def test_a_cell_that_overturns_earlier_batches_stops_its_column(tmp_path):
    path = save(tmp_path / "a.csv", "1.234", [(850, 2, "1,5")])
    first, *_, last = read_batches(path)
    assert first.column("Fe").values[0] == 1.234
    assert read(path).column("Fe").values[0] == 1234
    with pytest.raises(InputError, match=r"change the meaning.*'Fe'.*--decimal"):
        last.column("Fe")
    assert last.column("day").values[-1] == np.datetime64("2024-02-01")
    settled = read_batches(path, ReadOptions(decimal="comma"))
    assert {batch.column("Fe").values[0] for batch in settled} == {1234}


@given(
    number=st.sampled_from(["7", "2.5", "2,5", "1.234", "1,234", ""]),
    day=st.sampled_from(DATES),
    delimiter=st.sampled_from(";\t"),
    changes=st.lists(
        st.tuples(st.integers(0, ROWS - 1), st.sampled_from([2, 3, 6]), st.sampled_from(CELLS))
        | st.tuples(st.integers(0, ROWS - 1), st.just(1), st.sampled_from(DATES)),
        max_size=3,
    ),
)
@settings(max_examples=15)
def test_batches_equal_the_whole_or_say_so(tmp_path_factory, number, day, delimiter, changes):
    path = save(tmp_path_factory.getbasetemp() / "late.csv", number, changes, day, delimiter)
    try:
        batches = list(read_batches(path))
    except InputError as error:
        assert "'420'" in str(error)
        return
    whole = read(path)
    np.testing.assert_array_equal(
        np.concatenate([batch.spectra.values for batch in batches]), whole.spectra.values
    )
    for column in whole.columns:
        pieces = [batch.find(column.name) for batch in batches]
        if column.problem or any(piece.problem for piece in pieces):
            assert pieces[-1].problem
        else:
            assert [str(v) for p in pieces for v in p.values] == list(map(str, column.values))
