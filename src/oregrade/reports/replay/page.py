"""The replay's HTML report."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from oregrade.monitoring.clock import to_clock
from oregrade.monitoring.replay import Replay, StreamReplay
from oregrade.reports.figures import ALERT, COLOURS, GUIDE, MOST_POINTS, svg_image
from oregrade.reports.page import write_template
from oregrade.reports.replay import words
from oregrade.reports.replay.summary import clock_text, inputs_text

WIDE = (8.8, 2.3)
CLOSE_UP = 100  # assays
STRETCHES = 24
MOST_LISTED = 12
POLICY_COLOURS = {
    "frozen": COLOURS[1],
    "last_assay": "#a9b1b7",
    "assays_only": COLOURS[2],
    "maintained": COLOURS[0],
}


def write_replay(replay: Replay, path: Path) -> None:
    write_template(
        "replay.html",
        path,
        replay=replay,
        sections=[(s, words.verdict(s), ReplayCharts(replay, s)) for s in replay.streams],
        words=words,
        sources=[Path(source).name for source in replay.sources],
        inputs=inputs_text(replay),
        when=lambda time: clock_text(replay, time)[:16].replace("T", " "),
        most=MOST_LISTED,
    )


class ReplayCharts:
    def __init__(self, replay: Replay, stream: StreamReplay) -> None:
        self.zone, self.scored, self.walk = replay.zone, stream.scored, stream.walk
        self.label = replay.request.target
        self.moments = pl.DataFrame(stream.walk.moments)

    def errors(self) -> str:
        def draw(axes: Axes) -> None:
            count = min(STRETCHES, len(self.scored) // 5 + 1)
            squares = [(pl.col(name) - pl.col("assay")) ** 2 for name in POLICY_COLOURS]
            stretch = pl.int_range(pl.len()) * count // pl.len()
            means = (
                self.scored.select("time", *squares, stretch=stretch)
                .group_by("stretch", maintain_order=True)
                .mean()
            )
            for name, colour in POLICY_COLOURS.items():
                times = self._clock(means)
                axes.plot(times, means[name].sqrt(), ".-", color=colour, label=name, lw=1.3, ms=4)
            axes.set_ylim(bottom=0)
            self._finish(axes, "RMSE")

        return svg_image(draw, WIDE)

    def latest(self) -> str:
        def draw(axes: Axes) -> None:
            shown = self.scored.tail(CLOSE_UP)
            times = self._clock(shown)
            for name in ("frozen", "maintained"):
                axes.plot(times, shown[name], color=POLICY_COLOURS[name], label=name, lw=1.2)
            axes.plot(times, shown["assay"], "o", color="black", ms=2.5, label="assay")
            self._finish(axes, self.label)

        return svg_image(draw, WIDE)

    def control(self) -> str:
        def draw(axes: Axes) -> None:
            self._trace(axes, {"cusum": "CUSUM", "ewma": "EWMA"})
            axes.axhline(1, color=ALERT, lw=0.9, ls="--", label="limits")
            axes.axhline(-1, color=ALERT, lw=0.9, ls="--")
            promotions = np.array([d.time for d in self.walk.decisions if d.promoted])
            for order, time in enumerate(to_clock(promotions, self.zone)):
                axes.axvline(
                    time, color=GUIDE, lw=0.7, ls=":", label="new calibration" * (not order)
                )
            self._finish(axes, "Share of the limit")

        return svg_image(draw, WIDE)

    def trust(self) -> str:
        def draw(axes: Axes) -> None:
            self._trace(
                axes, {"sensor_weight": "the sensor's share", "gain": "gain of the bias update"}
            )
            axes.set_ylim(-0.05, 1.05)
            self._finish(axes, "Chosen value")

        return svg_image(draw, (WIDE[0], 1.7))

    def _trace(self, axes: Axes, labels: dict[str, str]) -> None:
        shown = self.moments.gather_every(len(self.moments) // (4 * MOST_POINTS) + 1)
        for (name, label), colour in zip(labels.items(), COLOURS, strict=False):
            axes.plot(self._clock(shown), shown[name], color=colour, label=label, lw=0.9)

    def _clock(self, table: pl.DataFrame) -> np.ndarray:
        return to_clock(table["time"].to_numpy(), self.zone).to_numpy()

    @staticmethod
    def _finish(axes: Axes, label: str) -> None:
        locator = AutoDateLocator()
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        axes.set_ylabel(label)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize=8, borderaxespad=0)
