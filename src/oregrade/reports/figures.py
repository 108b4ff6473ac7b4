"""The report's charts, as SVG images."""

import base64
import io
import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oregrade.calibration.findings import autocorrelation, sample_errors
from oregrade.calibration.statistics import scored
from oregrade.samples import Floats

MOST_POINTS = 1500
MOST_LABELS = 6
MOST_LAGS = 20
COLOURS = ("#1f6f9f", "#d08a1d", "#3d8f5f", "#8a5fa8", "#6b6b6b", "#2aa7b0")
MARKERS = "osD^vP"  # so that streams stay apart in black and white
ALERT, GUIDE = "#c23b22", "#555555"
STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "oregrade",
    "text.parse_math": False,
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}


class Charts:
    """Each chart is a `data:` address for an `img`, where no user's text can act as markup."""

    def __init__(
        self, held_out: pl.DataFrame, label: str, suspects: Collection[object], timed: bool
    ) -> None:
        self.rows = (
            scored(held_out.filter(round=0))
            .sort("order", maintain_order=True)
            .with_columns(
                error=pl.col("predicted") - pl.col("assay"),
                place=pl.int_range(1, pl.len() + 1),
                suspect=pl.col("id").is_in(list(suspects)),
            )
        )
        self.errors = self.rows["error"].to_numpy()
        self.shown = self.rows.gather_every(len(self.rows) // MOST_POINTS + 1)
        self.labelled = list(suspects)[:MOST_LABELS]
        self.label = label
        self.timed = timed

    def against_assay(self) -> str:
        def draw(axes: Axes) -> None:
            bounded = self.shown.drop_nulls("low")
            if len(bounded) <= 400:
                axes.vlines(*bounded["assay", "low", "high"], color="#c4ccd2", lw=0.7, zorder=1)
            self._scatter(axes, "assay", "predicted")
            low, high = np.quantile(self.rows["assay", "predicted"].to_numpy(), [0, 1])
            margin = 0.06 * (high - low) or 1
            ends = (low - margin, high + margin)
            axes.plot(ends, ends, color=GUIDE, lw=0.8, zorder=1)
            axes.set(xlim=ends, ylim=ends, xlabel=f"Assay: {self.label}", ylabel="Predicted")
            self._name_suspects(axes, *ends)
            if len(axes.get_legend_handles_labels()[0]) > 0:
                axes.legend(loc="upper left", fontsize=8)

        return svg_image(draw, (4.3, 4.0))

    def _name_suspects(self, axes: Axes, low: float, high: float) -> None:
        """The worst first, towards the middle, and none on top of another."""
        taken: list[Floats] = []
        for name in self.labelled:
            for x, y in self.rows.filter(id=name).head(1)["assay", "predicted"].iter_rows():
                place = (np.array([x, y]) - low) / (high - low)
                if all(np.any(np.abs(place - other) > (0.3, 0.04)) for other in taken):
                    taken.append(place)
                    shift, align = (7, "left") if place[0] < 0.6 else (-7, "right")
                    style: dict[str, Any] = {"color": ALERT, "size": 7, "ha": align}
                    axes.annotate(
                        str(name)[:20], (x, y), (shift, -2), textcoords="offset points", **style
                    )

    def against_grade(self) -> str:
        return self._residuals("predicted", f"Predicted: {self.label}")

    def against_order(self) -> str:
        return self._residuals("place", "Order in time" if self.timed else "Order in the file")

    def density(self) -> str:
        def draw(axes: Axes) -> None:
            bins = int(np.clip(2 * np.sqrt(len(self.errors)), 5, 50))
            axes.hist(self.errors, bins, density=True, color=COLOURS[0], alpha=0.55)
            if spread := self.errors.std():
                x = np.linspace(*axes.get_xlim(), 200)
                normal = np.exp(-(((x - self.errors.mean()) / spread) ** 2) / 2)
                axes.plot(x, normal / spread / np.sqrt(2 * np.pi), color=GUIDE, lw=1)
            axes.set(xlabel="Predicted minus assay", ylabel="Density")

        return svg_image(draw)

    def autocorrelation(self) -> str:
        errors = sample_errors(self.rows)

        def draw(axes: Axes) -> None:
            values = autocorrelation(errors, MOST_LAGS)
            chance = 1.96 / np.sqrt(len(errors))
            axes.axhspan(-chance, chance, color="#dfe6ea", zorder=0)
            axes.bar(np.arange(1, len(values) + 1), values, 0.5, color=COLOURS[0])
            axes.axhline(0, color=GUIDE, lw=0.8)
            axes.locator_params("x", integer=True)
            axes.set(ylim=(-1, 1), xlabel="Lag, in samples", ylabel="Correlation")

        return svg_image(draw)

    def _residuals(self, x: str, label: str) -> str:
        def draw(axes: Axes) -> None:
            axes.axhline(0, color=GUIDE, lw=0.8)
            self._scatter(axes, x, "error")
            axes.set(xlabel=label, ylabel="Predicted minus assay")

        return svg_image(draw)

    def _scatter(self, axes: Axes, x: str, y: str) -> None:
        streams = self.shown["stream"].unique().sort()
        parts = [(name, self.shown.filter(stream=name)) for name in streams]
        for index, (name, part) in enumerate(parts if len(parts) <= 6 else [("", self.shown)]):
            style: dict[str, Any] = {
                "color": COLOURS[index],
                "marker": MARKERS[index],
                "ms": 3.5,
                "mew": 0,
            }
            # A label that starts with an underscore would be left out of the legend.
            axes.plot(part[x], part[y], ls="", alpha=0.8, label=name and f" {name[:30]}", **style)
        suspects = self.rows.filter("suspect").head(MOST_POINTS)
        if len(suspects):
            axes.plot(
                suspects[x], suspects[y], "o", ms=8, mfc="none", color=ALERT, label=" suspect assay"
            )


def svg_image(draw: Callable[[Axes], None], size: tuple[float, float] = (4.3, 2.4)) -> str:
    buffer = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, layout="constrained")
        axes = figure.subplots()
        axes.locator_params(nbins=6)
        draw(axes)
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
