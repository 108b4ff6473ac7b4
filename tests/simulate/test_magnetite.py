import numpy as np
import polars as pl
import pytest

from oregrade.simulate import magnetite
from oregrade.simulate.magnetite import simulate_magnetite


@pytest.fixture(scope="module")
def cakes():
    return simulate_magnetite(3000)


def test_the_default_is_the_papers_table():
    table = simulate_magnetite()
    inputs = ["I_Fe_Ka", "I_Ca_Ka", "I_Si_Ka", "I_air"]
    assert table.columns == ["sample", "time", "stream", *inputs, "TFe"]
    assert table["sample"].n_unique() == table["time"].n_unique() == len(table) == 153
    assert table["time"].is_sorted()
    assert table[inputs].to_numpy().min() > 0


def test_the_seed_decides_the_table():
    assert simulate_magnetite(10, seed=1).equals(simulate_magnetite(10, seed=1))
    assert not simulate_magnetite(10, seed=1).equals(simulate_magnetite(10, seed=2))


def test_blocks_leave_no_seam(monkeypatch):
    whole = simulate_magnetite(10)
    monkeypatch.setattr(magnetite, "BLOCK", 4)
    assert simulate_magnetite(10).equals(whole)


@pytest.mark.parametrize(
    ("stream", "lowest", "highest"),
    [("first concentrate", 35, 40), ("second concentrate", 55, 65), ("tailings", 6, 12)],
)
def test_grades_fill_their_range_and_drift(cakes, stream, lowest, highest):
    grades = cakes.filter(stream=stream)["TFe"].to_numpy()
    assert np.quantile(grades, [0.01, 0.99]) == pytest.approx([lowest, highest], abs=0.3)
    assert np.corrcoef(grades[1:], grades[:-1])[0, 1] == pytest.approx(0.7, abs=0.08)


def test_iron_rises_and_silicon_falls_with_grade(cakes):
    assert cakes.select(pl.corr("I_Fe_Ka", "TFe")).item() > 0.99
    assert cakes.select(pl.corr("I_Si_Ka", "TFe")).item() < -0.95


def test_a_uniform_cake_absorbs_its_iron_line_the_more_for_iron_and_calcium():
    table = simulate_magnetite(300, coarseness=0).with_columns(
        gain=pl.col("I_Fe_Ka") / pl.col("TFe")
    )
    assert table.select(pl.corr("gain", "TFe")).item() < -0.95
    first = table.filter(stream="first concentrate")
    assert first.select(pl.corr("gain", "I_Ca_Ka")).item() < -0.4


def test_one_sample_simulates_and_none_is_refused():
    assert len(simulate_magnetite(1)) == 1
    with pytest.raises(ValueError, match="at least 1"):
        simulate_magnetite(0)
