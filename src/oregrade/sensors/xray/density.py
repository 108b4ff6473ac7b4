"""Density models: curves in the plane of low- against high-energy attenuation.

At one high-energy attenuation, heavier atoms absorb more at low energy. DM-60 is the curve that
leaves 60% of a reference's pixels below it at every thickness (Drumond and others).
"""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers.limits import check_size
from oregrade.samples import Floats, Indices
from oregrade.sensors.xray import Singles
from oregrade.sensors.xray.frame import MOST_ATTENUATION

PERCENTS = (50, 60, 70, 80, 90)
STARVED = 4.0  # low-energy attenuation: under 2% of the beam gets through
STEPS = 1024  # in each unit of high-energy attenuation, for looking up a curve
THICKNESS_BINS, RATIO_BINS = 192, 4096
RATIO_RANGE = 8.0  # ratios are counted from its inverse up to it
KNOT_SHARE, KNOT_PIXELS = 0.02, 200  # the least that stands behind one point of a curve
MOST_BYTES = 10**6

Positive = Annotated[float, Field(gt=0, lt=100)]


class Curves(BaseModel):
    """What a curves file holds. Any change to how features are made needs a new `format`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1]
    fitted_to: Literal["reference", "all rocks"]
    pixels: int
    high: list[Positive] = Field(min_length=1)  # attenuation at each point
    ratios: dict[int, list[Positive]]  # by percent: low over high attenuation at each point

    @model_validator(mode="after")
    def _check(self) -> Self:
        if tuple(self.ratios) != PERCENTS:
            raise ValueError(f"the curves must be those of {PERCENTS}")
        if any(len(ratios) != len(self.high) for ratios in self.ratios.values()):
            raise ValueError("the curves differ in length")
        if np.any(np.diff(self.high) <= 0) or np.any(np.diff([*self.ratios.values()], axis=0) < 0):
            raise ValueError("the curves are out of order")
        return self

    @cached_property
    def code(self) -> str:
        """Six letters that differ between any two sets of curves, and never spell a number."""
        digest = hashlib.sha256(self.model_dump_json(include={"format", "high", "ratios"}).encode())
        return "".join("bcdfghjklmnpqrstvwxz"[byte % 20] for byte in digest.digest()[:6])

    def table(self) -> Singles:
        """Each curve's low-energy attenuation, as (curves, steps): see `steps`."""
        high = (np.arange(round(MOST_ATTENUATION * STEPS) + 1) + 0.5) / STEPS
        ratios = np.array([np.interp(high, self.high, curve) for curve in self.ratios.values()])
        beyond = np.maximum(high / self.high[-1], 1) ** self._hardening()
        return (ratios * beyond * high).astype(np.float32)

    def _hardening(self) -> float:
        """The power of thickness by which the ratio goes on falling past the last point."""
        thicker = slice(len(self.high) // 2, None)
        high, ratio = np.log(self.high[thicker]), np.log(self.ratios[50][thicker])
        return float(np.clip(np.polyfit(high, ratio, 1)[0], -0.3, 0)) if len(high) > 2 else 0.0

    def save(self, path: Path) -> None:
        with atomic(path) as temporary:
            temporary.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        check_size(path, MOST_BYTES)
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Name the file.") from error
        except ValidationError as error:
            first = min(error.errors(), key=lambda fault: fault["loc"] != ("format",))
            if first["loc"] == ("format",) and isinstance(first["input"], int):
                raise InputError(
                    f"{path} is in format {first['input']}, which this release does not read. "
                    "Upgrade oregrade, or fit the curves again."
                ) from error
            cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
            raise InputError(
                f"{path} is damaged or is not a curves file: {cause}. "
                "Give the .curves.json file that `oregrade xrt` wrote."
            ) from error


def steps(high: Singles) -> Indices:
    """The column of `Curves.table` for each high-energy attenuation."""
    return (high * STEPS).astype(np.intp)


def fit_curves(
    pixels: Iterable[tuple[Singles, Singles]], fitted_to: Literal["reference", "all rocks"]
) -> Curves | None:
    """Fit to batches of low- and high-energy attenuation, in fixed memory. None if empty."""
    counts = np.zeros((THICKNESS_BINS, RATIO_BINS), np.int64)
    sums = np.zeros(THICKNESS_BINS)
    for low, high in pixels:
        usable = (low < STARVED) & (low > 0) & (high > 0)
        low, high = low[usable], high[usable]
        thickness = _bins(np.sqrt(high / MOST_ATTENUATION), THICKNESS_BINS)
        ratio = _bins((np.log(low / high) / np.log(RATIO_RANGE) + 1) / 2, RATIO_BINS)
        np.add.at(counts.ravel(), thickness * RATIO_BINS + ratio, 1)
        sums += np.bincount(thickness, high, THICKNESS_BINS)
    if not counts.any():
        return None
    starts = _knots(counts.sum(axis=1))
    counts, sums = np.add.reduceat(counts, starts), np.add.reduceat(sums, starts)
    ratios = np.array([_quantiles(row) for row in counts]).T
    return Curves(
        format=1,
        fitted_to=fitted_to,
        pixels=int(counts.sum()),
        high=np.maximum(sums / counts.sum(axis=1), 1e-5).round(5).tolist(),
        ratios=dict(zip(PERCENTS, ratios.round(5).tolist(), strict=True)),
    )


def _bins(fractions: Singles, count: int) -> Indices:
    return np.clip(fractions * count, 0, count - 1).astype(np.intp)


def _knots(pixels: Indices) -> list[int]:
    """Where each group of thickness bins starts, so that every group holds enough pixels."""
    least = max(KNOT_SHARE * pixels.sum(), KNOT_PIXELS)
    before = np.cumsum(pixels) - pixels
    starts = [0]
    for index, passed in enumerate(before):
        if min(passed - before[starts[-1]], pixels.sum() - passed) >= least:
            starts.append(index)
    return starts


def _quantiles(counts: Indices) -> Floats:
    running = np.cumsum(counts)
    wanted = np.array(PERCENTS) / 100 * running[-1]
    inside = np.searchsorted(running, wanted)
    place = inside + 1 - (running[inside] - wanted) / counts[inside]
    return RATIO_RANGE ** (2 * place / RATIO_BINS - 1)
