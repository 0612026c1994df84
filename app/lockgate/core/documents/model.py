"""What a pack says about a sort of document, and what is found in one. All of it is plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lockgate.core.documents.contents import Contents


class Form(StrEnum):
    """How a field's value is spelt."""

    IDENTIFIER = "identifier"
    NAME = "name"
    DATE = "date"
    NUMBER = "number"
    NUMBERS = "numbers"
    CURRENCY = "currency"
    IBAN = "iban"
    VAT = "vat"


class Finding(StrEnum):
    CONFIRMED = "confirmed"  # the document gives this value for this field
    PRINTED = "printed"  # it is there, and nothing says that it is something else
    MISPLACED = "misplaced"  # it is there, but as something else
    DIFFERS = "differs"  # it is not there, and the document gives another value
    ABSENT = "absent"  # it is not there, and the document gives no value


AGREEING = (Finding.CONFIRMED, Finding.PRINTED)


class Sort(StrEnum):
    XML = "xml"
    TEXT = "text"
    SCAN = "scan"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class FieldSpec:
    form: Form
    labels: tuple[str, ...] = ()
    general_labels: tuple[str, ...] = ()
    fallback_labels: tuple[str, ...] = ()
    not_near: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    beside: str | None = None
    largest: bool = False
    summed: bool = False
    on_page: bool = False


@dataclass(frozen=True)
class Shown:
    """A value for a reviewer to see or, with columns, a table with a row for each element that `path` finds."""

    path: str
    is_date: bool = False
    columns: Mapping[str, Shown] = field(default_factory=dict)


@dataclass(frozen=True)
class XmlMapping:
    root: str  # finds the element that the paths start from, in XML of this format only
    paths: Mapping[str, str]
    # No decision reads this, so two versions that differ only here give the same answers.
    show: Mapping[str, Shown] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class DocumentSpec:
    kinds: tuple[str, ...]  # in lower case, the preferred first
    fields: Mapping[str, FieldSpec]
    languages: tuple[str, ...] = ("en",)
    other_labels: tuple[str, ...] = ()
    table_headers: tuple[str, ...] = ()
    xml: Mapping[str, XmlMapping] = field(default_factory=dict)


class Cited(NamedTuple):
    """A document that a proposal cites."""

    id: str
    kind: str
    digest: str
    from_intake: bool
    contents: Contents


class Box(NamedTuple):
    """Pages count from 0, and positions are thousandths of the upright page."""

    document: str
    page: int
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True, slots=True)
class Result:
    finding: Finding
    stated: str | None = None  # what the document gives for the field, as it is written there
    label: str | None = None  # the words that the value was found under
    box: Box | None = None  # of the value if it is there, and else of the stated one
    sure: bool = False  # a misplaced value has another's label, and the field's own has another value
