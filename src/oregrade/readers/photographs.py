"""Photographs: their pixels the right way up, and the rows that name their files."""

import os
import struct
import warnings
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from oregrade.errors import InputError
from oregrade.readers.instruments.folder import natural
from oregrade.readers.pictures import SUFFIXES, pictures_in, read_picture
from oregrade.samples import Column, Mask, Samples

# An EXIF orientation as steps: transpose, turn upside down, mirror.
_UPRIGHT = {2: "m", 3: "um", 4: "u", 5: "t", 6: "tm", 7: "tum", 8: "tu"}
_MODES = ("RGB", "RGBA", "L", "LA")
_PNG_DEPTH = 24  # the byte that gives it


@dataclass(frozen=True)
class Photograph:
    pixels: NDArray[Any]  # (rows, columns, 3) of uint8 or uint16
    opaque: Mask | None = None  # (rows, columns), where the file has transparency
    rounding: float = 0  # the step, in levels, to which JPEG has rounded an even colour


def read_photograph(path: Path) -> Photograph:
    picture = read_picture(path)
    if picture.mode in ("I", "F"):
        raise InputError(f"{path} is signed or floating-point. Save it with 8 or 16 bits.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd metadata
            pixels, orientation = _stored_pixels(path, picture)
    except (OSError, RuntimeError, SyntaxError, ValueError, IndexError, struct.error) as error:
        raise InputError(f"{path} is damaged ({error}). Copy or save it again.") from error

    steps = _UPRIGHT.get(orientation or 1, "")
    pixels = np.atleast_3d(pixels).swapaxes(0, int("t" in steps))
    pixels = pixels[:: -1 if "u" in steps else 1, :: -1 if "m" in steps else 1]
    colours = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    has_alpha = pixels.shape[2] in (2, 4) and picture.has_transparency_data
    return Photograph(
        np.broadcast_to(colours, (*pixels.shape[:2], 3)),
        pixels[..., -1] > np.iinfo(pixels.dtype).max // 2 if has_alpha else None,
        max((table[0] / 8 for table in getattr(picture, "quantization", {}).values()), default=0),
    )


def _stored_pixels(path: Path, picture: Image.Image) -> tuple[NDArray[Any], int | None]:
    """The pixels, and the orientation that is still to be applied to them."""
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    if picture.mode.startswith("I;16"):
        return np.asarray(picture).astype(np.uint16, copy=False), orientation
    if picture.mode not in _MODES:
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        return np.asarray(picture.convert(mode)), orientation
    # Pillow keeps only 8 bits of 16-bit colour.
    if picture.format == "PNG":
        with path.open("rb") as file:
            if file.read(_PNG_DEPTH + 1)[-1] == 16:
                return imagecodecs.png_decode(path.read_bytes()), orientation
    elif picture.format == "TIFF":
        with Image.open(path) as header:  # loading turns a TIFF upright, and drops that tag
            tags = dict(header.getexif())
        if np.max(tags.get(ExifTags.Base.BitsPerSample, 0)) == 16:
            pixels = imagecodecs.tiff_decode(path.read_bytes())
            in_planes = tags.get(ExifTags.Base.PlanarConfiguration) == 2
            return np.moveaxis(pixels, 0 if in_planes else -1, -1), tags.get(
                ExifTags.Base.Orientation
            )
    return np.asarray(picture), orientation


def listed_photographs(source: Any) -> Samples | None:
    """A row for each picture in a folder or a list, named by its file. None for a table."""
    given = source if isinstance(source, list | tuple) else [source]
    if not (given and all(isinstance(entry, str | os.PathLike) for entry in given)):
        return None
    paths = [Path(entry) for entry in given]
    if len(paths) == 1 and not (paths[0].is_dir() or paths[0].suffix.lower() in SUFFIXES):
        return None
    files = [f for p in paths for f in (sorted(pictures_in(p), key=natural) if p.is_dir() else [p])]
    names = Column("sample", "text", np.array([file.stem for file in files], dtype=object))
    name = str(paths[0]) if len(paths) == 1 else "the pictures"
    return Samples(name, (names,), np.arange(1, len(files) + 1), names.name, pictures=tuple(files))


def with_photographs(samples: Samples, name: str, source: Any) -> Samples:
    """`samples` with the files that its column `name` gives, from the table's own folder."""
    if samples.find(name) is None:  # as in a file of assays
        return samples
    folder = Path(source).parent if isinstance(source, str | os.PathLike) else Path()
    # A table that was typed on Windows is to work anywhere.
    cells = (cell.strip(' "').replace("\\", "/") for cell in samples.column(name).values)
    return replace(samples, pictures=tuple(_file(folder, cell) if cell else None for cell in cells))


def _file(folder: Path, cell: str) -> Path:
    return Path(cell) if PureWindowsPath(cell).drive else folder / cell
