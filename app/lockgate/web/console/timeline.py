"""Describes each of a proposal's events in one line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from lockgate.authoring.readable import readable_reasons
from lockgate.core.case import Reason
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.review import Difference
from lockgate.core.language.types import NONE, Json, Kind, Type
from lockgate.core.verdict import Verdict
from lockgate.store.audit.events import GATEWAY
from lockgate.store.audit.search import StoredEvent
from lockgate.store.ledger.proposal import Proposal
from lockgate.web.console import filters, proposal_view
from lockgate.web.console.value_view import ValueNode, restored, value_node

FLAGS = {
    "effect_mismatch": "A record is not as the write should have left it",
    "undeclared_effect": "A field moved that should not have",
    "found_several": "The system has this write more than once",
    "late_success": "It was written after it had been resolved as failed",
    "resolved_unconfirmed": "It was resolved although the look-up failed or disagreed",
    "found_after_restore": "The system already had this write, which a restore had lost",
    "marked_wrong": "A person marked it as wrong",
}
# A title may name the event's `actor`, and whatever its `data` holds.
_TITLES = {
    "review.approved": ("{actor} approved", "good"),
    "review.declined": ("{actor} declined", "bad"),
    "review.escalated": ("Escalated", "warn"),
    "review.reopened": ("The case changed, so the review began again", "warn"),
    "review.delayed": ("Approved, but it could not be decided again yet", "warn"),
    "review.votes_dropped": ("A vote no longer counts: its key or role was taken away", "warn"),
    "review.confirmed": ("Its user confirmed it", "good"),
    "review.confirmation_dropped": ("The confirmation no longer counts: its user was disabled", "warn"),
    "review.delay_started": ("Its delay began", ""),
    "call.attempted": ("Sent to {system}", ""),
    "call.written": ("Written by {system}", "good"),
    "call.refused": ("Refused by {system}", "bad"),
    "call.not_sent": ("Nothing reached {system}", "warn"),
    "call.in_doubt": ("No clear answer from {system}", "warn"),
    "call.found": ("Looked it up in {system}: found", "good"),
    "call.absent": ("Looked it up in {system}: not there", "warn"),
    "call.unsure": ("Could not look it up in {system}", "warn"),
    "proposal.replayed": ("{actor} proposed it again, and got the same answer", ""),
    "proposal.held": ("Not sent in time, so it will be decided again", "warn"),
    "proposal.executed": ("Executed", "good"),
    "proposal.partial": ("Only part of it was written", "bad"),
    "proposal.failed": ("Failed: nothing was written", "bad"),
    "proposal.unknown": ("The outcome is unknown", "bad"),
    "proposal.expired": ("Expired before it had its answers", ""),
    "proposal.cancelled": ("{actor} cancelled it", ""),
    "proposal.resolved": ("{actor} resolved it as {outcome}", ""),
    "proposal.flagged": ("Flagged", "bad"),
    "proposal.marked_wrong": ("{actor} marked it as wrong", "bad"),
    "proposal.recovered": ("Recorded again, after the database had lost it", "warn"),
    "proposal.erased": ("{actor} erased its contents", ""),
    "flags.acknowledged": ("{actor} looked into its flags", ""),
}
# The line before each of these has said it already.
_IMPLIED = {"proposal.executing", "proposal.declined", "proposal.rejected", "proposal.degraded", "readback.done"}
_AFTER_A_RESTORE = {
    "proposal.unknown": "The database was restored, so it may have been sent or cancelled since",
    "proposal.held": "In review again, without its earlier votes",
}
_VERDICTS = {
    "accept": ("Accepted", "good"),
    "review": ("Sent to review", "warn"),
    "degrade": ("Handed back to the agent", "warn"),
    "reject": ("Rejected", "bad"),
}
_RECHECKS = {
    "passed": ("Step {} checked again on fresh facts: it goes on", "good"),
    "stopped": ("Step {} checked again on fresh facts: it is not sent", "bad"),
    "delayed": ("Step {} could not be checked again yet", "warn"),
}
_READ_BACK = {
    "matches": ("Read back: as predicted", "good"),
    "differs": ("Read back: not as predicted", "bad"),
    "unreadable": ("Could not be read back", "warn"),
}


@dataclass(slots=True)
class TimelineEntry:
    at: datetime
    title: str
    tone: str = ""
    notes: list[str] = field(default_factory=list)
    quote: str | None = None
    fired: list[Reason] = field(default_factory=list)
    in_shadow: list[Reason] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)  # rules
    reads: list[ValueNode] = field(default_factory=list)
    changes: list[proposal_view.ValueChange] = field(default_factory=list)
    times: int = 1
    is_flag: bool = False
    raised_flags: bool = False


def lines(proposal: Proposal, catalog: Catalog, events: Iterable[StoredEvent], from_start: bool) -> list[TimelineEntry]:
    """Returns a proposal's timeline. Lines that only repeat the one before are counted in it."""
    made = "Undo started" if proposal.undoes else "Proposed"
    on_behalf = f" for {proposal.user}" if proposal.user else ""
    on_behalf += " (verified)" if proposal.user_verified else ""
    entries = [TimelineEntry(proposal.created_at, f"{made} by {proposal.agent}{on_behalf}")] if from_start else []
    for entry in (entry for event in events for entry in _entries_of(event, proposal, catalog)):
        if entry.raised_flags:
            # The flags that it raised are logged before it.
            flags = list(takewhile(lambda other: other.is_flag, reversed(entries)))
            entries.insert(len(entries) - len(flags), entry)
        elif entries and (entry.title, entry.notes, entry.quote) == (
            entries[-1].title,
            entries[-1].notes,
            entries[-1].quote,
        ):
            entries[-1].times += 1
        else:
            entries.append(entry)
    return entries


