"""A table of any format to Samples, whole or in batches, under one set of decisions."""

from collections.abc import Iterator

from oregrade.errors import InputError
from oregrade.readers.assembly import Assembly
from oregrade.readers.decisions import Decisions
from oregrade.readers.options import ReadOptions
from oregrade.readers.roles import assign_roles
from oregrade.readers.survey import Survey, parse_block
from oregrade.readers.table import Table
from oregrade.samples import Samples


def interpret(table: Table, options: ReadOptions, whole: bool) -> Iterator[Samples]:
    """Survey every row, then decide. A table read in several batches is therefore parsed twice."""
    roles = assign_roles(table, options)
    verbatim = roles.text | roles.times
    while True:
        survey, assembly, complete = Survey(roles), Assembly(roles), True
        for index, block in enumerate(table.blocks(verbatim)):
            part = parse_block(block, roles)
            survey.add(part)
            complete = whole or index == 0
            if complete:
                assembly.add(part)
        if not survey.rows:
            raise InputError(f"{table.source} has a header but no rows of data.")
        decisions = Decisions(table, survey, options)
        if not decisions.needing_text():
            break
        verbatim |= decisions.needing_text()

    if complete:
        yield assembly.finish(table.source, decisions)
        return
    for block in table.blocks(verbatim):
        if len(block.lines):
            assembly = Assembly(roles)
            assembly.add(parse_block(block, roles))
            yield assembly.finish(table.source, decisions)
