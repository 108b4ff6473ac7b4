"""Networks in a calibration. Unlike any other model, one is fitted for all targets at once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from oregrade.calibration.common_splits import joined, narrowed
from oregrade.calibration.picture_sensing import PictureSensing
from oregrade.calibration.recipes import NETWORKS
from oregrade.calibration.splits import Splits, outer_splits, tuning_groups
from oregrade.calibration.task import Task
from oregrade.errors import InputError, suggestion
from oregrade.models.graph import Tensor
from oregrade.neural.presets import PRESETS, WEIGHTINGS
from oregrade.runtime.manifest import Settings, Training
from oregrade.samples import Floats, Indices

if TYPE_CHECKING:
    from oregrade.neural.regressor import Trained

MOST_TOKENS = 200  # attention costs their square
MOST_TILE_BYTES = 4 * 10**9
MOST_PAPER_TARGETS = 8  # each of the paper's heads is 107 MB, and a calibration file holds 1,000
PROBE_PICTURES = 3


def networks_in(settings: Settings) -> list[str]:
    return [name for name in dict.fromkeys((settings.model, *settings.compare)) if name in NETWORKS]


def check_networks(settings: Settings) -> None:
    names, usual = networks_in(settings), Settings(targets=())
    for flag, choices in (("preset", PRESETS), ("weighting", WEIGHTINGS)):
        value = getattr(settings, flag)
        if value not in choices:
            raise InputError(f"There is no --{flag} '{value}'. {suggestion(value, choices)}")
        if not names and value != getattr(usual, flag):
            raise InputError(f"--{flag} is for a network. Choose one with --model or --compare.")
    for name in names:
        side = PRESETS[settings.preset][name].side
        if side and not settings.images:
            raise InputError(f"The model {name} is for photographs. Give --images COL.")
        if settings.images and not side:
            raise InputError(f"The model {name} is for tables. For photographs, try lightvgg.")
    is_large = settings.preset == "paper" and settings.model == "lightvgg"
    if is_large and len(settings.targets) > MOST_PAPER_TARGETS:
        raise InputError(
            f"At the paper's size, a calibration file holds {MOST_PAPER_TARGETS} targets at most. "
            "Name fewer, or leave out --preset."
        )
    if names and find_spec("torch") is None:
        raise InputError(
            f"The model {names[0]} needs PyTorch. In oregrade's source folder, run: "
            'pip install ".[neural]"'
        )


def discard_checkpoints(folder: Path) -> None:
    """Only the files that training writes, and the folder if that empties it."""
    with suppress(OSError):
        for pattern in ("[0-9a-f]" * 32 + ".pt", "." + "[0-9a-f]" * 12 + ".pt"):
            for path in folder.glob(pattern):
                path.unlink()
        folder.rmdir()


class Networks:
    """The networks of one run, if any, and the folds on which they and every rival are judged.

    A held-out sample hides all its assays: its Nd would give away its Pr.
    """

    def __init__(self, tasks: Sequence[Task], settings: Settings) -> None:
        self.settings = settings
        self.targets = [task.name for task in tasks]
        self.members: dict[str, SharedNetwork] = {}
        if names := networks_in(settings):
            self.whole, self.assays = joined(tasks)
            self.splits = outer_splits(self.whole, settings)
            self.members = {name: SharedNetwork(self, name) for name in names}
            self.tiles = _tiles_for(self.members[names[0]], self.whole)

    @property
    def epochs(self) -> int:
        return sum(member.preset.epochs * member.fits for member in self.members.values())

    @property
    def tile_side(self) -> int | None:
        """Of the tiles that prediction will need."""
        chosen = self.members.get(self.settings.model)
        return chosen.preset.side if chosen else None

    def splits_of(self, task: Task) -> Splits:
        return narrowed(self.splits, self.whole.rows, task)

    def train(self, checkpoints: Path | None, advance: Callable[[], None]) -> None:
        """`advance` is called once for each of `epochs`."""
        for member in self.members.values():
            member.train(checkpoints, advance)

    def inputs(self, learnt_from: Indices | None) -> NDArray:
        return self.whole.features(learnt_from) if self.tiles is None else self.tiles

    def probe(self) -> Floats:
        """A few pictures as the graph takes them."""
        assert self.tiles is not None
        rows = np.linspace(0, len(self.tiles) - 1, PROBE_PICTURES, dtype=int)
        return np.hstack([self.whole.features()[rows], self.tiles[rows].reshape(len(rows), -1)])


def _tiles_for(network: "SharedNetwork", whole: Task) -> NDArray[np.uint8] | None:
    """Every picture's tiles, or None for a table. Refuses what the network cannot take."""
    sensing, rows, side = whole.readings.sensing, whole.rows.tolist(), network.preset.side
    if not (side and isinstance(sensing, PictureSensing)):
        if sensing.layout(whole.name).spectra or len(sensing.names) > MOST_TOKENS:
            raise InputError(
                f"The model {network.name} is for tables of up to {MOST_TOKENS} inputs, and not "
                "for spectra. Choose columns with --inputs, or another model."
            )
        return None
    one = sensing.tiles(rows[0], side)
    if len(rows) * one.nbytes > MOST_TILE_BYTES:
        raise InputError(
            f"{whole.readings.source} has {len(rows):,} pictures, and a network of this size takes "
            f"{MOST_TILE_BYTES // one.nbytes:,} at most. Use fewer, or a smaller --preset."
        )
    return np.fromiter((sensing.tiles(row, side) for row in rows), (np.uint8, one.shape), len(rows))


