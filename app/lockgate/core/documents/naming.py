"""Decides what a printed value is, from the label before it or above it."""

from __future__ import annotations

import re
from typing import NamedTuple

from lockgate.core.documents.labels import Label, Rank
from lockgate.core.documents.layout import Cell, Span
from lockgate.core.documents.printed import Printed

_VALUE = re.compile(r"(?<![\d.,])(?!\d[\d.,]{0,6} ?%)\d[^\s:]*|(?<=[^\W\d][.,])\d[^\s:%]*(?![\d.,]{0,6} ?%)")
_LONGEST_PHRASE = 120  # characters before a value that may hold its label
_MOST_CELLS_PASSED = 8
_WORDS_OF_A_SENTENCE = 3


class Naming(NamedTuple):
    rank: Rank
    label: Label | None = None

    def at_most(self, rank: Rank) -> Naming:
        return Naming(min(self.rank, rank), self.label)


UNNAMED = Naming(Rank.NONE)


def naming(printed: Printed, field: str, value: Span, *, in_tables: bool = False) -> Naming:
    """Finds the label of a value, and ranks how well it fits the field.

    With `in_tables`, a label also names the values beyond the one next to it, along its row or down its column.
    """
    phrase = phrase_before(value)
    own = _in_phrase(printed, field, phrase)
    if own.label:
        return own
    unknown_words = printed.words(phrase)
    has_a_name = len(unknown_words) > 1 or (unknown_words and ":" in phrase.text)
    if has_a_name:
        return _along_the_row(printed, field, phrase, within_cell=True) if in_tables else UNNAMED
    beside = _beside(printed, field, value.cell) if phrase.start == 0 else UNNAMED
    if beside.label and in_tables:
        return beside
    above = _above(printed, field, value, climb=in_tables)
    if beside.label and above.rank is not Rank.SPECIFIC:
        return beside
    if above.label or not in_tables:
        return above
    return _along_the_row(printed, field, phrase, within_cell=False)


def phrase_before(value: Span) -> Span:
    """Returns the text of a value's cell between the previous value and this one."""
    cell, earliest = value.cell, max(value.start - _LONGEST_PHRASE, 0)
    start = max((found.end() for found in _VALUE.finditer(cell.text, earliest, value.start)), default=earliest)
    return Span(cell, start, value.start)


def _in_phrase(printed: Printed, field: str, phrase: Span) -> Naming:
    cell = phrase.cell
    labels = [
        label for label in printed.labels(cell) if phrase.start <= label.span.start < label.span.end <= phrase.end
    ]
    if not labels:
        return UNNAMED
    label = max(labels, key=lambda label: _precedence(label, field))
    # Two labels that share one value each, as in "Number / date", or the same label in two languages.
    if "/" in phrase.text and label.ranks:
        label = max([label, *labels], key=lambda other: other.ranks.get(field, Rank.OTHER))
    return Naming(_in_context(printed, label.ranks.get(field, Rank.OTHER), label, labels, phrase), label)


def _precedence(label: Label, field: str) -> tuple[bool, bool, int, int]:
    """Orders the labels of one phrase. Of two general ones, neither takes the value from the other's field."""
    return not label.general, label.general and field in label.ranks, label.length, label.span.start


def _in_context(printed: Printed, rank: Rank, label: Label, labels: list[Label], phrase: Span) -> Rank:
    """Lowers a label's rank if the words around it make it less certain.

    An unknown word may qualify a general label, as in "Ship date". In a sentence any label may be a reference.
    """
    if rank is Rank.GENERAL and len(labels) == 1 and any(map(_qualifies, printed.unknown_words(phrase))):
        return Rank.DOUBTFUL
    before = Span(phrase.cell, max(label.span.start - _LONGEST_PHRASE, 0), label.span.start)
    if rank is Rank.SPECIFIC and before.text.count("(") > before.text.count(")"):
        return Rank.DOUBTFUL
    if rank is Rank.SPECIFIC and len(printed.unknown_words(before)) >= _WORDS_OF_A_SENTENCE:
        return Rank.GENERAL
    return rank


def _qualifies(word: Span) -> bool:
    """Whether a word can qualify a label: it has three letters or more, or is a two-letter abbreviation."""
    return len(word.text) > 2 or (len(word.text) == 2 and word.cell.text[word.end : word.end + 1] in (".", "-"))


def _ending(cell: Cell) -> Span:
    return phrase_before(Span(cell, len(cell.text), len(cell.text)))


def _is_filler(printed: Printed, cell: Cell) -> bool:
    """Whether a cell holds only punctuation, a currency or a percentage."""
    return not _VALUE.search(cell.text) and "#" not in cell.text and not printed.words(cell.whole)


