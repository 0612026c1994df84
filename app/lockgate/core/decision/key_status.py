"""Tells whether a step is new, a replay, a repeat or a conflict, from its business key's history."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from lockgate.core.case import Case, Reason, Step
from lockgate.core.decision.catalog import Catalog
from lockgate.core.pack.model import Verdict


class KeyStatus(Enum):
    NEW = auto()
    REPLAYED = auto()  # written before, exactly so: the step is skipped
    RESUMED = auto()  # some of its calls were written: the others are sent
    REPEATED = auto()  # written before, and `repeat` says that this is a new occurrence
    CONFLICT = auto()
    # Until the facts are read, `repeat` leaves two possibilities.
    REPEATED_OR_REPLAYED = auto()
    REPEATED_OR_CONFLICT = auto()


SKIPPED = (KeyStatus.REPLAYED, KeyStatus.CONFLICT)
UNDECIDED = (KeyStatus.REPEATED_OR_REPLAYED, KeyStatus.REPEATED_OR_CONFLICT)
_ONE_NEW = (KeyStatus.NEW,)
_FIRST_REVISION_TO_NAME_UNDOS = 3


def key_statuses(catalog: Catalog, case: Case) -> Sequence[KeyStatus]:
    if len(case.steps) == 1 and case.steps[0].prior.holder is None:
        return _ONE_NEW
    found: list[KeyStatus] = []
    seen: set[tuple[object, ...]] = set()
    for step in case.steps:
        repeatable = catalog.actions[step.action][1].repeat is not None
        holder = step.prior.holder
        twice = (step.action, step.key) in seen
        seen.add((step.action, step.key))
        if holder and holder.other_calls:
            found.append(KeyStatus.CONFLICT)
        elif holder and holder.rerun == "partial":
            found.append(KeyStatus.RESUMED if holder.status == "partial" else KeyStatus.REPLAYED)
        elif twice or (holder and holder.status == "executed" and not holder.same):
            found.append(KeyStatus.REPEATED_OR_CONFLICT if repeatable else KeyStatus.CONFLICT)
        elif holder is None:
            found.append(KeyStatus.NEW)
        elif holder.status == "executed":
            found.append(KeyStatus.REPEATED_OR_REPLAYED if repeatable else KeyStatus.REPLAYED)
        else:
            found.append(KeyStatus.RESUMED if holder.status == "partial" and holder.same else KeyStatus.CONFLICT)
    return found


def conflicts(case: Case, found: Sequence[KeyStatus]) -> tuple[Reason, ...]:
    """Returns the refusals of a case with a conflict. Of a step that has another undo, that is told in its place."""
    reasons = {n: conflict(n, step) for n, step in enumerate(case.steps) if found[n] is KeyStatus.CONFLICT}
    if case.revision >= _FIRST_REVISION_TO_NAME_UNDOS:
        reasons |= {reason.step: reason for reason in case.refusals if reason.code == "already_undone"}
    return tuple(reasons[step] for step in sorted(reasons))


def conflict(index: int, step: Step) -> Reason:
    holder = step.prior.holder
    if holder is None:
        message = "An earlier step of this plan has the same business key. Propose it once."
    elif holder.other_calls:
        message = (
            f"Your proposal {holder.proposal} wrote part of this, and the pack has changed those calls since. "
            "It cannot be finished under this version: a person must finish it in the system, or roll the pack back."
        )
    elif holder.proposal is None:
        message = "Another caller has already used this business key, so it cannot be used again."
    else:
        message = f"Your proposal {holder.proposal} has the same business key, and is {holder.status}."
        if holder.differing:
            message += f" It differs in: {', '.join(holder.differing)}."
        elif holder.same:
            message += " Wait for it to end, then propose again."
    if holder and holder.archived:
        message += f" The earlier proposal is archived in {holder.archived}."
    return Reason("key_conflict", Verdict.REJECT, message, index, fields=holder.differing if holder else ())
