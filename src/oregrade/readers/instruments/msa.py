"""EMSA/MAS .msa (ISO 22029): `#KEYWORD -unit: value` lines around a list of numbers."""

import re
from pathlib import Path

import numpy as np

from oregrade.readers.instruments.labels import in_unit, quantity_of
from oregrade.readers.instruments.parsing import (
    channel_count,
    check_count,
    find,
    load_text,
    number,
    numbers,
)
from oregrade.readers.instruments.reading import Damaged, Reading
from oregrade.readers.options import ReadOptions

KEYWORD = re.compile(r"(?m)^[ \t]*#([A-Za-z_]++)([^:\n]*):(.*)")
START, END = re.compile(r"(?i)#SPECTRUM\b.*"), re.compile(r"(?i)#ENDOFDATA")
FACTS = {"LIVETIME": "live_time", "BEAMKV": "tube_voltage"}


def read(path: Path, options: ReadOptions) -> list[Reading]:
    text = load_text(path, options)
    start, end = find(START, text, "#SPECTRUM"), find(END, text, "#ENDOFDATA")
    if START.search(text, end.end()):
        raise Damaged("it holds a second spectrum after #ENDOFDATA")
    keywords = KEYWORD.findall(text, 0, start.start())
    header = {key.upper(): value.strip() for key, _, value in keywords}
    units = {key.upper(): unit.strip(" -") for key, unit, _ in keywords}
    layout = header.get("DATATYPE", "Y").upper()
    if not re.fullmatch(r"XY|Y{1,8}", layout):
        raise Damaged(f"its DATATYPE is {layout[:40]!r}, not Y or XY")
    detectors = layout.count("Y")  # PIXL writes YY: a column, and header values, for each

    body = text[start.end() : end.start()]
    if detectors == 1 and re.search(r"\d,\d", header.get("XPERCHAN", "")):
        body = re.sub(r"(?<=\d),(?=\d)", ".", body)
    values = numbers(body)
    channels = channel_count(number(header.get("NPOINTS"), "NPOINTS"))
    check_count(len(values), channels * len(layout))
    columns = values.reshape(channels, -1).T

    def setting(key: str, detector: int, default: float | None = None) -> float:
        stated = header.get(key, "")
        each = stated.split(",") if detectors > 1 else [stated]
        words = each[min(detector, len(each) - 1)].split()  # a unit may follow the number
        return number("".join(words[:1]).rstrip(","), key, default)

    readings = []
    for detector, signal in enumerate(columns[-detectors:]):
        if layout == "XY":
            axis = columns[0]
        else:
            axis = setting("OFFSET", detector) + setting("XPERCHAN", detector) * np.arange(channels)
        axis, unit = in_unit(axis, header.get("XUNITS"), units.get("XPERCHAN"), options.axis_unit)
        quantity = quantity_of(header.get("YUNITS", ""))
        if unit == "keV" and quantity in (None, "intensity"):
            quantity = "counts"
        facts = {name: setting(key, detector, np.nan) for key, name in FACTS.items()}
        facts["live_time"] /= 1000 if units.get("LIVETIME") == "ms" else 1
        if detectors > 1:
            facts["detector"] = detector + 1
        time = f"{header.get('DATE')} {header.get('TIME')}"
        readings.append(Reading(axis, unit, signal, quantity, facts=facts, time=time))
    return readings
