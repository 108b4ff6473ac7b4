"""Text exported from ASD files: a column of wavelengths, and one column for each file."""

import re
from pathlib import Path

from oregrade.readers.instruments.parsing import find, load_text, table
from oregrade.readers.instruments.reading import Damaged, Reading
from oregrade.readers.options import ReadOptions

HEADINGS = re.compile(r"(?mi)^ *Wavelength *([\t;,])(.*)")


def read(path: Path, options: ReadOptions) -> list[Reading]:
    text = load_text(path, options).replace('"', "")
    headings = find(HEADINGS, text, "Wavelength")
    delimiter = headings[1]
    files = [name.strip()[:255] for name in headings[2].split(delimiter) if name.strip()]
    columns = table(text.replace(delimiter, " "), headings.end())
    if not files or len(columns) != 1 + len(files):
        raise Damaged(f"it names {len(files)} files but has {len(columns) - 1} spectra")
    names = [re.sub(r"(?i)\.asd(\.\w+)*$", "", name) for name in files]
    note = "The export does not say what its values are, and they are read unchanged."
    return [Reading(columns[0], "nm", columns[1:], None, names, notes=[note])]
