"""Errors as shares of the assay, against the limit that a separation plant works to."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from oregrade.calibration.findings import ENOUGH_IN_BAND
from oregrade.calibration.statistics import scored

LIMIT = 0.05


@dataclass(frozen=True)
class RelativeErrors:
    mean: float
    largest: float
    pictures: int
    within: int  # those that meet the limit, in every repeat
    holds_above: float | None  # the highest assay that does not, if a few lie above it
    limit: float = LIMIT

    @classmethod
    def of(cls, held_out: pl.DataFrame) -> Self | None:
        rows = relative_errors(held_out)
        if rows.is_empty():
            return None
        errors, assays = rows["relative"].to_numpy(), rows["assay"].to_numpy()
        failed = errors > LIMIT
        highest = assays[failed].max() if failed.any() else None
        clear = (
            highest is not None
            and rows.filter(assays > highest)["group"].n_unique() >= ENOUGH_IN_BAND
        )
        pictures = rows["row"].n_unique()
        within = pictures - rows.filter(failed)["row"].n_unique()
        return cls(errors.mean(), errors.max(), pictures, within, highest if clear else None)


def relative_errors(held_out: pl.DataFrame) -> pl.DataFrame:
    """The held-out rows with a `relative` error, largest first. An assay of zero has none."""
    relative = (pl.col("predicted") / pl.col("assay") - 1).abs()
    rows = scored(held_out).filter(pl.col("assay") != 0).with_columns(relative=relative)
    return rows.sort("relative", descending=True, maintain_order=True)
