"""The one source that every report adds up: proposals as lines, from the daily sums wherever those can serve.

The database's function `step_lines` says what a line is. A row here stands for `lines` equal lines, which may be a
negative number, so a group whose rows add up to no lines does not exist. It is all read by one statement, and so is
exact whatever the background job is doing.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Executable,
    FromClause,
    Integer,
    Numeric,
    Select,
    Text,
    and_,
    column,
    func,
    literal_column,
    select,
    text,
    true,
    union_all,
)

from lockgate.core.language.datetimes import EPOCH
from lockgate.core.lifecycle import Status
from lockgate.store.db.database import Database
from lockgate.store.db.tables import daily_sums, proposals, report_queue
from lockgate.store.ledger.search import Filters

# Names the period that a time is in. A period begins at a whole quarter of an hour.
Period: TypeAlias = Callable[[ColumnElement[Any]], ColumnElement[Any]]

QUARTER = timedelta(minutes=15)
_OF_PROPOSAL = ("agent", "model", "prompt_version", "actions", "status", "verdict", "codes")
_NOT_SUMMED = ("user", "run")  # there may be as many as there are proposals, and they can be personal
_OF_LINE: dict[str, Any] = {
    "opens_proposal": Boolean,
    "opens_step": Boolean,
    "action": Text,
    "step_status": Text,
    "document": Text,
    "measure": Text,
    "unit": Text,
}


def lines(
    filters: Filters,
    *,
    period: Period | None = None,
    by: Collection[str] = (),
    within: Sequence[ColumnElement[bool]] = (),
) -> FromClause:
    """Returns the lines of the proposals that meet the filters and `within`. Dry runs count only if asked for.

    `by` names what the caller will group by. A row's `at` is in the same `period` as its proposals.
    """
    first = filters.start and EPOCH - (EPOCH - filters.start) // QUARTER * QUARTER
    last = filters.end and EPOCH + (filters.end - EPOCH) // QUARTER * QUARTER
    unsummed = [name for name in _NOT_SUMMED if name in by]
    if within or unsummed or filters.names_single_proposals or (first and last and first >= last):
        return _read_directly(filters, unsummed).where(*within).subquery("lines")
    queued = proposals.c.id == func.any(func.array(select(report_queue.c.proposal).scalar_subquery()))
    parts = [*_read_sums(filters, first, last, period)]
    parts.append(_read_directly(replace(filters, start=first, end=last)).where(queued))
    if first != filters.start:
        parts.append(_read_directly(replace(filters, end=first)))
    if last != filters.end:
        parts.append(_read_directly(replace(filters, start=last)))
    return union_all(*parts).subquery("lines")


def counted(source: FromClause, *conditions: ColumnElement[bool]) -> ColumnElement[int]:
    """Returns the aggregate that counts the lines which meet the conditions."""
    return func.coalesce(func.sum(source.c.lines).filter(and_(true(), *conditions)), 0).cast(BigInteger)


async def fetch(db: Database, query: Executable) -> Sequence[Any]:
    async with db.transaction() as connection:
        await connection.execute(text("SET LOCAL jit = off"))  # compiling takes longer than most of these run
        return (await connection.execute(query)).all()


def _read_directly(filters: Filters, also: Sequence[str] = ()) -> Select[Any]:
    fields = [*(column(name, kind) for name, kind in _OF_LINE.items()), column("amount", Numeric)]
    line = func.step_lines(proposals.c.id).table_valued(*fields).lateral()
    query = select(
        *(proposals.c[name] for name in (*_OF_PROPOSAL, *also)),
        *(line.c[name] for name in _OF_LINE),
        proposals.c.created_at.label("at"),
        literal_column("1::bigint").label("lines"),
        line.c.amount,
    )
    return query.select_from(proposals.join(line, true())).where(*filters.conditions(), _real(proposals, filters))


def _read_sums(
    filters: Filters, first: datetime | None, last: datetime | None, period: Period | None
) -> tuple[Select[Any], Select[Any]]:
    """Selects the days that count whole, and the quarters of an hour of those that a bound or a period splits."""
    sums = daily_sums.c
    last_quarter = sums.day + (timedelta(hours=23) + 3 * QUARTER)
    fields = (column("quarter", Integer), column("lines", Integer), column("amount", Numeric))
    unnested = func.unnest(sums.quarters, sums.quarter_lines, sums.quarter_amounts)
    part = unnested.table_valued(*fields).render_derived().lateral()
    at = sums.day + part.c.quarter * literal_column("interval '15 minutes'")
    wanted = [*filters.shared_conditions(daily_sums), _real(daily_sums, filters)]
    whole = [period(sums.day) == period(last_quarter)] if period is not None else []
    inside = []
    if first:
        wanted.append(sums.day > first - timedelta(days=1))
        whole.append(sums.day >= first)
        inside.append(at >= first)
    if last:
        wanted.append(sums.day < last)
        whole.append(last_quarter < last)
        inside.append(at < last)
    kind = [sums[name] for name in (*_OF_PROPOSAL, *_OF_LINE)]
    days = select(*kind, sums.day.label("at"), sums.lines, sums.amount).where(*wanted, *whole)
    quarters = select(*kind, at, part.c.lines.cast(BigInteger), part.c.amount).select_from(
        daily_sums.join(part, true())
    )
    return days, quarters.where(*wanted, ~and_(true(), *whole), *inside)


def _real(table: FromClause, filters: Filters) -> ColumnElement[bool]:
    return true() if filters.status else table.c.status != Status.CHECKED.value
