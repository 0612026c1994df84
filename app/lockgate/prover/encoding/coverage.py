"""Lists every part of a pack that the prover has been taught. A pack that uses any other is never proved or compared.

Whoever adds a field to the pack model, a node, a kind, a source or a function has to decide what it means for a proof
and for `engines/structural_equality.py`, and then name it here. Until then a test fails, and a pack that uses it is
undecided.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from decimal import Decimal
from typing import Any

from lockgate.core.language.tree import Binary, Call, Unary
from lockgate.core.language.types import Type
from lockgate.core.pack.model import Pack

_FIELDS = {
    "Pack": "name digest timezone settings setting_values sources actions systems description promises events "
    "kept_definitions",
    "Setting": "type value place",
    "SourceLocation": "file line column",
    "Entity": "name args record declared read description readable_when transitions invariants reveal",
    "Invariant": "name never message place",
    "Search": "name args record read max_items description readable_when reveal",
    "Reveal": "to fields",
    "Table": "name args record rows file description",
    "History": "name args record per window statuses max_items definition",
    "Document": "name args record spec description max_items",
    "Total": "name type sum per window definition",
    "Query": "system request record items match missing paging total result filter found",
    "RequestTemplate": "method path query headers body pin spellings",
    "ReplyShape": "status where",
    "Paging": "style param next more size_param size start sent_in template",
    "Action": "name description params facts key write place rules totals histories tags repeat effects may_change "
    "locks measures review_after_rejects verified former_keys summary delay undo",
    "Undo": "action params results roles",
    "FormerKey": "key params",
    "Fact": "name value type optional",
    "Effect": "fact entity path value",
    "Measure": "value unit",
    "Repeat": "when review",
    "WriteCall": "system request result find resend find_effects idempotency",
    "Rule": "name code when then message place each review conceal shadow description fields names advice",
    "Each": "variable source",
    "Review": "role quorum expires agents show exclude escalate hold delay",
    "Escalation": "to after after_declines quorum",
    "StatePromise": "name entity start never place description",
    "StepPromise": "name never even_with_review place description totals reviews",
    "PromisedReview": "quorum roles agents exclude hold delay",
    "OutsideEvent": "name entity params when effects place description",
    "Type": "kind optional nullable min max places currency min_length max_length pattern narrowed_patterns format "
    "values parents items min_items max_items fields ignore_extra description personal source volatile keyed unrounded "
    "usual_places spelling aliases",
    "Expression": "source node run anchored",
    "Template": "source parts",
    "ResultField": "name",
    "Constant": "type value",
    "Name": "type name",
    "Field": "type record name",
    "Index": "type subject index",
    "Unary": "type op operand",
    "Binary": "type op left right",
    "Conditional": "type condition then otherwise",
    "ListOf": "type items",
    "RecordOf": "type names values",
    "Comprehension": "type element variable source condition flatten",
    "Call": "type function args",
    "Lookup": "type source args",
    "Walk": "type source start field limit",
}
_KINDS = "text int decimal bool date datetime enum list record map duration none"
_OPERATORS = "and,or,not,==,!=,<,<=,>,>=,in,not in,+,-,*,/"
_FUNCTIONS = (
    "abs all any at contains count date days decimal default digits distinct ends_with exists fold hours int is_a join "
    "len lower matches max min minor minutes month pairs replace round similarity slice starts_with sum text upper "
    "walk whole_days year add_months ceil day entries enumerate floor get map range sorted updated weekday zip "
    "zip_strictly"
)

FIELDS = {name: frozenset(members.split()) for name, members in _FIELDS.items()}
KINDS, OPERATORS, FUNCTIONS = frozenset(_KINDS.split()), frozenset(_OPERATORS.split(",")), frozenset(_FUNCTIONS.split())
# No decision reads these, and they are not looked into.
IGNORED = frozenset({("Pack", "tests"), ("Pack", "warnings"), ("Action", "title"), ("Action", "search")})
# These hold no part of the model. A document's rows may be anything, and two versions' specs are compared whole.
_PLAIN_VALUES = frozenset(
    {("Table", "rows"), ("Constant", "value"), ("Pack", "setting_values"), ("Setting", "value"), ("Document", "spec")}
    | {("Type", "spelling"), ("RequestTemplate", "spellings")}
)


def unmodelled(pack: Pack) -> list[str]:
    """Names what the pack uses that the prover has not been taught."""
    found: set[str] = set()
    seen: set[int] = set()
    pending: list[object] = [pack]
    while pending:
        part = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, Mapping):
            pending += part.values()
        elif isinstance(part, list | tuple | set | frozenset):
            pending += part
        elif is_dataclass(part):
            found.update(_unknown_in(part))
            own = type(part).__name__
            pending += [getattr(part, name) for name in FIELDS.get(own, ()) if (own, name) not in _PLAIN_VALUES]
    return sorted(found.union(_lowered_by_undos(pack)))


def _lowered_by_undos(pack: Pack) -> Iterator[str]:
    """Yields the totals that an undo could lower, which the prover does not follow.

    An undo is a proposal like any other, except that a negative share of a total counts as zero.
    """
    reversing = {action.undo.action for action in pack.actions.values() if action.undo}
    for action in (action for action in pack.actions.values() if action.name in reversing):
        for total in action.totals:
            least = total.sum.type.min if total.sum else 1
            if not isinstance(least, int | Decimal) or least < 0:
                yield f"an undo by {action.name}, whose share of {total.name} may be negative"


def _unknown_in(part: Any) -> Iterator[str]:
    own = type(part).__name__
    if own not in FIELDS:
        yield own
        return
    for member in fields(part):
        known = member.name in FIELDS[own] or (own, member.name) in IGNORED
        if not known and getattr(part, member.name) != _default(member):
            yield f"{own}.{member.name}"
    if isinstance(part, Type) and part.kind not in KINDS:
        yield f"the type {part.kind}"
    elif isinstance(part, Call) and part.function not in FUNCTIONS:
        yield f"{part.function}()"
    elif isinstance(part, Binary | Unary) and part.op not in OPERATORS:
        yield f"the operator {part.op}"


def _default(member: Field[Any]) -> object:
    return member.default if member.default_factory is MISSING else member.default_factory()
