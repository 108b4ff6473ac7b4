"""A sorting rule, ready to accept or reject rocks."""

import io
import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
import polars as pl
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers import ReadOptions, read, read_batches
from oregrade.runtime import archive
from oregrade.runtime.naming import naming_column, row_names
from oregrade.runtime.plain_threshold import threshold_text
from oregrade.runtime.rock_features import feature_names, rock_features
from oregrade.runtime.rule_manifest import RuleManifest
from oregrade.runtime.session import GraphError, open_session
from oregrade.samples import Floats, Samples

RULE_OUTPUTS = ["score", "accept", "distance", "grades"]
CHUNK = 512  # rocks a run: each tree is walked for all of them while it is in the cache
MOST_VALUES = 50_000  # that a graph may compute for one rock; the widest rule needs half
UNLIKE = "unlike the test campaign's rocks"


class Decisions(NamedTuple):
    score: Floats
    accept: Floats  # 0 or 1
    distance: Floats  # under 1 among rocks like those that were tested
    grades: Floats  # expected, as (rocks, grades)


class Rule:
    """Made by `oregrade.sort`, and opened by `oregrade.load`."""

    def __init__(self, manifest: RuleManifest, parts: Mapping[str, bytes]) -> None:
        self.manifest = manifest
        self.parts = parts
        self.inputs = [spec.name for spec in manifest.inputs]
        self.features = feature_names(manifest.inputs, manifest.categories)
        self._session = open_session(self.graph, (CHUNK, CHUNK * MOST_VALUES))
        self._ranges = np.array([(spec.lowest, spec.highest) for spec in manifest.inputs]).T
        self._blank_fills = np.array([spec.blank_fill for spec in manifest.inputs], dtype=float)
        self._indicators = {
            category.name: dict(zip(category.levels, np.eye(len(category.levels)), strict=True))
            for category in manifest.categories
        }

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            rule = cls(*archive.read_archive(Path(path), RuleManifest))
            rule._check_shapes()
        except GraphError as error:
            raise archive.damaged(Path(path), error) from error
        return rule

    def save(self, path: str | Path) -> None:
        archive.write_archive(Path(path), self.manifest, self.parts)

    def export(self, path: str | Path) -> None:
        """By the name's ending: the graph (.onnx), one input's threshold (.txt) or a copy."""
        path, ending = Path(path), Path(path).suffix.lower()
        if ending == ".ogc":
            return self.save(path)
        if ending not in (".onnx", ".txt"):
            raise InputError(f"Cannot export to {path}. End its name in .onnx, .txt or .ogc.")
        content = self._annotated() if ending == ".onnx" else self._as_threshold()
        with atomic(path) as temporary:
            temporary.write_bytes(content)

    @property
    def graph(self) -> bytes:
        """The ONNX model, from `features` to `score`, `accept`, `distance` and `grades`."""
        return self.parts[archive.GRAPH]

    @property
    def held_out(self) -> pl.DataFrame | None:
        """The test rocks' assays beside their held-out predictions, unless the data was dropped."""
        if archive.HELD_OUT not in self.parts:
            return None
        try:
            return pl.read_parquet(io.BytesIO(self.parts[archive.HELD_OUT]))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The rule's {archive.HELD_OUT} is damaged: {error}") from error

    def without_data(self) -> Self:
        """A copy to share: no rock's id, mass or assay, and no readings but those in the graph."""
        outcome = self.manifest.outcome.model_copy(update={"richest_rock": None})
        manifest = self.manifest.model_copy(update={"notes": [], "outcome": outcome})
        return type(self)(manifest, {archive.GRAPH: self.graph})

    def predict(self, rocks: Any, **read_options: Any) -> pl.DataFrame:
        """One row for each rock: its id, `score`, `accept` (0 or 1), `status` and `reason`.

        `rocks` is a path, a pandas or polars frame, or a mapping of input to values.
        """
        samples = read(rocks, self._read_options(ReadOptions(**read_options)))
        return self._frame(samples, self._id_column(samples))

    def predict_batches(
        self, rocks: Any, options: ReadOptions, note: Callable[[str], None]
    ) -> Iterator[pl.DataFrame]:
        """The rows of `predict` in batches, for a file of any length. `note` hears the reader."""
        told: list[str] = []
        for index, samples in enumerate(read_batches(rocks, self._read_options(options))):
            if index == 0:
                id_column = self._id_column(samples)
            for text in (text for text in samples.notes if text not in told):
                told.append(text)
                note(f"Note: {text}")
            yield self._frame(samples, id_column)

    def predict_one(self, rock: Mapping[str, Any]) -> dict[str, Any]:
        """`predict` for one rock, given as input to value, without the cost of a table."""
        try:
            values = np.array([rock[name] for name in self.inputs], dtype=float)
            levels = [known[rock[name]] for name, known in self._indicators.items()]
        except (KeyError, TypeError, ValueError):
            return self._by_table(rock)
        blank = np.isnan(values)
        if np.count_nonzero(values) == np.count_nonzero(blank):
            return self._by_table(rock)
        features = np.concatenate([np.where(blank, self._blank_fills, values), *levels])[None]
        found = self._session.run(RULE_OUTPUTS[:3], {"features": features})
        score, accept, distance = (output.item() for output in found)
        if not math.isfinite(score + distance + sum(features.tolist()[0])):
            return self._by_table(rock)
        reason = self._strangeness(features)[0] if distance >= 1 else ""
        status = "extrapolated" if reason else "ok"
        return {"score": score, "accept": int(accept), "status": status, "reason": reason}

    def run(self, features: Floats) -> Decisions:
        """The graph's outputs for prepared features."""
        outputs = np.empty((len(features), 3 + len(self.manifest.grades)))
        for start in range(0, len(features), CHUNK):
            feed = {"features": np.ascontiguousarray(features[start : start + CHUNK])}
            outputs[start : start + CHUNK] = np.hstack(self._session.run(RULE_OUTPUTS, feed))
        return Decisions(outputs[:, 0], outputs[:, 1], outputs[:, 2], outputs[:, 3:])

    def _by_table(self, rock: Mapping[str, Any]) -> dict[str, Any]:
        frame = self.predict({name: [value] for name, value in rock.items()})
        return frame.select("score", "accept", "status", "reason").row(0, named=True)

    def _frame(self, samples: Samples, id_column: str | None) -> pl.DataFrame:
        manifest = self.manifest
        prepared = rock_features(
            samples, manifest.inputs, manifest.categories, manifest.silence_is_usual
        )
        faults, doubts = prepared.faults, prepared.doubts
        found = self.run(np.nan_to_num(prepared.features))
        overflowed = (faults == "") & ~np.isfinite(found.score + found.distance)
        faults[overflowed] = "the inputs are too far from the test campaign's to give a number"
        invalid, outside = faults != "", (found.distance >= 1) & (doubts == "")
        doubts[outside] = self._strangeness(prepared.features[outside])
        status = np.where(invalid, 2, doubts != "")
        columns = {
            "score": pl.Series(np.where(invalid, np.nan, found.score), nan_to_null=True),
            # Processing a barren rock costs little beside throwing a rich one away.
            "accept": np.where(invalid, 1, found.accept).astype(np.int64),
            "status": pl.Series(["ok", "extrapolated", "invalid"]).gather(status),
            "reason": pl.Series(np.where(invalid, faults, doubts).tolist(), dtype=pl.String),
        }
        ids = row_names(samples, id_column)
        return pl.DataFrame({"id" if ids.name in columns else ids.name: ids, **columns})

    def _strangeness(self, features: Floats) -> NDArray[np.object_]:
        """Name the input that is furthest beyond its tested range, if any is."""
        values, (lowest, highest) = features[:, : len(self.inputs)], self._ranges
        excess = np.maximum(lowest - values, values - highest) / (highest - lowest + 1e-100)
        reasons = np.full(
            len(values), f"{UNLIKE}: the inputs do not usually occur together", object
        )
        for row in np.flatnonzero(excess.max(axis=1) > 0):
            spec = self.manifest.inputs[excess[row].argmax()]
            span = f"{spec.lowest:.4g} to {spec.highest:.4g}"
            reasons[row] = f"{UNLIKE}: {spec.name} is outside its range of {span}"
        return reasons

    def _read_options(self, options: ReadOptions) -> ReadOptions:
        text = (*options.text, *filter(None, [self.manifest.id_column]), *self._indicators)
        return replace(options, text=text, numbers=(*options.numbers, *self.inputs))

    def _id_column(self, samples: Samples) -> str | None:
        known = self.manifest.id_column and samples.find(self.manifest.id_column)
        names = [*self.inputs, *self._indicators, *(grade.name for grade in self.manifest.grades)]
        measured = [column.name for name in names if (column := samples.find(name))]
        return samples.id_column or (known.name if known else naming_column(samples, measured))

    def _annotated(self) -> bytes:
        """The graph, with what a sorter's programmer needs to prepare its features."""
        model = onnx.ModelProto.FromString(self.graph)
        fills = {spec.name: spec.blank_fill for spec in self.manifest.inputs}
        about = {"features": self.features, "blank_fills": fills}
        onnx.helper.set_model_props(model, {key: json.dumps(text) for key, text in about.items()})
        return model.SerializeToString()

    def _as_threshold(self) -> bytes:
        return threshold_text(self.manifest, lambda rocks: self.run(rocks).accept > 0).encode()

    def _check_shapes(self) -> None:
        try:
            found = self._session.run(RULE_OUTPUTS, {"features": np.ones((2, len(self.features)))})
        except Exception as error:  # onnxruntime's errors share no base class
            raise GraphError("its graph does not take the manifest's inputs") from error
        if [output.shape for output in found] != [(2, 1)] * 3 + [(2, len(self.manifest.grades))]:
            raise GraphError("its graph does not give a score and a decision")
