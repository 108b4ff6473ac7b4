"""Spectra Vista .sig: `key= value` lines, then wavelength, reference, target and percent.

Header values come in pairs, the reference scan's and then the target's.
"""

import re
from pathlib import Path

import numpy as np

from oregrade.readers.instruments.labels import from_percent, quantity_of
from oregrade.readers.instruments.parsing import fields, find, load_text, number, table
from oregrade.readers.instruments.reading import RAW_SIGNAL, Damaged, Reading
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

DATA = re.compile(r"(?mi)^[ \t]*data[ \t]*=[ \t]*$")
FULL_RANGE_MODEL = re.compile(r"HR-?(1024|768|640)")
FULL_RANGE_END = 2490  # nm; these models are specified to 2,500
SATURATION_BITS = 0b111  # one for each detector


def read(path: Path, options: ReadOptions) -> list[Reading]:
    text = load_text(path, options)
    data = find(DATA, text, "data=")
    header = fields(text[: data.start()], "=")
    columns = table(text, data.end())
    if len(columns) != 4:
        raise Damaged(f"its data have {len(columns)} columns, not 4")
    axis, reference, target, percent = columns
    reading = Reading(axis, "nm", from_percent(percent), "reflectance")
    if target.any() and not (percent.any() and reference.any()):
        units = header.get("units", "").split(",")[-1]
        reading.values = target
        reading.quantity = quantity_of(units) if "adiance" in units else RAW_SIGNAL
        reading.notes.append("There is no reference scan, so the target's own signal is read.")
    if FULL_RANGE_MODEL.search(header.get("instrument", "")):
        reading.notes += _check_end(axis)
    if codes := header.get("error"):
        errors = [int(number(code, "error code", 0)) for code in codes.split(",")]
        reading.facts["saturated"] = any(error & SATURATION_BITS for error in errors)
    reading.time = header.get("time", "").split(",")[-1]
    return [reading]


def _check_end(axis: Floats) -> list[str]:
    """The format states no length, so a file cut between lines shows only by its range."""
    if axis.max() >= FULL_RANGE_END:
        return []
    short = f"ends at {axis[-1]:g} nm, though its instrument reaches 2,500"
    if len(axis) < 4 or np.ptp(np.diff(axis)) > 1e-6:
        raise Damaged(f"it {short}")
    return [f"The resampled spectrum {short}. If that was not chosen, the file is cut short."]
