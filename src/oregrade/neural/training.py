"""The training loop that every network shares."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

import numpy as np
import torch

from oregrade.neural.checkpoint import Checkpoint
from oregrade.neural.examples import Examples
from oregrade.neural.learner import Learner, mean_errors
from oregrade.neural.presets import Preset
from oregrade.samples import Indices


@dataclass
class History:
    """By epoch, then by target. A loss is the mean absolute error over the target's range."""

    training: list[list[float]] = field(default_factory=list)
    held_out: list[list[float]] = field(default_factory=list)
    weights: list[list[float]] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def epochs(self) -> int:
        return len(self.held_out)

    @property
    def best_epoch(self) -> int:
        """Counted from one."""
        return int(np.nan_to_num(np.sum(self.held_out, axis=1), nan=np.inf).argmin()) + 1

    def is_over(self, preset: Preset) -> bool:
        stale = self.epochs and self.epochs - self.best_epoch >= (preset.patience or math.inf)
        return bool(stale) or self.epochs >= preset.epochs


@dataclass(frozen=True)
class Training:
    learner: Learner
    examples: Examples
    learnt: Indices  # the examples to train on
    watched: Indices  # those of other samples, which say when to stop
    preset: Preset
    seed: int

    def run(self, checkpoint: Checkpoint | None, on_epoch: Callable[[int], None]) -> History:
        """Leaves the network on the processor, as it was after its best epoch."""
        network, optimiser = self.learner.network, self.learner.optimiser
        history, best = History(), {}
        if saved := checkpoint and checkpoint.load():
            history, best = History(**saved["history"]), saved["best"]
            if not history.is_over(self.preset):
                network.load_state_dict(saved["network"])
                optimiser.load_state_dict(saved["optimiser"])
        while not history.is_over(self.preset):
            self._epoch(history)
            if history.best_epoch == history.epochs:
                best = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}
            if checkpoint and ((over := history.is_over(self.preset)) or checkpoint.due):
                state = {"history": asdict(history), "best": best}
                if not over:
                    state |= {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                checkpoint.save(state)
            on_epoch(history.epochs)
        optimiser.zero_grad()
        network.cpu().eval().load_state_dict(best)
        return history

    def _epoch(self, history: History) -> None:
        started, preset, learner = time.perf_counter(), self.preset, self.learner
        halvings = history.epochs // preset.halve_every if preset.halve_every else 0
        learner.optimiser.param_groups[0]["lr"] = preset.rate / 2**halvings
        # Drawn from the epoch's number, so that a resumed run sees the same batches.
        order = np.random.default_rng([self.seed, history.epochs]).permutation(self.learnt)
        steps = preset.steps or math.ceil(len(order) / preset.batch)
        learner.network.train()
        losses, weights = zip(
            *(
                learner.step(*self.examples.batch(batch, learner.hardware.device))
                for batch in np.resize(order, (steps, preset.batch))
            ),
            strict=True,
        )
        batches_with_assays = np.count_nonzero(losses, axis=0).clip(min=1)
        history.training.append((np.sum(losses, axis=0) / batches_with_assays).tolist())
        history.weights.append(np.mean(weights, axis=0).tolist())
        history.held_out.append(self._held_out_losses())
        history.seconds += time.perf_counter() - started

    @torch.no_grad()
    def _held_out_losses(self) -> list[float]:
        """In float32, as the network will predict."""
        network, size = self.learner.network.eval(), self.preset.batch
        predicted, assays = [], []
        for start in range(0, len(self.watched), size):
            x, y = self.examples.batch(
                self.watched[start : start + size], self.learner.hardware.device
            )
            predicted.append(network(x))
            assays.append(y)
        return mean_errors(torch.cat(predicted), torch.cat(assays)).tolist()
