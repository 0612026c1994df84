"""The dates on a page, in any ordinary spelling, and whether the document puts the day or the month first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from babel.dates import get_day_names, get_month_names

from lockgate.core.documents.layout import Cell, Span, folded

_START, _END = r"(?<!\d)(?<!\d[./-])", r"(?!\d)(?![./]\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d|'?\d\d(?!:\d))"
_LONG_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?: ?(?:st|nd|rd|th|ere?|ste|de|e|o|°)(?![a-z]))?"
_GAP = r"[ .,/-]{0,3}"
_NUMERIC = re.compile(
    rf"(?<!\d)(?<!\d[./])(?P<first>\d\d?) ?(?P<mark>[./-]) ?(?P<second>\d\d?) ?(?P=mark) ?{_YEAR}{_END}", re.ASCII
)
_YEAR_FIRST = re.compile(rf"{_START}{_LONG_YEAR} ?[./年-] ?(?P<month>\d\d?) ?[./月-] ?(?P<day>\d\d?){_END}", re.ASCII)
_SPACED = re.compile(
    r"(?<![\d.,/-])(?<!\d )(?P<first>\d\d)(?P<mark> )(?P<second>\d\d) (?P<year>20\d\d|(?<=^.{6})\d\d$)(?![.,/-]?\d)",
    re.ASCII,
)
_TIME = r"\d\d?:\d\d(?::\d\d)?(?: [a-z]{2,5})?(?: ?[+-]\d\d:?\d\d)?"
_UNPUNCTUATED = re.compile(rf"^{_LONG_YEAR}(?P<month>\d\d)(?P<day>\d\d)$", re.ASCII)
# Spellings that are in use and that Unicode's locale data lacks.
_MORE_MONTHS = {"janner": 1, "jaenner": 1, "fev": 2, "maerz": 3, "mrz": 3, "sept": 9, "setiembre": 9}
_USUAL_TERMS = (7, 10, 14, 15, 20, 21, 30, 45, 60, 90)  # days between two dates of one document


class Dated(NamedTuple):
    span: Span
    readings: tuple[date, ...]  # of 03/04/2025 the day first, then the month first
    mark: str = ""  # between the numbers, if the year is last
    day_first: bool | None = None  # what it shows of the document's order


def dates_in(cell: Cell, languages: tuple[str, ...]) -> list[Dated]:
    if not any(map(str.isdigit, cell.text)):
        return []
    found: list[Dated] = []
    for dated in _spelt(cell, languages):
        if dated.readings and not any(dated.span.overlaps(other.span) for other in found):
            found.append(dated)
    return sorted(found, key=lambda dated: dated.span.start)


def unpunctuated(span: Span) -> date | None:
    """Parses a date with no separators, such as 20260304. It counts as a date only where a label says so."""
    found = _UNPUNCTUATED.match(span.text)
    return _date(found["year"], found["month"], found["day"]) if found else None


def _spelt(cell: Cell, languages: tuple[str, ...]) -> Iterator[Dated]:
    months, patterns = _with_month_names(languages)
    for pattern in (_YEAR_FIRST, *patterns):
        for found in pattern.finditer(cell.folded):
            day = _date(found["year"], months.get(found["month"], found["month"]), found["day"])
            yield Dated(Span(cell, *found.span()), (day,) if day else ())
    for found in (*_NUMERIC.finditer(cell.folded), *_SPACED.finditer(cell.folded)):
        day_first = _date(found["year"], found["second"], found["first"])
        month_first = _date(found["year"], found["first"], found["second"])
        readings = tuple(dict.fromkeys(filter(None, (day_first, month_first))))
        order = None if day_first and month_first else day_first is not None
        yield Dated(Span(cell, *found.span()), readings, found["mark"], order)


def _date(year: str, month: str | int, day: str) -> date | None:
    number = int(year.lstrip("'"))
    try:
        return date(number if number > 99 else 2000 + number, int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=16)
def _with_month_names(languages: tuple[str, ...]) -> tuple[dict[str, int], tuple[re.Pattern[str], ...]]:
    months, weekdays = dict(_MORE_MONTHS), set[str]()
    for language in reversed(languages):
        for width in ("abbreviated", "wide"):
            weekdays |= {_bare(name) for name in get_day_names(width, locale=language).values()}
            for context in ("format", "stand-alone"):
                months |= {_bare(name): number for number, name in get_month_names(width, context, language).items()}
    month = f"(?<![a-z])(?P<month>{_any_of(months)})(?![a-z])"
    weekday = rf"(?:(?<![a-z])(?:{_any_of(weekdays)})\.?,? )?"
    of = r"(?:(?:of|de|del) )?"
    spellings = (
        rf"{weekday}{_START}{_DAY}{_GAP}{of}{month}{_GAP}{of}{_LONG_YEAR}(?!\d)",
        rf"{weekday}{month}{_GAP}(?:the )?{_DAY}(?:[ .,/-]{{1,3}}){_LONG_YEAR}(?!\d)",
        rf"{weekday}{month} {_DAY} {_TIME} {_LONG_YEAR}(?!\d)",
        rf"{_START}{_LONG_YEAR}{_GAP}{month}{_GAP}{_DAY}{_END}",
        rf"{weekday}{_START}{_DAY}{_GAP}{month}{_GAP}{_YEAR}(?![.,]?\d)",
        rf"{weekday}{month}{_GAP}{_DAY}(?:[ ,/-]{{1,3}}){_YEAR}(?![.,]?\d)",
    )
    return months, tuple(re.compile(spelling, re.ASCII) for spelling in spellings)


def _bare(name: str) -> str:
    return folded(name).rstrip(".")


def _any_of(names: Sequence[str] | set[str] | dict[str, int]) -> str:
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))


def settled(dates: list[Dated], day_first: bool | None) -> list[Dated]:
    """Leaves one reading of each ambiguous date, if the others tell the order or `day_first` does."""
    orders = {mark: _order(dates, mark, day_first) for mark in {dated.mark for dated in dates}}
    return [
        dated._replace(readings=dated.readings[:1] if order else dated.readings[-1:])
        if (order := orders[dated.mark]) is not None
        else dated
        for dated in dates
    ]


def _order(dates: list[Dated], mark: str, usual: bool | None) -> bool | None:
    alike = [dated for dated in dates if dated.mark == mark]
    if shown := {dated.day_first for dated in alike} - {None}:
        return shown.pop() if len(shown) == 1 else None
    if mark == ".":
        return None if usual is False else True
    certain = {dated.readings[0] for dated in dates if len(dated.readings) == 1}
    ambiguous = {dated.readings for dated in alike if len(dated.readings) == 2}
    if len(repeated := {not place for both in ambiguous for place in (0, 1) if both[place] in certain}) == 1:
        return repeated.pop()
    if usual is not None or len(ambiguous) > 10:
        return usual
    usual_terms = {
        not place
        for place in (0, 1)
        for one, other in combinations({both[place] for both in ambiguous}, 2)
        if abs(one - other).days in _USUAL_TERMS
    }
    return usual_terms.pop() if len(usual_terms) == 1 else None
