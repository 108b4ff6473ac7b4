"""Writing rows of a workbook, in which a user's text stays text."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from xlsxwriter import Workbook


class Formula(NamedTuple):
    """With its result, for the programs that show a workbook without calculating it."""

    text: str
    result: float | str


class Sheet:
    def __init__(self, book: Workbook, name: str, widths: Sequence[int] = (28,)) -> None:
        self.name, self.book, self.row = name, book, 0
        self.cells = book.add_worksheet(name)
        self.cells.set_column(0, 60, 14)
        for column, width in enumerate(widths):
            self.cells.set_column(column, column, width)
        self._heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})

    def write(self, cells: Iterable[Any], style: Any = None) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, Formula):
                self.cells.write_formula(self.row, column, f"={cell.text}", style, cell.result)
            elif isinstance(cell, str):
                self.cells.write_string(self.row, column, cell, style)
            elif cell is not None and math.isfinite(cell):
                self.cells.write_number(self.row, column, cell, style)
        self.row += 1

    def table(self, headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
        """Under whatever the sheet already holds."""
        if self.row:
            self.row += 1
        else:
            self.cells.freeze_panes(1, 0)
        self.write(headings, self._heading)
        for cells in rows:
            self.write(cells)

    def chart(self, place: str, x: tuple[int, str], y: str, columns: Iterable[int]) -> None:
        """Lines of `columns` against column `x`, from a sheet that holds one table."""
        chart = self.book.add_chart({"type": "scatter", "subtype": "straight"})
        for column in columns:
            chart.add_series(
                {
                    "name": [self.name, 0, column],
                    "categories": [self.name, 1, x[0], self.row - 1, x[0]],
                    "values": [self.name, 1, column, self.row - 1, column],
                }
            )
        chart.set_x_axis({"name": x[1], "label_position": "low"})
        chart.set_y_axis({"name": y, "label_position": "low"})
        chart.set_title({"none": True})
        chart.set_legend({"position": "bottom"})
        self.cells.insert_chart(place, chart)
