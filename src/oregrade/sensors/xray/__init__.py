"""Dual-energy X-ray transmission: from a pair of belt images to one row a rock."""

import numpy as np
from numpy.typing import NDArray

# Images are (rows, columns): a row is one reading of the detector, which lies across the belt.
Counts = NDArray[np.uint16]
Singles = NDArray[np.float32]
Labels = NDArray[np.int32]  # 0 on the belt, and each rock's number on its pixels
Box = tuple[slice, slice]
