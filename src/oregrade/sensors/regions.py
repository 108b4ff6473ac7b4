"""Rectangles in a picture, and the tiles that they are cut into."""

import re
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from oregrade.errors import InputError

Window = tuple[slice, slice]


class Region(BaseModel, frozen=True):
    """As shares of the upright picture's width and height, so that resolution does not matter."""

    left: float = Field(ge=0, le=1)
    top: float = Field(ge=0, le=1)
    right: float = Field(ge=0, le=1)
    bottom: float = Field(ge=0, le=1)

    @classmethod
    def parse(cls, flag: str, text: str, width: int, height: int) -> Self:
        """From LEFT,TOP,RIGHT,BOTTOM, in per cent or in pixels of a picture of this size."""
        parts = re.split(r"\s*[,;]\s*|\s+", re.sub(r"\s+%", "%", text.strip(" ()[]")))
        if len(parts) != 4 or not all(re.fullmatch(r"\d+|\d*\.?\d+%", part) for part in parts):
            raise InputError(
                f"Cannot read {flag} {text}. Give LEFT,TOP,RIGHT,BOTTOM from the top left corner, "
                "in pixels as in 400,300,1200,900 or in per cent as in 10%,10%,30%,30%."
            )
        sizes = [100 if "%" in text else size for size in (width, height) * 2]
        if "%" in text and not all(part.endswith("%") or not float(part) for part in parts[:3]):
            raise InputError(f"{flag} {text} mixes pixels and per cent. Use one or the other.")
        left, top, right, bottom = np.array([float(part.rstrip("%")) for part in parts]) / sizes
        if not (left < right <= 1 and top < bottom <= 1):
            raise InputError(
                f"{flag} {text} is not a rectangle inside the first picture, which is {width} by "
                f"{height} pixels. Give its edges, LEFT,TOP,RIGHT,BOTTOM, and not its size."
            )
        return cls(left=left, top=top, right=right, bottom=bottom)

    def __str__(self) -> str:
        edges = (self.left, self.top, self.right, self.bottom)
        return ",".join(f"{100 * edge:.3g}%" for edge in edges)

    def overlaps(self, other: "Region") -> bool:
        across = max(self.left, other.left) < min(self.right, other.right)
        return across and max(self.top, other.top) < min(self.bottom, other.bottom)

    def tiles(self, shape: tuple[int, ...], grid: tuple[int, int] = (1, 1)) -> list[Window]:
        """Rows by columns of tiles, in reading order, for pixels of that shape. None is empty."""
        rows = _cuts(self.top, self.bottom, shape[0], grid[0])
        columns = _cuts(self.left, self.right, shape[1], grid[1])
        return [(row, column) for row in rows for column in columns]


MIDDLE = Region(left=0.25, top=0.25, right=0.75, bottom=0.75)


def _cuts(start: float, end: float, size: int, count: int) -> list[slice]:
    # Half a pixel rounds inwards at both ends, which keeps a centred region centred.
    edges = np.linspace(np.floor(start * size + 0.5), np.ceil(end * size - 0.5), count + 1)
    cuts = [(min(round(low), size - 1), round(high)) for low, high in pairwise(edges)]
    return [slice(low, max(high, low + 1)) for low, high in cuts]
