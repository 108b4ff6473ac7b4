import numpy as np
import polars as pl
import pytest

import oregrade
from oregrade.simulate.rocks import simulate_rocks
from oregrade.sorting.bootstrap import Bootstrap
from oregrade.sorting.feed import Feed
from oregrade.sorting.trial import Trial


def decisions(rule):
    trial, manifest = Trial.of(rule), rule.manifest
    return trial, *trial.decisions(Feed.of(trial.assays, manifest.settings, manifest.economics))


def test_the_figures_follow_from_the_held_out_decisions(sort_copper, copper):
    rule = sort_copper(sort_cost=0.5)
    outcome, accept = rule.manifest.outcome, decisions(rule)[2]
    grade, mass = copper["grade", "mass_kg"].to_numpy().T

    def value(taken):
        return np.average(np.where(taken, 70 * grade - 25, -1), weights=mass)

    assert outcome.verdict == "sort"
    assert outcome.value_per_t == pytest.approx(value(accept) - 0.5)
    assert outcome.no_sort_value_per_t == pytest.approx(value(True))
    assert outcome.perfect_value_per_t == pytest.approx(value(70 * grade - 25 > -1) - 0.5)
    assert outcome.mass_pull == pytest.approx(mass[accept].sum() / mass.sum())
    assert outcome.recovery == pytest.approx((mass * grade)[accept].sum() / (mass @ grade))
    assert outcome.confusion.ore_accepted == np.sum(accept & (grade > 24 / 70))
    assert outcome.richest_rock.id == copper["rock"][int((mass * grade).argmax())]
    cheap = np.average(np.where(accept, 35 * grade - 25, -1), weights=mass) - 0.5
    assert outcome.prices[0].value_per_t == pytest.approx(cheap)


def test_a_folds_assays_play_no_part_in_its_own_decisions(rule, sort_copper, copper, monkeypatch):
    trial, scores, accept = decisions(rule)
    inside = trial.folds == 2
    assert copper.with_columns(fold=trial.folds)["block", "fold"].n_unique() == 30
    monkeypatch.setattr("oregrade.sorting.fitting.deal", lambda *_: trial.folds)
    scrambled = copper.with_columns(grade=np.where(inside, 9 - copper["grade"], copper["grade"]))
    _, new_scores, new_accept = decisions(sort_copper(scrambled))
    assert np.array_equal(new_scores[inside], scores[inside])
    assert np.array_equal(new_accept[inside], accept[inside])
    assert not np.allclose(new_scores[~inside], scores[~inside])


def test_fresh_rocks_earn_what_was_promised(rule):
    fresh = simulate_rocks("copper", 20_000, seed=1)
    money = np.where(rule.predict(fresh)["accept"], 70 * fresh["grade"] - 25, -1)
    low, high = rule.manifest.outcome.value_interval
    assert low < np.average(money, weights=fresh["mass_kg"]) < high


def test_a_sensor_of_pure_noise_is_not_bought(sort_copper):
    campaigns = (simulate_rocks("noise", 120, site) for site in range(10))
    outcomes = [sort_copper(rocks, value=50).manifest.outcome for rocks in campaigns]
    assert "sort" not in {outcome.verdict for outcome in outcomes}


@pytest.mark.parametrize(
    "economics",
    [
        {"value": 200, "max_mass_pull": 0.5},  # any half of this feed pays
        {"value": 40, "fines": {"share": 0.3, "grade_factor": 3}},  # the screen does the work
    ],
)
def test_a_sorter_takes_no_credit_for_what_needs_no_sensor(sort_copper, economics):
    outcome = sort_copper(simulate_rocks("noise", 200), value=None, economics=economics)
    assert outcome.manifest.outcome.value_per_t > 0
    assert outcome.manifest.outcome.verdict != "sort"


@pytest.mark.parametrize("terms", [{"value": 5000}, {"value": 1}, {"sort_cost": 12}])
def test_do_not_sort_is_a_real_answer(rule, terms):
    assert oregrade.sort(rule, **terms).manifest.outcome.verdict == "do not sort"


def test_one_nugget_gives_a_wide_interval(rule, sort_copper, copper):
    richest = pl.col("grade") == pl.col("grade").max()
    outcome = sort_copper(copper.with_columns(grade=pl.when(richest).then(150).otherwise("grade")))
    outcome, usual = outcome.manifest.outcome, rule.manifest.outcome
    assert np.ptp(outcome.value_interval) > 8 * np.ptp(usual.value_interval)
    assert outcome.richest_rock.metal_share > 0.4
    assert outcome.richest_rock.value_per_t < outcome.value_per_t / 3


def test_the_bootstrap_covers_a_mean_of_few_correlated_groups():
    draws, groups = np.random.default_rng(0), np.arange(160) // 20
    bootstrap = Bootstrap(groups, seed=0)
    samples = draws.normal(size=(400, 8))[:, groups] + draws.normal(size=(400, 160))
    intervals = np.array([bootstrap.interval(bootstrap.ratio(s, np.ones(160))) for s in samples])
    assert 0.92 < np.mean((intervals[:, 0] < 0) & (intervals[:, 1] > 0)) < 0.98


