"""A Transformer encoder for a row of a table, with one token for each input."""

import torch
from torch import nn

from oregrade.models.graph import Tensor, integers
from oregrade.neural.graph import constants, layer_graph, mean_over, reshaped

LAYERS = 2
HEADS = 4


class Transformer(nn.Module):
    """From (rows, inputs) to the mean token, as (rows, width)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.direction = nn.Parameter(torch.randn(inputs, width) / width**0.5)
        self.position = nn.Parameter(torch.randn(inputs, width) / width**0.5)
        self.layers = nn.Sequential(*(EncoderLayer(width) for _ in range(LAYERS)))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layers(x[..., None] * self.direction + self.position).mean(dim=1)

    def to_graph(self, x: Tensor) -> Tensor:
        direction, position = constants(x, self.direction, self.position)
        return mean_over(layer_graph(self.layers, reshaped(x, 0, 0, 1) * direction + position), 1)


class EncoderLayer(nn.Module):
    """Self-attention, then a perceptron. Each is added to its input, which it sees normalised."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.length = width // HEADS
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.perceptron(x)

    def to_graph(self, x: Tensor) -> Tensor:
        parts = reshaped(layer_graph(self.project, x), 0, 0, 3, HEADS, self.length)
        parts = parts.op("Transpose", perm=[2, 0, 3, 1, 4])
        query, key, value = (parts.op("Gather", integers(k), axis=0) for k in range(3))
        [scale] = constants(x, self.length**-0.5)
        attention = (query @ key.op("Transpose", perm=[0, 1, 3, 2]) * scale).op("Softmax")
        attended = (attention @ value).op("Transpose", perm=[0, 2, 1, 3])
        x = x + layer_graph(self.mix, reshaped(attended, 0, 0, -1))
        return x + layer_graph(self.perceptron, x)
