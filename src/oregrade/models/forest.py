"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) for a nuggety grade."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from oregrade.models.graph import Tensor
from oregrade.samples import Floats

ROWS_A_TREE = 4000
FEATURE_SHARE = 0.7
MOST_FEATURES = 30  # tried at one split
DEEPEST = 40
TREES_DOMAIN, TREES_OPSET, TREES_IR_VERSION = "ai.onnx.ml", 5, 10


@dataclass(frozen=True)
class Forest:
    """Splits follow the root of the grade, so that no nugget draws them all to itself.

    Leaves hold the weighted mean of the grade itself, since that is what is paid for.
    """

    trees: list[Any]
    leaves: list[Floats]  # by node, each tree's part of the mean

    @classmethod
    def fit(cls, X: Floats, y: Floats, weights: Floats, count: int, seed: int) -> Self:
        X32, draws = np.ascontiguousarray(X, dtype=np.float32), np.random.default_rng(seed)
        size = min(len(y), ROWS_A_TREE)
        grower = ExtraTreeRegressor(
            min_samples_leaf=max(3, round(size**0.5 / 4)),
            max_features=min(max(round(FEATURE_SHARE * X.shape[1]), 1), MOST_FEATURES),
            max_depth=DEEPEST,
            random_state=np.random.RandomState(draws.integers(2**32)),
        )
        trees, leaves = [], []
        with config_context(skip_parameter_validation=True):
            for _ in range(count):
                rows = draws.choice(len(y), size, replace=False) if size < len(y) else slice(None)
                part, grade, weight = X32[rows], y[rows], weights[rows]
                tree = grower.fit(part, np.sqrt(grade), weight, check_input=False).tree_
                reached = tree.apply(part)
                metal, mass = np.bincount(reached, weight * grade), np.bincount(reached, weight)
                trees.append(tree)
                leaves.append(metal / np.where(mass > 0, mass, 1) / count)
        return cls(trees, leaves)

    def __call__(self, X: Floats) -> Floats:
        X32, total = np.ascontiguousarray(X, dtype=np.float32), np.zeros(len(X))
        for tree, leaves in zip(self.trees, self.leaves, strict=True):
            total += leaves[tree.apply(X32)]
        return total

    def to_graph(self, x: Tensor) -> Tensor:
        grown = [pair for pair in zip(self.trees, self.leaves, strict=True) if len(pair[1]) > 1]
        unsplit = sum(leaves[0] for leaves in self.leaves if len(leaves) == 1)
        if not grown:
            return x.affine(np.zeros((self.trees[0].n_features, 1)), unsplit)

        def joined(field: str) -> np.ndarray:
            return np.concatenate([getattr(tree, field) for tree, _ in grown])

        sizes = [tree.node_count for tree, _ in grown]
        roots = np.cumsum(sizes) - sizes
        is_leaf = joined("children_left") < 0
        # ONNX numbers the splits and the leaves apart.
        number = np.where(is_leaf, np.cumsum(is_leaf), np.cumsum(~is_leaf)) - 1
        left, right = (
            (joined(side) + np.repeat(roots, sizes))[~is_leaf]
            for side in ("children_left", "children_right")
        )
        values = np.concatenate([leaves for _, leaves in grown])[is_leaf]
        total = x.op(
            "TreeEnsemble",
            domain=TREES_DOMAIN,
            n_targets=1,
            tree_roots=number[roots].tolist(),
            nodes_modes=numpy_helper.from_array(np.zeros(len(left), dtype=np.uint8)),  # x <= split
            nodes_featureids=joined("feature")[~is_leaf].tolist(),
            nodes_splits=numpy_helper.from_array(_in_float64(joined("threshold")[~is_leaf])),
            nodes_truenodeids=number[left].tolist(),
            nodes_trueleafs=is_leaf[left].astype(int).tolist(),
            nodes_falsenodeids=number[right].tolist(),
            nodes_falseleafs=is_leaf[right].astype(int).tolist(),
            leaf_targetids=[0] * len(values),
            leaf_weights=numpy_helper.from_array(values),
        )
        return total + unsplit if unsplit else total


def declare_trees(graph: bytes) -> bytes:
    """The graph, with the operator set of its trees imported if it has any."""
    model = onnx.ModelProto.FromString(graph)
    if any(node.domain == TREES_DOMAIN for node in model.graph.node):
        model.opset_import.append(helper.make_opsetid(TREES_DOMAIN, TREES_OPSET))
        model.ir_version = TREES_IR_VERSION
    return model.SerializeToString()


def _in_float64(splits: Floats) -> Floats:
    """Splits that part float64 values as scikit-learn parts their float32 roundings."""
    nearest = splits.astype(np.float32)
    below = np.where(nearest > splits, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    return (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
