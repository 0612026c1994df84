"""Bounds a loop's cost: with a budget, a cache of what does not change, and an index in place of a scan."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeAlias

from lockgate.core.language.runtime import Operation, hashable
from lockgate.core.language.tree import Binary, Env, Node, ReadPending, RuleError
from lockgate.core.language.types import Value
from lockgate.core.language.work_budget import current_budget

Run: TypeAlias = Callable[[Env], Value]

# An item costs a step for each node that it is put through. A function in a loop pays for its arguments' length too.
MAX_STEPS = 20_000_000
FAULTS = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError)
_STEPS_LEFT = "$steps"


def loop_environment(env: Env) -> Env:
    """Returns a copy of the environment for loops.

    Loops keep their variables, their memory and their budget in the environment, so they get their own.
    """
    return {**env, _STEPS_LEFT: MAX_STEPS}


def spend(env: Env, steps: int) -> None:
    env[_STEPS_LEFT] -= steps
    if env[_STEPS_LEFT] < 0:
        raise RuleError(f"it takes more than {MAX_STEPS:,} steps")
    if budget := current_budget.get():
        budget.spend(steps)


def once(run: Run) -> Run:
    """Remembers the value of a part of a loop that is the same for every item."""
    slot = f"${id(run)}"

    def remembered(env: Env) -> Value:
        if slot not in env:
            env[slot] = run(env)
        return env[slot]

    return remembered


def join_terms(condition: Node, variable: str, outer: frozenset[str]) -> tuple[Node, Node] | None:
    """Returns the sides of an equality that the condition needs: one reads only this loop's item, the other not."""
    match condition:
        case Binary(op="and", left=left, right=right):
            return join_terms(left, variable, outer) or join_terms(right, variable, outer)
        case Binary(op="==", left=left, right=right):
            for key, probe in ((left, right), (right, left)):
                if variable in key.free and outer.isdisjoint(key.free) and variable not in probe.free:
                    return key, probe
    return None


def candidates(source: Run, variable: str, key: Run, probe: Run) -> Run:
    """Returns the items of an inner loop whose key equals the probe, or all of them where either cannot be computed."""

    def group(env: Env) -> dict[Hashable, list[Value]] | None:
        groups: dict[Hashable, list[Value]] = {}
        for item in source(env):
            env[variable] = item
            try:
                groups.setdefault(hashable(key(env)), []).append(item)
            except (RuleError, *FAULTS):
                return None
        return groups

    grouped = once(group)

    def run(env: Env) -> Value:
        groups = grouped(env)
        try:
            return source(env) if groups is None else groups.get(hashable(probe(env)), ())
        except (RuleError, *FAULTS):
            return source(env)

    return run


def collect_pending_reads(compute: Operation, items: Iterable[Value]) -> Iterator[Value]:
    """Yields each item's result.

    After a `ReadPending` the rest are still tried, so that their reads are asked for with it.
    """
    blocked = None
    for item in items:
        try:
            value = compute(item)
        except ReadPending as block:
            blocked = blocked or block
        except (RuleError, ArithmeticError):
            if blocked is None:
                raise
            break
        else:
            if blocked is None:
                yield value
    if blocked is not None:
        raise blocked
