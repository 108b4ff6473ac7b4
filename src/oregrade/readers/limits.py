"""The largest inputs that are read. Anything larger is refused before it is opened."""

import zipfile
from pathlib import Path

from oregrade.errors import InputError

MAX_FILE_BYTES = 2 * 10**9  # a file held in memory whole; streamed tables may be any length
MAX_UNPACKED_BYTES = 10**9  # what a zip (.xlsx, .ogc) may hold
MAX_COLUMNS = 50_000
MAX_LINE_BYTES = 10**7
MAX_SHEET_CELLS = 50_000_000
MAX_PARQUET_CELLS = 250_000_000  # when held whole
MAX_IMAGE_PIXELS = 200_000_000


def check_size(path: Path, most: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that is absent or larger than `most` bytes."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error
    if size > most:
        raise InputError(
            f"{path} is {size / 1e6:,.0f} MB, over the limit of {most / 1e6:,.0f} MB. "
            "Split it into smaller files."
        )


def check_unpacked(path: Path) -> None:
    """Refuse a zip that is damaged, or that would unpack to more than the limit."""
    check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"{path} is cut short, damaged or not a {path.suffix} file ({error}). "
            "Copy or save it again."
        ) from error
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {size / 1e6:,.0f} MB, over the limit of "
            f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Split it, or save a table as CSV."
        )


def check_columns(source: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{source} has {count:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Put each sample in a row, and keep the channels that you need."
        )
