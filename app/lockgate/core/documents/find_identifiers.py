"""Finds a document's number, or any other code, as a whole token."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import product

from lockgate.core.documents.candidates import Candidate, best, result, weighed
from lockgate.core.documents.labels import Rank
from lockgate.core.documents.layout import Cell, Span, folded, plain
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import naming, phrase_before
from lockgate.core.documents.printed import Printed

_TOKEN = re.compile(r"[^\s:;,#()\[\]\"°]+")
_EDGES = ".-/*'_"
_CONTINUES = re.compile(r" ?[/-] ?| ")
_AMOUNT = re.compile(r"[\d.,']+[.,]\d\d|.*%")
_JOINED_WORD = re.compile(r"(?<=\d)[a-z]{2,5}(?=$|\d\d?[./]\d)")  # OCR may drop the space in "42 vom 4.3."
_ABBREVIATIONS = re.compile(r"(?:[^\W\d_]{1,12}[./]{1,2}){1,5}[^\W\d_]{1,12}\.(?=\w)")  # as in "C.F./P.I.0221"
_COUNT_OR_TIME = re.compile(r"\d\d?(?::\d\d|(?P<alone>$)| ?/ ?\d\d?$| [^\W\d_])")
_LONGEST_PREFIX = 3  # letters of a label that may as well begin an identifier, as in "Inv42"
_LONGEST_GROUP = 4
_LOOK_ALIKES = str.maketrans("oil", "011")
_MOST_TOKENS = 12
_SHORTEST = 3  # characters; a shorter one is more often a position or a page


def exact(text: str) -> str:
    """Normalises an identifier: folds its case, and removes its spaces and the punctuation around it."""
    return "".join(folded(plain(text)).split()).strip(_EDGES + "#")


def alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, folded(plain(text))))


def as_scanned(text: str) -> str:
    """Normalises text for comparison with OCR output: keeps letters and digits, and merges those that look alike."""
    return alphanumeric(text).translate(_LOOK_ALIKES)


def find_identifier(printed: Printed, field: str, wanted: str) -> Result:
    stated = best(labelled_identifiers(printed, field))
    places = [Candidate(span, naming(printed, field, span)) for span in occurrences(printed, wanted, exact)]
    whole = [place for place in places if not _is_cut_short(printed, place)]
    if not places:
        whole = [Candidate(span, naming(printed, field, span)) for span in _over_two_lines(printed, wanted)]
    if places and not whole:
        return result(Finding.MISPLACED, best(places), stated)
    return weighed(printed, best(whole), stated)


def occurrences(printed: Printed, wanted: str, spelling: Callable[[str], str]) -> Iterator[Span]:
    """Yields each run of whole tokens that equals `wanted` once both are normalised."""
    spelt = {False: spelling(wanted), True: as_scanned(wanted)}
    letters = as_scanned(wanted)
    for cell in printed.cells if letters else ():
        if letters not in as_scanned(cell.text):
            continue
        scanned = cell.sheet.page.scanned
        tokens = _tokens(printed, cell, with_labels=True)
        for place, first in enumerate(tokens):
            for last in tokens[place : place + _MOST_TOKENS]:
                span = Span(cell, first.start, last.end)
                if (as_scanned if scanned else spelling)(span.text) == spelt[scanned]:
                    yield span


def _over_two_lines(printed: Printed, wanted: str) -> Iterator[Span]:
    """Finds an identifier that is split after a hyphen or a slash, over two lines or cells. Yields its first part."""
    spelt = exact(wanted)
    for cell in printed.cells:
        start = cell.text.rfind(" ") + 1
        if not cell.text.endswith(("-", "/")) or not spelt.startswith(cell.folded[start:]):
            continue
        span = Span(cell, start, len(cell.text))
        if any(rest and exact(span.text + rest.text.split()[0]) == spelt for rest in (span.below(), cell.after)):
            yield span


def labelled_identifiers(printed: Printed, field: str) -> list[Candidate]:
    spec = printed.vocabulary.spec.fields[field]
    if not (spec.labels or spec.general_labels or spec.fallback_labels):
        return []
    return [found for found in identifiers(printed, field) if found.rank > Rank.NONE]


def identifiers(printed: Printed, field: str) -> Iterator[Candidate]:
    """Yields everything on the page that looks like an identifier, with its label."""
    for cell in printed.cells:
        if not any(map(str.isdigit, cell.text)):
            continue
        end = 0
        for token in _tokens(printed, cell, with_labels=False):
            if token.start < end or not _may_be_an_identifier(printed, token):
                continue
            span = _with_its_groups(printed, token)
            end = span.end
            named = naming(printed, field, span)
            in_its_cell = named.label is not None and named.label.span.cell is cell
            is_short = named.rank is Rank.GENERAL and len(span.text) < _SHORTEST
            if is_short or _is_part_of_a_text(printed, span, in_its_cell):
                named = named.at_most(Rank.DOUBTFUL)
            yield Candidate(span, named)


def _tokens(printed: Printed, cell: Cell, *, with_labels: bool) -> list[Span]:
    """Splits a cell into tokens.

    A label that touches its value, as in `No.42`, is cut off. `with_labels` also gives the token uncut.
    """
    tokens = []
    for found in _TOKEN.finditer(cell.text):
        starts = [found.start()]
        for label in printed.labels(cell):
            end = label.span.end
            if found.start() < end < found.end() and _may_part(cell, label.span):
                starts = [*starts, end] if with_labels else [end]
        if with_labels and (caption := _ABBREVIATIONS.match(cell.text, found.start(), found.end())):
            starts.append(caption.end())
        joined = _JOINED_WORD.search(cell.text, found.start(), found.end()) if cell.sheet.page.scanned else None
        ends = [found.end()] if not joined else [found.end(), joined.start()] if with_labels else [joined.start()]
        for start, end in product(starts, ends):
            text = cell.text[start:end]
            if inner := text.strip(_EDGES):
                first = start + len(text) - len(text.lstrip(_EDGES))
                tokens.append(Span(cell, first, first + len(inner)))
    return tokens


def _may_part(cell: Cell, label: Span) -> bool:
    following = cell.text[label.end]
    if following == "-":
        return " " in label.text  # one word before a hyphen is more often the number's own prefix
    if following.isdigit() and label.text.isupper():
        return len(label.text) > 2 * _LONGEST_PREFIX
    if following.isdigit():
        return cell.sheet.page.scanned or len(label.text) != _LONGEST_PREFIX
    return following == "."


def _may_be_an_identifier(printed: Printed, token: Span) -> bool:
    if not any(map(str.isdigit, token.text)) or printed.is_date(token) or _AMOUNT.fullmatch(token.text):
        return False
    has_decimals = re.match(r",\d\d\b| ?%", token.cell.text[token.end : token.end + 4])
    return not has_decimals and not printed.is_currency(token)


def _with_its_groups(printed: Printed, token: Span) -> Span:
    """Extends a token over the groups that continue it: `2026 0042` and `12 / 2026` are one identifier each."""
    cell, end = token.cell, token.end
    for _ in range(_MOST_TOKENS):
        gap = _CONTINUES.match(cell.text, end)
        following = gap and _TOKEN.match(cell.text, gap.end())
        if not gap or not following or gap[0] == " - ":
            break
        group = Span(cell, following.start(), following.start() + len(following[0].rstrip(_EDGES)))
        if not _may_be_an_identifier(printed, group) or (gap[0] == " " and _is_a_count(token, group)):
            break
        end = group.end
    return Span(cell, token.start, end)


def _is_a_count(token: Span, group: Span) -> bool:
    """Whether the group after a token is a page number, a quantity or a time, and so no part of the identifier.

    A short token may be a year that is followed by a serial number.
    """
    found = _COUNT_OR_TIME.match(group.cell.text, group.start)
    if found is None:
        return False
    is_long = len(token.text) > _LONGEST_GROUP
    return is_long or ":" in found[0] or (found["alone"] is None and not re.fullmatch(r"20\d\d", token.text))


def _is_part_of_a_text(printed: Printed, span: Span, labelled_in_its_cell: bool) -> bool:
    """Whether a number belongs to running text, such as a house number or a legal clause, and not to a nearby label."""
    cell = span.cell
    if labelled_in_its_cell:
        return "§" in cell.text[: span.start]
    following = printed.words(Span(cell, span.end, len(cell.text)))
    goes_on = bool(following) and len(following[0].text) > 3 and bool(printed.unknown_words(following[0]))
    return goes_on or any(not word.text.isupper() for word in printed.words(phrase_before(span)))


def _is_cut_short(printed: Printed, place: Candidate) -> bool:
    """Whether more groups of the same identifier follow. Under a header, they may be the next column's."""
    label = place.naming.label
    if label is None or (label.span.cell is not place.span.cell and label.span.cell not in place.span.cell.row):
        return False
    if "/" in phrase_before(place.span).text:
        return False
    return _with_its_groups(printed, place.span).end > place.span.end
