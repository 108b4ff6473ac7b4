"""From the words that files put on their axes to our units and quantities."""

import re

import numpy as np

from oregrade.readers.instruments.reading import Unusable
from oregrade.samples import Floats

AXIS_UNITS = (
    (r"1/cm|cm\W{0,3}1|cm⁻¹|wavenumber", "cm-1", 1.0),
    (r"\bnm\b|nanomet", "nm", 1.0),
    (r"\b[u\u00b5\u03bc]m\b|micromet|micron", "nm", 1e3),
    (r"\bkev\b", "keV", 1.0),
    (r"\bev\b", "keV", 1e-3),
)
# The first match counts, so that log(1/reflectance) is not taken for reflectance.
QUANTITIES = (
    (r"deriv|continuum|kubelka", None),
    (r"^abs(orbance)?\b|log\w* ?\(?1 ?/ ?[rt]", "absorbance"),
    (r"\blog", None),
    (r"reflect|^% ?r$", "reflectance"),
    (r"transmi|^% ?t$", "transmittance"),
    (r"irradiance", "irradiance"),
    (r"radiance", "radiance"),
    (r"^cps$|counts ?(/|per) ?s", "counts per second"),
    (r"^counts?$", "counts"),
)
FRACTIONS = ("reflectance", "transmittance")
HIGHEST_FRACTION = 2  # glints and poor references pass 1, but not over a quarter of a spectrum


def in_unit(axis: Floats, *labels: str | None) -> tuple[Floats, str]:
    """The axis in nm, cm-1 or keV, by the first label that names a unit."""
    for label in filter(None, labels):
        for pattern, unit, factor in AXIS_UNITS:
            if re.search(pattern, label, re.IGNORECASE):
                # Rounded so that 0.46 um is 460 nm, and not 460.00000000000006.
                return (axis if factor == 1 else np.round(axis * factor, 9)), unit
    stated = f"its axis is in {labels[0][:40]!r}" if labels[0] else "its axis has no unit"
    raise Unusable(f"{stated}. If it is in nm, um, cm-1, keV or eV, say so with --axis-unit.")


def quantity_of(label: str) -> str | None:
    """Our name for what a label describes, or else the label's own words."""
    words = " ".join(label[:80].lower().split())
    named = next((name for pattern, name in QUANTITIES if re.search(pattern, words)), None)
    return named or words or None


def is_fraction(values: Floats) -> bool:
    return bool((values > HIGHEST_FRACTION).sum() <= np.isfinite(values).sum() / 4)


def from_percent(values: Floats) -> Floats:
    return np.round(values / 100, 14)  # so that 6.19% is 0.0619, and not 0.061900000000000004
