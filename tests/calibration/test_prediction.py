"""Every reading gets a grade that can be trusted, or a status that says why not."""

import numpy as np
import polars as pl
import pytest

import oregrade
from oregrade import InputError
from oregrade.calibration.roles import element_of, own_line

OPTIONS = {"inputs": "I_*", "model": "lucas-tooth"}


def with_cell(table, column, row, text):
    return table.with_columns(table[column].cast(pl.String).scatter(row, text))


@pytest.mark.parametrize(
    ("text", "reason"),
    [(None, "is blank"), ("<5", "below detection"), (">9e9", "over range"), ("oops", "'oops'")],
)
def test_an_unusable_reading_gets_a_reason_and_spoils_no_other(blend, cakes, text, reason):
    new = cakes[1].head(4)
    grades = blend.predict(with_cell(new, "I_Ca_Ka", 2, text))
    assert grades.row(2)[1:5] == (None, None, None, "invalid")
    assert "I_Ca_Ka" in grades["reason"][2] and reason in grades["reason"][2]
    np.testing.assert_allclose(
        grades["TFe"].gather([0, 1, 3]), blend.predict(new)["TFe"].gather([0, 1, 3])
    )


@pytest.mark.parametrize("column", ["I_Fe_Ka", "I_Ca_Ka", "I_Si_Ka", "I_air"])
@pytest.mark.parametrize("factor", [0, -1, 50, 1e300])
def test_a_dead_or_wild_channel_is_never_ok(blend, simple, cakes, column, factor):
    for calibration in (blend, simple):
        grades = calibration.predict(cakes[1].head(30).with_columns(pl.col(column) * float(factor)))
        assert "ok" not in grades["status"] and "" not in grades["reason"]
        assert (grades["TFe_low"].drop_nulls() >= 0).all()


def test_a_grade_beyond_the_assays_is_extrapolated(cakes):
    lean = oregrade.calibrate(cakes[0].filter(pl.col("TFe") < 45), "TFe", **OPTIONS)
    grades = lean.predict(cakes[1].filter(pl.col("TFe") > 55))
    assert set(grades["status"]) == {"extrapolated"}
    assert grades["reason"].str.contains("TFe is above the assayed range").all()


def test_another_real_material_is_flagged(real_data):
    rocks = pl.read_csv(real_data / "xrf/cloudcal-rocks/data.csv", infer_schema_length=None)
    mudrock = oregrade.calibrate(rocks.filter(matrix="mudrock"), "ref_Fe", **OPTIONS)
    assert (mudrock.predict(rocks.filter(matrix="obsidian"))["status"] != "ok").mean() >= 0.95


def test_gaps_are_filled_only_where_training_had_them(cakes):
    table = with_cell(with_cell(cakes[0], "I_Ca_Ka", 0, "<900"), "I_Si_Ka", 1, None)
    calibration = oregrade.calibrate(table, "TFe", **OPTIONS)

    def predict(column, text):
        return calibration.predict(with_cell(cakes[0].head(1), column, 0, text)).row(0, named=True)

    assert predict("I_Ca_Ka", "<3000")["TFe"] == predict("I_Ca_Ka", "1500")["TFe"]
    assert predict("I_Ca_Ka", None)["status"] == predict("I_Si_Ka", "ND")["status"] == "invalid"
    guessed = predict("I_Si_Ka", None)
    assert guessed["status"] == "extrapolated" and "usual value was assumed" in guessed["reason"]


def test_a_blank_own_line_is_never_filled_with_its_usual_value(cakes):
    table = with_cell(cakes[0], "I_Fe_Ka", 3, None)
    calibration = oregrade.calibrate(table, "TFe", **OPTIONS)
    assert calibration.predict(table)["status"][3] == "invalid"
    assert "SIM-0004 (I_Fe_Ka is blank)" in " ".join(calibration.manifest.notes)


def test_censored_assays_are_counted_named_and_kept_out_of_the_statistics(cakes):
    table = cakes[0]
    for row, text in enumerate(["<8", ">60", None, "ND"]):
        table = with_cell(table, "TFe", row, text)
    calibration = oregrade.calibrate(table, "TFe", **OPTIONS)
    target = calibration.manifest.targets[0]
    assert list(target.assays.model_dump().values()) == [86, 2, 1, 1, 0]
    assert target.validation.overall.n == 86
    stand_ins = calibration.held_out.filter(~pl.col("measured"))["assay"].to_list()
    assert stand_ins == [4, cakes[0]["TFe"][4:].min() / 2]
    assert any("over range" in note and "SIM-0002" in note for note in calibration.manifest.notes)


