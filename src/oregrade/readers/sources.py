"""Choosing the reader for a source."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from oregrade.errors import InputError
from oregrade.readers.delimited import open_delimited
from oregrade.readers.frames import open_frame, open_parquet
from oregrade.readers.instruments import is_instrument_file, read_instruments
from oregrade.readers.interpret import interpret
from oregrade.readers.limits import check_size
from oregrade.readers.options import ReadOptions
from oregrade.readers.table import Table
from oregrade.samples import Samples

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_NOT_TABLES = {
    _ZIP: "a zip or a workbook",
    _OLD_EXCEL: "an old Excel workbook",
    _PARQUET + b"\x15": "a Parquet file",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<!doctype": "a web page",
    b'{"': "JSON",
    b"[{": "JSON",
}


def read_source(source: Any, options: ReadOptions, whole: bool) -> Iterator[Samples]:
    if isinstance(source, Samples):
        yield source
    elif options.images:
        yield from _read_pictures(source, options, options.images, whole)
    elif not isinstance(source, str | os.PathLike):
        yield from interpret(open_frame(source), options, whole)
    else:
        path = Path(source)
        try:
            if path.is_dir() or (path.is_file() and is_instrument_file(path)):
                yield read_instruments(path, options)
            else:
                yield from interpret(_open_table(path, options, whole), options, whole)
        except OSError as error:
            raise InputError(
                f"Cannot open {path}: {error.strerror or error}. "
                "Check the name, and close the file if another program holds it."
            ) from error


def _read_pictures(source: Any, options: ReadOptions, name: str, whole: bool) -> Iterator[Samples]:
    from oregrade.readers.photographs import listed_photographs, with_photographs

    if listed := listed_photographs(source):
        yield listed
        return
    of_table = replace(options, images=None, text=(*options.text, name))
    for samples in read_source(source, of_table, whole):
        yield with_photographs(samples, name, source)


def _open_table(path: Path, options: ReadOptions, whole: bool) -> Table:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save the table as a file first.")
    with path.open("rb") as file:
        start = file.read(16)
    if whole:
        check_size(path)
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return open_parquet(path, whole)
    if suffix in _WORKBOOKS and start.startswith((_ZIP, _OLD_EXCEL)):
        from oregrade.readers.workbook import open_workbook

        return open_workbook(path, options, zipped=start.startswith(_ZIP))
    content = next((n for m, n in _NOT_TABLES.items() if start.lower().startswith(m.lower())), None)
    # Instruments often save delimited text under the name .xls.
    if content or (suffix in _WORKBOOKS and suffix != ".xls"):
        raise InputError(
            f"{path} is {content or 'empty, damaged or plain text'}, not a table of the kind that "
            "its name says. Give it its proper extension, or export it as CSV or Excel."
        )
    return open_delimited(path, options)
