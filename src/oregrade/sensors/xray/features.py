"""Each rock's size, attenuation, and shares of the density bands."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from oregrade.sensors.xray import Singles
from oregrade.sensors.xray.density import PERCENTS, STARVED, steps
from oregrade.sensors.xray.runs import Runs

MODELS = (60, 70, 80)
MEDIUM = 10  # the medium band of DM-60 lies between DM-50 and DM-70
BLOCK = 2**15  # pixels worked on at once, which stay in the processor's cache


def sizes(runs: Runs) -> dict[str, NDArray]:
    left, top, right, bottom = runs.bounds
    return {"x": left, "y": top, "width": right - left, "height": bottom - top, "area": runs.areas}


def features(
    runs: Runs, low: Singles, high: Singles, table: Singles
) -> tuple[dict[str, NDArray], dict[str, NDArray]]:
    """By rock: the features that need no curves, and those that do.

    `low` and `high` hold the attenuation of `runs.pixels`, and `table` is `Curves.table`.
    """
    all_low, all_high, lit_low, lit_high, on_median, lit, *above = map(
        runs.total, _sums_by_run(runs, low, high, table)
    )
    area = runs.areas
    with np.errstate(invalid="ignore", divide="ignore"):  # a wholly dark rock has no ratio
        ratio, excess = lit_low / lit_high, lit_low / on_median - 1
    plain = {
        "diameter": np.sqrt(4 * area / np.pi),
        "bulk": all_high,
        "attenuation_low": all_low / area,
        "attenuation_high": all_high / area,
        "ratio": np.where(lit_high > 0, ratio, np.nan),
        "dark": 1 - lit / area,
    }
    over = dict(zip(PERCENTS, above, strict=True))
    banded = {"excess": excess}
    for model in MODELS:
        lower, upper = over[model - MEDIUM], over[model + MEDIUM]
        banded[f"dm{model}_high"] = upper / area
        banded[f"dm{model}_medium"] = (lower - upper) / area
        banded[f"dm{model}_low"] = (lit - lower) / area
    return plain, banded


def _sums_by_run(runs: Runs, low: Singles, high: Singles, table: Singles) -> Singles:
    """Low and high over all pixels; then, over those not starved, low, high, the median curve,
    their number, and the number above each curve."""
    sums = np.empty((6 + len(table), len(runs.first)), np.float32)
    edges = np.unique([*np.searchsorted(runs.first, range(0, len(low), BLOCK)), len(runs.first)])
    places = np.append(runs.first, len(low))
    for start, stop in pairwise(edges):
        block = slice(places[start], places[stop])
        first = runs.first[start:stop] - block.start
        values = np.empty((len(sums), block.stop - block.start), np.float32)
        values[0], values[1] = low[block], high[block]
        lit = np.less(values[0], STARVED, out=values[5])
        np.multiply(values[:2], lit, out=values[2:4])
        curves = table.take(steps(values[1]), axis=1, mode="clip", out=values[6:])
        np.multiply(curves[0], lit, out=values[4])
        np.greater(values[2], curves, out=curves)
        sums[:, start:stop] = np.add.reduceat(values, first, axis=1)
    return sums
