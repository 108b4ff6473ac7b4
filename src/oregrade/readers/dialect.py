"""How a text table separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from oregrade.errors import InputError

DELIMITERS = (",", ";", "\t", "|", " ")  # a space stands for any run of them
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 12_000
_DECIMAL = re.compile(r"\s*[<>]?\s*-?\d+(,\d+)?\s*|[^,]*")


def find_delimiter(data: bytes) -> str:
    """The delimiter of UTF-8 text that starts a table."""
    lines = [line.decode() for line in islice(io.BytesIO(data), _SAMPLE_LINES * 5) if line.strip()]
    # Titles come first and mislead, so the sample is taken from the end.
    sample: list[str] = []
    size = 0
    for line in reversed(lines):
        if len(sample) >= _SAMPLE_LINES or (size > _SAMPLE_BYTES and len(sample) >= 2):
            break
        sample.insert(0, line)
        size += len(line)
    text = "".join(sample)
    unquoted = re.sub(r'"[^"]*"', "", text)
    present = [d for d in DELIMITERS[:-1] if 2 * unquoted.count(d) >= len(sample) > 0]
    if present in ([], [","]) and _is_spaced(lines, sample):
        return " "
    if present == [","] and "," not in lines[0] and all(_DECIMAL.fullmatch(s) for s in lines[1:]):
        return ";"  # one column, with decimal commas
    if len(present) < 2:
        return present[0] if present else next((d for d in DELIMITERS[:-1] if d in unquoted), ",")
    # Commas that all stand between digits are decimal marks or thousands separators.
    if len(present) == 2 and "," in present and not re.search(r"\D,|,\D", unquoted):
        return present[1]

    import clevercsv

    dialect = clevercsv.Detector().detect(text, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else present[-1]


def _is_spaced(lines: list[str], sample: list[str]) -> bool:
    """Whether most lines, a header among them, are the same number of words ending in a number."""
    [(width, count)] = Counter(len(line.split()) for line in sample).most_common(1) or [(0, 0)]
    if width < 2 or 2 * count <= len(sample):
        return False
    rows = [line.split() for line in lines if len(line.split()) == width]
    numeric = [any(re.fullmatch(r"-?\d+([.,]\d+)?", word) for word in row[1:]) for row in rows]
    commas = any(re.search(r"\D,|,\D", line) for line in sample[1:])
    # Dates such as 6 Jan 2025 make words of a line, under a header that commas plainly divide.
    commas |= any(
        re.search(r"\D,\D", line) and line.count(",") == sample[-1].count(",") and "," in sample[-1]
        for line in lines
    )
    return any(numeric) and not commas and (width > 2 or not numeric[0])


def split_rows(
    source: str, data: bytes, delimiter: str, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row of UTF-8 text, with the number of the line on which it starts."""
    lines = (line.decode().rstrip("\r\n").replace("\r", " ") + "\n" for line in io.BytesIO(data))
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            after = first_line + reader.line_num
            if after > line + 1 or (row and row[-1].endswith("\n")):
                _check_quotes(source, line, row, delimiter)
            yield line, row
            line = after
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line} cannot be split into cells ({error}). "
            "Look there for a quote that is never closed."
        ) from error


def _check_quotes(source: str, line: int, row: list[str], delimiter: str) -> None:
    """A quote left open swallows the rows that follow into one cell."""
    number_cell = re.compile(rf"\n.*{re.escape(delimiter)}[<-]?\d")
    for cell in row:
        whole_row = cell.count(delimiter) >= len(row) - 1 and delimiter != " "
        if number_cell.search(cell) and (whole_row or cell.endswith("\n")):
            raise InputError(
                f"{source}, line {line} opens a quote that is not closed on that line, and takes "
                "in the rows below. Close or remove the quote."
            )
