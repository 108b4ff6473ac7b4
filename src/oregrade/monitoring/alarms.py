"""What an alarm is, how often one may be false, and what it tells people to check."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["cusum", "ewma", "accuracy", "bias cap", "input drift", "stale", "frozen"]

FALSE_ALARMS_A_YEAR = 1.0  # for one healthy stream, with all alarms together
# Most goes to the CUSUM, which is the quickest to find a bias.
SHARES: dict[Kind, float] = {"cusum": 0.75, "ewma": 0.1, "accuracy": 0.05, "input drift": 0.05}
ALL_CLEAR = 0.25  # of its limit, under which an alarm ends
CHARTS: set[Kind] = {"cusum", "ewma"}


@dataclass(frozen=True)
class Alarm:
    """Raised once, when its condition begins."""

    time: float
    kind: Kind
    message: str


def allowance(kind: Kind, checks_a_year: float) -> float:
    """The chance of a false alarm that one check may have."""
    return min(FALSE_ALARMS_A_YEAR * SHARES[kind] / checks_a_year, 0.01)


def review(
    standing: frozenset[Kind], levels: Mapping[Kind, float]
) -> tuple[frozenset[Kind], list[Kind]]:
    """The conditions that stand after these shares of their limits, and the alarms to raise.

    The two charts watch one fault, so the second to cross its limit raises no alarm of its own.
    """
    now, raised = set(standing), []
    for kind, level in levels.items():
        if abs(level) >= 1:
            if now.isdisjoint(CHARTS if kind in CHARTS else {kind}):
                raised.append(kind)
            now.add(kind)
        elif abs(level) < ALL_CLEAR:
            now.discard(kind)
    return frozenset(now), raised


def what_to_check(inputs_moved: bool) -> str:
    if inputs_moved:
        return (
            "Read the monitor sample: if it has moved, check the instrument's window, source and "
            "detector; if it is steady, the ore has changed and the calibration needs new assays."
        )
    return (
        "No drift is seen in the inputs, so check the sampler, sample preparation and the "
        "laboratory's standards first, and then the monitor sample."
    )
