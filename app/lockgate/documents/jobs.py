"""What a child process can be asked to do. Each job answers with bytes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pickle import loads

import orjson

from lockgate.core.documents.check import check_documents
from lockgate.core.documents.contents import Page
from lockgate.core.documents.model import Cited, XmlMapping
from lockgate.core.documents.printed import Vocabulary
from lockgate.core.documents.shown import display
from lockgate.core.language.types import Value
from lockgate.documents.codec import EncodedCited, decode, encode

# `files` is imported inside its jobs, so that the child that only checks values never loads PDFium.


def read(content: bytes, media_type: str, with_ocr: bool) -> bytes:
    """Reads a file and returns its encoded contents, or no bytes if it needs OCR and that is off."""
    from lockgate.documents.files import NeedsOcr, read_file

    try:
        return encode(read_file(content, media_type, with_ocr=with_ocr))
    except NeedsOcr:
        return b""


def draw(content: bytes, number: int, page: Page, pixels: int) -> bytes:
    from lockgate.documents.files import draw_page

    return draw_page(content, number, page, pixels)


def show(mappings: Sequence[XmlMapping], texts: Sequence[str]) -> bytes:
    return orjson.dumps(display(mappings, texts))


def check(spec: bytes, documents: Sequence[EncodedCited], values: Mapping[str, Value]) -> bytes:
    """Checks values against documents and returns the rows as JSON. `spec` is a pickled `DocumentSpec`."""
    cited = [Cited(id, kind, digest, intake, decode(stored)) for id, kind, digest, intake, stored in documents]
    return orjson.dumps(check_documents(_vocabulary(spec), cited, values))


@lru_cache(maxsize=16)
def _vocabulary(spec: bytes) -> Vocabulary:
    return Vocabulary(loads(spec))
