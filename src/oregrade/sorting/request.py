"""Telling a new campaign from a rule to value again, and refusing what fits neither."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oregrade.errors import InputError, listing
from oregrade.readers import ReadOptions
from oregrade.runtime.economics import Economics
from oregrade.runtime.rule import Rule
from oregrade.runtime.rule_manifest import RuleSettings
from oregrade.sorting.economics import settle_economics
from oregrade.sorting.fitting import Progress
from oregrade.sorting.rocks import Rocks
from oregrade.sorting.sort import make_rule, revalue

_FLAGS = {"categories": "category", "sensors": "sensor"}


def answer(
    source: Any,
    assays: Any,
    settings: RuleSettings,
    economics: str | Path | Mapping[str, Any] | None,
    options: Mapping[str, Any],
    studies: bool,
    progress: Progress | None,
) -> Rule:
    """`options` holds keys of the economics beside the reading options."""
    flags = {key: value for key, value in options.items() if key in Economics.model_fields}
    reading = ReadOptions(**{key: value for key, value in options.items() if key not in flags})
    if not 0 <= settings.seed < 2**32:
        raise InputError(f"The seed is {settings.seed}, but must be from 0 to {2**32 - 1}.")
    if not math.isfinite(settings.cutoff or 0):
        raise InputError(f"--cutoff is {settings.cutoff}, but should be a grade.")
    if isinstance(source, str | Path) and Path(source).suffix.lower() == ".ogc":
        source = Rule.load(source)
    if isinstance(source, Rule):
        _refuse_refit(source, settings, assays)
        terms = settle_economics(economics, flags, source.manifest.economics)
        return revalue(source, settings.cutoff, terms)
    terms = settle_economics(economics, flags)
    rocks = Rocks.read(source, assays, settings, terms, reading)
    return make_rule(rocks, settings, terms, studies, progress or (lambda done, total: None))


def _refuse_refit(rule: Rule, settings: RuleSettings, assays: Any) -> None:
    asked = settings.model_dump(exclude_defaults=True, exclude={"cutoff"})
    changed = [key for key, value in asked.items() if value != getattr(rule.manifest.settings, key)]
    if changed := changed + ["assays"] * (assays is not None):
        raise InputError(
            f"{listing(f'--{_FLAGS.get(key, key)}' for key in changed)} cannot change in a rule "
            "that is only valued again. Leave that out, or run sort on the rocks."
        )
