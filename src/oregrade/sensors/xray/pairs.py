"""Which low-energy file goes with which high-energy file."""

import re
from dataclasses import dataclass
from pathlib import Path

from oregrade.errors import InputError, listing
from oregrade.readers.limits import check_size
from oregrade.readers.pictures import pictures_in, read_counts
from oregrade.sensors.xray import Counts

WORDS = {"low": "low|lo|le|l", "high": "high|hi|he|h"}
ENERGY = {
    energy: re.compile(rf"[-_. ]?(?<![a-z])(?:{words})(?![a-z])", re.IGNORECASE)
    for energy, words in WORDS.items()
}


@dataclass(frozen=True)
class Pair:
    low: Path
    high: Path

    def read(self) -> tuple[Counts, Counts]:
        low, high = read_counts(self.low), read_counts(self.high)
        if low.shape != high.shape:
            raise InputError(
                f"The images are of different sizes: {self.low} is {low.shape[1]} x "
                f"{low.shape[0]} pixels and {self.high} is {high.shape[1]} x {high.shape[0]}. "
                "Give the two energies of one frame, cropped alike."
            )
        return low, high


def find_pairs(low: Path, high: Path) -> list[Pair]:
    """Two files, or the files of two folders matched by name, with frame 2 before frame 10.

    Names may differ by a word for the energy, which also lets one folder hold both.
    """
    check_size(low)
    check_size(high)
    if low.is_dir() != high.is_dir():
        raise InputError(f"Of {low} and {high}, one is a folder. Give two files or two folders.")
    if not low.is_dir():
        return [Pair(low, high)]
    low_files, high_files = sorted(pictures_in(low)), sorted(pictures_in(high))
    if low.samefile(high):
        low_files = [file for file in low_files if ENERGY["low"].search(file.stem)]
        high_files = [file for file in high_files if ENERGY["high"].search(file.stem)]
    alike = {file.stem for file in low_files} == {file.stem for file in high_files}
    lows, highs = _by_frame(low_files, alike), _by_frame(high_files, alike)
    alone = [str((lows | highs)[frame]) for frame in lows.keys() ^ highs.keys()]
    if alone or not lows:
        raise InputError(
            f"No image of the other energy pairs with {listing(sorted(alone)) or low}. Give both "
            "images of a frame the same name, or names such as 7_low.tif and 7_high.tif."
        )
    return [Pair(lows[frame], highs[frame]) for frame in sorted(lows, key=_in_counting_order)]


def _by_frame(found: list[Path], whole_names: bool) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in found:
        frame = file.stem.casefold()
        if not whole_names:
            frame = ENERGY["low"].sub("", ENERGY["high"].sub("", frame))
        if files.setdefault(frame, file) != file:
            raise InputError(
                f"{files[frame]} and {file.name} both stand for one frame. "
                "Rename one, or move it out of the folder."
            )
    return files


def _in_counting_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
