"""Spectrometer and XRF files, singly or by the folder, to `Samples`."""

from oregrade.readers.instruments.folder import read_instruments
from oregrade.readers.instruments.formats import is_instrument_file

__all__ = ["is_instrument_file", "read_instruments"]
