import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, read
from oregrade.readers.assays import join_assays, read_pair
from oregrade.samples import Cell


def join(reading_ids, assay_ids, grades=None, others=(), **columns):
    readings = read({"sample": reading_ids, "Fe": range(len(reading_ids))})
    grades = range(len(assay_ids)) if grades is None else grades
    assays = read({"Sample ID": assay_ids, "Fe (%)": grades} | columns)
    return join_assays(readings, assays, ["Fe"], others)


def test_replicates_share_an_assay_and_strays_are_listed():
    joined = join(
        ["a 1", "A1", "B", "", "007"], ["7", "A1", "B", ""], [1, 2, 3, 4], ["ore"], ore=list("wxyz")
    )
    np.testing.assert_array_equal(joined.assays["Fe"].values, [2, 2, 3, np.nan, np.nan])
    assert joined.assays["Fe"].unit == "%"
    assert joined.assays["Fe"].cells[-1] == Cell.BLANK
    assert joined.samples.column("Fe").values.tolist() == [0, 1, 2, 3, 4]
    assert joined.samples.column("ore").values.tolist() == ["x", "x", "y", "", ""]
    assert joined.unmatched_readings == ["(no id, line 4)", "007"]
    assert joined.unmatched_assays == ["7", "(no id, line 4)"]
    assert joined.laboratory_error == {}


@given(st.lists(st.lists(st.floats(0, 100), min_size=1, max_size=4), min_size=1, max_size=6))
def test_duplicates_are_averaged_and_pooled(groups):
    groups = [[1.0, 2.0], *groups]
    names = [f"S{i}" for i in range(len(groups))]
    assay_ids = [name for name, group in zip(names, groups, strict=True) for _ in group]
    joined = join(names, assay_ids, [grade for group in groups for grade in group])
    np.testing.assert_allclose(joined.assays["Fe"].values, [np.mean(g) for g in groups])
    repeated = [group for group in groups if len(group) > 1]
    pooled = np.average(
        [np.var(g, ddof=1) for g in repeated], weights=[len(g) - 1 for g in repeated]
    )
    assert joined.laboratory_error["Fe"] == (pytest.approx(np.sqrt(pooled)), len(repeated))


def test_pairs_give_the_textbook_error():
    joined = join(["A", "B"], list("AABB"), [60.0, 60.4, 55.0, 54.8])
    assert joined.laboratory_error["Fe"] == (pytest.approx(np.sqrt((0.4**2 + 0.2**2) / 4)), 2)


def test_censored_duplicates():
    grades = [">10", 12.5, "<0.02", "<0.01", ">10", ">20", "oops", ""]
    iron = join(list("ABCD"), list("AABBCCDD"), grades).assays["Fe"]
    assert iron.cells.tolist() == [Cell.MEASURED, Cell.BELOW, Cell.ABOVE, Cell.UNREADABLE]
    assert iron.values[0] == 12.5
    np.testing.assert_array_equal(iron.limits, [np.nan, 0.01, 20, np.nan])
    assert iron.unreadable == {3: "oops"}


def test_extensions_and_replicate_suffixes():
    joined = join(
        ["S1", "S2_1", "S2_2", "S3_1", "S3_2", "33-34"], ["S1.sig", "S2", "S3", "S3_1", "33"]
    )
    np.testing.assert_array_equal(joined.assays["Fe"].values, [0, 1, 1, 3, np.nan, np.nan])
    notes = " ".join(joined.samples.notes)
    assert "extension: S1" in notes
    assert "S2_1, S2_2" in notes


def test_errors():
    with pytest.raises(InputError, match=r"has A, B;.*has X, Y"):
        join(["A", "B"], ["X", "Y"])
    with pytest.raises(InputError, match="different ids"):
        join(["A"], ["A", "A"], others=["stream"], stream=["feed", "tail"])
    with pytest.raises(InputError, match="--id"):
        join_assays(read({"x": [1]}), read({"id": ["A"], "Fe": [1]}), ["Fe"])


def test_read_pair(workbook):
    readings, assays = [["Bag", "I"], ["A", 1], ["B", 2]], [["Sample", "Fe"], ["A", 5], ["B", 6]]
    both = workbook("both.xlsx", XRF=readings, Lab=assays)
    lab = workbook("lab.xlsx", Results=assays)
    for paths, sheet in (((both, lab), "XRF"), ((both, both), "XRF/Lab")):
        pair = read_pair(*paths, ReadOptions(id="bag", sheet=sheet))
        assert [samples.id_column for samples in pair] == ["Bag", "Sample"]
    with pytest.raises(InputError, match="READINGS/ASSAYS"):
        read_pair(both, both, ReadOptions(sheet="XRF"))
    with pytest.raises(InputError, match="no column 'Tag'"):
        read_pair(both, lab, ReadOptions(id="Tag", sheet="XRF"))


def test_a_counter_is_not_paired_unasked():
    sources = {"Reading No": [1, 2], "I": [5, 6]}, {"Sample": [1, 2], "Fe": [7, 8]}
    with pytest.raises(InputError, match="--id"):
        join_assays(*read_pair(*sources, ReadOptions()), ["Fe"])
    joined = join_assays(*read_pair(*sources, ReadOptions(id="Reading No")), ["Fe"])
    assert joined.assays["Fe"].values.tolist() == [7, 8]


def test_a_space_between_numbers_keeps_samples_apart():
    readings = read({"sample": ["bh1 12", "BH 11  2"], "I_Fe": [1.0, 2.0]})
    assays = read({"sample": ["BH11 2", "BH1 12"], "Fe": [20.0, 10.0]})
    assert join_assays(readings, assays, ["Fe"]).assays["Fe"].values.tolist() == [10, 20]


def test_duplicates_that_clash_are_named():
    ids = ["A", "A", "B", "B", "C", "C"]
    assays = read({"sample": ids, "Fe": ["10", "10.4", "12", "120", "9", ">70"]})
    joined = join_assays(read({"sample": ["A", "B", "C"], "I_Fe": [1.0, 2, 3]}), assays, ["Fe"])
    assert joined.samples.notes[-1].endswith("check them: B, C.")
