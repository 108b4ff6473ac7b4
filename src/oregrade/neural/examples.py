"""Readings as the examples that a network sees: a table's rows, or each tile of each picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto

from oregrade.models.graph import Tensor
from oregrade.neural.graph import reshaped
from oregrade.samples import Floats, Indices

SAMPLED_PIXELS = 8  # along a tile's side, in learning how colours vary
LEAST_VARIANCE = 1e-4  # of the largest: a grey picture has no colour to magnify


@dataclass(frozen=True)
class Scaling:
    """`(values - centre) @ matrix`, over a row's inputs or a pixel's colours."""

    centre: Floats
    matrix: Floats
    shape: tuple[int, ...]  # of a reading: (inputs,) or (tiles, side, side, 3)

    @classmethod
    def fit(cls, X: NDArray, rows: Indices) -> Self:
        """Inputs are standardised. Colours are whitened, since hue varies far less than depth."""
        if X.ndim == 2:
            table = X[rows]
            varies = np.ptp(table, axis=0) > 0
            scale = np.divide(1, table.std(axis=0), out=np.zeros(len(varies)), where=varies)
            return cls(table.mean(axis=0), np.diag(scale), X.shape[1:])
        stride = max(X.shape[2] // SAMPLED_PIXELS, 1)
        pixels = X[:, :, ::stride, ::stride][rows].reshape(-1, 3).astype(float)
        variances, axes = np.linalg.eigh(np.cov(pixels, rowvar=False))
        spread = np.sqrt(variances + (LEAST_VARIANCE * variances.max() or 1))
        return cls(pixels.mean(axis=0), axes / spread @ axes.T, X.shape[1:])

    @property
    def tiles(self) -> int:
        """The examples in a reading."""
        return self.shape[0] if len(self.shape) > 1 else 1

    def examples_of(self, rows: Indices) -> Indices:
        return (rows[:, None] * self.tiles + np.arange(self.tiles)).ravel()

    def batch(self, X: NDArray, examples: Indices, device: str = "cpu") -> torch.Tensor:
        """Only a batch is ever widened from the type in which the readings are kept."""
        if X.ndim == 2:
            table = (X[examples] - self.centre) @ self.matrix
            return torch.as_tensor(table, dtype=torch.float32, device=device)
        pixels = torch.from_numpy(X[np.divmod(examples, self.tiles)]).to(device).float()
        scaled = (pixels - pixels.new_tensor(self.centre)) @ pixels.new_tensor(self.matrix)
        return scaled.permute(0, 3, 1, 2)

    def to_graph(self, x: Tensor) -> Tensor:
        """From flattened readings to float32 examples."""
        values = reshaped(x, -1, self.shape[-1])
        scaled = ((values - self.centre) @ self.matrix).op("Cast", to=TensorProto.FLOAT)
        if len(self.shape) == 1:
            return scaled
        return reshaped(scaled, -1, *self.shape[1:]).op("Transpose", perm=[0, 3, 1, 2])


@dataclass(frozen=True)
class Examples:
    X: NDArray
    y: Floats  # (readings, targets), from 0 to 1, or NaN
    scaling: Scaling

    def batch(self, examples: Indices, device: str) -> tuple[torch.Tensor, torch.Tensor]:
        x = self.scaling.batch(self.X, examples, device)
        return x, x.new_tensor(self.y[examples // self.scaling.tiles])
