"""A document's pages, with the dates, numbers, currencies and labels of each cell found once."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from lockgate.core.documents.currencies import Mark, country_currencies, country_names, marks_in
from lockgate.core.documents.dates import Dated, dates_in, settled
from lockgate.core.documents.labels import Label, Labels
from lockgate.core.documents.layout import Cell, Sheet, Span
from lockgate.core.documents.model import Cited, DocumentSpec
from lockgate.core.documents.numbers import Number, numbers_in

_LETTERS = re.compile(r"[^\W\d_]+")
_LONGEST_CAPTION = 60  # characters on either side of a label
_US_STATES = (
    "AL AK AZ AR CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM NV NY OH OK OR "
    "PA RI SC SD TN TX UT VA VT WA WI WV WY"
)
_US_ADDRESS = re.compile(rf"[A-Za-z][,. ]+(?:{_US_STATES.replace(' ', '|')})[,. ]+\d{{5}}\b|\bUnited States\b|\bUSA\b")
_POSTCODE_WITH_LETTERS = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b(?:NSW|VIC|QLD) \d{4}\b")
_SIGNS_OF_A_COUNTRY = {
    "US": _US_ADDRESS,
    "GB": re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"),
    "AU": re.compile(r"\b(?:NSW|VIC|QLD) \d{4}\b"),
    "CA": re.compile(r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b"),
    "CH": re.compile(r"\d'\d{3}\b|\bCHE-\d|\bCH-\d{4}\b"),
}
_CODE_WITH_A_COUNTRY = re.compile(r"\b([A-Z]{2}) ?[U\d]\d(?: ?[\dA-Z]){6,}")
_YEAR_OR_MONTH_FIRST = frozenset({"USD", "CAD", "PHP", "JPY", "CNY", "KRW", "TWD"})


class Vocabulary:
    """A declaration's labels, ready to be searched for."""

    def __init__(self, spec: DocumentSpec) -> None:
        self.spec = spec
        self.labels = Labels.of_document(spec)
        self.table_headers = Labels.of_words(spec.table_headers)
        self.not_near = {name: Labels.of_words(field.not_near) for name, field in spec.fields.items()}


