"""Defines a loaded pack. Every reference is resolved and every expression is typed and compiled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

from lockgate.core.documents.model import DocumentSpec
from lockgate.core.language.spelling import Spelling
from lockgate.core.language.tree import Expression, Template
from lockgate.core.language.types import Json, Record, Type, Value
from lockgate.core.pack.source_location import SourceLocation as SourceLocation
from lockgate.core.pack.test_model import PackTest
from lockgate.core.verdict import Hold
from lockgate.core.verdict import Verdict as Verdict

# Nested dicts and lists whose leaves are a Template or a constant (bool, int, Decimal, None).
Body: TypeAlias = Json


@dataclass(frozen=True, eq=False)
class RequestTemplate:
    """An HTTP request, or the call of an MCP server's tool, whose name is `path` and whose arguments are `body`."""

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "TOOL"]
    path: Template
    query: Mapping[str, Template] = field(default_factory=dict)
    headers: Mapping[str, Template] = field(default_factory=dict)
    body: Body = None
    pin: str | None = None  # a tool only: the digest of its schemas
    spellings: Mapping[str, Spelling] = field(default_factory=dict)  # by the dotted name of a field


@dataclass(frozen=True)
class ReplyShape:
    """A reply with one of these statuses (any, if empty) for which the JMESPath `where` (if any) is true."""

    status: tuple[int, ...] = ()
    where: str | None = None


@dataclass(frozen=True)
class Paging:
    """How to ask for the next page. `param` names a query field, or a body field if the request has a body."""

    style: Literal["page", "offset", "cursor", "link"]
    param: str | None = None
    next: str | None = None  # JMESPath: the next cursor or link; absent on the last page
    more: str | None = None  # JMESPath: true while pages remain
    size_param: str | None = None
    size: int | None = None
    start: int | None = None
    sent_in: Literal["query", "body", "header"] | None = None  # `in`
    template: str | None = None  # the text that `param` gets, around {position}, {size} and its own {value}


@dataclass(frozen=True, eq=False)
class Query:
    """A call that only reads: an entity's or a search's `read`, or a write's `find`."""

    system: str
    request: RequestTemplate
    record: str | None = None  # JMESPath to an entity's record; the default is the whole reply
    items: str | None = None  # JMESPath to the rows; on an entity, exactly one row is the record
    match: Mapping[str, Template] = field(default_factory=dict)  # a row's declared field or JMESPath, to its value
    missing: tuple[ReplyShape, ...] = ()  # replies that mean "no such record" or "no rows"
    paging: Paging | None = None
    total: str | None = None  # JMESPath: how many rows there are in all
    result: Mapping[str, str] | None = None  # `find` only: like the write's `result`, which is the default
    filter: Mapping[str, Template] = field(default_factory=dict)  # `find` only: rows with other values are skipped
    found: tuple[int, ...] = ()  # `find` only: the statuses that show the write, whatever the body

    @property
    def needs_baseline(self) -> bool:
        """Whether this `find` may match someone else's write, and so counts only if it did not match before."""
        return bool(self.filter or self.found)


@dataclass(frozen=True, eq=False)
class Invariant:
    name: str
    never: Expression  # over the entity's name, `settings`, `now` and `today`
    message: Template
    place: SourceLocation


@dataclass(frozen=True, eq=False)
class Reveal:
    """The personal fields that a look-up shows to the agent of the verified user whose record it is."""

    to: Expression  # that user, over the same names as `readable_when`, but for `caller`
    fields: frozenset[str]


@dataclass(frozen=True, eq=False)
class Entity:
    name: str
    args: Mapping[str, Type]  # `id`
    record: Type  # `fields`, and the id's fields where `fields` does not repeat them
    declared: frozenset[str]  # the names under `fields`: these come from the reply, the others from the call
    read: Query
    description: str | None = None
    readable_when: Expression | None = None  # over the entity's name, `caller`, `settings`, `now` and `today`
    transitions: Mapping[str, Mapping[Value, frozenset[Value]]] = field(default_factory=dict)
    invariants: tuple[Invariant, ...] = ()
    reveal: Reveal | None = None


