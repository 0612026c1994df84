"""Converts single values between a system's `Spelling` and the standard form.

What is not in the declared spelling is left as it is. So the standard form is always read, and anything else meets the
same strict reading as on a system that declares nothing.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_FLOOR, Context, Decimal
from zoneinfo import ZoneInfo

from lockgate.core.language.datetimes import EPOCH, MICROSECOND, parse_datetime
from lockgate.core.language.decimals import EXACT, MAX_CURRENCY_PLACES, round_half_up
from lockgate.core.language.spelling import COUNTED_TIMES, LOCAL_TIMES, Spelling
from lockgate.core.language.types import Json, Kind, Type

_UNITS = {"unix": timedelta(seconds=1), "unix_ms": timedelta(milliseconds=1)}
_MS_JSON = re.compile(r"/Date\((-?[0-9]{1,15})(?:([+-])([0-9]{2})([0-5][0-9]))?\)/")
_NUMBER = re.compile(r"-?[0-9]{1,38}(\.[0-9]{1,60})?([eE][+-]?[0-9]{1,2})?")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,38}(\.0{1,38})?")
_MOST_DIGITS = 38
_DOUBLE = Context(prec=15)  # the digits that a double always gets right
_NOISE_PLACES = 6


def standard_form(type: Type, raw: Json, spelling: Spelling) -> Json:
    """Returns one value of a reply as `read_scalar` takes it."""
    match type.kind:
        case Kind.DATE | Kind.DATETIME:
            return _standard_time(type.kind, raw, spelling)
        case Kind.BOOL if spelling.bool and raw.__class__ in (str, int):
            return {str(token): name == "true" for name, token in spelling.bool.items()}.get(str(raw), raw)
        case Kind.INT if spelling.int == "text" and isinstance(raw, str) and _WHOLE_NUMBER.fullmatch(raw):
            return Decimal(raw)
        case Kind.DECIMAL if spelling.float_noise and (number := _number(raw)) is not None:
            return _without_noise(number, MAX_CURRENCY_PLACES if type.currency and type.places is None else type.places)
    return raw


def spelt_form(kind: Kind, value: Json, spelling: Spelling) -> Json:
    """Returns a value in its standard JSON form as the system takes it. Raises ValueError if that cannot be told."""
    match kind:
        case Kind.DATETIME:
            return _spelt_datetime(datetime.fromisoformat(value), spelling)
        case Kind.DATE if spelling.date in COUNTED_TIMES:
            zone = UTC if spelling.date == "ms_json" else _zone(spelling)
            return _count(datetime.combine(date.fromisoformat(value), time(), zone), spelling.date)
        case Kind.BOOL if spelling.bool:
            return spelling.bool["true" if value else "false"]
        case Kind.INT if spelling.int == "text":
            return str(value)
    return value


def _zone(spelling: Spelling) -> tzinfo:
    return ZoneInfo(spelling.timezone) if spelling.timezone else UTC


def _number(raw: Json) -> Decimal | None:
    if raw.__class__ in (int, Decimal) or (isinstance(raw, str) and _NUMBER.fullmatch(raw)):
        number = Decimal(raw)
        return number if number.is_finite() and abs(number.adjusted()) < _MOST_DIGITS else None
    return None


def _without_noise(number: Decimal, places: int | None) -> Decimal:
    """Drops a difference from the places that is under a millionth, and under a hundredth of the last place."""
    rounded = _DOUBLE.plus(number) if places is None else round_half_up(number, places)
    negligible = EXACT.scaleb(1, -max(_NOISE_PLACES, (places or 0) + 2))
    return rounded if _DOUBLE.subtract(number, rounded).copy_abs() < negligible else number


def _standard_time(kind: Kind, raw: Json, spelling: Spelling) -> Json:
    form = spelling.date if kind is Kind.DATE else spelling.datetime
    try:
        moment = _counted_moment(raw, form, spelling) if form in COUNTED_TIMES else None
    except (OverflowError, ValueError):
        return raw
    if moment is None and kind is Kind.DATETIME and spelling.timezone and isinstance(raw, str):
        moment = parse_datetime(raw, _zone(spelling))
    if moment is None:
        return raw
    return moment.date().isoformat() if kind is Kind.DATE else moment.isoformat()


def _counted_moment(raw: Json, form: str, spelling: Spelling) -> datetime | None:
    if form in _UNITS:
        if (count := _number(raw)) is None:
            return None
        microseconds = Context(prec=_MOST_DIGITS, rounding=ROUND_FLOOR).multiply(count, _UNITS[form] // MICROSECOND)
        return (EPOCH + MICROSECOND * int(microseconds)).astimezone(_zone(spelling))
    found = _MS_JSON.fullmatch(raw) if isinstance(raw, str) else None
    if found is None:
        return None
    # The count is in UTC. The offset only says where the day is to be read.
    milliseconds, sign, hours, minutes = found.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return (EPOCH + timedelta(milliseconds=int(milliseconds))).astimezone(timezone(-offset if sign == "-" else offset))


def _spelt_datetime(moment: datetime, spelling: Spelling) -> Json:
    form = spelling.datetime
    if form in COUNTED_TIMES:
        return _count(moment, form)
    if form not in LOCAL_TIMES:
        return (moment.astimezone(_zone(spelling)) if spelling.timezone else moment).isoformat()
    if not spelling.timezone:
        raise ValueError(f'a datetime that is spelt "{form}" needs a timezone')
    local = moment.astimezone(_zone(spelling)).replace(tzinfo=None)
    return local.isoformat(" " if form == "local" else "T", "seconds")


def _count(moment: datetime, form: str) -> Json:
    if form in _UNITS:
        return (moment - EPOCH) // _UNITS[form]
    return f"/Date({(moment - EPOCH) // _UNITS['unix_ms']})/"
