"""Saying why a reading is outside a calibration's domain."""

import numpy as np
from numpy.typing import NDArray

from oregrade.runtime.manifest import Manifest
from oregrade.samples import Floats, Mask

UNLIKE = "unlike the calibration's readings"
SIDES = ("below", "above")


def extrapolation_reasons(
    manifest: Manifest, features: Floats, grade: Floats, distance: Floats
) -> NDArray[np.object_]:
    """Name the grade, or else the input, that is furthest beyond its calibrated range."""
    reasons, beyond = _input_reasons(manifest, features)
    excess = _excess(grade, [(target.lowest, target.highest) for target in manifest.targets])
    excess *= np.tile(distance >= 1, 2)
    texts = [
        f"{target.name} is {side} the assayed range of {target.lowest:.4g} to {target.highest:.4g}"
        for side in SIDES
        for target in manifest.targets
    ]
    beyond_assays = excess.max(axis=1) > 0
    lead = np.where(beyond, reasons + "; ", "")[beyond_assays]
    reasons[beyond_assays] = lead + np.array(texts, object)[excess[beyond_assays].argmax(axis=1)]
    return reasons


def _input_reasons(manifest: Manifest, features: Floats) -> tuple[NDArray[np.object_], Mask]:
    """A reason for each row, and whether it names an input."""
    if manifest.spectrum:
        reasons = np.full(len(features), f"{UNLIKE}: T2 or Q is over its limit", object)
        return reasons, np.zeros(len(features), dtype=bool)
    reasons = np.full(len(features), f"{UNLIKE}: the inputs do not usually occur together", object)
    excess = _excess(features, [(spec.lowest, spec.highest) for spec in manifest.inputs])
    texts = [
        f"{UNLIKE}: {spec.name} is {side} its range of {spec.lowest:.4g} to {spec.highest:.4g}"
        for side in SIDES
        for spec in manifest.inputs
    ]
    beyond = excess.max(axis=1) > 0
    reasons[beyond] = np.array(texts, dtype=object)[excess[beyond].argmax(axis=1)]
    return reasons, beyond


def _excess(values: Floats, ranges: list[tuple[float, float]]) -> Floats:
    """How far each value is below its range, then how far above, relative to that end."""
    lowest, highest = np.array(ranges).T
    span = np.maximum(highest - lowest, 1e-300)
    below = (lowest - values) / np.where(lowest > 0, np.minimum(lowest, span), span)
    return np.hstack([below, (values - highest) / span])
