"""Works out what a new version would no longer find in the ledger, and what it goes on counting."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, exists, select, true

from lockgate.core.decision.totals import definition_name, stored_definition
from lockgate.core.lifecycle import Status
from lockgate.core.pack.fingerprints import Fingerprint, Fingerprints
from lockgate.core.pack.model import History, Pack, Total
from lockgate.core.pack.tallies import counts_alike
from lockgate.store.db.database import Connection
from lockgate.store.db.tables import archived_steps, archived_tallies, entries, events, steps
from lockgate.store.registry.history_reach import HistoryReach, aged_out, reaches


@dataclass(frozen=True, slots=True)
class Changes:
    """How one pack's new version differs from the active one, as far as the ledger is concerned."""

    pack: str
    lost_keys: Mapping[str, str]  # by action: what to tell the publisher, if it has been used
    lost_tallies: Collection[str]
    to_link: Collection[str]  # the actions whose earlier steps must be linked to their keys in the new version
    kept_definitions: Mapping[str, str]
    changed_histories: Collection[HistoryReach] = ()  # those that go on, with another window or other statuses


def changes(old: Pack | None, new: Pack, once_active: Iterable[Pack]) -> Changes:
    """Compares a pack's new version with the active one, as far as the ledger is concerned.

    `once_active` has the pack's earlier versions. It matters only if `drops_former_key`.
    """
    before = old.actions if old else {}
    to_link = [
        name
        for name, action in new.actions.items()
        if action.former_keys and (old is None or name not in before or _keys(old, name) != _keys(new, name))
    ]
    if old is None:
        return Changes(new.name, {}, (), to_link, {})
    earlier = list(once_active)
    lost_keys = {name: loss for name in before if (loss := _lost_key(old, new, name, earlier))}
    counted = _tallies(old)
    lost = sorted({name for _, name in counted if not counts_alike(name, old, new)})
    kept = {
        definition_name(tally): stored_definition(old, counted[kind, name])
        for (kind, name), tally in _tallies(new).items()
        if (kind, name) in counted
        and name not in lost
        and stored_definition(old, counted[kind, name]) != tally.definition
    }
    changed_histories = [reach for reach in reaches([new]) - reaches([old]) if reach.name not in lost]
    return Changes(new.name, lost_keys, lost, to_link, kept, changed_histories)


def drops_former_key(old: Pack, new: Pack) -> bool:
    return any(_dropped(old, new, name) for name in old.actions if name in new.actions)


async def losses(connection: Connection, found: Changes, after_event: int | None = None) -> list[str]:
    """Names what would be forgotten. With `after_event`, only proposals that have changed since are looked at."""
    told = []
    for action, loss in found.lost_keys.items():
        binding = steps.c.holds | (steps.c.status == str(Status.DECLINED))
        used: ColumnElement[bool] = exists().where(
            steps.c.action == action, binding, changed_since(steps.c.proposal, after_event)
        )
        binding = archived_steps.c.holds | (archived_steps.c.status == str(Status.DECLINED))
        if after_event is None:
            used |= exists().where(archived_steps.c.action == action, binding)
        if await connection.scalar(select(used)):
            told.append(loss)
    for name in found.lost_tallies:
        used = exists().where(entries.c.tally == f"{found.pack}.{name}", changed_since(entries.c.proposal, after_event))
        used |= exists().where(archived_tallies.c.tally == f"{found.pack}.{name}")
        if await connection.scalar(select(used)):
            told.append(f'what "{name}" has counted so far')
    if after_event is None:
        told += await aged_out(connection, found.changed_histories)
    return told


def changed_since(proposal: ColumnElement[str], event: int | None) -> ColumnElement[bool]:
    if event is None:
        return true()
    later: Select[tuple[str]] = select(events.c.proposal).where(events.c.id > event)
    return proposal.in_(later)


def _lost_key(old: Pack, new: Pack, action: str, once_active: list[Pack]) -> str | None:
    loss = f'the business keys of "{action}", so an earlier write could be made again'
    if action not in new.actions:
        return loss
    if _keys(old, action)[0] not in _keys(new, action):
        return f'{loss} (list the active version\'s key under "former_keys" to keep them)'
    # A former key that no version of this deployment ever had as its own has nothing under it.
    dropped = _dropped(old, new, action)
    if dropped and any(action in pack.actions and _keys(pack, action)[0] in dropped for pack in once_active):
        return f'{loss} (they were made under one of its "former_keys", which this version drops)'
    return None


def _dropped(old: Pack, new: Pack, action: str) -> set[Fingerprint]:
    return set(_keys(old, action)[1:]) - set(_keys(new, action))


def _keys(pack: Pack, name: str) -> list[Fingerprint]:
    """Returns the fingerprints of the action's key, and then of its former ones."""
    action = pack.actions[name]
    fingerprints = Fingerprints(pack)
    return [fingerprints.of_each(key) for key in (action.key, *(former.key for former in action.former_keys))]


def _tallies(pack: Pack) -> dict[tuple[type, str], History | Total]:
    """Returns the pack's totals and histories by type and name, since a total and a history may share a name."""
    return {(type(tally), tally.name): tally for tally in _counted(pack)}


def _counted(pack: Pack) -> Iterator[History | Total]:
    for action in pack.actions.values():
        yield from action.totals
        yield from action.histories
