"""A rule on one response, as a threshold to type into a sorter."""

from collections.abc import Callable
from itertools import product

import numpy as np

from oregrade.errors import InputError
from oregrade.runtime.rule_manifest import RuleManifest
from oregrade.samples import Floats, Mask

STEPS = 20_001
HALVINGS = 60
MOST_BANDS = 4
MOST_LINES = 200

Decide = Callable[[Floats], Mask]


def threshold_text(manifest: RuleManifest, decide: Decide) -> str:
    """Where the rule's own decision changes, for each level of any category."""
    categories = manifest.categories
    if len(manifest.inputs) > 1 or np.prod([len(c.levels) for c in categories]) > MOST_LINES:
        names = [spec.name for spec in manifest.inputs]
        ranked = [rival.name for rival in manifest.outcome.sensors if rival.name in names]
        raise InputError(
            f"A plain threshold needs one input, and this rule has {len(names) + len(categories)}. "
            f'Export to .onnx, or run sort again with one, as --inputs "{[*ranked, *names][0]}".'
        )
    [spec] = manifest.inputs
    lines = [
        f"# Verdict: {manifest.outcome.verdict}. Tested on {spec.name} from {spec.lowest:g} to "
        f"{spec.highest:g}{f' {spec.unit}' if spec.unit else ''}."
    ]
    for levels in product(*(category.levels for category in categories)):
        pairs = list(zip(categories, levels, strict=True))
        context = [float(level == own) for category, own in pairs for level in category.levels]
        where = "".join(f"where {category.name} is '{own}', " for category, own in pairs)
        edges, first = _edges(decide, context, spec.lowest, spec.highest)
        if len(edges) > 2 * MOST_BANDS:
            raise InputError(
                f"This rule changes its mind {len(edges)} times along {spec.name}, which is no "
                "plain threshold. Export to .onnx, or run sort again with --model curve."
            )
        lines.append(where + _condition(spec.name, edges, first))
    if spec.blank_fill is not None:
        lines.append(f"# If it is blank, take {spec.blank_fill:.10g}.")
    if spec.below_fill is not None:
        lines.append(f"# If it is below detection, take half the limit or {spec.below_fill:.10g}.")
    return "\n".join([*lines, "# Accept a rock that could not be read.", ""])


def _edges(
    decide: Decide, context: list[float], lowest: float, highest: float
) -> tuple[list[float], bool]:
    """The responses at which the decision flips, and whether the lowest is accepted."""

    def accepts(responses: Floats) -> Mask:
        return decide(np.c_[responses, np.tile(context, (len(responses), 1))])

    # Steps of equal ratio as well, since a response may span several decades.
    steps = np.union1d(np.linspace(0, 1, STEPS), np.geomspace(1e-9, 1, STEPS))
    grid = lowest + (highest - lowest) * steps
    decisions = accepts(grid)
    flips = np.flatnonzero(np.diff(decisions))
    before, after = grid[flips], grid[flips + 1]
    for _ in range(HALVINGS):
        middle = (before + after) / 2
        same = accepts(middle) == decisions[flips]
        before, after = np.where(same, middle, before), np.where(same, after, middle)
    return after.tolist(), bool(decisions[0])


def _condition(name: str, edges: list[float], first_accepted: bool) -> str:
    if not edges:
        return "accept every rock" if first_accepted else "reject every rock"
    ends = [None] * first_accepted + [f"{edge:.10g}" for edge in edges] + [None]
    bands = [
        " and ".join(f"{name} {sign} {end}" for sign, end in ((">=", low), ("<", high)) if end)
        for low, high in zip(ends[::2], ends[1::2], strict=False)
    ]
    return f"accept if {', or '.join(bands)}"
