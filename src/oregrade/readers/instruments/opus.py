"""Bruker OPUS: a directory of blocks, in which each spectrum has a block of parameters."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oregrade.readers.instruments.labels import in_unit
from oregrade.readers.instruments.parsing import array, channel_count, load_bytes, unpack
from oregrade.readers.instruments.reading import Damaged, Reading, Unusable
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

MAGIC = b"\n\n\xfe\xfe"
MAX_BLOCKS = 1000
# By the code of a block's contents, in order of preference.
QUANTITIES = {
    4: "absorbance",
    12: "reflectance",
    5: "transmittance",
    15: "log reflectance",
    6: "kubelka-munk",
    16: "atr absorbance",
    10: "raman intensity",
    11: "emission",
    17: "photoacoustic signal",
    1: "single beam",
}
AXIS_UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
REFERENCE, SERIES, COMPACT = 2, 2, 4
PARAMETERS_BIT = 1 << 4
TYPE_BITS = (1 << 22) - 1


class Block(NamedTuple):
    code: int  # bits, lowest first: part 2, beam 2, parameters 6, contents 7, derivative 2, form 3
    words: int
    start: int

    def bits(self, lowest: int, count: int) -> int:
        return self.code >> lowest & ((1 << count) - 1)

    @property
    def contents(self) -> int:
        return self.bits(10, 5)  # the two bits above these number the detector

    @property
    def derivative(self) -> int:
        return self.bits(17, 2)

    @property
    def form(self) -> int:
        return self.bits(19, 3)

    @property
    def is_spectrum(self) -> bool:
        is_data = self.bits(4, 6) == 0 and self.contents in QUANTITIES
        return is_data and self.bits(2, 2) != REFERENCE and self.form in (0, SERIES, COMPACT)


def read(path: Path, options: ReadOptions) -> list[Reading]:
    data = load_bytes(path)
    blocks = _directory(data)
    spectra = [block for block in blocks if block.is_spectrum]
    if not spectra:
        raise Unusable("it holds no spectrum of a sample. Compute one in OPUS and save it.")
    # OPUS appends a spectrum that it has processed, so the last is the current one.
    preference = list(QUANTITIES)
    block = min(spectra, key=lambda b: (preference.index(b.contents), b.derivative, -b.start))
    if block.form == SERIES:
        raise Unusable("it holds a series of spectra. Extract them into single files in OPUS.")
    parameters, values = _with_parameters(block, blocks, data)
    axis = np.linspace(parameters["FXV"], parameters["LXV"], len(values))
    stated = str(parameters.get("DXU", "WN"))
    axis, unit = in_unit(axis, AXIS_UNITS.get(stated, stated), options.axis_unit)
    quantity = QUANTITIES[block.contents] + (" derivative" if block.derivative else "")
    reading = Reading(axis, unit, values, quantity)
    if sum(other.contents == block.contents for other in spectra) > 1:
        reading.notes.append(f"Of several {quantity} spectra in the file, the latest is read.")
    # Dots, because OPUS never puts the month first.
    reading.time = f"{str(parameters.get('DAT')).replace('/', '.')} {parameters.get('TIM')}"
    return [reading]


def _directory(data: bytes) -> list[Block]:
    if not data.startswith(MAGIC):
        raise Damaged("it does not begin as such files do")
    start, room = unpack("2I", data, 12)
    blocks = []
    for place in range(min(room, MAX_BLOCKS)):
        block = Block(*unpack("3I", data, start + 12 * place))
        if not block.start:
            break
        unpack(f"{4 * block.words}x", data, block.start)  # every block must be there whole
        blocks.append(block)
    return blocks


def _with_parameters(block: Block, blocks: list[Block], data: bytes) -> tuple[dict, Floats]:
    """The block's parameters and values. Of several candidates, the stated extremes decide."""
    wanted = block.code | PARAMETERS_BIT
    candidates = [other for other in blocks if (other.code ^ wanted) & TYPE_BITS == 0]
    candidates.sort(key=lambda other: (other.code != wanted, -other.start))
    for candidate in candidates[:20]:
        parameters = _parameters(candidate, data)
        count = channel_count(parameters["NPT"])
        if count > block.words:
            continue
        skipped = block.words - count if block.form == COMPACT else 0
        dtype = "<i4" if parameters.get("DPF") == 2 else "<f4"
        values = array(dtype, count, data, block.start + 4 * skipped) * parameters["CSF"]
        extremes = parameters["MNY"], parameters["MXY"]
        if len(candidates) == 1 or np.allclose((values.min(), values.max()), extremes, 1e-6, 0):
            return parameters, values
    raise Damaged("its spectrum has no parameters that fit it")


def _parameters(block: Block, data: bytes) -> dict[str, Any]:
    found: dict[str, Any] = {"CSF": 1.0, "MNY": np.nan, "MXY": np.nan}
    place, stop = block.start, block.start + 4 * min(block.words, 10_000)
    while place + 8 <= stop and data[place : place + 3] != b"END":
        name, kind, half_words = unpack("3sxHH", data, place)
        (value,) = unpack({0: "i", 1: "d"}.get(kind, f"{2 * half_words}s"), data, place + 8)
        is_text = isinstance(value, bytes)
        found[name.decode("latin-1")] = (
            value.split(b"\0")[0].decode("latin-1") if is_text else value
        )
        place += 8 + 2 * half_words
    for name in ("NPT", "FXV", "LXV", "CSF", "MNY", "MXY"):
        if not isinstance(found.get(name), int | float):
            raise Damaged(f"its spectrum has no {name} parameter")
    return found
