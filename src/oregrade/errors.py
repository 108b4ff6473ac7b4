"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can mend. The message gives the file, place, cause and remedy."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt name, or else lists them."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(name.lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    return f"Choose from: {listing(by_lower.values(), 20)}."
