"""Reads and computes dates, datetimes and durations.

Python compares and adds two datetimes of one named zone by the wall clock, which is wrong across a change of clocks.
So every datetime is given a fixed offset before it is used.
"""

from __future__ import annotations

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal

from lockgate.core.language.decimals import EXACT
from lockgate.core.language.tree import RuleError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
MICROSECOND = timedelta(microseconds=1)
SPAN_FUNCTIONS = ("days", "hours", "minutes", "months")

_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_CLOCK = re.compile(r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?", re.ASCII)
_DATETIME = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6}(?P<finer>\d{0,20}))?)?(?P<offset>Z|[+-]\d\d(:?[0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)


def fixed(moment: datetime) -> datetime:
    if type(moment.tzinfo) is timezone:
        return moment
    offset = moment.utcoffset()
    if offset is None:
        raise RuleError("a datetime has no offset")
    return moment.replace(tzinfo=timezone(offset), fold=0)


def parse_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if _DATE.fullmatch(text) else None
    except ValueError:
        return None


def parse_clock(text: str) -> time | None:
    return time.fromisoformat(text) if _CLOCK.fullmatch(text) else None


def parse_datetime(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Reads a datetime.

    With no `zone`, nothing is assumed or cut: the text needs an offset, and nothing below a microsecond.
    """
    found = _DATETIME.fullmatch(text)
    if not found or (zone is None and (not found["offset"] or (found["finer"] or "").strip("0"))):
        return None
    try:
        moment = datetime.fromisoformat(text.upper())
        moment = moment if found["offset"] else fixed(moment.replace(tzinfo=zone))
        in_utc = moment.astimezone(UTC)  # overflows at the calendar's ends, and keys are spelt in UTC
    except (ValueError, OverflowError):
        return None
    # Before standard time a zone's offset had seconds, which RFC 3339 cannot spell.
    return moment if moment.second == in_utc.second else in_utc


def span(unit: timedelta, amount: Decimal | int) -> timedelta:
    if isinstance(amount, int):
        return unit * amount
    return MICROSECOND * int(EXACT.to_integral_exact(EXACT.multiply(amount, unit // MICROSECOND)))


def whole_days(duration: timedelta) -> int:
    return duration.days if duration.days >= 0 else -(-duration).days


def add_to_date(day: date, duration: timedelta) -> date:
    if duration.seconds or duration.microseconds:
        raise RuleError("a date was moved by part of a day")
    return day + duration


def add_months(zone: tzinfo, moment: date, months: int) -> date:
    """Moves by calendar months, to the month's last day if it is too short. A datetime keeps its time in `zone`."""
    local = moment.astimezone(zone) if isinstance(moment, datetime) else moment
    year, month = divmod(local.year * 12 + local.month - 1 + months, 12)
    if not date.min.year < year < date.max.year:
        raise OverflowError
    moved = local.replace(year=year, month=month + 1, day=min(local.day, monthrange(year, month + 1)[1]))
    return fixed(moved) if isinstance(moved, datetime) else moved


def local_date(zone: tzinfo, value: date | str) -> date:
    if isinstance(value, datetime):
        return value.astimezone(zone).date()
    day = parse_date(value) if isinstance(value, str) else value
    if day is None:
        raise RuleError("a text is not a date like 2026-03-04")
    return day


def at(zone: tzinfo, day: date, clock: str) -> datetime:
    time_of_day = parse_clock(clock)
    if time_of_day is None:
        raise RuleError("a text is not a time of day like 09:30")
    return fixed(datetime.combine(day, time_of_day, zone))
