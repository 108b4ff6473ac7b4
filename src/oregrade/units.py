"""Units of concentration, and units as headers write them."""

import re
from functools import lru_cache

PPM_PER_UNIT = {"%": 1e4, "ppm": 1.0, "g/t": 1.0, "ppb": 1e-3}

_SPELLINGS = {
    "%": "% ％ pct percent perc wt% wt.% wt-% %wt wtpct mass% mass-% m% %m/m %w/w w/w% weight% "  # noqa: RUF001
    "gew.-% gew% ma.-% g/100g",
    "ppm": "ppm ppmw mg/kg mgkg μg/g ug/g ugg",
    "g/t": "g/t gt gpt g/tonne g/mt gt-1 克/吨 г/т",  # noqa: RUF001
    "ppb": "ppb μg/kg ug/kg ng/g mg/t",
}
_CANONICAL = {s.casefold(): unit for unit, names in _SPELLINGS.items() for s in names.split()}
_OTHER = re.compile(
    r"k?cps|counts?|cts|[kcmμun]?m|cm-1|ft|[km]?g|t|tph|m?s|secs?|min|h|[μum]?l|k?e?v|[μum]a|"
    r"°[cf]?|deg[cf]?|k?pa|bar|rpm|m[23²³]|(at|mol|vol)\.?%|‰|opt|a\.u\.|"
    r"([μumk]?g|t|oz|lb|c|k?cps|counts|cts|n?m[3³]?|m?l|m?mol)/(m?l|k?g|s?t|ton|h|s|min|c?m[23²³]|[μum]a)"
)
_BRACKETED = re.compile(r"(.*\S)\s*[(\[（]([^()\[\]]+)[)\]）]")  # noqa: RUF001
_SUFFIXED = re.compile(
    r"(.*?[^\s_,./-])"
    r"(?:[\s_,./-]*((?:wt|mass)?[\s._-]?%)|[\s_,./-]+((?:wt[\s_]?|[mu]?g_)?[^\s_,.-]+))",
    re.IGNORECASE,
)


def conversion(unit: str | None, wanted: str | None) -> float | None:
    """The factor from `unit` to `wanted`: 1 if either is unstated, None if there is none."""
    if unit is None or wanted is None or unit == wanted:
        return 1.0
    if unit in PPM_PER_UNIT and wanted in PPM_PER_UNIT:
        return PPM_PER_UNIT[unit] / PPM_PER_UNIT[wanted]
    rates = {"cps": 1.0, "kcps": 1e3}
    if unit.lower() in rates and wanted.lower() in rates:
        return rates[unit.lower()] / rates[wanted.lower()]
    return 1.0 if unit.lower() == wanted.lower() else None


def unit_named(text: str) -> str | None:
    """The unit that `text` spells (canonical if a concentration, else as written), or None."""
    written = text.strip().strip("()[]").strip()
    key = "".join(written.casefold().replace("_", "").split())
    return _CANONICAL.get(key) or (written if _OTHER.fullmatch(key) else None)


@lru_cache(maxsize=4096)
def split_unit(name: str) -> tuple[str, str | None]:
    """A header's quantity and unit: `Fe (%)` and `Fe_pct` both give ("Fe", "%")."""
    if len(name) > 200:
        return name, None
    if (found := _BRACKETED.fullmatch(name)) and (unit := unit_named(found[2])):
        return found[1], unit
    if found := _SUFFIXED.fullmatch(name):
        # With no brackets, a short ending is more often an element or a line (I_S, Pb_L).
        unit = unit_named(found[2] or found[3])
        if unit and (unit in PPM_PER_UNIT or "/" in unit or unit.lower() in ("cps", "kcps")):
            return found[1], unit
    return name, None
