"""A simulated sorting test: X-ray frames of gold ore on a belt, and the laboratory's sheet.

rocks = write_belt_campaign(folder)
particles = oregrade.xrt(folder / "low", folder / "high")
assays = laboratory_sheet(rocks, particles)
"""

from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from oregrade.files import atomic
from oregrade.sensors.xray import Counts
from oregrade.simulate.belt_images import Scanner
from oregrade.simulate.belt_rocks import lay_rocks

SHAPE = (400, 1024)
COVER = 0.2
DETECTION_LIMIT = 0.01  # g/t
ASSAY_ERROR = 0.05  # relative


def write_belt_campaign(folder: Path, seed: int = 0, frames: int = 6) -> pl.DataFrame:
    """Write 16-bit frames of about 60 rocks each into `folder`/low and `folder`/high.

    `folder`/waste_low.tif and waste_high.tif show barren rocks, to serve as a reference.
    Returns the truth, one row a rock: frame, x, y, width, height, area, mass (g), gold (g/t).
    """
    rng, scanner = np.random.default_rng(seed), Scanner(seed=seed)
    for energy in ("low", "high"):
        (folder / energy).mkdir(parents=True, exist_ok=True)
    waste, _ = lay_rocks(rng, SHAPE, COVER, diameters=(40, 70), lode_share=0)
    _save(scanner.expose(waste, rng), folder / "waste_low.tif", folder / "waste_high.tif")
    rocks = []
    for number in range(1, frames + 1):
        name = f"simulated_{number:02}"
        paths, laid = lay_rocks(rng, SHAPE, COVER)
        _save(scanner.expose(paths, rng), *(folder / e / f"{name}.tif" for e in ("low", "high")))
        rocks += [{"frame": name, **rock} for rock in laid]
    return pl.DataFrame(rocks)


def laboratory_sheet(rocks: pl.DataFrame, particles: pl.DataFrame, seed: int = 0) -> pl.DataFrame:
    """Simulated assays, as `sample`, `mass (g)` and `Au (g/t)`, for the rocks that `xrt` found.

    `rocks` is what `write_belt_campaign` returned. Each of `particles` takes the rock of its
    frame whose centre is nearest to its own.
    """
    centre = {
        "across": pl.col("x") + pl.col("width") / 2,
        "along": pl.col("y") + pl.col("height") / 2,
    }
    apart = sum((pl.col(axis) - pl.col(f"{axis}_right")) ** 2 for axis in centre)
    matched = (
        particles.select("sample", "frame", **centre)
        .join(rocks.select("frame", "mass", "gold", **centre), on="frame")
        .sort("sample", apart)
        .unique("sample", keep="first", maintain_order=True)
    )
    error = np.random.default_rng(seed).lognormal(0, ASSAY_ERROR, len(matched))
    assays = np.maximum(matched["gold"].to_numpy() * error, DETECTION_LIMIT).round(2)
    return matched.select("sample", pl.col("mass").round(1).alias("mass (g)")).with_columns(
        pl.Series("Au (g/t)", assays)
    )


def _save(images: tuple[Counts, Counts], *paths: Path) -> None:
    for counts, path in zip(images, paths, strict=True):
        with atomic(path) as temporary:
            Image.fromarray(counts).save(temporary)
