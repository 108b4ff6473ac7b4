"""Telling from their names what XRF columns hold."""

import re
from collections.abc import Sequence

_SYMBOLS = (
    "Li Be B C N O F Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb "
    "Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm "
    "Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Th U"
)
_WORDS = {
    "Fe": "iron 铁 全铁",
    "Si": "silica silicon 硅",
    "Ca": "calcium lime 钙",
    "Al": "alumina aluminium aluminum 铝",
    "Cu": "copper 铜",
    "Zn": "zinc 锌",
    "Pb": "lead 铅",
    "Ni": "nickel 镍",
    "S": "sulphur sulfur 硫",
    "Au": "gold 金",
    "Ag": "silver 银",
}
_ELEMENTS = {symbol.lower(): symbol for symbol in _SYMBOLS.split()}
_NAMED = {word: symbol for symbol, words in _WORDS.items() for word in words.split()}
# An element with its oxide, its line or a mark of "total": Fe2O3T, CaCO3, FeKa1, TFe.
_ENDING = r"(?:\d?o\d?|co3|[klm](?:[ab]\d*|\d+)|[klm])?(?:t|tot|total)?"
_FORMULAS = [
    re.compile(rf"{lead}([a-z]{{{letters}}}){_ENDING}")
    for lead in ("", "(?:total|t|m|i)")
    for letters in (2, 1)
]
_GREEK = str.maketrans("\N{GREEK SMALL LETTER ALPHA}\N{GREEK SMALL LETTER BETA}", "ab")
_ERROR_WORDS = {"error", "err", "sd", "std", "sigma", "2sigma", "2s", "unc", "uncertainty", "误差"}
_COMPTON_WORDS = {"compton", "inc", "incoh", "incoherent"}
_SCATTER_WORDS = _COMPTON_WORDS | {"rayleigh", "coh", "coherent", "scatter"}


def words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+|[^\W\d_a-z]+", name.casefold().translate(_GREEK))


def is_error(name: str) -> bool:
    return "±" in name or "+/-" in name or not _ERROR_WORDS.isdisjoint(words(name))


def element_of(name: str) -> str | None:
    """The element that a header such as `TFe`, `Fe2O3`, `ref_Fe` or `I_Fe_Ka` is about."""
    found = [element for word in words(name) if (element := _element_in(word))]
    # A leading I stands for intensity, and a leading C for concentration.
    if len(found) > 1 and found[0] in ("I", "C"):
        return found[1]
    return found[0] if found and words(name)[:1] != ["i"] else None


def _element_in(word: str) -> str | None:
    if word in ("no", "pct", "ppm", "cps", "total", "int"):  # not N, P, C or In
        return None
    for formula in _FORMULAS:
        if (match := formula.fullmatch(word)) and match[1] in _ELEMENTS:
            return _ELEMENTS[match[1]]
    return _NAMED.get(re.sub("品位|含量|强度", "", word))


def own_line(target: str, inputs: Sequence[str]) -> str | None:
    """The input of the target's element: a net intensity if there is one, and K alpha first."""
    element = element_of(target)
    lines = [
        name
        for name in inputs
        if element
        and element_of(name) == element
        and not is_error(name)
        and _SCATTER_WORDS.isdisjoint(words(name))
    ]

    def preference(name: str) -> tuple[int, ...]:
        text = "".join(words(name))
        return "net" in text, "ka" in text, "la" in text, -len(text)

    return max(lines, key=preference, default=None)


def compton_line(inputs: Sequence[str]) -> str | None:
    return next((name for name in inputs if _COMPTON_WORDS & set(words(name))), None)


def total_counts(inputs: Sequence[str]) -> str | None:
    return next((n for n in inputs if "total" in words(n) and element_of(n) is None), None)
