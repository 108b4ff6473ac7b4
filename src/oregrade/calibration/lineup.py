"""Which model a target gets, and which it is compared with."""

from collections.abc import Mapping
from typing import Any, TypeVar

from oregrade.calibration.recipes import RECIPES, SUMMARIES, Layout
from oregrade.errors import InputError, suggestion
from oregrade.runtime.manifest import Settings
from oregrade.samples import plain

Value = TypeVar("Value")

FEWEST_FOR_BLEND = 12
LINE_BASELINES = ("line", "compton", "lucas-tooth", "ridge", "pls")
# Each paper's models, best last. A model is shown beside the others of its paper.
XRF_PAPER = ("scn", "l-scn", "l-dscn")
SPECTRA_PAPER = ("elm", "pso-elm", "ipso-elm")
_RANGES = {"seed": (0, 2**31 - 1), "folds": (2, 1000), "repeats": (1, 100)}
_NEEDS = {
    "own": "the target's own line among its inputs. Name it with --own-line TARGET=COL",
    "compton": "the Compton scatter among its inputs, and never zero. Name it with --compton COL",
}


def check_settings(settings: Settings) -> None:
    if not settings.targets:
        raise InputError("Name at least one target: the column of assays to predict.")
    for name in (settings.model, *settings.compare):
        if name not in SUMMARIES:
            raise InputError(f"There is no model '{name}'. {suggestion(name, SUMMARIES)}")
    for name in (*settings.own_lines, *settings.classes):
        if plain(name) not in map(plain, settings.targets):
            raise InputError(f"'{name}' is not a target. {suggestion(name, settings.targets)}")
    for flag, (least, most) in _RANGES.items():
        value = getattr(settings, flag)
        if value is not None and not least <= value <= most:
            raise InputError(f"--{flag} is {value}, but must be from {least} to {most:,}.")


def for_target(values: Mapping[str, Value], target: str) -> Value | None:
    return next((value for name, value in values.items() if plain(name) == plain(target)), None)


def lineup(
    target: str, layout: Layout, samples: int, settings: Settings, networks: Mapping[str, Any]
) -> dict[str, Any]:
    """Unfitted estimators by name, the calibration's own first."""
    model = settings.model
    if model == "auto" and samples < FEWEST_FOR_BLEND:
        model = "pls" if layout.spectra else "ridge" if layout.own is None else "line"

    def lacking(name: str) -> list[str]:
        needs = () if name in networks else RECIPES[name].needs
        return [need for need in needs if getattr(layout, need) is None]

    for name in (model, *settings.compare):
        if needs := lacking(name):
            raise InputError(f"For {target}, the model {name} needs {_NEEDS[needs[0]]}.")
    baselines, paper = (("pls",), SPECTRA_PAPER) if layout.spectra else (LINE_BASELINES, XRF_PAPER)
    rivals = paper if model in paper else paper[-1:] if model == "auto" else ()
    if layout.colours:
        baselines, rivals = ("ridge",), ()
    if model in networks:
        rivals = ("auto",) if layout.colours else XRF_PAPER
    names = dict.fromkeys((model, *baselines, *rivals, *settings.compare))
    return {
        name: networks.get(name) or RECIPES[name].estimator(layout)
        for name in names
        if not lacking(name)
    }
