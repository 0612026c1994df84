"""Verdicts and latency over time, and the reasons that are given most. Dry runs are left out."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, cast, column, func, select, true

from lockgate.core.language.datetimes import EPOCH
from lockgate.core.lifecycle import Status
from lockgate.core.pack.model import Verdict
from lockgate.store.db.database import Database
from lockgate.store.db.ids import first_id
from lockgate.store.db.tables import ID, TIME, daily_sums, proposals
from lockgate.store.ledger.search import Filters
from lockgate.store.reports.latency import Latency
from lockgate.store.reports.lines import QUARTER, counted, fetch, lines

_SAMPLE = 6000  # proposals whose latency is read, for a whole chart
_SLICES = 4  # of each interval, so that its sample is not all from its start


@dataclass(frozen=True, slots=True)
class Interval:
    """The proposals that were made in one stretch of time. Latency is of those that ended with no review."""

    start: datetime
    end: datetime
    verdicts: dict[Verdict, int]
    latency: Latency


async def intervals(db: Database, filters: Filters, bounds: Sequence[datetime]) -> tuple[list[Interval], Latency]:
    """Returns the figures between each two bounds, the empty intervals too, and the latency of them all."""
    filters = replace(filters, start=bounds[0], end=bounds[-1])
    verdicts = await _verdicts(db, filters, bounds)
    times = await _sampled_seconds(db, filters, bounds)
    found = [
        Interval(start, end, verdicts.get(n) or dict.fromkeys(Verdict, 0), _latency(times.get(n, [])))
        for n, (start, end) in enumerate(pairwise(bounds), 1)
    ]
    return found, _latency([seconds for sample in times.values() for seconds in sample])


async def top_reasons(db: Database, filters: Filters, most: int) -> list[tuple[str, int]]:
    """Returns the commonest codes, with how many proposals have each."""
    line = lines(filters)
    codes = func.unnest(line.c.codes).table_valued("code").render_derived().lateral()
    size = counted(line).label("size")
    query = select(codes.c.code, size).select_from(line.join(codes, true()))
    query = query.where(line.c.opens_proposal, line.c.codes.is_not(None)).group_by(codes.c.code)
    ranked = await fetch(db, query.order_by(size.desc(), codes.c.code).limit(most))
    return [(code, count) for code, count in ranked if count]


async def began(db: Database) -> datetime | None:
    """Returns when the first proposal was made; or its day, if that is over a day before any that is still stored."""
    stored = select(proposals.c.created_at).order_by(proposals.c.id).limit(1).scalar_subquery()
    [(first, day)] = await fetch(db, select(stored, select(func.min(daily_sums.c.day)).scalar_subquery()))
    earliest: datetime | None = first if first and (day is None or first - day < timedelta(days=1)) else day
    return earliest


def _number(at: ColumnElement[Any], bounds: Sequence[datetime]) -> ColumnElement[int]:
    """Returns the number of the interval that a time is in, from 1."""
    return func.width_bucket(at, cast(list(bounds), ARRAY(TIME)))


async def _verdicts(db: Database, filters: Filters, bounds: Sequence[datetime]) -> dict[int, dict[Verdict, int]]:
    finer_than_sums = any((bound - EPOCH) % QUARTER for bound in bounds[1:-1])
    line = lines(filters, period=lambda at: _number(at, bounds), within=[true()] if finer_than_sums else ())
    counts = [counted(line, line.c.verdict == verdict.value) for verdict in Verdict]
    query = select(_number(line.c.at, bounds).label("number"), *counts).where(line.c.opens_proposal)
    rows = await fetch(db, query.group_by("number"))
    return {number: dict(zip(Verdict, sizes, strict=True)) for number, *sizes in rows}


async def _sampled_seconds(db: Database, filters: Filters, bounds: Sequence[datetime]) -> dict[int, list[float]]:
    """Returns, by interval, how long the first proposals of each of its slices took."""
    starts = [start + (end - start) * n / _SLICES for start, end in pairwise(bounds) for n in range(_SLICES)]
    ids = [*map(first_id, starts), first_id(bounds[-1] + timedelta(seconds=1))]
    unnested = func.unnest(cast(ids[:-1], ARRAY(ID)), cast(ids[1:], ARRAY(ID)))
    span = unnested.table_valued(column("low", ID), column("high", ID)).render_derived()
    columns = proposals.c
    # The limit comes before the filters that no index serves, so that a rare action does not make it read them all.
    first = select(columns.created_at, columns.ended_at, columns.status, columns.roles, columns.actions)
    first = first.where(columns.id >= span.c.low, columns.id < span.c.high, *Filters(agent=filters.agent).conditions())
    sample = first.order_by(columns.id).limit(_SAMPLE // len(starts)).lateral()
    seconds = func.date_part("epoch", sample.c.ended_at - sample.c.created_at)
    query = select(_number(sample.c.created_at, bounds).label("number"), func.array_agg(seconds))
    query = query.select_from(span.join(sample, true())).where(
        sample.c.ended_at.is_not(None),
        sample.c.roles.is_(None),
        sample.c.status != Status.CHECKED.value,
        sample.c.created_at >= bounds[0],
        sample.c.created_at < bounds[-1],
        *Filters(action=filters.action).shared_conditions(sample),
    )
    return dict(await fetch(db, query.group_by("number")))


def _latency(seconds: list[float]) -> Latency:
    if not seconds:
        return Latency(0, None, None)
    cuts = statistics.quantiles(seconds if len(seconds) > 1 else seconds * 2, n=100, method="inclusive")
    return Latency(len(seconds), *(timedelta(seconds=cuts[percent - 1]) for percent in (50, 95)))
