"""Rocks as runs of pixels along rows, so that sums over every rock take one pass."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oregrade.samples import Floats, Indices
from oregrade.sensors.xray import Box, Labels


@dataclass(frozen=True)
class Runs:
    count: int  # of rocks
    pixels: Indices  # every rock pixel's place in the flattened image, in order
    first: Indices  # by run: its start in `pixels`
    rock: Indices  # by run: its rock, from 0
    row: Indices
    column: Indices
    length: Indices

    @classmethod
    def of(cls, labels: Labels, count: int) -> Self:
        flat, width = labels.ravel(), labels.shape[1]
        changes = np.empty(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
        changes[::width] = True
        breaks = np.flatnonzero(changes)
        on_rock = np.flatnonzero(flat[breaks[:-1]])
        start = breaks[on_rock]
        length = breaks[on_rock + 1] - start
        row, column = np.divmod(start, width)
        rock = flat[start].astype(np.intp) - 1
        pixels = np.flatnonzero(flat != 0)
        return cls(count, pixels, np.cumsum(length) - length, rock, row, column, length)

    def total(self, by_run: NDArray) -> Floats:
        """By rock: the sum of a value that each run has."""
        return np.bincount(self.rock, by_run, self.count).astype(float, copy=False)

    @cached_property
    def areas(self) -> Indices:
        return self.total(self.length).astype(np.intp)

    @cached_property
    def bounds(self) -> tuple[Indices, Indices, Indices, Indices]:
        """By rock: left, top, and one past its right and bottom."""
        left, top = np.full((2, self.count), np.iinfo(np.intp).max)
        right, bottom = np.zeros((2, self.count), np.intp)
        np.minimum.at(left, self.rock, self.column)
        np.minimum.at(top, self.rock, self.row)
        np.maximum.at(right, self.rock, self.column + self.length)
        np.maximum.at(bottom, self.rock, self.row + 1)
        return left, top, right, bottom

    def boxes(self, rocks: Indices) -> list[Box]:
        sides = zip(*(side[rocks].tolist() for side in self.bounds), strict=True)
        return [(slice(top, bottom), slice(left, right)) for left, top, right, bottom in sides]

    def ovality(self) -> Floats:
        """By rock: its area over that of the ellipse with the same second moments, at most 1."""

        def mean(by_run: NDArray) -> Floats:
            return self.total(by_run * self.length) / self.areas

        x = self.column + (self.length - 1) / 2
        x, y = x - mean(x)[self.rock], self.row - mean(self.row)[self.rock]
        xx, yy, xy = mean(x**2 + self.length**2 / 12), mean(y**2 + 1 / 12), mean(x * y)
        return self.areas / (4 * np.pi * np.sqrt(xx * yy - xy**2))
