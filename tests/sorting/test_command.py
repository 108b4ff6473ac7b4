import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import oregrade
from oregrade.sorting.economics import settle_economics

ROLES = "--grade grade --inputs xrf_* --mass mass_kg -o rule.ogc"
PRICED = f"{ROLES} --value 70 --process-cost 25"
ECONOMICS = """
process_cost = 25
reject_cost = 1
sort_cost = 0.6
accept_efficiency = 0.95
reject_efficiency = 0.9
throughput = 120

[elements.grade]
price = 80
recovery = 0.875

[elements.As_ppm]
penalty = 0.002

[fines]
share = 0.2
grade_factor = { grade = 1.3 }

[sizes]
column = "size"
shares = { coarse = 0.5, "<b>small</b>" = 0.3 }
"""


def calculated(book, sheet, cell):
    """A cell's value, from its formula alone."""
    text = book[sheet][cell].value
    if not str(text).startswith("="):
        return text
    text = re.sub(r"(?:(Rocks)!)?([A-Z$]+\d+:[A-Z$]+\d+)", r"span('\1', '\2')", text[1:])
    text = re.sub(r"(?<![\w$':])([A-Z]\d+)(?![\w:'])", r"cell('\1')", text)

    def span(name, cells):
        name = name or sheet
        return np.array([calculated(book, name, row[0].coordinate) for row in book[name][cells]])

    known = {"SUMPRODUCT": np.sum, "SUM": np.sum, "ROUND": round, "span": span}
    known |= {"IF": lambda test, yes, no: yes if test else no}
    return eval(text, known | {"cell": lambda name: calculated(book, sheet, name)})


def test_from_rocks_to_report_workbook_and_decisions(command, copper, tmp_path):
    size = pl.when(pl.col("mass_kg") > 0.4).then(pl.lit("coarse")).otherwise(pl.lit("<b>small</b>"))
    rocks = copper.with_columns(size=size, As_ppm="xrf_Ca", rock="=" + pl.col("rock"))
    rocks.write_csv("rocks.csv")
    (tmp_path / "terms.toml").write_text(ECONOMICS, encoding="utf-8-sig")
    status, out, _ = command(f"sort rocks.csv {ROLES} --economics terms.toml --json")
    result = json.loads(out)
    assert (status, result["verdict"], len(result["studies"]["classifiers"])) == (0, "sort", 10)
    head = result["mass_pull"] * result["product_grade"]
    assert head + (1 - result["mass_pull"]) * result["reject_grade"] == pytest.approx(
        result["head_grade"]
    )

    page = (tmp_path / "rule.html").read_text(encoding="utf-8")
    assert page.count("<img") == 8
    assert "Confusion matrix" in page
    assert "<b>" not in page

    book, shown = (openpyxl.load_workbook("rule-balance.xlsx", data_only=d) for d in (False, True))
    assert book["Rocks"]["A2"].data_type == "s"
    formulas = [c.coordinate for row in book["Balance"] for c in row if c.data_type == "f"]
    assert len(formulas) > 50
    for cell in formulas:
        assert calculated(book, "Balance", cell) == pytest.approx(shown["Balance"][cell].value)
    rows = {row[0]: row[1:] for row in shown["Balance"].iter_rows(values_only=True)}
    assert [gap for gap in rows["Feed less product and reject"] if gap is not None] == [0, 0, 0]
    assert rows["Product"][:2] == pytest.approx(
        [1000 * result["mass_pull"], result["product_grade"]]
    )
    assert rows["Value"][1] == pytest.approx(result["value_per_t"])

    status, out, err = command("predict rule.ogc rocks.csv")
    assert out.startswith("rock,score,accept,status,reason\n")
    assert f"{out.count(',1,')} accepted" in err
    assert command("export rule.ogc -o rule.onnx")[0] == 0
    status, _, err = command("validate rule.ogc rocks.csv")
    assert (status, "sorting rule" in err) == (2, True)

    _, out, _ = command("sort rule.ogc -o dearer.ogc --process-cost 30 --json --no-report")
    assert json.loads(out)["no_sort_value_per_t"] == pytest.approx(
        result["no_sort_value_per_t"] - 5
    )


def test_equal_masses_are_said_to_be_assumed(command, copper):
    copper.write_csv("rocks.csv")
    _, out, err = command(
        "sort rocks.csv --grade grade --inputs xrf_* --cutoff 0.4 -o r.ogc --no-report"
    )
    assert "Equal masses were assumed" in err
    assert out.startswith("Verdict: sort")


