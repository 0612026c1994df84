"""A list of proposals, or the dashboard's totals, as a CSV file. Each measure and unit has a row of its own."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Sequence
from zoneinfo import ZoneInfo

from starlette.responses import StreamingResponse

from lockgate.pipeline.gateway import Gateway
from lockgate.store.audit.formats import BYTE_ORDER_MARK, csv_lines
from lockgate.store.reports.listing import ListPage
from lockgate.store.reports.totals import GroupTotal, Sum, sums_of
from lockgate.web.console.summaries import Summary, summaries

_SUMS = ("measure", "unit", "proposed", "written", "open")
_PROPOSAL = ("id", "created_at", "agent", "user", "actions", "title", "status", "reasons")


def proposals_csv(gateway: Gateway, pages: AsyncIterator[ListPage], zone: ZoneInfo) -> StreamingResponse:
    async def parts() -> AsyncIterator[bytes]:
        yield BYTE_ORDER_MARK + csv_lines([(*_PROPOSAL, *_SUMS)])
        async for page in pages:
            yield csv_lines(row for each in await summaries(gateway, page.items) for row in _proposal_rows(each, zone))

    return _download(parts(), "proposals.csv")


def totals_csv(groups: AsyncIterator[list[GroupTotal]], by: Sequence[str], span: dict[str, str]) -> StreamingResponse:
    """Streams the totals as a CSV file. A group's counts are in its first row only, so that a column adds up."""

    async def parts() -> AsyncIterator[bytes]:
        yield BYTE_ORDER_MARK + csv_lines([(*by, "proposals", "refused", *_SUMS, "from", "to", "timezone")])
        async for batch in groups:
            yield csv_lines((*row, *span.values()) for total in batch for row in _total_rows(total))

    return _download(parts(), "totals.csv")


def _proposal_rows(summary: Summary, zone: ZoneInfo) -> Iterator[tuple[object, ...]]:
    proposal = summary.proposal
    made = proposal.created_at.astimezone(zone).isoformat(timespec="seconds")
    about = (proposal.id, made, proposal.agent, proposal.user, " ".join(proposal.actions), summary.subject)
    for cells in _sum_cells(sums_of(proposal)):
        yield *about, proposal.status.value, " ".join(proposal.codes), *cells


def _total_rows(total: GroupTotal) -> Iterator[tuple[object, ...]]:
    for number, cells in enumerate(_sum_cells(total.measures)):
        counts = (None, None) if number else (total.count, total.refused)
        yield *total.group.values(), *counts, *cells


def _sum_cells(sums: list[Sum]) -> list[tuple[object, ...]]:
    return [(each.name, each.unit, each.value, each.written, each.exposure) for each in sums] or [(None,) * len(_SUMS)]


def _download(parts: AsyncIterator[bytes], name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(parts, headers=headers, media_type="text/csv")
