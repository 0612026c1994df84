"""What a running replica has seen of its database, and what it concludes when it connects again."""

from __future__ import annotations

import time
from dataclasses import replace

from lockgate.core.encoding import dumps
from lockgate.core.value_class import value_class
from lockgate.store.restore.marks import Cause, DatabaseState, copied_by

# Commits are made on a few connections at once, so the last one to be answered need not be the last one on disk.
_KEPT_COMMITS = 8
_VOUCHES_FOR = 300.0  # seconds after its last look at the old server


@value_class
class Witness:
    head: tuple[int, str] | None = None  # the newest event's id and hash
    commits: tuple[tuple[str, int], ...] = ()  # the last proposals that this replica stored, with their versions
    restores: tuple[str, ...] = ()
    synchronous: bool = False
    looked_at: float | None = None  # on the monotonic clock

    @property
    def question(self) -> str:
        """The argument of the database's `origin_state`."""
        return dumps({"head": self.head, "commits": self.commits}).decode()

    def after_commit(self, proposal_id: str, version: int) -> Witness:
        commits = (*self.commits[1 - _KEPT_COMMITS :], (proposal_id, version))
        return Witness(self.head, commits, self.restores, self.synchronous, self.looked_at)

    def after_look(self, state: DatabaseState) -> Witness:
        commits = () if self._missed_a_restore(state) else self.commits
        seen = replace(self, head=state.head, commits=commits, restores=state.restores)
        return replace(seen, synchronous=state.synchronous, looked_at=time.monotonic())

    def loss(self, state: DatabaseState) -> Cause | None:
        """Returns why the database may lack records, unless a halt for that is on record already."""
        cause = copied_by(state)
        if cause is None:
            return Cause.WENT_BACK if state.lacking and not self._missed_a_restore(state) else None
        return None if self._vouches(state, cause) else cause

    def _missed_a_restore(self, state: DatabaseState) -> bool:
        return any(restore not in self.restores for restore in state.restores)

    def _vouches(self, state: DatabaseState, cause: Cause) -> bool:
        """Whether the server's change is known to have lost nothing."""
        if self.looked_at is None or time.monotonic() - self.looked_at > _VOUCHES_FOR or state.lacking:
            return False
        # A crash just after the write-ahead log has switched files looks like a base backup.
        return cause is Cause.BASE_BACKUP or (cause is Cause.TIMELINE and self.synchronous)
