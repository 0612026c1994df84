"""Holds what the rules of one step see: its parameters, facts and totals, and the changes that it would make."""

from __future__ import annotations

from dataclasses import dataclass, field

from lockgate.core.case import (
    Caller,
    Case,
    Read,
    Reason,
    Step,
)
from lockgate.core.decision.key_status import KeyStatus
from lockgate.core.decision.record_change import RecordChange
from lockgate.core.decision.totals import Entry
from lockgate.core.language.tree import Env, Expression, RuleError
from lockgate.core.language.types import Value
from lockgate.core.pack.model import (
    Action,
    Document,
    Entity,
    History,
    Pack,
    Search,
    Total,
    Verdict,
)
from lockgate.core.value_class import value_class


@value_class
class ReadRequest:
    """What is needed to answer a `Read`."""

    pack: Pack
    source: Entity | Search | History | Total | Document
    args: tuple[Value, ...]


@dataclass(slots=True)
class StepContext:
    """One step, as its rules see it."""

    index: int
    step: Step
    pack: Pack
    action: Action
    key_status: KeyStatus
    env: Env
    unavailable: set[str] = field(default_factory=set)  # facts and totals that have no value
    missing: set[str] = field(default_factory=set)  # the lost facts whose record does not exist
    reasons: list[Reason] = field(default_factory=list)
    reads: dict[str, list[tuple[Read, tuple[Value, ...]]]] = field(default_factory=dict)  # of systems, by fact
    changes: list[RecordChange] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    def fault(self, what: str, error: RuleError) -> None:
        message = f"{what} could not be evaluated: {error}"
        self.reasons.append(Reason("rule_error", Verdict.DEGRADE, message, self.index))

    def evaluate(self, what: str, expressions: tuple[Expression, ...]) -> tuple[Value, ...] | None:
        """Returns their values; or None, if one needs an unavailable fact or fails, which is a reason."""
        if self.unavailable and any(not self.unavailable.isdisjoint(expression.names) for expression in expressions):
            return None
        try:
            if len(expressions) == 1:
                return (expressions[0].run(self.env),)
            return tuple([expression.run(self.env) for expression in expressions])
        except RuleError as error:
            self.fault(what, error)
            return None

    def params_in(self, names: frozenset[str]) -> tuple[str, ...]:
        return tuple(name for name in self.action.params.fields if name in names)


class _CallerRecord(dict[str, object]):
    """Holds the fields of `WHOLE_CALLER`, and gives the others only to an expression that names them."""

    def __init__(self, caller: Caller) -> None:
        super().__init__(name=caller.name, roles=list(caller.roles), user=caller.user)
        self._by_name_only = {"user_verified": caller.user_verified}

    def __missing__(self, name: str) -> object:
        return self._by_name_only[name]


def environment(pack: Pack, case: Case) -> Env:
    """Returns the names that every expression of a pack may read."""
    now = case.now.astimezone(pack.timezone)
    return {
        "settings": pack.setting_values,
        "now": now,
        "today": now.date(),
        "caller": _CallerRecord(case.caller),
        "evidence": [{"kind": item.kind, "media_type": item.media_type} for item in case.evidence],
    }
