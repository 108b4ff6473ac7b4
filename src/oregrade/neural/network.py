"""One backbone, and a head for each target."""

from collections.abc import Iterable

import torch
from torch import nn

from oregrade.models.graph import Tensor
from oregrade.neural.backbones import light_vgg, resnet18
from oregrade.neural.graph import constants, layer_graph
from oregrade.neural.presets import Preset
from oregrade.neural.transformer import Transformer

LEVELS = 121


class Network(nn.Module):
    """Gives (examples, targets), where 0 to 1 spans each target's training assays."""

    def __init__(self, backbone: nn.Module, heads: Iterable[nn.Module]) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = nn.ModuleList(heads)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shared = self.backbone(x)
        return torch.cat([head(shared) for head in self.heads], dim=1)

    def to_graph(self, x: Tensor) -> Tensor:
        shared = layer_graph(self.backbone, x)
        first, *rest = (layer_graph(head, shared) for head in self.heads)
        return first.op("Concat", *rest, axis=1)


class MeanLevel(nn.Module):
    """The softmax-weighted mean of evenly spaced levels."""

    levels: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("levels", torch.linspace(0, 1, LEVELS))

    def forward(self, scores: torch.Tensor) -> torch.Tensor:
        # Not a matrix product, which would be rounded to bfloat16's three digits.
        return (scores.float().softmax(dim=1) * self.levels).sum(dim=1, keepdim=True)

    def to_graph(self, scores: Tensor) -> Tensor:
        return scores.op("Softmax") @ constants(scores, self.levels[:, None])[0]


def build(architecture: str, preset: Preset, inputs: int, targets: int) -> Network:
    """An untrained network. `inputs` is the number of a table's columns."""
    hidden = preset.hidden
    if preset.side is None:
        heads = (
            nn.Sequential(nn.Linear(preset.width, hidden), nn.ReLU(), nn.Linear(hidden, 1))
            for _ in range(targets)
        )
        return Network(Transformer(inputs, preset.width), heads)
    backbone, length = (
        light_vgg(preset.width, preset.side)
        if architecture == "lightvgg"
        else resnet18(preset.width)
    )
    for layer in backbone.modules():
        if preset.he and isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return Network(backbone, (_levels_head(length, hidden) for _ in range(targets)))


def _levels_head(length: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(length, hidden),
        nn.ReLU(),
        nn.Linear(hidden, hidden),
        nn.ReLU(),
        nn.Linear(hidden, LEVELS),
        MeanLevel(),
    )