@dataclass(frozen=True, eq=False)
class Search:
    name: str
    args: Mapping[str, Type]
    record: Type
    read: Query
    max_items: int
    description: str | None = None
    readable_when: Expression | None = None  # as on an entity, for each row, with the search's arguments too
    reveal: Reveal | None = None


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    args: Mapping[str, Type]
    record: Type
    rows: Mapping[tuple[Value, ...], Record]
    file: str
    description: str | None = None


# A rolling span, or a calendar one in the pack's zone.
Window: TypeAlias = timedelta | Literal["day", "month", "forever"]


@dataclass(frozen=True, eq=False)
class History:
    """A list of the gateway's own earlier steps.

    A row is a step's parameters, and `action`, `status`, `at`, `agent` and `user` unless those are parameters.
    """

    name: str
    args: Mapping[str, Type]  # one for each `per`, named by its source text
    record: Type
    per: Mapping[str, tuple[Expression, ...]]  # by action
    window: Window
    statuses: frozenset[str]
    max_items: int
    definition: str  # `per` without its spacing. It names the buckets; `fingerprints` says what it computes


@dataclass(frozen=True, eq=False)
class Document:
    """Checks values against the cited documents. It takes one for each field, and gives a row for each file."""

    name: str
    args: Mapping[str, Type]
    record: Type
    spec: DocumentSpec
    description: str | None = None
    max_items: int = 40  # the files that a proposal may cite, and its photos taken together

    def takes(self, kind: str) -> bool:
        return not self.spec.kinds or kind.lower() in self.spec.kinds


Source: TypeAlias = Entity | Search | Table | History | Document


@dataclass(frozen=True, eq=False)
class Total:
    """One total, compiled for one of its actions."""

    name: str
    type: Type
    sum: Expression | None  # None counts
    per: tuple[Expression, ...]  # ends with the sum's currency, if it has one
    window: Window
    definition: str  # `sum` and `per` without their spacing, as in `History`


@dataclass(frozen=True)
class Escalation:
    to: str
    after: timedelta | None = None
    after_declines: int | None = None
    quorum: int | None = None  # the default is the review's own


@dataclass(frozen=True, eq=False)
class Review:
    role: str = "reviewer"
    quorum: int = 1
    expires: timedelta = timedelta(hours=72)
    agents: bool = False
    show: Mapping[str, Expression] = field(default_factory=dict)  # by label; a list is labelled by its source text
    exclude: tuple[Expression, ...] = ()  # each a principal's name or a list of them, and may be absent
    escalate: Escalation | None = None
    hold: Hold | None = None  # `then: confirm` or `then: delay`, which ask no role
    delay: timedelta | None = None


@dataclass(frozen=True, eq=False)
class Each:
    variable: str  # a name of the environment, as `when` and `message` see it
    source: Expression


@dataclass(frozen=True, eq=False)
class Rule:
    """One rule, compiled for one of its actions."""

    name: str
    code: str
    when: Expression
    then: Verdict
    message: Template
    place: SourceLocation
    each: Each | None = None
    review: Review | None = None  # set exactly when `then` is review
    conceal: bool = False
    shadow: bool = False
    description: str | None = None
    fields: tuple[str, ...] = ()  # the parameters that a reason names: `fields`, or those that `each` and `when` read
    names: frozenset[str] = frozenset()  # all that `each`, `when`, `message`, `show` and `exclude` read
    advice: str | None = None


@dataclass(frozen=True, eq=False)
class Fact:
    name: str
    value: Expression
    type: Type
    optional: bool = False  # a missing record makes it absent


@dataclass(frozen=True, eq=False)
class Effect:
    """A change of one field. `fact` is one record of `entity`, read by a fact that is just the entity's call."""

    fact: str
    entity: str
    path: tuple[str, ...]
    value: Expression


@dataclass(frozen=True, eq=False)
class Measure:
    value: Expression
    unit: Expression | None = None


@dataclass(frozen=True, eq=False)
class Repeat:
    when: Expression
    review: bool = True


@dataclass(frozen=True, eq=False)
class FormerKey:
    """A key of an earlier version, whose uses still count."""

    key: tuple[Expression, ...]
    params: Type  # a record of those parameters that had another type then


