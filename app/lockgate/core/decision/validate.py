"""Runs the stages that need nothing but the proposal: action, grant, parameters, and the values of the key."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from lockgate.core.case import CanonicalValues, Reason, Step, canonical_values
from lockgate.core.decision.catalog import Catalog
from lockgate.core.encoding import MAX_NESTING
from lockgate.core.language.compiler import closest
from lockgate.core.language.tree import Expression, RuleError
from lockgate.core.language.types import Json, Record
from lockgate.core.language.values import read_params
from lockgate.core.pack.model import Pack, Verdict

# The refusals that follow from the proposal and the pack alone. The others come from the deployment's state.
VALIDATION_CODES = frozenset({"unknown_action", "malformed_action_params", "rule_error"})
MAX_LIST_ITEMS = 1000
_QUOTED_LENGTH = 80


def validate(
    catalog: Catalog,
    proposed: Iterable[tuple[str, Json]],
    *,
    granted: Callable[[str], bool] = lambda action: True,
    max_items: int = MAX_LIST_ITEMS,
    max_nesting: int = MAX_NESTING,
) -> tuple[tuple[Step, ...], tuple[Reason, ...]]:
    """Returns the steps, with typed parameters where they passed, and the reasons why any did not."""
    steps: list[Step] = []
    refusals: list[Reason] = []
    for index, (name, raw) in enumerate(proposed):
        step, reasons = _validate_step(catalog, index, name, raw, granted, max_items, max_nesting)
        steps.append(step)
        refusals += reasons
    return tuple(steps), tuple(refusals)


def _validate_step(
    catalog: Catalog, index: int, name: str, raw: Json, granted: Callable[[str], bool], max_items: int, max_nesting: int
) -> tuple[Step, list[Reason]]:
    def refused(code: str, message: str, verdict: Verdict = Verdict.REJECT) -> tuple[Step, list[Reason]]:
        return Step(name, raw), [Reason(code, verdict, message, index)]

    if name not in catalog.actions:
        hint = closest(name, [known for known in catalog.actions if granted(known)])
        return refused("unknown_action", f'There is no action named "{name[:_QUOTED_LENGTH]}".{hint}')
    if not granted(name):
        return refused("not_permitted", f'This key has no grant for "{name}". An operator can add one.')
    pack, action = catalog.actions[name]
    env = {"settings": pack.setting_values}
    params, problems = read_params(action.params, raw, env, max_items=max_items, max_nesting=max_nesting)
    if problems:
        return Step(name, raw), [malformed(index, problem.message, problem.field) for problem in problems]
    try:
        return Step(name, params, key_values(pack, action.key, params)), []
    except RuleError as error:
        return refused("rule_error", f"The key could not be computed: {error}", Verdict.DEGRADE)


def key_values(pack: Pack, key: tuple[Expression, ...], params: Record) -> CanonicalValues:
    """Evaluates the parts of a key for these parameters. Raises `RuleError`."""
    env = {"settings": pack.setting_values, "now": _any_moment(pack.timezone), **params}
    return canonical_values([part.run(env) for part in key])


@cache
def _any_moment(zone: ZoneInfo) -> datetime:
    """Returns a stand-in for `now`. A key cannot name `now`, but `date` and the like take the pack's zone from it."""
    return datetime(2000, 1, 1, tzinfo=zone)


def malformed(index: int, message: str, *fields: str) -> Reason:
    named = tuple(field for field in fields if field)
    if named and named[0] not in message:
        message = f"{', '.join(named)}: {message}"
    return Reason("malformed_action_params", Verdict.REJECT, message, index, fields=named)
