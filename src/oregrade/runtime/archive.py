"""The `.ogc` file: a zip of a manifest, a graph and, if kept, the training data."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, overload

import polars as pl
from pydantic import ValidationError

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers.limits import check_size, check_unpacked
from oregrade.runtime.manifest import FORMAT, Manifest
from oregrade.runtime.rule_manifest import RULE_FORMAT, RuleManifest

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
READINGS = "readings.parquet"
HELD_OUT = "held_out.parquet"
_PARTS = (GRAPH, READINGS, HELD_OUT)

AnyManifest = TypeVar("AnyManifest", Manifest, RuleManifest)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or is not a calibration or rule file: {cause}. "
        "Copy it again from its source, or make it again."
    )


def as_parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()


def write_archive(
    path: Path, manifest: Manifest | RuleManifest, parts: Mapping[str, bytes]
) -> None:
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        for name, content in parts.items():
            archive.writestr(name, content)  # numbers barely shrink, and load faster as they are


def is_rule(path: Path) -> bool:
    """Whether the file holds a sorting rule, and not a calibration."""
    with _opened(path) as (_, fields):
        return fields.get("kind") == "rule"


@overload
def read_archive(path: Path) -> tuple[Manifest, dict[str, bytes]]: ...
@overload
def read_archive(path: Path, schema: type[AnyManifest]) -> tuple[AnyManifest, dict[str, bytes]]: ...
def read_archive(path: Path, schema: Any = Manifest) -> tuple[Any, dict[str, bytes]]:
    with _opened(path) as (archive, fields):
        manifest, names = _parse(path, fields, schema), archive.namelist()
        if GRAPH not in names:
            raise damaged(path, "it has no graph")
        return manifest, {name: archive.read(name) for name in _PARTS if name in names}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The zip, and its manifest's fields."""
    if not path.is_file():
        raise InputError(
            f"There is no calibration file at {path}. "
            "`oregrade calibrate` makes one, and `oregrade sort` makes a rule."
        )
    check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path)
            if MANIFEST not in archive.namelist():
                raise damaged(path, "it has no manifest")
            fields = json.loads(archive.read(MANIFEST))
            if not (isinstance(fields, dict) and isinstance(fields.get("format"), int)):
                raise damaged(path, "its manifest states no format version")
            yield archive, fields
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error


def _parse(path: Path, fields: dict[str, Any], schema: type[AnyManifest]) -> AnyManifest:
    holds_rule = fields.get("kind") == "rule"
    if holds_rule and schema is Manifest:
        raise InputError(f"{path} is a sorting rule, and this needs a calibration.")
    if not holds_rule and schema is RuleManifest:
        raise InputError(f"{path} is a calibration, and this needs a sorting rule or a table.")
    version, newest = fields["format"], RULE_FORMAT if holds_rule else FORMAT
    if version > newest:
        raise InputError(
            f"{path} was written by a newer oregrade: its format version is {version}, and this "
            f"release reads up to {newest}. Upgrade oregrade."
        )
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise damaged(path, f"in its manifest, {place}: {first['msg'].lower()}") from error
