"""The registry of formats, and how a file's format is told."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from oregrade.readers.instruments.reading import Reading
from oregrade.readers.options import ReadOptions

HEAD_BYTES = 4096


@dataclass(frozen=True)
class Format:
    name: str
    module: str  # beside this one, with `read(path, options) -> list[Reading]`
    suffixes: str
    signature: bytes  # a pattern found in the first bytes
    companion: bool = False  # repeats or describes another file, so a folder prefers that one

    def read(self, path: Path, options: ReadOptions) -> list[Reading]:
        return import_module(f"{__package__}.{self.module}").read(path, options)


OPUS = Format("Bruker OPUS", "opus", ".opus", rb"\A\n\n\xfe\xfe")
FORMATS = (
    Format("Spectra Vista", "sig", ".sig", rb"\A/\*\*\* Spectra Vista"),
    Format("ASD", "asd", ".asd", rb"(?s)\A(ASD|as[d2-9]).{0,500}\0"),
    Format(
        "ASD text",
        "asd_text",
        "",
        rb"(?mi)^\W{0,3}Wavelength[\x22 ]*[\t;,].*\.asd\b",
        companion=True,
    ),
    Format("Spectral Evolution", "sed", ".sed", rb"(?m)^Data:\s+(Chan\.#\t)?Wvl\t"),
    Format("ENVI library", "envi", ".sli .slb .esl", rb"(?!)"),
    Format("ENVI header", "envi", ".hdr", rb"\AENVI\r?\n", companion=True),
    Format("JCAMP-DX", "jcamp", ".jdx .dx .jcm .jcamp", rb"\A\s*##TITLE *="),
    OPUS,
    Format("Amptek", "mca", ".mca", rb"\A<<PMCA SPECTRUM>>"),
    Format("EMSA", "msa", ".msa .emsa .ems", rb"(?i)\A#FORMAT *: *EMSA"),
    Format("Bruker SPX", "spx", ".spx", rb"<TRTSpectrum>"),
    Format("Bruker PDZ", "pdz", ".pdz", rb"\A\x19\0.{4}p\0d\0z\0"),
)
BY_SUFFIX = {suffix: kind for kind in FORMATS for suffix in kind.suffixes.split()}


def is_instrument_file(path: Path) -> bool:
    """Whether `read_instruments` is the reader for this file."""
    return format_of(path) is not None


def format_of(path: Path) -> Format | None:
    """The format that the suffix names; for `.txt` and `.0`, `.1`..., that the contents show."""
    suffix = path.suffix.lower()
    if suffix == ".txt":
        # Without its byte-order mark and NULs, UTF-16 shows the same signature.
        return format_in(head_of(path).lstrip(b"\xef\xbb\xbf\xfe\xff").replace(b"\0", b""))
    if suffix[1:].isdecimal():
        head = head_of(path)
        # An empty or binary `.0` is a damaged reading, not a stray file to pass over.
        damaged = path.is_file() and (len(head) < 4 or b"\0" in head)
        return format_in(head) or (OPUS if damaged else None)
    return BY_SUFFIX.get(suffix)


def format_in(head: bytes) -> Format | None:
    return next((kind for kind in FORMATS if re.search(kind.signature, head)), None)


def head_of(path: Path) -> bytes:
    """The first bytes; none if the file cannot be opened, which its reader will report."""
    if not path.is_file():
        return b""
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""
