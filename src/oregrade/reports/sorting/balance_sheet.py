"""The workbook's balance: formulas over the rocks, so that anyone can see it close."""

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from oregrade.reports.sorting.case import Case
from oregrade.reports.sorting.sheets import Formula, Sheet
from oregrade.reports.sorting.summary import Words
from oregrade.samples import Floats
from oregrade.sorting.feed import MASS, METAL, fines_factors

TONNES = 1000
# On the sheet of rocks.
TONNES_COLUMN, CHANCE_COLUMN, FIRST_GRADE_COLUMN = 7, 8, 9


def write_rocks(sheet: Sheet, case: Case, words: Words) -> None:
    feed, assays = case.feed, case.feed.assays
    columns = {
        "Rock": assays.ids.to_numpy(),
        "Group": assays.groups + 1,
        "Fold": case.trial.folds + 1,
        "Mass": assays.mass,
        "Ore": feed.ore.rocks.astype(int),
        "Held-out score": case.scores,
        "Accept": case.accept.astype(int),
        f"Tonnes that it stands for in {TONNES:,}": TONNES * feed.rocks[MASS],
        "Share of it in the product": feed.chance(case.accept),
    }
    values = [column.tolist() for column in (*columns.values(), *assays.values.T)]
    sheet.table([*columns, *words.grade_labels], zip(*values, strict=True))


def write_balance(sheet: Sheet, case: Case, words: Words) -> None:
    """Feed, product and reject are each summed from the rocks, and never by difference."""
    feed, fines = case.feed, case.feed.economics.fines
    chance = feed.chance(case.accept)
    count, factors = len(feed.assays.grades), fines_factors(feed.assays, feed.economics).tolist()

    def rocks(column: int) -> str:
        return "Rocks!${0}$2:${0}${1}".format(xl_col_to_name(column), len(chance) + 1)

    def summed(times: str = "") -> list[str]:
        mass = rocks(TONNES_COLUMN) + times
        grades = (rocks(FIRST_GRADE_COLUMN + k) for k in range(count))
        return [f"SUMPRODUCT({mass})", *(f"SUMPRODUCT({mass}*{grade})" for grade in grades)]

    # Tonnes stand in B. Each grade then takes three columns: grade, content and recovery.
    amounts = ["B", *(xl_col_to_name(3 + 3 * k) for k in range(count))]
    to_plant = fines.to == "plant"
    ratio = f"{fines.share!r}/(1-{fines.share!r})"
    fine = [f"{c}5*{ratio}*{factor!r}" for c, factor in zip(amounts, [1, *factors], strict=True)]
    product, total = feed.product(case.accept), feed.total
    streams = [
        ("Feed", [f"{c}5+{c}8" for c in amounts], total),
        ("Product", [f"{c}6" + f"+{c}8" * to_plant for c in amounts], product),
        ("Reject", [f"{c}7" + f"+{c}8" * (not to_plant) for c in amounts], total - product),
        ("Rocks to the sorter", summed(), feed.rocks),
        ("Rocks accepted", summed(f"*{rocks(CHANCE_COLUMN)}"), feed.rocks * chance),
        ("Rocks rejected", summed(f"*(1-{rocks(CHANCE_COLUMN)})"), feed.rocks * (1 - chance)),
        (f"Fines, to {fines.to}", fine, feed.fines),
    ]
    sums = [TONNES * np.delete(load.sum(axis=1), range(MASS + 1, METAL)) for *_, load in streams]
    headings = ["Stream", "Tonnes"]
    for label in words.grade_labels:
        headings += [label, "Content (tonnes x grade)", "Recovery"]
    sheet.table(
        headings,
        (
            [name, *_stream_cells(row, amounts, formulas, own, sums[0])]
            for row, ((name, formulas, _), own) in enumerate(zip(streams, sums, strict=True), 2)
        ),
    )
    gaps = (sums[0] - sums[1] - sums[2]).round(6).tolist()
    closure = [
        Formula(f"ROUND({c}2-{c}3-{c}4,6)", gap) for c, gap in zip(amounts, gaps, strict=True)
    ]
    spaced = [cell for gap in closure[1:] for cell in (None, gap, None)]
    sheet.write(["Feed less product and reject", closure[0], *spaced])
    if feed.economics.priced:
        _write_money(sheet, case, words, amounts, sums)
    if feed.economics.sizes:
        parts = case.manifest.outcome.balance[3:]
        rows = ([part.name, TONNES * part.mass, *part.grades] for part in parts)
        sheet.table(["By size", "Tonnes", *words.grade_labels], rows)


def _stream_cells(
    row: int, amounts: list[str], formulas: list[str], own: Floats, fed: Floats
) -> list[Formula]:
    def ratio(above: str, below: str, value: float, base: float) -> Formula:
        return Formula(f'IF({below}>1E-9,{above}/{below},"")', value / base if base > 1e-9 else "")

    cells = [Formula(formulas[0], own[0])]
    for column, formula, content, whole in zip(
        amounts[1:], formulas[1:], own[1:], fed[1:], strict=True
    ):
        cells += [
            ratio(f"{column}{row}", f"B{row}", content, own[0]),
            Formula(formula, content),
            ratio(f"{column}{row}", f"{column}2", content, whole),
        ]
    return cells


def _write_money(
    sheet: Sheet, case: Case, words: Words, amounts: list[str], sums: list[Floats]
) -> None:
    terms, grades = case.feed.economics, case.manifest.grades
    items = [
        (f"{grade.name} in the product", weight, f"{amounts[k + 1]}3", sums[1][k + 1])
        for k, (grade, weight) in enumerate(zip(grades, case.feed.aim.weights, strict=True))
    ]
    items += [
        ("Processing", -(terms.process_cost or 0), "B3", sums[1][0]),
        ("Waste handling", -terms.reject_cost, "B4", sums[2][0]),
        ("Sorting", -terms.sort_cost, "B5", sums[3][0]),
    ]
    first = sheet.row + 3
    rows = [
        [name, rate, Formula(f"B{row}*{cell}/B2", rate * amount / sums[0][0])]
        for row, (name, rate, cell, amount) in enumerate(items, first)
    ]
    total = sum(rate * amount for _, rate, _, amount in items) / sums[0][0]
    rows.append(["Value", None, Formula(f"SUM(C{first}:C{first + len(items) - 1})", total)])
    sheet.table(["Money", "Rate", f"{words.per_tonne} of feed"], rows)
