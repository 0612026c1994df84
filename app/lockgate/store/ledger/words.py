"""Turns a proposal into the words that it is found by, and what a person types into a query for those words.

Both sides drop capitals, accents and punctuation. An amount is the word `=1234.5`, and a short id `#1a2b3c4d`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from operator import itemgetter, methodcaller

from lockgate.core.case import canonical_text
from lockgate.core.language.text import fold
from lockgate.core.language.types import Json
from lockgate.store.ledger.proposal import Proposal, Step

SHORT_ID = 8  # characters, from either end of an id
_LONGEST_WORD = 40
_LONGEST_VALUE = 160
_MOST_VALUES = 60  # of a step that has no title
_MOST_WORDS = 2000
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han, where each character counts as a word
_PART = re.compile(rf"[0-9]+|[{_UNSPACED}]|[^\W0-9_{_UNSPACED}]+")
_BETWEEN_PARTS = re.compile(rf"[^\w\s{_UNSPACED}]|_")
_WITHOUT_STROKES = str.maketrans("øłđı", "oldi")
_GROUPING_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?:[.,]\d|$| ))")
_AMOUNT = re.compile(r"[^\w.,]*(\d[\d.,'’]*)[^\w.,]*")

_cut_value = itemgetter(slice(_LONGEST_VALUE))
_cut_word = itemgetter(slice(_LONGEST_WORD))
_without_zeros = methodcaller("lstrip", "0")


def words_of(proposal: Proposal, amounts: list[Decimal]) -> list[str]:
    """Returns what finds the proposal, given its `amounts_of`. Once it is erased, that is only what erasure keeps."""
    words = [f"#{proposal.id[:SHORT_ID]}", f"#{proposal.id[-SHORT_ID:]}"]
    words += [f"={canonical_text(amount)[:_LONGEST_WORD]}" for amount in set(amounts)]
    texts = [proposal.agent, proposal.user or "", *proposal.codes]
    texts += [measure.unit for step in proposal.steps for measure in step.measures if measure.unit]
    if not proposal.erased:
        texts += chain.from_iterable(map(_texts, proposal.steps))
    plain = _plain(" ".join(map(_cut_value, dict.fromkeys(texts))))
    parts = _parts(plain)
    words += parts
    words += map(_cut_word, _BETWEEN_PARTS.sub("", plain).split())
    words += map(_without_zeros, parts)
    return [*filter(None, dict.fromkeys(words))][:_MOST_WORDS]


def amounts_of(proposal: Proposal) -> list[Decimal]:
    """Returns the size of each step's measures, and of their sums."""
    measures = [measure for step in proposal.steps for measure in step.measures]
    sums: dict[tuple[str, str | None], Decimal] = {}
    for measure in measures:
        sums[measure.name, measure.unit] = sums.get((measure.name, measure.unit), 0) + measure.value
    return [amount.copy_abs() for amount in (*sums.values(), *(measure.value for measure in measures))]


def query_for(typed: str) -> str:
    """Returns a Postgres `tsquery` that wants every piece of the text. A word may be given by its beginning."""
    plain = _plain(typed)
    readings = dict.fromkeys((plain, _GROUPING_SPACE.sub("", plain)))
    queries = (" & ".join(filter(None, map(_piece_query, reading.split()))) for reading in readings)
    return " | ".join(f"({query})" for query in queries if query)


def _piece_query(piece: str) -> str | None:
    # Parts hold only letters and digits, so nothing in them needs quoting.
    if not (parts := _parts(piece)):
        return None
    joined = _joined(parts)
    amount = _AMOUNT.fullmatch(piece)
    choices = [f"'={reading}'" for reading in _amount_readings(amount[1])] if amount else []
    if amount and len(parts) > 1:
        choices.append(f"'{joined}'")
    else:
        choices.append(f"'{joined}':*")
        choices.append(" & ".join([*(f"'{part}'" for part in parts[:-1]), f"'{parts[-1]}':*"]))
    if amount and len(parts) == 1:
        choices.append(f"'={joined}.':*")
    if len(joined) == SHORT_ID:
        choices.append(f"'#{joined}'")
    return f"({' | '.join(dict.fromkeys(choices))})"


def _amount_readings(text: str) -> Iterator[str]:
    """Yields what a number may mean. The last point or comma is a decimal mark, or may group three digits."""
    *groups, last = re.findall(r"\d+", text)
    if groups:
        yield canonical_text(Decimal(f"{''.join(groups)}.{last}"))
    if not groups or len(last) == 3:
        yield canonical_text(Decimal("".join([*groups, last])))


def _texts(step: Step) -> list[str]:
    """Returns a step's title, terms and result. With no title, its parameters and any stored facts stand in."""
    named = [step.title] if step.title else (_values(step.params, 1) + _values(step.facts, 2))[:_MOST_VALUES]
    return [*named, *step.terms, *_values(step.result, 1)]


def _values(value: Json, depth: int) -> list[str]:
    if not isinstance(value, dict):
        return [str(value)] if type(value) in (str, int) else []
    found = []
    for part in islice(value.values(), _MOST_VALUES if depth else 0):
        if type(part) is str:
            found.append(part)
        else:
            found += _values(part, depth - 1)
    return found


def _plain(text: str) -> str:
    folded = fold(text)
    if folded.isascii():
        return folded
    letters = (letter for letter in unicodedata.normalize("NFD", folded) if unicodedata.category(letter)[0] != "M")
    return "".join(letters).translate(_WITHOUT_STROKES)


def _parts(text: str) -> list[str]:
    return [*map(_cut_word, _PART.findall(text))]


def _joined(parts: list[str]) -> str:
    return "".join(parts)[:_LONGEST_WORD]