def test_each_target_uses_its_own_assays(cakes, simple):
    table = cakes[0].with_columns(CaO=pl.when(pl.int_range(90) < 40).then(pl.col("I_Ca_Ka") / 1e3))
    both = oregrade.calibrate(table, ["CaO", "TFe"], **OPTIONS)
    assert [(t.own_line, t.validation.overall.n) for t in both.manifest.targets] == [
        ("I_Ca_Ka", 40),
        ("I_Fe_Ka", 90),
    ]
    np.testing.assert_allclose(both.predict(cakes[1])["TFe"], simple.predict(cakes[1])["TFe"])


def test_units_case_and_order_of_columns_do_not_matter(cakes):
    table = cakes[0].select("TFe", (pl.col("I_Fe_Ka") / 1e4).alias("Fe (%)"), "I_Si_Ka")
    calibration = oregrade.calibrate(table, "TFe", inputs=["Fe (%)", "I_Si_Ka"], model="ridge")
    other = table.select(pl.col("I_Si_Ka").alias("i_si_ka"), FE_ppm=pl.col("Fe (%)") * 1e4)
    np.testing.assert_allclose(calibration.predict(other)["TFe"], calibration.predict(table)["TFe"])


def test_a_target_asked_for_in_another_unit_is_converted(cakes, simple):
    calibration = oregrade.calibrate(cakes[0].rename({"TFe": "TFe (%)"}), "TFe_ppm", **OPTIONS)
    grades = calibration.predict(cakes[1])["TFe_ppm"]
    np.testing.assert_allclose(grades, 1e4 * simple.predict(cakes[1])["TFe"], rtol=1e-5)


@pytest.mark.parametrize("change", [{}, {"I_air": None}, {"I_air": "x"}, {"I_Fe_Ka": 1}])
def test_one_reading_gets_the_same_answer_as_in_a_table(blend, cakes, change):
    reading = cakes[1].row(0, named=True) | change
    expected = blend.predict(pl.DataFrame([reading])).drop("sample").row(0, named=True)
    assert blend.predict_one(reading) == pytest.approx(expected)


def test_classes_follow_the_grade_and_are_uncertain_across_a_limit(cakes):
    calibration = oregrade.calibrate(
        cakes[0], "TFe", classes="tail,20,middling,60,final", **OPTIONS
    )
    grades = calibration.predict(with_cell(cakes[1], "I_air", 0, None))
    assert grades["TFe_class"][0] is None and grades["TFe_class_uncertain"][0] is None
    ok = grades.filter(status="ok")
    expected = np.select([ok["TFe"] < 20, ok["TFe"] < 60], ["tail", "middling"], "final")
    assert ok["TFe_class"].to_list() == expected.tolist()
    crosses = (ok["TFe_low"] < 60) & (ok["TFe_high"] >= 60)
    assert crosses.any() and ok["TFe_class_uncertain"].to_list() == crosses.to_list()


def test_eight_samples_get_a_simple_model(cakes):
    calibration = oregrade.calibrate(cakes[0].head(8), "TFe", inputs="I_*")
    assert calibration.manifest.targets[0].model == "line"
    assert calibration.predict(cakes[1].head(1))["TFe"][0] == pytest.approx(
        cakes[1]["TFe"][0], abs=5
    )


def test_validation_scores_only_samples_that_were_not_calibrated_on(blend, cakes):
    new = cakes[1].head(50)
    found = oregrade.validate(blend, pl.concat([cakes[0], new])).targets[0].validation
    errors = blend.predict(new)["TFe"] - new["TFe"]
    assert (found.overall.n, len(found.streams)) == (50, 3)
    assert found.overall.rmse == pytest.approx(np.sqrt((errors**2).mean()))
    own = oregrade.validate(blend, cakes[0]).targets[0].validation.overall
    assert own == blend.manifest.targets[0].validation.overall


