"""The conditions of a commit, and the conflicts that it meets when one of them no longer holds.

A guard lists all that a decision took for granted. The database checks it and stores the change in one statement,
under locks on the names in it, so nothing can come between the two. The SQL raises an error on a part that it does not
know, and so does `read_conflict` on an answer: a check is never skipped in silence.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import TypeAlias

from lockgate.core.language.types import Json
from lockgate.core.value_class import value_class
from lockgate.store.ledger.questions import ClaimQuestion, KeyAnswer, TallyAnswer, UndoneSteps


@value_class
class Guard:
    """What must still be so for a change to commit. A part that is left out is not checked."""

    epoch: int | None = None  # of the principals, halts and active packs
    not_after: datetime | None = None
    request_key: str | None = None  # no proposal may have it yet
    keys: Sequence[KeyAnswer] = ()
    claims: ClaimQuestion | None = None
    tallies: Sequence[TallyAnswer] = ()
    undoes: UndoneSteps | None = None

    def parts(self) -> dict[str, object]:
        """Returns the parts to check, by the names that the SQL knows."""
        return {name: part for name in _PARTS if (part := getattr(self, name)) not in (None, (), [])}


_PARTS = [part.name for part in fields(Guard)]


@dataclass(frozen=True, slots=True)
class VersionChanged:
    """Someone else has stored the proposal since it was read."""


@dataclass(frozen=True, slots=True)
class ControlsChanged:
    """A principal, a halt or an active pack has changed."""

    epoch: int


@dataclass(frozen=True, slots=True)
class TooLate:
    """The guard's `not_after` has passed."""


@dataclass(frozen=True, slots=True)
class KeyChanged:
    """A business key or the request key has been used since it was read, or a step has got another undo."""


@dataclass(frozen=True, slots=True)
class ClaimsClash:
    """Other proposals claim some of the same records."""

    names: Collection[int]
    stuck: bool  # one of them is `unknown`, so waiting will not help


@dataclass(frozen=True, slots=True)
class TallyChanged:
    """A total or a history has changed since it was read."""


CommitConflict: TypeAlias = VersionChanged | ControlsChanged | TooLate | KeyChanged | ClaimsClash | TallyChanged


def read_conflict(answer: Json, epoch: int) -> CommitConflict | None:
    """Reads the database's answer to one change. None means that it committed."""
    match answer.get("conflict"):
        case None if not answer:
            return None
        case "version":
            return VersionChanged()
        case "controls":
            return ControlsChanged(epoch)
        case "late":
            return TooLate()
        case "key":
            return KeyChanged()
        case "claims":
            return ClaimsClash(answer["names"], answer["stuck"])
        case "tally":
            return TallyChanged()
    raise ValueError("the database answered a commit with a conflict that this version does not know")
