"""A rock's inputs as a rule's features: the responses, then a 0 or 1 for each category's levels."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oregrade.runtime.naming import labels
from oregrade.runtime.rule_manifest import Category
from oregrade.samples import Floats, Indices, Samples, plain
from oregrade.sensors.lines import Input, Prepared, prepare


def rock_features(
    samples: Samples,
    inputs: Sequence[Input],
    categories: Sequence[Category],
    silence_is_usual: bool,
) -> Prepared:
    """As for any input, a blank category is a fault unless the campaign had such blanks."""
    prepared = prepare(samples, inputs)
    faults, doubts, blocks = prepared.faults, prepared.doubts, [prepared.features]
    if silence_is_usual:
        faults[~np.isnan(prepared.features).any(axis=1)] = ""
    for category in categories:
        names = labels(samples.column(category.name))
        codes = level_codes(names, category.levels)
        blocks.append(indicators(codes, len(category.levels)))
        blank = (names == "").to_numpy()
        faults[(codes < 0) & blank] = f"{category.name} is blank"
        doubts[(codes < 0) & ~blank] = f"its {category.name} was not in the test campaign"
    return Prepared(np.hstack(blocks), faults, doubts)


def level_codes(names: pl.Series, levels: Sequence[str]) -> Indices:
    """Each name's place among `levels`, forgiving case and spaces, or -1."""
    places = {plain(level): place for place, level in enumerate(levels)}
    found = {name: places.get(plain(name), -1) for name in names.unique()}
    return np.array([found[name] for name in names.to_list()], dtype=np.intp)


def indicators(codes: Indices, count: int) -> Floats:
    return (codes[:, None] == np.arange(count)).astype(float)


def feature_names(inputs: Sequence[Input], categories: Sequence[Category]) -> list[str]:
    levels = [f"{category.name}={level}" for category in categories for level in category.levels]
    return [spec.name for spec in inputs] + levels
