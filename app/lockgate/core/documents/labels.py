"""Finds a pack's labels in a cell. Case, accents, punctuation and the spaces between words do not count."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import product
from math import prod
from typing import NamedTuple

from lockgate.core.documents.layout import Cell, Span, folded, plain
from lockgate.core.documents.model import DocumentSpec

ANY_START = "*"
_WORD = re.compile(r"[^\W\d_]+|#")
_TOKEN = re.compile(r"(?P<word>[^\W\d_]+|#)|(?P<percent>\d[\d.,]{0,6} ?%)|\d+|:")
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_SHORTEST_STEM = 2  # of a compound, before the label that ends it


class Rank(IntEnum):
    """How surely a value's label makes it a field's."""

    OTHER = 0  # the label is that of something else
    NONE = 1
    FALLBACK = 2
    DOUBTFUL = 3  # a general label among other words, or one that is far from the value
    GENERAL = 4
    SPECIFIC = 5


class Label(NamedTuple):
    span: Span
    ranks: Mapping[str, Rank]  # by field; empty if it is no field's
    length: int
    compound: bool = False  # it is only the end of a word

    @property
    def general(self) -> bool:
        return set(self.ranks.values()) == {Rank.GENERAL}


def count_spellings(label: str) -> int:
    """Counts the texts that a label such as `(sub|net) total` stands for. Raises `ValueError` if it is malformed."""
    if "|" in _CHOICE.sub("", label):
        raise ValueError('Put alternatives in brackets, with no brackets inside them: "(sub|net) total".')
    parts = _parts(label)
    if any(map(str.isdigit, label)) or not any(all(choices) for choices in parts):
        raise ValueError("A label is made of letters or #, and has no digits.")
    return prod(map(len, parts))


def _parts(label: str) -> list[list[str]]:
    parts = [part.split("|") if place % 2 else [part] for place, part in enumerate(_CHOICE.split(label))]
    return [["".join(words_of(choice)) for choice in choices] for choices in parts]


def _spellings(label: str) -> Iterator[str]:
    """The letters of each text that a label such as `(sub|net) total` stands for."""
    start = ANY_START if label.startswith(ANY_START) else ""
    return (start + "".join(chosen) for chosen in product(*_parts(label)))


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(plain(text)).replace("ß", "ss"))


class Labels:
    """A set of labels, each with its rank for the fields that it names."""

    def __init__(self, ranked: Iterable[tuple[Iterable[str], str | None, Rank]]) -> None:
        self._ranks: dict[str, dict[str, Rank]] = {}
        for labels, field, rank in ranked:
            for spelling in (spelling for label in labels for spelling in _spellings(label)):
                ranks = self._ranks.setdefault(spelling, {})
                if field is not None:
                    ranks.setdefault(field, rank)
        self._sorted = sorted(self._ranks)

    @classmethod
    def of_document(cls, spec: DocumentSpec) -> Labels:
        ranked: list[tuple[Iterable[str], str | None, Rank]] = [(spec.other_labels, None, Rank.OTHER)]
        for name, field in spec.fields.items():
            ranked.append((field.general_labels, name, Rank.GENERAL))
            ranked.append((field.labels, name, Rank.SPECIFIC))
            ranked.append((field.fallback_labels, name, Rank.FALLBACK))
        return cls(ranked)

    @classmethod
    def of_words(cls, labels: Iterable[str]) -> Labels:
        return cls([(labels, None, Rank.OTHER)])

    def find(self, cell: Cell, skipped: Sequence[Span] = ()) -> list[Label]:
        """Finds the labels in a cell from left to right, taking the longest at each place.

        A label may run past a percentage or a `skipped` word.
        """
        found = []
        for phrase in _phrases(cell, skipped):
            place = 0
            while place < len(phrase):
                count, spelling = max(self._starting(phrase[place:]), key=_preference, default=(1, ""))
                if spelling:
                    span = Span(cell, phrase[place][1], phrase[place + count - 1][2])
                    found.append(Label(span, self._ranks[spelling], len(spelling), spelling.startswith(ANY_START)))
                place += count
        return found

    def _starting(self, words: Sequence[tuple[str, int, int]]) -> Iterator[tuple[int, str]]:
        """Yields the word count and spelling of each label that starts at the first word, or in a compound there."""
        first = words[0][0]
        cuts = range(_SHORTEST_STEM, min(len(first) - 1, 40))
        for letters in (first, ANY_START + first, *(ANY_START + first[cut:] for cut in cuts)):
            count = 1
            while self._some_begin_with(letters):
                if letters in self._ranks:
                    yield count, letters
                if count == len(words):
                    break
                letters += words[count][0]
                count += 1

    def _some_begin_with(self, letters: str) -> bool:
        place = bisect_left(self._sorted, letters)
        return place < len(self._sorted) and self._sorted[place].startswith(letters)


def _preference(match: tuple[int, str]) -> tuple[int, bool, int]:
    count, spelling = match
    return count, not spelling.startswith(ANY_START), len(spelling)


def _phrases(cell: Cell, skipped: Sequence[Span]) -> Iterator[list[tuple[str, int, int]]]:
    """Splits a cell at numbers and colons into runs of words, each word with its start and end."""
    phrase: list[tuple[str, int, int]] = []
    for token in _TOKEN.finditer(cell.folded):
        if token["word"]:
            if not any(span.start <= token.start() < span.end for span in skipped):
                phrase.append((token[0].replace("ß", "ss"), *token.span()))
        elif not token["percent"]:
            yield phrase
            phrase = []
    yield phrase
