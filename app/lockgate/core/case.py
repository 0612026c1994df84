"""Defines a case: everything that a decision depends on, as one storable value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

from lockgate.core.language.types import Json, Value
from lockgate.core.value_class import value_class
from lockgate.core.verdict import Hold, Verdict

CanonicalValues: TypeAlias = tuple[str | None, ...]

# It rises when the engine begins to decide some case differently. A stored case is replayed by its own revision.
REVISION = 3


def canonical_values(values: Iterable[Value]) -> CanonicalValues:
    """Returns values as text, one spelling for each, so that `79` and `79.00` name the same thing."""
    return tuple([value if value is None or type(value) is str else canonical_text(value) for value in values])


def canonical_text(value: Value) -> str:
    if isinstance(value, Decimal):
        text = str(value)
        if "E" in text:
            text = f"{value:f}"
        return (text.rstrip("0").rstrip(".") if "." in text else text) if value else "0"
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict):
        return canonical_text([[name, value[name]] for name in sorted(value) if value[name] is not None])
    if isinstance(value, list):
        return "[" + "".join("-" if part is None else f"{len(part)}:{part}" for part in canonical_values(value)) + "]"
    return str(value)


class Read(NamedTuple):
    """One thing to ask: a system about an entity or search, the ledger about a history or total, or a document."""

    kind: Literal["entity", "search", "history", "total", "document"]
    pack: str
    name: str
    args: CanonicalValues


@value_class
class Found:
    value: Value  # a record, a list of rows, or a total's sum without this proposal


@dataclass(frozen=True, slots=True)
class Missing:
    pass


@dataclass(frozen=True, slots=True)
class Unavailable:
    cause: str  # completes "… could not be read: ", and holds no value of the reply
    bad_argument: bool = False  # nothing was asked, because an argument cannot be put into a request
    lasting: bool = False  # it is a history, and asking again would give the same


Answer: TypeAlias = Found | Missing | Unavailable


@value_class
class Caller:
    name: str
    roles: tuple[str, ...] = ("agent",)
    user: str | None = None
    user_verified: bool = False  # the identity provider named the user, and not the agent


@dataclass(frozen=True, slots=True)
class Evidence:
    id: str
    kind: str
    media_type: str


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    verdict: Verdict
    message: str
    step: int
    source: Literal["pack", "engine"] = "engine"
    fields: tuple[str, ...] = ()
    masked: str | None = None  # the message as an agent sees it, where that differs
    conceal: bool = False
    advice: str | None = None  # the rule's own
    hold: Hold | None = None


@dataclass(frozen=True, slots=True)
class ReviewRequirement:
    """What one fired review rule asks for: votes or, with `hold`, a confirmation or a delay. Spans are in seconds."""

    rule: str
    role: str = "reviewer"
    quorum: int = 1
    expires: float = 72 * 3600
    agents: bool = False
    exclude: tuple[str, ...] = ()
    escalate_to: str | None = None
    escalate_after: float | None = None
    escalate_after_declines: int | None = None
    escalate_quorum: int | None = None
    declines: int = 0  # of this key, so far
    escalated: bool = False
    hold: Hold | None = None  # then it has no role, and no vote meets it
    delay: float | None = None


@dataclass(frozen=True, slots=True)
class Counted:
    """What a partial step added to one total, and when."""

    bucket: CanonicalValues
    amount: Decimal
    at: datetime


@dataclass(frozen=True, slots=True)
class KeyOwner:
    """The earlier step that holds a business key."""

    status: str
    same: bool  # the same parameters, caller and user
    differing: tuple[str, ...] = ()  # parameters; told only to the holder's own caller
    proposal: str | None = None  # likewise
    # An earlier plan had these steps, and its own effects would make `repeat` hold for a retry of it. "partial" if
    # this plan finishes that one.
    rerun: Literal["executed", "partial"] | None = None
    other_calls: bool = False  # it is partial, and what it wrote is no longer how the action's write begins
    counted: tuple[Counted, ...] | None = None  # of a partial one; None if it counted what finishing it would, at most
    archived: str | None = None  # the file that has its proposal's events


@value_class
class KeyHistory:
    """What the ledger knows about a step's business key. Counts start again after each write."""

    holder: KeyOwner | None = None
    rejects: int = 0
    declines: int = 0
    declined_needs: tuple[ReviewRequirement, ...] = ()


@value_class
class Step:
    action: str
    params: Json  # typed values once they have been checked; else as they came
    key: CanonicalValues | None = None  # None if the step was refused before its key was known
    prior: KeyHistory = KeyHistory()
    wire_keys: tuple[str, ...] = ()  # `{key}` for each call; where there is no deployment, a stand-in is used


@dataclass(frozen=True, slots=True)
class LostWrite:
    """What a look-up has learned about whether a step was written in a history that a restore has lost."""

    step: int
    # "absent": some call is still to be written. "ambiguous": what was found may or may not be this very write.
    finding: Literal["absent", "found", "ambiguous", "unsearchable", "unavailable"]
    cause: str | None = None  # why it is unavailable


@value_class
class Case:
    steps: tuple[Step, ...]
    caller: Caller
    now: datetime
    evidence: tuple[Evidence, ...] = ()
    answers: Mapping[Read, Answer] = field(default_factory=dict)
    refusals: tuple[Reason, ...] = ()  # from the stages before the facts, which end a proposal there
    first_decided: datetime | None = None  # on a second decision: the clock that the reviewed write was made with
    revision: int = REVISION
    lost_writes: tuple[LostWrite, ...] = ()  # for the steps that were looked for
    is_undo: bool = False  # then a negative share of a total counts as zero

    def lost_write(self, step: int) -> LostWrite | None:
        return next((lost for lost in self.lost_writes if lost.step == step), None) if self.lost_writes else None
