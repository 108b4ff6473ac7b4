"""The ordinates of a JCAMP-DX `(X++(Y..Y))` table, plain or compressed.

Each line opens with an X, which FIRSTX and LASTX make redundant. In compressed lines a letter
stands for the sign and first digit of a value (SQZ), of a difference from the last value (DIF),
or of a count of repeats (DUP). After a line that ends in a difference, the next line states the
last value again, as a check.
"""

import re

import numpy as np

from oregrade.readers.instruments.parsing import check_count, numbers
from oregrade.readers.instruments.reading import Damaged
from oregrade.samples import Floats, Mask

MAX_CHARACTERS_A_POINT = 80  # a whole line
VALUE, DIFFERENCE, REPEAT = range(3)
LETTERS = {
    letter: f" {kind} {sign}{digit}"
    for kind, sign, letters, first in (
        (VALUE, "", "@ABCDEFGHI", 0),
        (VALUE, "-", "abcdefghi", 1),
        (DIFFERENCE, "", "%JKLMNOPQR", 0),
        (DIFFERENCE, "-", "jklmnopqr", 1),
        (REPEAT, "", "STUVWXYZs", 1),
    )
    for digit, letter in enumerate(letters, first)
}
# E and e are also exponents, so they show compression only where an exponent cannot stand.
SURE_LETTERS = [letter for letter in LETTERS if letter not in "Ee"]
TWO_EXPONENTS = re.compile(r"e\d*e")
LEADING_X = re.compile(r"\n[ \t]*[+-]?[\d.]+(?:[Ee][+-]\d+)?")
PLAIN_X = re.compile(r"\n[ \t]*[+-]?[\d.]+(?:[Ee][+-]?\d+)?")
PLAIN_START = re.compile(r"[ \t,](?=[\d.])|(?=[+-])")
JOINING_SIGN = re.compile(r"(?<=[\d.])(?=[+-])")


def ordinates(body: str, count: int) -> Floats:
    """The `count` values of a table, NaN where it has `?`."""
    if any(letter in body for letter in SURE_LETTERS) or TWO_EXPONENTS.search(body.lower()):
        values = _expanded(body, count)
    else:
        plain = PLAIN_X.sub(" ", "\n" + body).replace("?", " nan ")
        values = numbers(JOINING_SIGN.sub(" ", plain) if "-" in plain or "+" in plain else plain)
    check_count(len(values), count)
    return values


def _expanded(body: str, count: int) -> Floats:
    if len(body) > MAX_CHARACTERS_A_POINT * count:
        raise Damaged(f"its data are far longer than the {count:,} values that its header states")
    kinds, amounts, opens_line = _tokens(body)
    # A repeat stands for that many of the token before it, which is already there once.
    is_repeat = kinds == REPEAT
    if (opens_line & (kinds != VALUE)).any() or (is_repeat[1:] & is_repeat[:-1]).any():
        raise Damaged("a difference or a repeat in its data has no value before it")
    times = np.where(is_repeat, amounts - 1, 1)
    if times.sum() > count + opens_line.sum():
        check_count(int(min(times.sum(), 1e15)), count)
    tokens = np.repeat(np.arange(len(kinds)), times.astype(np.intp))
    stated = tokens - is_repeat[tokens]
    is_difference, amounts = kinds[stated] == DIFFERENCE, amounts[stated]

    places = np.arange(len(tokens))
    start = np.maximum.accumulate(np.where(is_difference, 0, places))
    climb = np.cumsum(np.where(is_difference, amounts, 0))
    values = amounts[start] + (climb - climb[start])

    checks = np.flatnonzero(opens_line[tokens][1:] & is_difference[:-1]) + 1
    failed = ~np.isclose(values[checks], values[checks - 1], rtol=1e-9, atol=1e-6)
    if failed.any():
        raise Damaged(f"the check value after point {checks[failed][0] - failed.argmax()} is wrong")
    return np.delete(values, checks)


def _tokens(body: str) -> tuple[Floats, Floats, Mask]:
    """Each token's kind and amount, and whether it is the first of its line."""
    text = LEADING_X.sub("\n", "\n" + body)
    text = PLAIN_START.sub(f" {VALUE} ", text)
    for letter, kind_and_digit in LETTERS.items():
        text = text.replace(letter, kind_and_digit)
    pairs = numbers(text.replace("?", f" {VALUE} nan ").replace("\n", " -1 0 "))
    if len(pairs) % 2 or not np.isin(pairs[::2], (-1, VALUE, DIFFERENCE, REPEAT)).all():
        raise Damaged("its compressed data cannot be read")
    is_break = pairs[::2] == -1
    tokens = np.flatnonzero(~is_break)
    return pairs[::2][tokens], pairs[1::2][tokens], is_break[tokens - 1]
