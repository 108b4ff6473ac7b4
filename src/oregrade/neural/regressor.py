"""A network trained for several targets at once, from arrays to a graph."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto

from oregrade.models.graph import Tensor
from oregrade.neural.checkpoint import Checkpoint, fingerprint
from oregrade.neural.examples import Examples, Scaling
from oregrade.neural.graph import mean_over, reshaped
from oregrade.neural.hardware import Hardware
from oregrade.neural.learner import Learner
from oregrade.neural.network import Network, build
from oregrade.neural.presets import Preset
from oregrade.neural.training import History, Training
from oregrade.samples import Floats, Indices, Mask

WATCHED_SHARE = 0.2  # of the samples, which only say when to stop
MOST_WATCHED = 512  # examples
PREDICTED_AT_ONCE = 32


@dataclass(frozen=True)
class Trained:
    network: Network
    scaling: Scaling
    lowest: Floats  # by target
    span: Floats
    history: History
    hardware: Hardware

    @torch.no_grad()
    def predict(self, X: NDArray, rows: Indices | None = None) -> Floats:
        """(readings, targets), for `rows` of `X` or for all. A picture gets its tiles' mean."""
        examples = self.scaling.examples_of(np.arange(len(X)) if rows is None else rows)
        batches = np.split(examples, range(PREDICTED_AT_ONCE, len(examples), PREDICTED_AT_ONCE))
        found = torch.cat([self.network(self.scaling.batch(X, batch)) for batch in batches])
        by_tile = found.double().numpy().reshape(-1, self.scaling.tiles, len(self.span))
        return by_tile.mean(axis=1) * self.span + self.lowest

    def to_graph(self, x: Tensor) -> Tensor:
        """`predict`, for readings that are flattened into rows."""
        found = self.network.to_graph(self.scaling.to_graph(x)).op("Cast", to=TensorProto.DOUBLE)
        by_tile = reshaped(found, -1, self.scaling.tiles, len(self.span))
        return mean_over(by_tile, 1) * self.span + self.lowest


@dataclass(frozen=True)
class Design:
    architecture: str  # lightvgg, resnet18 or transformer
    preset: Preset
    weighting: str = "mgda"
    seed: int = 0

    def train(
        self,
        X: NDArray,
        y: Floats,
        groups: Indices,
        checkpoints: Path | None = None,
        on_epoch: Callable[[int], None] = lambda epoch: None,
    ) -> Trained:
        """`X` is (readings, inputs), or (readings, tiles, side, side, 3) for pictures.

        `y` is (readings, targets), with NaN for a missing assay. A reading with no assay at all
        plays no part, so a fold is held out without a copy of the pictures. A run that finds its
        own state in the folder `checkpoints` carries on from there.
        """
        known = ~np.isnan(y)
        if not known.any(axis=0).all():
            raise ValueError("Every target needs an assay to learn from.")
        lowest = np.nanmin(y, axis=0)
        span = np.nanmax(y, axis=0) - lowest
        rng = np.random.default_rng(self.seed)
        learnt, watched = split_by_sample(groups, known, rng)
        scaling = Scaling.fit(X, learnt)
        hardware = Hardware.best(convolves=X.ndim > 2)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            network = build(self.architecture, self.preset, X.shape[1], y.shape[1])
        training = Training(
            Learner(network, self.weighting, hardware),
            Examples(X, (y - lowest) / np.where(span > 0, span, 1), scaling),
            scaling.examples_of(learnt),
            rng.permutation(scaling.examples_of(watched))[:MOST_WATCHED],
            self.preset,
            self.seed,
        )
        checkpoint = None
        if checkpoints:
            settings = (self, hardware, version("oregrade"), torch.__version__)
            checkpoint = Checkpoint(checkpoints, fingerprint(settings, (X, y, groups)))
        return Trained(network, scaling, lowest, span, training.run(checkpoint, on_epoch), hardware)


def split_by_sample(
    groups: Indices, known: Mask, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """The readings to learn from and those to watch, with a share of every target's samples."""
    samples, codes = np.unique(groups, return_inverse=True)
    assayed = np.zeros((len(samples), known.shape[1]), dtype=bool)
    np.logical_or.at(assayed, codes, known)
    order = rng.permutation(np.flatnonzero(assayed.any(axis=1)))
    watched, settled = np.zeros((2, len(samples)), dtype=bool)
    # The scarcest target chooses first, and no later one may take the samples that it has left.
    for target in np.argsort(assayed.sum(axis=0), kind="stable"):
        own = order[assayed[order, target]]
        wanted = min(max(round(WATCHED_SHARE * len(own)), 1), len(own) - 1) - watched[own].sum()
        watched[own[~settled[own]][: max(wanted, 0)]] = True
        settled[own] = True
    learnt = np.flatnonzero(known.any(axis=1) & ~watched[codes])
    held_out = np.flatnonzero(known.any(axis=1) & watched[codes])
    return learnt, held_out if len(held_out) else learnt
