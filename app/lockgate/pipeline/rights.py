"""Tells whether a proposal's author may have an action written, when it is decided and before each attempt."""

from __future__ import annotations

from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.undo import may_start
from lockgate.store.identity.principals import Principal
from lockgate.store.ledger.proposal import Proposal


def is_granted(catalog: Catalog, principal: Principal, proposal: Proposal, action: str) -> bool:
    """Whether the principal may propose the action.

    An agent needs a grant. A person can only undo, with a role that the pack names for each undone step.
    """
    if principal.is_agent:
        return principal.granted(action)
    undone = proposal.undoes_steps
    return bool(undone) and all(may_start(catalog, step.action, principal.roles) for step in undone)


def undoable_by(catalog: Catalog, principal: Principal) -> frozenset[str]:
    """Returns the actions whose written steps this person may undo, and so may read. An agent has none."""
    roles = () if principal.is_agent else principal.roles
    return frozenset(action for action in catalog.actions if may_start(catalog, action, roles))
