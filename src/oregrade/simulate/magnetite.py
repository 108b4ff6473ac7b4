"""Simulated filter cakes from a two-stage magnetite concentrator, read by XRF and assayed."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from scipy.special import ndtr

from oregrade.samples import Floats
from oregrade.simulate.analyser import expected_counts
from oregrade.simulate.fluorescence import Cakes
from oregrade.simulate.xray import Material


@dataclass(frozen=True)
class Stream:
    name: str
    grade: tuple[float, float]  # % Fe, lowest and highest
    passing: tuple[float, float]  # the share of its mass that passes 200 mesh


STREAMS = (
    Stream("first concentrate", grade=(35, 40), passing=(0.40, 0.50)),
    Stream("second concentrate", grade=(55, 65), passing=(0.70, 0.80)),
    Stream("tailings", grade=(6, 12), passing=(0.45, 0.55)),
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
MESH_200 = 74e-4  # cm
GAIN_SPREAD = 0.003  # relative standard deviation of tube output and cake height
ASSAY_ERROR = (0.08, 0.002)  # standard deviation: % Fe, plus a share of the grade
PERSISTENCE = 0.7  # the correlation between one round of samples and the next
START = np.datetime64(datetime(2025, 1, 6, 6), "us")
INTERVAL = np.timedelta64(40, "m")  # so each stream is sampled every two hours
COLUMNS = {"I_Fe_Ka": "Fe", "I_Ca_Ka": "Ca", "I_Si_Ka": "Si", "I_air": "Ar"}
BLOCK = 4096  # cakes computed at once, which bounds memory


def simulate_magnetite(
    samples: int = 153, seed: int = 0, *, coarseness: float = 0.1
) -> pl.DataFrame:
    """Simulated readings (net counts in 35 s) with dry-basis assays (`TFe`, in %).

    The streams are sampled in turn. The columns are `sample`, `time`, `stream`, `I_Fe_Ka`,
    `I_Ca_Ka`, `I_Si_Ka`, `I_air` and `TFe`. `coarseness` multiplies every particle size: 1 is
    the mill's product, and 0 a uniform cake with absorption and enhancement alone. At the default,
    a straight line errs about as much as in the paper.
    """
    if samples < 1 or coarseness < 0:
        raise ValueError("samples must be at least 1, and coarseness at least 0.")
    generator = np.random.default_rng(seed)
    order = np.arange(samples)
    streams = [STREAMS[k] for k in order % len(STREAMS)]
    phases = [Material.of(*phase) for phase in PHASES]
    grade = _wander(generator, samples, [stream.grade for stream in STREAMS])
    passing = _wander(generator, samples, [stream.passing for stream in STREAMS])
    solids = _minerals(generator, phases[:-1], grade)
    water = generator.uniform(*MOISTURE, (samples, 1))
    shares = np.hstack([solids * (1 - water), water])
    grains = coarseness * _chords(phases[:-1], solids, passing)
    chords = np.pad(grains, [(0, 0), (0, 1)])  # water is a film, with no grains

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
            "stream": [stream.name for stream in streams],
            **counts,
            "TFe": assay.round(2),
        }
    )


def _wander(generator: np.random.Generator, samples: int, limits: ArrayLike) -> Floats:
    """Values uniform within `limits`, each correlated with the last one of the same stream.

    `limits` is one (lowest, highest) pair, or one for each stream.
    """
    lowest, highest = np.transpose(limits)
    shocks = generator.standard_normal((math.ceil(samples / len(STREAMS)), len(STREAMS)))
    shocks[1:] *= np.sqrt(1 - PERSISTENCE**2)
    uniform = ndtr(lfilter([1], [1, -PERSISTENCE], shocks, axis=0))
    return (lowest + (highest - lowest) * uniform).ravel()[:samples]


def _minerals(generator: np.random.Generator, minerals: list[Material], grade: Floats) -> Floats:
    """The minerals' mass shares in dry solids that hold `grade` % of iron."""
    calcite = _wander(generator, len(grade), CALCITE)
    actinolite = _wander(generator, len(grade), ACTINOLITE)
    gangue = np.column_stack([1 - calcite - actinolite, calcite, actinolite])
    ore_iron, *gangue_irons = (mineral.fractions.get("Fe", 0) for mineral in minerals)
    gangue_iron = gangue @ gangue_irons
    magnetite = (grade / 100 - gangue_iron) / (ore_iron - gangue_iron)
    return np.column_stack([magnetite, gangue * (1 - magnetite)[:, None]])


def _chords(minerals: list[Material], solids: Floats, passing: Floats) -> Floats:
    """The mean path through each mineral's grains, in cm.

    A classifier cuts by settling rate, so a dense mineral leaves the mill finer (Stokes' law).
    """
    diameter = MESH_200 / -np.log1p(-passing)
    relative = np.array([(mineral.density - 1) ** -0.5 for mineral in minerals])
    return 2 / 3 * np.outer(diameter / (solids @ relative), relative)
