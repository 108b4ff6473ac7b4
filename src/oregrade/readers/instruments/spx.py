"""Bruker .spx: XML, with the counts as one comma-separated list."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from oregrade.readers.instruments.parsing import check_count, load_text, number, numbers
from oregrade.readers.instruments.reading import Damaged, Reading
from oregrade.readers.options import ReadOptions

MAX_TAGS = 500_000


def read(path: Path, options: ReadOptions) -> list[Reading]:
    spectrum = _parse(load_text(path, options)).find("ClassInstance[@Type='TRTSpectrum']")
    if spectrum is None:
        raise Damaged("it holds no spectrum")

    def entry(header: str, name: str) -> str | None:
        # Fitted backgrounds lie deeper, with headers of their own.
        place = f"ClassInstance[@Type='TRT{header}Header']/{name}"
        return spectrum.findtext(place) or spectrum.findtext(f"TRTHeaderedClass/{place}")

    def setting(header: str, name: str, default: float | None = None) -> float:
        return number(entry(header, name), name, default)

    counts = numbers(spectrum.findtext("Channels") or "")
    check_count(len(counts), setting("Spectrum", "ChannelCount"))
    offset, gain = setting("Spectrum", "CalibAbs"), setting("Spectrum", "CalibLin")
    if gain <= 0:
        raise Damaged(f"its CalibLin is {gain:g}")
    facts = {
        "live_time": setting("SpectrumHardware", "LifeTime", np.nan) / 1000,
        "tube_voltage": setting("Xrf", "Voltage", np.nan),
        "tube_current": setting("Xrf", "Current", np.nan),
    }
    time = f"{entry('Spectrum', 'Date')} {entry('Spectrum', 'Time')}"
    axis = offset + gain * np.arange(len(counts))
    return [Reading(axis, "keV", counts, "counts", facts=facts, time=time)]


def _parse(text: str) -> ElementTree.Element:
    # Entities need a DOCTYPE, and NULs could hide one as UTF-16, which the parser would detect.
    if "<!DOCTYPE" in text:
        raise Damaged("it has a DOCTYPE, which could declare entities and is refused")
    if "\0" in text:
        raise Damaged("it is not XML text")
    if text.count("<") > MAX_TAGS:
        raise Damaged(f"it has over {MAX_TAGS:,} tags, which is the limit")
    try:
        return ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise Damaged(f"its XML is not whole ({error})") from None
