"""Bytes to text."""

import io
import re
from itertools import islice

from oregrade.errors import InputError

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
)
REMEDY = "Name its encoding with --encoding, such as cp1252 or gbk, or save it as UTF-8."


def encoding_of(data: bytes) -> str:
    import chardet

    # Thousands of digits would drown the few accented cells, so chardet sees only those.
    if b"\0" not in data:
        lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 1000)
        cells = re.split(rb"[,;\t\r\n]", b"".join(lines))
        data = b"\n".join(cell for cell in cells if not cell.isascii()) + b"\n"
    found = chardet.detect(data, prefer_superset=True, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def decode(data: bytes, encoding: str | None) -> str:
    """The text of a whole file, in the given encoding or else the detected one."""
    try:
        return data.decode(encoding or encoding_of(data)).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"The file cannot be read as text ({error}). {REMEDY}") from error