def test_constraints_bind(rule):
    capped = oregrade.sort(rule, max_mass_pull=0.2).manifest.outcome
    assert 0.12 < capped.mass_pull <= 0.2 < rule.manifest.outcome.mass_pull
    assert 0.95 <= oregrade.sort(rule, min_recovery=0.95).manifest.outcome.recovery < 0.99
    impossible = oregrade.sort(rule, min_recovery=0.95, min_product_grade=1).manifest.outcome
    assert (impossible.verdict, all(impossible.constraints_met.values())) == ("do not sort", False)


@pytest.mark.parametrize(("target", "words"), [(0.1, "already meets"), (50, "")])
def test_a_product_grade_that_is_needless_or_out_of_reach(rule, target, words):
    outcome = oregrade.sort(rule, economics={"min_product_grade": target}).manifest.outcome
    assert outcome.verdict == "do not sort"
    assert words in outcome.reason


def test_new_prices_need_no_retraining(rule, sort_copper, monkeypatch):
    fresh = sort_copper(value=45, model=rule.manifest.model)
    kept = sort_copper(model=rule.manifest.model)
    monkeypatch.setattr("oregrade.sorting.fitting.ExpectedGrade", None)
    again = oregrade.sort(kept, value=45)
    assert again.graph == fresh.graph != kept.graph
    assert again.manifest.outcome.value_per_t == fresh.manifest.outcome.value_per_t


def test_a_leaner_feed_raises_the_threshold(rule):
    lean = oregrade.sort(rule, head_grade=0.25)
    assert lean.manifest.outcome.no_sort_value_per_t == pytest.approx(70 * 0.25 - 25)
    assert lean.manifest.outcome.mass_pull < rule.manifest.outcome.mass_pull / 2
    assert lean.manifest.threshold > rule.manifest.threshold


def test_a_penalty_element_steers_the_rule(sort_copper, copper):
    rocks = copper.rename({"grade": "Cu (%)"}).with_columns(As_ppm=pl.col("xrf_Ca"))
    elements = {
        "Cu (%)": {"price": 10_000, "per": "t", "recovery": 0.875, "payable": 0.8},
        "As_ppm": {"penalty": 0.05},
    }
    economics = {"elements": elements, "throughput": 100, "hours_per_year": 5000}
    rule = sort_copper(rocks, grade=None, value=None, economics=economics)
    unpenalised = oregrade.sort(rule, economics={}, value=70, process_cost=40).manifest.outcome
    outcome = rule.manifest.outcome
    head = np.average(70 * rocks["Cu (%)"] - 0.05 * rocks["As_ppm"], weights=rocks["mass_kg"])
    assert outcome.no_sort_value_per_t == pytest.approx(head - 25)
    assert outcome.balance[1].grades[1] < unpenalised.balance[1].grades[1]
    assert outcome.advantage_per_year == pytest.approx(outcome.advantage_per_t * 500_000)


def test_sensors_are_ranked_alone_and_combined(sort_copper):
    sensors = {"colour": "colour_*", "EM": "em_*", "XRF": "xrf_*"}
    rivals = sort_copper(inputs=(), sensors=sensors).manifest.outcome.sensors
    assert [r.name for r in rivals if "+" not in r.name] == ["all together", "XRF", "EM", "colour"]
    assert {r.name for r in rivals if "+" in r.name} == {"colour + EM", "colour + XRF", "EM + XRF"}
    assert rivals[-1].shortfall[0] > 0


def test_ore_by_a_cutoff_a_label_or_either(sort_copper, copper):
    rocks = copper.with_columns(kind=pl.when(pl.col("xrf_Ca") > 500).then(pl.lit("Ore")))
    rocks = rocks.with_columns(pl.col("kind").fill_null("waste"))
    rich, labelled = pl.col("grade") > 0.5, pl.col("kind") == "Ore"
    unpriced = dict.fromkeys(("value", "process_cost", "reject_cost"))
    for roles, ore in (
        ({"cutoff": 0.5}, rich),
        ({"label": "kind", "grade": None}, labelled),
        ({"label": "kind=waste"}, ~labelled),
        ({"label": "kind", "cutoff": 0.5}, rich | labelled),
    ):
        outcome = sort_copper(rocks, **roles, **unpriced).manifest.outcome
        assert outcome.confusion.ore_accepted + outcome.confusion.ore_rejected == len(
            rocks.filter(ore)
        )
        assert (outcome.verdict, outcome.auc > 0.85) == ("sort", True)


def test_drill_core_pays_to_sort(real_data):
    core = real_data / "sorting" / "yamarna-core" / "data.csv"
    roles = {"inputs": "pXRF_*", "grade": "ref_Au_ppm", "group": "block"}
    rule = oregrade.sort(core, **roles, value=60, process_cost=13, reject_cost=1, studies=False)
    outcome = rule.manifest.outcome
    assert (outcome.verdict, round(outcome.perfect_value_per_t, 1)) == ("sort", 8.5)


def test_a_lone_nugget_in_barren_rock_decides_nothing(sort_copper, copper):
    lone = copper.with_columns(grade=pl.when(pl.col("rock") == "R0004").then(90.0).otherwise(0.0))
    assert sort_copper(lone).manifest.outcome.verdict == "inconclusive"


def test_a_model_that_clearly_earns_more_is_chosen(sort_copper, copper):
    band = copper.with_columns(grade=((pl.col("xrf_Ca") - 330).abs() < 80).cast(float))
    assert sort_copper(band, inputs="xrf_Ca").manifest.model in ("blend", "forest")
