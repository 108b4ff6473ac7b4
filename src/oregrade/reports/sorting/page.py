"""The sorting report: the verdict first, and the evidence after it."""

from pathlib import Path

from oregrade.reports.page import write_template
from oregrade.reports.sorting.case import Case
from oregrade.reports.sorting.charts import SortingCharts
from oregrade.reports.sorting.summary import INTERVAL, Words, inputs_in_words
from oregrade.reports.sorting.terms import terms_table

LEVELS = {"sort": "good", "inconclusive": "fair", "do not sort": "poor"}


def write_page(case: Case, path: Path) -> None:
    manifest, words = case.manifest, Words(case.manifest)
    write_template(
        "sorting.html",
        path,
        manifest=manifest,
        outcome=manifest.outcome,
        words=words,
        charts=SortingCharts(case, words),
        level=LEVELS[manifest.outcome.verdict],
        interval=INTERVAL,
        terms=terms_table(case, words),
        inputs=inputs_in_words(manifest),
        sources=[Path(source).name for source in manifest.sources],
    )
