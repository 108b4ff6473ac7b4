"""Running a graph that may have come from anyone."""

import math

import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from oregrade.runtime.trees import is_plain_forest

OUTPUTS = ["grade", "low", "high", "distance"]

# Arithmetic only: nothing here loops, holds a subgraph or names a file.
OPERATORS = (
    "Abs Add Concat Div Exp Floor Gather Gemm Identity Log MatMul Max Min Mul Pow ReduceMax "
    "ReduceMin ReduceSum ReduceSumSquare Sigmoid Sign Slice Sqrt Sub "
    # Networks:
    "Cast Conv LayerNormalization MaxPool ReduceMean Relu Reshape Softmax Transpose"
)
_PLAIN_FIELDS = {"name", "type", "i", "ints", "f"}
_PLAIN_ATTRIBUTES = {onnx.AttributeProto.INT, onnx.AttributeProto.INTS, onnx.AttributeProto.FLOAT}


class GraphError(Exception):
    """The graph is damaged, or does more than arithmetic."""


def open_session(graph: bytes, budget: tuple[int, int]) -> onnxruntime.InferenceSession:
    """`budget` is a number of rows, and the most values that a run of them may compute."""
    try:
        model = onnx.ModelProto.FromString(graph)
    except DecodeError as error:
        raise GraphError("its graph cannot be read") from error
    _check_harmless(model)
    _check_work(model, *budget)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the products are small, and waking threads costs more
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class
        raise GraphError(f"its graph is not valid ({error})") from error


def _check_work(model: onnx.ModelProto, rows: int, most: int) -> None:
    """Broadcasting lets a small graph ask for any amount of memory, so shapes are found first."""
    del model.graph.value_info[:], model.graph.output[:]
    try:
        [features] = model.graph.input
        features.type.tensor_type.shape.dim[0].dim_value = rows
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    except (ValueError, IndexError, onnx.shape_inference.InferenceError) as error:
        raise GraphError("its graph's shapes do not fit together") from error
    sizes = {
        value.name: math.prod(dim.dim_value or math.inf for dim in value.type.tensor_type.shape.dim)
        for value in inferred.value_info
        if value.type.tensor_type.HasField("shape")
    }
    if sum(sizes.get(name, math.inf) for node in inferred.node for name in node.output) > most:
        raise GraphError("its graph asks for more work than any that oregrade writes")


def _check_harmless(model: onnx.ModelProto) -> None:
    graph = model.graph
    if model.functions or model.training_info or graph.sparse_initializer:
        raise GraphError("its graph has parts that oregrade never writes")
    if any(t.external_data or t.data_location == t.EXTERNAL for t in graph.initializer):
        raise GraphError("its graph refers to another file")
    allowed = set(OPERATORS.split())
    for node in graph.node:
        if (node.domain, node.op_type) == ("ai.onnx.ml", "TreeEnsemble"):
            if not is_plain_forest(node):
                raise GraphError("its graph has trees that loop, overlap or refer to another file")
            continue
        if node.domain or node.op_type not in allowed:
            raise GraphError(f"its graph uses the operator {node.op_type}, which is not allowed")
        for attribute in node.attribute:
            holds = {field.name for field, _ in attribute.ListFields()}
            if attribute.type not in _PLAIN_ATTRIBUTES or holds - _PLAIN_FIELDS:
                raise GraphError("its graph holds a subgraph or other embedded data")
