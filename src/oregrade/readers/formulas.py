"""Keeping CSV text from becoming a spreadsheet formula, and taking that guard off again."""

import polars as pl

_FORMULA = r"'*\s*[=+\-@]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def guard(texts: pl.Series) -> pl.Series:
    """An apostrophe before each text that a spreadsheet would evaluate."""
    risky = texts.str.contains(f"^{_FORMULA}")
    if not risky.any():
        return texts
    return ("'" + texts).zip_with(risky & ~texts.str.contains(_NUMBER), texts).alias(texts.name)


def unguard(texts: pl.Series) -> pl.Series:
    if not texts.str.starts_with("'").any():
        return texts
    return texts.str.replace(f"^'({_FORMULA})", "$1")
