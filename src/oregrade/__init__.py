"""Calibrate ore sensors against laboratory assays."""

from oregrade.api import calibrate, load, read, replay, report, sort, transfer, validate, xrt
from oregrade.errors import InputError

__all__ = [
    "InputError",
    "calibrate",
    "load",
    "read",
    "replay",
    "report",
    "sort",
    "transfer",
    "validate",
    "xrt",
]
