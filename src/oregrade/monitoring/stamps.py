"""A file's columns of times, as instants."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oregrade.errors import InputError
from oregrade.monitoring.clock import DAY, HOUR, to_instants
from oregrade.readers.times import TIME_PATTERN
from oregrade.runtime.naming import labels
from oregrade.samples import Floats, Indices, Mask, Samples

_OFFSET_GROUP = re.compile(TIME_PATTERN).groups


@dataclass(frozen=True)
class Stamps:
    clock: NDArray[np.datetime64]
    in_utc: Mask  # the times that stated their offset, which the reader has applied
    zone: str  # of the others

    @classmethod
    def of(cls, samples: Samples, as_text: Samples, name: str, zone: str) -> Self:
        column = samples.column(name)
        if column.kind != "time":
            raise InputError(
                f"{samples.source}: column '{column.name}' cannot be read as times. "
                "Write each with its date, as 2027-01-31 14:30."
            )
        written = labels(as_text.column(name)).str.strip_chars()
        offsets = written.str.extract(TIME_PATTERN, _OFFSET_GROUP)
        return cls(column.values, offsets.is_not_null().to_numpy(), zone)

    @property
    def given(self) -> Mask:
        return ~np.isnat(self.clock)

    def instants(self, rows: Indices, logged: bool = False, shift: float = 0) -> Floats:
        """`logged` rows are in the order of time, or in its reverse."""
        clock = self.clock[rows] + np.timedelta64(int(shift), "s")
        step = -1 if len(rows) and clock[0] > clock[-1] else 1
        local = to_instants(clock[::step], self.zone, logged)[::step]
        return np.where(self.in_utc[rows], to_instants(clock, "UTC"), local)

    def latest(self, rows: Indices) -> Floats:
        """A bare date as the end of its day, and a time in a clock change as an hour later."""
        bare = self.clock[rows] == self.clock[rows].astype("datetime64[D]")
        shift = DAY * bool(np.all(bare | ~self.given[rows]))
        times = self.instants(rows, shift=shift)
        return np.where(np.isnan(times), self.instants(rows, shift=shift + HOUR), times)
