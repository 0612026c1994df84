"""Reads facts, and looks for the record that a write would have left."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter
from time import monotonic
from typing import Literal

import httpx

from lockgate.core.case import Answer, Found, Missing, Unavailable
from lockgate.core.decision.rendered_request import RenderedQuery, UnsafeValue, to_text
from lockgate.core.decision.rendering import render_query
from lockgate.core.language.jmespath import holds, placeholder_in
from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import Json, Record, Type, Value
from lockgate.core.language.values import InvalidValue, read_reply
from lockgate.core.pack.model import Entity, Pack, Search
from lockgate.systems.http.client import Client
from lockgate.systems.http.queries import QueryRunner
from lockgate.systems.http.replies import BadReply, pick, pick_result, reports_error
from lockgate.systems.http.wire import system_form
from lockgate.systems.outcomes import Absent, FindFailed, FindMatch, FindResult
from lockgate.systems.spelling import WantedValue, wanted_value

_MAX_FIND_ROWS = 10_000
_WHERE = itemgetter("where")


async def read(client: Client, source: Entity | Search, args: tuple[Value, ...], pack: Pack, now: datetime) -> Answer:
    """Reads an entity's record or a search's rows, and checks them against their declaration."""
    arguments = dict(zip(source.args, args, strict=True))
    now = now.astimezone(pack.timezone)
    env = {"settings": pack.setting_values, "now": now, "today": now.date(), **arguments}
    minor = client.settings.money == "minor"
    spelling = client.settings.spellings
    try:
        query = render_query(source.read, env)
        _check_paths(query, env)
        is_entity = isinstance(source, Entity)
        # At a search's fixed path, a 404 is about the route and not about the record.
        names_the_record = not source.read.items or not source.read.request.path.names.isdisjoint(arguments)
        deadline = monotonic() + client.timeout
        runner = QueryRunner(client, query, deadline, is_entity, absent_on_404=is_entity and names_the_record)
        if isinstance(source, Search):
            rows = await runner.rows(source.max_items)
            type_ = source.record
        else:
            rows = await runner.one_row()
            type_ = _declared_type(source)
        records = [read_reply(type_, row, pack.timezone, env, minor=minor, spelling=spelling) for row in rows]
        _check_match(client, query, rows, records)
        if isinstance(source, Search):
            return Found(records)
        if not records:
            return Missing()
        if reports_error(rows[0]) and all(value is None for value in records[0].values()):
            raise BadReply("the system answered with an error in place of the record")
        return Found(_with_id(source, records[0], arguments))
    except UnsafeValue as error:
        return Unavailable(str(error), bad_argument=True)
    except InvalidValue as error:
        return Unavailable(f"the reply does not fit its declaration: {error}")
    except (BadReply, RuleError, httpx.RequestError) as error:
        return Unavailable(str(error))


async def find(client: Client, query: RenderedQuery) -> FindResult:
    """Runs a write's `find`, and counts the records that pass its `match` and `filter`."""
    is_one_record = not query["items"]
    runner = QueryRunner(client, query, monotonic() + client.timeout, is_one_record, absent_on_404=is_one_record)
    try:
        _check_paths(query)
        if statuses := query.get("found"):
            return FindMatch({}) if await runner.exists(statuses) else Absent()
        rows = await runner.rows(_MAX_FIND_ROWS) if query["items"] else await runner.one_row()
        if not rows:
            return Absent()
        matching = _having(_wanted(client, query, "match"), rows)
        if not matching:
            # The system ignored the filter, so the record may be on a page that it did not give.
            return FindFailed("the system answered with other records than the one asked for")
        if "filter" in query:
            matching = _filtered(_wanted(client, query, "filter"), matching)
        elif all(value is None for _, value in query["match"]):
            _check_unmatched(query, matching[0])
        if not matching:
            return Absent()
        return FindMatch(pick_result(query["result"], matching[0]), len(matching))
    except (BadReply, UnsafeValue, httpx.RequestError) as error:
        return FindFailed(str(error))


def _wanted(client: Client, query: RenderedQuery, part: Literal["match", "filter"]) -> list[WantedValue]:
    return [wanted_value(query, part, position, client.settings) for position in range(len(query[part]))]


