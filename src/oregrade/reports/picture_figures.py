"""The chart and the pictures that a report adds for photographs."""

import base64

import polars as pl
from matplotlib.axes import Axes

from oregrade.calibration.relative_errors import LIMIT, relative_errors
from oregrade.reports.figures import ALERT, COLOURS, GUIDE, MOST_POINTS, svg_image


class PictureCharts:
    def __init__(self, held_out: pl.DataFrame) -> None:
        self.rows = relative_errors(held_out)

    def against_limit(self) -> str:
        def draw(axes: Axes) -> None:
            shown = self.rows.gather_every(len(self.rows) // MOST_POINTS + 1)
            for over, colour in ((False, COLOURS[0]), (True, ALERT)):
                part = shown.filter((pl.col("relative") > LIMIT) == over)
                axes.plot(part["assay"], 100 * part["relative"], "o", ms=3.5, mew=0, color=colour)
            axes.axhline(100 * LIMIT, color=GUIDE, lw=0.8, ls="--")
            axes.set_yscale("symlog", linthresh=1, linscale=0.4)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.set(xlabel="Assay", ylabel="Relative error, %", ylim=(0, None))

        return svg_image(draw)

    def worst(self) -> list[dict[str, object]]:
        """The rows that have a thumbnail, with it as a `data:` address."""
        return [
            row
            | {"address": f"data:image/jpeg;base64,{base64.b64encode(row['thumbnail']).decode()}"}
            for row in self.rows.drop_nulls("thumbnail").to_dicts()
        ]
