"""Amptek .mca: `<<SECTION>>` blocks of text, with an energy calibration given as points."""

import re
from pathlib import Path

import numpy as np

from oregrade.readers.instruments.labels import in_unit
from oregrade.readers.instruments.parsing import check_count, fields, load_text, number, numbers
from oregrade.readers.instruments.reading import Damaged, Reading, Unusable
from oregrade.readers.options import ReadOptions
from oregrade.samples import Floats

SECTION = re.compile(r"<<([^<>\n]{1,40})>>")
CHANNELS = re.compile(r"MCAC=(\d{1,9});")
HIGHEST_KEV = 1000  # no X-ray spectrum reaches this in keV, and every one does in eV


def read(path: Path, options: ReadOptions) -> list[Reading]:
    text = load_text(path, options)
    parts = SECTION.split(text)
    names = [name.upper() for name in parts[1::2]]
    for name in ("DATA", "END"):
        if names.count(name) != 1:
            raise Damaged(f"it has {names.count(name) or 'no'} <<{name}>> lines")
    sections = dict(zip(names, parts[2::2], strict=True))
    counts = numbers(sections["DATA"])
    if stated := CHANNELS.search(text):
        check_count(len(counts), int(stated[1]))
    header = fields(sections.get("PMCA SPECTRUM", ""), " -")
    calibration = sections.get("CALIBRATION", "")
    energies = _energies(calibration, len(counts))
    label = fields(calibration, " -").get("label")
    guessed = "eV" if energies.max(initial=0) > HIGHEST_KEV else "keV"
    is_stated = (label or "").lower() in ("kev", "ev")
    axis, unit = in_unit(energies, label if is_stated else options.axis_unit or guessed)
    reading = Reading(axis, unit, counts, "counts", time=header.get("start_time", ""))
    reading.facts["live_time"] = number(header.get("live_time"), "LIVE_TIME", np.nan)
    if not (is_stated or options.axis_unit):
        reading.notes.append(f"The energy calibration has no unit, and is taken as {guessed}.")
    return [reading]


def _energies(calibration: str, channels: int) -> Floats:
    """The least-squares line through the (channel, energy) points, at each channel."""
    points = numbers(re.sub(r"(?i)LABEL.*", "", calibration).replace(",", "."))
    if len(points) % 2:
        raise Damaged("a calibration point lacks its energy")
    places, energies = points[::2], points[1::2]
    if len(set(places)) < 2:
        raise Unusable(
            "it has no energy calibration. Calibrate on two known peaks in DPPMCA, and save again."
        )
    offsets = places - places.mean()
    gain = offsets @ energies / (offsets @ offsets)
    if not gain > 0:
        raise Damaged("its calibration's energies do not rise with the channel")
    return energies.mean() + gain * (np.arange(channels) - places.mean())