def _having(wanted: list[WantedValue], rows: list[Json]) -> list[Json]:
    """Returns the rows that have each of these values at its path."""
    return [row for row in rows if all(_has(row, each) for each in wanted)]


def _has(row: Json, wanted: WantedValue) -> bool:
    return _equals(wanted.value, wanted.respelt(pick(wanted.path, row)), wanted.is_decimal)


def _filtered(wanted: list[WantedValue], rows: list[Json]) -> list[Json]:
    """Returns the rows that a `filter` selects. Where a parameter was left out, they must be blank."""
    given = [each for each in wanted if each.value is not None]
    if not given:
        raise BadReply("every value of the find's filter is absent, so any row would pass")
    for path in (each.path for each in given):
        if not any(pick(path, row) is not None or holds(path, row) for row in rows):
            raise BadReply(f"no row has {path}, which the find filters by")
    alike = _having(given, rows)
    left_out = [each for each in wanted if each.value is None]
    selected = [row for row in alike if not any(each.respelt(pick(each.path, row)) for each in left_out)]
    if alike and not selected:
        # That is the system's default, or another write.
        paths = " or ".join(each.path for each in left_out)
        raise BadReply(f"a row has a value for {paths}, which this write left out")
    return selected


def _check_paths(query: RenderedQuery, names: Collection[str] | None = None) -> None:
    """Refuses a JMESPath with a placeholder for one of `names`, or for any. It would select nothing, whatever came."""
    for path in filter(None, (query["items"], query["record"], *map(_WHERE, query["missing"]))):
        placeholder = placeholder_in(path)
        if placeholder and (names is None or any(name in names for name in re.findall(r"\w+", placeholder))):
            raise BadReply(f"the pack has {placeholder} in a JMESPath, where nothing fills it in")


def _check_unmatched(query: RenderedQuery, row: Json) -> None:
    """Refuses a row that `match` has not tied to the write, unless it is at least a record."""
    if query["match"]:
        if query["items"]:
            raise BadReply("every value of the find's match is absent, so any row would pass")
    elif reports_error(row) or (isinstance(row, dict) and not any(row.values())):
        raise BadReply("the system answered with an error or an empty result in place of the record")


@lru_cache(maxsize=4096)
def _declared_type(entity: Entity) -> Type:
    """Returns the part of the entity's record type that comes from the reply."""
    fields = {name: type_ for name, type_ in entity.record.fields.items() if name in entity.declared}
    return replace(entity.record, fields=fields)


def _with_id(entity: Entity, record: Record, arguments: Record) -> Record:
    """Adds the id to the record. Raises `BadReply` if the reply names another."""
    for name, value in arguments.items():
        if name in entity.declared and record[name] != value:
            raise BadReply(f"the system answered with a record that has another {name}")
    return {**arguments, **record}


def _check_match(client: Client, query: RenderedQuery, rows: list[Json], records: list[Record]) -> None:
    """Raises `BadReply` unless every row passes the read's `match`."""
    for position, (path, rendered) in enumerate(query["match"]):
        if rendered is None:  # an optional argument that was left out filters nothing
            continue
        if records and path in records[0]:
            standard = system_form(rendered, "string")
            passes = all(_equals(standard, record[path], isinstance(rendered, dict)) for record in records)
        else:
            wanted = wanted_value(query, "match", position, client.settings)
            passes = all(_has(row, wanted) for row in rows)
        if not passes:
            raise BadReply(f"a row has another {path} than was asked for, so the system ignored the filter")


def _equals(wanted: Json, found: Value, is_decimal: bool) -> bool:
    """Compares a value that was sent with one that came back.

    Systems echo 7 as "7" and "79.00" as 79, which count as equal. The texts "07" and "7" still differ.
    """
    if wanted is None or found is None:
        return wanted is found
    try:
        if isinstance(found, datetime):
            return datetime.fromisoformat(wanted) == found
        if isinstance(found, date):
            return bool(wanted == found.isoformat())
        if isinstance(wanted, bool):
            return bool(found == wanted)
        if isinstance(wanted, dict | list):
            return to_text(wanted) == to_text(found)
        if is_decimal or isinstance(found, Decimal):
            return not isinstance(found, bool) and Decimal(wanted) == Decimal(found)
    except (ValueError, TypeError, ArithmeticError):
        return False
    return isinstance(found, str | int) and to_text(wanted) == to_text(found)
