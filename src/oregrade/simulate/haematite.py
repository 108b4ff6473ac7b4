"""Simulated slices of banded haematite ore, scanned in sunlight by a field spectrometer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from oregrade.samples import Floats
from oregrade.simulate.reflectance import Mineral, reflectance

# From the paper.
CLASS_COUNTS = (64, 19, 8)  # under 10% magnetic, 10 to 20%, and over 20%
SAMPLES, REPLICATES, CHANNELS = sum(CLASS_COUNTS), 5, 973
TOTAL_IRON = (20, 40)  # %

# Everything else is assumed. Bands stand where these minerals have them; strengths are guesses.
CLASS_LIMITS = (0.5, 10, 20, 35)  # % of the iron that is in magnetite
HAEMATITE = Mineral(5.26, 0.699, 2.9, 5e-4, [(660, 45, 0.004), (870, 85, 0.005)], (480, 17, 3))
MAGNETITE = Mineral(5.17, 0.724, 2.4, 1, [])
GOETHITE = Mineral(
    4.2, 0.629, 2.3, 8e-4, [(660, 50, 0.005), (930, 110, 0.008), (1930, 60, 0.002)], (440, 22, 2)
)
CHLORITE = Mineral(
    2.9,
    0.2,
    1.6,
    0.001,
    [(720, 70, 0.008), (1050, 200, 0.01), (1400, 15, 0.004), (2255, 15, 0.01), (2340, 28, 0.02)],
    (380, 40, 0.05),
)
QUARTZ = Mineral(2.65, 0, 1.54, 2e-5, [(1420, 30, 1e-4), (1930, 45, 3e-4), (2210, 30, 1e-4)])
MINERALS = (HAEMATITE, MAGNETITE, GOETHITE, CHLORITE, QUARTZ)
GRAINS = (25, 35, 10, 30, 90)  # um, for each mineral
MINOR_SHARES = (0.05, 0.08)  # the most goethite and chlorite, by mass
TEXTURE_SPREAD, GRAIN_SPREAD = 0.2, 0.08  # of log grain size: all minerals together, and each
BANDING = 0.05  # of each mineral's log share, between the spots that replicates see
INCIDENCE = (25, 45)  # degrees
GAIN_SPREAD, STEP_SPREAD = 0.02, 0.008  # between scans, and between a scan's detectors
DETECTOR_ENDS = (343.1, 1000, 1900, 2502.1)  # nm
DETECTOR_CHANNELS = (480, 243, 250)
NOISE = 1e-4  # in reflectance, where the sunlight is brightest
VAPOUR_BANDS = ((1380, 30), (1870, 35), (2560, 60))  # centre and standard deviation, in nm
MAGNETIC_ERROR, IRON_ERROR = 0.3, 0.15  # the assays' standard deviations, in %
NEW_SAMPLES = 12
BLOCK_VALUES = 65_536  # computed at once, which keeps them in the processor's cache


@dataclass(frozen=True)
class HaematiteScans:
    axis: Floats  # nm
    spectra: Floats  # reflectance, (samples x replicates, channels), each sample's rows together
    magnetic: Floats  # the assayed magnetic share of each sample, in %
    iron: Floats  # the assayed total iron, in %


def simulate_haematite(
    samples: int = SAMPLES, seed: int = 0, *, channels: int = CHANNELS, replicates: int = 1
) -> HaematiteScans:
    """Simulated scans and assays, with the classes in the paper's proportions."""
    if min(samples, replicates) < 1 or channels < 2:
        raise ValueError("samples and replicates must be at least 1, and channels at least 2.")
    generator = np.random.default_rng(seed)
    magnetic = _magnetic_assays(generator, samples)
    iron = generator.uniform(*TOTAL_IRON, samples).round(2)
    masses = _masses(
        generator,
        np.maximum(generator.normal(magnetic, MAGNETIC_ERROR), 0) / 100,
        generator.normal(iron, IRON_ERROR) / 100,
    ).repeat(replicates, axis=0)
    masses *= generator.lognormal(0, BANDING, masses.shape)
    texture = generator.lognormal(0, TEXTURE_SPREAD, (samples, 1)) * GRAINS
    grains = (texture * generator.lognormal(0, GRAIN_SPREAD, texture.shape)).repeat(replicates, 0)
    sun = np.cos(np.radians(generator.uniform(*INCIDENCE, samples))).repeat(replicates)

    places = np.cumsum([0, *DETECTOR_CHANNELS])
    axis = np.interp(np.linspace(0, places[-1], channels), places, DETECTOR_ENDS)
    detector = np.searchsorted(DETECTOR_ENDS[1:-1], axis)
    gains = generator.lognormal(0, STEP_SPREAD, (len(masses), len(DETECTOR_CHANNELS)))
    gains *= generator.lognormal(0, GAIN_SPREAD, (len(masses), 1))
    noise = NOISE / np.sqrt(_sunlight(axis))
    spectra = np.empty((len(masses), channels))
    block = max(BLOCK_VALUES // channels, 1)
    for start in range(0, len(masses), block):
        rows = slice(start, start + block)
        clean = reflectance(MINERALS, masses[rows], grains[rows], sun[rows], axis)
        spectra[rows] = clean * gains[rows][:, detector]
        spectra[rows] += noise * generator.standard_normal(clean.shape, dtype=np.float32)
    return HaematiteScans(axis, spectra, magnetic, iron)


def write_haematite_campaign(folder: Path, seed: int = 0) -> None:
    """Write scans with their assays to calibrate on, and a dozen later ones."""
    first = simulate_haematite(SAMPLES, seed, replicates=REPLICATES)
    later = simulate_haematite(NEW_SAMPLES, seed + 2**32, replicates=REPLICATES)
    _write(first, 1, folder / "scans", folder / "simulated_assays.csv")
    _write(later, SAMPLES + 1, folder / "new_scans", folder / "simulated_new_assays.csv")


def _magnetic_assays(generator: np.random.Generator, samples: int) -> Floats:
    """Uniform within each class, and never on a limit."""
    ranks = (generator.permutation(samples) + 0.5) / samples
    classes = np.searchsorted(np.cumsum(CLASS_COUNTS), ranks * SAMPLES)
    limits = np.array(CLASS_LIMITS)
    return generator.uniform(limits[classes] + 0.01, limits[classes + 1] - 0.01).round(2)


def _masses(generator: np.random.Generator, magnetic: Floats, iron: Floats) -> Floats:
    """The minerals' mass shares in ore with that share of iron, and of its iron in magnetite."""
    goethite, chlorite = generator.uniform(0, MINOR_SHARES, (len(iron), 2)).T
    magnetite = iron * magnetic / MAGNETITE.iron
    rest = iron * (1 - magnetic) - goethite * GOETHITE.iron - chlorite * CHLORITE.iron
    others = np.column_stack([rest / HAEMATITE.iron, magnetite, goethite, chlorite])
    return np.column_stack([others, 1 - others.sum(axis=1)])


def _sunlight(axis: Floats) -> Floats:
    """A 5,800 K black body through water vapour, as a share of its peak."""
    light = (500 / axis) ** 5 * np.expm1(2481 / 500) / np.expm1(2481 / axis)
    depth = sum(4 * np.exp(-(((axis - centre) / width) ** 2) / 2) for centre, width in VAPOUR_BANDS)
    return light * np.exp(-depth)


def _write(scans: HaematiteScans, first: int, folder: Path, sheet: Path) -> None:
    """One Spectra Vista .sig file for each scan, and the assay sheet."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"H{first + index:03d}" for index in range(len(scans.iron))]
    panel = 1e5 * _sunlight(scans.axis)
    starts = (f"{nm:.1f}  {light:.2f}" for nm, light in zip(scans.axis, panel, strict=True))
    table = "".join(f"{start}  %.2f  %.3f\n" for start in starts)
    for row, spectrum in enumerate(scans.spectra):
        file = f"{names[row // REPLICATES]}_{row % REPLICATES + 1}.sig"
        header = (
            f"/*** Spectra Vista SIG Data ***/\nname= {file}\ninstrument= simulated (HR-1024)\n"
            "error= 0, 0\nunits= Radiance, Radiance\ncomm= simulated haematite ore\ndata= \n"
        )
        values = np.column_stack([spectrum * panel, 100 * spectrum]).ravel().tolist()
        (folder / file).write_text(header + table % tuple(values), encoding="ascii")
    assays = {"sample": names, "magnetic (%)": scans.magnetic, "TFe (%)": scans.iron}
    pl.DataFrame(assays).write_csv(sheet)
