"""Simulated filter cakes from a two-stage magnetite concentrator, read by XRF and assayed."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtr

from oregrade.samples import Floats
from oregrade.simulate.analyser import expected_counts
from oregrade.simulate.fluorescence import Cakes
from oregrade.simulate.xray import Material


@dataclass(frozen=True)
class Stream:
    name: str
    lowest: float  # % Fe
    highest: float
    chord: float  # the mean path through a grain, in micrometres


STREAMS = (
    Stream("first concentrate", 35, 40, chord=10),
    Stream("second concentrate", 55, 65, chord=6),
    Stream("tailings", 6, 12, chord=8),
)
PHASES = (  # formula, and density in g/cm3
    ("Fe3O4", 5.17),  # magnetite
    ("SiO2", 2.65),  # quartz
    ("CaCO3", 2.71),  # calcite
    ("Ca2Mg3.5Fe1.5Si8O22(OH)2", 3.1),  # actinolite
    ("H2O", 1.0),
)
CALCITE, ACTINOLITE = (0.02, 0.12), (0.10, 0.30)  # shares of the gangue; the rest is quartz
MOISTURE = (0.005, 0.02)  # of the dried cake
GRIND_SPREAD = 0.08  # relative standard deviations, from cake to cake
GAIN_SPREAD = 0.003  # tube output and the cake's height
ASSAY_ERROR = (0.08, 0.002)  # standard deviation: % Fe, plus a share of the grade
PERSISTENCE = 0.7  # the correlation between one round of samples and the next
START = np.datetime64(datetime(2025, 1, 6, 6), "us")
INTERVAL = np.timedelta64(40, "m")  # so each stream is sampled every two hours
COLUMNS = {"I_Fe_Ka": "Fe", "I_Ca_Ka": "Ca", "I_Si_Ka": "Si", "I_air": "Ar"}
BLOCK = 4096  # cakes computed at once, which bounds memory


def simulate_magnetite(samples: int = 153, seed: int = 0) -> pl.DataFrame:
    """Simulated readings (net counts in 35 s) with dry-basis assays (`TFe`, in %).

    The streams are sampled in turn. The columns are `sample`, `time`, `stream`, `I_Fe_Ka`,
    `I_Ca_Ka`, `I_Si_Ka`, `I_air` and `TFe`.
    """
    if samples < 1:
        raise ValueError(f"samples must be at least 1, not {samples}")
    generator = np.random.default_rng(seed)
    order = np.arange(samples)
    stream = order % len(STREAMS)
    lowest, highest, chord = np.array([(s.lowest, s.highest, s.chord) for s in STREAMS])[stream].T
    grade = lowest + (highest - lowest) * _wander(generator, samples)
    phases = [Material.of(*phase) for phase in PHASES]
    shares = _phase_shares(generator, phases, grade)
    chord = chord * 1e-4 * generator.lognormal(0, GRIND_SPREAD, samples)
    chords = np.outer(chord, [formula != "H2O" for formula, _ in PHASES])  # water is a film

    blocks = [
        expected_counts(Cakes(phases, shares[rows], chords[rows]), ("Fe", "Ca", "Si"))
        for rows in np.split(order, order[BLOCK::BLOCK])
    ]
    gain = generator.lognormal(0, GAIN_SPREAD, samples)
    counts = {
        column: generator.poisson(gain * np.concatenate([block[element] for block in blocks]))
        for column, element in COLUMNS.items()
    }
    assay = generator.normal(grade, ASSAY_ERROR[0] + ASSAY_ERROR[1] * grade)
    return pl.DataFrame(
        {
            "sample": [f"SIM-{number:04d}" for number in range(1, samples + 1)],
            "time": START + order * INTERVAL,
            "stream": [STREAMS[k].name for k in stream],
            **counts,
            "TFe": assay.round(2),
        }
    )


def _wander(generator: np.random.Generator, samples: int) -> Floats:
    """Values uniform on (0, 1), each correlated with the last one of the same stream."""
    shocks = generator.standard_normal((-(-samples // len(STREAMS)), len(STREAMS)))
    shocks[1:] *= np.sqrt(1 - PERSISTENCE**2)
    return ndtr(lfilter([1], [1, -PERSISTENCE], shocks, axis=0)).ravel()[:samples]


def _phase_shares(generator: np.random.Generator, phases: list[Material], grade: Floats) -> Floats:
    """Mass shares of `PHASES` in moist cakes whose dry solids hold `grade` % of iron."""
    calcite, actinolite = (
        low + (high - low) * _wander(generator, len(grade)) for low, high in (CALCITE, ACTINOLITE)
    )
    gangue = np.column_stack([1 - calcite - actinolite, calcite, actinolite])
    ore_iron, *gangue_irons, _ = (phase.fractions.get("Fe", 0) for phase in phases)
    gangue_iron = gangue @ gangue_irons
    magnetite = (grade / 100 - gangue_iron) / (ore_iron - gangue_iron)
    solids = np.column_stack([magnetite, gangue * (1 - magnetite)[:, None]])
    water = generator.uniform(*MOISTURE, len(grade))
    return np.column_stack([solids * (1 - water)[:, None], water])
