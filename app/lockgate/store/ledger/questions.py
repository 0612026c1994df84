"""What a decision asks the ledger, and what the ledger answers. The field names are those that the SQL reads."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from lockgate.core.language.types import Json
from lockgate.core.value_class import value_class


@dataclass(frozen=True, slots=True)
class UndoneSteps:
    """Steps of one proposal, for which no other undo may be live or written."""

    proposal: str
    positions: tuple[int, ...]


@value_class
class KeyQuestion:
    """Asks who has used a business key."""

    key: str
    fingerprint: str | None
    rejects: int = 0  # how far rejections are counted


@dataclass(frozen=True, slots=True)
class KeyState:
    """What the ledger has under a business key. Proposals are named by id."""

    holder: str | None = None
    position: int = 0  # of the holding step in its proposal
    status: str | None = None  # of that step
    round: int = 0
    generation: int = 0
    rejects: int = 0
    declines: int = 0
    last_declined: str | None = None
    same_declined: str | None = None  # the last one that was declined with the same fingerprint


@value_class
class KeyAnswer:
    """A key's state, and the question that found it. A guard asks it again, and compares with `seen`."""

    asked: KeyQuestion
    seen: Json

    @property
    def state(self) -> KeyState:
        return KeyState(**self.seen) if self.seen else _UNUSED


@dataclass(frozen=True, slots=True)
class KeyLink:
    """An earlier step has the business key `former`, and its parameters give `key` under a later version."""

    key: str
    former: str
    sent: bool  # a step under `former` has failed, or has yet to end well


@value_class
class Ticket:
    """The database's clock before any fact is read, with what the ledger held then."""

    at: datetime
    epoch: int
    keys: tuple[KeyAnswer, ...]
    retried: str | None  # the proposal that was made under the same request key


@value_class
class TallyQuestion:
    """Asks for a total's sum or, with `statuses`, for at most `limit` rows of a history."""

    bucket: str
    since: datetime | None
    statuses: tuple[str, ...] | None = None
    limit: int | None = None


@value_class
class TallyAnswer:
    """A sum or some rows. `seen` changes whenever the answer does, and for a total it is the sum."""

    asked: TallyQuestion
    seen: str


@value_class
class Claim:
    """A proposal's hold on a record: shared if it only read it, exclusive if it will change it."""

    name: int
    exclusive: bool
    lag: float = 0.0  # seconds by which an exclusive claim outlasts its write


@value_class
class ClaimQuestion:
    """Asks whether other proposals' claims are in the way of these."""

    claims: list[Claim]
    queued: datetime  # the proposal's first ticket: only waiters that are older count
    ticket: datetime | None = None  # a write that ended after it counts too; None stands for now


_UNUSED = KeyState()
