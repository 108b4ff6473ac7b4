"""A plant's files as streams of timed readings and results."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oregrade.calibration.inputs import check_numbers
from oregrade.calibration.roles import words
from oregrade.errors import InputError, listing, suggestion
from oregrade.monitoring.clock import duration, zone_named
from oregrade.monitoring.pairing import Assay
from oregrade.monitoring.request import Request
from oregrade.monitoring.stamps import Stamps
from oregrade.readers import ReadOptions, read
from oregrade.readers.assays import read_pair
from oregrade.runtime.naming import labels
from oregrade.samples import Cell, Floats, Indices, Mask, Samples, plain
from oregrade.sensors.lines import number_column
from oregrade.units import split_unit

MOST_READINGS, MOST_RESULTS, MOST_STREAMS = 5_000_000, 200_000, 100
HELD = 0.5  # a column that repeats its last value more often than this is a held tag
STREAM_WORDS = {"stream", "streams"}
_CENSORED = {Cell.BELOW: "it is below detection", Cell.ABOVE: "it is over range"}
_NO_INSTANT = "its time is blank, or was skipped or repeated by a clock change"


@dataclass(frozen=True)
class Log:
    """One stream."""

    name: str
    rows: Indices  # of the readings' file, in the order of time
    times: Floats
    lag: float
    assays: list[Assay]
    lines: dict[str, int]  # each sample's first line in its file
    notes: list[str]


class Logs:
    def __init__(self, readings: Any, assays: Any, request: Request, options: ReadOptions) -> None:
        self.request, self.apart = request, assays is not None
        self.zone = zone_named(request.time_zone or "UTC")
        self.delay = duration(request.assay_delay, "--assay-delay")
        if request.assay_time and not self.apart:
            raise InputError("--assay-time is for a separate file of assays. Give --assays FILE.")

        def files(*text: str | None, numbers: tuple[str, ...] = ()) -> tuple[Samples, Samples]:
            own = replace(options, text=tuple(filter(None, text)), numbers=numbers)
            return read_pair(readings, assays, own) if self.apart else (read(readings, own),) * 2

        self.readings, self.results = files(request.by, numbers=(*request.inputs, request.target))
        assay_time = self._assay_time()
        column = number_column(self.results, request.target)
        check_numbers(self.results, column)
        self.target = column.in_unit(split_unit(request.target)[1])
        for count, most, what in (
            (len(self.readings), MOST_READINGS, "readings"),
            (np.sum(self.target.cells != Cell.BLANK), MOST_RESULTS, "assays"),
        ):
            if count > most:
                raise InputError(f"{count:,} {what} are over the limit of {most:,}. Replay fewer.")
        begun = request.composite if self.results.find(request.composite or "") else None
        # Only its text shows whether a time stated an offset.
        texts = files(request.time, assay_time, request.reported, begun)
        self.read_at = Stamps.of(self.readings, texts[0], request.time, self.zone)
        self.cut_at = Stamps.of(self.results, texts[1], assay_time, self.zone)
        self.begun_at, self.reported_at = (
            Stamps.of(self.results, texts[1], name, self.zone) if name else None
            for name in (begun, request.reported)
        )
        self._check_one_clock()
        if not request.by:
            self._check_one_stream()
        self.notes = [*dict.fromkeys((*self.readings.notes, *self.results.notes))]
        self.streams = self._streams()

    def _assay_time(self) -> str:
        request, results = self.request, self.results
        if request.assay_time or not self.apart or results.find(request.time):
            return request.assay_time or request.time
        taken = [results.find(name) for name in (request.reported, request.composite) if name]
        times = [
            c.name for c in results.columns if c.kind == "time" and all(c is not t for t in taken)
        ]
        if len(times) != 1:
            raise InputError(
                f"{results.source} has no column '{request.time}'. Say when each sample was cut "
                f"with --assay-time COL, from: {listing(times or results.names)}."
            )
        return times[0]

    def _check_one_clock(self) -> None:
        columns = filter(None, (self.read_at, self.cut_at, self.begun_at, self.reported_at))
        stated = np.concatenate([stamps.in_utc[stamps.given] for stamps in columns])
        if stated.any() and not stated.all() and not self.request.time_zone:
            raise InputError(
                f"{self.results.source}: some times state an offset from UTC and others do not. "
                "Name the clock of those others, as in --time-zone Australia/Perth."
            )

    def _check_one_stream(self) -> None:
        """Streams taken for one would make the last assay look useless, and the sensor good."""
        for column in self.readings.columns:
            if column.kind == "text" and STREAM_WORDS & set(words(column.name)):
                names = {plain(name) for name in set(column.values)} - {""}
                if 1 < len(names) <= MOST_STREAMS and len(names) < len(self.readings) / 10:
                    raise InputError(
                        f"{self.readings.source}: column '{column.name}' names {len(names)} "
                        f'streams. Give --by "{column.name}", to replay each by itself.'
                    )

    def _streams(self) -> list[Log]:
        by = self.request.by
        names: dict[str, str] = {}
        groups: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
        for samples, group in zip((self.readings, self.results), groups, strict=True):
            written = (
                labels(samples.column(by)).replace("", "(blank)") if by else [""] * len(samples)
            )
            keys = {name: plain(name) for name in dict.fromkeys(written)}
            for name, key in keys.items():
                names.setdefault(key, name)
            for row, name in enumerate(written):
                group[keys[name]].append(row)
        if len(names) > MOST_STREAMS:
            raise InputError(
                f"--by {by} gives {len(names):,} streams, over the limit of {MOST_STREAMS}."
            )
        lags = {plain(k): duration(v, "--lag", signed=True) for k, v in self.request.lag.items()}
        for name in self.request.lag:
            if name and plain(name) not in names:
                hint = suggestion(name, names.values()) if by else "Name their column with --by."
                raise InputError(f"--lag: there is no stream '{name}'. {hint}")
        return [
            self._log(name, groups[0][key], groups[1][key], lags.get(key, lags.get("", 0)))
            for key, name in names.items()
        ]

    def _log(self, name: str, read: list[int], assayed: list[int], lag: float) -> Log:
        rows, results = np.array(read, np.intp), np.array(assayed, np.intp)
        times, notes = self.read_at.instants(rows, logged=True), []
        if (undated := np.isnan(times)).any():
            places = listing(self.readings.lines[rows[undated]])
            notes.append(f"A reading is left out if {_NO_INSTANT}: line {places}.")
        order = np.argsort(times, kind="stable")[: np.sum(~undated)]
        rows, times = rows[order], times[order]
        if len(np.unique(times)) < len(times) / 2:
            notes.append(
                "Most readings share their time with another, and are averaged. If they are of "
                "several streams, give --by; if the time of day is apart, join it to the date."
            )
        ends = self.cut_at.instants(results, logged=not self.apart)
        starts, reported = self._starts(results, ends), self._reported(results, ends)
        given = self.target.cells[results] != Cell.BLANK
        if self.reported_at:  # a blank result, with a time of reporting, withdraws one
            given |= self.reported_at.given[results]
        kept = np.flatnonzero(given)[np.lexsort((reported[given], ends[given]))]
        if not self.apart and (held := self._held(results[kept], ends[kept])).any():
            notes.append("The assay is held between results, so only its changes count as assays.")
            kept = kept[~held]
        assays, lines = self._assays(results[kept], starts[kept], ends[kept], reported[kept])
        return Log(name, rows, times, lag, assays, lines, notes)

    def _held(self, results: Indices, ends: Floats) -> Mask:
        """The repeats in a historian's tag of the latest result, judged on the warm-up."""
        repeated = np.diff(self.target.values[results], prepend=np.nan) == 0
        early = ends < ends[:1] + duration(self.request.warm_up, "--warm-up")
        return repeated & (repeated[early].sum() > HELD * early.sum())

    def _starts(self, results: Indices, ends: Floats) -> Floats:
        composite = self.request.composite
        if not composite:
            return ends
        if self.begun_at:
            return np.where(self.begun_at.given[results], self.begun_at.instants(results), ends)
        if not composite[0].isdigit():
            self.results.column(composite)
        return ends - duration(composite, "--composite")

    def _reported(self, results: Indices, ends: Floats) -> Floats:
        times = self.reported_at.latest(results) if self.reported_at else ends + self.delay
        return np.where(np.isnan(times), ends + self.delay, times)

    def _assays(
        self, results: Indices, starts: Floats, ends: Floats, reported: Floats
    ) -> tuple[list[Assay], dict[str, int]]:
        """A sample is known by its times. Duplicates that are reported together are averaged."""
        together, cells = defaultdict(list), self.target.cells
        lines: dict[str, int] = {}
        times = np.column_stack([starts, ends, reported]).tolist()
        for row, (start, end, told) in zip(results.tolist(), times, strict=True):
            line = int(self.results.lines[row])
            sample = f"line {line}" if np.isnan(start + end) else f"{start} to {end}"
            lines.setdefault(sample, line)
            together[sample, start, end, told].append(row)
        assays = []
        for (sample, start, end, told), rows in together.items():
            values = [self.target.values[row] for row in rows if cells[row] == Cell.MEASURED]
            faults = (
                (sample.startswith("line"), _NO_INSTANT),
                (start > end, "the composite ends before it begins"),
                (told < end, "it was reported before it was sampled"),
                (not values, _CENSORED.get(cells[rows[0]], "it is blank, or was withdrawn")),
            )
            fault = next((text for found, text in faults if found), "")
            value = float(sum(values) / len(values)) if values else np.nan
            assays.append(Assay(sample, value, start, end, told, fault))
        return assays, lines
