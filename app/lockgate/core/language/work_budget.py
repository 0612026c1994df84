"""Counts the steps of all the expressions of one decision. The count depends on the case and the pack alone."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property

from lockgate.core.language.tree import RuleError

DECISION_STEPS = 40_000_000
_STEPS_BETWEEN_REPORTS = 1000

# Set for the length of one decision. Outside one, only the limit of each expression applies.
current_budget: ContextVar[WorkBudget | None] = ContextVar("current_budget", default=None)
# It is told of the steps as they are taken, so that whoever runs a long decision can pause it or give it up.
progress_observer: ContextVar[Callable[[int], None] | None] = ContextVar("progress_observer", default=None)


class WorkBudget:
    """Counts one decision's steps against a limit.

    Once it is used up, every further loop is a fault. With no `limit`, it only reports progress.
    """

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._spent = 0
        self._reported = 0

    @cached_property
    def for_shadow_rules(self) -> WorkBudget:
        """A second budget, since a shadow rule must not change a verdict."""
        return WorkBudget(self._limit)

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._limit is not None and self._spent > self._limit:
            raise RuleError(f"the whole proposal takes more than {self._limit:,} steps. Split it into smaller ones")
        unreported = self._spent - self._reported
        if unreported >= _STEPS_BETWEEN_REPORTS:
            self._reported = self._spent
            if observer := progress_observer.get():
                observer(unreported)
