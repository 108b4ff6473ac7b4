"""A replay for the terminal, and as JSON."""

import json
from dataclasses import asdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from oregrade.errors import listing
from oregrade.monitoring.replay import Replay, StreamReplay
from oregrade.monitoring.scores import Errors
from oregrade.reports.replay.words import POLICY_NAMES, account, verdict
from oregrade.reports.summary import wrapped
from oregrade.reports.wording import counted, figure


def inputs_text(replay: Replay) -> str:
    return listing(dict.fromkeys(name for s in replay.streams for name in s.inputs), 25)


def clock_text(replay: Replay, time: float) -> str:
    """With its offset only where the site's clock is known."""
    moment = datetime.fromtimestamp(0, ZoneInfo("UTC")) + timedelta(seconds=round(time))
    local = moment.astimezone(ZoneInfo(replay.zone))
    return (local if replay.request.time_zone else local.replace(tzinfo=None)).isoformat()


def summary_json(replay: Replay) -> str:
    fields = {
        "target": replay.request.target,
        "unit": replay.unit,
        "model": replay.request.model,
        "policies": _policy_fields(replay.policies),
        "streams": [_stream_fields(replay, stream) for stream in replay.streams],
        "notes": replay.notes,
    }
    return json.dumps(fields, indent=2)


def _policy_fields(policies: dict[str, Errors]) -> dict[str, object]:
    return {name: asdict(errors) for name, errors in policies.items()}


def _stream_fields(replay: Replay, stream: StreamReplay) -> dict[str, object]:
    def timed(records: list) -> list[dict[str, object]]:
        return [asdict(record) | {"time": clock_text(replay, record.time)} for record in records]

    return {
        "name": stream.name,
        "inputs": stream.inputs,
        "policies": _policy_fields(stream.policies),
        "sensor": asdict(stream.worth) | {"headline": verdict(stream).headline},
        "alarms": timed(stream.walk.alarms),
        "challengers": timed(stream.walk.decisions),
        "unpaired": [{"reason": why, "lines": lines} for why, lines in stream.unpaired.items()],
        "amended": stream.amended,
        "notes": stream.notes,
    }


def summary_text(replay: Replay) -> str:
    parts = [_stream_text(replay, stream) for stream in replay.streams]
    return "\n\n".join([*parts, *(wrapped(note, "Note: ") for note in replay.notes)])


def _stream_text(replay: Replay, stream: StreamReplay) -> str:
    judged = verdict(stream)
    title = ", ".join(filter(None, (replay.request.target, stream.name)))
    rows = [
        f"  {name:<12}{figure(e.rmse):>9}{figure(e.mae):>9}{figure(e.bias, 2):>10}"
        f"  {POLICY_NAMES[name]}"
        for name, e in stream.policies.items()
    ]
    return "\n".join(
        [
            f"{title}: {counted(len(stream.scored), 'assay')} after the warm-up",
            f"  {'':<12}{'RMSE':>9}{'MAE':>9}{'Bias':>10}",
            *rows,
            wrapped(" ".join([judged.headline, *judged.details]), "  "),
            *(wrapped(line, "  ") for line in account(stream)),
        ]
    )
