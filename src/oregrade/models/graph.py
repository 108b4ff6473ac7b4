"""Writing float64 ONNX graphs as arithmetic."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

OPSET = 18
IR_VERSION = 9


class Graph:
    """Collects the nodes that arithmetic on `features`, of shape (rows, width), makes."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.features = Tensor(self, "features")
        self.blocks: dict[Hashable, Tensor] = {}

    @classmethod
    def resume(cls, serialised: bytes) -> tuple[Self, list["Tensor"]]:
        """A graph that `serialise` wrote, to be added to, and its outputs."""
        saved = onnx.ModelProto.FromString(serialised).graph
        graph = cls(saved.input[0].type.tensor_type.shape.dim[1].dim_value)
        nodes, count = list(saved.node), len(saved.output)
        graph.nodes, graph.constants = nodes[:-count], list(saved.initializer)
        return graph, [Tensor(graph, node.input[0]) for node in nodes[-count:]]

    def block(self, key: Hashable, width: int) -> "Tensor":
        """More columns of `features`, which the caller of the graph prepares as `key` says."""
        if key not in self.blocks:
            bounds = [integers([value]) for value in (self.width, self.width + width, 1)]
            self.blocks[key] = self.features.op("Slice", *bounds)
            self.width += width
        return self.blocks[key]

    def name_of(self, value: "Operand") -> str:
        """A tensor's name. Anything else becomes a float64 constant, unless an int64 array."""
        if isinstance(value, Tensor):
            return value.name
        is_index = isinstance(value, np.ndarray) and value.dtype == np.int64
        array = np.asarray(value, dtype=np.int64 if is_index else np.float64)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def serialise(self, outputs: Mapping[str, "Tensor"]) -> bytes:
        """The ONNX file that gives `outputs`, each of shape (rows, columns)."""

        def matrix(name: str, columns: int | str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["rows", columns])

        named = [helper.make_node("Identity", [t.name], [name]) for name, t in outputs.items()]
        graph = helper.make_graph(
            self.nodes + named,
            "oregrade",
            [matrix("features", self.width)],
            [matrix(name, "targets") for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return model.SerializeToString()


class Tensor:
    """A value in a graph. It goes on the left of an operator, and arrays on the right."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def op(self, kind: str, *others: "Operand", **attributes: Any) -> "Tensor":
        """The ONNX operator `kind`, with this as its first input."""
        inputs = [self.graph.name_of(value) for value in (self, *others)]
        name = f"t{len(self.graph.nodes)}"
        self.graph.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return Tensor(self.graph, name)

    def columns(self, indices: ArrayLike) -> "Tensor":
        return self.op("Gather", integers(indices), axis=1)

    def affine(self, weights: ArrayLike, offsets: ArrayLike) -> "Tensor":
        """`self @ weights + offsets` in one step."""
        return self.op("Gemm", weights, np.atleast_1d(np.asarray(offsets, dtype=float)))

    def __add__(self, other: "Operand") -> "Tensor":
        return self.op("Add", other)

    def __sub__(self, other: "Operand") -> "Tensor":
        return self.op("Sub", other)

    def __mul__(self, other: "Operand") -> "Tensor":
        return self.op("Mul", other)

    def __truediv__(self, other: "Operand") -> "Tensor":
        return self.op("Div", other)

    def __matmul__(self, other: "Operand") -> "Tensor":
        return self.op("MatMul", other)


Operand = Tensor | ArrayLike


def integers(values: ArrayLike) -> np.ndarray:
    """Indices, axes or a shape, as ONNX wants them."""
    return np.asarray(values, dtype=np.int64)


def to_graph(fitted: Any, x: Tensor) -> Tensor:
    """A fitted step or pipeline applied to `x`. A regressor gives (rows, outputs)."""
    if isinstance(fitted, Pipeline):
        for _, step in fitted.steps:
            x = to_graph(step, x)
        return x
    if isinstance(fitted, MinMaxScaler):
        return x * fitted.scale_ + fitted.min_
    return fitted.to_graph(x)
