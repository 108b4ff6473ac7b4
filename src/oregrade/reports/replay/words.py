"""A replay's findings in plain words."""

from collections import Counter

from oregrade.errors import listing
from oregrade.monitoring.clock import YEAR
from oregrade.monitoring.replay import StreamReplay
from oregrade.monitoring.scores import FEWEST_TO_JUDGE, WORTHWHILE
from oregrade.reports.wording import Level, Verdict, counted, figure, percent

POLICY_NAMES = {
    "frozen": "The first calibration, never touched",
    "last_assay": "The last assay reported",
    "assays_only": "A forecast from past assays alone",
    "corrected": "The sensor alone, corrected and retrained",
    "maintained": "The maintained calibration",
}
_HEADLINES: dict[str, tuple[Level, str]] = {
    "adds": ("good", "The sensor adds to what the assays tell."),
    "adds little": ("fair", "The sensor adds little to what the assays tell."),
    "adds nothing": ("poor", "The sensor adds nothing that can be shown: assays alone do as well."),
    "inconclusive": ("fair", "This history cannot show whether the sensor adds anything."),
}


def verdict(stream: StreamReplay) -> Verdict:
    worth, count = stream.worth, len(stream.scored)
    if count < FEWEST_TO_JUDGE:
        details = [f"It takes {FEWEST_TO_JUDGE} assays after the warm-up, and this has {count}."]
    else:
        details = [
            f"The maintained calibration's error is {worth.ratio:.2f} times that of "
            f"{POLICY_NAMES[worth.baseline].lower()} (90% interval {worth.low:.2f} to "
            f"{worth.high:.2f})."
        ]
    if worth.slips:
        details.append(
            f"That leaves out {counted(worth.slips, 'assay')} far from both the sensor and the "
            "other assays. The table of errors includes every assay."
        )
    return Verdict(*_HEADLINES[worth.verdict], [*details, *_upkeep(stream)])


def _upkeep(stream: StreamReplay) -> list[str]:
    frozen, maintained = (stream.policies[name].rmse for name in ("frozen", "maintained"))
    moments = stream.walk.moments
    weight = sum(moment.sensor_weight for moment in moments) / len(moments)
    details = [
        f"Left untouched, the first calibration errs by {figure(frozen)}, against "
        f"{figure(maintained)} when maintained."
    ]
    if weight < WORTHWHILE:
        details.append(
            f"On average only {percent(weight)} of the maintained grade came from the sensor, and "
            "the rest from past assays."
        )
    return details


def account(stream: StreamReplay) -> list[str]:
    """What happened along the way."""
    walk = stream.walk
    kinds = Counter(alarm.kind for alarm in walk.alarms)
    span = f"{(walk.times[-1] - walk.start) / YEAR * 12:.1f} months"
    alarms = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"
    promoted = sum(decision.promoted for decision in walk.decisions)
    lines = [
        f"Alarms in {span}: {alarms}.",
        f"Challengers tried: {len(walk.decisions)}, of which {promoted} went live.",
    ]
    if stream.amended:
        lines.append(f"Results amended later: {stream.amended:,}. Errors use the final value.")
    for reason, places in stream.unpaired.items():
        lines.append(
            f"Unpaired, {counted(len(places), 'assay')}: {reason} (line {listing(places)})."
        )
    return lines + stream.notes
