"""Works out who is asked in a review, whose votes count, and what exactly they approve."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from lockgate.core.case import Reason, ReviewRequirement
from lockgate.core.encoding import canonical
from lockgate.core.language.text import fold
from lockgate.core.language.types import Json

STATEMENTS = "statements"  # in a review's basis: what its user is shown


@dataclass(frozen=True, slots=True)
class Vote:
    by: str
    key: str  # the id of the key that it was cast with
    roles: tuple[str, ...]
    approve: bool
    at: datetime
    comment: str | None = None


@dataclass(frozen=True, slots=True)
class Confirmation:
    """The yes of the user for whom the proposal is made. It is no vote."""

    at: datetime
    user_id: str  # by which they can be disabled


@dataclass(frozen=True, slots=True)
class Difference:
    """Something that moved since the reviewers last saw the case."""

    what: str
    before: Json
    after: Json


@dataclass(slots=True)
class OpenReview:
    """What a held proposal waits for: the votes of staff and its user's confirmation, and then its delay."""

    digest: str
    basis: Json  # what the digest covers
    needs: list[ReviewRequirement]  # of staff; there may be none
    opened_at: datetime
    first_decided: datetime
    votes: list[Vote] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)  # every role that was ever asked
    differences: list[Difference] = field(default_factory=list)
    delayed_by: list[Reason] = field(default_factory=list)  # approved, but the second decision met a temporary fault
    confirmations: list[ReviewRequirement] = field(default_factory=list)  # one yes meets them all
    confirmed: Confirmation | None = None
    delays: list[ReviewRequirement] = field(default_factory=list)
    not_before: datetime | None = None  # the delay's end, once it has started
    user_url: str | None = None  # the page on which the user confirms or cancels

    @property
    def expires_at(self) -> datetime:
        if not self.needs and not self.confirmations:
            # It counts from the first decision, or a write that keeps changing would be delayed for ever.
            return self.first_decided + self.delay + _earliest_expiry(self.delays)
        # The user's time to answer does not limit the staff's.
        asked = self.needs if self.needs and self.confirmed else self.needs + self.confirmations
        return (self.not_before or self.opened_at) + _earliest_expiry(asked)

    @property
    def delay(self) -> timedelta:
        return longest_delay(self.delays)

    @property
    def involves_user(self) -> bool:
        return bool(self.confirmations or self.delays)

    @property
    def awaits_user(self) -> bool:
        return bool(self.confirmations) and self.confirmed is None

    @property
    def is_answered(self) -> bool:
        """Whether everyone who was asked has said yes."""
        return not self.awaits_user and not self.open_needs()

    def is_ready(self, now: datetime) -> bool:
        """Whether nothing is left to wait for but the second decision."""
        return self.is_answered and (not self.delays or (self.not_before is not None and now >= self.not_before))

    @property
    def next_deadline(self) -> datetime:
        spans = [need.escalate_after for need in self.open_needs() if not need.escalated and need.escalate_after]
        return min([self.not_before or self.expires_at, *(self.opened_at + timedelta(seconds=span) for span in spans)])

    def approvals(self, need: ReviewRequirement) -> int:
        """Counts people. Two principals whose names fold alike are one."""
        return len({fold(vote.by) for vote in self.votes if vote.approve and qualifies(need, vote.by, vote.roles)})

    def open_needs(self) -> list[ReviewRequirement]:
        return [need for need in self.needs if self.approvals(need) < need.quorum]

    def escalate(self, now: datetime) -> list[ReviewRequirement]:
        """Hands on the needs whose time or declines have run out, and returns them."""
        age = (now - self.opened_at).total_seconds()
        handed = {need: _handed_on(need) for need in self.open_needs() if _overdue(need, age)}
        self.needs = [handed.get(need, need) for need in self.needs]
        self.roles = sorted({*self.roles, *(need.role for need in self.needs)})
        return list(handed.values())


def longest_delay(needs: Iterable[ReviewRequirement]) -> timedelta:
    return timedelta(seconds=max((need.delay or 0 for need in needs), default=0))


def _earliest_expiry(needs: Iterable[ReviewRequirement]) -> timedelta:
    return timedelta(seconds=min(need.expires for need in needs))


def qualifies(need: ReviewRequirement, name: str, roles: Iterable[str]) -> bool:
    held = set(roles)
    return need.role in held and (need.agents or "agent" not in held) and not same_person(name, need.exclude)


def same_person(name: str, others: Iterable[str | None]) -> bool:
    """Compares names loosely, since another system may spell a person's name with other capitals."""
    return any(other is not None and fold(other) == fold(name) for other in others)


def _overdue(need: ReviewRequirement, age: float) -> bool:
    if need.escalated or need.escalate_to is None:
        return False
    late = need.escalate_after is not None and age >= need.escalate_after
    return late or (need.escalate_after_declines is not None and need.declines >= need.escalate_after_declines)


def _handed_on(need: ReviewRequirement) -> ReviewRequirement:
    role = need.escalate_to or need.role
    quorum = need.escalate_quorum or need.quorum
    return replace(need, role=role, quorum=quorum, agents=False, escalated=True)


def digest(proposal: str, basis: Json) -> str:
    return "sha256:" + hashlib.sha256(canonical([proposal, basis])).hexdigest()


def differences(old: Json, new: Json, path: str = "") -> list[Difference]:
    """Returns where two bases differ, as finely as their shapes allow."""
    if isinstance(old, dict) and isinstance(new, dict):
        names = dict.fromkeys([*old, *new])
        return [d for n in names for d in differences(old.get(n), new.get(n), f"{path}.{n}" if path else n)]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        places = [f"{path}[{n}]" if len(old) > 1 else path for n in range(len(old))]
        return [d for parts in zip(old, new, places, strict=True) for d in differences(*parts)]
    return [] if old == new else [Difference(path, old, new)]
