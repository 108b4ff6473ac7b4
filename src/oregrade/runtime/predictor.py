"""What a calibration and a sorting rule have in common: a file, a graph, and rows in and out."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers import ReadOptions, read, read_batches
from oregrade.runtime import archive
from oregrade.runtime.naming import naming_column, row_names
from oregrade.runtime.session import GraphError, open_session
from oregrade.samples import Samples

STATUSES = ("ok", "extrapolated", "invalid")


class Predictor(ABC):
    schema: ClassVar[Any]  # the manifest's class
    manifest: Any

    def __init__(self, manifest: Any, parts: Mapping[str, bytes], budget: tuple[int, int]) -> None:
        self.manifest = manifest
        self.parts = parts
        self.inputs = [spec.name for spec in manifest.inputs]
        self._session = open_session(self.graph, budget)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            opened = cls(*archive.read_archive(Path(path), cls.schema))  # type: ignore[call-arg]
            opened._check_shapes()
        except GraphError as error:
            raise archive.damaged(Path(path), error) from error
        return opened

    def save(self, path: str | Path) -> None:
        archive.write_archive(Path(path), self.manifest, self.parts)

    def export(self, path: str | Path) -> None:
        """By the name's ending: the graph (.onnx), the equation or threshold (.txt), or a copy."""
        path, ending = Path(path), Path(path).suffix.lower()
        if ending == ".ogc":
            return self.save(path)
        if ending not in (".onnx", ".txt"):
            raise InputError(f"Cannot export to {path}. End its name in .onnx, .txt or .ogc.")
        content = self._as_onnx() if ending == ".onnx" else self._as_text().encode("utf-8")
        with atomic(path) as temporary:
            temporary.write_bytes(content)

    @property
    def graph(self) -> bytes:
        """The ONNX model that every prediction runs."""
        return self.parts[archive.GRAPH]

    @property
    def held_out(self) -> pl.DataFrame | None:
        """Each training assay beside its held-out prediction, unless the data was dropped."""
        return self._table(archive.HELD_OUT)

    def predict(self, readings: Any, **read_options: Any) -> pl.DataFrame:
        """One row for each reading, as `oregrade predict` writes it.

        `readings` is a path, a pandas or polars frame, or a mapping of input to values.
        For photographs it may also be a picture, a folder of them or a list of either.
        """
        samples = read(readings, self.read_options(ReadOptions(**read_options)))
        return self._frame(samples, self.id_column(samples))

    def predict_batches(
        self, readings: Any, options: ReadOptions, note: Callable[[str], None]
    ) -> Iterator[pl.DataFrame]:
        """The rows of `predict` in batches, for a file of any length. `note` hears the reader."""
        told: set[str] = set()
        for index, samples in enumerate(read_batches(readings, self.read_options(options))):
            if index == 0:
                id_column = self.id_column(samples)
            for text in (text for text in samples.notes if text not in told):
                told.add(text)
                note(f"Note: {text}")
            yield self._frame(samples, id_column)

    def id_column(self, samples: Samples) -> str | None:
        known = samples.find(self.manifest.id_column) if self.manifest.id_column else None
        if known and not samples.id_column:
            return known.name
        measured = [column.name for name in self._measurements() if (column := samples.find(name))]
        return naming_column(samples, measured)

    def _frame(self, samples: Samples, id_column: str | None) -> pl.DataFrame:
        columns, ids = self._columns(samples), row_names(samples, id_column)
        return pl.DataFrame({"id" if ids.name in columns else ids.name: ids, **columns})

    def _by_table(self, reading: Mapping[str, Any]) -> dict[str, Any]:
        """`predict_one` the slow way, which copes with anything."""
        frame = self.predict({name: [value] for name, value in reading.items()})
        return frame.drop(frame.columns[0]).row(0, named=True)

    def _table(self, name: str) -> pl.DataFrame | None:
        if name not in self.parts:
            return None
        try:
            return pl.read_parquet(io.BytesIO(self.parts[name]))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The file's {name} is damaged: {error}") from error

    def _check_shapes(self) -> None:
        width, outputs = self._shapes()
        try:
            found = self._session.run(list(outputs), {"features": np.ones((2, width))})
        except Exception as error:  # onnxruntime's errors share no base class
            raise GraphError("its graph does not take the manifest's inputs") from error
        if [output.shape for output in found] != [(2, count) for count in outputs.values()]:
            raise GraphError("its graph does not give the manifest's outputs")

    def _as_onnx(self) -> bytes:
        return self.graph

    @abstractmethod
    def read_options(self, options: ReadOptions) -> ReadOptions:
        """`options`, with what is known of the columns."""

    @abstractmethod
    def _measurements(self) -> list[str]:
        """The columns that cannot be an id."""

    @abstractmethod
    def _columns(self, samples: Samples) -> dict[str, Any]:
        """The output, but for the ids."""

    @abstractmethod
    def _shapes(self) -> tuple[int, dict[str, int]]:
        """The columns of the graph's input, and of each output."""

    @abstractmethod
    def _as_text(self) -> str: ...
