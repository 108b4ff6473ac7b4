"""What a user or a caller can tell the readers."""

from dataclasses import dataclass
from typing import Literal

from oregrade.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    axis_unit: str | None = None
    id: str | None = None  # the column of sample ids; guessed from the headers if None
    images: str | None = None  # the column of picture files; a folder is then one of pictures
    # The caller's knowledge of columns, by name or glob. One that is absent is no error.
    text: tuple[str, ...] = ()  # kept exactly as written
    numbers: tuple[str, ...] = ()  # read as numbers, however many cells are unreadable
    keep_damaged: bool = False  # a bad file among good ones gives an empty row with its `damage`


class AbsentError(InputError):
    """The column or sheet that an option names is not in the file."""

    def __init__(self, message: str, option: str = "id") -> None:
        super().__init__(message)
        self.option = option
