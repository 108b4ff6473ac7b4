"""Simulated wells of three mixed dyes: broad bands, no white reference, rims, glints and errors.

Nothing here was fitted to real pictures. The colour blend's views were chosen on these and on the
simulated Pr and Nd solutions.
"""

from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from oregrade.sensors.light import eight_bit

NM = np.arange(400.0, 701.0, 5)
DYES = {"red_pct": (515, 38), "blue_pct": (625, 32), "yellow_pct": (425, 36)}  # nm, and spread
SIDE = 24


def bell(centre, spread):
    return np.exp(-(((NM - centre) / spread) ** 2) / 2)


def write_wells(folder: Path, seed: int, count: int = 130) -> Path:
    """Each seed has its own dye strengths, noise, and one or two plates under different lights."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    camera = np.array([bell(600, 35), bell(535, 38), bell(460, 30)])
    bands = np.array([bell(*band) + 0.05 for band in DYES.values()]) * rng.uniform(1, 4, (3, 1))
    plates = 1 + seed % 2
    lights = 0.55 * np.exp(rng.normal(0, 0.2, (plates, 1)) + rng.normal(0, 0.08, (plates, 3)))
    stocks = np.exp(rng.normal(0, 0.2, (plates, 3)))
    pipetting, shading = rng.uniform(0.005, 0.03), rng.uniform(0.03, 0.12)
    shares = rng.dirichlet([1.5] * 3, count)
    down, across = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    for well, mixture in enumerate(shares):
        plate = well % plates
        made = np.maximum(mixture + rng.normal(0, pipetting, 3), 0) * stocks[plate]
        radius = np.hypot(down - rng.normal(0, 0.08), across - rng.normal(0, 0.08))
        depth = rng.normal(1, 0.04) * (1 + 0.3 * radius**2)  # the meniscus
        light = 10 ** -(depth[..., None] * (made @ bands)) @ camera.T / camera.sum(axis=1)
        light += 0.04 * np.exp(rng.normal(0, 0.3))  # glare
        light[radius > 0.85] = 0.6
        glint = np.hypot(down - rng.uniform(-1, 1), across - rng.uniform(-1, 1))
        light += np.exp(-((glint / 0.15) ** 2))[..., None]
        light *= lights[plate] * np.exp(rng.normal(0, shading) + rng.normal(0, 0.015, 3))
        light += rng.normal(0, 0.01, light.shape) * np.sqrt(light)
        Image.fromarray(eight_bit(light)).save(folder / f"{well}.png")
    table = pl.DataFrame(100 * shares, list(DYES), orient="row")
    table.with_columns(file=pl.format("{}.png", pl.int_range(count))).write_csv(
        folder / "wells.csv"
    )
    return folder / "wells.csv"
