"""PyTorch's layers as graph nodes. They are float32, since ONNX Runtime convolves nothing wider."""

from typing import Any

import torch
from onnx import numpy_helper
from torch import nn

from oregrade.models.graph import Tensor, integers


def layer_graph(layer: Any, x: Tensor) -> Tensor:
    """A trained layer applied to `x`. This package's own layers have a `to_graph`."""
    match layer:
        case nn.Sequential():
            for part in layer:
                x = layer_graph(part, x)
            return x
        case nn.Conv2d():
            given = constants(x, *layer.parameters())
            return x.op("Conv", *given, strides=layer.stride, pads=2 * layer.padding)
        case nn.MaxPool2d(kernel_size=size, stride=stride, padding=padding):
            return x.op(
                "MaxPool", kernel_shape=[size] * 2, strides=[stride] * 2, pads=[padding] * 4
            )
        case nn.BatchNorm2d(running_mean=torch.Tensor() as mean, running_var=torch.Tensor() as var):
            gain = layer.weight / torch.sqrt(var + layer.eps)
            shift = layer.bias - gain * mean
            scale, offset = constants(x, gain[:, None, None], shift[:, None, None])
            return x * scale + offset
        case nn.LayerNorm():
            return x.op("LayerNormalization", *constants(x, *layer.parameters()), epsilon=layer.eps)
        case nn.Linear():
            weight, bias = constants(x, layer.weight.T, layer.bias)
            return x @ weight + bias
        case nn.ReLU():
            return x.op("Relu")
        case nn.Flatten():
            return reshaped(x, 0, -1)
    return layer.to_graph(x)


def constants(x: Tensor, *values: torch.Tensor | float) -> list[Tensor]:
    """`values` as float32 constants in the graph that holds `x`."""
    kept = x.graph.constants
    for value in values:
        array = torch.as_tensor(value, dtype=torch.float32).detach().numpy()
        kept.append(numpy_helper.from_array(array, f"c{len(kept)}"))
    return [Tensor(x.graph, constant.name) for constant in kept[-len(values) :]]


def reshaped(x: Tensor, *shape: int) -> Tensor:
    """A size of 0 stays as it is, and one of -1 takes what is left."""
    return x.op("Reshape", integers(shape))


def mean_over(x: Tensor, axis: int) -> Tensor:
    return x.op("ReduceMean", integers([axis]), keepdims=0)
