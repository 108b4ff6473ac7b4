import numpy as np
import polars as pl
import pytest

import oregrade
from oregrade.reports.sorting.summary import summary_text
from oregrade.sorting.trial import Trial

UNPRICED = dict.fromkeys(("value", "process_cost", "reject_cost"))
RICH = pl.col("grade") > 0.5


def test_a_rock_scanned_again_weighs_once_and_stays_in_its_fold(rule, sort_copper, copper):
    scans = [copper.filter(RICH).with_columns(pl.col("^xrf_.*$") * k) for k in (0.98, 1.03)]
    again = sort_copper(pl.concat([copper, *scans], how="vertical_relaxed"), group=None)
    outcome, usual = again.manifest.outcome, rule.manifest.outcome
    assert outcome.head_grade == pytest.approx(usual.head_grade)
    assert outcome.perfect_value_per_t == pytest.approx(usual.perfect_value_per_t)
    assert again.held_out["id", "fold"].n_unique() == len(copper)


def test_a_rock_assayed_again_counts_at_its_mean(sort_copper, copper):
    twice = pl.concat([copper, copper.filter(RICH).with_columns(pl.col("grade") * 1.2)])
    means = copper.select(pl.when(RICH).then(pl.col("grade") * 1.1).otherwise("grade"))
    rule = sort_copper(twice, mass=None)
    assert rule.manifest.outcome.head_grade == pytest.approx(means["grade"].mean())
    richest = rule.manifest.outcome.richest_rock
    assert richest.metal_share == pytest.approx(means["grade"].max() / means["grade"].sum())


def test_rocks_numbered_afresh_in_each_batch_are_not_replicates(sort_copper, copper):
    rocks = copper.with_columns(pl.col("grade").round(1), rock=pl.int_range(pl.len()) % 100)
    rule = sort_copper(rocks, mass=None)
    assert np.all(Trial.of(rule).assays.mass == 1)


def test_a_rejected_nugget_does_not_condemn_the_sensor(sort_copper, copper):
    poorest = pl.col("rock") == copper.sort("grade")["rock"][0]
    rocks = copper.with_columns(grade=pl.when(poorest).then(9000).otherwise("grade"))
    assert sort_copper(rocks).manifest.outcome.verdict == "inconclusive"


def test_a_penalty_is_never_the_main_grade(sort_copper, copper):
    rocks, penalty = copper.with_columns(As_ppm="xrf_Ca"), {"As_ppm": {"penalty": 0.002}}
    economics = {"elements": penalty | {"grade": {"price": 70}}}
    rule = sort_copper(rocks, grade=None, value=None, economics=economics)
    assert [grade.name for grade in rule.manifest.grades] == ["grade", "As_ppm"]
    with pytest.raises(oregrade.InputError, match="As_ppm is a penalty"):
        sort_copper(rocks, grade=None, economics={"elements": penalty})


def test_a_penalty_assayed_only_in_the_ore_is_refused(sort_copper, copper):
    economics = {"elements": {"As_ppm": {"penalty": 0.002}}}
    with pytest.raises(oregrade.InputError, match="As_ppm is blank for"):
        sort_copper(copper.with_columns(As_ppm=pl.when(RICH).then("xrf_Ca")), economics=economics)
    one_blank = copper.with_columns(As_ppm=pl.when(pl.col("rock") != "R0004").then("xrf_Ca"))
    assert sort_copper(one_blank, economics=economics).manifest.rocks == len(copper) - 1


def test_grams_among_kilograms_are_refused(sort_copper, copper):
    slip = pl.when(pl.col("rock").is_in(["R0004", "R0090"])).then(850).otherwise("mass_kg")
    with pytest.raises(oregrade.InputError, match="is 850, but all except 2"):
        sort_copper(copper.with_columns(mass_kg=slip))


def test_a_wide_glob_does_not_take_a_repeat_assay_for_a_sensor(sort_copper, copper):
    rocks = copper.with_columns(grade_check=pl.col("grade") * 1.04)
    with pytest.raises(oregrade.InputError, match="grade_check, which looks like a second assay"):
        sort_copper(rocks, inputs="*")
    assert "grade_check" in sort_copper(rocks, inputs=["*", "grade_check"]).inputs


def test_a_labelled_rule_refuses_what_needs_a_grade(sort_copper, copper):
    rule = sort_copper(copper.with_columns(ore=RICH), grade=None, label="ore", **UNPRICED)
    with pytest.raises(oregrade.InputError, match=r"Write 0\.8"):
        oregrade.sort(rule, min_product_grade=80)
    with pytest.raises(oregrade.InputError, match="--cutoff cannot change"):
        oregrade.sort(rule, cutoff=0.3)


def test_a_sensor_that_makes_no_product_is_not_the_best(sort_copper, copper):
    rocks = copper.with_columns(noise=np.random.default_rng(0).normal(size=len(copper)))
    rule = sort_copper(rocks, inputs=["xrf_Cu", "noise"], min_product_grade=0.6, **UNPRICED)
    for target in np.linspace(0.6, 2, 15):
        sensors = oregrade.sort(rule, min_product_grade=target).manifest.outcome.sensors
        assert sensors[1].name == "xrf_Cu"


def test_the_summary_says_what_the_sorter_may_cost(rule):
    economics = {"value": 70, "process_cost": 25, "fines": {"share": 0.2}}
    text = summary_text(oregrade.sort(rule, economics=economics).manifest)
    assert "counted as free" in text
    assert "70.00 $/t for each unit of grade" in text
    most = float(text.split("breaks even at ")[1].split()[0])
    even = oregrade.sort(rule, economics=economics, sort_cost=most).manifest.outcome
    assert even.advantage_per_t == pytest.approx(0, abs=0.005)


def test_the_summary_gives_no_setting_for_a_grade_out_of_reach(rule, copper):
    text = summary_text(oregrade.sort(rule, min_product_grade=50).manifest)
    assert f"the richest has {copper['grade'].max():.4g}" in text
    assert "Accept a rock" not in text
