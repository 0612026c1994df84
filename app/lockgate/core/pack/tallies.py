"""Tells whether a total or a history counts the same in two versions of a pack."""

from __future__ import annotations

from lockgate.core.pack.fingerprints import Fingerprint, Fingerprints
from lockgate.core.pack.model import Action, History, Pack, Total


def counts_alike(name: str, old: Pack, new: Pack) -> bool:
    """Returns whether what this total or history has counted under `old` means the same under `new`."""
    before = _tallied(old, name)
    after = _tallied(new, name)
    if {kind for _, kind in before} != {kind for _, kind in after}:
        return False
    reworded = {tally.definition for tally in before.values()} != {tally.definition for tally in after.values()}
    shared = before.keys() & after.keys()
    for use in shared:
        was, old_unit = _counting(old, use[0], before[use], with_sum=reworded)
        now, new_unit = _counting(new, use[0], after[use], with_sum=reworded)
        if old_unit != new_unit or not was.agrees_with(now):
            return False
    return not reworded or {kind for _, kind in shared} == {kind for _, kind in before}


def tallies(pack: Pack) -> dict[str, History | Total]:
    """Returns each total and history by name. Of a total, it is the one of any of its actions."""
    return {tally.name: tally for action in pack.actions.values() for tally in _counted_in(action)}


def _tallied(pack: Pack, name: str) -> dict[tuple[str, type], History | Total]:
    """Returns the tallies of this name by action and by kind, since a total and a history may share a name."""
    return {(a.name, type(t)): t for a in pack.actions.values() for t in _counted_in(a) if t.name == name}


def _counted_in(action: Action) -> tuple[History | Total, ...]:
    return *action.totals, *action.histories


def _counting(
    pack: Pack, action: str, tally: History | Total, *, with_sum: bool
) -> tuple[Fingerprint, frozenset[str] | None]:
    fingerprints = Fingerprints(pack, pack.actions[action])
    if isinstance(tally, History):
        return fingerprints.of_each(tally.per[action]), None
    parts = (*tally.per, tally.sum) if with_sum and tally.sum else tally.per
    return fingerprints.of_each(parts), fingerprints.unit(tally)
