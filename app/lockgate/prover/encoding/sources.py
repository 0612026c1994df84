"""Encodes what systems and the ledger may answer: whatever fits its declaration, or a plan's earlier steps left."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import z3

from lockgate.core.decision import totals
from lockgate.core.language.compiler import CALLER, EVIDENCE
from lockgate.core.language.subtyping import most_places
from lockgate.core.language.tree import Binary, Expression, Name
from lockgate.core.language.types import NUMBERS, TEXT, TEXTS, Kind, Type
from lockgate.core.pack.model import Document, Effect, Entity, History, Pack, Search, Source, Table, Total
from lockgate.prover.encoding import calendars, pack_queries, tables
from lockgate.prover.encoding.bounds import Bound, as_declared, bounds, within
from lockgate.prover.encoding.context import EncodingContext, Priority, Purpose, Slot
from lockgate.prover.encoding.encoder import Encoder, Names, holds
from lockgate.prover.encoding.outcomes import Evaluated
from lockgate.prover.encoding.steps import Args, StepInputs
from lockgate.prover.encoding.symbols import (
    Items,
    Scalar,
    Struct,
    Symbol,
    Unsupported,
    at_scale,
    field_of,
    listed,
)
from lockgate.prover.encoding.terms import Term, and_, every, implies, ite, negate, or_

_OWN_FIELDS = {"action": TEXT, "status": TEXT, "agent": TEXT, "user": TEXT, "at": Type(Kind.DATETIME)}


@dataclass(frozen=True)
class KnownInvariants:
    """Holds the invariants that no plan can break. Until they have been worked out, none is assumed."""

    keeps: Callable[[str, Bound], Term] = lambda entity, bound: False  # every effect stays within this bound
    only_rises: Callable[[str], Term] = lambda total: False  # no step adds a negative amount


@dataclass(frozen=True, eq=False)
class Answered:
    """One read and its unknown answer, kept so that an example can be played back."""

    source: Entity | Search | History | Document | Total
    args: Args
    found: Term
    value: Symbol
    declared: Type
    epoch: Term


def moment_names(context: EncodingContext, pack: Pack, now: Term) -> dict[str, Symbol]:
    today = calendars.local_day(pack.timezone, now, spelt_out=context.for_examples)
    return {"settings": context.constant(pack.setting_values), "now": Scalar(now), "today": Scalar(today)}


def any_moment(context: EncodingContext, label: str) -> Term:
    now = z3.Int(label)
    context.lemmas.append(and_(now >= calendars.EARLIEST_NOW, now < calendars.LAST_DAY * calendars.DAY))
    return now


def any_caller(context: EncodingContext, pack: Pack, label: str, wanted: Iterable[str]) -> dict[str, Symbol]:
    """Returns `caller` and `evidence`. Unless an expression names them, an example has the plainest."""
    plain_caller = {"name": "agent", "roles": ["agent"], "user": None, "user_verified": False}
    plain = {"caller": context.constant(plain_caller), "evidence": listed([])}
    names = dict(plain)
    for name, declared in (("caller", CALLER), ("evidence", EVIDENCE)):
        if name in wanted or not context.for_examples:
            longer = set(context.longer)
            names[name] = context.fresh(declared, Slot(f"{name} {label}", shown=True))
            context.lemmas.append(within(Encoder(context, pack.timezone, {}), names[name], declared))
            if name not in wanted:
                context.longer = longer
    verified = field_of(names["caller"], "user_verified")
    unverified = context.lists.same(verified, context.constant(False))
    context.lemmas.append(implies(field_of(names["caller"], "user").absent, unverified))
    if "caller" in wanted and context.for_examples:
        for part in ("roles", "name", "user_verified"):
            usual = context.lists.same(field_of(names["caller"], part), field_of(plain["caller"], part))
            context.prefer(Priority.CREDIBLE, usual)
    return names


def as_left(entity: Entity, effects: Iterable[Effect]) -> Type:
    """Returns the shape of a record after these effects: lists and amounts may have outgrown their declarations."""
    record = entity.record
    for effect in effects:
        record = _loosened_at(record, effect.path, effect.value.type)
    return record


def _loosened_at(declared: Type, path: tuple[str, ...], given: Type) -> Type:
    field = declared.fields[path[0]]
    if path[1:]:
        field = _loosened_at(field, path[1:], given)
    elif field.kind is not Kind.DECIMAL or most_places(field) is None:  # else the effect is held to its places
        field = _loosened(field, given)
    return replace(declared, fields={**declared.fields, path[0]: field})


def _loosened(declared: Type, given: Type) -> Type:
    if given.kind is Kind.NONE:
        return declared
    if declared.kind is Kind.DECIMAL:
        has, allowed = most_places(given), most_places(declared)
        exact = has is not None and allowed is not None and has <= allowed
        return declared if exact else replace(declared, places=None, currency=None)
    if declared.items:
        return replace(declared, items=_loosened(declared.items, given.item), max_items=None)
    return replace(declared, fields={n: _loosened(part, given.fields[n]) for n, part in declared.fields.items()})


def rows_type(source: Search | History | Document) -> Type:
    return Type(Kind.LIST, items=source.record, max_items=source.max_items)


def id_symbols(source: Source, args: Args) -> list[Symbol]:
    """Returns one term for each value of an argument, whatever the places that it was computed with."""
    kinds = (declared.kind for declared in source.args.values())
    return [_canonical(arg, kind) for arg, kind in zip(args, kinds, strict=True)]


def _canonical(value: Symbol, kind: Kind) -> Symbol:
    return Scalar(at_scale(value, None), None, value.absent) if kind is Kind.DECIMAL else value


def with_id(entity: Entity, record: Symbol, args: Args) -> Symbol:
    given = {name: arg for name, arg in zip(entity.args, args, strict=True) if name not in entity.declared}
    return Struct({**record.fields, **given})


def reply_bounds(encoder: Encoder, entity: Entity, record: Symbol) -> dict[Bound, Term]:
    """Returns the limits that a reply is held to. An id that comes from the call is not checked."""
    found = bounds(encoder, record, entity.record)
    return {bound: term for bound, term in found.items() if bound.aspect == "kind" or bound.path[0] in entity.declared}


def total_type(pack: Pack, name: str) -> Type:
    """Returns a type for the sum of what any of the total's actions add."""
    totals = pack_queries.totals_named(pack, name)
    if len({total.type.kind for total in totals}) > 1:
        raise Unsupported(f"the total {name} adds whole numbers to decimals")
    places = [most_places(total.sum.type) if total.sum else 0 for total in totals]
    unknown = None in places or (totals[0].type.kind is Kind.DECIMAL and understates_places(pack))
    return Type(totals[0].type.kind, places=None if unknown else max(filter(None, places), default=0))


