"""A proposal's documents for its reviewer: their pages, their XML, and where each checked value was found."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from lockgate.core.case import Evidence
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.checked_documents import checked_rows
from lockgate.core.documents.contents import Page
from lockgate.core.documents.model import AGREEING, Box, Finding, XmlMapping
from lockgate.core.documents.shown import Display
from lockgate.core.language.types import Record
from lockgate.core.pack.model import Document
from lockgate.pipeline.documents import Documents
from lockgate.store.ledger.proposal import Proposal
from lockgate.web.console import filters
from lockgate.web.console.value_view import ValueNode

# For a document that no decision has had read. The page is shown without it after that.
_WAIT = timedelta(seconds=5)
_PICTURES = ("image/png", "image/jpeg")
_FIGURE = frozenset("0123456789.-")


@dataclass(frozen=True, slots=True)
class Check:
    """One value that was looked for."""

    anchor: str  # the id of its box on the page
    label: str
    finding: Finding
    stated: str | None
    on_page: str | None  # what the page shows, where that is not what the XML says
    box: Box | None

    @property
    def agrees(self) -> bool:
        return self.finding in AGREEING and self.on_page is None


@dataclass(slots=True)
class DocumentView:
    evidence: Evidence
    checks: list[Check]
    pages: tuple[Page, ...] = ()
    xml: list[ValueNode] = field(default_factory=list)
    problem: str | None = None
    being_read: bool = False

    def boxed(self, page: int) -> list[Check]:
        return [check for check in self.checks if check.box and check.box.page == page]


async def document_views(documents: Documents, proposal: Proposal, catalog: Catalog) -> list[DocumentView]:
    """Returns a view of each document that the proposal cites. Whoever may read the proposal may read these."""
    checks: dict[str, list[Check]] = {item.id: [] for item in proposal.evidence}
    for id, check in _checks(proposal, catalog):
        checks[id].append(check)
    views = [DocumentView(item, checks[item.id]) for item in proposal.evidence]
    await asyncio.gather(*(_fill(view, documents, catalog) for view in views))
    return views


def _checks(proposal: Proposal, catalog: Catalog) -> Iterator[tuple[str, Check]]:
    """Yields each with its document's id. Photos that were taken together have the values that are on them."""
    for position, step in enumerate(proposal.steps):
        if not step.facts or step.action not in catalog.actions:
            continue
        prefix = f"Step {position + 1}: " if len(proposal.steps) > 1 else ""
        for number, (source, row) in enumerate(checked_rows(*catalog.actions[step.action], step.facts)):
            for name, found in _worth_showing({name: row[name] for name in source.args}).items():
                box = Box(**found["box"]) if found["box"] else None
                anchor, label = f"found-{position}-{number}-{name}", prefix + filters.label(name)
                on_page = (found["on_page"] or "nothing") if found["page_differs"] else None
                check = Check(anchor, label, Finding(found["finding"]), found["stated"], on_page, box)
                yield box.document if box else row["id"].partition(",")[0], check


def _worth_showing(fields: dict[str, Record]) -> dict[str, Record]:
    """Leaves out what the document has no value for. One printed value may serve two fields, and is shown once."""
    boxes = [found["box"] for found in fields.values() if found["finding"] in AGREEING]

    def unstated(found: Record) -> bool:
        shared = found["finding"] == Finding.MISPLACED and found["stated"] is None and found["box"] in boxes
        return shared or found["finding"] == Finding.ABSENT

    return {name: found for name, found in fields.items() if found["page_differs"] or not unstated(found)}


async def _fill(view: DocumentView, documents: Documents, catalog: Catalog) -> None:
    if view.evidence.media_type in _PICTURES and not view.checks:
        return  # a browser shows it as it is, and OCR would be wasted
    contents = await documents.contents(view.evidence.id, _WAIT)
    if contents is None:
        view.being_read = True
        return
    view.pages = contents.pages
    view.problem = contents.problem
    if contents.xml and (mappings := _mappings(catalog, view.evidence.kind)):
        view.xml = _nodes(await documents.xml_display(mappings, contents.xml))


def _mappings(catalog: Catalog, kind: str) -> list[XmlMapping]:
    sources = (source for pack in catalog.packs.values() for source in pack.sources.values())
    taking = (source for source in sources if isinstance(source, Document) and source.takes(kind))
    return [mapping for source in taking for mapping in source.spec.xml.values()]


def _nodes(display: Display) -> list[ValueNode]:
    return [
        ValueNode(filters.label(label), text=value) if isinstance(value, str) else _table(label, value)
        for label, value in display.items()
    ]


def _table(label: str, rows: list[dict[str, str]]) -> ValueNode:
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    numeric = {name: all(_FIGURE.issuperset(row[name]) for row in rows) for name in names}
    cells = [[ValueNode(filters.label(n), text=row[n], numeric=numeric[n]) for n in names] for row in rows]
    return ValueNode(
        filters.label(label),
        parts=[ValueNode(str(number), parts=parts) for number, parts in enumerate(cells, 1)],
        columns=[ValueNode(filters.label(name), numeric=numeric[name]) for name in names],
    )
