"""Simulated months of an on-stream analyser and its laboratory, on the magnetite concentrator."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter

from oregrade.simulate.magnetite import COLUMNS, STREAMS, simulate_magnetite

READINGS_A_DAY = 12  # of each stream
# How much of the fall each line suffers: a film on the window absorbs soft lines most.
SENSITIVITY = {"I_Fe_Ka": 1.0, "I_Ca_Ka": 1.15, "I_Si_Ka": 1.5, "I_air": 1.2}
DRIFTING = 0.22


@dataclass(frozen=True)
class Plant:
    readings: pl.DataFrame  # time, stream and the four intensities
    assays: pl.DataFrame  # time, stream and TFe


def simulate_plant(
    days: int = 365,
    seed: int = 0,
    *,
    fall: float = 0.0,
    steady_days: int = 30,
    sampling_error: float = 0.0,
    persistence: float = 0.0,
) -> Plant:
    """Each stream read every two hours, and assayed twice a day.

    After `steady_days`, the iron line loses the share `fall` of its counts a year: 0 is a stable
    analyser, and `DRIFTING` a drifting one. `sampling_error` (% Fe) is added to the assays, with
    the correlation `persistence` between one and the next of a stream.
    """
    streams = len(STREAMS)
    cakes = simulate_magnetite(days * READINGS_A_DAY * streams, seed)
    rounds = np.arange(len(cakes)) // streams
    left = (1 - fall) ** (np.maximum(rounds / READINGS_A_DAY - steady_days, 0) / 365)
    counts = {name: (cakes[name] * left ** SENSITIVITY[name]).round() for name in COLUMNS}
    assays = cakes.filter(rounds % (READINGS_A_DAY // 2) == 0).select("time", "stream", "TFe")
    shocks = np.random.default_rng([seed, 1]).standard_normal((len(assays) // streams, streams))
    shocks[1:] *= np.sqrt(1 - persistence**2)
    errors = sampling_error * lfilter([1], [1, -persistence], shocks, axis=0).ravel()
    return Plant(
        cakes.select("time", "stream", **counts),
        assays.with_columns((pl.col("TFe") + errors).round(2)),
    )