def differences_in(event: StoredEvent) -> list[Difference]:
    return [Difference(**found) for found in (event.payload or {}).get("differences", ())]


def _entries_of(event: StoredEvent, proposal: Proposal, catalog: Catalog) -> Iterator[TimelineEntry]:
    if event.type in ("proposal.decided", "check.decided"):
        yield from _decision(event, catalog)
        return
    if event.type == "step.rechecked":
        title, tone = _RECHECKS[event.data["outcome"]]
        checked = TimelineEntry(event.at, title.format(event.data["step"] + 1), tone)
        yield from _with_grounds(event, checked, catalog, again=True)
        return
    if outcome := event.data.get("read_back"):
        yield TimelineEntry(event.at, *_READ_BACK[outcome], raised_flags=outcome == "differs")
    if event.type in _IMPLIED:
        return
    plain = filters.label(event.type) + ("" if event.actor == GATEWAY else ", by {actor}")
    title, tone = _TITLES.get(event.type, (plain, ""))
    if event.data.get("cause") == "user":
        title = "Its user said no"
    if event.data.get("cause") == "restored":
        title, tone = _AFTER_A_RESTORE[event.type], "warn"
    if event.type == "proposal.expired" and proposal.expired_after_approval:
        title, tone = "Expired: it was approved, but not sent in time", "warn"
    entry = TimelineEntry(event.at, title.format_map({**event.data, "actor": event.actor}), tone, list(_notes(event)))
    entry.is_flag = event.type == "proposal.flagged"
    entry.quote = (event.payload or {}).get("comment")
    entry.changes = proposal_view.changes(differences_in(event), proposal_view.fact_types(proposal, catalog))
    yield entry


def _notes(event: StoredEvent) -> Iterator[str]:
    data = event.data
    payload = event.payload or {}
    if data.get("attempt", 1) > 1:
        yield f"Attempt {data['attempt']}"
    if event.type == "call.found" and "count" in data:
        yield f"{filters.count(data['count'], 'record')} found"
    if event.type == "review.escalated":
        yield from (f"{filters.label(need['rule'])} now needs the role {need['role']}" for need in data["needs"])
    if flag := data.get("flag"):
        yield FLAGS.get(flag, filters.label(flag))
    yield from map(filters.label, [*data.get("codes", ()), *(failure["code"] for failure in data.get("failures", ()))])
    yield from (payload[name] for name in ("cause", "detail") if payload.get(name))
    yield from (f"{filters.label(name)}: {value}" for name, value in (payload.get("result") or {}).items())


def _decision(event: StoredEvent, catalog: Catalog) -> Iterator[TimelineEntry]:
    data = event.data
    again = event.data.get("again")
    title, tone = _VERDICTS[data["verdict"]]
    if data.get("holds") and not data.get("needs"):
        title = "Held for its user's confirmation" if "confirm" in data["holds"] else "Held for a delay"
    if again and data["status"] == "executing":
        title = "Decided again: it is what was approved"
        tone = "good"
    elif again or event.type == "check.decided":
        title = f"{'Decided again' if again else 'Dry run'}: {title.lower()}"
    yield from _with_grounds(event, TimelineEntry(event.at, title, tone), catalog, again=bool(again))


def _with_grounds(
    event: StoredEvent, entry: TimelineEntry, catalog: Catalog, *, again: bool
) -> Iterator[TimelineEntry]:
    """Yields a decision's entry with its rules, after one for the facts that it read."""
    if event.payload is None:
        entry.notes = [filters.label(code) for code in event.data["codes"]]
        yield entry
        return
    case = event.payload["case"]
    decision = event.payload["decision"]
    if reads := [_read(answer, catalog) for answer in case["answers"]]:
        title = f"Began to read {filters.count(len(reads), 'fact')}{' afresh' if again else ''}"
        yield TimelineEntry(datetime.fromisoformat(case["now"]), title, reads=reads)
    entry.fired = _reasons(decision["reasons"], catalog)
    entry.in_shadow = _reasons(decision["shadow"], catalog)
    entry.passed = [*dict.fromkeys(rule for step in decision["steps"] for rule in step["checked"])]
    yield entry


def _reasons(stored: list[Json], catalog: Catalog) -> list[Reason]:
    reasons = (Reason(reason["code"], Verdict(reason["verdict"]), reason["message"], 0) for reason in stored)
    return list(readable_reasons(reasons, catalog.packs.values()))


def _read(answer: Json, catalog: Catalog) -> ValueNode:
    label = proposal_view.record_name(answer["name"], answer["args"])
    value = answer.get("value", "No such record")
    declared = catalog.services[answer["name"]][1].record if answer["name"] in catalog.services else NONE
    if "unavailable" in answer:
        found = ValueNode("", marked=True, text=f"Could not be read: {answer['unavailable']['cause']}")
    elif isinstance(value, list):
        label = f"{label}: {filters.count(len(value), 'record')}"
        found = value_node("", *restored(Type(Kind.LIST, items=declared), value))
    else:
        found = value_node("", *restored(Type(Kind.DECIMAL) if answer["kind"] == "total" else declared, value))
    found.label = label
    return found
