"""Spectral Evolution .sed: `Key: value` lines, then a table whose columns vary."""

import re
from pathlib import Path

from oregrade.readers.instruments.labels import from_percent
from oregrade.readers.instruments.parsing import check_count, fields, find, load_text, number, table
from oregrade.readers.instruments.reading import RAW_SIGNAL, Damaged, Reading
from oregrade.readers.options import ReadOptions

DATA = re.compile(r"(?mi)^[ \t]*Data:\s*\n(.*)")
# In order of preference: a column's heading and its quantity.
SIGNALS = (
    (r"reflect.*(%|\[1[.,]0\])", "reflectance"),
    (r"tgt\./ref\. ?(%|\[1[.,]0\])", "reflectance"),
    (r"transmi.*(%|\[1[.,]0\])", "transmittance"),
    (r"absorb|-log", "absorbance"),
    (r"irr.*target", "irradiance"),
    (r"rad.*target", "radiance"),
    (r".*(dn|counts).*target|tgt\. dn", RAW_SIGNAL),
)


def read(path: Path, options: ReadOptions) -> list[Reading]:
    text = load_text(path, options)
    data = find(DATA, text, "Data:")
    header = fields(text[: data.start()], ":")
    headings = re.split(r"\s*\t\s*|\s{2,}", data[1][:1000].strip().lower())
    columns = table(text, data.end())
    if "wvl" not in headings or len(headings) != len(columns):
        raise Damaged(f"its {len(columns)} columns do not fit the headings {data[1][:80]!r}")
    axis = columns[headings.index("wvl")]
    check_count(len(axis), number(header.get("channels"), "Channels", len(axis)))
    place, quantity = _signal(headings)
    if quantity == "reflectance" and "transmi" in header.get("measurement", "").lower():
        quantity = "transmittance"
    values = from_percent(columns[place]) if "%" in headings[place] else columns[place]
    reading = Reading(axis, "nm", values, quantity)
    if "target" in headings[place] or quantity == RAW_SIGNAL:
        reading.notes.append("There is no reflectance column, so the target's own signal is read.")
    dates, clocks = header.get("date", "").split(","), header.get("time", "").split(",")
    reading.time = f"{dates[-1]} {clocks[len(clocks) // 2]}"  # the reference's come first
    return [reading]


def _signal(headings: list[str]) -> tuple[int, str]:
    for pattern, quantity in SIGNALS:
        for place, heading in enumerate(headings):
            if re.match(pattern, heading):
                return place, quantity
    raise Damaged(f"none of its columns ({', '.join(headings)}) is a spectrum of the target")
