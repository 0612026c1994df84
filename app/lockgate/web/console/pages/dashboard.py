"""What agents proposed, what came of it, and what is still open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Response

from lockgate.core.errors import InvalidRequest
from lockgate.core.pack.model import Verdict
from lockgate.store.ledger.search import Filters
from lockgate.store.reports.totals import GroupTotal
from lockgate.usecases.access import READS_REPORTS
from lockgate.usecases.reports import reporting
from lockgate.usecases.reports.review_rules import LEAST_DECIDED, QUICK_SECONDS
from lockgate.web.console import charts, periods
from lockgate.web.console.selection import read_selection, span_query
from lockgate.web.console.session import ROOT, CurrentUser, NavItem, SignedInRequest, require_roles
from lockgate.web.console.spreadsheets import totals_csv

router = APIRouter()
NAVIGATION = [NavItem("Dashboard", f"{ROOT}/dashboard", 30, require_roles(*READS_REPORTS))]

_MOST_GROUPS = 100
_MOST_LABELS = 8
_STACKED = (Verdict.ACCEPT, Verdict.REVIEW, Verdict.DEGRADE, Verdict.REJECT)
_GROUPS = ("agent", "action", "day", "day,agent", "model", "prompt_version")
_AGES = {
    "Under an hour": timedelta(),
    "1 to 4 hours": timedelta(hours=1),
    "4 to 24 hours": timedelta(hours=4),
    "1 to 3 days": timedelta(days=1),
    "Over 3 days": timedelta(days=3),
}


@dataclass(frozen=True, slots=True)
class _Asked:
    given: dict[str, str]  # for the form and for links
    filters: Filters  # the agent and the action
    zone: ZoneInfo
    start: datetime
    end: datetime
    column: periods.Column
    by: list[str]


@router.get("/dashboard")
async def dashboard(request: CurrentUser) -> Response:
    asked = await _read_query(request)
    now = request.gateway.now()
    zone = asked.zone
    found = await reporting.overview(
        request.gateway,
        request.principal,
        asked.filters,
        bounds=asked.column.bounds(asked.start, asked.end, zone),
        group_by=asked.by,
        timezone=zone.key,
        age_bounds=[now - age for age in _AGES.values() if age],
    )
    intervals = found.intervals
    stacks = [{verdict.value: each.verdicts[verdict] for verdict in _STACKED} for each in intervals]
    times = {name: [_ms(getattr(each.latency, name)) for each in intervals] for name in ("p95", "median")}
    declared = request.controls.catalog.actions.values()
    principals = request.controls.principals
    groups = found.groups.items if "day" in asked.by else sorted(found.groups.items, key=lambda total: -total.count)
    return request.page(
        "dashboard.html",
        asked=asked.given,
        zone=zone,
        span=span_query(asked.start, asked.end, zone),
        periods=periods.RECENT,
        column=asked.column,
        today=now.astimezone(zone).date(),
        yesterday=now.astimezone(zone).date() - timedelta(days=1),
        agents=sorted({p.name for p in principals if p.is_agent} | {asked.given["agent"]} - {""}),
        actions=sorted({*request.controls.catalog.actions, asked.given["action"]} - {""}),
        intervals=intervals,
        stacks=stacks,
        marks=range(0, len(intervals), -(-len(intervals) // _MOST_LABELS)),
        verdicts={name: sum(stack[name] for stack in stacks) for name in stacks[0]},
        verdict_chart=charts.columns(stacks),
        latency=found.latency,
        latency_chart=charts.lines(times, lambda ms: f"{ms / 1000:,g} s" if ms >= 1000 else f"{ms:g} ms"),
        reasons=found.reasons,
        live={total.group["status"]: total.count for total in found.live},
        exposure=_exposure(found.live),
        backlog=found.backlog,
        ages=list(zip(_AGES, found.backlog.by_age, strict=True)),
        by=asked.by,
        groupings=_GROUPS,
        total=found.total,
        groups=[(total, _behind(total, asked)) for total in groups[:_MOST_GROUPS]],
        groups_cut=len(groups) > _MOST_GROUPS,
        read_day=date.fromisoformat,
        documents=found.documents,
        rules=found.rules,
        rules_since=found.rules_since,
        codes={(pack.name, rule.name): rule.code for pack, action in declared for rule in action.rules},
        least=LEAST_DECIDED,
        quick=QUICK_SECONDS,
    )


@router.get("/dashboard.csv")
async def export(request: CurrentUser) -> Response:
    asked = await _read_query(request)
    filters = replace(asked.filters, start=asked.start, end=asked.end)
    groups = reporting.every_group(request.gateway, request.principal, filters, asked.by, asked.zone.key)
    return totals_csv(groups, asked.by, span_query(asked.start, asked.end, asked.zone))


async def _read_query(request: SignedInRequest) -> _Asked:
    """Reads the dashboard's filters and period from the address.

    A recent period is used unless `from` or `to` is given. A missing one is the first day, or today.
    """
    now = request.gateway.now()
    began = await reporting.first_proposal_at(request.gateway, request.principal) or now
    chosen = read_selection(request, request.query)
    zone = chosen.zone
    given = {name: chosen.given[name] for name in ("agent", "action", "from", "to", "tz")}
    given |= {"period": _choice(request, "period", tuple(periods.RECENT)), "by": _choice(request, "by", _GROUPS)}
    start = chosen.filters.start
    end = chosen.filters.end
    if start or end:
        given["period"] = ""
        end = end or periods.DAYS.start(max(now, start or now), zone, 1)
        start = start or periods.DAYS.start(min(began, end - datetime.resolution), zone)
        column = periods.column_for(end - start)
    else:
        given["period"] = given["period"] or _fitting(began, now, zone)
        recent = periods.RECENT[given["period"]]
        start, end = recent.span(now, zone)
        column = recent.column
    filters = Filters(agent=chosen.filters.agent, action=chosen.filters.action)
    return _Asked(given, filters, zone, start, end, column, (given["by"] or _GROUPS[0]).split(","))


def _choice(request: SignedInRequest, name: str, choices: Sequence[str]) -> str:
    if (given := request.query.text(name)) and given not in choices:
        raise InvalidRequest(f'{name}: "{given}" is not one of {"; ".join(choices)}.')
    return given


def _fitting(began: datetime, now: datetime, zone: ZoneInfo) -> str:
    """Picks the default period: a week, unless the deployment's whole life would be one column of that."""
    return next((name for name in ("1h", "24h") if began >= periods.RECENT[name].span(now, zone)[0]), "7d")


def _behind(total: GroupTotal, asked: _Asked) -> dict[str, str | None] | None:
    """Returns the query that lists a group's proposals. None for those that lack a value, which no filter selects."""
    group = dict(total.group)
    if None in group.values():
        return None
    start = asked.start
    end = asked.end
    if day := group.pop("day", None):
        noon = datetime.combine(date.fromisoformat(day), time(12), asked.zone)
        start = max(start, periods.DAYS.start(noon, asked.zone))
        end = min(end, periods.DAYS.start(noon, asked.zone, 1))
    return {**group, **span_query(start, end, asked.zone)}


def _ms(span: timedelta | None) -> float | None:
    return None if span is None else span.total_seconds() * 1000


def _exposure(live: list[GroupTotal]) -> list[tuple[str, str | None, dict[str | None, Decimal]]]:
    """Returns each measure and unit, with its part in each status."""
    found: dict[tuple[str, str | None], dict[str | None, Decimal]] = {}
    for total in live:
        for each in total.measures:
            found.setdefault((each.name, each.unit), {})[total.group["status"]] = each.exposure
    return [(*key, found[key]) for key in sorted(found, key=lambda key: (key[0], key[1] or ""))]