@lru_cache(maxsize=16)
def understates_places(pack: Pack) -> bool:
    """Returns whether an amount in a fixed currency is added to one whose currency data chooses.

    The sum's type has the places of the first, though its value may have more.
    """
    types = (node.type for node in pack_queries.nodes(pack_queries.in_pack(pack)) if isinstance(node, Binary))
    return any(one.kind is Kind.DECIMAL and one.places is None and most_places(one) is not None for one in types)


def outgrows_places(entity: Entity, effects: Iterable[Effect]) -> bool:
    """Returns whether the effects can leave an amount with more places than its type says."""
    pairs = zip(pack_queries.parts("", entity.record), pack_queries.parts("", as_left(entity, effects)), strict=True)
    return any(most_places(declared) != most_places(left) for (_, declared), (_, left) in pairs)


class SharedSources(Protocol):
    """Lets two versions of a pack read the same replies."""

    def shape(self, source: Source | Total, *, as_planned: bool = False) -> Type:
        """Returns a type for the replies of both. `as_planned` includes what a plan's earlier steps may leave."""

    def name(self, source: Source) -> str:
        """Returns a name that the two share if they read the same."""


class Sources:
    """Answers reads with unknowns.

    Between two `epoch`s every record and search may change. `shared` is for a comparison.
    """

    def __init__(
        self,
        context: EncodingContext,
        pack: Pack,
        names: Names,
        known: KnownInvariants,
        epoch: Term = 0,
        shared: SharedSources | None = None,
    ) -> None:
        self.answered: list[Answered] = []
        self._context, self._pack, self._known, self._epoch, self._shared = context, pack, known, epoch, shared
        self._encoder = Encoder(context, pack.timezone, names)

    @property
    def inputs(self) -> StepInputs:
        return StepInputs(self._encoder.names, self.read, self.earlier)

    def read(self, source: Source, args: Args) -> Evaluated:
        if isinstance(source, Table):
            return tables.look_up(self._encoder, source, args, id_symbols(source, args))
        if isinstance(source, Entity):
            return self._entity(source, args)
        if isinstance(source, Search | History | Document):
            return self._rows(source, args)
        raise Unsupported(f"{source.name} is a kind of source that is not modelled")

    def earlier(self, total: Total, per: Args, amount: Scalar) -> Scalar:
        context = self._context
        declared = self._shared.shape(total) if self._shared else total_type(self._pack, total.name)
        terms = [_canonical(value, part.type.kind) for value, part in zip(per, total.per, strict=True)]
        slot = replace(context.slot(str(totals.question(self._pack, total, ())), terms), shown=False)
        earlier: Scalar = context.fresh(declared, slot)
        rises = total.sum is None or self._known.only_rises(total.name)
        context.lists.suppose(implies(rises, earlier.term >= 0))
        context.prefer(Priority.SIMPLE, earlier.term == 0)
        if context.for_examples and earlier.scale:
            context.preferences += [(Priority.CREDIBLE, earlier.term % 10 ** max(earlier.scale - 2, 0) == 0)]
        self.answered.append(Answered(total, per, True, earlier, declared, 0))
        return earlier

    def may_be_seen(self, entity: Entity, record: Symbol) -> Term:
        """Returns what is true of a record that was read, and of one that an earlier step of the plan has changed."""
        found = reply_bounds(self._encoder, entity, record)
        changed = [effect.path for effect in pack_queries.effects_on(self._pack, entity.name, events=False)]
        at_risk = {b for b in found if b.aspect != "kind" and any(_moves(entity, path, b) for path in changed)}
        kept = [implies(b not in at_risk or self._known.keeps(entity.name, b), term) for b, term in found.items()]
        names = {**self._encoder.names, entity.name: record}
        about = Encoder(self._context, self._pack.timezone, names, followed=self._context.followed)
        checked = and_(*(negate(holds(about(invariant.never.node))) for invariant in entity.invariants if at_risk))
        return and_(*kept, or_(and_(*(term for bound, term in found.items() if bound in at_risk)), checked))

    def _slot(self, label: str, source: Source, args: Args, *, changes: bool) -> Slot:
        epoch = [Scalar(self._epoch)] if changes and self._context.for_examples else []
        by_name = dict(zip(source.args, id_symbols(source, args), strict=True))
        # A request takes its arguments by name, so two versions may declare them in different orders.
        in_order = self._shared is None or isinstance(source, History)
        return self._context.slot(
            label, [*epoch, *(by_name[name] for name in (by_name if in_order else sorted(by_name)))]
        )

    def _name(self, source: Source) -> str:
        return self._shared.name(source) if self._shared else source.name

    def _entity(self, entity: Entity, args: Args) -> Evaluated:
        context, slot = self._context, self._slot(f"record {self._name(entity)}", entity, args, changes=True)
        found = slot.unknown(" exists", z3.BoolSort())
        if context.purpose is Purpose.PROOF:
            shape = as_left(entity, pack_queries.effects_on(self._pack, entity.name, events=False))
            record = with_id(entity, context.fresh(shape, slot), args)
            context.lists.suppose(implies(found, self.may_be_seen(entity, record)))
            return Evaluated(record, missing=negate(found))
        shape = self._shared.shape(entity, as_planned=not context.for_examples) if self._shared else entity.record
        record = with_id(entity, context.fresh(shape, slot), args)
        self.answered.append(Answered(entity, args, found, record, shape, self._epoch))
        readable = and_(*reply_bounds(self._encoder, entity, record).values())
        if context.for_examples:
            ids = list(zip(entity.args.items(), args, strict=True))
            own = [context.lists.same(field_of(record, name), arg) for (name, _), arg in ids]
            context.lemmas.append(implies(found, and_(*own)))
            context.prefer(Priority.SIMPLE, and_(*(within(self._encoder, arg, declared) for (_, declared), arg in ids)))
        if self._shared is None:
            context.lists.suppose(implies(found, readable))
            return Evaluated(record, missing=negate(found))
        fitting = and_(*reply_bounds(self._encoder, replace(entity, record=shape), record).values())
        context.prefer(Priority.SIMPLE, and_(found, readable))
        own = as_declared(record, entity.record)
        if context.for_examples or not pack_queries.effects_on(self._pack, entity.name, events=False):
            context.lists.suppose(implies(found, fitting))
            return Evaluated(own, and_(found, negate(readable)), negate(found))
        # What an earlier step of the plan has left is not read again, and may be out of bounds.
        planned = slot.unknown(" is planned", z3.BoolSort())
        context.lists.suppose(implies(found, ite(planned, self.may_be_seen(entity, own), fitting)))
        return Evaluated(own, and_(found, negate(planned), negate(readable)), negate(found))

    def _rows(self, source: Search | History | Document, args: Args) -> Evaluated:
        context, declared = self._context, rows_type(source)
        shape = self._shared.shape(source) if self._shared else declared
        label = f"{type(source).__name__} {self._name(source)}"
        if isinstance(source, History):
            label = str(totals.question(self._pack, source, ()))
        if not (isinstance(source, Search) or context.for_examples):
            # A plan's own steps come on top of a history's `max_items`, and the deployment limits the cited files.
            shape, declared = replace(shape, max_items=None), replace(declared, max_items=None)
        if isinstance(source, History) and not context.for_examples:
            shape, declared = (self._as_recorded(source, rows) for rows in (shape, declared))
        slot = self._slot(label, source, args, changes=not isinstance(source, History))
        rows = context.fresh(shape, slot)
        # An empty list fits, so these can always be met.
        context.lists.suppose(within(self._encoder, rows, shape))
        for segment in context.lists.walk(rows):
            belongs = self._belongs(source, args, segment.value)
            context.lists.suppose(every(segment.bound, implies(segment.guard, belongs)))
        if context.for_examples:
            self._keep_rows(source, args, rows, shape)
        if self._shared is None:
            return Evaluated(rows)
        unreadable = negate(within(self._encoder, rows, declared))
        if isinstance(source, History) and not context.for_examples:
            unreadable = or_(unreadable, slot.unknown(" stored", z3.IntSort()) > source.max_items)
        return Evaluated(as_declared(rows, declared), unreadable)

    def _as_recorded(self, history: History, rows: Type) -> Type:
        """Widens each field that is a parameter of some of the history's actions, and the ledger's own in the rest."""
        fields = dict(rows.item.fields)
        for name, own in _OWN_FIELDS.items():
            types = [self._pack.actions[action].params.fields.get(name, own) for action in history.per]
            kinds = {declared.kind for declared in types}
            if len(kinds) > 1 and kinds <= TEXTS:
                fields[name] = Type(Kind.TEXT, optional=True)
            elif len(kinds) > 1 and not kinds <= NUMBERS:
                raise Unsupported(f"the rows of {history.name} hold values of different types under {name}")
        return replace(rows, items=replace(rows.item, fields=fields))

    def _keep_rows(self, source: Search | History | Document, args: Args, rows: Items, shape: Type) -> None:
        earlier = isinstance(source, History)
        self._context.prefer(Priority.SIMPLE if earlier else Priority.CREDIBLE, self._context.lists.length(rows) == 0)
        self.answered.append(Answered(source, args, True, rows, shape, 0 if earlier else self._epoch))

    def _belongs(self, source: Search | History | Document, args: Args, row: Symbol) -> Term:
        """Returns whether the row is one that the call asks for."""
        context, asked = self._context, dict(zip(source.args, args, strict=True))
        if isinstance(source, History):
            params = [self._pack.actions[action].params.fields for action in source.per]
            statuses = listed([context.constant(status) for status in sorted(source.statuses)])
            terms = [
                any("status" in own for own in params) or context.lists.contains(statuses, field_of(row, "status"))
            ]
            wanted = {
                name: value
                for place, (name, value) in enumerate(asked.items())
                if all(name in own for own in (*params, source.record.fields))
                # A row holds the parameter, which is what it is kept under only if `per` is nothing more.
                and all(_is_name(per[place], name) for per in source.per.values())
            }
        elif context.for_examples and isinstance(source, Search):
            terms, encoder = [], self._encoder.given(asked)
            wanted = {
                name: encoder(only.node).value
                for name, template in source.read.match.items()
                if name in source.record.fields
                and len(template.parts) == 1
                and isinstance(only := template.parts[0], Expression)
                and _alike(only.type, source.record.fields[name])
            }
        else:
            return True
        return and_(*terms, *(context.lists.same(field_of(row, name), value) for name, value in wanted.items()))


def _is_name(expression: Expression, name: str) -> bool:
    return isinstance(expression.node, Name) and expression.node.name == name


def _alike(one: Type, other: Type) -> bool:
    return one.kind is other.kind or {one.kind, other.kind} <= TEXTS


def _moves(entity: Entity, path: tuple[str, ...], bound: Bound) -> bool:
    """Returns whether an effect on the path can break the bound.

    One on a currency changes the places of other fields.
    """
    return pack_queries.overlap(path, bound.path) or (bound.aspect == "places" and path[0] in _currency_names(entity))


def _currency_names(entity: Entity) -> set[str]:
    return {name for _, part in pack_queries.parts("", entity.record) if part.currency for name in part.currency.names}
