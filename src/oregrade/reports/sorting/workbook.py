"""The sorting workbook: the report's numbers, for an engineer to check and carry further."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from oregrade.files import atomic
from oregrade.reports.sorting.balance_sheet import write_balance, write_rocks
from oregrade.reports.sorting.case import Case
from oregrade.reports.sorting.sheets import Sheet
from oregrade.reports.sorting.summary import INTERVAL, Words
from oregrade.reports.sorting.terms import terms_table
from oregrade.runtime.rule_manifest import Studies
from oregrade.sorting.curves import thinned
from oregrade.sorting.reward import Reward

MOST_POINTS = 2000


def write_workbook(case: Case, path: Path) -> None:
    words = Words(case.manifest)
    with atomic(path) as temporary, TemporaryDirectory() as scratch:
        try:
            with Workbook(temporary, {"constant_memory": True, "tmpdir": scratch}) as book:
                _summary(Sheet(book, "Summary", (40,)), case, words)
                write_balance(Sheet(book, "Balance"), case, words)
                _mass_pull(Sheet(book, "Mass pull", ()), case)
                _thresholds(Sheet(book, "Thresholds", ()), case, words)
                if case.roc:
                    _roc(Sheet(book, "ROC", ()), case)
                _rivals(Sheet(book, "Sensors"), case, words)
                if studies := case.manifest.studies:
                    _single_responses(Sheet(book, "Single responses", (24,)), studies)
                    _classifiers(Sheet(book, "Classifiers"), studies, case)
                write_rocks(Sheet(book, "Rocks", (18,)), case, words)
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _summary(sheet: Sheet, case: Case, words: Words) -> None:
    outcome, tally = case.manifest.outcome, case.manifest.outcome.confusion
    lines = [words.headline(), *words.details(), *case.manifest.notes]
    sheet.table([f"Verdict: {outcome.verdict}"], ([line] for line in lines))
    results = [
        (f"Sorted, {words.per_tonne}", outcome.value_per_t, outcome.value_interval),
        (f"Not sorted, {words.per_tonne}", outcome.no_sort_value_per_t, None),
        (f"All to waste, {words.per_tonne}", outcome.all_waste_value_per_t, None),
        (f"Perfect sensor, {words.per_tonne}", outcome.perfect_value_per_t, None),
        (f"Gain, {words.per_tonne}", outcome.advantage_per_t, outcome.advantage_interval),
        ("Mass pull", outcome.mass_pull, outcome.mass_pull_interval),
        ("Recovery", outcome.recovery, outcome.recovery_interval),
        ("Product grade", outcome.product_grade, outcome.product_grade_interval),
        ("Reject grade", outcome.reject_grade, None),
        ("AUC", outcome.auc, None),
    ]
    sheet.table(
        ["Held-out result", "Amount", f"{INTERVAL}, from", "to"],
        ([name, amount, *(ends or ())] for name, amount, ends in results if amount is not None),
    )
    sheet.table(
        [f"Rocks (ore: {outcome.ore})", "Accepted", "Rejected"],
        [
            ["Ore", tally.ore_accepted, tally.ore_rejected],
            ["Waste", tally.waste_accepted, tally.waste_rejected],
        ],
    )
    if outcome.prices:
        sheet.table(
            ["Price, times that given", "This rule", "Threshold reset", "No sorting", "Verdict"],
            (case.model_dump().values() for case in outcome.prices),
        )
    sheet.table(["Terms", "Amount", "Unit"], terms_table(case, words))


def _mass_pull(sheet: Sheet, case: Case) -> None:
    pulls, metals = case.by_mass_pull(100)
    head = case.manifest.outcome.head_grade or 1
    columns = {"Mass pull": pulls}
    columns |= {f"{name} recovery": metal / head for name, metal in metals.items()}
    columns |= {f"{name} grade": metal / pulls for name, metal in metals.items()}
    sheet.table(columns, np.column_stack([*columns.values()]).tolist())
    sheet.chart("I2", (0, "Mass pull"), "Recovery", (1, 2, 3))
    sheet.chart("I18", (0, "Mass pull"), "Product grade", (4, 5, 6))


def _thresholds(sheet: Sheet, case: Case, words: Words) -> None:
    curve = case.sensor
    columns = {
        f"Threshold: {words.score_label}": curve.thresholds,
        "Mass pull": curve.mass_pull,
        "Recovery": curve.recovery,
        "Product grade": curve.product_grade,
        "Reject grade": curve.reject_grade,
    }
    if words.terms.priced:
        columns[f"Value, {words.per_tonne}"] = curve.value
    points = thinned(len(curve.thresholds), MOST_POINTS)
    sheet.table(columns, np.column_stack([*columns.values()])[points].tolist())
    shown = ("Value", (5,)) if words.terms.priced else ("Share of the feed", (1, 2))
    sheet.chart("H2", (0, "Threshold"), *shown)


def _roc(sheet: Sheet, case: Case) -> None:
    if curve := case.roc:
        rates = np.c_[curve.false_positive_rates, curve.true_positive_rates, curve.swept.thresholds]
        headings = ["False-positive rate", "True-positive rate", "Threshold"]
        sheet.table(headings, rates[thinned(len(rates), MOST_POINTS)].tolist())
        sheet.chart("E2", (0, headings[0]), headings[1], (1,))


def _rivals(sheet: Sheet, case: Case, words: Words) -> None:
    outcome = case.manifest.outcome
    headings = ["Mass pull", "Recovery", "Product grade", "AUC"]
    if words.terms.priced:
        headings += [f"Value, {words.per_tonne}", f"Shortfall's {INTERVAL}, from", "to"]
    for title, rivals in (("Sensors", outcome.sensors), ("Models", outcome.models)):
        rows = (
            [
                r.name,
                r.mass_pull,
                r.recovery,
                r.product_grade,
                r.auc,
                r.value_per_t,
                *(r.shortfall or ()),
            ]
            for r in rivals
        )
        sheet.table([title, *headings], rows)


def _single_responses(sheet: Sheet, studies: Studies) -> None:
    results = [
        "threshold",
        "sensitivity",
        "specificity",
        "mass pull",
        "product grade",
        "reject grade",
    ]
    headings = ["Response", "Slope", "Intercept", "Held-out R2", "AUC", "Ore responds"]
    headings += [f"{method}: {name}" for method in ("Regression", "ROC corner") for name in results]
    rows = (
        [
            *(single.name, single.slope, single.intercept, single.r2, single.auc, single.accepts),
            *single.regression.model_dump().values(),
            *single.roc_corner.model_dump().values(),
        ]
        for single in studies.responses
    )
    sheet.table(headings, rows)


def _classifiers(sheet: Sheet, studies: Studies, case: Case) -> None:
    sheet.table(
        ["Classifier", "AUC, five folds of 70%", "AUC, held-back 30%"],
        ([found.name, found.cv_auc, found.held_back_auc] for found in studies.classifiers),
    )
    reward, priced = Reward.of(case.feed), case.feed.economics.priced
    quantities = [reward.concentrate_mass, reward.concentrate_grade, reward.__call__][: 2 + priced]
    headings = ["Held-back curve", "False-positive rate", "True-positive rate", "Concentrate mass"]
    sheet.table([*headings, "Concentrate grade, as a mass fraction", *["Reward"] * priced], [])
    for found in studies.classifiers:
        rates = np.array([found.false_positive_rates, found.true_positive_rates])
        with np.errstate(invalid="ignore"):  # an empty concentrate has no grade
            columns = np.array([*rates, *(quantity(*rates) for quantity in quantities)])
        for row in columns.T.tolist():
            sheet.write([found.name, *row])