def test_assays_may_come_in_a_file_of_their_own(rule, sort_copper, copper):
    rocks = copper.rename({"rock": "sample"})
    assays = rocks["sample", "grade", "mass_kg"].reverse()
    apart = sort_copper(rocks.drop("grade", "mass_kg"), assays=assays)
    assert apart.graph == rule.graph


def test_an_unpriced_rule_has_a_report(rule, tmp_path):
    unpriced = oregrade.sort(rule, economics={"min_product_grade": 50})
    for name in ("rule.html", "rule.xlsx"):
        oregrade.report(unpriced, tmp_path / name)
    assert "$" not in (tmp_path / "rule.html").read_text(encoding="utf-8")
    assert (
        openpyxl.load_workbook(tmp_path / "rule.xlsx")["Summary"]["A1"].value
        == "Verdict: do not sort"
    )


def fifth(name, value):
    return lambda rocks: rocks.with_columns(rocks[name].clone().scatter(4, value))


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        (None, f"{ROLES} --cutoff 99", "single class: no rock is ore"),
        (lambda rocks: rocks.with_columns(grade=1), PRICED, "single class"),
        (lambda rocks: rocks.with_columns(ore=1), f"{PRICED} --label ore", "every rock is ore"),
        (None, f"{PRICED} --label block", "cannot tell whether 'B001'"),
        (fifth("mass_kg", -2), PRICED, "line 6: the mass in column 'mass_kg' is negative"),
        (fifth("mass_kg", None), PRICED, "line 6: the mass in column 'mass_kg' is missing"),
        (fifth("grade", -99), PRICED, "line 6: the grade grade is -99"),
        (lambda rocks: rocks.head(9), PRICED, "too few rocks"),
        (lambda rocks: rocks.head(24), f"{PRICED} --group block", "too few separate groups: 3"),
        (None, ROLES, "Say what the sorter is for"),
        (None, f"{ROLES} --value 70", "--process-cost"),
        (None, f"{ROLES} --value nan --process-cost 1", "--value is nan"),
        (None, f"{PRICED} --min-recovery 90", "Write 0.9"),
        (None, f"{PRICED} --head-grade 40", "mixes run from"),
        (None, f"{PRICED} --inputs grade", "cannot be an input"),
        (None, f"{PRICED} --sensor xrf", "NAME=GLOB"),
        (None, f"{PRICED} --model forrest", "Did you mean 'forest'"),
        (None, "--grade grade --cutoff 1 -o rule.ogc", '--inputs "xrf_*"'),
    ],
)
def test_bad_input_is_named(command, copper, tmp_path, change, flags, words):
    (change(copper) if change else copper).write_csv("rocks.csv")
    status, out, err = command(f"sort rocks.csv {flags}")
    assert (status, out) == (2, "")
    assert words in err
    assert [path.name for path in tmp_path.iterdir()] == ["rocks.csv"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("value = 70\nproces_cost = 9", "unknown key 'proces_cost'. Did you mean 'process_cost'?"),
        (
            "[elements.grade]\nprise = 1",
            "unknown key 'elements.grade.prise'. Did you mean 'price'?",
        ),
        ("[fines]\nprocess_cost = 9", "above the first"),
        ("value = 1,5", "line 1"),
        ('value = "70 $"', "value is '70 $'"),
        ("fines = 0.2", "[table]"),
        ("[fines]\nshare = 25", "Write 0.25"),
        ("process_cost = 9\n[elements.grade]\nprice = 1\nper = 'oz'", "does not say whether"),
        ("process_cost = 9\n[elements.Ag]\nprice = 1", "and not 'Ag'"),
        ("[sizes]\ncolumn = 'a'\nshares = {b = 0.5}", "add up to 0.5"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(11),
)
def test_a_bad_economics_file_is_named(rule, tmp_path, text, words):
    (tmp_path / "terms.toml").write_text(text, encoding="utf-8")
    with pytest.raises(oregrade.InputError, match=re.escape(words)):
        oregrade.sort(rule, economics=tmp_path / "terms.toml")


def test_a_rule_cannot_take_other_inputs(rule):
    with pytest.raises(oregrade.InputError, match="--inputs cannot change"):
        oregrade.sort(rule, inputs="em_*")


def test_the_manuals_economics_file_is_valid(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "sorting.md").read_text(encoding="utf-8")
    (tmp_path / "terms.toml").write_text(manual.split("```toml")[1].split("```")[0], "utf-8")
    assert list(settle_economics(tmp_path / "terms.toml", {}).elements) == ["Au_ppm", "As (ppm)"]
