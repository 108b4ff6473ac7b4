"""Calibrating from spectra, and predicting from awkward ones."""

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA

import oregrade
from oregrade import InputError
from oregrade.calibration.spectral_domain import SpectralDomain

NEW = slice(50, None)


def test_auto_beats_pls_and_its_error_and_interval_hold(calibration, table):
    validation = calibration.manifest.targets[0].validation
    errors = {row.model: row.rmse for row in validation.comparison}
    assert list(errors) == ["auto", "pls", "ipso-elm"] and errors["auto"] < errors["pls"]
    check = oregrade.validate(calibration, table(NEW))
    found = check.targets[0].validation.overall
    assert found.rmse == pytest.approx(validation.overall.rmse, rel=0.35)
    assert found.coverage > 0.82 and check.statuses["ok"] > 130


def test_a_saved_calibration_repeats_its_preprocessing(calibration, table, tmp_path):
    calibration.save(tmp_path / "a.ogc")
    assert (
        oregrade.load(tmp_path / "a.ogc")
        .predict(table(NEW))
        .equals(calibration.predict(table(NEW)))
    )


@pytest.mark.parametrize("model", ["auto", "pls", "ridge", "elm", "l-scn"])
def test_range_and_preprocessing_can_be_fixed_for_any_model(table, ore, model):
    options = {"ranges": "500:1800", "preprocess": "msc,d1:5", "model": model, "folds": 2}
    calibration = oregrade.calibrate(table(slice(50)), "magnetic", **options)
    assert calibration.manifest.targets[0].validation.overall.skill
    assert {view[0].kind for view in calibration.manifest.spectrum.views} == {"msc"}
    inside = (ore.axis > 490) & (ore.axis < 1810)
    narrow = table(NEW, ore.spectra[:, inside], ore.axis[inside])
    assert calibration.predict(narrow).equals(calibration.predict(table(NEW)))


def test_random_targets_show_no_skill(table):
    shuffled = table(slice(50)).with_columns(pl.col("magnetic").shuffle(0))
    overall = (
        oregrade.calibrate(shuffled, "magnetic", folds=5).manifest.targets[0].validation.overall
    )
    assert overall.r2 < 0.1 and not overall.skill


def test_reversed_finer_and_shifted_axes_are_resampled(calibration, table, ore):
    expected = calibration.predict(table(NEW))["magnetic"]

    def grades(axis, written=None, **options):
        spectra = np.array([np.interp(axis, ore.axis, row) for row in ore.spectra])
        new = table(NEW, spectra, axis if written is None else written)
        return calibration.predict(new, **options)["magnetic"]

    np.testing.assert_allclose(grades(ore.axis[::-1]), expected, atol=1e-3)
    np.testing.assert_allclose(
        grades(np.union1d(ore.axis, np.arange(300.05, 2600, 7))), expected, atol=0.01
    )
    np.testing.assert_allclose(
        grades(ore.axis, ore.axis / 1000, axis_unit="um"), expected, atol=0.3
    )
    assert np.abs(grades(ore.axis + 0.1) - expected).mean() < 0.2


@pytest.mark.parametrize(
    ("kept", "cause"),
    [(np.arange(5, 120), "calibration needs"), (np.r_[0:50, 65:120], "no channel between")],
)
def test_a_range_that_does_not_cover_is_refused(calibration, table, ore, kept, cause):
    with pytest.raises(InputError, match=cause):
        calibration.predict(table(NEW, ore.spectra[:, kept], ore.axis[kept]))


def test_another_kind_of_file_is_refused(calibration, table, cakes):
    with pytest.raises(InputError, match="cm-1"):
        calibration.predict(table(NEW), axis_unit="cm-1")
    with pytest.raises(InputError, match="holds no spectra"):
        calibration.predict(cakes[0])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: x * 100, "percent"),
        (lambda x: x * 0 + 0.2, "flat"),
        (lambda x: x * 0, "flat"),
        (lambda x: np.minimum(x, np.quantile(x, 0.9, axis=1, keepdims=True)), "saturated"),
        (lambda x: np.where(np.arange(120) == 60, np.nan, x), "missing"),
        (lambda x: x + 0.05 * (np.arange(120) == 60), "T2 or Q|assayed range"),
        (lambda x: x / 100, ""),
        (lambda x: -np.log10(x), ""),
    ],
)
def test_a_bad_spectrum_is_never_ok(calibration, table, ore, spoil, reason):
    grades = calibration.predict(table(NEW, spoil(ore.spectra)))
    assert "ok" not in grades["status"]
    assert grades["reason"].str.contains(reason).all()


