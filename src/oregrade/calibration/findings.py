"""What held-out predictions say about the assays: which look wrong, and which are lacking."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oregrade.calibration.statistics import scored

SUSPECT_SCORE = 3.5  # robust standard deviations
BANDS = 6
ENOUGH_IN_BAND = 5


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    samples: int
    rmse: float | None
    wanted: int  # more samples to assay here


def suspect_assays(held_out: pl.DataFrame) -> pl.DataFrame:
    """Samples whose assay is far from a prediction made without it, worst first."""
    samples = (
        scored(held_out)
        .group_by("group", "assay", maintain_order=True)
        .agg(pl.col("id").first(), pl.col("predicted", "spread", "distance").mean())
    )
    errors = (samples["predicted"] - samples["assay"]).to_numpy()
    relative = errors / samples["spread"].to_numpy()
    # The median is not swayed by the very blunders that it is to show up.
    usual = 1.4826 * np.median(np.abs(relative - np.median(relative)))
    floor = 1e-6 * samples["assay"].to_numpy().std()
    score = (relative - np.median(relative)) / max(usual, 1e-300) * (np.abs(errors) > floor)
    return (
        samples.with_columns(score=score, unusual_reading=pl.col("distance") >= 1)
        .filter(pl.col("score").abs() > SUSPECT_SCORE)
        .sort(pl.col("score").abs(), descending=True)
        .select("id", "assay", "predicted", "score", "unusual_reading")
    )


def grade_bands(held_out: pl.DataFrame) -> list[Band]:
    """Equal bands across the assayed range, and how many more samples each needs."""
    rows = held_out.filter("measured")
    assay = rows["assay"].to_numpy()
    edges = np.linspace(assay.min(), assay.max(), BANDS + 1)
    band_of_row = np.searchsorted(edges[1:-1], assay, side="right")
    bands = []
    for index in range(BANDS):
        part = rows.filter(band_of_row == index)
        errors = (part["predicted"] - part["assay"]).drop_nulls().to_numpy()
        rmse = float(np.sqrt(np.mean(errors**2))) if len(errors) else None
        count = part["group"].n_unique()
        bands.append(
            Band(edges[index], edges[index + 1], count, rmse, max(ENOUGH_IN_BAND - count, 0))
        )
    return bands
