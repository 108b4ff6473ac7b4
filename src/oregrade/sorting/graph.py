"""A rule's ONNX graph, from features to grades, score, decision and distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import onnx
from onnx import numpy_helper

from oregrade.calibration.domain import Box, Domain
from oregrade.errors import InputError
from oregrade.models.expected_grade import MODELS, ExpectedGrade
from oregrade.models.forest import declare_trees
from oregrade.models.graph import Graph, Tensor
from oregrade.runtime.rule import RULE_OUTPUTS, Rule
from oregrade.samples import Floats, Indices
from oregrade.sorting.aim import Aim
from oregrade.sorting.rocks import Rocks
from oregrade.sorting.trial import splits

DOMAIN_ROCKS = 5000
PROBE_ROCKS = 200
TOLERANCE = 1e-6  # of an output's size
TERMS = ("weights", "offset", "threshold")  # the only constants that prices set


@dataclass(frozen=True)
class Sorter:
    """What was fitted, which the graph has to agree with."""

    models: Sequence[ExpectedGrade]
    name: str
    inputs: int  # the features that are responses, and so have a domain
    width: int
    domain: Domain
    box: Box

    @classmethod
    def of(
        cls, rocks: Rocks, models: Sequence[ExpectedGrade], name: str, folds: Indices, seed: int
    ) -> Self:
        responses, usable = rocks.responses, rocks.responses.usable
        count = len(responses.inputs)
        X = responses.features[usable, :count]
        box = Box.fit(X, rocks.assays.values[usable, 0])
        some = np.random.default_rng(seed).permutation(len(X))[:DOMAIN_ROCKS]
        X, folds = X[some], folds[usable][some]
        distances = [Domain.fit(X[rest], seed)(X[folds == fold]) for fold, rest in splits(folds)]
        domain = Domain.fit(X, seed).limited_by(np.concatenate(distances))
        return cls(models, name, count, responses.features.shape[1], domain, box)

    def to_graph(self) -> bytes:
        """With its terms still to be set."""
        graph = Graph(self.width)
        x = graph.features
        first, *rest = (model.to_graph(x, self.name) for model in self.models)
        grades = first.op("Concat", *rest, axis=1) if rest else first
        weights, offset, threshold = (Tensor(graph, name) for name in TERMS)
        graph.constants += [numpy_helper.from_array(np.zeros(0), name) for name in TERMS]
        score = grades.op("Gemm", weights, offset)
        accept = ((score - threshold).op("Sign") + 1).op("Min", 1)
        sensed = x if self.inputs == self.width else x.columns(np.arange(self.inputs))
        distance = self.domain.to_graph(sensed).op("Max", self.box.to_graph(sensed, first))
        outputs = (score, accept, distance, grades)
        return declare_trees(graph.serialise(dict(zip(RULE_OUTPUTS, outputs, strict=True))))

    def check(self, rule: Rule, aim: Aim, features: Floats) -> None:
        """A graph restates its model, so no rule is made until the two are seen to agree."""
        probe = features[:: len(features) // PROBE_ROCKS + 1]
        probe = np.vstack([probe, (probe + probe[::-1]) / 2])
        grades = np.column_stack(
            [model.members(probe) @ MODELS[self.name] for model in self.models]
        )
        sensed = probe[:, : self.inputs]
        distance = np.maximum(self.domain(sensed), self.box(sensed, grades[:, 0]))
        found, score = rule.run(probe), aim.score(grades)
        size = np.abs(grades).max(axis=0)
        if not (
            np.all(np.abs(found.grades - grades) <= TOLERANCE * size)
            and np.allclose(found.score, score, TOLERANCE, TOLERANCE * np.abs(aim.weights) @ size)
            and np.allclose(found.distance, distance, TOLERANCE, 10 * TOLERANCE)
            and np.array_equal(found.accept, found.score >= rule.manifest.threshold)
        ):
            raise RuntimeError("The compiled graph disagrees with the fitted model. This is a bug.")


def with_terms(graph: bytes, aim: Aim, threshold: float) -> bytes:
    """The same model, scoring and deciding on other terms."""
    model = onnx.ModelProto.FromString(graph)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    if not constants.keys() >= set(TERMS):
        raise InputError("The rule's graph is damaged: it has no place for prices.")
    values = (aim.weights[:, None], [aim.offset], [threshold])
    for name, value in zip(TERMS, values, strict=True):
        constants[name].CopyFrom(numpy_helper.from_array(np.asarray(value, dtype=float), name))
    return model.SerializeToString()
