"""One call to a system, and the moves between its states.

A call is a value: each move returns a new one, so an attempt whose commit is refused leaves nothing to undo. Doubt is
sticky. Once `doubted` is set no move clears it, and only a success ends the call. The field names are stored,
and the defaults stand for what is not.
"""

from __future__ import annotations

from dataclasses import field
from datetime import datetime
from enum import Enum, auto
from typing import Literal, TypeAlias

from lockgate.core.decision.rendered_request import KINDS
from lockgate.core.language.types import Json
from lockgate.core.value_class import replace, value_class

Baseline: TypeAlias = Literal["absent", "matched", "unsure"]


class CallState(Enum):
    UNSENT = auto()  # no attempt can have reached the system
    IN_FLIGHT = auto()  # an attempt is authorised, and its outcome is not recorded
    IN_DOUBT = auto()  # an attempt may have been written
    WRITTEN = auto()
    REFUSED = auto()


@value_class
class Call:
    """One request of a step's write, with what is known of the attempts to send it."""

    request: Json  # as `core.decision.rendering` makes it
    written: bool = False
    result: dict[str, Json] = field(default_factory=dict)
    inherited: bool = False  # an earlier proposal wrote it
    refused: bool = False
    out: bool = False  # in flight
    doubted: bool = False
    mixed: bool = False  # a part of it may have failed, so only a success or an operator settles it
    attempts: int = 0
    resends: int = 0  # under the system's idempotency key
    retries: int = 0  # under `resend: true`
    # Where the key went in every attempt that may have been written. Empty if one had none, or had it elsewhere.
    key_place: str | None = None
    first_sent: datetime | None = None
    quiet_at: datetime | None = None  # the end of the last attempt's lease
    not_before: datetime | None = None
    cause: str | None = None  # why the last attempt did not succeed
    baseline: Baseline | None = None  # what its `find` showed just before it was sent, if it needs to know
    unsure: str | None = None  # why the last look-up showed neither that it is there nor that it is absent

    @property
    def state(self) -> CallState:
        if self.written:
            return CallState.WRITTEN
        if self.refused:
            return CallState.REFUSED
        if self.out:
            return CallState.IN_FLIGHT
        return CallState.IN_DOUBT if self.doubted else CallState.UNSENT

    @property
    def system(self) -> str:
        return str(self.request["system"])

    @property
    def wire_key(self) -> str:
        return str(self.request["key"])

    @property
    def has_find(self) -> bool:
        return bool(self.request["find"] or self.request.get("find_effects"))

    @property
    def needs_baseline(self) -> bool:
        """Whether its `find` may match someone else's write."""
        find = self.request["find"] or {}
        return bool(find.get("filter") or find.get("found") or self.request.get("find_effects"))

    @property
    def match_counts(self) -> bool:
        """Whether a match of its `find` would show that it was written."""
        return self.has_find and (self.baseline == "absent" or not self.needs_baseline)

    def is_keyed_at(self, place: str) -> bool:
        """Whether an attempt with its key in this place is one that the system can know for a repeat."""
        return not self.doubted or self.key_place in (None, place)

    def attempted(self, now: datetime, lease_ends_at: datetime, key_place: str) -> Call:
        """Returns the call with one more attempt authorised. An attempt that follows a doubt counts as a resend."""
        return replace(
            self,
            out=True,
            not_before=None,
            attempts=self.attempts + 1,
            resends=self.resends + 1 if self.doubted else self.resends,
            key_place=key_place if self.is_keyed_at(key_place) else "",
            first_sent=self.first_sent if self.doubted else now,
            quiet_at=lease_ends_at,
        )

    def retried(self) -> Call:
        """Returns the call with one more retry counted. `resend: true` allows one after a look-up finds nothing."""
        return replace(self, retries=self.retries + 1)

    def succeeded(self, result: dict[str, Json]) -> Call:
        """Returns the call as written. It is never spelt for its system again, so its request needs no `kinds`."""
        request = dict(self.request)
        request.pop(KINDS, None)
        return replace(self, request=request, written=True, out=False, result=result)

    def was_refused(self, detail: str, most_resends: int) -> Call:
        """Returns the call after the system has refused an attempt.

        After a doubt, a refusal only ends the resends: the system may be refusing a duplicate.
        """
        if self.doubted:
            return replace(self, out=False, cause=detail, resends=most_resends)
        return replace(self, out=False, refused=True)

    def was_not_sent(self, cause: str, not_before: datetime) -> Call:
        """Returns the call after an attempt that never left.

        That attempt does not count as a resend, or a short outage would use them all up.
        """
        resends = self.resends - 1 if self.doubted else self.resends
        return replace(self, out=False, resends=resends, cause=cause, not_before=not_before)

    def left_in_doubt(self, cause: str, not_before: datetime, *, mixed: bool) -> Call:
        return replace(self, out=False, doubted=True, mixed=self.mixed or mixed, cause=cause, not_before=not_before)

    def restored(self, now: datetime) -> Call:
        """Returns the call in doubt, since a restored database may have lost an attempt at it."""
        return replace(
            self,
            out=False,
            doubted=True,
            first_sent=self.first_sent or now,
            quiet_at=max(self.quiet_at or now, now),
            # One that was taken for an attempt which never left says nothing about a lost attempt.
            baseline=None if self.state is CallState.UNSENT else self.baseline,
        )
