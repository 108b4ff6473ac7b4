"""Reading the economics from a file and from flags."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from oregrade.errors import InputError, suggestion
from oregrade.readers.limits import check_size
from oregrade.runtime.economics import Economics, Element, Fines, Sizes, Terms

MOST_BYTES = 10**6
_TABLES: dict[str, type[Terms]] = {"elements": Element, "fines": Fines, "sizes": Sizes}


def settle_economics(
    source: str | Path | Mapping[str, Any] | None,
    flags: Mapping[str, float | None],
    earlier: Economics | None = None,
) -> Economics:
    """The terms of a file, or else those of an `earlier` rule, with the flags laid over them."""
    if source is None:
        fields, origin = (earlier or Economics()).model_dump(), ""
    elif isinstance(source, Mapping):
        fields, origin = dict(source), "economics: "
    else:
        fields, origin = _read(Path(source)), f"{source}: "
    given = {key: float(value) for key, value in flags.items() if value is not None}
    try:
        return Economics.model_validate(fields | given)
    except ValidationError as error:
        # A misspelt key also shows as a missing one.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise InputError(_complaint(first, origin, given)) from error


def _read(path: Path) -> dict[str, Any]:
    check_size(path, MOST_BYTES)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write `key = 1.5` with a decimal point and no "
            'unit, and put text and names with spaces in straight "quotes".'
        ) from error


def _complaint(error: Mapping[str, Any], origin: str, flags: Mapping[str, float]) -> str:
    path = [str(part) for part in error["loc"] if not re.match("constrained-|dict\\[", str(part))]
    if not path:
        text = str(error["ctx"]["error"])
        return f"{origin}{text}." if origin else f"{text[0].upper()}{text[1:]}."
    key = ".".join(path)
    if error["type"] == "extra_forbidden":
        table = _TABLES[path[0]] if len(path) > 1 else Economics
        if table is not Economics and path[-1] in Economics.model_fields:
            return f"{origin}unknown key '{key}'. Move {path[-1]} above the first [table]."
        return f"{origin}unknown key '{key}'. {suggestion(path[-1], table.model_fields)}"
    place = f"--{key.replace('_', '-')}" if key in flags else f"{origin}{key}"
    if error["type"] == "missing":
        return f"{place} is missing."
    value, bounds = error["input"], error.get("ctx", {})
    if bounds.get("le", bounds.get("lt")) == 1 and 1 < value <= 100:
        return f"{place} is {value:g}, but is a share from 0 to 1. Write {value / 100:g}."
    wanted = "be a [table] of keys" if error["type"] in ("model_type", "dict_type") else None
    return f"{place} is {value!r:.60}, but should {wanted or error['msg'].split('should ')[-1]}."
