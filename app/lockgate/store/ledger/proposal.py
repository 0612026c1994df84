"""A proposal's stored state.

It is kept as JSON under these field names, so none may be renamed, and a field that is added later needs a default.
A default is not stored, so none may change either.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import TypeAdapter

from lockgate.core.case import Evidence, KeyHistory, Reason
from lockgate.core.decision.decide import TRANSIENT, MeasureValue
from lockgate.core.decision.review import OpenReview
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, WROTE, Status
from lockgate.core.pack.model import Verdict
from lockgate.store.identity.credentials import read_credential, verifies_user
from lockgate.store.ledger.call import Call
from lockgate.store.ledger.questions import Claim

UNKNOWN_ACTION = "(unknown)"  # stands for a name that an agent made up, wherever names are kept for ever


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str  # may quote the system, and so hold personal values


@dataclass(frozen=True, slots=True)
class TotalEntry:
    """A step's entry in a total or, with no amount, in a history."""

    bucket: str
    tally: str
    amount: Decimal | None
    at: datetime | None = None  # set where it takes back what a partial step had counted at that time

    def at_least_zero(self) -> TotalEntry:
        return replace(self, amount=max(self.amount, Decimal(0))) if self.amount and not self.at else self


@dataclass(frozen=True, slots=True)
class Recheck:
    """What it takes to decide a step of a plan again, just before it is sent."""

    case: Json  # of this step alone, without the systems' answers
    lag: float  # seconds after the step before it
    claimed: tuple[Claim, ...]  # what the proposal holds
    kept_definitions: dict[str, dict[str, str]] = field(default_factory=dict)  # by pack; they name its buckets


@dataclass(frozen=True, slots=True)
class FieldEffect:
    target: str  # as the pack names it: `fact.field`
    path: tuple[str, ...]
    before: Json
    after: Json
    personal: bool


@dataclass(frozen=True, slots=True)
class Prediction:
    """One record, as a step should leave it."""

    pack: str
    entity: str
    id: dict[str, Json]
    personal_id: bool
    after: Json
    effects: tuple[FieldEffect, ...]
    free: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Deviation:
    """A field that read-back found other than predicted."""

    flag: str
    entity: str
    id: dict[str, Json]
    field: str
    expected: Json
    found: Json


@dataclass(frozen=True, slots=True)
class UndoneStep:
    position: int
    action: str
    hidden: tuple[str, ...] = field(default=(), compare=False)  # the undo's parameters that no agent is shown


@dataclass(slots=True)
class Step:
    action: str
    params: Json
    status: Status
    known: bool = True  # the catalog had the action
    replayed: bool = False
    key: str | None = None  # the business key's HMAC
    fingerprint: str | None = None  # the HMAC of its parameters, caller and user
    prior: KeyHistory | None = None  # kept while in review, since the key's holder is then the step itself
    round: int = 0
    generation: int = 0
    idempotency_key: str | None = None
    checked: tuple[str, ...] = ()
    calls: list[Call] = field(default_factory=list)
    result: dict[str, Json] | None = None
    failure: Failure | None = None
    ended_at: datetime | None = None
    measures: tuple[MeasureValue, ...] = ()
    document: str | None = None  # the sort of the document that its values were checked against
    title: str | None = None  # these two may hold any fact, so no agent is shown them
    terms: tuple[str, ...] = ()
    shares: tuple[TotalEntry, ...] = ()
    predictions: tuple[Prediction, ...] = ()
    personal: tuple[str, ...] = ()  # values to keep out of whatever an agent is shown
    facts: Json = None  # these three only for a review
    masked_facts: Json = None
    shown: tuple[tuple[str, str], ...] = ()
    recheck: Recheck | None = None  # until it has passed
    rechecked_at: datetime | None = None

    def end(self, status: Status, at: datetime) -> None:
        self.status = status
        self.ended_at = at

    @property
    def holds_key(self) -> bool:
        return (self.status in LIVE or self.status in WROTE) and not self.replayed

    @property
    def next_generation(self) -> int:
        """The generation for the next step under this business key.

        It rises after a definite outcome only: whatever follows a doubt must go under the same wire key.
        """
        if self.replayed:
            return 0
        if self.status is Status.EXECUTED or any(call.refused for call in self.calls):
            return self.generation + 1
        return self.generation if any(call.attempts for call in self.calls) else 0

    @property
    def results(self) -> dict[str, Json]:
        return {name: value for call in self.calls for name, value in call.result.items()}


@dataclass(slots=True)
class Proposal:
    # It comes first, since SQL looks for it there. The first format had no number, and a later one is refused.
    format: Literal[2] = field(default=2, kw_only=True)
    id: str
    created_at: datetime
    agent: str
    credential: str  # the one that it was proposed with, as `store.identity.credentials` stores it
    user: str | None = None
    evidence: tuple[Evidence, ...] = ()
    context: dict[str, Json] = field(default_factory=dict)
    request_key: str | None = None
    version: int = 0  # how often it has been stored
    status: Status = Status.CHECKED
    verdict: Verdict = Verdict.DEGRADE
    steps: list[Step] = field(default_factory=list)
    reasons: tuple[Reason, ...] = ()
    agent_reasons: tuple[Reason, ...] = ()  # as in `Decision`
    packs: dict[str, str] = field(default_factory=dict)
    decided_at: datetime | None = None
    review: OpenReview | None = None
    flags: list[str] = field(default_factory=list)
    deviations: list[Deviation] = field(default_factory=list)
    comment: str | None = None  # of whoever cancelled or resolved it
    cancelled_by_user: bool = False
    due_at: datetime | None = None
    ended_at: datetime | None = None
    erased: bool = False
    archived: str | None = None  # the file that has its events; it is then erased too, and can no longer be stored
    traceparent: str | None = None  # what is sent after a review or a pause still belongs to the agent's trace
    restore_halt: str | None = None  # that of the last restore at which it was unfinished
    sought_since: int | None = None  # the number of the earliest restore whose lost history may have written it
    review_suspended: bool = False  # it is `unknown` only for a restore, and is held again if a look-up finds nothing
    undoes: str | None = None  # the proposal that it reverses
    undoes_steps: tuple[UndoneStep, ...] = ()  # for each of its steps, the one that it reverses

    @property
    def actions(self) -> list[str]:
        return [step.action if step.known else UNKNOWN_ACTION for step in self.steps]

    @property
    def user_verified(self) -> bool:
        return verifies_user(read_credential(self.credential))

    @property
    def last_decided(self) -> datetime:
        return self.decided_at or self.created_at

    @property
    def codes(self) -> list[str]:
        return sorted({reason.code for reason in self.reasons}) if self.reasons else []

    @property
    def transient(self) -> bool:
        if self.status is not Status.DEGRADED:
            return False
        return TRANSIENT.issuperset(reason.code for reason in self.reasons if reason.verdict is Verdict.DEGRADE)

    @property
    def expired_after_approval(self) -> bool:
        """Whether it had all its votes, and a halt or an outage kept it from being sent until its review expired."""
        review = self.review
        if self.status is not Status.EXPIRED or review is None:
            return False
        return review.is_answered and bool(review.votes or review.confirmed)

    def pending(self) -> tuple[int, int] | None:
        """Returns the position of the step, and the number of its call, that is next to be written."""
        for position, step in enumerate(self.steps):
            for number, call in enumerate(step.calls):
                if not call.written:
                    return position, number
        return None


_STORED = TypeAdapter(Proposal)


def parse(detail: str) -> Proposal:
    return _STORED.validate_json(detail)
