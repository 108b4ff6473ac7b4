"""Checking that a graph's tree ensemble is made of trees, so that every walk down it ends."""

import numpy as np
import onnx
from onnx import AttributeProto

DEEPEST = 64
_BY_SPLIT = (
    "nodes_featureids",
    "nodes_truenodeids",
    "nodes_trueleafs",
    "nodes_falsenodeids",
    "nodes_falseleafs",
)
_TYPES = {
    **dict.fromkeys((*_BY_SPLIT, "tree_roots", "leaf_targetids"), AttributeProto.INTS),
    **dict.fromkeys(("nodes_modes", "nodes_splits", "leaf_weights"), AttributeProto.TENSOR),
    "n_targets": AttributeProto.INT,
}


def is_plain_forest(node: onnx.NodeProto) -> bool:
    """Whether every split and leaf is reached exactly once, and all the numbers are inside."""
    fields = {attribute.name: attribute for attribute in node.attribute}
    if len(node.attribute) != len(_TYPES) or {n: a.type for n, a in fields.items()} != _TYPES:
        return False
    for attribute in node.attribute:
        holds = {field.name for field, _ in attribute.ListFields()}
        outside = attribute.t.external_data or attribute.t.data_location
        if outside or holds - {"name", "type", "i", "ints", "t"}:
            return False
    splits, leaves = len(fields["nodes_featureids"].ints), len(fields["leaf_targetids"].ints)
    if (
        any(len(fields[name].ints) != splits for name in _BY_SPLIT)
        or fields["nodes_modes"].t.raw_data != bytes(splits)
        or [list(fields[name].t.dims) for name in ("nodes_modes", "nodes_splits", "leaf_weights")]
        != [[splits], [splits], [leaves]]
        or fields["n_targets"].i != 1
        or any(fields["leaf_targetids"].ints)
    ):
        return False

    features, true, true_leaf, false, false_leaf, roots = (
        np.array(fields[name].ints, dtype=np.int64) for name in (*_BY_SPLIT, "tree_roots")
    )
    children, is_leaf = np.c_[true, false], np.c_[true_leaf, false_leaf] != 0
    if (
        np.any((features < 0) | (features >= 2**31))
        or not np.array_equal(np.sort(np.append(roots, children[~is_leaf])), np.arange(splits))
        or not np.array_equal(np.sort(children[is_leaf]), np.arange(leaves))
    ):
        return False
    level, reached = roots, 0
    for _ in range(DEEPEST):
        reached += len(level)
        level = children[level][~is_leaf[level]]
    return reached == splits
