"""Carrying a calibration to a second instrument."""

import json

import numpy as np
import polars as pl
import pytest

import oregrade
from oregrade import InputError
from oregrade.calibration import standardisation

BOTH, NEW = slice(50, 62), slice(62, None)


@pytest.fixture(scope="module")
def second(ore):
    """Simulated: the same samples with a shifted axis, a gain and an offset."""
    shifted = np.array([np.interp(ore.axis + 4, ore.axis, row) for row in ore.spectra])
    noise = np.random.default_rng(0).normal(0, 1e-4, shifted.shape)
    return shifted * np.linspace(1.15, 0.9, 120) + 0.01 * np.sin(ore.axis / 90) + noise


@pytest.fixture(scope="module")
def moved(calibration, table, second):
    return oregrade.transfer(calibration, table(BOTH), table(BOTH, second).reverse())


def test_transfer_restores_accuracy_status_and_coverage(calibration, moved, table, second):
    def check(which, spectra):
        result = oregrade.validate(which, table(NEW, spectra))
        return result.targets[0].validation.overall, result.statuses["ok"]

    (native, _), (before, ok_before) = check(calibration, None), check(calibration, second)
    after, ok_after = check(moved, second)
    assert ok_before == 0 and before.rmse > 1.5 * native.rmse
    assert ok_after > 120 and after.rmse < 1.25 * native.rmse and after.coverage > 0.82


def test_a_transferred_calibration_still_refuses_what_it_should(moved, table, second, tmp_path):
    moved.without_data().save(tmp_path / "second.ogc")
    opened = oregrade.load(tmp_path / "second.ogc")
    assert opened.predict(table(NEW, second)).equals(moved.predict(table(NEW, second)))
    assert "ok" not in opened.predict(table(NEW, second * 100))["status"]
    assert (opened.predict(table(NEW))["status"] == "ok").mean() < 0.1


def test_a_noisier_instrument_gets_a_wider_interval(calibration, table, ore):
    noisy = ore.spectra + np.random.default_rng(0).normal(0, 0.004, ore.spectra.shape)
    moved = oregrade.transfer(calibration.without_data(), table(BOTH), table(BOTH, noisy))
    found = oregrade.validate(moved, table(NEW, noisy)).targets[0].validation.overall
    first = calibration.manifest.targets[0].validation.overall
    assert found.rmse > 1.3 * first.rmse and found.coverage > 0.8


def test_piecewise_standardisation_recovers_a_known_map():
    second = np.random.default_rng(0).normal(size=(20, 30))
    first = 2 + 0.8 * second + 0.3 * np.pad(second, [(0, 0), (1, 0)], "edge")[:, :-1]
    correction = standardisation.piecewise(second[:12], first[:12], window=3, penalty=1e-12)
    np.testing.assert_allclose(correction.stored()(second[12:]), first[12:], atol=1e-6)


def test_the_command_corrects_an_xrf_analyser_twice_over(simple, cakes, run):
    simple.save("0.ogc")
    new = cakes[1].head(60)
    for service, gain in enumerate((1, 0.8, 0.6)):
        aged = new.with_columns(pl.col("I_Fe_Ka") * gain, pl.col("I_Si_Ka") * gain**2)
        aged.head(4).write_csv(f"{service}.csv")
        if service:
            files = (f"{service - 1}.ogc", "--from", f"{service - 1}.csv", "--to", f"{service}.csv")
            status, out, _ = run("transfer", *files, "-o", f"{service}.ogc", "--json")
            assert (status, json.loads(out)["method"].split(",")[0]) == (0, "gain")
        grades = oregrade.load(f"{service}.ogc").predict(aged)
        np.testing.assert_allclose(grades["TFe"], simple.predict(new)["TFe"], atol=1e-5)
        assert grades["status"].equals(simple.predict(new)["status"])
    assert oregrade.load("2.ogc").predict(aged.with_columns(I_air=0))["status"][0] != "ok"


def test_files_that_do_not_pair_are_refused(calibration, table, second):
    with pytest.raises(InputError, match=r"0 samples.*--id"):
        oregrade.transfer(calibration, table(BOTH), table(NEW, second))


def test_swapped_files_are_refused_and_swapped_ids_named(calibration, table, second):
    with pytest.raises(InputError, match="Swap --from and --to"):
        oregrade.transfer(calibration, table(BOTH, second), table(BOTH))
    order = table(BOTH)["magnetic"].arg_sort()
    muddled = table(BOTH, second)
    names = muddled["sample"].gather([order[0], order[-1]])
    muddled = muddled.with_columns(pl.col("sample").replace(names, names.reverse()))
    notes = " ".join(oregrade.transfer(calibration, table(BOTH), muddled).manifest.transfer.notes)
    assert all(name in notes for name in names)
