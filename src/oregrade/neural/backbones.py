"""From a tile, as (3, side, side), to the representation that all targets share."""

import torch
from torch import nn

from oregrade.models.graph import Tensor
from oregrade.neural.graph import layer_graph, mean_over, reshaped

# The paper's table 1: each stage's convolutions, in multiples of its 64 channels.
VGG_STAGES = ((1,), (1,), (1, 1), (1, 1), (8, 8))


def light_vgg(width: int, side: int) -> tuple[nn.Sequential, int]:
    """The backbone, and the length of its output."""
    layers: list[nn.Module] = []
    channels = 3
    for stage in VGG_STAGES:
        for multiple in stage:
            layers += [nn.Conv2d(channels, multiple * width, 3, padding=1), nn.ReLU(inplace=True)]
            channels = multiple * width
        # Pooling before the ReLU gives the same values, and leaves it a quarter of the work.
        layers.insert(-1, nn.MaxPool2d(2))
    return nn.Sequential(*layers, nn.Flatten()), channels * (side >> len(VGG_STAGES)) ** 2


def resnet18(width: int) -> tuple[nn.Sequential, int]:
    """He and others (2016), without the classifier. Their width is 64."""
    layers = [*_normalised(3, width, 7, 2), nn.MaxPool2d(3, 2, 1), nn.ReLU(inplace=True)]
    channels = width
    for wider in (width, 2 * width, 4 * width, 8 * width):
        layers += [Residual(channels, wider), Residual(wider, wider)]
        channels = wider
    return nn.Sequential(*layers, MeanOverPixels()), channels


class Residual(nn.Module):
    """Two convolutions and a shortcut. One that adds channels halves the side."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = 1 if before == after else 2
        self.body = nn.Sequential(
            *_normalised(before, after, 3, stride),
            nn.ReLU(inplace=True),
            *_normalised(after, after, 3, 1),
        )
        self.shortcut = nn.Sequential(*_normalised(before, after, 1, stride) if stride > 1 else ())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.body(x) + self.shortcut(x)).relu_()

    def to_graph(self, x: Tensor) -> Tensor:
        return (layer_graph(self.body, x) + layer_graph(self.shortcut, x)).op("Relu")


class MeanOverPixels(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.mean(dim=(2, 3))

    def to_graph(self, x: Tensor) -> Tensor:
        return mean_over(reshaped(x, 0, 0, -1), 2)


def _normalised(before: int, after: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)]
