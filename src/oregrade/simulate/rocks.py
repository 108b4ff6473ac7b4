"""Simulated ore-sorting test campaigns: rocks with sensor responses, masses and assays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, ndtr

from oregrade.samples import Floats, Indices

ROCKS_A_BLOCK = 8
OREBODIES = ("north", "south", "east", "west", "deep", "oxide")
Responses = dict[str, np.ndarray]


@dataclass(frozen=True)
class Draw:
    """The random numbers of one campaign. `site` gives what all of a deposit's rocks share."""

    site: np.random.Generator
    rocks: np.random.Generator
    block: Indices

    def noise(self, spread: float = 1.0) -> Floats:
        return self.rocks.normal(0, spread, len(self.block))

    def geology(self) -> Floats:
        """A standard normal property, in which the rocks of a block are alike."""
        shared = self.rocks.normal(size=self.block.max() + 1)[self.block]
        return 0.6 * shared + 0.8 * self.noise()

    def orebody(self) -> Indices:
        return self.rocks.integers(len(OREBODIES), size=self.block.max() + 1)[self.block]


def simulate_rocks(kind: str, count: int, site: int = 0, seed: int = 0) -> pl.DataFrame:
    """`rock`, `block`, `mass_kg`, `grade` and the inputs. One `site` is one deposit and sensor."""
    draw = Draw(
        np.random.default_rng([site, list(KINDS).index(kind)]),
        np.random.default_rng([site, seed, count]),
        np.arange(count) // ROCKS_A_BLOCK,
    )
    grade, responses = KINDS[kind](draw)
    return pl.DataFrame(
        {
            "rock": [f"R{number:04}" for number in range(1, count + 1)],
            "block": [f"B{number + 1:03}" for number in draw.block],
            "mass_kg": (0.4 * np.exp(draw.noise(0.5))).round(4),
            "grade": grade.round(4),
        }
        | responses,
        nan_to_null=True,
    )


def _gold(draw: Draw) -> tuple[Floats, Responses]:
    """Nuggety gold, unseen by XRF, which follows sulphide in one lode and potassium in another."""
    sulphide, potassic, host = draw.geology(), draw.geology(), draw.geology()
    lode = np.where(host > draw.site.uniform(-0.8, 0.8), sulphide, potassic)
    grade = 0.15 * np.exp(draw.site.uniform(0.9, 1.4) * lode + draw.noise(0.9))
    signals = {"S": sulphide, "As": sulphide, "K": potassic, "Rb": potassic, "Ti": host, "Fe": host}
    for element in ("Ca", "Mn", "Cr", "Ni", "Cu", "Zn", "Sr", "Zr", "Pb", "W"):
        signals[element] = draw.site.uniform(-0.6, 0.6) * host + 0.8 * draw.geology()
    responses = {}
    for element, signal in signals.items():
        counts = 200 * np.exp(0.8 * signal + draw.noise(draw.site.uniform(0.3, 0.7)))
        limit = 150 if element in ("As", "Pb", "W") else 0
        responses[f"xrf_{element}"] = np.where(counts > limit, counts.round(1), np.nan)
    return grade, responses


def _lodes(draw: Draw) -> tuple[Floats, Responses]:
    """Patchy gold in four lodes, each with its own pathfinders among many mostly blank elements."""
    lode, alteration = draw.orebody() % 4, draw.geology()
    veined = expit(4 * (alteration - draw.site.uniform(0.6, 1.2)))
    grade = (0.02 + veined * np.exp(draw.site.normal(0, 0.6, 4)[lode])) * np.exp(draw.noise(0.9))
    responses = {}
    for element in range(28):
        follows = draw.site.normal(0, 1.2, 4) * (draw.site.random(4) < 0.12)
        if element < 4:
            follows[element] = draw.site.uniform(0, 2.5)
        level = draw.site.normal(0, 0.5, 4)[lode] + 0.4 * draw.geology() + draw.noise(0.2)
        counts = 100 * np.exp(level + follows[lode] * (0.6 * veined + 0.3 * alteration))
        limit = draw.site.choice([0, 0, 150, 300])
        responses[f"xrf_{element + 1:02}"] = np.where(counts > limit, counts.round(1), np.nan)
    return grade, responses


def _copper(draw: Draw) -> tuple[Floats, Responses]:
    """Porphyry copper. XRF reads the metal, but only on one face of a patchy rock."""
    grade = 0.3 * np.exp(0.8 * draw.geology())
    iron = 3 * np.exp(0.3 * draw.geology()) + grade
    face = grade * np.exp(draw.noise(draw.site.uniform(0.3, 0.8)))
    responses: Responses = {
        "xrf_Cu": draw.rocks.poisson(900 * face / (1 + 0.1 * iron) + 20),
        "xrf_Fe": draw.rocks.poisson(400 * iron * np.exp(draw.noise(0.2))),
        "xrf_Ca": draw.rocks.poisson(300 * np.exp(0.5 * draw.geology())),
        "em_conductivity": (np.sqrt(grade) + draw.noise(0.5)).round(4),
        "colour_brightness": (0.5 - 0.02 * iron + draw.noise(0.08)).round(4),
    }
    return grade, responses


def _calcite(draw: Draw) -> tuple[Floats, Responses]:
    """Limestone with dolomite and shale, under four sensors of one response each."""
    grade = 100 * expit(1.2 + 1.1 * draw.geology())
    blur = draw.site.uniform(0.7, 1.6)
    responses = {
        "xrf_Ca": 40 * grade + draw.noise(350 * blur),
        "nir_depth": 0.3 * (grade / 100) ** 2 + draw.noise(0.06 * blur),
        "colour_grey": 90 - 0.5 * grade + draw.noise(14 * blur),
        "xrt_ratio": 1.3 + 0.0003 * grade + draw.noise(0.03),
    }
    return grade, {name: values.round(4) for name, values in responses.items()}


def _bands(draw: Draw) -> tuple[Floats, Responses]:
    """X-ray band shares. Sulphide carries the gold, and each orebody's host has its own density."""
    orebody, sulphide = draw.orebody(), draw.geology()
    tenor, host = draw.site.normal(0, [[0.4], [0.6]], (2, len(OREBODIES)))[:, orebody]
    grade = (0.05 + 1.5 * expit(3 * (sulphide - 0.6))) * np.exp(tenor + draw.noise(0.7))
    density = sulphide + host + draw.noise(draw.site.uniform(0.3, 0.8))
    responses: Responses = {"orebody": np.array(OREBODIES)[orebody]}
    for model, level in ((60, 0.25), (70, 0.52), (80, 0.84)):
        high, low = (ndtr(side * (density - level + draw.noise(0.15)) - 0.3) for side in (1, -1))
        shares = {"high": high, "medium": np.abs(1 - high - low), "low": low}
        responses |= {f"xrt_dm{model}_{band}": share.round(4) for band, share in shares.items()}
    return grade, responses


def _noise(draw: Draw) -> tuple[Floats, Responses]:
    """A sensor that sees the host rock, which says nothing of the grade."""
    grade = 0.3 * np.exp(draw.geology())
    return grade, {f"xrf_{k}": (100 + 10 * draw.geology()).round(2) for k in "ABCDE"}


KINDS: dict[str, Callable[[Draw], tuple[Floats, Responses]]] = {
    "gold": _gold,
    "copper": _copper,
    "calcite": _calcite,
    "bands": _bands,
    "noise": _noise,
    "lodes": _lodes,
}
