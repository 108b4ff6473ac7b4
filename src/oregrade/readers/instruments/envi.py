"""ENVI spectral libraries: a bare array of spectra, described by a text header beside it."""

import re
from pathlib import Path

import numpy as np

from oregrade.readers.instruments import labels
from oregrade.readers.instruments.parsing import (
    array,
    channel_count,
    check_count,
    check_values,
    load_bytes,
    load_text,
    number,
    numbers,
)
from oregrade.readers.instruments.reading import Damaged, Reading, Unusable
from oregrade.readers.limits import MAX_FILE_BYTES
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

ENTRY = re.compile(r"(?m)^([^=;\n]+)=[ \t]*(?:\{([^}]*)(\}?)|(.*))")
SCALE_IN_TITLE = re.compile(r"[*x] ?(10{1,6})\b")
NUMBER_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
USUAL_FILL = -9999


def read(path: Path, options: ReadOptions) -> list[Reading]:
    if path.suffix.lower() == ".hdr":
        header = _header(path, options)
        values = _values(_partner(path, "", ".sli", ".slb", ".esl", ".lib"), header)
    else:
        header = _header(_partner(path, ".hdr", f"{path.suffix}.hdr"), options)
        values = _values(path, header)
    rows, channels = values.shape
    if "wavelength" not in header:
        raise Unusable("its header lists no wavelengths. Save the library again with them.")
    axis = numbers(header["wavelength"])
    check_count(len(axis), channels)
    if "bbl" in header:  # the bad band list
        good = numbers(header["bbl"])
        check_count(len(good), channels)
        values[:, good == 0] = np.nan
    names = [f"{path.stem} {row + 1}" for row in range(rows)]
    if "spectra names" in header:
        names = [" ".join(name.split()) for name in header["spectra names"].split(",")]
        if len(names) != rows:
            raise Damaged(f"its header gives {len(names):,} names for {rows:,} spectra")

    stated, guessed = header.get("wavelength units"), _likely_unit(axis)
    is_unstated = (stated or "unknown").lower() == "unknown" and not options.axis_unit
    axis, unit = labels.in_unit(axis, stated, guessed if is_unstated else options.axis_unit)
    reading = Reading(axis, unit, values, None, names)
    if is_unstated:
        reading.notes.append(f"The axis has no unit, and is taken to be in {guessed}.")
    _scale(reading, header)
    return [reading]


def _partner(path: Path, *suffixes: str) -> Path:
    for suffix in suffixes:
        for name in (path.stem + suffix, path.stem + suffix.upper()):
            if (path.parent / name).is_file():
                return path.parent / name
    raise Unusable(
        f"its partner {path.stem}{next(filter(None, suffixes))} is missing. "
        "An ENVI library is a .sli and a .hdr file: put both in one folder."
    )


def _header(path: Path, options: ReadOptions) -> dict[str, str]:
    text = load_text(path, options)
    if not text.lstrip().startswith("ENVI"):
        raise Damaged(f"{path.name} does not begin with 'ENVI'")
    header = {}
    for entry in ENTRY.finditer(text):
        key, listed, closed, single = entry.groups()
        if listed is not None and not closed:
            raise Damaged(f"{path.name} ends inside its {key.strip()[:40]!r} list")
        header[" ".join(key.lower().split())] = (single if listed is None else listed).strip()
    if number(header.get("bands"), "bands", 1) != 1:
        raise Unusable("it is an ENVI image. Save the spectra as a spectral library.")
    return header


def _values(path: Path, header: dict[str, str]) -> Floats:
    rows, channels, code = (
        int(number(header.get(k), k)) for k in ("lines", "samples", "data type")
    )
    start, order = (int(number(header.get(k), k, 0)) for k in ("header offset", "byte order"))
    if code not in NUMBER_TYPES or rows < 1 or order not in (0, 1):
        raise Damaged("its header's data type, lines or byte order is not valid")
    dtype = "<>"[order] + NUMBER_TYPES[code]
    data = load_bytes(path, MAX_FILE_BYTES)
    count = rows * channel_count(channels)
    check_count((len(data) - start) // np.dtype(dtype).itemsize, count)
    check_values(count)
    values = array(dtype, count, data, start).reshape(rows, channels)
    ignored = header.get("data ignore value", "")
    fill = USUAL_FILL if "nan" in ignored.lower() else number(ignored, "ignore value", USUAL_FILL)
    values[values == (np.float32(fill) if dtype.endswith("f4") else fill)] = np.nan
    return values


def _likely_unit(axis: Floats) -> str | None:
    """The unit of an axis that fits the reflectance range in one unit alone."""
    if axis.min() > 0.1 and axis.max() < 30:
        return "um"
    return "nm" if axis.min() > 180 and axis.max() < 3000 else None


def _scale(reading: Reading, header: dict[str, str]) -> None:
    """Name the quantity, and make a fraction of one that is stored scaled up."""
    title = header.get("z plot titles", "").partition(",")[2].strip()
    in_title = SCALE_IN_TITLE.search(title)
    implied = float(in_title[1]) if in_title else 100 if re.search("%|ercent", title) else 1
    scale = number(header.get("reflectance scale factor"), "scale factor", implied)
    quantity = labels.quantity_of(title) if title.lower() not in ("value", "data value") else None
    if quantity is None and "reflectance scale factor" in header:
        quantity = "reflectance"
    reading.quantity = quantity
    if quantity is None:
        reading.notes.append("The header does not say what the values are. They are unchanged.")
    if quantity not in labels.FRACTIONS:
        return
    if scale <= 0:
        raise Damaged(f"its scale factor is {scale:g}")
    if scale != 1:
        reading.values /= scale
        reading.notes.append(f"Values are divided by {scale:g}, as the header says.")
    if not labels.is_fraction(reading.values):
        raise Unusable(
            f"its {quantity} is far above 1, and its header does not give the right scale. Add a "
            "line such as 'reflectance scale factor = 10000' (100 for percent) to the .hdr file."
        )
