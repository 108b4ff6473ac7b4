"""Bruker handheld .pdz, versions 24 and 25, through pdz-tool: one spectrum for each phase."""

from pathlib import Path
from typing import Any

import numpy as np
from pdz_tool import PDZTool

from oregrade.readers.instruments.parsing import load_bytes, unpack
from oregrade.readers.instruments.reading import Damaged, Reading
from oregrade.readers.options import ReadOptions

VERSION_24, VERSION_25 = b"\x01\x01", b"\x19\x00"
SUMMARY, SPECTRUM, SPECTRUM_24 = 2, 3, 1
MAX_RECORDS = 100_000
FACTS = {
    "total_live": "live_time",
    "tube_voltage": "tube_voltage",
    "tube_current": "tube_current",
    "live_time": "live_time",  # version 24's names from here on
    "xray_voltage_kv": "tube_voltage",
    "xray_filament_current": "tube_current",
}


def read(path: Path, options: ReadOptions) -> list[Reading]:
    data = load_bytes(path)
    if not data.startswith((VERSION_24, VERSION_25)):
        raise Damaged("it does not begin as version 24 or 25 does")
    if data.startswith(VERSION_25):
        _check_whole(data)
    tool = PDZTool(str(path))

    def records(kind: int) -> list[dict[str, Any]]:
        chosen = (record for record in tool.record_types if record["record_type"] == kind)
        return [tool.parse_record_type(kind, record["bytes"]) for record in chosen]

    if data.startswith(VERSION_24):
        phases = records(SPECTRUM_24)
    else:
        phases = records(SPECTRUM)
        for summary in records(SUMMARY):
            if len(phases) < summary.get("number_of_phases", 0):
                raise Damaged(f"it holds {len(phases)} of its {summary['number_of_phases']} phases")
    if not phases:
        raise Damaged("it holds no spectrum")
    readings = [_reading(phase, place) for place, phase in enumerate(phases, 1)]
    if len(readings) > 1:
        readings[0].notes.append(
            "Each phase is a row of its own. Phases differ in tube voltage or filter, "
            "so they are not replicates."
        )
    return readings


def _check_whole(data: bytes) -> None:
    """pdz-tool stops without a word at a record that is cut short."""
    place = 0
    for _ in range(MAX_RECORDS):
        (size,) = unpack("2xI", data, place)
        unpack(f"{size}x", data, place + 6)
        place += 6 + size
        if place == len(data) or not size:
            return
    raise Damaged(f"it has over {MAX_RECORDS:,} records, which is the limit")


def _reading(phase: dict[str, Any], place: int) -> Reading:
    if not phase.get("spectrum_data"):
        raise Damaged(f"the spectrum of phase {place} is cut short")
    counts = np.array(phase["spectrum_data"], dtype=np.float64)
    if not 0 < phase["ev_per_channel"] < 1000:
        raise Damaged(f"phase {place} has {phase['ev_per_channel']:g} eV a channel")
    axis = (phase.get("channel_start", 0) + phase["ev_per_channel"] * np.arange(len(counts))) / 1000
    # Single precision holds seven digits: 5.372 s, not 5.372000217.
    facts = {name: float(f"{phase[key]:.7g}") for key, name in FACTS.items() if key in phase}
    facts["phase"] = place
    time = phase.get("acquisition_date_time", "")
    return Reading(axis, "keV", counts, "counts", facts=facts, time=time)