def test_reading_the_standards_again_shows_drift(blend, cakes):
    check = oregrade.validate(blend, cakes[0].with_columns(pl.col("I_Fe_Ka") * 0.9))
    assert check.targets[0].validation.overall.bias < -1
    assert "not held out" in " ".join(check.notes)


def test_a_sensor_column_of_the_target_s_own_name_is_its_input(cakes):
    handheld = cakes[0].select("sample", "I_Si_Ka", Fe=pl.col("I_Fe_Ka") / 1e4, Fe_Error="I_air")
    laboratory = cakes[0].select("sample", Fe="TFe")
    calibration = oregrade.calibrate(handheld, "Fe", assays=laboratory, model="ridge")
    assert calibration.inputs == ["I_Si_Ka", "Fe"]
    assert calibration.manifest.targets[0].own_line == "Fe"
    with pytest.raises(InputError, match="cannot be an input as well"):
        oregrade.calibrate(handheld, "Fe", inputs=["Fe", "I_Si_Ka"])


@pytest.mark.parametrize(
    ("element", "names"),
    [
        ("Fe", "TFe|Fe2O3|Fe2O3T|ref_Fe|I_Fe_Ka|FeKa1|fe (%)|Fe Inet|pct_iron_feed|全铁品位|I(Fe)"),
        ("Si", "SiO2|SIO2|pxrf_Si_ppm|Si K12|silica"),
        ("S", "SO3|ref_S|I_S_Ka"),
        ("Ti", "TiO2|I_Ti"),
        ("Ca", "CaO|CaCO3|Ca C"),
        ("K", "K2O|I_K_Ka"),
        ("I", "I_I"),
        (None, "I_air|I_total|I_compton|Reading No|fold|moisture|time"),
    ],
)
def test_elements_are_told_from_headers(element, names):
    assert {name: element_of(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), element
    )


def test_the_own_line_is_neither_scatter_nor_an_error_column():
    assert own_line("Mo", ["I_Mo_inc", "Mo Error", "I_Mo_La", "I_Mo_Ka"]) == "I_Mo_Ka"
    assert own_line("Fe2O3", ["Fe Iraw", "Fe Inet", "Fe C"]) == "Fe Inet"
    assert own_line("Au", ["I_Fe", "I_As"]) is None


@pytest.mark.parametrize(
    ("blank", "status"), [(pl.col("TFe") < 15, "ok"), (pl.int_range(90) % 5 == 0, "invalid")]
)
def test_frequent_blanks_in_the_own_line_count_as_low_only_if_the_assays_agree(
    cakes, blank, status
):
    table = cakes[0].with_columns(I_Fe_Ka=pl.when(~blank).then("I_Fe_Ka"))
    grades = oregrade.calibrate(table, "TFe", **OPTIONS).predict(table)
    assert grades.filter(table["I_Fe_Ka"].is_null())["status"].mode().item() == status


def test_an_excluded_assay_is_no_test_of_the_calibration(cakes):
    calibration = oregrade.calibrate(cakes[0], "TFe", exclude="SIM-0015", **OPTIONS)
    assert oregrade.validate(calibration, cakes[0]).targets[0].validation.overall.n == 89


def test_a_glob_for_everything_leaves_the_ids_their_role(cakes):
    twice = pl.concat([cakes[0], cakes[0].with_columns(pl.col("^I_.*$") + 1)])
    calibration = oregrade.calibrate(twice, "TFe", inputs="*", model="line")
    assert (calibration.manifest.id_column, len(calibration.inputs)) == ("sample", 4)


def test_count_rates_convert_and_a_mix_of_per_cent_and_ppm_is_refused(cakes):
    table = cakes[0].rename({"I_Fe_Ka": "I_Fe (cps)", "TFe": "TFe (%)"})
    calibration = oregrade.calibrate(table, "TFe", **OPTIONS)
    other = table.with_columns(pl.col("I_Fe (cps)") / 1000).rename({"I_Fe (cps)": "I_Fe (kcps)"})
    np.testing.assert_allclose(calibration.predict(other)["TFe"], calibration.predict(table)["TFe"])
    with pytest.raises(InputError, match="in %, but has 98000"):
        oregrade.calibrate(with_cell(table, "TFe (%)", 5, "98000"), "TFe", **OPTIONS)
