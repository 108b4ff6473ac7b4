"""What the reader of a format returns, and what it raises."""

from dataclasses import dataclass, field

from oregrade.samples import Floats

FACT_UNITS = {
    "phase": None,
    "detector": None,
    "live_time": "s",
    "tube_voltage": "kV",
    "tube_current": "uA",
    "saturated": None,
}
RAW_SIGNAL = "digital numbers"  # a spectrometer's output before any reference is applied


@dataclass
class Reading:
    """Spectra that share an axis, which may still be descending or step back."""

    axis: Floats
    unit: str | None  # "nm", "cm-1" or "keV"
    values: Floats  # (channels,), or (rows, channels) with a name for each row
    quantity: str | None
    names: list[str] = field(default_factory=list)  # sample ids; the file's stem if none
    facts: dict[str, float] = field(default_factory=dict)  # keyed as in FACT_UNITS
    time: str = ""  # date and clock time, as written
    notes: list[str] = field(default_factory=list)
    damage: str = ""  # why the file gave no values


class Damaged(Exception):
    """The file is not a whole file of its format. The text is the cause, as a clause."""


class Unusable(Exception):
    """The file is whole, but cannot be used. The text is the cause and the remedy."""
