"""Finds a date under its label."""

from __future__ import annotations

import re
from datetime import date
from itertools import pairwise

from lockgate.core.documents.candidates import Candidate, best, result, weighed
from lockgate.core.documents.dates import Dated, unpunctuated
from lockgate.core.documents.find_identifiers import identifiers
from lockgate.core.documents.labels import Rank
from lockgate.core.documents.layout import Span
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import Naming, naming
from lockgate.core.documents.printed import Printed

_RANGE = re.compile(r"(?:,? \d\d?:\d\d(?: ?[ap]m)?)? ?(?:-|[a-z]{1,3}|t/m|until|through|hasta) ?")
_START_WITHOUT_A_YEAR = re.compile(
    r"\b(?:[a-z]{3,10}\.? \d\d?|\d\d?\.? [a-z]{3,10}\.?|\d\d?[./]\d\d?\.?) ?(?:-|to|bis|au|al|t/m) ?$"
)
_LONGEST_START = 24  # characters
_WORDS_OF_A_TOWN = 3
_LONGEST_LINK = 12  # characters between a number and its date, as in "No. 42 dated 4 March"


def find_date(printed: Printed, field: str, wanted: date) -> Result:
    beside = printed.vocabulary.spec.fields[field].beside
    leaders = [found for found in identifiers(printed, beside) if found.naming.label] if beside else []
    ranged = _in_ranges(printed.dates)
    places = [
        (dated.readings, Candidate(dated.span, _naming(printed, field, dated.span, leaders, dated.span in ranged)))
        for dated in printed.dates
    ]
    for place in identifiers(printed, field) if not any(wanted in readings for readings, _ in places) else ():
        if place.rank >= Rank.GENERAL and (day := unpunctuated(place.span)):
            places.append(((day,), place))
    found = best([place for readings, place in places if wanted in readings])
    rival = best([place for readings, place in places if wanted not in readings])
    if found and rival is None:
        return result(Finding.CONFIRMED if found.rank >= Rank.GENERAL else Finding.PRINTED, found, found)
    letters = [(readings, place) for readings, place in places if _is_the_letters_date(printed, place)]
    incidental = found and (
        found.rank in (Rank.OTHER, Rank.FALLBACK) or (found.rank is Rank.NONE and _is_in_a_sentence(printed, found))
    )
    if incidental and letters and not any(wanted in readings for readings, _ in letters):
        return result(Finding.MISPLACED, found, rival if rival and rival.rank >= Rank.GENERAL else letters[0][1])
    return weighed(printed, found, best([place for _, place in places]))


def _naming(printed: Printed, field: str, span: Span, leaders: list[Candidate], in_a_range: bool) -> Naming:
    own = naming(printed, field, span)
    if own.rank is Rank.SPECIFIC and own.label and own.label.span.cell in span.cell.row:
        in_a_range = False  # the word that links it to the next date is that one's label
    earliest = max(span.start - _LONGEST_START, 0)
    if in_a_range or (own.label is None and _START_WITHOUT_A_YEAR.search(span.cell.folded, earliest, span.start)):
        return own._replace(rank=Rank.OTHER)
    if own.label and not own.label.general and own.label.span.cell is span.cell:
        return own
    for leader in leaders:
        if leader.rank is not Rank.DOUBTFUL and _leads_to(leader.span, span, unlabelled=own.label is None):
            return leader.naming if leader.rank is not Rank.GENERAL else max(own, leader.naming, key=lambda n: n.rank)
    if Rank.OTHER < own.rank < Rank.SPECIFIC and _is_in_a_list(printed, span, own):
        return own._replace(rank=Rank.FALLBACK)
    return own


def _is_in_a_list(printed: Printed, span: Span, own: Naming) -> bool:
    """Whether a date starts a row in a column of dates, as on a hotel bill, and has no label of its own."""
    if span.start > 0 or (own.label and own.label.span.cell in span.cell.row):
        return False
    neighbours = [cell for cell in (span.above(), span.below()) if cell and span.shared_width(cell.whole) > 0]
    return span.cell.after is not None and any(printed.is_date(Span(cell, 0, 1)) for cell in neighbours)


def _leads_to(leader: Span, span: Span, *, unlabelled: bool) -> bool:
    if leader.cell is span.cell:
        between = span.cell.text[leader.end : span.start]
        return leader.end <= span.start and len(between) <= _LONGEST_LINK and ":" not in between
    # With no word such as "dated" before it, the next cell may be another column.
    adjoins = leader.cell is span.cell.before and leader.end == len(leader.cell.text)
    return unlabelled and adjoins and 0 < span.start <= _LONGEST_LINK and ":" not in span.cell.text[: span.start]


def _in_ranges(dates: list[Dated]) -> set[Span]:
    ranged = set()
    for first, second in pairwise(dates):
        cell = first.span.cell
        between = cell.folded[first.span.end : second.span.start]
        if cell is second.span.cell and first.readings != second.readings and _RANGE.fullmatch(between):
            ranged |= {first.span, second.span}
    return ranged


def _is_the_letters_date(printed: Printed, place: Candidate) -> bool:
    """Whether a date is printed as at the top of a letter: with no label, alone or after the name of a town."""
    cell = place.span.cell
    captioned = ":" in cell.text[: place.span.start] or (cell.before is not None and cell.before.text.endswith(":"))
    return place.rank is Rank.NONE and not captioned and len(printed.words(cell.whole)) <= _WORDS_OF_A_TOWN


def _is_in_a_sentence(printed: Printed, place: Candidate) -> bool:
    return len(printed.words(Span(place.span.cell, 0, place.span.start))) > _WORDS_OF_A_TOWN
