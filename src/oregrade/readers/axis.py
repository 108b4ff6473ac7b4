"""Numeric headers to a spectral axis."""

import re
from dataclasses import dataclass

import numpy as np

from oregrade.errors import InputError
from oregrade.readers.cells import Style, parse_grid, thousands
from oregrade.readers.options import ReadOptions
from oregrade.readers.table import Table
from oregrade.samples import Cell, Floats, Indices, plain

LEAST_CHANNELS = 3
_UNITS = {  # to the standard unit and its factor
    "nm": ("nm", 1.0),
    "um": ("nm", 1e3),
    "μm": ("nm", 1e3),
    "cm-1": ("cm-1", 1.0),
    "cm^-1": ("cm-1", 1.0),
    plain("cm⁻¹"): ("cm-1", 1.0),
    "1/cm": ("cm-1", 1.0),
    "kev": ("keV", 1.0),
    "ev": ("keV", 1e-3),
}
_CHANNEL = re.compile(
    rf"(-?[\d.,]+(?:e[+-]?\d+)?)_?[(\[]?({'|'.join(map(re.escape, _UNITS))})?[)\]]?"
)


@dataclass(frozen=True)
class Axis:
    positions: Indices  # of the channels in the table, in the order of `values`
    values: Floats  # ascending
    unit: str | None


def find_axis(table: Table, options: ReadOptions) -> Axis | None:
    if options.axis_unit and plain(options.axis_unit) not in _UNITS:
        raise InputError(
            f"--axis-unit cannot be '{options.axis_unit}'. Choose from: nm, um, cm-1, keV, eV."
        )
    matches = {i: _CHANNEL.fullmatch(plain(h.text)) for i, h in enumerate(table.headers)}
    found = {i: match for i, match in matches.items() if match}
    if len(found) < LEAST_CHANNELS:
        return None
    parsed = parse_grid([[match[1] for match in found.values()]])
    numeric = parsed.marks[0] == Cell.MEASURED
    positions = np.array(list(found))[numeric]
    values, styles = parsed.values[0, numeric], parsed.styles[0, numeric]
    if len(positions) < LEAST_CHANNELS:
        return None

    # 998, 1,000, 1,002: the reading under which the axis runs one way is the right one.
    for style, other in ((Style.EITHER_COMMA, "point"), (Style.EITHER_POINT, "comma")):
        grouped = np.where(styles == style, thousands(values), values)
        own = Style.COMMA if other == "point" else Style.POINT
        if (styles == style).any() and not (styles == own).any():
            turns = _turns(grouped) - _turns(values)
            if turns < 0 or (turns == 0 and table.decimal == other):
                values = grouped

    written = {found[i][2] or plain(table.headers[i].unit or "") for i in positions} & set(_UNITS)
    if len({_UNITS[unit] for unit in written}) > 1:
        raise InputError(
            f"{table.source}: the numeric headers mix {' and '.join(sorted(written))}. "
            "Keep one spectrum in a table."
        )
    stated = next(iter(written), plain(options.axis_unit or ""))
    unit, factor = _UNITS.get(stated, (None, 1.0))
    order = np.argsort(values, kind="stable")
    repeated = np.flatnonzero(np.diff(values[order]) == 0)
    if len(repeated):
        first, second = positions[order][repeated[0] : repeated[0] + 2]
        raise InputError(
            f"{table.source}: columns {first + 1} and {second + 1} are both channel "
            f"{table.headers[first].text}. Remove one, or export the headers with more decimals."
        )
    scaled = values[order] if factor == 1 else np.round(values[order] * factor, 9)
    return Axis(positions[order], scaled, unit)


def _turns(values: Floats) -> int:
    return int(np.count_nonzero(np.diff(np.sign(np.diff(values)))))
