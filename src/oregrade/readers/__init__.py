"""Files and data frames to `Samples`. numpy and polars load only when something is read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from oregrade.readers.options import ReadOptions

if TYPE_CHECKING:
    from oregrade.samples import Samples

__all__ = ["ReadOptions", "read", "read_batches"]

_DEFAULTS = ReadOptions()


def read(source: Any, options: ReadOptions = _DEFAULTS) -> "Samples":
    """Read a table, instrument file or folder, a pandas or polars frame, or a mapping."""
    from oregrade.readers.sources import read_source

    [samples] = read_source(source, options, whole=True)
    return samples


def read_batches(source: Any, options: ReadOptions = _DEFAULTS) -> Iterator["Samples"]:
    """The rows of `read` in consecutive batches; CSV and Parquet in bounded memory."""
    from oregrade.readers.sources import read_source

    return read_source(source, options, whole=False)
