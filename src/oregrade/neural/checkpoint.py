"""The state of a training run on disk, under a name that only the same run can arrive at."""

import hashlib
import pickle
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.files import atomic

WORK_TO_SAVING = 20  # so that saving takes at most a twentieth of the time


def fingerprint(settings: object, arrays: Iterable[NDArray]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(repr((array.shape, array.dtype)).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class Checkpoint:
    def __init__(self, folder: Path, key: str) -> None:
        self.path = folder / f"{key[:32]}.pt"
        self.key = key
        self.next_save = 0.0

    def load(self) -> dict[str, Any] | None:
        """None if there is none to trust, which only means training from the start."""
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return None
        return state if isinstance(state, dict) and state.get("key") == self.key else None

    @property
    def due(self) -> bool:
        return time.monotonic() >= self.next_save

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        try:
            self.path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {self.path.parent} for checkpoints: {error.strerror}. "
                "Choose another place for the output."
            ) from error
        with atomic(self.path) as temporary, temporary.open("wb") as file:
            torch.save({**state, "key": self.key}, file)
        self.next_save = started + WORK_TO_SAVING * (time.monotonic() - started)
