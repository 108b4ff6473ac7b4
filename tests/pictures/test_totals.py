import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oregrade
from oregrade.calibration.totals import find_totals, keeping_totals
from oregrade.runtime.manifest import Total
from oregrade.samples import Column

PARTS = ["a", "b", "c"]


def totals_of(**values):
    columns = {name: Column(name, "number", v) for name, v in values.items()}
    found = find_totals(columns, {name: np.zeros(len(v), bool) for name, v in values.items()})
    return {"".join(total.targets): total.value for total in found}


@pytest.fixture(scope="module")
def mixtures():
    rng = np.random.default_rng(0)
    shares = 100 * rng.dirichlet([1, 2, 3], 60)
    lines = np.sqrt(shares + 5) + rng.normal(0, 0.2, shares.shape)
    table = pl.DataFrame(np.hstack([shares.round(2), lines]), [*PARTS, "I_1", "I_2", "I_3"])
    return table.with_columns(sample=pl.format("S{}", pl.int_range(60)), other=lines[:, 0] ** 3)


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_totals_are_found_among_other_targets_despite_rounding(decimals):
    rng = np.random.default_rng(0)
    a, b, c = (100 * rng.dirichlet([1, 1, 1], 50)).round(decimals).T
    d, trace = rng.random(50), rng.uniform(0, 0.004, 50).round(3)
    assert totals_of(a=a, t=trace, b=b, d=d, c=c, e=1 - d) == {"abc": 100, "de": 1}


def test_a_sum_that_only_nearly_or_mostly_holds_is_no_total():
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 90, 50).round(2)
    assert not totals_of(a=a, b=(99 - a + rng.normal(0, 0.3, 50)).round(2))
    assert not totals_of(a=a, b=np.append(100 - a[:-1], 0))
    assert not totals_of(a=rng.integers(1, 3, 50) / 100, b=rng.integers(1, 3, 50) / 100)


@given(st.lists(st.floats(0, 200), min_size=2, max_size=6))
def test_kept_grades_sum_to_the_total_and_stay_within_it(grades):
    named = {str(k): np.array(grade) for k, grade in enumerate(grades)}
    kept = np.array([*keeping_totals(named, [Total(targets=[*named], value=100)]).values()])
    assert kept.sum() == pytest.approx(100)
    assert np.all((kept >= 0) & (kept <= 100))


def test_held_out_grades_are_those_that_a_calibration_on_the_fold_gives(mixtures):
    options = {"inputs": "I_*", "model": "line", "own_lines": {"a": "I_1", "b": "I_2", "c": "I_3"}}
    held_out = oregrade.calibrate(mixtures, PARTS, folds=3, **options).held_out
    fold = held_out.filter(target="a")["fold"] == 0
    graded = oregrade.calibrate(mixtures.filter(~fold), PARTS, **options).predict(
        mixtures.filter(fold)
    )
    assert graded[PARTS].sum_horizontal().to_numpy() == pytest.approx(100)
    for name in PARTS:
        predicted = held_out.filter(target=name, fold=0)["predicted"]
        assert predicted.to_numpy() == pytest.approx(graded[name].to_numpy())


def test_a_table_keeps_its_total_with_gaps_and_on_a_second_instrument(mixtures):
    gapped = mixtures.with_columns(mixtures["b"].scatter(3, None))
    made = oregrade.calibrate(gapped, [*PARTS, "other"], inputs="I_*", model="pls", exclude="S5:a")
    sums = (
        made.held_out.filter(pl.col("target") != "other").group_by("row").agg(pl.sum("predicted"))
    )
    assert sums["predicted"].to_numpy() == pytest.approx(np.full(58, 100))
    assert len(made.held_out.filter(target="other")) == 60

    second = mixtures.with_columns(pl.col("I_1") * 1.3, pl.col("I_2") ** 1.1)
    moved = oregrade.transfer(made, mixtures[:4], second[:4])
    assert moved.predict(second)[PARTS].sum_horizontal().to_numpy() == pytest.approx(100)


def test_photographs_keep_their_total(calibration, table):
    graded = calibration.predict(table)
    assert (graded["Pr"] + graded["Nd"]).to_numpy() == pytest.approx(100)
    assert (graded["Pr_low"] <= graded["Pr"]).all() and (graded["Pr"] <= graded["Pr_high"]).all()
