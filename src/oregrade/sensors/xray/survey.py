"""A run of frames, measured one at a time against one set of curves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.sensors.xray.density import STARVED, Curves, fit_curves
from oregrade.sensors.xray.features import features, sizes
from oregrade.sensors.xray.frame import MIN_AREA, Frame, Levels, scan
from oregrade.sensors.xray.pairs import Pair, find_pairs

PREFIX = "xrt_"
LEAST_RATIO = 1.01  # every material absorbs more at low energy than at high
LEAST_REFERENCE = 1000  # pixels
MOST_BEYOND = 0.1  # the share of pixels that may be thicker than the curves without a note

Sources = Sequence[str | Path]  # at low energy, then at high


@dataclass(frozen=True)
class Measured:
    pair: Pair
    frame: Frame
    rocks: pl.DataFrame


class Survey:
    """Iterate over it for each frame's rocks, numbered through the whole run.

    Without `reference` or `curves` the frames are read twice: first to fit the curves.
    """

    def __init__(
        self,
        low: str | Path,
        high: str | Path,
        *,
        reference: Sources | None = None,
        curves: str | Path | None = None,
        flat: Sources | None = None,
        dark: Sources | None = None,
        min_area: int | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        if reference and curves:
            raise InputError("Give a reference to fit curves to, or saved curves, but not both.")
        if min_area is not None and min_area < 1:
            raise InputError(f"The least area is {min_area}, but must be 1 pixel or more.")
        self.pairs = _pairs((low, high))
        self.notes: set[str] = set()
        self._reference, flats, darks = _pairs(reference), _pairs(flat), _pairs(dark)
        every = self.pairs + self._reference + flats + darks
        self.files = [file for pair in every for file in (pair.low, pair.high)]
        self._saved = Curves.load(Path(curves)) if curves else None
        self._flat, self._dark = _levels(flats), _levels(darks)
        self._min_area = min_area or MIN_AREA
        self._progress, self._scans = progress, 0
        self._last: tuple[Pair, Frame] | None = None

    @cached_property
    def curves(self) -> Curves:
        if self._saved:
            return self._saved
        pairs = self._reference or self.pairs
        pixels = ((frame.low, frame.high) for frame in map(self._scan, pairs))
        curves = fit_curves(pixels, "reference" if self._reference else "all rocks")
        place = pairs[0].low if len(pairs) == 1 else pairs[0].low.parent
        if curves is None:
            raise InputError(
                f"No rocks that let X-rays through were found in {place}. Rocks must be darker "
                f"than the belt, and cover {self._min_area} pixels or more."
            )
        if self._reference and curves.pixels < LEAST_REFERENCE:
            raise InputError(
                f"The reference in {place} covers {curves.pixels} pixels, and curves need "
                f"{LEAST_REFERENCE:,}. Scan more pieces of it."
            )
        return curves

    def __iter__(self) -> Iterator[Measured]:
        code, table = self.curves.code, self.curves.table()
        numbered = pixels = beyond = 0
        for pair in self.pairs:
            frame = self._scan(pair)
            plain, banded = features(frame.runs, frame.low, frame.high, table)
            count = frame.runs.count
            columns = {
                "sample": np.arange(numbered, numbered + count) + 1,
                "frame": pl.repeat(pair.low.stem, count, dtype=pl.String, eager=True),
                "curves": pl.repeat(code, count, dtype=pl.String, eager=True),
                "cut": frame.cut.astype(np.int8),
                "touching": frame.touching.astype(np.int8),
                **sizes(frame.runs),
                **{PREFIX + name: values.round(5) for name, values in plain.items()},
                # With the code in their names, a rule refuses features from other curves.
                **{f"{PREFIX}{name}_{code}": values.round(5) for name, values in banded.items()},
            }
            yield Measured(pair, frame, pl.DataFrame(columns, nan_to_null=True))
            numbered += count
            pixels += len(frame.low)
            beyond += int(np.sum((frame.high > self.curves.high[-1]) & (frame.low < STARVED)))
        if beyond > MOST_BEYOND * pixels and (self._saved or self._reference):
            self.notes.add(
                f"{beyond / pixels:.0%} of rock pixels are thicker than what the curves were "
                "fitted to, so their bands are extrapolated. Use a reference with thicker pieces."
            )

    def _scan(self, pair: Pair) -> Frame:
        self._scans += 1
        fitting = [] if self._saved else self._reference or self.pairs
        self._progress(self._scans, len(fitting) + len(self.pairs))
        if self._last is None or self._last[0] != pair:
            self._last = pair, self._read(pair)
        return self._last[1]

    def _read(self, pair: Pair) -> Frame:
        low, high = pair.read()
        for name, (levels, _) in {"flat": self._flat, "dark": self._dark}.items():
            if levels is not None and len(levels) != low.shape[1]:
                raise InputError(
                    f"The {name} images are {len(levels)} pixels wide, and {pair.low} is "
                    f"{low.shape[1]}. Give images from one detector, cropped alike."
                )
        try:
            frame = scan(low, high, self._flat, self._dark, self._min_area)
        except InputError as error:
            raise InputError(f"In {pair.low} and {pair.high}, {error}") from error
        if np.array_equal(low, high) and frame.runs.count:
            raise InputError(f"{pair.low} and {pair.high} are the same image. Give both energies.")
        lit = frame.low < STARVED
        if frame.low[lit].sum() * LEAST_RATIO < frame.high[lit].sum():
            raise InputError(
                f"Rocks absorb less in {pair.low} than in {pair.high}, so the two look swapped. "
                "Give the low-energy image first."
            )
        if frame.offset is None:
            self.notes.add(
                f"{pair.low} has too little rock to align its two images on. "
                "Its ratios and band shares may be wrong."
            )
        if frame.saturated:
            self.notes.add(
                "The empty belt is at the detector's full scale. Unless the images were scaled "
                "that way, every attenuation is too low: shorten the exposure."
            )
        return frame


def _pairs(sources: Sources | None) -> list[Pair]:
    if sources is None:
        return []
    if isinstance(sources, str | Path) or len(sources) != 2:
        raise InputError(f"{sources} is not a pair. Give the low-energy path, then the high.")
    return find_pairs(Path(sources[0]), Path(sources[1]))


def _levels(pairs: list[Pair]) -> Levels:
    """Each column's mean count, in flat or dark images of any length."""
    if not pairs:
        return None, None
    means = [[image.mean(axis=0) for image in pair.read()] for pair in pairs]
    if len({len(low) for low, _ in means}) > 1:
        raise InputError(f"The images in {pairs[0].low.parent} differ in width. Keep one size.")
    low, high = np.mean(means, axis=0)
    return low, high
