"""Finds, among a step's facts, the documents that its values were checked against."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache

from lockgate.core.documents.model import AGREEING, Sort
from lockgate.core.language.types import Record, Value
from lockgate.core.pack.model import Action, Document, Pack


@lru_cache(maxsize=1024)
def document_facts(pack: Pack, action: Action) -> dict[str, Document]:
    """Returns the facts that hold a row of a document source, or a list of them, each with that source."""
    sources = [source for source in pack.sources.values() if isinstance(source, Document)]
    return {
        fact.name: source
        for fact in action.facts
        for source in sources
        if (fact.type.items or fact.type).fields.keys() == source.record.fields.keys()
    }


def checked_rows(pack: Pack, action: Action, facts: Mapping[str, Value]) -> Iterator[tuple[Document, Record]]:
    """Yields the row that each such fact holds. Of a list it is the first, which is the one that agrees best."""
    for name, source in document_facts(pack, action).items():
        if value := facts.get(name):
            yield source, value[0] if isinstance(value, list) else value


def sort_checked(pack: Pack, action: Action, facts: Mapping[str, Value]) -> str | None:
    """Returns the sort of document that the step was checked against.

    A readable file that has none of its values, such as a covering letter, checked nothing.
    """
    for source, row in checked_rows(pack, action, facts):
        if row["sort"] == Sort.UNREADABLE or any(row[name]["finding"] in AGREEING for name in source.args):
            return str(row["sort"])
    return None
