"""Renders lists of proposals: the inbox and the full list with their search form, and a proposal's other tries."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from fastapi import Response

from lockgate.core.errors import InvalidRequest
from lockgate.core.lifecycle import Status
from lockgate.store.db.ids import is_id
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.reports.listing import Order
from lockgate.usecases.reports.browsing import MOST_COUNTED, Found, tries_of
from lockgate.web.console.selection import STATUS_GROUPS, Selection, read_selection, rule_codes, typed, viewer_zone
from lockgate.web.console.session import ROOT, SignedInRequest
from lockgate.web.console.summaries import summaries


async def list_page(
    request: SignedInRequest, template: str, orders: tuple[Order, ...], find: Callable[[Selection], Awaitable[Found]]
) -> Response:
    """Renders a list of proposals with its search form.

    A whole id in the search box opens that proposal. A bad filter is named, and the form keeps what was typed.
    """
    given = typed(request.query)
    if is_id(given["q"].lower()):
        return request.redirect(f"{ROOT}/proposals/{given['q'].lower()}")
    catalog = request.controls.catalog
    form = {
        "given": given,
        "orders": orders,
        "statuses": list(Status),
        "status_groups": list(STATUS_GROUPS),
        "actions": sorted({*catalog.actions, given["action"]} - {""}),
        "codes": sorted(rule_codes(catalog)),
    }
    try:
        chosen = read_selection(request, request.query, orders)
        found = await find(chosen)
    except InvalidRequest as refusal:
        return request.refused(template, refusal, **form, zone=viewer_zone(request), found=None)
    items = await summaries(request.gateway, found.page.items)
    listed = {"found": found, "items": items, "place": chosen.place, "most_counted": MOST_COUNTED}
    return request.page(template, **form, **listed, zone=chosen.zone)


async def tries_context(request: SignedInRequest, proposal: Proposal) -> dict[str, object]:
    """Returns what tries.html shows."""
    tries = await tries_of(request.gateway, request.actor, proposal)
    return {"tries": tries, "other_tries": await summaries(request.gateway, tries.others)}
