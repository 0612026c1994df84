"""Reads XML safely, and takes a field's values from it by a pack's XPaths."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from lxml import etree

from lockgate.core.documents.candidates import LONGEST_QUOTE
from lockgate.core.documents.contents import Unreadable
from lockgate.core.documents.find_accounts import without_country
from lockgate.core.documents.find_identifiers import alphanumeric, exact
from lockgate.core.documents.find_names import Name
from lockgate.core.documents.model import DocumentSpec, FieldSpec, Finding, Form, Result, XmlMapping
from lockgate.core.language.types import Value

_LONGEST_TEXT = 4000  # of one element, which may hold a whole file
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[TZ+-].*|\d{4,6})?", re.ASCII)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_PREFIX = re.compile(r"\w:[\w*]")
_DECIMAL = re.compile(r"[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})", re.ASCII)


def _parse(content: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(content, parser)


def without_namespaces(content: bytes) -> str:
    """Removes the namespaces from XML, so that one path fits every version of a format. Raises `Unreadable`."""
    try:
        root = _parse(content)
    except etree.XMLSyntaxError:
        raise Unreadable("its XML is not well formed") from None
    if root.getroottree().docinfo.doctype:  # type: ignore[attr-defined]
        raise Unreadable("its XML has a DOCTYPE, and entities are not resolved")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.text = element.text and element.text[:_LONGEST_TEXT]
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="unicode")


def xpath_problem(path: str) -> str | None:
    if _PREFIX.search(_QUOTED.sub("", path)):
        return "it has a namespace prefix"  # which the library notices only once an element is there
    try:
        select(path, etree.Element("empty"))
    except (etree.XPathError, ValueError) as error:
        return str(error)
    return None


def mapped_values(spec: DocumentSpec, texts: Iterable[str]) -> dict[str, list[str]] | None:
    """Returns each field's texts from the first XML that has a mapping, or None if none has."""
    if (found := find_root(spec.xml.values(), texts)) is None:
        return None
    mapping, root = found
    return {name: texts_of(select(path, root)) for name, path in mapping.paths.items()}


def find_root(mappings: Collection[XmlMapping], texts: Iterable[str]) -> tuple[XmlMapping, etree._Element] | None:
    """Returns the mapping of the first XML that has one, and the element that its paths start from."""
    for text in texts:
        tree = _parse(text.encode())
        for mapping in mappings:
            roots = select(mapping.root, tree)
            if isinstance(roots, list) and roots and etree.iselement(roots[0]):
                return mapping, roots[0]
    return None


def select(path: str, start: etree._Element) -> Any:
    return etree.XPath(path, regexp=False)(start)


def texts_of(found: Any) -> list[str]:
    if isinstance(found, float):
        return [f"{found:.6f}".rstrip("0").rstrip(".")]
    if isinstance(found, bool):
        return [str(found).lower()]
    items = found if isinstance(found, list) else [found]
    texts = (str(item) if isinstance(item, str) else "".join(item.itertext()) for item in items)
    return [" ".join(text.split()) for text in texts if text.strip()]


def typed_values(field: FieldSpec, texts: Sequence[str]) -> list[Value]:
    """Parses the texts as values of the field's form, and leaves out those that do not parse."""
    if field.form is Form.DATE:
        return [day for text in texts if (day := parse_date(text))]
    if field.form not in (Form.NUMBER, Form.NUMBERS):
        return list(texts)
    numbers = [Decimal(text) for text in texts if _DECIMAL.fullmatch(text)]
    return [sum(numbers)] if field.summed and numbers else numbers


def parse_date(text: str) -> date | None:
    with suppress(ValueError):
        return date(*map(int, found.groups())) if (found := _DATE.fullmatch(text)) else None
    return None


def compare(field: FieldSpec, values: Sequence[Value], wanted: Value) -> Result:
    """Compares the wanted value with a field's values in the XML, and returns the result of the best match."""
    if field.form is Form.NUMBERS:
        return Result(_compare_lists(values, wanted))
    order = list(Finding)
    finding, value = min(((_compare(field, v, wanted), v) for v in values), key=lambda pair: order.index(pair[0]))
    return Result(finding, (f"{value:f}" if isinstance(value, Decimal) else str(value))[:LONGEST_QUOTE])


def _compare_lists(values: Sequence[Decimal], wanted: Sequence[Decimal]) -> Finding:
    theirs, ours = (sorted(abs(number) for number in numbers if number) for numbers in (values, wanted))
    if theirs == ours:
        return Finding.CONFIRMED
    return Finding.PRINTED if set(ours) <= set(theirs) else Finding.DIFFERS


def _compare(field: FieldSpec, value: Value, wanted: Value) -> Finding:
    match field.form:
        case Form.NAME:
            return Name(wanted, field.ignore).compared_with(value, field.ignore)
        case Form.NUMBER:
            same = abs(value) == abs(wanted)
        case Form.DATE:
            same = value == wanted
        case Form.IDENTIFIER:
            same = exact(value) == exact(wanted)
        case Form.VAT:
            ours, theirs = alphanumeric(wanted), alphanumeric(value)
            same = bool(ours) and (ours in (theirs, without_country(theirs)) or theirs == without_country(ours))
        case _:
            same = alphanumeric(value) == alphanumeric(wanted)
    return Finding.CONFIRMED if same else Finding.DIFFERS
