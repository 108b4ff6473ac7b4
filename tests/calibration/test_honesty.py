"""Reported errors are what new samples will show."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import oregrade
from oregrade.calibration.findings import grade_bands, suspect_assays
from oregrade.calibration.groups import merge
from oregrade.calibration.intervals import Interval
from oregrade.reports.account import Account
from oregrade.reports.summary import summary_text


def overall(calibration):
    return calibration.manifest.targets[0].validation.overall


def words(calibration):
    return " ".join(summary_text(Account.of(calibration)).split())


def random_replicates():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.uniform(50, 100, (40, 6)), 4, axis=0) + rng.normal(0, 0.3, (160, 6))
    table = pl.DataFrame(X, [f"I_{e}" for e in ("Fe", "Ca", "Si", "K", "Ti", "Mn")])
    return table.with_columns(
        Fe=np.repeat(rng.uniform(1, 9, 40), 4), lot=pl.format("L{}", pl.int_range(160) // 4)
    ).sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize("told", ["by id", "by group", "by assay file", "not at all"])
def test_replicates_of_random_targets_show_no_skill(told):
    table, options = random_replicates(), {"inputs": "I_*"}
    if told == "by id":
        table = table.rename({"lot": "sample"})
    elif told == "by group":
        options["group"] = "lot"
    elif told == "by assay file":
        options["assays"] = table.select("Fe", sample="lot").unique()
        scan = pl.int_range(1, pl.len() + 1).over("lot")
        table = table.select(pl.format("{}_{}", "lot", scan).alias("sample"), pl.col("^I_.*$"))
    calibration = oregrade.calibrate(table, "Fe", **options)
    assert (overall(calibration).samples, overall(calibration).n) == (40, 160)
    assert -0.4 < overall(calibration).r2 < 0.1
    assert "No skill over the mean" in words(calibration)


def test_the_reported_error_and_coverage_hold_on_new_samples(blend, cakes):
    grades = blend.predict(cakes[1])
    truth = cakes[1]["TFe"]
    assert overall(blend).rmse == pytest.approx(
        root_mean_squared_error(truth, grades["TFe"]), rel=0.25
    )
    assert 0.8 < ((grades["TFe_low"] <= truth) & (truth <= grades["TFe_high"])).mean() < 0.97
    assert (grades["status"] == "ok").mean() > 0.93


def test_held_out_predictions_and_statistics_match_scikit_learn(cakes):
    calibration = oregrade.calibrate(cakes[0], "TFe", inputs="I_*", model="line")
    folds = PredefinedSplit(calibration.held_out["fold"])
    y = cakes[0]["TFe"].to_numpy()
    predicted = cross_val_predict(LinearRegression(), cakes[0][["I_Fe_Ka"]].to_numpy(), y, cv=folds)
    np.testing.assert_allclose(calibration.held_out["predicted"], predicted)
    found = overall(calibration)
    assert found.rmse == pytest.approx(root_mean_squared_error(y, predicted))
    assert found.mae == pytest.approx(mean_absolute_error(y, predicted))
    assert found.r2 == pytest.approx(r2_score(y, predicted))
    assert found.slope == pytest.approx(linregress(predicted, y).slope)
    assert found.bias == pytest.approx(np.mean(predicted - y))
    assert found.rmse**2 == pytest.approx(found.bias**2 + 89 / 90 * found.sep**2)
    assert found.rpd == pytest.approx(np.std(y, ddof=1) / found.sep)


def test_no_prediction_depends_on_its_own_fold_s_assays(blend, cakes):
    first_fold = blend.held_out["fold"] == 0
    changed = cakes[0].with_columns(TFe=pl.col("TFe") + 5 * first_fold.cast(int))
    again = oregrade.calibrate(changed, "TFe", inputs="I_*", by="stream").held_out
    assert again.filter(first_fold)["predicted"].equals(
        blend.held_out.filter(first_fold)["predicted"]
    )
    assert not again["predicted"].equals(blend.held_out["predicted"])


def test_walking_forward_never_sees_the_future_and_shows_drift(cakes):
    age = pl.int_range(pl.len())
    drifting = cakes[0].with_columns(pl.col("I_Fe_Ka") * (1 - 0.002 * age))
    options = {"inputs": "I_*", "model": "lucas-tooth"}

    def walk(table):
        shuffled = table.sample(fraction=1, shuffle=True, seed=1)
        return oregrade.calibrate(shuffled, "TFe", time="time", **options)

    before, after = walk(drifting), walk(drifting.with_columns(pl.col("TFe") + 9 * (age > 70)))
    past = [c.held_out.sort("order")["predicted"].head(70) for c in (before, after)]
    assert past[0].equals(past[1]) and past[0].null_count() == 36
    assert overall(before).rmse > 1.2 * overall(oregrade.calibrate(drifting, "TFe", **options)).rmse


def test_telling_streams_apart_is_not_mistaken_for_following_them(cakes):
    shuffled = cakes[0].with_columns(pl.col("TFe").shuffle(0).over("stream"))
    calibration = oregrade.calibrate(shuffled, "TFe", inputs="I_*", by="stream", model="ridge")
    assert overall(calibration).r2 > 0.95
    assert "no skill over the mean within any of them" in words(calibration)


def test_repeated_folds_differ_and_count_each_reading_once(cakes):
    calibration = oregrade.calibrate(
        cakes[0], "TFe", inputs="I_*", model="line", folds=3, repeats=4
    )
    folds = calibration.held_out["fold"].to_numpy().reshape(4, 90)
    assert len({row.tobytes() for row in folds}) == 4 and overall(calibration).n == 90


def test_a_blunder_is_named_and_dropped_only_on_request(cakes):
    table = cakes[0].with_columns(pl.col("TFe") * pl.when(sample="SIM-0011").then(0.6).otherwise(1))
    options = {"inputs": "I_*", "model": "lucas-tooth"}
    kept = oregrade.calibrate(table, "TFe", **options)
    assert suspect_assays(kept.held_out)["id"][0] == "SIM-0011" and overall(kept).n == 90
    dropped = oregrade.calibrate(table, "TFe", exclude="sim-0011", **options)
    assert overall(dropped).n == 89 and overall(dropped).rmse < overall(kept).rmse / 2
    assert "excluded at your request: SIM-0011" in words(dropped)


def test_real_blunders_are_pointed_out(real_data):
    calibration = oregrade.calibrate(
        real_data / "xrf/itrax-cd166/data.csv", "ref_Ca_pct", inputs="I_*"
    )
    assert {"1850", "2430", "2450", "2840"} <= set(suspect_assays(calibration.held_out)["id"])


def test_gaps_between_streams_want_more_samples(blend):
    bands = grade_bands(blend.held_out)
    assert sum(band.samples for band in bands) == 90
    assert [band.low < 20 < band.high for band in bands].index(True) in [
        k for k, band in enumerate(bands) if band.wanted == 5
    ]


@pytest.mark.parametrize("samples", [6, 9, 40])
@pytest.mark.parametrize("growth", [0, 1])
def test_intervals_cover_ninety_per_cent_on_average(samples, growth):
    rng = np.random.default_rng(0)

    def draw(count):
        grade = rng.uniform(2, 20, count)
        return grade, np.full(count, 0.5), grade + 0.05 * grade**growth * rng.normal(size=count)

    covered = []
    for _ in range(300):
        interval, (grade, distance, assay) = Interval.fit(*draw(samples), samples), draw(200)
        covered.append(np.mean(np.abs(grade - assay) <= interval(grade, distance)))
    assert 0.86 < np.mean(covered) < 0.94


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=12))
def test_groups_are_the_transitive_closure_of_shared_labels(pairs):
    a, b = np.array(pairs).T
    linked = (a[:, None] == a) | (b[:, None] == b)
    groups = merge([a, b])
    assert np.array_equal(groups[:, None] == groups, np.linalg.matrix_power(linked, len(a)))


@pytest.mark.parametrize("noise", [0.1, 0.5, 3])
def test_replicates_are_found_by_their_shared_assay_alone(noise):
    rng = np.random.default_rng(1)
    X = np.repeat(rng.normal(size=(30, 8)), 4, axis=0) + rng.normal(10, noise, (120, 8))
    table = pl.DataFrame(X).with_columns(y=np.repeat(rng.normal(50, 5, 30), 4))
    assert overall(oregrade.calibrate(table, "y", inputs="col*", model="ridge")).samples == 30


def test_rounded_assays_are_not_taken_for_replicates():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(200, 8))).with_columns(y=rng.normal(5, 1, 200).round(1))
    assert overall(oregrade.calibrate(table, "y", inputs="col*", model="ridge")).samples == 200


def test_a_copy_of_the_assays_is_never_an_input(cakes):
    readings = cakes[0].with_columns(Fe_lab="TFe")
    calibration = oregrade.calibrate(readings, "TFe", assays=cakes[0]["sample", "TFe"], model="pls")
    assert calibration.inputs == ["I_Fe_Ka", "I_Ca_Ka", "I_Si_Ka", "I_air"]


def test_two_dates_are_enough_to_tune_and_walk_forward(cakes, simple):
    table = cakes[0].with_columns(day=pl.int_range(90) // 45)
    walked = oregrade.calibrate(table, "TFe", inputs="I_*", time="day", model="lucas-tooth")
    assert overall(walked).n == 45 and overall(walked).rmse < 2 * overall(simple).rmse


def test_shuffling_a_drifting_series_is_called_out(cakes, simple):
    drifting = cakes[0].with_columns(pl.col("TFe") + pl.int_range(90) / 15)
    calibration = oregrade.calibrate(drifting, "TFe", inputs="I_*", model="lucas-tooth")
    assert "--time" in words(calibration) and "--time" not in words(simple)
