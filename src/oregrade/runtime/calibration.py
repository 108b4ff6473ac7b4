"""A calibration, ready to grade readings."""

import math
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.readers import ReadOptions, read
from oregrade.runtime import archive
from oregrade.runtime.classes import Classes
from oregrade.runtime.equation import equation_text
from oregrade.runtime.manifest import Manifest
from oregrade.runtime.predictor import STATUSES, Predictor
from oregrade.runtime.reasons import extrapolation_reasons
from oregrade.runtime.sensing import graph_features, measure, usable_blocks
from oregrade.runtime.session import OUTPUTS
from oregrade.samples import Floats, Samples

THREADED_CHUNKS = 16
CHUNK = 128  # rows a run: few enough that the kernels' intermediates stay in the cache
WORK_PER_BYTE = 50  # values that a graph may compute for one reading, for each byte that it has


@dataclass(frozen=True)
class Grades:
    """The first four are (rows, targets), and NaN for an invalid reading."""

    grade: Floats
    low: Floats
    high: Floats
    distance: Floats  # under 1 inside the calibration's domain
    status: NDArray[np.intp]  # an index into STATUSES
    reason: NDArray[np.object_]
    features: Floats  # the inputs or channels


class Calibration(Predictor):
    """Made by `oregrade.calibrate`, and opened by `oregrade.load`."""

    schema = Manifest
    manifest: Manifest

    def __init__(self, manifest: Manifest, parts: Mapping[str, bytes]) -> None:
        work = WORK_PER_BYTE * (len(parts[archive.GRAPH]) + manifest.width)
        super().__init__(manifest, parts, (CHUNK, CHUNK * work))
        self.targets = [target.name for target in manifest.targets]
        has_classes = any(target.classes for target in manifest.targets)
        self._is_plain = not (manifest.transfer or manifest.tile_side or has_classes)
        self._grade_columns = [name + end for end in ("", "_low", "_high") for name in self.targets]

    @property
    def readings(self) -> pl.DataFrame | None:
        """The training readings, unless the data was dropped."""
        return self._table(archive.READINGS)

    def without_data(self) -> Self:
        """A copy to share: no assays, no sample ids, and no readings but those in the graph."""
        settings = self.manifest.settings.model_copy(update={"exclude": ()})
        transfer = self.manifest.transfer and self.manifest.transfer.model_copy(
            update={"notes": []}
        )
        manifest = self.manifest.model_copy(
            update={"notes": [], "settings": settings, "transfer": transfer}
        )
        return type(self)(manifest, {archive.GRAPH: self.graph})

    def predict_one(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        """`predict` for one reading, given as input to value, without the cost of a table."""
        try:
            values = [reading[name] for name in self.inputs]
            ordinary = self._is_plain and math.isfinite(sum(values)) and any(values)
        except (KeyError, TypeError):
            ordinary = False
        if ordinary:
            features = np.array([values], dtype=float)
            grade, low, high, distance = self._session.run(OUTPUTS, {"features": features})
            numbers = [*grade.tolist()[0], *low.tolist()[0], *high.tolist()[0]]
            if max(distance.tolist()[0]) < 1 and math.isfinite(sum(numbers)):
                return dict(zip(self._grade_columns, numbers, strict=True), status="ok", reason="")
        return self._by_table(reading)

    def features(self, readings: Any, **read_options: Any) -> Floats:
        """The input of the exported graph, with NaN for each unusable reading."""
        samples = read(readings, self.read_options(ReadOptions(**read_options)))
        prepared = measure(self.manifest, samples)
        features = np.full((len(samples), self.manifest.width), np.nan)
        for rows, values in usable_blocks(self.manifest, samples, prepared):
            features[rows] = graph_features(self.manifest, values)
        return features

    def grade(self, samples: Samples) -> Grades:
        prepared = measure(self.manifest, samples)
        features, reason = prepared.features, prepared.faults
        usable = reason == ""
        outputs = np.full((len(OUTPUTS), len(samples), len(self.targets)), np.nan)
        for rows, values in usable_blocks(self.manifest, samples, prepared):
            outputs[:, rows] = self.run(values)
        overflowed = usable & ~np.isfinite(outputs).all(axis=(0, 2))
        outputs[:, overflowed] = np.nan
        reason[overflowed] = "the inputs are too far from the calibration's to give a number"
        grade, low, high, distance = outputs
        outside = (distance >= 1).any(axis=1)
        doubted = (reason == "") & (prepared.doubts != "")
        status = np.where(reason != "", 2, outside | doubted)
        reason[outside] = extrapolation_reasons(
            self.manifest, features[outside], grade[outside], distance[outside]
        )
        reason[doubted] = prepared.doubts[doubted]
        return Grades(grade, low, high, distance, status, reason, features)

    def run(self, features: Floats) -> Floats:
        """The graph's outputs for inputs or channels, as (outputs, rows, targets)."""
        outputs = np.empty((len(OUTPUTS), len(features), len(self.targets)))

        def run_chunk(start: int) -> None:
            chunk = np.ascontiguousarray(features[start : start + CHUNK])
            feed = {"features": graph_features(self.manifest, chunk)}
            outputs[:, start : start + CHUNK] = self._session.run(OUTPUTS, feed)

        starts = range(0, len(features), CHUNK)
        if len(starts) < THREADED_CHUNKS:
            list(map(run_chunk, starts))
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(run_chunk, starts))
        return outputs

    def read_options(self, options: ReadOptions) -> ReadOptions:
        """`options`, with what this calibration knows of the columns."""
        ids = (self.manifest.id_column,) if self.manifest.id_column else ()
        numbers = (*options.numbers, *self.inputs)
        unit = options.axis_unit or self.manifest.settings.axis_unit
        if self.manifest.pictures:
            options = replace(options, images=options.images or self.manifest.pictures.column)
        elif options.images:
            raise InputError("--images is for a calibration from photographs, and this is not one.")
        return replace(
            options, text=(*options.text, *ids), numbers=numbers, axis_unit=unit, keep_damaged=True
        )

    def _measurements(self) -> list[str]:
        return self.inputs + self.targets

    def _shapes(self) -> tuple[int, dict[str, int]]:
        return self.manifest.width, dict.fromkeys(OUTPUTS, len(self.targets))

    def _as_text(self) -> str:
        return equation_text(self.manifest)

    def _columns(self, samples: Samples) -> dict[str, pl.Series]:
        grades = self.grade(samples)
        columns = {}
        for index, target in enumerate(self.manifest.targets):
            for end, values in (("", grades.grade), ("_low", grades.low), ("_high", grades.high)):
                columns[target.name + end] = pl.Series(values[:, index], nan_to_null=True)
            if target.classes:
                columns |= _class_columns(target.name, target.classes, grades, index)
        columns["status"] = pl.Series(STATUSES).gather(grades.status)
        columns["reason"] = pl.Series(grades.reason.tolist(), dtype=pl.String)
        return columns


def _class_columns(name: str, classes: Classes, grades: Grades, index: int) -> dict[str, pl.Series]:
    """A class is uncertain if the interval crosses a limit, or the reading is extrapolated."""
    grade, low, high = (classes.index(v[:, index]) for v in (grades.grade, grades.low, grades.high))
    uncertain = (low != high) | (grades.status != STATUSES.index("ok"))
    ungraded = np.flatnonzero(np.isnan(grades.grade[:, index]))
    return {
        f"{name}_class": pl.Series(classes.names).gather(grade).scatter(ungraded, None),
        f"{name}_class_uncertain": pl.Series(uncertain.astype(np.int8)).scatter(ungraded, None),
    }
