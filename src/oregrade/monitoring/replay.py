"""From a plant's files to what each policy would have said."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from warnings import catch_warnings

import polars as pl
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from oregrade.errors import InputError
from oregrade.monitoring.clock import duration, span_text, to_clock
from oregrade.monitoring.logs import Log, Logs
from oregrade.monitoring.request import Request
from oregrade.monitoring.scores import Errors, Worth, policy_errors, scored_assays
from oregrade.monitoring.sensor import sensor_of
from oregrade.monitoring.walk import TooShort, Walk, walk
from oregrade.readers import ReadOptions


@dataclass(frozen=True)
class StreamReplay:
    name: str
    inputs: list[str]
    walk: Walk
    scored: pl.DataFrame  # time, assay, and a column for each policy
    policies: dict[str, Errors]
    worth: Worth
    unpaired: dict[str, list[int]]  # by reason, the lines of the assays' file
    amended: int
    notes: list[str]


@dataclass(frozen=True)
class Replay:
    request: Request
    unit: str | None
    zone: str
    sources: list[str]
    streams: list[StreamReplay]
    notes: list[str]

    @property
    def policies(self) -> dict[str, Errors]:
        """The errors over all streams together."""
        return policy_errors([stream.scored for stream in self.streams])

    @property
    def grades(self) -> pl.DataFrame:
        """What each policy said of each reading, on the site's clock."""
        return pl.concat(
            pl.DataFrame(
                {"time": to_clock(s.walk.times, self.zone), **s.walk.grades}, nan_to_null=True
            ).select(pl.lit(s.name).alias("stream"), pl.all())
            for s in self.streams
        )


def replay(
    readings: Any,
    assays: Any,
    request: Request,
    options: ReadOptions,
    progress: Callable[[int, int], None] | None,
) -> Replay:
    warm_up = duration(request.warm_up, "--warm-up")
    logs = Logs(readings, assays, request, options)
    streams, refusals = [], []
    with threadpool_limits(1), catch_warnings(action="ignore", category=ConvergenceWarning):
        for done, log in enumerate(logs.streams):
            if progress:
                progress(done, len(logs.streams))
            try:
                streams.append(_replay_stream(logs, log, warm_up))
            except TooShort as error:
                stream = f", stream '{log.name}'" * bool(log.name)
                refusals.append(f"{logs.results.source}{stream}: {error}")
    if not streams:
        raise InputError(refusals[0])
    sources = [*dict.fromkeys((logs.readings.source, logs.results.source))]
    notes = [*logs.notes, *(f"Not replayed: {refusal}" for refusal in refusals)]
    return Replay(request, logs.target.unit, logs.zone, sources, streams, notes)


def _replay_stream(logs: Logs, log: Log, warm_up: float) -> StreamReplay:
    times = log.times
    if not len(times):
        raise TooShort(f"its {len(log.lines)} assays have no readings. Check the stream's name.")
    start = times[0] + warm_up
    if times[-1] < start:
        raise TooShort(
            f"the readings span {span_text(times[-1] - times[0])}, and the warm-up takes "
            f"{span_text(warm_up)}. Shorten --warm-up, or give a longer history."
        )
    warm = int(times.searchsorted(start))
    if not warm or times[warm - 1] == times[0]:
        raise TooShort("the warm-up has readings from one time at most. Lengthen --warm-up.")
    sensor = sensor_of(logs, log, warm)
    walked = walk(times, sensor, log.assays, log.lag, start)
    scored = scored_assays(walked)
    if scored.is_empty():
        raise TooShort("no assay after the warm-up pairs with a reading. Shorten --warm-up.")
    final, unpaired = {pair.assay.sample: pair for pair in walked.pairs}, defaultdict(list)
    for sample, pair in final.items():
        if pair.reason:
            unpaired[pair.reason].append(log.lines[sample])
    notes = [*log.notes, *sensor.notes]
    if unusable := int((~walked.usable).sum()):
        notes.append(f"Invalid, implausible or frozen readings, which get no grade: {unusable:,}.")
    return StreamReplay(
        log.name,
        sensor.names,
        walked,
        scored,
        policy_errors([scored]),
        Worth.of(scored),
        dict(unpaired),
        len(walked.pairs) - len(final),
        notes,
    )
