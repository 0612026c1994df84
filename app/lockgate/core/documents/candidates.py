"""Weighs the places where a value is printed against those where the field's labels stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from lockgate.core.documents.labels import Rank
from lockgate.core.documents.layout import Span
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import Naming
from lockgate.core.documents.printed import Printed

LONGEST_QUOTE = 80
_FAR_BELOW = 250  # thousandths of a page


class Candidate(NamedTuple):
    span: Span
    naming: Naming

    @property
    def rank(self) -> Rank:
        return self.naming.rank


def best(candidates: Sequence[Candidate]) -> Candidate | None:
    """Returns the candidate with the highest rank, the first one if several tie."""
    return max(candidates, key=lambda candidate: candidate.rank, default=None)


def is_surely_another(printed: Printed, place: Candidate) -> bool:
    """Whether it is something else beyond doubt. With no label, its form has shown that, as a period's does."""
    label = place.naming.label
    return place.rank is Rank.OTHER and (label is None or printed.is_sure(label))


def weighed(printed: Printed, found: Candidate | None, stated: Candidate | None) -> Result:
    """Decides a field's finding from two candidates.

    `found` is the best place where the wanted value is printed. `stated` is the field's best candidate of any value.
    """
    if stated and stated.rank < Rank.DOUBTFUL:
        stated = None
    if found is None:
        return result(Finding.DIFFERS if stated else Finding.ABSENT, None, stated)
    if is_surely_another(printed, found) or (stated and (found.rank is Rank.OTHER or _outranks(stated, found))):
        return result(Finding.MISPLACED, found, stated)
    if found.rank >= Rank.GENERAL:
        return result(Finding.CONFIRMED, found, found)
    return result(Finding.PRINTED, found, None)


def _outranks(stated: Candidate, found: Candidate) -> bool:
    """Whether `stated` is more likely the field's value than `found`, by their ranks and their places on the page.

    A document's own number and date are near its top, so a label further down may refer to another document.
    """
    if stated.rank < Rank.GENERAL or stated.rank <= found.rank:
        return False
    theirs, ours = stated.span.box, found.span.box
    if stated.rank is Rank.GENERAL and found.rank in (Rank.NONE, Rank.DOUBTFUL):
        return (theirs.page, theirs.top) < (ours.page, ours.bottom)
    return found.rank < Rank.GENERAL or (theirs.page, theirs.top) < (ours.page, ours.top + _FAR_BELOW)


def result(finding: Finding, found: Candidate | None, stated: Candidate | None) -> Result:
    outranked = finding is Finding.MISPLACED and found is not None and found.rank >= Rank.DOUBTFUL
    label = found.naming.label if found and not outranked else None
    boxed = found or stated
    return Result(
        finding,
        stated.span.text[:LONGEST_QUOTE] if stated else None,
        label.span.text[:LONGEST_QUOTE] if label else None,
        boxed.span.box if boxed else None,
        _surely_misplaced(found, stated) if found and stated else False,
    )


def _surely_misplaced(found: Candidate, stated: Candidate) -> bool:
    if found.rank is not Rank.OTHER or found.naming.label is None:
        return False
    return stated.rank >= (Rank.GENERAL if found.naming.label.ranks else Rank.SPECIFIC)
