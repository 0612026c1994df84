"""Computes the business keys that a step would have had under earlier versions, and combines their histories."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lockgate.core.case import CanonicalValues, KeyHistory
from lockgate.core.decision.totals import PENDING
from lockgate.core.decision.validate import key_values
from lockgate.core.language.tree import Expression, RuleError
from lockgate.core.language.types import Json, Kind, Record, Type
from lockgate.core.language.values import read_params
from lockgate.core.pack.model import Action, FormerKey, Pack

_ANY_LENGTH = 1 << 30


@dataclass(frozen=True, slots=True)
class FormerStep:
    """A step as an earlier version read it."""

    key: CanonicalValues
    params: Record


@dataclass(frozen=True, slots=True)
class KeyRecord:
    """What a ledger has under one key. The two marks sort by time."""

    history: KeyHistory
    held: str = ""
    declined: str = ""


@dataclass(frozen=True, slots=True)
class Combined:
    history: KeyHistory
    holder: int | None  # the record that the holder is from
    declining: tuple[int, ...]  # the records whose declines count


def former_step(pack: Pack, former: FormerKey, params: Record, raw: Json) -> FormerStep | None:
    """Returns the step as an earlier version had it.

    None if that version would have refused these parameters, and so has nothing on them.
    """
    retyped, problems = read_params(former.params, raw, {"settings": pack.setting_values, **params})
    if problems:
        return None
    try:
        return FormerStep(key_values(pack, former.key, params | retyped), params | retyped)
    except RuleError:
        return None


def former_steps(pack: Pack, action: Action, params: Record, raw: Json) -> list[FormerStep]:
    """Returns the step under each former key.

    `params` are typed as they are now, and `raw` is what they were read from.
    """
    return [step for former in action.former_keys if (step := former_step(pack, former, params, raw))]


def keys_of_stored(pack: Pack, action: Action, stored: Json) -> tuple[CanonicalValues, list[CanonicalValues]] | None:
    """Returns the key that an earlier step's parameters give now, and their former keys.

    They need not be valid any more.
    """
    env = {"settings": pack.setting_values}
    params, problems = read_params(action.params, stored, env, max_items=_ANY_LENGTH)
    if problems:
        params, problems = read_params(_keyed_params(action), stored, env, max_items=_ANY_LENGTH)
    if problems:
        return None
    try:
        key = key_values(pack, action.key, params)
    except RuleError:
        return None
    return key, [step.key for step in former_steps(pack, action, params, stored)]


@lru_cache(maxsize=64)
def _keyed_params(action: Action) -> Type:
    parts: list[Expression] = [*action.key, *(part for former in action.former_keys for part in former.key)]
    names = {name for part in parts for name in part.names}
    fields = {name: _unbounded(declared) for name, declared in action.params.fields.items() if name in names}
    return Type(Kind.RECORD, fields=fields, ignore_extra=True)


def _unbounded(declared: Type) -> Type:
    return Type(
        Kind.TEXT if declared.kind is Kind.ENUM else declared.kind,
        optional=declared.optional,
        nullable=declared.nullable,
        places=declared.places,
        max_length=_ANY_LENGTH,
        format=declared.format,
        items=declared.items and _unbounded(declared.items),
        fields={name: _unbounded(part) for name, part in declared.fields.items()},
        ignore_extra=True,
    )


def combined(records: Sequence[KeyRecord], *, repeatable: bool) -> Combined:
    """Returns the one history that a decision sees. The first record is that of the step's present key."""
    held = [index for index, record in enumerate(records) if record.history.holder]
    holder = max(held, key=lambda index: _precedence(records[index], repeatable), default=None)
    # Counts start again after each write, also one under another of the keys.
    since = "" if holder is None else records[holder].held
    declining = [n for n, r in enumerate(records) if r.history.declines and (n == holder or r.declined > since)]
    declining.sort(key=lambda index: records[index].declined)
    history = KeyHistory(
        holder=None if holder is None else records[holder].history.holder,
        rejects=sum(r.history.rejects for n, r in enumerate(records) if holder is None or n in (0, holder)),
        declines=sum(records[index].history.declines for index in declining),
    )
    if declining:
        history = replace(history, declined_needs=records[declining[-1]].history.declined_needs)
    return Combined(history, holder, tuple(declining))


def _precedence(record: KeyRecord, repeatable: bool) -> tuple[bool | str, ...]:
    """Ranks the holders of a step's keys.

    Several keys are held if an earlier version treated one operation as several. The choice must not repeat a write.
    """
    status, same = (holder.status, holder.same) if (holder := record.history.holder) else ("", False)
    if repeatable:
        return status in PENDING, status in PENDING and same, record.held
    return same and status != "partial", status != "partial", same, record.held
