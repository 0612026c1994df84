"""Finds a name, which records and documents seldom spell quite alike."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from lockgate.core.documents.candidates import Candidate, result
from lockgate.core.documents.find_accounts import is_near
from lockgate.core.documents.layout import Cell, Span, folded, plain
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import UNNAMED
from lockgate.core.documents.printed import Printed

_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|(?:[^\W\d_]\.)+[^\W\d_]\b|[^\W_]+(?:'s\b)?")
_ADDRESS = re.compile(
    r"(?:@|www\.|://)(?:[\w-]{1,40}\.){0,2}?([\w-]{3,60})\.[a-z]{2,}|\b([\w-]{3,60})\.(?:com|net|org|[a-z]{2})\b"
)
_NAME_ENDS = re.compile(r"$| ?[,(|•·●/]| -")
_ALIKE = 88  # percent
_SHORTEST_TO_MISSPELL = 8
_SHORTEST_PART = 4


class _Word(NamedTuple):
    letters: str
    start: int
    end: int


def _words(text: str) -> list[_Word]:
    return [_Word(_letters(found[0]), *found.span()) for found in _WORD.finditer(folded(text))]


def _letters(word: str) -> str:
    """Normalises a word of a name, so that Müller, Mueller and Muller are equal."""
    return re.sub(r"(?<=[aou])e|[\W_]", "", word.replace("ß", "ss"))


class Name:
    """A name's own words: those that are not a legal form or another word to `ignore`."""

    def __init__(self, name: str, ignore: Sequence[str]) -> None:
        self.ignored = {word.letters for text in ignore for word in _words(plain(text))}
        every = [word.letters for word in _words(plain(name))]
        self.words = [word for word in every if word not in self.ignored] or every
        self.letters = "".join(self.words)

    def equals(self, letters: str) -> bool:
        if letters == self.letters:
            return True
        if len(self.letters) < _SHORTEST_TO_MISSPELL or _digits(letters) != _digits(self.letters):
            return False
        same_ends = (letters[0], letters[-1]) == (self.letters[0], self.letters[-1])
        return same_ends and ratio(letters, self.letters) >= _ALIKE

    def begins_with(self, letters: str) -> bool:
        beginnings = ("".join(self.words[:count]) for count in range(1, len(self.words)))
        return len(letters) >= _SHORTEST_PART and letters in beginnings

    def is_made_of(self, letters: str) -> bool:
        """Whether they are some of its words run together, as in a logo or a web address."""
        rest = letters
        for word in sorted(self.words, key=len, reverse=True):
            rest = rest.replace(word, " ", 1)
        return not rest.strip() and any(len(word) >= _SHORTEST_PART and word in letters for word in self.words)

    def has_word(self, letters: str) -> bool:
        """Whether the name has this word, in full or abbreviated."""
        return self.is_made_of(letters) or any(_abbreviates(letters, word) for word in self.words)

    def is_among(self, words: Sequence[str]) -> bool:
        """Whether each of its words is one of these, in any order. Either may be cut short, as "Coop." is."""
        return all(any(_alike_or_cut_short(own, word) for word in words) for own in self.words)

    def compared_with(self, other: str, ignore: Sequence[str]) -> Finding:
        """Compares this name with a text that is a whole name too, and returns the finding."""
        theirs = Name(other, ignore)
        if not self.letters or not theirs.letters:
            return Finding.DIFFERS
        if self.equals(theirs.letters) or sorted(self.words) == sorted(theirs.words):
            return Finding.CONFIRMED
        shorter, longer = sorted((self, theirs), key=lambda name: len(name.letters))
        distinctive = len(shorter.words) > 1 or shorter.words[0] == longer.words[0]
        within = distinctive and shorter.is_among(longer.words)
        initials = len(longer.words) > 2 and shorter.letters == "".join(word[0] for word in longer.words)
        return Finding.PRINTED if within or initials or longer.begins_with(shorter.letters) else Finding.DIFFERS


