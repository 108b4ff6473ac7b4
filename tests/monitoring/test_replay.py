from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import oregrade
from oregrade.simulate.plant import DRIFTING

TIME, INPUTS = pl.col("time"), pl.col("^I_.*$")


def day(number):
    return datetime(2025, 1, 6) + timedelta(days=number)


def rmse(replay):
    return {name: errors.rmse for name, errors in replay.policies.items()}


def kinds(replay):
    return [alarm.kind for alarm in replay.streams[0].walk.alarms]


@pytest.fixture(scope="module")
def steady(plant):
    return plant(60)


@pytest.fixture(scope="module")
def untidy(plant):
    """A fast drift, with results that come out of order and some that are amended."""
    readings, assays = plant(80, fall=0.8)
    generator = np.random.default_rng(0)
    assays = pl.concat([assays, assays.gather_every(7).with_columns(pl.col("TFe") + 0.5)])
    waits = pl.duration(minutes=pl.Series(generator.integers(0, 3000, len(assays))))
    return readings, assays.with_columns(reported=TIME + waits)


@settings(max_examples=12)
@given(
    st.floats(31, 78),
    st.integers(0, 99),
    st.sampled_from(["0", "3h", "-3h"]),
    st.sampled_from([None, "8h"]),
)
def test_changing_the_future_never_changes_an_earlier_prediction(
    untidy, replayed, now, seed, lag, composite
):
    readings, assays = untidy
    now, generator = day(now + 3), np.random.default_rng(seed)

    def scrambled(table, known, columns):
        factors = pl.Series(generator.uniform(0.2, 3, len(table)))
        changed = table.with_columns(
            pl.when(known <= now).then(columns).otherwise(columns * factors)
        )
        return changed.filter((known <= now) | (factors > 1))

    options = {"reported": "reported", "lag": lag, "composite": composite}
    first = replayed(readings, assays, **options)
    second = replayed(
        scrambled(readings, TIME, INPUTS),
        scrambled(assays, pl.col("reported"), pl.col("TFe")),
        **options,
    )
    assert any(decision.promoted for decision in first.streams[0].walk.decisions)
    assert_frame_equal(*(r.grades.filter(now >= TIME) for r in (first, second)), rel_tol=1e-10)


def test_a_reading_is_graded_before_its_own_assay_even_with_no_delay(steady, replayed):
    scored = replayed(*steady, assay_delay="0").streams[0].scored
    assert scored["last_assay"][1:].to_list() == scored["assay"][:-1].to_list()


def test_a_stable_analyser_is_left_alone_and_a_drifting_one_is_followed(plant, replayed):
    stable, drifting = replayed(*plant(200)), replayed(*plant(200, fall=DRIFTING))
    assert rmse(stable)["maintained"] <= 1.03 * rmse(stable)["frozen"]
    assert len(kinds(stable)) <= 1
    errors = rmse(drifting)
    assert errors["maintained"] < min(
        errors["frozen"] / 2, errors["assays_only"], errors["last_assay"]
    )
    assert "cusum" in kinds(drifting)
    assert drifting.streams[0].worth.verdict == "adds"


def test_a_sensor_that_reads_noise_is_said_to_add_nothing(plant, replayed):
    readings, assays = plant(300)
    [stream] = replayed(readings.with_columns(INPUTS.shuffle(0)), assays).streams
    assert stream.worth.verdict == "adds nothing"


def test_a_slip_of_the_pen_does_little_harm_whether_or_not_it_is_amended(plant, replayed):
    readings, assays = plant(40, fall=0.5, steady_days=0)
    assays = assays.with_columns(reported=TIME + timedelta(hours=2))
    slip = assays[64].with_columns(pl.col("TFe") * 10, reported=TIME + timedelta(hours=1))
    clean, amended = (
        replayed(readings, a, reported="reported") for a in (assays, pl.concat([assays, slip]))
    )
    assert amended.streams[0].amended == 1
    assert_frame_equal(
        *(r.grades.filter(day(34) < TIME).select("frozen", "last_assay") for r in (clean, amended))
    )
    assert rmse(amended)["maintained"] == pytest.approx(rmse(clean)["maintained"], rel=0.05)
    for row in (10, 64):  # in the warm-up and after it
        slipped = assays.with_columns(assays["TFe"].scatter(row, 90.0))
        grades = replayed(readings, slipped).grades["maintained"]
        assert (grades - clean.grades["maintained"]).abs().max() < 0.5