def test_bad_training_spectra_and_dead_channels_are_left_out_and_named(table, ore):
    spectra = ore.spectra.copy()
    spectra[0] *= 100
    spectra[1] = 0.3
    spectra[:, 70] = np.nan
    calibration = oregrade.calibrate(table(slice(50), spectra), "magnetic", model="pls", folds=2)
    notes = " ".join(calibration.manifest.notes)
    assert "H0 (the spectrum is far above" in notes and "H1 (the spectrum is flat" in notes
    assert len(calibration.manifest.spectrum.axis) == 119


def test_t2_and_q_match_scikit_learn(ore):
    known, new = ore.spectra[:50], ore.spectra[50:]
    domain = SpectralDomain.fit(known)
    reference = PCA(len(domain.variances), svd_solver="full").fit(known)
    scores = reference.transform(new)
    t2 = (scores**2 / (reference.explained_variance_ * 49 / 50)).sum(axis=1)
    q = ((new - reference.inverse_transform(scores)) ** 2).sum(axis=1)
    np.testing.assert_allclose(domain.parts(new) ** 2, np.column_stack([t2, q]), rtol=1e-6)


def write_mca(path, iron, calcium, seconds, step, rng):
    energy = np.arange(1024) * step
    peaks = ((6.40, iron), (7.06, 0.13 * iron), (3.69, calcium), (4.01, 0.12 * calcium))
    rates = 20 + sum(a * 1500 * np.exp(-(((energy - e) / 0.07) ** 2) / 2) for e, a in peaks)
    counts = "\n".join(map(str, rng.poisson(rates * step * seconds)))
    path.write_text(
        f"<<PMCA SPECTRUM>>\nLIVE_TIME - {seconds}\nREAL_TIME - {seconds}\n<<CALIBRATION>>\n"
        f"LABEL - keV\n100 {100 * step}\n900 {900 * step}\n<<DATA>>\n{counts}\n<<END>>\n",
        encoding="ascii",
    )


def test_a_folder_of_raw_xrf_spectra_calibrates_whatever_the_live_time(tmp_path):
    rng = np.random.default_rng(0)
    iron, calcium = rng.uniform(5, 40, (2, 30))
    for folder, rows, step in (("known", range(24), 0.02), ("new", range(24, 30), 0.015)):
        (tmp_path / folder).mkdir()
        for k in rows:
            seen = iron[k] / (1 + 0.01 * calcium[k])
            seconds = int(rng.integers(30, 120))
            write_mca(tmp_path / folder / f"S{k}.mca", seen, calcium[k], seconds, step, rng)
    (tmp_path / "known" / "S0.mca").rename(tmp_path / "known" / "s0.mca")
    assays = {"sample": [f"S{k}" for k in range(24)], "Fe": iron[:24]}
    calibration = oregrade.calibrate(tmp_path / "known", "Fe", assays=assays, folds=3)
    assert calibration.manifest.targets[0].own_line == "I_Fe_Ka"
    calibration.save(tmp_path / "x.ogc")
    write_mca(
        tmp_path / "one.mca", iron[29] / (1 + 0.01 * calcium[29]), calcium[29], 500, 0.021, rng
    )
    assert oregrade.load(tmp_path / "x.ogc").predict(tmp_path / "one.mca")["Fe"][
        0
    ] == pytest.approx(iron[29], abs=0.5)
    with pytest.raises(InputError, match=r"new.*Record that whole range"):
        calibration.predict(tmp_path / "new")

    damaged = tmp_path / "known" / "S3.mca"
    damaged.write_bytes(damaged.read_bytes()[:500])
    grades = calibration.predict(tmp_path / "known")
    assert grades["sample"][3] == "S3" and (grades["status"] == "invalid").arg_true().to_list() == [
        3
    ]
    assert "S3.mca cannot be read" in grades["reason"][3]