def _alike_or_cut_short(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (len(shorter) > 2 and shorter.isalpha() and longer.startswith(shorter))


def _abbreviates(short: str, word: str) -> bool:
    """Whether `short` abbreviates `word`: as a prefix, or as a contraction such as "Intl" or "Hnos"."""
    if not short or not short.isalpha():
        return short == word
    remaining = iter(word)
    same_ends = (short[0], short[-1]) == (word[:1], word[-1:])
    contracted = same_ends and len(short) <= _SHORTEST_PART and all(letter in remaining for letter in short)
    return word.startswith(short) or contracted


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def find_name(printed: Printed, field: str, wanted: str) -> Result:
    """Looks for a name on the page.

    It is confirmed if all its significant words are there, and printed if a part appears as a name or in a web address.
    """
    name = Name(wanted, printed.vocabulary.spec.fields[field].ignore)
    places = [place for cell in printed.cells for place in _places(printed, cell, name)] if name.letters else []
    elsewhere = [span for _, span in places if is_near(printed, field, span, lines=1)]
    # Whoever is named once as the other party is not this one, wherever else the name is repeated.
    for finding in (Finding.CONFIRMED, Finding.PRINTED):
        spans = [span for found, span in places if found is finding]
        own = [span for span in spans if span not in elsewhere]
        if own and len(own) >= len(spans) - len(own):
            place = Candidate(own[0], UNNAMED)
            return result(finding, place, place)
        if spans:
            return result(Finding.MISPLACED, Candidate(elsewhere[0], UNNAMED), None)
    return Result(Finding.ABSENT)


def _places(printed: Printed, cell: Cell, name: Name) -> Iterator[tuple[Finding, Span]]:
    every = _words(cell.text)
    words = [word for word in every if word.letters not in name.ignored or word.letters in name.words]
    for place, first in enumerate(words):
        letters = ""
        for last in words[place:] if first.letters[:1] == name.letters[0] else ():
            letters += last.letters
            span = Span(cell, first.start, last.end)
            if len(letters) > len(name.letters) + 3:
                break
            if finding := _as_a_name(printed, name, span, letters, every):
                yield finding, span
            elif last is words[-1] and name.begins_with(letters) and _goes_on_below(name, cell, letters):
                yield Finding.CONFIRMED, span
    is_all_of_it = len(words) <= len(name.words) + 2
    if len(name.words) > 1 and is_all_of_it and name.is_among([word.letters for word in words]):
        yield Finding.PRINTED, cell.whole
    yield from ((Finding.PRINTED, span) for span in _parts(printed, cell, name, words, every))
    for address in _ADDRESS.finditer(cell.folded):
        host = _letters(address[1] or address[2])
        is_longer = len(name.letters) > 2 and host.startswith(name.letters)
        if is_longer or name.equals(host) or name.begins_with(host) or name.is_made_of(host):
            yield Finding.PRINTED, Span(cell, *address.span())


def _parts(printed: Printed, cell: Cell, name: Name, words: list[_Word], every: list[_Word]) -> Iterator[Span]:
    """Runs of the name's words that no other name's word adjoins. One word alone must be a heading or have a form."""
    for is_own, group in groupby(words, key=lambda word: name.has_word(word.letters)):
        run = list(group)
        if not is_own or not any(name.is_made_of(word.letters) for word in run):
            continue
        span = Span(cell, run[0].start, run[-1].end)
        if "".join(word.letters for word in run) == name.letters or _adjoins_a_name(span, words):
            continue
        if not printed.unknown_words(span) or cell.text[span.end :].lstrip().startswith(":"):
            continue
        following = next((word for word in every if word.start >= span.end), None)
        has_a_form = following is not None and _is_a_legal_form(name, cell, following)
        several = sum(len(word.letters) > 2 for word in run) > 1
        is_a_logo = len(run) == len(words) and _is_a_heading(cell.whole)
        if is_a_logo or ((several or has_a_form) and not span.text.islower()):
            yield span


def _adjoins_a_name(span: Span, words: list[_Word]) -> bool:
    """Whether a word with a capital stands next to it, with no punctuation between them."""
    text = span.cell.text
    before = [(word, text[word.end : span.start]) for word in words if word.end <= span.start][-1:]
    after = [(word, text[span.end : word.start]) for word in words if word.start >= span.end][:1]
    return any((text[word.start].isupper() and gap.strip() in ("", "&")) or gap == "-" for word, gap in before + after)


def _as_a_name(printed: Printed, name: Name, span: Span, letters: str, every: list[_Word]) -> Finding | None:
    """Returns the finding for a span that matches all or part of the name, or None if it is not used as a name.

    A single word may be an ordinary one, so its position, its capital and a legal form after it decide.
    """
    cell = span.cell
    following = next((word for word in every if word.start >= span.end), None)
    has_a_form = following is not None and _is_a_legal_form(name, cell, following)
    is_a_label = any(span.overlaps(label.span) for label in printed.labels(cell))
    opens = _opens_a_phrase(name, span, every)
    ends = _NAME_ENDS.match(cell.text, span.end) is not None
    several = sum(span.start <= word.start < span.end for word in every) > 1
    is_a_caption = cell.text[span.end :].lstrip().startswith(":")
    if name.equals(letters):
        if several or has_a_form or (opens and ends and not is_a_label):
            return Finding.CONFIRMED
        if len(name.words) > 1:
            return None
        return Finding.PRINTED if span.text[0].isupper() and not is_a_label and not is_a_caption else None
    if name.begins_with(letters) and (has_a_form or (opens and ends and (several or _is_a_heading(span)))):
        return Finding.PRINTED
    return None


def _is_a_legal_form(name: Name, cell: Cell, word: _Word) -> bool:
    """Whether a word is a company's legal form. One in lower case is not: it is more likely "and" or "the"."""
    return word.letters in name.ignored and len(word.letters) > 1 and not cell.text[word.start : word.end].islower()


def _opens_a_phrase(name: Name, span: Span, every: list[_Word]) -> bool:
    earlier = [word for word in every if word.end <= span.start and word.letters not in name.ignored]
    return not earlier or re.search(r"[^\w ]", span.cell.text[earlier[-1].end : span.start]) is not None


def _is_a_heading(span: Span) -> bool:
    cell = span.cell
    return span == cell.whole and cell.bottom < cell.sheet.page.height / 6


def _goes_on_below(name: Name, cell: Cell, letters: str) -> bool:
    below = cell.whole.below()
    for word in _words(below.text) if below else ():
        letters += "" if word.letters in name.ignored else word.letters
        if name.equals(letters):
            return True
    return False
