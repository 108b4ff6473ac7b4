"""A table of any format to Samples, whole or in batches, under one set of decisions."""

from collections.abc import Callable, Iterator
from itertools import chain

from oregrade.errors import InputError
from oregrade.readers.assembly import Assembly
from oregrade.readers.decisions import Decisions
from oregrade.readers.options import ReadOptions
from oregrade.readers.roles import Roles, assign_roles
from oregrade.readers.survey import Parsed, Survey, parse_block
from oregrade.readers.table import Table
from oregrade.samples import Samples

CELLS_AHEAD = 8_000_000  # surveyed before the first batch is given out


def interpret(table: Table, options: ReadOptions, whole: bool) -> Iterator[Samples]:
    reader = _Reader(table, assign_roles(table, options), options)
    return iter([reader.whole()]) if whole else reader.batches()


class _Reader:
    def __init__(self, table: Table, roles: Roles, options: ReadOptions) -> None:
        self._table, self._roles, self._options = table, roles, options
        self._verbatim = roles.text | roles.times

    def whole(self) -> Samples:
        while True:
            assembly = Assembly(self._roles, self._table.expected_rows)
            decisions = self._survey_all(assembly.add)
            if not self._asks_for_text(decisions):
                return assembly.finish(self._table.source, decisions)

    def batches(self) -> Iterator[Samples]:
        """One pass while nothing is in doubt. From then on, the whole table is surveyed first."""
        survey = Survey(self._roles)
        parts = self._surveyed(survey)
        ahead = []
        for part in parts:
            ahead.append(part)
            if survey.rows * len(self._table.headers) >= CELLS_AHEAD and survey.rows:
                break
        earlier, line = self._decide(survey), 0
        for part in chain(ahead, parts):
            decisions = self._decide(survey)
            if decisions.in_doubt() or decisions.overturned(earlier, line):
                break
            yield from self._batch(part, decisions)
            earlier, line = decisions, part.block.lines.max(initial=line)
        else:
            return

        for _ in parts:
            pass
        decisions = self._decide(survey)
        while self._asks_for_text(decisions):
            decisions = self._survey_all(lambda part: None)
        if line:
            decisions.disown(earlier, line)
        for block in self._table.blocks(self._verbatim):
            rest = block.where(block.lines > line)
            if len(rest.lines):
                yield from self._batch(parse_block(rest, self._roles), decisions)

    def _surveyed(self, survey: Survey) -> Iterator[Parsed]:
        for block in self._table.blocks(self._verbatim):
            part = parse_block(block, self._roles)
            survey.add(part)
            yield part

    def _survey_all(self, keep: Callable[[Parsed], None]) -> Decisions:
        survey = Survey(self._roles)
        for part in self._surveyed(survey):
            keep(part)
        return self._decide(survey)

    def _decide(self, survey: Survey) -> Decisions:
        if not survey.rows:
            raise InputError(f"{self._table.source} has a header but no rows of data.")
        return Decisions(self._table, survey, self._options)

    def _asks_for_text(self, decisions: Decisions) -> bool:
        """Whether the table must be read again, with more of its columns as text."""
        self._verbatim = self._verbatim | decisions.needing_text()
        return bool(decisions.needing_text())

    def _batch(self, part: Parsed, decisions: Decisions) -> Iterator[Samples]:
        if rows := len(part.block.lines):
            assembly = Assembly(self._roles, rows)
            assembly.add(part)
            yield assembly.finish(self._table.source, decisions)
