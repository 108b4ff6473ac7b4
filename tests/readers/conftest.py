import openpyxl
import pytest

from oregrade.readers import ReadOptions, read


@pytest.fixture
def table(tmp_path):
    """Reads text as though it were a saved file."""

    def read_text(content, name="table.csv", saved_as="utf-8", **options):
        path = tmp_path / name
        path.write_bytes(content.encode(saved_as))
        return read(path, ReadOptions(**options))

    return read_text


@pytest.fixture
def workbook(tmp_path):
    """Saves sheets of rows with a library other than our own writer."""

    def save(name="book.xlsx", **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return save
