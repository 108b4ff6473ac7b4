"""Which model a target gets, and which it is compared with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oregrade.calibration import roles
from oregrade.calibration.recipes import RECIPES, Layout
from oregrade.errors import InputError, suggestion
from oregrade.runtime.manifest import Settings
from oregrade.samples import Floats, NameIndex, plain

FEWEST_FOR_BLEND = 12
BASELINES = ("line", "compton", "lucas-tooth", "ridge", "pls")
NETWORKS = ("scn", "l-scn", "l-dscn")
_NEEDS = {
    "own": "the target's own line among its inputs. Name it with --own-line TARGET=COL",
    "compton": "the Compton scatter among its inputs, and never zero. Name it with --compton COL",
}


def check_model_names(settings: Settings) -> None:
    for name in (settings.model, *settings.compare):
        if name not in RECIPES:
            raise InputError(f"There is no model '{name}'. {suggestion(name, RECIPES)}")


def layout_for(target: str, inputs: Sequence[str], values: Floats, settings: Settings) -> Layout:
    """`target` is spelt as in the settings."""
    index = NameIndex(inputs, [None] * len(inputs))

    def position(name: str | None) -> int | None:
        found = index.named(name) if name else [None]
        if len(found) != 1:
            raise InputError(f"'{name}' is not one of the inputs. {suggestion(str(name), inputs)}")
        return found[0]

    compton = position(settings.compton or roles.compton_line(inputs))
    return Layout(
        own=position(_named_line(target, settings) or roles.own_line(target, inputs)),
        compton=None if compton is None or np.any(values[:, compton] <= 0) else compton,
        total=position(roles.total_counts(inputs)),
        seed=settings.seed,
    )


def _named_line(target: str, settings: Settings) -> str | None:
    targets = [plain(name) for name in settings.targets]
    for name in settings.own_lines:
        if plain(name) not in targets:
            raise InputError(
                f"--own-line: '{name}' is no target. {suggestion(name, settings.targets)}"
            )
    return next((v for k, v in settings.own_lines.items() if plain(k) == plain(target)), None)


def lineup(target: str, layout: Layout, samples: int, settings: Settings) -> dict[str, Any]:
    """Unfitted estimators by name, the calibration's own first."""
    model = settings.model
    if model == "auto" and samples < FEWEST_FOR_BLEND:
        model = "ridge" if layout.own is None else "line"

    def lacking(name: str) -> list[str]:
        return [need for need in RECIPES[name].needs if getattr(layout, need) is None]

    for name in (model, *settings.compare):
        if needs := lacking(name):
            raise InputError(f"For {target}, the model {name} needs {_NEEDS[needs[0]]}.")
    rivals = NETWORKS if model in NETWORKS else ("l-dscn",) if model == "auto" else ()
    names = dict.fromkeys((model, *BASELINES, *rivals, *settings.compare))
    return {name: RECIPES[name].build(layout) for name in names if not lacking(name)}
