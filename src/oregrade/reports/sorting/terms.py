"""The assumptions behind a verdict, as rows of name, amount and unit."""

from oregrade.reports.sorting.case import Case
from oregrade.reports.sorting.summary import Words
from oregrade.sorting.feed import fines_factors

Row = tuple[str, float, str]


def terms_table(case: Case, words: Words) -> list[Row]:
    terms, grades, unit = words.terms, case.manifest.grades, words.main.unit or ""
    rows: list[tuple[str, float | None, str]] = []
    if terms.priced:
        for grade, weight in zip(grades, case.feed.aim.weights.tolist(), strict=True):
            per = f"{words.per_tonne} for each {grade.unit or 'unit'}"
            rows.append((f"Net value of {grade.name}", weight, per))
        rows += [
            ("Processing", terms.process_cost, f"{words.per_tonne} of product"),
            ("Waste handling", terms.reject_cost, f"{words.per_tonne} of reject"),
            ("Sorting", terms.sort_cost, f"{words.per_tonne} through the sorter"),
        ]
    rows += [
        ("Accepted rocks that reach the product", terms.accept_efficiency, ""),
        ("Rejected rocks that reach the waste", terms.reject_efficiency, ""),
        ("Head grade, as given", terms.head_grade, unit),
        ("Least product grade", terms.min_product_grade, unit),
        ("Least recovery", terms.min_recovery, ""),
        ("Largest mass pull", terms.max_mass_pull, ""),
        ("Throughput", terms.throughput, "t/h of feed"),
    ]
    for name, share in (terms.sizes.shares if terms.sizes else {}).items():
        rows.append((f"Size {name}", share, "of the feed"))
    if terms.fines.share:
        rows.append((f"Fines, to {terms.fines.to}", terms.fines.share, "of the feed"))
        for grade, factor in zip(grades, fines_factors(case.feed.assays, terms), strict=True):
            rows.append((f"{grade.name} in the fines", float(factor), "times the rocks'"))
    return [(name, amount, unit) for name, amount, unit in rows if amount is not None]
