"""Photographs: their pixels the right way up, and the rows that name their files."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True)
class Photograph:
    pixels: NDArray[Any]  # (rows, columns, 3) of uint8 or uint16
    opaque: Mask | None = None  # (rows, columns), where the file has transparency


def read_photograph(path: Path) -> Photograph:
    picture = read_picture(path)
    if picture.mode in ("I", "F"):
        raise InputError(f"{path} is signed or floating-point. Save it with 8 or 16 bits.")
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    if picture.mode.startswith("I;16"):
        pixels = np.asarray(picture).astype(np.uint16, copy=False)
    elif picture.format in ("PNG", "TIFF") and (deep := _deep_colour(path)):
        pixels, orientation = deep[0], orientation or deep[1]
    elif picture.mode in _MODES:
        pixels = np.asarray(picture)
    else:
        pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))

    steps = _UPRIGHT.get(orientation or 1, "")
    pixels = np.atleast_3d(pixels).swapaxes(0, int("t" in steps))
    pixels = pixels[:: -1 if "u" in steps else 1, :: -1 if "m" in steps else 1]
    colours = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    has_alpha = pixels.shape[2] in (2, 4) and picture.has_transparency_data
    return Photograph(
        np.broadcast_to(colours, (*pixels.shape[:2], 3)),
        pixels[..., -1] > np.iinfo(pixels.dtype).max // 2 if has_alpha else None,
    )


def _deep_colour(path: Path) -> tuple[NDArray[np.uint16], int | None] | None:
    """16-bit colour, of which Pillow keeps only 8 bits, and a TIFF's orientation."""
    with path.open("rb") as file:
        is_png = file.read(4) == b"\x89PNG"
        file.seek(24)  # a PNG's bit depth
        is_deep_png = is_png and file.read(1) == b"\x10"
    tags: Any = {}
    if not is_png:
        with Image.open(path) as header:  # loading turns a TIFF upright, and forgets this
            tags = dict(header.getexif())
    if not (is_deep_png or np.max(tags.get(ExifTags.Base.BitsPerSample, 0)) == 16):
        return None
    import imagecodecs

    try:
        pixels = (imagecodecs.png_decode if is_png else imagecodecs.tiff_decode)(path.read_bytes())
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged ({error}). Copy or save it again.") from error
    if tags.get(ExifTags.Base.PlanarConfiguration) == 2:
        pixels = np.moveaxis(pixels, 0, -1)
    return pixels, tags.get(ExifTags.Base.Orientation)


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
    return replace(samples, pictures=tuple(folder / cell if cell else None for cell in cells))
