"""Error statistics, in the style of ISO 12099 and ASTM E1655."""

from typing import Any

import numpy as np
import polars as pl

from oregrade.runtime.manifest import Statistics, Validation
from oregrade.samples import Floats, Indices

LEAST_GAIN = 0.05  # of the mean's squared error; anything less is of no use to a plant
CONFIDENCE = 0.95
RESAMPLES = 1000
MOST_BINS = 500
FEWEST_IN_STREAM = 2


def scored(held_out: pl.DataFrame) -> pl.DataFrame:
    """The rows that count in statistics: measured in the laboratory, and predicted unseen."""
    return held_out.filter(pl.col("measured") & pl.col("predicted").is_not_null())


def summarise(held_out: pl.DataFrame, method: str) -> Validation:
    """Statistics overall, and within each stream against that stream's own mean."""
    rows = scored(held_out)
    streams = {
        name: statistics(part, "stream_mean")
        for (name,), part in rows.sort("stream", maintain_order=True)
        .partition_by("stream", as_dict=True)
        .items()
        if name and len(part) >= FEWEST_IN_STREAM
    }
    return Validation(method=method, overall=statistics(rows, "mean"), streams=streams)


def statistics(rows: pl.DataFrame, baseline: str) -> Statistics:
    assay, predicted = rows["assay"].to_numpy(), rows["predicted"].to_numpy()
    errors, baseline_errors = predicted - assay, rows[baseline].to_numpy() - assay
    groups = np.unique(rows["group"].to_numpy(), return_inverse=True)[1]
    figures = error_figures(predicted, assay)
    sep = float(errors.std(ddof=1)) if len(errors) > 1 else None
    centred = predicted - predicted.mean()
    bounded = rows.drop_nulls("low")
    covered = (bounded["low"] <= bounded["assay"]) & (bounded["assay"] <= bounded["high"])
    half = (bounded["high"] - bounded["low"]).to_numpy() / 2
    relative = np.abs(errors[assay > 0]) / assay[assay > 0]
    return Statistics(
        n=rows["row"].n_unique(),
        samples=int(groups.max()) + 1,
        **figures,
        bias=errors.mean(),
        sep=sep,
        rpd=_ratio(assay.std(ddof=1), sep) if sep else None,
        rpiq=_ratio(np.ptp(np.quantile(assay, [0.25, 0.75])), figures["rmse"]),
        max_error=np.abs(errors).max(),
        slope=_ratio(centred @ assay, centred @ centred) if np.ptp(predicted) else None,
        accuracy=1 - relative.mean() if assay.min() > 0 and relative.mean() < 1 else None,
        coverage=covered.to_numpy().mean() if len(bounded) else None,
        half_widths=tuple(np.quantile(half, [0.1, 0.9])) if len(bounded) else None,
        mean_rmse=np.sqrt(np.mean(baseline_errors**2)),
        skill=(figures["r2"] or 0) > 0 and beats(errors, baseline_errors, groups),
    )


def error_figures(predicted: Floats, assay: Floats) -> dict[str, Any]:
    mse = np.mean((predicted - assay) ** 2)
    return {
        "rmse": float(np.sqrt(mse)),
        "mae": float(np.abs(predicted - assay).mean()),
        "r2": float(1 - mse / assay.var()) if np.ptp(assay) else None,
    }


def beats(errors: Floats, baseline_errors: Floats, groups: Indices) -> bool:
    """Whether the errors are usefully smaller, and stay smaller as the samples are resampled."""
    if errors @ errors > (1 - LEAST_GAIN) * (baseline_errors @ baseline_errors):
        return False
    gains = np.bincount(groups % MOST_BINS, baseline_errors**2 - errors**2)
    draws = np.random.default_rng(0).choice(gains, (RESAMPLES, len(gains))).sum(axis=1)
    return bool(np.mean(draws > 0) >= CONFIDENCE)


def _ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None
