"""What held-out predictions say about the assays: which look wrong, and which are lacking."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oregrade.calibration.statistics import scored
from oregrade.runtime.classes import Classes
from oregrade.samples import Floats

SUSPECT_SCORE = 3.5  # robust standard deviations
SUSPECT_FACTOR = 1.5
BANDS = 6
ENOUGH_IN_BAND = 5


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    samples: int
    rmse: float | None
    wanted: int  # more samples to assay here


@dataclass(frozen=True)
class ClassTally:
    """What became of the readings whose assay is in one class."""

    name: str
    predicted: list[int]  # by class
    uncertain: int
    missed: int  # wrong, and not marked uncertain


def class_tallies(held_out: pl.DataFrame, classes: Classes) -> list[ClassTally]:
    rows = scored(held_out.filter(round=0))
    true, found, low, high = (
        classes.index(rows[name].to_numpy()) for name in ("assay", "predicted", "low", "high")
    )
    uncertain = (
        (low != high) | (rows["distance"] >= 1).to_numpy() | rows["low"].is_null().to_numpy()
    )
    return [
        ClassTally(
            name,
            np.bincount(found[true == index], minlength=len(classes.names)).tolist(),
            int(np.sum((true == index) & uncertain)),
            int(np.sum((true == index) & (found != index) & ~uncertain)),
        )
        for index, name in enumerate(classes.names)
    ]


def suspect_assays(held_out: pl.DataFrame) -> pl.DataFrame:
    """Samples whose assay is far from a prediction made without it, worst first."""
    samples = (
        scored(held_out)
        .group_by("group", "assay", maintain_order=True)
        .agg(pl.col("id").first(), pl.col("predicted", "spread", "distance").mean())
    )
    predicted, assay = samples["predicted"].to_numpy(), samples["assay"].to_numpy()
    errors = predicted - assay
    score = _robust_score(errors / samples["spread"].to_numpy())
    if assay.min() >= 0 and assay.any():
        # A slipped weight or dilution is wrong by a factor, which at low grade is a small error.
        offset = 0.05 * assay.mean()
        factors = np.log((np.maximum(predicted, 0) + offset) / (assay + offset))
        glaring = (np.abs(factors) > np.log(SUSPECT_FACTOR)) & (np.abs(_robust_score(errors)) > 1.5)
        by_factor = _robust_score(factors) * glaring
        score = np.where(np.abs(by_factor) > np.abs(score), by_factor, score)
    score *= np.abs(errors) > 1e-6 * assay.std()
    return (
        samples.with_columns(score=score, unusual_reading=pl.col("distance") >= 1)
        .filter(pl.col("score").abs() > SUSPECT_SCORE)
        .sort(pl.col("score").abs(), descending=True)
        .select("id", "assay", "predicted", "score", "unusual_reading")
    )


def _robust_score(values: Floats) -> Floats:
    """From medians, which the very blunders that they are to show up cannot sway."""
    centred = values - np.median(values)
    return centred / max(1.4826 * np.median(np.abs(centred)), 1e-12 * np.abs(centred).max(), 1e-300)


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


def sample_errors(held_out: pl.DataFrame) -> Floats:
    """In order, and one a sample: replicates share an error, which would pass for drift."""
    rows = scored(held_out).sort("order", maintain_order=True)
    errors = (pl.col("predicted") - pl.col("assay")).mean()
    return rows.group_by("group", maintain_order=True).agg(error=errors)["error"].to_numpy()


def autocorrelation(series: Floats, most_lags: int) -> Floats:
    centred = series - series.mean()
    lags = range(1, min(most_lags, len(series) // 2) + 1)
    return np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred or 1)


def neighbours_agree(held_out: pl.DataFrame) -> bool:
    """Whether errors run in streaks, so that shuffled folds learn from a sample's neighbours."""
    errors = sample_errors(held_out)
    return bool(np.any(autocorrelation(errors, 1) > max(0.3, 3.5 / np.sqrt(len(errors)))))
