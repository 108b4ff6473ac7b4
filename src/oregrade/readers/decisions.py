"""From what a whole table shows to how each column is read."""

from dataclasses import dataclass
from typing import Literal

from oregrade.errors import listing
from oregrade.readers.cells import UNITS, Style
from oregrade.readers.options import ReadOptions
from oregrade.readers.survey import Evidence, Sign, Survey
from oregrade.readers.table import Decimal, Table


@dataclass
class Decision:
    kind: Literal["number", "text", "time"]
    unit: str | None = None
    decimal: Decimal | None = None
    month_first: bool = False
    convert_rows: bool = False  # each row states its own unit, and they differ
    has_fill_values: bool = False
    has_unreadable: bool = False
    problem: str | None = None


class Decisions:
    """A Decision for each column that is kept, and notes on them for the user."""

    def __init__(self, table: Table, survey: Survey, options: ReadOptions) -> None:
        self._table, self._survey, self._options = table, survey, options
        self._roles = survey.roles
        self._remarks: dict[str, list[str]] = {}
        # A column of labels such as 1,2 says nothing of the decimal mark.
        numeric = [c for c in survey.counts.values() if c[Sign.READABLE] >= c[Sign.UNREADABLE]]
        self._proven = {mark for counts in numeric for mark in _proven(counts)}
        self._proven |= {table.decimal} if table.decimal else set()

        self.columns: dict[int, Decision] = {}
        for i in self._roles.names:
            known = i in self._roles.text or i in self._roles.times
            if table.headers[i].text or known or survey.counts[i].total():
                self.columns[i] = self._decide(i)
        self.channels = self._decide_channels()
        self._remark_on_ids()
        remarks = [f"{what}: {listing(where)}." for what, where in self._remarks.items()]
        comma = ["The decimal mark is a comma."] if self._proven == {"comma"} else []
        self.notes = (*table.notes, *comma, *survey.notes, *remarks)

    def needing_text(self) -> set[int]:
        """The columns that were parsed as numbers too soon, and must be read again."""
        return {
            i
            for i, decision in (self.columns | self.channels).items()
            if i in self._survey.typed
            and (decision.kind == "text" or self._table.decimal not in (None, decision.decimal))
        }

    def in_doubt(self) -> bool:
        """Whether rows that are not yet surveyed could well settle something differently."""
        problems = (decision.problem for decision in (self.columns | self.channels).values())
        return bool(self._roles.unit_columns or self.needing_text() or any(problems))

    def overturned(self, earlier: "Decisions", line: int) -> list[int]:
        """The columns whose rows up to `line` are no longer read as they were under `earlier`."""
        before = earlier.columns | earlier.channels
        # A channel has no decision of its own until one of its cells comes as text.
        default = Decision("number", decimal=self._table.decimal)
        return [
            i
            for i, decision in (self.columns | self.channels).items()
            if (i in before or i in self.channels)
            and self._effect(i, decision, line) != self._effect(i, before.get(i, default), line)
        ]

    def disown(self, earlier: "Decisions", line: int) -> None:
        """Make a problem of each overturned column, whose first rows cannot be taken back."""
        for i in self.overturned(earlier, line):
            decision = (self.columns | self.channels)[i]
            decision.problem = decision.problem or (
                f"{self._table.source}: cells after line {line} change the meaning of those "
                f"above in column '{self._name(i)}', so discard any results so far. Write the "
                "whole column one way, or say which with --decimal or --date-order."
            )

    def _effect(self, i: int, decision: Decision, line: int) -> tuple[object, ...]:
        """As much of a decision as bears on the rows up to `line`."""

        def shown(evidence: Evidence) -> bool:
            example = self._survey.examples.get((i, evidence))
            return example is not None and example[0] <= line

        return (
            decision.kind,
            decision.month_first and shown(Sign.EITHER_ORDER),
            decision.decimal == "comma" and shown(Style.EITHER_POINT),
            decision.decimal == "point" and shown(Style.EITHER_COMMA),
        )

    def _decide(self, i: int) -> Decision:
        roles, counts = self._roles, self._survey.counts[i]
        if i in roles.times:
            return self._decide_time(i)
        readable, unreadable = counts[Sign.READABLE], counts[Sign.UNREADABLE]
        measures = i in roles.grades or self._table.headers[i].unit is not None
        if i in roles.text or i in roles.numbers:
            number = i in roles.numbers
        elif not readable and not unreadable:
            number = measures
        else:
            number = readable >= unreadable and (measures or not counts[Style.PADDED])
        if not number:
            return Decision("text")
        decision = Decision("number", has_unreadable=unreadable > 0)
        self._decide_decimal(i, decision)
        self._decide_unit(i, decision)
        if counts[Sign.FILL_VALUE]:
            decision.has_fill_values = True
            self._remark("Fill values read as blank", i, Sign.FILL_VALUE)
        if decision.unit == "%" and counts[Sign.OVER_100] and not decision.convert_rows:
            self._remark("Over 100%, so perhaps in ppm", i, Sign.OVER_100)
        return decision

    def _decide_decimal(self, i: int, decision: Decision) -> None:
        """Only cells such as 1,234 depend on this. Any other spells out its own decimal mark."""
        counts = self._survey.counts[i]
        proven = {self._options.decimal} if self._options.decimal else _proven(counts)
        proven = proven or self._proven
        if len(proven) == 1:
            [decision.decimal] = proven
            return
        doubts = [Style.EITHER_COMMA]
        if proven or self._table.delimiter == ";":
            doubts.append(Style.EITHER_POINT)
        for style in doubts:
            if counts[style]:
                digits = self._survey.examples[i, style][1]
                decision.problem = (
                    f"{self._place(i, style)}, where the mark in {digits} may be a decimal mark "
                    "or a thousands separator. Say which is the decimal mark, with "
                    "--decimal comma or --decimal point."
                )

    def _decide_unit(self, i: int, decision: Decision) -> None:
        counts = self._survey.counts[i]
        decision.unit = self._table.headers[i].unit
        in_rows = [unit for unit in UNITS if counts["row", unit]]
        if any(in_rows):
            decision.unit = max(filter(None, in_rows), key=lambda unit: counts["row", unit])
            if None in in_rows:
                decision.problem = (
                    f"{self._place(i, ('row', None))} in a row that states no unit of "
                    f"concentration, while others are in {decision.unit}. Fill in its unit."
                )
            elif len(in_rows) > 1:
                decision.convert_rows = True
                what = f"Rows in {' and '.join(map(str, in_rows))} were all put in {decision.unit}"
                self._remarks.setdefault(what, []).append(self._roles.names[i])
        in_cells = [unit for unit in UNITS if unit and counts[unit]]
        if not in_cells:
            return
        if decision.unit is None and (not counts[Sign.NO_UNIT] or len(in_cells) > 1):
            decision.unit = in_cells[0]
        for unit in in_cells:
            if {unit, decision.unit} not in ({unit}, {"ppm", "g/t"}) or decision.convert_rows:
                rest = f"is in {decision.unit}" if decision.unit else "has no unit"
                decision.problem = (
                    f"{self._place(i, unit)}, but the rest {rest}: the column mixes units. "
                    "Put it all in one unit, and name that in the header."
                )

    def _decide_time(self, i: int) -> Decision:
        counts, order = self._survey.counts[i], self._options.date_order
        decision = Decision("time")
        day_first, month_first = counts[Sign.ONLY_DMY], counts[Sign.ONLY_MDY]
        decision.month_first = order == "mdy" or (not order and month_first > day_first)
        against = Sign.ONLY_DMY if decision.month_first else Sign.ONLY_MDY
        if counts[Sign.UNREADABLE]:
            decision.problem = (
                f"{self._place(i, Sign.UNREADABLE)}, which is not a date. "
                "Write it as 2024-03-31 14:30, or leave it blank."
            )
        elif counts[against]:
            said = f"--date-order {order}" if order else "the other dates"
            decision.problem = (
                f"{self._place(i, against)}, whose day and month are in the opposite order to "
                f"{said}. Write every date one way, such as 2024-03-31."
            )
        elif counts[Sign.EITHER_ORDER] and not (order or day_first or month_first):
            example = self._survey.examples[i, Sign.EITHER_ORDER][1]
            if "." in example[:3]:  # no country puts the month first between points
                self._remark("Dates read as day.month.year", i, Sign.EITHER_ORDER)
            else:
                decision.problem = (
                    f"{self._place(i, Sign.EITHER_ORDER)}, and no date shows whether the day or "
                    "the month comes first. Say which, with --date-order dmy or --date-order mdy."
                )
        return decision

    def _decide_channels(self) -> dict[int, Decision]:
        """The channels that came as text, which alone can be in doubt."""
        channels = {}
        for i in sorted(self._survey.counts.keys() - self._roles.names.keys()):
            channels[i] = decision = Decision("number")
            self._decide_decimal(i, decision)
            if self._survey.counts[i][Sign.UNREADABLE]:
                self._remark("Not numbers, so read as missing", i, Sign.UNREADABLE)
        return channels

    def _remark_on_ids(self) -> None:
        if self._roles.id is not None and self._survey.counts[self._roles.id][Sign.SUMMARY]:
            self._remark("Kept, but named like a summary row", self._roles.id, Sign.SUMMARY)

    def _name(self, i: int) -> str:
        return self._roles.names.get(i, self._table.headers[i].text)

    def _place(self, i: int, evidence: Evidence) -> str:
        line, text = self._survey.examples[i, evidence]
        return f"{self._table.source}, line {line}: column '{self._name(i)}' has '{text[:40]}'"

    def _remark(self, what: str, i: int, evidence: Evidence) -> None:
        line, text = self._survey.examples[i, evidence]
        self._remarks.setdefault(what, []).append(f"{self._name(i)} ('{text[:40]}', line {line})")


def _proven(counts: dict[Evidence, int]) -> set[Decimal]:
    marks: dict[Style, Decimal] = {Style.POINT: "point", Style.COMMA: "comma"}
    return {mark for style, mark in marks.items() if counts[style]}
