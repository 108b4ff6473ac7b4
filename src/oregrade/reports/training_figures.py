"""Charts of how a network trained."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from oregrade.reports.figures import COLOURS, GUIDE, svg_image
from oregrade.runtime.manifest import Training


@dataclass(frozen=True)
class TrainingCharts:
    training: Training
    targets: int

    def losses(self) -> str:
        def draw(axes: Axes) -> None:
            self._plot(axes, self.training.training_loss, COLOURS[0], "trained on")
            self._plot(axes, self.training.held_out_loss, COLOURS[1], "held out")
            axes.axvline(self.training.kept_epoch, color=GUIDE, lw=0.8, ls="--")
            axes.set(xlabel="Epoch", ylabel="Mean error, % of range", ylim=(0, None))
            axes.legend(fontsize=8)

        return svg_image(draw)

    def weights(self) -> str:
        def draw(axes: Axes) -> None:
            self._plot(axes, self.training.task_weight, COLOURS[0])
            axes.axhline(100 / self.targets, color=GUIDE, lw=0.8, ls="--")
            axes.set(xlabel="Epoch", ylabel="Weight, %", ylim=(0, 105))

        return svg_image(draw)

    @staticmethod
    def _plot(axes: Axes, shares: list[float], colour: str, label: str = "") -> None:
        axes.plot(range(1, len(shares) + 1), 100 * np.array(shares), color=colour, label=label)
