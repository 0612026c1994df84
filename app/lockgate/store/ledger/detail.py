"""Writes a proposal as the JSON that the column `detail` holds, and `parse` reads.

A field of a proposal, a step or a call that has its default is left out. Most have, and their names would be a quarter
of the text.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, fields
from itertools import compress
from operator import attrgetter, ne
from typing import Any

from lockgate.core.encoding import dumps
from lockgate.core.language.types import Json
from lockgate.store.ledger.call import Call
from lockgate.store.ledger.proposal import Proposal, Step

_ALWAYS_STORED = ("format", "status", "verdict")


def _without_defaults(record_type: type) -> Callable[[Any], dict[str, Json]]:
    """Returns a function that gives the fields of such a dataclass that differ from their defaults, in order."""
    defaults = {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(record_type)
    }
    names = tuple(defaults)
    compared = [MISSING if name in _ALWAYS_STORED else default for name, default in defaults.items()]
    values_of = attrgetter(*names)

    def differing(record: Any) -> dict[str, Json]:
        values = values_of(record)
        return dict(compress(zip(names, values, strict=True), map(ne, values, compared)))

    return differing


_proposal_fields = _without_defaults(Proposal)
_step_fields = _without_defaults(Step)
_call_fields = _without_defaults(Call)


def detail_of(proposal: Proposal) -> str:
    stored = _proposal_fields(proposal)
    stored["steps"] = [*map(_stored_step, proposal.steps)]
    return dumps(stored).decode()


def _stored_step(step: Step) -> dict[str, Json]:
    stored = _step_fields(step)
    if step.calls:
        stored["calls"] = [*map(_call_fields, step.calls)]
    return stored