class SharedNetwork:
    """One network's held-out predictions and, if it is the calibration's model, its last fit."""

    last: "Trained"
    assayed: Indices  # the targets that the last fit had assays of

    def __init__(self, run: Networks, name: str) -> None:
        self.run, self.name = run, name
        self.preset = PRESETS[run.settings.preset][name]
        self.is_chosen = name == run.settings.model
        self.fits = sum(map(len, run.splits.rounds)) + self.is_chosen
        self.predicted = np.full((len(run.splits.rounds), *run.assays.shape), np.nan)
        self.seconds: list[float] = []
        self._in_graph: dict[Tensor, Tensor] = {}

    def train(self, checkpoints: Path | None, advance: Callable[[], None]) -> None:
        run = self.run
        for predicted, folds in zip(self.predicted, run.splits.rounds, strict=True):
            for train, test in folds:
                X = run.inputs(train)
                self._fit(X, train, checkpoints, advance)
                predicted[np.ix_(test, self.assayed)] = self.last.predict(X, test)
        if self.is_chosen:
            self._fit(run.inputs(None), np.arange(len(run.assays)), checkpoints, advance)

    def held_out(self, task: Task, repeat: int, test: Indices) -> Floats:
        places = np.searchsorted(self.run.whole.rows, task.rows[test])
        return self.predicted[repeat, places, self.run.targets.index(task.name)]

    def head(self, target: str) -> "Head":
        return Head(self, self.run.targets.index(target))

    def curves(self, target: str) -> Training:
        history = self.last.history
        found = np.flatnonzero(self.assayed == self.run.targets.index(target))
        training, held_out, weights = (
            np.array(values)[:, found].ravel().round(6).tolist()
            for values in (history.training, history.held_out, history.weights)
        )
        return Training(
            model=self.name,
            kept_epoch=history.best_epoch,
            training_loss=training,
            held_out_loss=held_out,
            task_weight=weights,
        )

    def to_graph(self, x: Tensor) -> Tensor:
        """Every target's column. The graph gets the network once, however many ask."""
        if x not in self._in_graph:
            tiles = self.run.tiles
            given = x if tiles is None else x.graph.block("tiles", tiles[0].size)
            self._in_graph[x] = self.last.to_graph(given)
        return self._in_graph[x]

    def _fit(
        self, X: NDArray, train: Indices, checkpoints: Path | None, advance: Callable[[], None]
    ) -> None:
        from oregrade.neural.regressor import Design

        run, settings = self.run, self.run.settings
        y, groups = np.full(run.assays.shape, np.nan), np.full(len(X), -1)
        y[train], groups[train] = run.assays[train], tuning_groups(run.whole, train)
        self.assayed = np.flatnonzero(~np.isnan(y).all(axis=0))
        planned = iter(range(self.preset.epochs))

        def on_epoch(_: int) -> None:
            next(planned)
            advance()

        design = Design(self.name, self.preset, settings.weighting, settings.seed)
        self.last = design.train(X, y[:, self.assayed], groups, checkpoints, on_epoch)
        self.seconds.append(self.last.history.seconds)
        for _ in planned:  # those that early stopping or a checkpoint saved
            advance()


@dataclass(frozen=True)
class Head:
    """A shared network as one target's model. It reads the graph's features, tiles and all."""

    network: SharedNetwork
    column: int
    tolerance = 1e-4  # it is float32, and ONNX Runtime adds in another order

    def predict(self, X: Floats) -> Floats:
        if (tiles := self.network.run.tiles) is not None:
            X = X[:, -tiles[0].size :].reshape(-1, *tiles.shape[1:])
        return self.network.last.predict(X)[:, self.column]

    def to_graph(self, x: Tensor) -> Tensor:
        return self.network.to_graph(x).columns([self.column])

    def summary(self) -> dict[str, float | int | str]:
        settings, last = self.network.run.settings, self.network.last
        return {
            "preset": settings.preset,
            "weighting": settings.weighting,
            "epochs": last.history.best_epoch,
            "trained on": f"{last.hardware.device}{' in bfloat16' * last.hardware.bfloat16}",
        }
