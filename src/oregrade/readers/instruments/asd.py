"""ASD binary files, versions 1 to 8: a 484-byte header, the target, then its white reference."""

import re
from pathlib import Path

import numpy as np

from oregrade.readers.instruments.labels import is_fraction
from oregrade.readers.instruments.parsing import array, channel_count, load_bytes, unpack
from oregrade.readers.instruments.reading import RAW_SIGNAL, Damaged, Reading
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

HEADER_BYTES = 484
NUMBER_TYPES = {0: "<f4", 1: "<i4", 2: "<f8"}
RATIO_MODES = {1: "reflectance", 6: "transmittance", 8: "reflectance"}
CALIBRATED_MODES = {2: "radiance", 4: "irradiance"}
SATURATION_BITS = 0b111  # one for each detector


def read(path: Path, options: ReadOptions) -> list[Reading]:
    data = load_bytes(path)
    if not re.match(rb"ASD|as[d2-9]", data):
        raise Damaged("it does not begin as such files do")
    second, minute, hour, day, month, year = unpack("6h", data, 160)
    mode, first, step, number_type, channels = unpack("B4xffB4xH", data, 186)
    (flags,) = unpack("B", data, 422)
    if number_type not in NUMBER_TYPES or not (first > 0 and step > 0):
        raise Damaged("its header is not valid")
    dtype = NUMBER_TYPES[number_type]
    target = array(dtype, channel_count(channels), data, HEADER_BYTES)
    reading = Reading(first + step * np.arange(channels), "nm", target, RAW_SIGNAL)

    # Version 1 stores what was on the screen; later ones store raw target and reference.
    is_first_version = data.startswith(b"ASD")
    reference = None if is_first_version else _reference(data, dtype, channels)
    if reference is not None:
        reading.values = target / reference
        reading.quantity = RATIO_MODES.get(mode, "reflectance")
        if mode not in RATIO_MODES:
            reading.notes.append(
                "The scan was not saved in reflectance mode, and is divided by the white "
                "reference stored with it."
            )
    elif mode in RATIO_MODES and is_fraction(target):
        reading.quantity = RATIO_MODES[mode]
    elif mode in CALIBRATED_MODES and is_first_version:
        reading.quantity = CALIBRATED_MODES[mode]
    else:
        reading.notes.append("There is no white reference, so the target's own signal is read.")

    reading.facts["saturated"] = bool(flags & SATURATION_BITS)
    year += 1900 if year < 1900 else 0
    reading.time = f"{year}-{month + 1}-{day} {hour}:{minute}:{second}"
    if path.suffix[1:].isdecimal():  # soil.000 and soil.001 are different targets
        reading.names = [path.name]
    return [reading]


def _reference(data: bytes, dtype: str, channels: int) -> Floats | None:
    start = HEADER_BYTES + channels * np.dtype(dtype).itemsize
    taken, description_bytes = unpack("h16xH", data, start)
    if taken not in (-1, 0, 1):
        raise Damaged("its white reference is not where its header says")
    reference = array(dtype, channels, data, start + 20 + description_bytes)
    if taken and not reference[-16:].any():
        raise Damaged("its white reference is blank")
    return reference if taken else None
