"""Says which proposals must not be erased or archived for their age, since a later decision may read them."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from lockgate.core.decision.catalog import Catalog
from lockgate.core.lifecycle import Status
from lockgate.pipeline.admission.reruns import sets_a_field_twice
from lockgate.store.db.database import Connection
from lockgate.store.db.tables import proposals
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.registry.history_reach import note_aged, read_by_a_history
from lockgate.usecases.operations.erasure import FINISHED, Redaction


class Sparing:
    """What the active packs still need. A proposal may go if it meets `unneeded`, and `spares` is false."""

    def __init__(self, catalog: Catalog, now: datetime) -> None:
        self._catalog = catalog
        partial = proposals.c.status == str(Status.PARTIAL)
        self.unneeded = FINISHED & ~partial & ~read_by_a_history(catalog.packs.values(), now)
        self._aged: dict[tuple[str, str], datetime] = {}

    def spares(self, proposal: Proposal) -> bool:
        """Returns whether the proposal must be kept although it meets `unneeded`.

        That is a plan, such as pause and resume, whose rerun is told by its parameters and effects.
        """
        actions = self._catalog.actions
        repeats = any(step.action in actions and actions[step.action][1].repeat for step in proposal.steps)
        return proposal.status is Status.EXECUTED and repeats and sets_a_field_twice(proposal)

    def note(self, redactions: Iterable[Redaction]) -> None:
        """Notes the rows of histories that lose a value, for `store_notes`."""
        for redaction in redactions:
            for step, left in zip(redaction.whole.steps, redaction.left.steps, strict=True):
                histories = [share.tally for share in step.shares if share.amount is None]
                if histories and any(step.params.get(name) != value for name, value in left.params.items()):
                    at = step.ended_at or redaction.whole.created_at
                    for name in ((tally, str(step.status)) for tally in histories):
                        self._aged[name] = max(at, self._aged.get(name, at))

    async def store_notes(self, connection: Connection) -> None:
        """Stores them in the transaction that erases. Raises `PacksChanged` if a new version may need the rows."""
        await note_aged(connection, self._aged, self._catalog.packs.values())
        self._aged.clear()
