"""A small copy of the pictures that have the largest relative errors."""

import io
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw

from oregrade.calibration.relative_errors import relative_errors
from oregrade.samples import Samples
from oregrade.sensors.picture_checks import Pictures
from oregrade.sensors.pictures import Preparation, open_photograph, pictures_of

SHOWN = 6
LONG_SIDE = 240
OUTLINES = ("#c23b22", "#1f6f9f")  # of the region, and of the white reference


def with_worst_pictures(held_out: pl.DataFrame, samples: Samples, spec: Pictures) -> pl.DataFrame:
    """With a JPEG `thumbnail` on each target's worst rows, so that a report needs no files."""
    paths, keys = pictures_of(samples, spec.column), ["target", "row", "round"]
    ranked = relative_errors(held_out).unique(["target", "row"], keep="first", maintain_order=True)
    worst = ranked.group_by("target").head(SHOWN).select(keys)
    copies = {row: _thumbnail(paths[row], spec.preparation) for row in worst["row"].unique()}
    thumbnails = pl.Series([copies[row] for row in worst["row"]], dtype=pl.Binary)
    return held_out.join(
        worst.with_columns(thumbnail=thumbnails), keys, "left", maintain_order="left"
    )


def _thumbnail(path: Path | None, preparation: Preparation) -> bytes:
    pixels = open_photograph(path).pixels
    scale = LONG_SIDE / max(pixels.shape[:2])
    step = max(int(0.5 / scale), 1)
    small = (pixels[::step, ::step] >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
    height, width = (max(round(scale * side), 1) for side in pixels.shape[:2])
    picture = Image.fromarray(small).resize((width, height), Image.Resampling.BOX)
    for region, colour in zip((preparation.region, preparation.white), OUTLINES, strict=True):
        if region:
            [(rows, columns)] = region.tiles((height, width))
            corners = (columns.start, rows.start, columns.stop - 1, rows.stop - 1)
            ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=2)
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
