"""What was understood of a file, as data and as text."""

from typing import Any

import numpy as np
from rich.cells import cell_len

from oregrade.errors import listing
from oregrade.samples import Cell, Column, Samples, Spectra

_COUNTS = ("missing", "below", "above", "unreadable")


def summarise(samples: Samples) -> dict[str, Any]:
    return {
        "file": samples.source,
        "rows": len(samples),
        "id": samples.id_column,
        "columns": [_column(samples, column) for column in samples.columns],
        "axis": _axis(samples.spectra) if samples.spectra else None,
        "notes": list(samples.notes),
    }


def _column(samples: Samples, column: Column) -> dict[str, Any]:
    counts = np.zeros(len(Cell), dtype=int)
    low = high = None
    if column.kind == "text":
        counts[Cell.BLANK] = np.count_nonzero(column.values == "")
    else:
        known = column.values[~np.isnan(column.values)]
        counts[Cell.BLANK] = len(column.values) - len(known)
        if len(known):
            low, high = known.min().item(), known.max().item()
        if column.kind == "number":
            counts = np.bincount(column.cells, minlength=len(Cell))
        elif low and high:
            low, high = low.isoformat(" "), high.isoformat(" ")
    return {
        "name": column.name,
        "kind": column.kind,
        "unit": column.unit,
        "missing": int(counts[Cell.BLANK]),
        "censored": int(counts[Cell.BELOW] + counts[Cell.ABOVE]),
        "below": int(counts[Cell.BELOW]),
        "above": int(counts[Cell.ABOVE]),
        "unreadable": int(counts[Cell.UNREADABLE]),
        "min": low,
        "max": high,
        "problem": column.problem,
    }


def _axis(spectra: Spectra) -> dict[str, Any]:
    return {
        "unit": spectra.unit,
        "first": float(spectra.axis[0]),
        "last": float(spectra.axis[-1]),
        "count": len(spectra.axis),
        "quantity": spectra.quantity,
        "missing": int(np.isnan(spectra.values).sum()),
    }


def describe(samples: Samples) -> str:
    summary = summarise(samples)
    lines = [f"{samples.source}: {len(samples):,} row{'s' * (len(samples) != 1)}"]
    if samples.id_column:
        lines.append(f"Sample ids: {samples.id_column}")
    else:
        lines.append("Sample ids: none found (name a column with --id)")
    if axis := summary["axis"]:
        lines.append(
            f"Spectra: {axis['count']:,} channels from {axis['first']:g} to {axis['last']:g} "
            + (axis["unit"] or "(no unit: give it with --axis-unit)")
            + (f", {axis['quantity']}" if axis["quantity"] else "")
            + (f", {axis['missing']:,} values missing" if axis["missing"] else "")
        )
    if samples.columns:
        lines += ["", *_column_table(samples, summary["columns"])]

    unreadable = [
        f"{column.name}: "
        + listing(
            (f"'{t[:30]}' (line {samples.lines[r]})" for r, t in column.unreadable.items()), 3
        )
        for column in samples.columns
        if column.unreadable
    ]
    problems = [column.problem for column in samples.columns if column.problem]
    for title, entries in (
        ("Notes", samples.notes),
        ("Cells that are not numbers", unreadable),
        ("To settle before these columns can be used", problems),
    ):
        if entries:
            lines += ["", f"{title}:", *(f"  {entry}" for entry in entries)]
    return "\n".join(map(_printable, lines))


def _column_table(samples: Samples, summaries: list[dict[str, Any]]) -> list[str]:
    counts = [name for name in _COUNTS if any(summary[name] for summary in summaries)]
    rows = [["Column", "Kind", "Unit", *map(str.capitalize, counts), "Values"]]
    for column, summary in zip(samples.columns, summaries, strict=True):
        tallies = [f"{summary[name]:,}" if summary[name] else "" for name in counts]
        rows.append(
            [column.name, column.kind, column.unit or "", *tallies, _range(column, summary)]
        )
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def _range(column: Column, summary: dict[str, Any]) -> str:
    if column.problem:
        return "in doubt: see below"
    if column.kind == "text":
        texts = (text if len(text) <= 24 else f"...{text[-21:]}" for text in column.values if text)
        return listing(dict.fromkeys(texts), 3)
    if summary["min"] is None:
        return ""
    form = "{:.7g} to {:.7g}" if column.kind == "number" else "{} to {}"
    return form.format(summary["min"], summary["max"])


def _printable(line: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in line)
