"""Finds IBANs and VAT ids, however they are grouped."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein
from stdnum import iban
from stdnum.iso7064 import mod_97_10

from lockgate.core.documents.candidates import Candidate, best, result
from lockgate.core.documents.find_identifiers import alphanumeric, as_scanned, labelled_identifiers, occurrences
from lockgate.core.documents.labels import Rank
from lockgate.core.documents.layout import Cell, Span
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import UNNAMED, naming
from lockgate.core.documents.printed import Printed

_IBAN_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))[A-Z]{2} ?\d\d(?=[ .-]?[A-Z0-9])")
_IBAN_GROUP = re.compile(r"[ .-]?[A-Z0-9]+")
_MASKED = re.compile(r"XXX|[*•]")
_SHORTEST_IBAN, _LONGEST_IBAN = 15, 34
_OCR_SLIPS = 2
_SHORTEST_VAT_ID = 8


def find_iban(printed: Printed, field: str, wanted: str) -> Result:
    """Looks for an IBAN on the page. It is confirmed if it is printed anywhere.

    Another IBAN makes the finding `differs`, unless it is near one of the field's `not_near` words.
    """
    wanted = alphanumeric(wanted).upper()
    for cell in printed.cells if len(wanted) >= _SHORTEST_IBAN else ():
        if _holds(cell, wanted):
            place = Candidate(next(_iban_spans(cell), cell.whole), UNNAMED)
            return result(Finding.CONFIRMED, place, place)
    others = [Candidate(span, UNNAMED) for span in _ibans(printed, field) if not is_near(printed, field, span)]
    return result(Finding.DIFFERS if others else Finding.ABSENT, None, others[0] if others else None)


def _holds(cell: Cell, wanted: str) -> bool:
    """Whether the wanted IBAN starts in this cell. It may continue in the next cells or on the next line."""
    letters = alphanumeric(cell.text).upper()
    if wanted[:4] not in letters and not cell.sheet.page.scanned:
        return False
    along, other = letters, cell.after
    while other and len(along) < len(letters) + _LONGEST_IBAN:
        along, other = along + alphanumeric(other.text).upper(), other.after
    below = cell.whole.below()
    down = letters + alphanumeric(below.text if below else "").upper()
    if any(0 <= text.find(wanted) < len(letters) for text in (along, down)):
        return True
    misread = (alphanumeric(span.text).upper() for span in _iban_spans(cell)) if cell.sheet.page.scanned else ()
    return any(
        not mod_97_10.is_valid(text[4:] + text[:4])
        and Levenshtein.distance(as_scanned(text), as_scanned(wanted)) <= _OCR_SLIPS
        for text in misread
    )


def _ibans(printed: Printed, field: str) -> Iterator[Span]:
    """Yields the printed IBANs that have valid check digits or, on a page that is not scanned, the field's label."""
    for cell in printed.cells:
        for span in _iban_spans(cell):
            if _MASKED.search(cell.text, span.start, span.end + 2):
                continue
            labelled = not cell.sheet.page.scanned and naming(printed, field, span).rank is Rank.SPECIFIC
            if labelled or _is_valid(span.text):
                yield span


def _is_valid(text: str) -> bool:
    return bool(iban.is_valid(alphanumeric(text), check_country=False))


def _iban_spans(cell: Cell) -> Iterator[Span]:
    for start in _IBAN_START.finditer(cell.text):
        spans, end = [], start.end()
        while (group := _IBAN_GROUP.match(cell.text, end)) and group.end() - start.start() < 2 * _LONGEST_IBAN:
            end = group.end()
            span = Span(cell, start.start(), end)
            if _SHORTEST_IBAN <= len(alphanumeric(span.text)) <= _LONGEST_IBAN and any(map(str.isdigit, group[0])):
                spans.append(span)
        if spans:
            yield next((span for span in spans if _is_valid(span.text)), spans[-1])


def is_near(printed: Printed, field: str, span: Span, lines: int = 2) -> bool:
    """Whether one of the field's `not_near` words is in its cell, before it, or in the `lines` above."""
    cell = span.cell
    around = [cell, cell.before] if lines > 1 or (cell.before and cell.before.text.endswith(":")) else [cell]
    for _ in range(lines):
        above = cell.whole.above()
        if above is None or cell.top - above.bottom > 1.2 * cell.height:
            break
        around += [above, above.before] if lines > 1 else [above]
        cell = above
    return any(printed.vocabulary.not_near[field].find(other) for other in around if other)


def find_vat_id(printed: Printed, field: str, wanted: str) -> Result:
    national = without_country(wanted)
    for spelling in (text for text in (wanted, national) if len(alphanumeric(text)) >= _SHORTEST_VAT_ID):
        for span in occurrences(printed, spelling, alphanumeric):
            place = Candidate(span, naming(printed, field, span))
            if is_near(printed, field, span, lines=0):
                return result(Finding.MISPLACED, place, None)
            return result(Finding.CONFIRMED, place, place)
    others = [
        place
        for place in labelled_identifiers(printed, field)
        if len(alphanumeric(place.span.text)) >= _SHORTEST_VAT_ID and not is_near(printed, field, place.span, lines=0)
    ]
    return result(Finding.DIFFERS if others else Finding.ABSENT, None, best(others))


def without_country(vat_id: str) -> str:
    return re.sub(r"^[a-z]{2}", "", alphanumeric(vat_id))