def test_faults_of_the_instrument_raise_alarms_and_unpair_assays(steady, replayed):
    readings, assays = steady
    broken = readings.filter(~TIME.is_between(day(40), day(41))).with_columns(
        pl.when(~TIME.is_between(day(45), day(47))).then(INPUTS).forward_fill()
    )
    broken = broken.with_columns(pl.col("I_air") * pl.when(day(55) < TIME).then(0.8).otherwise(1))
    replay = replayed(broken, assays)
    assert kinds(replay)[:3] == ["stale", "frozen", "stale"]
    [stream] = replay.streams
    assert any("I_air is low" in alarm.message for alarm in stream.walk.alarms)
    assert {why: len(lines) for why, lines in stream.unpaired.items()} == {
        "no reading within 72 minutes": 2,
        "only invalid or frozen readings within 72 minutes": 3,
    }


@pytest.mark.parametrize("code", [-9999.0, 0.0, 1e30])
def test_a_historians_code_for_a_bad_value_gets_no_grade(steady, replayed, code):
    readings, assays = steady
    replay = replayed(readings.with_columns(readings["I_Fe_Ka"].scatter([60, 480], code)), assays)
    assert replay.grades["maintained"][480] is None
    assert rmse(replay)["maintained"] < 1.1 * rmse(replayed(*steady))["maintained"]


def test_a_laboratory_shift_points_to_the_laboratory(steady, replayed):
    readings, assays = steady
    shifted = assays.with_columns(pl.col("TFe") + (day(35) < TIME) * 1.0)
    replay = replayed(readings, shifted)
    assert "laboratory" in replay.streams[0].walk.alarms[0].message


def test_lags_composites_and_clocks_find_the_same_ore(plant, replayed):
    readings, assays = plant(100)  # across the change to summer time
    expected = rmse(replayed(readings, assays))["frozen"]
    earlier = assays.with_columns(TIME - timedelta(hours=4))
    assert rmse(replayed(readings, earlier, lag="4h"))["frozen"] == pytest.approx(expected)
    assert rmse(replayed(readings, earlier))["frozen"] > 3 * expected
    ended = assays.with_columns(TIME + timedelta(hours=1), begun=TIME - timedelta(hours=1))
    for composite in ("2h", "begun"):
        assert rmse(replayed(readings, ended, composite=composite))["frozen"] == pytest.approx(
            expected
        )
    in_utc = TIME.dt.replace_time_zone("UTC")
    local = assays.with_columns(
        in_utc.dt.convert_time_zone("Europe/Oslo").dt.replace_time_zone(None)
    )
    zoned = readings.with_columns(in_utc)
    assert rmse(replayed(zoned, local, time_zone="Europe/Oslo"))["frozen"] == pytest.approx(
        expected
    )
    with pytest.raises(oregrade.InputError, match="--time-zone"):
        replayed(zoned, local)


def test_one_file_gives_what_two_do_even_reversed_or_with_its_assays_held(steady, replayed):
    readings, assays = steady
    expected = rmse(replayed(readings, assays))
    one = readings.join(assays, on="time", how="left", maintain_order="left")
    for table in (one, one.reverse(), one.fill_null(strategy="forward")):
        assert rmse(replayed(table, None, inputs="I_*")) == pytest.approx(expected, rel=0.03)
    leaky = one.fill_null(strategy="forward").with_columns(copy="TFe")
    assert replayed(leaky, assays).streams[0].inputs == readings.columns[1:]


def test_the_flotation_plants_columns_add_little(real_data):
    source = real_data / "plant" / "iron-flotation-2017" / "data.csv"
    table = pl.read_csv(source).head(1500)
    inputs = ("*_flow", "ore_pulp_*", "*_level")
    replay = oregrade.replay(table, "pct_silica_concentrate", time="time", inputs=inputs)
    changes = table["pct_silica_concentrate"].diff(2).filter(replay.grades["frozen"].is_not_null())
    assert len(changes) > 770
    assert rmse(replay)["last_assay"] == pytest.approx((changes**2).mean() ** 0.5)
    assert rmse(replay)["maintained"] < rmse(replay)["last_assay"]
    assert replay.streams[0].worth.verdict != "adds"
