"""Image files to arrays."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from oregrade.errors import InputError
from oregrade.readers.limits import MAX_IMAGE_PIXELS, check_size

FORMATS = ("TIFF", "PNG", "JPEG", "BMP")
SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp")

# Pillow's own limit is lower than the one that oregrade states.
Image.MAX_IMAGE_PIXELS = MAX_IMAGE_PIXELS


def read_picture(path: Path) -> Image.Image:
    """The one image in a file, decoded whole."""
    check_size(path)
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # of odd metadata, which is not used
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            picture = Image.open(file, formats=FORMATS)
            pages = getattr(picture, "n_frames", 1)
            picture.load()
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(
            f"{path} is over the limit of {MAX_IMAGE_PIXELS:,} pixels. Cut it into smaller images."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path} is cut short, damaged or not an image. "
            "Copy it again, or save it as TIFF or PNG."
        ) from error
    except (OSError, SyntaxError, ValueError, TypeError, KeyError, EOFError) as error:
        raise InputError(
            f"{path} is cut short, damaged or cannot be opened ({error}). Copy or save it again."
        ) from error
    if pages > 1 and picture.format != "JPEG":  # a camera's second image is a preview
        raise InputError(f"{path} holds {pages} images. Save each in a file of its own.")
    return picture


def read_counts(path: Path) -> NDArray[np.uint16]:
    """A detector's 16-bit counts, as (rows, columns)."""
    picture = read_picture(path)
    if not picture.mode.startswith("I;16"):
        kinds = {"1": "1-bit", "L": "8-bit", "I": "signed or 32-bit", "F": "floating-point"}
        raise InputError(
            f"{path} is not 16-bit greyscale: it is {kinds.get(picture.mode, 'in colour')}. "
            "Export the detector's own counts as a 16-bit TIFF or PNG, not a picture for viewing."
        )
    return np.asarray(picture).astype(np.uint16, copy=False)


def pictures_in(folder: Path) -> list[Path]:
    """A folder's image files, in no set order."""
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot open {folder}: {error.strerror}. Check its access.") from error
    found = [e for e in entries if e.suffix.lower() in SUFFIXES and not e.name.startswith(".")]
    if not found:
        raise InputError(f"{folder} holds no images. Name the folder that holds the files.")
    return found