@dataclass(frozen=True, eq=False)
class WriteCall:
    system: str
    request: RequestTemplate  # over the action's names, and `key`
    result: Mapping[str, str] = field(default_factory=dict)  # names to JMESPaths
    find: Query | None = None
    resend: bool = False
    find_effects: bool = False  # `find: effects`, which takes the place of a query
    idempotency: bool = True  # whether it goes under the system's idempotency key, if that takes one


@dataclass(frozen=True, eq=False)
class Undo:
    """The action that reverses a written step."""

    action: str
    params: Mapping[str, Expression]  # over the step's parameters, `result` and `settings`
    results: frozenset[str]  # the fields of `result` that they read
    roles: frozenset[str]  # of the people who may start it


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    description: str
    params: Type
    facts: tuple[Fact, ...]  # each after the facts that it uses
    key: tuple[Expression, ...]
    write: tuple[WriteCall, ...]
    place: SourceLocation
    rules: tuple[Rule, ...] = ()
    totals: tuple[Total, ...] = ()  # those that it adds to, which are also those that its rules may read
    histories: tuple[History, ...] = ()  # those that it appears in
    tags: frozenset[str] = frozenset()
    repeat: Repeat | None = None
    effects: tuple[Effect, ...] = ()
    may_change: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a fact as in Effect, and a path in it
    locks: frozenset[str] = frozenset()
    measures: Mapping[str, Measure] = field(default_factory=dict)
    title: Template | None = None
    search: tuple[Expression, ...] = ()
    review_after_rejects: int | None = None
    verified: bool = True  # an enforced rule, invariant or transition covers it
    former_keys: tuple[FormerKey, ...] = ()
    summary: Template | None = None  # for its user, over the same names as a rule
    delay: timedelta | None = None
    undo: Undo | None = None

    @property
    def tool_name(self) -> str:
        return self.name.replace(".", "_")


@dataclass(frozen=True, eq=False)
class StatePromise:
    name: str
    entity: str
    start: Expression | None  # over the entity's name and `settings`
    never: Expression  # the same, and `start`
    place: SourceLocation
    description: str | None = None


@dataclass(frozen=True, eq=False)
class PromisedReview:
    """`needs_review`: the least that one fired rule must ask for, also once it has escalated.

    With `hold`, it is `needs_confirmation` or `needs_delay`.
    """

    quorum: int = 1
    roles: frozenset[str] = frozenset()  # any, if there are none
    agents: bool = False
    exclude: tuple[Expression, ...] = ()
    hold: Hold | None = None
    delay: timedelta | None = None


@dataclass(frozen=True, eq=False)
class StepPromise:
    name: str
    never: Mapping[str, Expression]  # by action, over the same names as a rule
    even_with_review: bool  # `never_executed`, or `needs_review`
    place: SourceLocation
    description: str | None = None
    # By action: sums of the steps that get through in the same way. No ledger keeps them.
    totals: Mapping[str, tuple[Total, ...]] = field(default_factory=dict)
    reviews: Mapping[str, PromisedReview] = field(default_factory=dict)  # by action: `never` unless it has this review


@dataclass(frozen=True, eq=False)
class OutsideEvent:
    """`events`: what happens to a record without the gateway. Its effects' `fact` is the entity's name."""

    name: str
    entity: str
    params: Type  # values that the world chooses; often none
    when: Expression | None
    effects: tuple[Effect, ...]
    place: SourceLocation
    description: str | None = None


@dataclass(frozen=True)
class Setting:
    type: Type
    value: Value
    place: SourceLocation


@dataclass(frozen=True, eq=False)
class Pack:
    name: str
    digest: str  # "sha256:…", of the files' names and bytes
    timezone: ZoneInfo
    settings: Mapping[str, Setting]
    setting_values: Record
    sources: Mapping[str, Source]
    actions: Mapping[str, Action]
    systems: frozenset[str]
    description: str | None = None
    promises: tuple[StatePromise | StepPromise, ...] = ()
    events: tuple[OutsideEvent, ...] = ()
    tests: tuple[PackTest, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    # Set on an active version: the earlier `definition` under which a reworded total or history goes on counting.
    kept_definitions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Diagnostic:
    place: SourceLocation
    message: str

    def __str__(self) -> str:
        return f"{self.place.file}:{self.place.line}:{self.place.column}  {self.message}"