class Printed:
    def __init__(self, vocabulary: Vocabulary, documents: Iterable[Cited]) -> None:
        self.vocabulary = vocabulary
        sheets = [Sheet(cited.id, *page) for cited in documents for page in enumerate(cited.contents.pages)]
        self.cells = [cell for sheet in sheets for cell in sheet.cells]
        self.scanned = any(sheet.page.scanned for sheet in sheets if sheet.cells)
        self.marks = {cell: list(marks_in(cell)) for cell in self.cells}
        self._dates = {cell: dates_in(cell, vocabulary.spec.languages) for cell in self.cells}
        self._labels: dict[Cell, list[Label]] = {}
        self._table_headers: dict[Cell, bool] = {}

    def labels(self, cell: Cell) -> list[Label]:
        if cell not in self._labels:
            skipped = [mark.span for mark in self.marks[cell]] + [dated.span for dated in self._dates[cell]]
            self._labels[cell] = self.vocabulary.labels.find(cell, skipped)
        return self._labels[cell]

    def words(self, span: Span) -> list[Span]:
        """Returns the runs of letters in a span that are not part of a currency or a date."""
        cell = span.cell
        runs = (Span(cell, *found.span()) for found in _LETTERS.finditer(cell.text, span.start, span.end))
        return [run for run in runs if not self.is_date(run) and not self.is_currency(run)]

    def unknown_words(self, span: Span) -> list[Span]:
        """Returns the words in a span that are not part of a label, a currency or a date."""
        labels = self.labels(span.cell)
        return [word for word in self.words(span) if not any(word.overlaps(label.span) for label in labels)]

    def is_sure(self, label: Label) -> bool:
        """Whether a label is a whole caption, and not the end of an unknown word or one word among unknown ones."""
        cell, start, end = label.span
        if cell not in self.marks:  # two lines that were read as one label
            return not label.compound
        before = re.split(r"[\d:,;]", cell.text[max(start - _LONGEST_CAPTION, 0) : start])[-1]
        after = re.split(r"[\d:,;]", cell.text[end : end + _LONGEST_CAPTION])[0]
        unknown = self.unknown_words(Span(cell, start - len(before), end + len(after)))
        return not label.compound and all(len(word.text) <= 3 for word in unknown)

    def is_date(self, span: Span) -> bool:
        return any(span.overlaps(dated.span) for dated in self._dates[span.cell])

    def may_show(self, day: date) -> bool:
        """Whether any printed date can be read as this day, with the day and the month in either order."""
        return any(day in dated.readings for found in self._dates.values() for dated in found)

    def is_currency(self, span: Span) -> bool:
        return any(span.overlaps(mark.span) for mark in self.marks[span.cell])

    def heads_a_table(self, cell: Cell) -> bool:
        if cell not in self._table_headers:
            self._table_headers[cell] = any(self.vocabulary.table_headers.find(other) for other in cell.row)
        return self._table_headers[cell]

    @cached_property
    def has_decimals(self) -> bool:
        return any(number.fractional for number in self.numbers)

    @cached_property
    def has_decimal_commas(self) -> bool:
        return any(number.fractional and re.search(r",\d\d$", number.span.text) for number in self.numbers)

    @cached_property
    def countries(self) -> set[str]:
        """Those of its IBANs and VAT ids, or failing that of its addresses."""
        coded = {found for cell in self.cells for found in _CODE_WITH_A_COUNTRY.findall(cell.text)}
        if any(map(country_currencies, coded)):
            return coded
        names = country_names(self.vocabulary.spec.languages)
        parts = (part.strip(" .") for cell in self.cells for part in re.split(r"[,\d-]", cell.folded))
        named = {names[part] for part in parts if part in names}
        return named | {
            code for code, sign in _SIGNS_OF_A_COUNTRY.items() for cell in self.cells if sign.search(cell.text)
        }

    @cached_property
    def dates(self) -> list[Dated]:
        return settled([dated for found in self._dates.values() for dated in found], self._day_first())

    @cached_property
    def numbers(self) -> list[Number]:
        """Those that stand alone, and are no part of a date, a time or a code."""
        found = (number for cell in self.cells for number in numbers_in(cell))
        return [number for number in found if not self.is_date(number.span) and self._stands_alone(number)]

    def mark_beside(self, span: Span) -> Mark | None:
        """Returns the currency that is printed beside a number. A code is preferred to a symbol."""
        cell = span.cell
        gaps = {
            mark: cell.text[min(mark.span.end, span.end) : max(mark.span.start, span.start)]
            for mark in self.marks[cell]
        }
        near = [mark for mark, gap in gaps.items() if len(gap) <= 3 and not any(map(str.isalnum, gap))]
        for other in (cell.before, cell.after) if not near else ():
            near += [mark for mark in self.marks[other] if len(other.text) <= len(mark.span.text) + 1] if other else []
        return min(near, key=lambda mark: len(mark.codes), default=None)

    def _stands_alone(self, number: Number) -> bool:
        cell, start, end = number.span
        before, after = cell.text[max(start - 2, 0) : start], cell.text[end : end + 2]
        if before[-1:].isalpha() and not self.is_currency(Span(cell, start - 1, start)):
            after_a_label = any(label.span.end == start for label in self.labels(cell))
            return number.fractional and (cell.sheet.page.scanned or after_a_label)
        if number.fractional:
            return True
        if after[:1].isalpha() and not self.is_currency(Span(cell, end, end + 1)):
            return False
        return not re.fullmatch(r"\w[-/]", before) and not re.fullmatch(r"[-/]\w", after)

    def _day_first(self) -> bool | None:
        """Whether dates put the day first, judged by where the document seems to come from. None if that is unclear."""
        marks = [mark for found in self.marks.values() for mark in found if mark.certain or len(found) == 1]
        dollars = any(mark.codes[0] in _YEAR_OR_MONTH_FIRST for mark in marks)
        others = any(mark.codes[0] not in _YEAR_OR_MONTH_FIRST for mark in marks if mark.certain)
        american = any(_US_ADDRESS.search(cell.text) for cell in self.cells)
        elsewhere = any("IBAN" in cell.text or _POSTCODE_WITH_LETTERS.search(cell.text) for cell in self.cells)
        if self.has_decimal_commas:
            return True
        if american:
            return None if others or elsewhere else False
        return True if elsewhere or (others and not dollars) else None
