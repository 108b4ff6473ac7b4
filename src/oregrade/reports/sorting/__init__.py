"""A sorting rule's report and workbook. matplotlib loads only when a page is written."""

from pathlib import Path

from oregrade.runtime.rule import Rule


def write_report(rule: Rule, path: Path) -> None:
    """The workbook if the name ends in .xlsx, and otherwise the page."""
    from oregrade.reports.sorting.case import Case

    if path.suffix.lower() == ".xlsx":
        from oregrade.reports.sorting.workbook import write_workbook

        write_workbook(Case.of(rule), path)
    else:
        from oregrade.reports.sorting.page import write_page

        write_page(Case.of(rule), path)
