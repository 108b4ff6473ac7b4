"""The `.ogc` file: a zip of a manifest, a graph and, if kept, the training data."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.readers.limits import check_size, check_unpacked
from oregrade.runtime.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
READINGS = "readings.parquet"
HELD_OUT = "held_out.parquet"
_PARTS = (GRAPH, READINGS, HELD_OUT)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or is not a calibration file: {cause}. "
        "Copy it again from its source, or calibrate again."
    )


def write_archive(path: Path, manifest: Manifest, parts: Mapping[str, bytes]) -> None:
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
        for name, content in parts.items():
            archive.writestr(name, content)  # numbers barely shrink, and load faster as they are


def read_archive(path: Path) -> tuple[Manifest, dict[str, bytes]]:
    if not path.is_file():
        raise InputError(f"There is no calibration file at {path}. `oregrade calibrate` makes one.")
    check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path)
            names = archive.namelist()
            if MANIFEST not in names:
                raise damaged(path, "it has no manifest")
            manifest = _parse(path, archive.read(MANIFEST))
            if GRAPH not in names:
                raise damaged(path, "it has no graph")
            return manifest, {name: archive.read(name) for name in _PARTS if name in names}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error


def _parse(path: Path, text: bytes) -> Manifest:
    fields = json.loads(text)
    version = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise damaged(path, "its manifest states no format version")
    if version > FORMAT:
        raise InputError(
            f"{path} was written by a newer oregrade: its format version is {version}, and this "
            f"release reads up to {FORMAT}. Upgrade oregrade."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise damaged(path, f"in its manifest, {place}: {first['msg'].lower()}") from error
