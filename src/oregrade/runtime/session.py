"""Running a graph that may have come from anyone."""

import onnx
import onnxruntime
from google.protobuf.message import DecodeError

OUTPUTS = ["grade", "low", "high", "distance"]

# Arithmetic only: nothing here loops, holds a subgraph or names a file.
OPERATORS = (
    "Abs Add Concat Div Exp Floor Gather Gemm Identity Log MatMul Max Min Mul Pow ReduceMax "
    "ReduceMin ReduceSum ReduceSumSquare Sigmoid Sign Slice Sqrt Sub"
)
_PLAIN_ATTRIBUTES = {onnx.AttributeProto.INT, onnx.AttributeProto.INTS, onnx.AttributeProto.FLOAT}


class GraphError(Exception):
    """The graph is damaged, or does more than arithmetic."""


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    try:
        model = onnx.ModelProto.FromString(graph)
    except DecodeError as error:
        raise GraphError("its graph cannot be read") from error
    _check_harmless(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the products are small, and waking threads costs more
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class
        raise GraphError(f"its graph is not valid ({error})") from error


def _check_harmless(model: onnx.ModelProto) -> None:
    graph = model.graph
    if model.functions or model.training_info or graph.sparse_initializer:
        raise GraphError("its graph has parts that oregrade never writes")
    if any(t.external_data or t.data_location == t.EXTERNAL for t in graph.initializer):
        raise GraphError("its graph refers to another file")
    allowed = set(OPERATORS.split())
    for node in graph.node:
        if node.domain or node.op_type not in allowed:
            raise GraphError(f"its graph uses the operator {node.op_type}, which is not allowed")
        for attribute in node.attribute:
            holds = {field.name for field, _ in attribute.ListFields()}
            if attribute.type not in _PLAIN_ATTRIBUTES or holds - {
                "name",
                "type",
                "i",
                "ints",
                "f",
            }:
                raise GraphError("its graph holds a subgraph or other embedded data")
