"""The charts that a report adds for spectra."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from oregrade.calibration.spectral_domain import components_kept, principal_components
from oregrade.reports.figures import ALERT, COLOURS, GUIDE, MOST_POINTS, svg_image
from oregrade.runtime.manifest import Target
from oregrade.sensors.spectra import Spectrum

MOST_SPECTRA = 60
MOST_CHANNELS = 300
MOST_COMPONENTS = 15
_AXES = {"nm": "Wavelength, nm", "cm-1": "Wavenumber, cm⁻¹"}


class SpectralCharts:
    def __init__(
        self, spectrum: Spectrum, target: Target, readings: pl.DataFrame, held_out: pl.DataFrame
    ) -> None:
        self.spectrum = spectrum
        self.target = target
        self.rows = held_out.filter(round=0).gather_every(len(held_out) // MOST_POINTS + 1)
        self.values = readings[self.rows["row"]].to_numpy()
        self.axis_label = _AXES.get(spectrum.unit or "", "Channel")

    def by_grade(self) -> str:
        def draw(axes: Axes) -> None:
            assays = self.rows["assay"].to_numpy()
            shown = np.argsort(assays)[:: len(assays) // MOST_SPECTRA + 1]
            channels = slice(None, None, len(self.spectrum.axis) // MOST_CHANNELS + 1)
            axis = self.spectrum.points[channels]
            curves = [np.column_stack([axis, row[channels]]) for row in self.values[shown]]
            lines = LineCollection(curves, array=assays[shown], cmap="viridis", linewidths=0.7)
            axes.add_collection(lines)
            axes.autoscale()
            axes.set(
                xlabel=self.axis_label, ylabel=(self.spectrum.quantity or "value").capitalize()
            )
            axes.figure.colorbar(lines, label=self.target.name[:30])

        return svg_image(draw)

    def importance(self) -> str:
        def draw(axes: Axes) -> None:
            places, changes = np.array(list(self.target.influence.items()), dtype=float).T
            axes.fill_between(places, changes, color=COLOURS[0], alpha=0.7, lw=0)
            axes.set(xlabel=self.axis_label, ylabel="Change in grade", ylim=(0, None))

        return svg_image(draw)

    def variance(self) -> str:
        def draw(axes: Axes) -> None:
            _, variances, _ = principal_components(self.values)
            kept = components_kept(variances, len(self.values))
            shares = 100 * variances[: max(MOST_COMPONENTS, kept)] / variances.sum()
            colours = [COLOURS[0] if k < kept else "#a9bfcc" for k in range(len(shares))]
            axes.bar(np.arange(1, len(shares) + 1), shares, color=colours, log=True)
            axes.locator_params("x", integer=True)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", left=False, labelleft=False)
            axes.set(xlabel="Principal component", ylabel="Variance, %")

        return svg_image(draw)

    def domain(self) -> str:
        def draw(axes: Axes) -> None:
            rows = self.rows.drop_nulls("t2")
            for outside, colour in ((False, COLOURS[0]), (True, ALERT)):
                part = rows.filter((pl.col("distance") >= 1) == outside)
                axes.plot(part["t2"], part["q"], "o", ms=3.5, mew=0, color=colour)
            axes.axhline(1, color=GUIDE, lw=0.8, ls="--")
            axes.axvline(1, color=GUIDE, lw=0.8, ls="--")
            axes.set(xlabel="T², over its limit", ylabel="Q, over its limit")

        return svg_image(draw)
