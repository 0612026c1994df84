"""Checks a proposal's values against the documents that it cites, and gives a row for each document."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from lockgate.core.documents.find_accounts import find_iban, find_vat_id
from lockgate.core.documents.find_dates import find_date
from lockgate.core.documents.find_identifiers import find_identifier
from lockgate.core.documents.find_names import find_name
from lockgate.core.documents.find_numbers import find_currency, find_number, find_numbers
from lockgate.core.documents.model import AGREEING, Cited, FieldSpec, Finding, Form, Result, Sort
from lockgate.core.documents.printed import Printed, Vocabulary
from lockgate.core.documents.structured import compare, mapped_values, typed_values
from lockgate.core.language.types import Record, Value

_FINDERS: dict[Form, Callable[[Printed, str, Value], Result]] = {
    Form.IDENTIFIER: find_identifier,
    Form.NAME: find_name,
    Form.DATE: find_date,
    Form.NUMBER: find_number,
    Form.NUMBERS: find_numbers,
    Form.CURRENCY: find_currency,
    Form.IBAN: find_iban,
    Form.VAT: find_vat_id,
}
_TELLING = (Form.IDENTIFIER, Form.DATE, Form.NUMBER)  # which of several documents is meant


def check_documents(vocabulary: Vocabulary, cited: Sequence[Cited], values: Mapping[str, Value]) -> list[Record]:
    """Checks the values against each cited document, and returns a row for each, the best match first.

    Readable documents come first, then those of the preferred kind, then those that agree with the most values.
    """
    spec = vocabulary.spec
    rows = [_row(vocabulary, parts, values) for parts in _documents(cited)]

    def preference(row: Record) -> tuple[object, ...]:
        wrong = [row[name]["finding"] not in AGREEING for name, f in spec.fields.items() if f.form in _TELLING]
        kind = spec.kinds.index(row["kind"]) if spec.kinds else 0
        return row["sort"] == Sort.UNREADABLE, kind, sum(wrong), wrong, not row["from_intake"], row["sort"] != Sort.XML

    return sorted(rows, key=preference)


def _documents(cited: Sequence[Cited]) -> Iterator[Sequence[Cited]]:
    """Groups the cited files into documents: several photos of one kind together, and then each file alone."""
    photos: dict[str, list[Cited]] = {}
    for one in cited:
        if one.contents.photo and one.contents.pages:
            photos.setdefault(one.kind.lower(), []).append(one)
    yield from (pages for pages in photos.values() if len(pages) > 1)
    yield from ([one] for one in cited)


def _row(vocabulary: Vocabulary, parts: Sequence[Cited], values: Mapping[str, Value]) -> Record:
    spec, first = vocabulary.spec, parts[0]
    printed = Printed(vocabulary, parts)
    mapped = mapped_values(spec, first.contents.xml)
    problem = None
    if mapped is not None:
        sort = Sort.XML
    elif printed.cells:
        sort = Sort.SCAN if printed.scanned else Sort.TEXT
    else:
        sort = Sort.UNREADABLE
        problem = first.contents.problem or (
            "its XML is of no known format" if first.contents.xml else "it has no text"
        )
    row: Record = {
        "id": ",".join(part.id for part in parts),
        "kind": first.kind.lower(),
        "digest": ",".join(sorted(part.digest for part in parts)),
        "from_intake": all(part.from_intake for part in parts),
        "sort": str(sort),
        "problem": problem,
    }
    for name, field in spec.fields.items():
        in_xml = typed_values(field, (mapped or {}).get(name, []))
        row[name] = _field(printed, name, field, values[name], in_xml)
    return row


def _field(printed: Printed, name: str, field: FieldSpec, wanted: Value, in_xml: list[Value]) -> Record:
    """Checks one field against the document's XML if that has the field, and otherwise against the page."""
    find = _FINDERS[field.form]
    result = find(printed, name, wanted)
    conflict = None
    if in_xml:
        result = replace(compare(field, in_xml, wanted), box=result.box)
        if field.on_page and printed.cells:
            on_page = [(value, find(printed, name, value)) for value in in_xml]
            conflict = on_page[0][1] if all(_contradicts(printed, field, *pair) for pair in on_page) else None
    return {
        "finding": str(result.finding),
        "stated": result.stated,
        "label": result.label,
        "page_differs": conflict is not None,
        "on_page": conflict.stated if conflict else None,
        "box": result.box._asdict() if result.box else None,
    }


def _contradicts(printed: Printed, field: FieldSpec, value: Value, on_page: Result) -> bool:
    """Whether the page contradicts a value in the XML.

    Only a sure difference counts: an IBAN need not be printed, and OCR may have missed or misread a value.
    """
    if on_page.finding is Finding.MISPLACED:
        return on_page.sure or field.form is Form.CURRENCY
    if field.form is Form.DATE and printed.may_show(value):
        return False
    if on_page.finding is Finding.ABSENT:
        return field.form in _TELLING and not printed.scanned
    return on_page.finding is Finding.DIFFERS
