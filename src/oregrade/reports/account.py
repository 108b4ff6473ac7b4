"""What a report tells: a calibration's own validation, or a later check of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import polars as pl

from oregrade.calibration.findings import (
    Band,
    ClassTally,
    class_tallies,
    grade_bands,
    neighbours_agree,
    suspect_assays,
)
from oregrade.calibration.relative_errors import RelativeErrors
from oregrade.errors import listing
from oregrade.runtime.calibration import Calibration
from oregrade.runtime.manifest import Manifest, Target

if TYPE_CHECKING:
    from oregrade.calibration.validate import Check


@dataclass(frozen=True)
class TargetAccount:
    target: Target
    held_out: pl.DataFrame | None  # None for a calibration shared without its data
    suspects: list[dict[str, object]]
    bands: list[Band]
    classes: list[ClassTally]
    neighbours_agree: bool = False
    relative: RelativeErrors | None = None  # for photographs

    @classmethod
    def of(cls, target: Target, held_out: pl.DataFrame | None) -> Self:
        if held_out is None:
            return cls(target, None, [], [], [])
        rows = held_out.filter(target=target.name)
        classes = class_tallies(rows, target.classes) if target.classes else []
        relative = RelativeErrors.of(rows) if "thumbnail" in rows else None
        return cls(
            target,
            rows,
            suspect_assays(rows).to_dicts(),
            grade_bands(rows),
            classes,
            neighbours_agree(rows),
            relative,
        )


@dataclass(frozen=True)
class Account:
    manifest: Manifest
    sources: list[str]
    targets: list[TargetAccount]
    notes: list[str]
    statuses: dict[str, int] | None = None  # of the new readings, in a check
    calibration: Calibration | None = None  # in its own report

    @classmethod
    def of(cls, result: "Calibration | Check") -> Self:
        held_out = result.held_out
        if isinstance(result, Calibration):
            manifest = result.manifest
            targets = [TargetAccount.of(target, held_out) for target in manifest.targets]
            return cls(manifest, manifest.sources, targets, manifest.notes, calibration=result)
        targets = [TargetAccount.of(target, held_out) for target in result.targets]
        manifest = result.calibration.manifest
        return cls(manifest, result.sources, targets, result.notes, result.statuses)

    @property
    def is_check(self) -> bool:
        return self.statuses is not None

    @property
    def inputs_in_words(self) -> str:
        if spectrum := self.manifest.spectrum:
            axis, unit = spectrum.axis, f" {spectrum.unit}" if spectrum.unit else ""
            return f"{len(axis):,} channels, from {axis[0]:g} to {axis[-1]:g}{unit}"
        if pictures := self.manifest.pictures:
            region, white = pictures.preparation.region, pictures.preparation.white
            reference = f"against the white at {white}" if white else "with no white reference"
            return f"the colour at {region} of each picture, {reference}"
        names = [spec.name for spec in self.manifest.inputs]
        kind = "net lines from the spectra" if self.manifest.net_lines else "in all"
        return f"{listing(names, 100)} ({len(names)} {kind})"

    def promised(self, target: Target) -> Target:
        """The target as it was calibrated."""
        return next(t for t in self.manifest.targets if t.name == target.name)
