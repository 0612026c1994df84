"""Holds what a run left behind, and traces each of the ERP's writes to its attempt and decision in the log."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from benchmarks.faults import world

Json = Any

# A replica stamps an event with its estimate of the database's clock.
CLOCK_ERROR = timedelta(milliseconds=100)


class Violation(NamedTuple):
    kind: str
    detail: str


class Attempt(NamedTuple):
    at: datetime
    position: int  # in the log
    proposal: str
    step: int


@dataclass
class Observations:
    """What the ERP, the audit log and the gateway's replies show of a run."""

    writes: list[Json]  # the ERP's own list, in the order of its commits
    events: list[Json]  # the audit log, oldest first
    proposals: dict[str, Json]  # as the gateway shows them at the end
    answers: list[Json] = field(default_factory=list)  # the proposals as callers were told them
    approved: set[str] = field(default_factory=set)  # the proposals that the reviewer voted for
    errors: list[str] = field(default_factory=list)  # replies that the API must never give
    caps: dict[str, Decimal] = field(default_factory=dict)  # of the versions that the author uploaded, by digest

    @cached_property
    def timelines(self) -> dict[str, list[Json]]:
        """Each proposal's events."""
        timelines = defaultdict(list)
        for event in self.events:
            timelines[event["proposal"]].append(event)
        return timelines

    @cached_property
    def sent(self) -> list[tuple[Json, Attempt]]:
        """The writes, each with the last attempt under its key that the log shows before it, if there is one."""
        attempts = defaultdict(list)
        for event in self.events:
            if event["type"] == "call.attempted":
                attempt = Attempt(time_of(event), event["position"], event["proposal"], event["data"]["step"])
                attempts[event["data"]["key"]].append(attempt)
        sent = []
        for write in self.writes:
            if earlier := [it for it in attempts[write["body"]["reference"]] if it.at <= time_of(write) + CLOCK_ERROR]:
                sent.append((write, max(earlier)))
        return sent

    @cached_property
    def repeats(self) -> set[int]:
        """The positions of writes under an idempotency key that had already written, as an injected fault causes."""
        seen = set()
        repeats = set()
        for write in self.writes:
            request = (write["idempotency_key"], write["path"], repr(write["body"]))
            if write["idempotency_key"] and request in seen:
                repeats.add(write["position"])
            seen.add(request)
        return repeats

    @cached_property
    def delayed(self) -> list[tuple[Json, Attempt]]:
        """Those of `sent` whose proposal has a step that the pack delays."""
        delayed = {id for id, proposal in self.proposals.items() if any(map(_is_delayed, proposal["steps"]))}
        return [(write, attempt) for write, attempt in self.sent if attempt.proposal in delayed]

    def before(self, attempt: Attempt, *types: str) -> list[Json]:
        """Returns the events of these types that the attempt's proposal had by then."""
        timeline = self.timelines[attempt.proposal]
        return [event for event in timeline if event["position"] < attempt.position and event["type"] in types]


def kind_of(write: Json) -> str:
    return str(write["body"]["intent"].split()[0])


def subject_of(write: Json) -> str:
    """Returns the order, customer or document that a write is about."""
    return str(write["body"]["intent"].split()[1])


def time_of(record: Json) -> datetime:
    return datetime.fromisoformat(record["at"])


def _is_delayed(step: Json) -> bool:
    return not step["replayed"] and Decimal(step["params"].get("amount", 0)) in world.DELAYED_AMOUNTS
