"""A sorting rule, ready to accept or reject rocks."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
import polars as pl
from numpy.typing import NDArray

from oregrade.readers import ReadOptions
from oregrade.runtime import archive
from oregrade.runtime.plain_threshold import threshold_text
from oregrade.runtime.predictor import STATUSES, Predictor
from oregrade.runtime.rock_features import feature_names, rock_features
from oregrade.runtime.rule_manifest import RuleManifest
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


class Rule(Predictor):
    """Made by `oregrade.sort`, and opened by `oregrade.load`."""

    schema = RuleManifest
    manifest: RuleManifest

    def __init__(self, manifest: RuleManifest, parts: Mapping[str, bytes]) -> None:
        super().__init__(manifest, parts, (CHUNK, CHUNK * MOST_VALUES))
        self.features = feature_names(manifest.inputs, manifest.categories)
        self._ranges = np.array([(spec.lowest, spec.highest) for spec in manifest.inputs]).T
        self._blank_fills = np.array([spec.blank_fill for spec in manifest.inputs], dtype=float)
        self._indicators = {
            category.name: dict(zip(category.levels, np.eye(len(category.levels)), strict=True))
            for category in manifest.categories
        }

    def without_data(self) -> Self:
        """A copy to share: no rock's id, mass or assay, and no readings but those in the graph."""
        outcome = self.manifest.outcome.model_copy(update={"richest_rock": None})
        manifest = self.manifest.model_copy(update={"notes": [], "outcome": outcome})
        return type(self)(manifest, {archive.GRAPH: self.graph})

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

    def _columns(self, samples: Samples) -> dict[str, Any]:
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
        return {
            "score": pl.Series(np.where(invalid, np.nan, found.score), nan_to_null=True),
            # Processing a barren rock costs little beside throwing a rich one away.
            "accept": np.where(invalid, 1, found.accept).astype(np.int64),
            "status": pl.Series(STATUSES).gather(status),
            "reason": pl.Series(np.where(invalid, faults, doubts).tolist(), dtype=pl.String),
        }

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

    def read_options(self, options: ReadOptions) -> ReadOptions:
        text = (*options.text, *filter(None, [self.manifest.id_column]), *self._indicators)
        return replace(options, text=text, numbers=(*options.numbers, *self.inputs))

    def _measurements(self) -> list[str]:
        return [*self.inputs, *self._indicators, *(grade.name for grade in self.manifest.grades)]

    def _as_onnx(self) -> bytes:
        """The graph, with what a sorter's programmer needs to prepare its features."""
        model = onnx.ModelProto.FromString(self.graph)
        fills = {spec.name: spec.blank_fill for spec in self.manifest.inputs}
        about = {"features": self.features, "blank_fills": fills}
        onnx.helper.set_model_props(model, {key: json.dumps(text) for key, text in about.items()})
        return model.SerializeToString()

    def _as_text(self) -> str:
        return threshold_text(self.manifest, lambda rocks: self.run(rocks).accept > 0)

    def _shapes(self) -> tuple[int, dict[str, int]]:
        counts = (1, 1, 1, len(self.manifest.grades))
        return len(self.features), dict(zip(RULE_OUTPUTS, counts, strict=True))
