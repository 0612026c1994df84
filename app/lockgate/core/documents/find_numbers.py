"""Finds an amount under its label, a column of amounts, and the currency that they are in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from lockgate.core.documents.candidates import Candidate, best, is_surely_another, result
from lockgate.core.documents.currencies import Mark, country_currencies, currencies_in_words, is_written_with_a_point
from lockgate.core.documents.labels import Rank
from lockgate.core.documents.model import Finding, Result
from lockgate.core.documents.naming import UNNAMED, naming
from lockgate.core.documents.numbers import Number
from lockgate.core.documents.printed import Printed

_MOST_PARTS, _MOST_CHOICES = 4, 24  # of a sum that is printed only in its parts
_MOST_ADDENDS = 8  # amounts before a sum that may be its parts
_PERCENT = re.compile(r" ?%")
_ROUNDING = Decimal("0.01")


def amounts(printed: Printed, field: str) -> list[tuple[Number, Candidate]]:
    """Returns the numbers on the page that may be amounts, each as a candidate for the field.

    A whole number with no currency is more often a count or a postcode, so it needs a label right beside it.
    """
    found = []
    for number in printed.numbers:
        if number.has_unit:
            continue
        span = number.span
        certain = number.fractional or printed.mark_beside(span) is not None
        named = naming(printed, field, span, in_tables=certain)
        if certain:
            found.append((number, Candidate(span, named)))
        elif named.rank >= Rank.GENERAL and span.end == len(span.cell.text) and _is_last_in_its_row(printed, number):
            highest = Rank.DOUBTFUL if printed.has_decimals else Rank.SPECIFIC
            found.append((number, Candidate(span, named.at_most(highest))))
        elif not printed.has_decimals:
            found.append((number, Candidate(span, UNNAMED)))
    return found


def _is_last_in_its_row(printed: Printed, number: Number) -> bool:
    after = number.span.cell.after
    return after is None or bool(printed.words(after.whole))


def find_number(printed: Printed, field: str, wanted: Decimal) -> Result:
    spec, wanted = printed.vocabulary.spec.fields[field], abs(wanted)
    places = amounts(printed, field)
    found = best([place for number, place in places if wanted in number.readings])
    rivals = [(number, place) for number, place in places if place.rank >= Rank.DOUBTFUL]
    if found:
        rivals = [(number, place) for number, place in rivals if not _in_another_currency(printed, place, found)]
    stated = _stated(rivals, largest=spec.largest)
    if spec.summed and (found is None or found.rank < Rank.GENERAL) and (part := _first_part(rivals, wanted)):
        return Result(Finding.CONFIRMED, None, None, part.span.box)
    if spec.summed and found is None and rivals and _is_a_share(printed, wanted, {base.value for base, _ in rivals}):
        return Result(Finding.PRINTED)
    if found is None:
        return result(Finding.DIFFERS if stated else Finding.ABSENT, None, stated)
    others = [(number, place) for number, place in rivals if wanted not in number.readings]
    if spec.largest and found.rank < Rank.GENERAL and _is_the_last_sum(printed, wanted, places):
        return result(Finding.PRINTED, found, None)
    if spec.largest:
        adjusted = _adjusted(printed, wanted, found, places)
        unexplained = [rival for rival in others if rival[0].value not in adjusted or rival[1].rank > found.rank]
        beaten = any(_outweighs(place, number.value > wanted, found) for number, place in unexplained)
        beaten = beaten or _is_part_of_a_sum(printed, wanted, found, places)
    elif spec.summed and not wanted:
        beaten = any(place.rank is Rank.SPECIFIC for _, place in others)
    else:
        beaten = found.rank < Rank.DOUBTFUL and any(place.rank >= Rank.GENERAL for _, place in others)
    # With nothing but zero under the field's labels, the largest amount is the likeliest, whatever it stands beside.
    unstated = not any(number.value for number, _ in rivals)
    by_default = spec.largest and unstated and all(number.value <= wanted for number, _ in places)
    another = is_surely_another(printed, found) or (found.rank is Rank.OTHER and (bool(others) or spec.largest))
    if beaten or (another and not by_default):
        return result(Finding.MISPLACED, found, _stated(others, largest=spec.largest))
    if found.rank >= Rank.GENERAL:
        return result(Finding.CONFIRMED, found, found)
    return result(Finding.PRINTED, found, None)


def _is_a_share(printed: Printed, wanted: Decimal, bases: set[Decimal]) -> bool:
    """Whether `wanted` is a printed percentage of each base, either added to the base or included in it."""
    rates = {number.value for number in printed.numbers if _PERCENT.match(number.span.cell.text, number.span.end)}
    shares = [rate / whole for rate in rates for whole in (100, 100 + rate)]
    return wanted > 0 and all(any(abs(base * share - wanted) <= _ROUNDING for share in shares) for base in bases)


def _is_the_last_sum(printed: Printed, wanted: Decimal, places: Sequence[tuple[Number, Candidate]]) -> bool:
    """Amounts just before it add up to it, it is no part of a larger one, and no label says that it is not the sum."""
    own = [
        position
        for position, (number, place) in enumerate(places)
        if number.value == wanted and not is_surely_another(printed, place)
    ]
    if not own or any(place.rank is Rank.SPECIFIC and number.value for number, place in places):
        return False
    possible = {number.value for number, place in places if not is_surely_another(printed, place)}
    if any(wanted + number.value in possible for number, _ in places if number.value):
        return False
    if any(number.value > wanted and place.rank > Rank.OTHER for number, place in places[own[-1] :]):
        return False
    return _first_part(places[: own[-1]][-_MOST_ADDENDS:], wanted) is not None


def _adjusted(
    printed: Printed, wanted: Decimal, found: Candidate, places: Sequence[tuple[Number, Candidate]]
) -> set[Decimal]:
    """Returns the sums of `wanted` and each amount that is no field's, such as a discount or an earlier balance.

    The amount with or without it may be the one that is meant, unless its label is another field's too.
    """
    if found.rank < Rank.GENERAL or found.naming.label is None or len(found.naming.label.ranks) > 1:
        return set()
    labelled = ((number, place.naming.label) for number, place in places if is_surely_another(printed, place))
    return {wanted + number.value for number, label in labelled if label and not label.ranks}


def _outweighs(rival: Candidate, larger: bool, found: Candidate) -> bool:
    if found.rank < Rank.DOUBTFUL:
        return larger or rival.rank is Rank.SPECIFIC
    return larger and (rival.rank >= found.rank or rival.naming.label == found.naming.label)


def _is_part_of_a_sum(
    printed: Printed, wanted: Decimal, found: Candidate, places: Sequence[tuple[Number, Candidate]]
) -> bool:
    """Whether `wanted` and another amount add up to a third, which is then more likely to be the total."""
    if found.rank is Rank.SPECIFIC:
        return False
    summed = {name for name, field in printed.vocabulary.spec.fields.items() if field.summed}
    plain = {number.value for number, place in places if place.rank > Rank.OTHER}
    sums = plain if found.rank is Rank.GENERAL else {number.value for number, _ in places}
    charges = {number.value for number, place in places if (label := place.naming.label) and summed & set(label.ranks)}
    if any(wanted + charge in sums for charge in charges if charge):
        return True
    return found.rank is Rank.NONE and any(wanted + part in plain for part in plain if part)


def _stated(rivals: Sequence[tuple[Number, Candidate]], *, largest: bool) -> Candidate | None:
    if not largest:
        return best([place for _, place in rivals])
    ranked = max(rivals, key=lambda rival: (rival[1].rank, rival[0].value), default=None)
    return ranked[1] if ranked else None


def _in_another_currency(printed: Printed, one: Candidate, other: Candidate) -> bool:
    first, second = printed.mark_beside(one.span), printed.mark_beside(other.span)
    return first is not None and second is not None and set(first.codes).isdisjoint(second.codes)


def _first_part(rivals: Sequence[tuple[Number, Candidate]], wanted: Decimal) -> Candidate | None:
    """Finds several labelled amounts that add up to `wanted`, and returns the first of them."""
    parts = [rival for rival in rivals if 0 < rival[0].value < wanted][-_MOST_CHOICES:]
    for count in range(2, _MOST_PARTS + 1):
        for chosen in combinations(parts, count):
            if sum(number.value for number, _ in chosen) == wanted:
                return chosen[0][1]
    return None


def find_numbers(printed: Printed, field: str, wanted: Sequence[Decimal]) -> Result:
    """Looks for a list of numbers on the page.

    They are confirmed if they are a whole column, down to the first amount that has a field's label beside it.
    """
    needed = Counter(abs(value) for value in wanted if value)
    everywhere = {reading for number in printed.numbers for reading in number.readings}
    if not needed.keys() <= everywhere:
        return Result(Finding.ABSENT)
    fractional = [number for number in printed.numbers if number.fractional and number.value]
    starts = [number for number in fractional if needed and abs(next(filter(None, wanted))) in number.readings]
    for start in starts[:_MOST_CHOICES]:
        if Counter(number.value for number in _column(printed, field, fractional, start)) == needed:
            return Result(Finding.CONFIRMED, box=start.span.box)
    return Result(Finding.PRINTED)


def _column(printed: Printed, field: str, numbers: list[Number], start: Number) -> list[Number]:
    column: list[Number] = []
    for number in numbers:
        if number.span.shared_width(start.span) <= 0:
            continue
        label = naming(printed, field, number.span).label
        if label is None or not label.ranks or label.span.cell not in number.span.cell.row:
            column.append(number)
        elif start in column:
            break
        else:
            column = []
    return column if start in column else []


def find_currency(printed: Printed, field: str, wanted: str) -> Result:
    """Compares the wanted currency with the page's.

    That is the one under the field's label, or else that of the amount `beside`, or else any on the page.
    """
    marks = [mark for found in printed.marks.values() for mark in found]
    named = {mark: naming(printed, field, mark.span) for mark in marks}
    with_amounts = [printed.mark_beside(number.span) for number in printed.numbers if number.fractional]
    marks = [mark for mark in marks if mark.certain or mark in with_amounts or named[mark].rank >= Rank.GENERAL]
    labelled = [mark for mark in marks if named[mark].rank is Rank.SPECIFIC]
    deciding = labelled or _of_the_amount(printed, field) or marks
    # "$" beside the amount and "USD" in a header make US dollars.
    codes = {mark.codes[0] for mark in marks if len(mark.codes) == 1}
    fitting = [mark for mark in deciding if wanted in (codes.intersection(mark.codes) or mark.codes)]
    if fitting:
        place = Candidate(fitting[0].span, UNNAMED)
        return result(Finding.PRINTED if deciding is marks else Finding.CONFIRMED, place, place)
    if not deciding:
        hinted = any(wanted in mark.codes for mark in named)  # as in the header "Price (Rs)"
        hinted = hinted or any(wanted in currencies_in_words(cell) for cell in printed.cells)
        return Result(Finding.PRINTED if hinted or _may_go_unsaid(printed, wanted) else Finding.ABSENT)
    stated = next(
        (mark for mark in marks if mark.codes[0] in deciding[0].codes and mark.codes[0] in codes), deciding[0]
    )
    found = next((Candidate(mark.span, UNNAMED) for mark in marks if mark.codes == (wanted,)), None)
    return result(Finding.MISPLACED if found else Finding.DIFFERS, found, Candidate(stated.span, UNNAMED))


def _may_go_unsaid(printed: Printed, currency: str) -> bool:
    """Whether a page that prints no currency may be in this one.

    Such a page is taken to be in its own country's currency, so only a sign of another country rules this one out.
    """
    if local := {code for country in printed.countries for code in country_currencies(country)}:
        return currency in local
    if named := {code for cell in printed.cells for code in currencies_in_words(cell)}:
        return currency in named
    has_amounts = any(number.fractional for number in printed.numbers)
    return has_amounts and not (printed.has_decimal_commas and is_written_with_a_point(currency))


def _of_the_amount(printed: Printed, field: str) -> list[Mark]:
    beside = printed.vocabulary.spec.fields[field].beside
    places = [place for _, place in amounts(printed, beside) if place.rank >= Rank.GENERAL] if beside else []
    return [mark for place in places if (mark := printed.mark_beside(place.span))]
