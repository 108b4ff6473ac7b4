"""A text file as UTF-8, in pieces that end where a row does."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from oregrade.errors import InputError
from oregrade.readers.limits import MAX_LINE_BYTES
from oregrade.readers.text import REMEDY, encoding_of

CHUNK_BYTES = 16 * 2**20
_MOST_LINES_IN_A_CELL = 200


def read_chunks(path: Path, encoding: str | None) -> Iterator[bytes]:
    """Lines end in LF or CRLF. Only the last piece may lack the ending."""
    rest, old_mac = b"", None
    for data, last in _utf8(path, encoding):
        if old_mac is None:
            data = data.removeprefix(codecs.BOM_UTF8)
            old_mac = data.count(b"\r", 0, 2**17) > 2 * data.count(b"\n", 0, 2**17)
        data = rest + (data.replace(b"\r", b"\n") if old_mac else data)
        if last:
            yield data.rstrip(b"\x1a")  # DOS programs end a file so
            return
        end = _row_end(data)
        if len(data) - end > MAX_LINE_BYTES:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_BYTES / 1e6:.0f} MB, which is the limit. "
                "Check that it is a table with one sample a line."
            )
        rest = data[end:]
        if end:
            yield data[:end]


def _row_end(data: bytes) -> int:
    """The end of the last line that does not break inside quotes."""
    end = last = data.rfind(b"\n") + 1
    if b'"' not in data:
        return end
    quotes = data.count(b'"', 0, end)
    for _ in range(_MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return end
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return last  # a lone quote, such as an inch mark


def _utf8(path: Path, encoding: str | None) -> Iterator[tuple[bytes, bool]]:
    decoder = None
    try:
        "".encode(encoding or "utf-8")  # refuses names that are not of text encodings
        for data, last in _pieces(path):
            # ASCII reads alike in every encoding, so the first other byte decides.
            if b"\0" in data or not data.isascii():
                encoding = encoding or encoding_of(data)
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                data = decoder.decode(data, last).encode()
                if b"\0" in data:
                    raise InputError(
                        f"{path} is not a text table: it holds binary data, or is damaged. "
                        "Check its extension, or export it as CSV or Excel."
                    )
            yield data, last
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path} cannot be read as {encoding} text ({error}). {REMEDY}") from error


def _pieces(path: Path) -> Iterator[tuple[bytes, bool]]:
    """The bytes, and whether they are the last. Ending at a line spares copying them later."""
    with path.open("rb") as file:
        size, start = path.stat().st_size, 0
        # The last piece is never short, so that a footer lies in it whole.
        while size - start > 1.5 * CHUNK_BYTES:
            file.seek(start + CHUNK_BYTES)
            length = CHUNK_BYTES + len(file.readline(CHUNK_BYTES // 4))
            file.seek(start)
            yield file.read(length), False
            start += length
        yield file.read(size - start), True