def _beside(printed: Printed, field: str, cell: Cell) -> Naming:
    other = cell.before
    for _ in range(_MOST_CELLS_PASSED):
        if other is None or not _is_filler(printed, other):
            break
        other = other.before
    if other is None:
        return UNNAMED
    found = _in_phrase(printed, field, _ending(other))
    if found.rank is not Rank.SPECIFIC and (wrapped := _wrapped(printed, field, other)):
        return wrapped
    # A label that is split over two cells.
    if found.label and found.label.general and not _VALUE.search(other.text):
        first = other.before
        if first and other.left - first.right < 2 * other.height and not first.text.endswith(":"):
            start = _in_phrase(printed, field, _ending(first))
            return start if start.label and not start.label.general else found
    return found


def _wrapped(printed: Printed, field: str, cell: Cell) -> Naming | None:
    """Finds a label that wraps over two lines, with its value beside the second."""
    first = cell.whole.above()
    if first is None or _has_digit(cell) or _has_digit(first) or _has_its_own_value(printed, first):
        return None
    found = _in_phrase(printed, field, first.whole)
    if cell.text.startswith(("/", "(")) or first.text.endswith("/"):
        return found if found.rank is Rank.SPECIFIC else None
    joined = _with_the_line_above(printed, field, cell)
    return found if joined and "/" in first.text and found.rank is Rank.SPECIFIC else joined


def _along_the_row(printed: Printed, field: str, phrase: Span, *, within_cell: bool) -> Naming:
    for _ in range(_MOST_CELLS_PASSED):
        cell = phrase.cell
        if phrase.start > 0:
            earlier = [found.start() for found in _VALUE.finditer(cell.text, 0, phrase.start)]
            phrase = phrase_before(Span(cell, earlier[-1], earlier[-1]) if earlier else Span(cell, 0, 0))
        elif cell.before and not within_cell:
            phrase = _ending(cell.before)
        else:
            break
        if (found := _in_phrase(printed, field, phrase)).label:
            return found.at_most(Rank.GENERAL)
        within_cell = within_cell or (phrase.start == 0 and len(printed.words(phrase)) > 1)
    return UNNAMED


def _above(printed: Printed, field: str, value: Span, *, climb: bool) -> Naming:
    header, passed = value.above(), 0
    while climb and header and passed < _MOST_CELLS_PASSED and not printed.words(header.whole):
        header, passed = header.whole.above(), passed + 1
    if header and not printed.labels(header) and header.text.startswith("("):
        header = header.whole.above()
    if header is None or _VALUE.search(header.text) or _has_its_own_value(printed, header):
        return UNNAMED
    found = _over_the_value(printed, field, header, value)
    if not found.label or found.label.general:
        found = _with_the_line_above(printed, field, header) or found
    if printed.heads_a_table(header) and found.rank is not Rank.SPECIFIC:
        return found.at_most(Rank.NONE if climb else Rank.FALLBACK) if found.label else found
    if printed.heads_a_table(header) and climb:
        return found.at_most(Rank.DOUBTFUL)
    return found.at_most(Rank.GENERAL) if passed else found


def _has_its_own_value(printed: Printed, header: Cell) -> bool:
    after = header.after
    while after and _is_filler(printed, after):
        after = after.after
    if after is None:
        return False
    if not printed.words(after.whole):
        return True
    return not printed.labels(after) and (header.text.endswith(":") or " " not in after.text) and _has_digit(after)


def _has_digit(cell: Cell) -> bool:
    return any(map(str.isdigit, cell.text))


def _over_the_value(printed: Printed, field: str, header: Cell, value: Span) -> Naming:
    """Headers that are set close together make one cell, and each names only what is under it."""
    labels = printed.labels(header)
    columns = sum(header.whole.shared_width(cell.whole) > 0 for cell in value.cell.row)
    if len(labels) > 1 and (columns > 1 or len(_VALUE.findall(value.cell.text)) > 1) and "/" not in header.text:
        return _in_phrase(printed, field, max((label.span for label in labels), key=value.shared_width))
    return _in_phrase(printed, field, header.whole)


def _with_the_line_above(printed: Printed, field: str, header: Cell) -> Naming | None:
    """Joins a header to the line above it, and finds a label that spans both."""
    first = header.whole.above()
    if first is None or _has_digit(first) or header.top - first.bottom > 0.6 * header.height:
        return None
    joined = Cell(header.sheet, f"{first.text.rstrip('-')} {header.text}", [], header.top, header.bottom)
    for label in printed.vocabulary.labels.find(joined):
        if label.span.start < len(first.text) < label.span.end and not label.general:
            return Naming(label.ranks.get(field, Rank.OTHER), label)
    return None
