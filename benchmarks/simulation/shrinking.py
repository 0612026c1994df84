"""Makes a failing history small: drops and simplifies operations and parts of the pack while it still fails."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace

from benchmarks.simulation import operations as op
from benchmarks.simulation import packs
from benchmarks.simulation.operations import Operation, Records
from benchmarks.simulation.packs import MAIN, Pack

Path = tuple[str | int, ...]

_MOST_RUNS = 300

# A pack without one of these still tells the truth about the ERP.
_SECTIONS = ("promises", "events", "rules", "totals", "history", "actions")
_OF_AN_ACTION = ("repeat", "measures", "review_after_rejects", "tags")


@dataclass(frozen=True)
class History:
    pack: Pack
    records: Records
    operations: tuple[Operation, ...]


async def shrunk(history: History, fails: Callable[[History], Awaitable[bool]]) -> History:
    """Returns a smaller history that still fails. `fails` must be false of a history whose pack does not load."""
    position, runs, progress = 0, 0, False
    while runs < _MOST_RUNS:
        candidates = list(_smaller(history))
        if position >= len(candidates):
            if not progress:
                break
            position, progress = 0, False
            continue
        runs += 1
        if await fails(candidates[position]):
            history, progress = candidates[position], True
        else:
            position += 1
    return history


def _smaller(history: History) -> Iterator[History]:
    operations = history.operations
    for index in reversed(range(len(operations))):
        yield replace(history, operations=operations[:index] + operations[index + 1 :])
    for index, operation in enumerate(operations):
        for simpler in _simpler(operation):
            yield replace(history, operations=(*operations[:index], simpler, *operations[index + 1 :]))
    proposals = [one for operation in operations for one in getattr(operation, "proposals", [operation])]
    steps = [step for proposal in proposals if isinstance(proposal, op.Propose) for step in proposal.steps]
    # A retry is a retry only while it equals the first, so both must lose a step together.
    for step in {repr(step): step for step in steps}.values():
        fewer = tuple(_without_step(operation, step) for operation in operations)
        if fewer != operations:
            yield replace(history, operations=fewer)
    used = {("actions", step.action) for step in steps}
    for path in _removable(history.pack):
        if path not in used:
            yield replace(history, pack=_without(history.pack, path))


def _simpler(operation: Operation) -> Iterator[Operation]:
    match operation:
        case op.Race(proposals):
            yield from proposals
        case op.Compare(proposals) if len(proposals) > 1:
            yield from (op.Compare((proposal,)) for proposal in proposals)
        case op.Propose(steps) if len(steps) > 1:
            yield from (replace(operation, steps=steps[:n] + steps[n + 1 :]) for n in range(len(steps)))
        case op.Break(fault, skip, times) if times > 1:
            yield op.Break(fault, skip)
        case op.Wait() | op.Restore() if operation != type(operation)():
            yield type(operation)()


def _without_step(operation: Operation, step: op.Step) -> Operation:
    if isinstance(operation, op.Propose) and (steps := tuple(other for other in operation.steps if other != step)):
        return replace(operation, steps=steps)
    return operation


def _removable(pack: Pack) -> Iterator[Path]:
    for section in _SECTIONS:
        for name, part in pack[section].items():
            yield section, name
            if isinstance(part.get("for"), list) and len(part["for"]) > 1:
                yield from ((section, name, "for", index) for index in range(len(part["for"])))
    account = pack["entities"]["account_h0"]
    yield from (("entities", "account_h0", key) for key in ("transitions", "invariants") if key in account)
    for name, action in pack["actions"].items():
        yield from (("actions", name, key) for key in _OF_AN_ACTION if key in action)
        yield from (("actions", name, "facts", fact) for fact in action["facts"] if fact not in ("account", "rows"))
        for index, call in enumerate(action["write"]):
            if call["body"]["call"] != MAIN:
                yield "actions", name, "write", index
            if "find" in call:
                yield "actions", name, "write", index, "find"


def _without(pack: Pack, path: Path) -> Pack:
    smaller = parent = packs.copied(pack)
    for part in path[:-1]:
        parent = parent[part]
    del parent[path[-1]]
    if path[-1] == "find":
        del parent["resend"]
    return smaller
