"""Choosing the reader for a source."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oregrade.readers.options import ReadOptions
from oregrade.samples import Column, NameIndex, Samples, Spectra
from oregrade.units import split_unit


def read_source(source: Any, options: ReadOptions, whole: bool) -> Iterator[Samples]:
    if isinstance(source, Samples):
        yield source
        return
    if isinstance(source, str | Path):
        label, frame = str(source), pl.read_csv(source, infer_schema=False)
    else:
        pairs = source.to_dict().items() if isinstance(source, pl.DataFrame) else source.items()
        label = "the table"
        frame = pl.DataFrame({str(k): pl.Series(list(v)).cast(pl.String) for k, v in pairs})
    channels = [n for n in frame.columns if n.replace(".", "", 1).isdigit()]
    names = [n for n in frame.columns if n not in set(channels)]
    index = NameIndex(names, names)
    ids = [names[i] for i in index.picked([options.id] if options.id else ["sample", "id"])]
    text, numbers = index.picked([*options.text, *ids]), index.picked(options.numbers)
    columns = []
    for i, name in enumerate(names):
        values = frame[name].cast(pl.Float64, strict=False)
        times = frame[name].str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
        if i not in text and (i in numbers or values.count() * 2 >= frame[name].count()):
            columns.append(Column(name, "number", values.to_numpy(), split_unit(name)[1]))
        elif i not in text and times.count():
            columns.append(Column(name, "time", times.to_numpy()))
        else:
            columns.append(Column(name, "text", frame[name].fill_null("").to_numpy()))
    spectra = None
    if channels:
        matrix = frame[channels].cast(pl.Float64).to_numpy()
        spectra = Spectra(np.array(channels, dtype=float), options.axis_unit, matrix)
    lines = np.arange(frame.height) + 2
    yield Samples(label, tuple(columns), lines, ids[0] if ids else None, spectra)
