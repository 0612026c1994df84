"""Compares two versions without the solver: which actions are built alike, and what changes that no verdict shows.

Names, order and wording do not count. `encoding/coverage.py` keeps a pack with any part that is not listed there from
being compared at all, so each field that it lists is either compared here or is named below as one that changes no
behaviour: `description`, `place`, `code`, `fields`, `personal`, `tags`, `file` and a message's words.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from lockgate.core.decision import totals
from lockgate.core.language.substitution import substituted
from lockgate.core.language.tree import Comprehension, Expression, Lookup, Name, Node, Walk
from lockgate.core.language.types import Kind, Type
from lockgate.core.pack.fingerprints import Fingerprints
from lockgate.core.pack.model import (
    Action,
    Document,
    Entity,
    Fact,
    History,
    OutsideEvent,
    Pack,
    Rule,
    Search,
    Source,
    StatePromise,
    StepPromise,
    Table,
    Total,
    Verdict,
)
from lockgate.core.pack.tallies import tallies
from lockgate.prover.counterexamples.sentences import spelt
from lockgate.prover.encoding import pack_queries
from lockgate.prover.engines.shared_sources import PairedSources, shared_parts, spelling_of


class Structure:
    """One action of one version, as values that are equal if it is built alike in another."""

    def __init__(self, pack: Pack, action: Action) -> None:
        self._pack, self._action = pack, action
        self._prints, self._alone = Fingerprints(pack, action, whole_reads=True), Fingerprints(pack)
        self._facts = {fact.name: fact for fact in action.facts}
        reads = [self._alone.of_declaration(s.read) for s in pack.sources.values() if isinstance(s, Entity | Search)]
        # Two sources that are read alike are told apart by their names alone, which fingerprints leave out.
        self.has_twins = len(set(reads)) < len(reads)

    def decision(self) -> Hashable:
        """Returns all that one step's verdict and reviewers depend on."""
        action, declared = self._action, self._prints.of_declaration
        return (
            self._pack.timezone.key,
            declared(action.params),
            action.verified,
            action.delay,
            declared(pack_queries.in_summary(action)),
            frozenset(map(self._fact, action.facts)),
            frozenset(map(self._rule, pack_queries.enforced(action))),
            frozenset(self.counting(tally) for tally in pack_queries.counted_in(action)),
            frozenset(declared(measure) for measure in action.measures.values()),
            *self.consequences().values(),
        )

    def consequences(self) -> dict[str, Hashable]:
        """Returns what a step does beyond its verdict, by the words for it."""
        action, declared = self._action, self._prints.of_declaration
        effects = [(self._record(effect.fact), effect.path, declared(effect.value)) for effect in action.effects]
        paths = {effect.path for effect in action.effects}
        ordered = any(one != other and pack_queries.overlap(one, other) for one in paths for other in paths)
        free = frozenset((self._record(fact), path) for fact, path in action.may_change)
        return {
            "its business key": self._prints.of_each(action.key),
            "its former keys": frozenset(map(declared, action.former_keys)),
            "when it may be repeated": declared(action.repeat),
            "its effects": (tuple(effects) if ordered else frozenset(effects), free),
            "its write": declared(action.write),
            "its locks": frozenset(map(self._record, action.locks)),
            "review_after_rejects": action.review_after_rejects,
            "how it is undone": declared(action.undo),
        }

    def remarks(self) -> dict[str, Hashable]:
        """Returns what people see of a step, and the reviews that its rules name."""
        reviewed = [(rule, rule.review) for rule in pack_queries.enforced(self._action) if rule.review]
        return {
            "who is asked to review it": frozenset((review.role, review.quorum) for _, review in reviewed),
            "what its reviewers are shown": frozenset(
                self._in_rule(rule, shown) for rule, review in reviewed for shown in review.show.values()
            ),
            "what its user is shown": (
                self._prints.of_declaration(self._action.summary),
                frozenset(rule.message.source for rule, review in reviewed if review.hold),
            ),
            "the advice to its agent": frozenset(rule.advice for rule in self._action.rules) - {None},
            "what it conceals": frozenset(
                self._in_rule(rule, rule.when) for rule in self._action.rules if rule.conceal
            ),
            "which of its parameters are personal": frozenset(
                label for label, part in pack_queries.parts("", self._action.params) if part.personal
            ),
            "its title": self._prints.of_declaration(self._action.title),
            "its search terms": frozenset(map(self._prints.of, self._action.search)),
            "its measures": self._prints.of_declaration(self._action.measures),
        }

    def reading(self, declared: Type) -> Hashable:
        """Returns what a parameter's type makes of an agent's value, where the solver sees only the result."""
        drops_nulls = declared.kind is Kind.MAP and declared.value.nullable
        return spelling_of(declared), drops_nulls, declared.currency and self._prints.of(declared.currency)

    def counting(self, tally: History | Total) -> Hashable:
        """Returns what the step adds to a total or history, and where that is kept."""
        if isinstance(tally, History):
            return ledger_terms(self._pack, tally), self._prints.of_each(tally.per[self._action.name])
        parts = (*tally.per, tally.sum) if tally.sum else tally.per
        return ledger_terms(self._pack, tally), self._prints.of_each(parts), bool(tally.type.currency)

    def _fact(self, fact: Fact) -> Hashable:
        read = (node.source for node in pack_queries.nodes([fact.value]) if isinstance(node, Lookup | Walk))
        sources = tuple(self._source(self._pack.sources[name]) for name in read)
        return self._prints.of(fact.value), fact.optional, sources

    def _record(self, name: str) -> Hashable:
        """Returns which record a fact is, whichever of its fields are declared."""
        value = self._facts[name].value
        source = self._pack.sources[value.node.source] if isinstance(value.node, Lookup) else None
        if not (isinstance(value.node, Lookup) and isinstance(source, Entity | Search)):
            return self._prints.of(value)
        args = frozenset(zip(source.args, (self._of(arg) for arg in value.node.args), strict=True))
        return self._alone.of_declaration(source.read), args, self.has_twins and source.name

    def _source(self, source: Source) -> Hashable:
        """Returns what a fingerprint leaves out of a source: what it refuses. A table's rows are in the fingerprint."""
        declared = self._alone.of_declaration
        if isinstance(source, Table):
            return None
        if isinstance(source, History):
            return ledger_terms(self._pack, source), declared(source.record), source.max_items
        if isinstance(source, Document):
            return declared(replace(source, name=""))
        if isinstance(source, Search):
            return declared(replace(source, name="", readable_when=None, reveal=None))
        invariants = frozenset(
            (
                about(self._alone, source, one.never),
                frozenset(about(self._alone, source, part) for part in one.message.expressions),
            )
            for one in source.invariants
        )
        return declared(replace(source, name="", invariants=(), readable_when=None, reveal=None)), invariants

    def _rule(self, rule: Rule) -> Hashable:
        # Whatever it evaluates counts: a rule is skipped if any fact that it names is missing.
        shown = frozenset(self._in_rule(rule, part) for part in pack_queries.on_firing(rule))
        if (review := rule.review) is None:
            return self._in_rule(rule, rule.when), rule.then, shown, hides_a_reject(rule)
        excluded = frozenset(self._in_rule(rule, names) for names in review.exclude)
        terms = self._prints.of_declaration(replace(review, show={}, exclude=()))
        return self._in_rule(rule, rule.when), rule.then, shown, terms, excluded

    def _in_rule(self, rule: Rule, part: Expression) -> Hashable:
        if rule.each is None:
            return self._prints.of(part)
        return "each", self._of(Comprehension(part.type, part.node, rule.each.variable, rule.each.source.node, None))

    def _of(self, node: Node) -> Hashable:
        return _of_node(self._prints, node)


def _revealed(pack: Pack, source: Entity | Search) -> Hashable:
    if source.reveal is None:
        return None
    personal = frozenset(name for name in source.reveal.fields if source.record.fields[name].holds_personal)
    return about(Fingerprints(pack), source, source.reveal.to), personal


def hides_a_reject(rule: Rule) -> bool:
    """Returns whether an agent is told `degrade` when this rule fires, whatever else refuses the step."""
    return rule.conceal and not rule.shadow and rule.then is Verdict.DEGRADE


def about(prints: Fingerprints, source: Entity | Search, expression: Expression | None) -> Hashable:
    """Returns the fingerprint of an expression over a source's record, whatever the source is called."""
    return expression and _of_node(prints, substituted(expression.node, source.name, Name(source.record, "$record")))


def _of_node(prints: Fingerprints, node: Node) -> Hashable:
    return prints.of(Expression("", node, lambda _: None))


def ledger_terms(pack: Pack, tally: History | Total) -> Hashable:
    """Returns which of the ledger's entries it reads."""
    return totals.question(pack, tally, ()), Fingerprints(pack).window(tally)


class StructuralComparison:
    def __init__(self, old: Pack, new: Pack, sources: PairedSources) -> None:
        self._old, self._new, self._sources = old, new, sources
        shared = (name for name in old.actions if name in new.actions)
        self._actions = {n: (Structure(old, old.actions[n]), Structure(new, new.actions[n])) for n in shared}

    def decides_alike(self, action: str) -> bool:
        versions = self._actions.get(action, ())
        return len({one.decision() for one in versions}) == 1 and not any(one.has_twins for one in versions)

    def other_changes(self) -> Iterator[str]:
        """Yields the changes of behaviour that one step's verdict does not show."""
        for name, (old, new) in self._actions.items():
            yield from _differing(name, old.consequences(), new.consequences())
            if self._old.actions[name].params.aliases != self._new.actions[name].params.aliases:
                yield f"{name} changes in the aliases of its parameters."
            for path, one, other in shared_parts(self._old.actions[name].params, self._new.actions[name].params):
                if old.reading(one) != new.reading(other):
                    yield f"{name} changes in how it reads {path}."
                for field in _ignored_by_one(one, other):
                    yield f"{name} changes in whether it ignores {f'{path}.{field}' if path else field}."
        yield from self._changed_tallies()
        for old_source, new_source in self._sources.pairs:
            if isinstance(old_source, Entity | Search) and isinstance(new_source, Entity | Search):
                yield from self._changed_source(old_source, new_source)

    def _changed_tallies(self) -> Iterator[str]:
        later = tallies(self._new)
        for name, tally in tallies(self._old).items():
            if name in later and self._counted(name, 0) != self._counted(name, 1):
                noun = "total" if isinstance(tally, Total) else "history"
                yield f"The {noun} {name} changes in what it counts, in how it groups that, or in its window."

    def _counted(self, name: str, side: int) -> Hashable:
        pack = (self._old, self._new)[side]
        return frozenset(
            (action.name, Structure(pack, action).counting(tally))
            for action in pack.actions.values()
            for tally in pack_queries.counted_in(action)
            if tally.name == name
        )

    def _changed_source(self, old: Entity | Search, new: Entity | Search) -> Iterator[str]:
        before = about(Fingerprints(self._old), old, old.readable_when)
        if before != about(Fingerprints(self._new), new, new.readable_when):
            yield f"{new.name} changes in who may look it up."
        if _revealed(self._old, old) != _revealed(self._new, new):
            yield f"{new.name} changes in which personal fields a user's agent sees."
        for path, one, other in shared_parts(old.record, new.record):
            prefix = f"{new.name}.{path}." if path else f"{new.name}."
            for name in sorted(one.fields.keys() ^ other.fields.keys()):
                yield f"{prefix}{name} is {'now' if name in other.fields else 'no longer'} read."
            if one.volatile != other.volatile:
                yield f"{prefix[:-1]} is {'now' if other.volatile else 'no longer'} volatile."

    def notes(self) -> Iterator[str]:
        """Yields the changes that change no behaviour by themselves."""
        old, new = self._old, self._new
        for name, value in old.setting_values.items():
            if name in new.setting_values and new.setting_values[name] != value:
                yield f"The setting {name} changes from {spelt(value)} to {spelt(new.setting_values[name])}."
        for name, (before, after) in self._actions.items():
            yield from _differing(name, before.remarks(), after.remarks())
        yield from (f"{name} is new, and has counted nothing yet." for name in tallies(new) if name not in tallies(old))
        yield from self._source_notes()
        yield from _changed_parts("promise", old, old.promises, new, new.promises)
        yield from _changed_parts("event", old, old.events, new, new.events)

    def _source_notes(self) -> Iterator[str]:
        earlier = {new.name: old for old, new in self._sources.pairs}
        for name, source in self._new.sources.items():
            if name in earlier:
                for path, one, other in shared_parts(earlier[name].record, source.record):
                    if path and one.personal != other.personal and not isinstance(source, History):
                        yield f"{name}.{path} is {'now' if other.personal else 'no longer'} personal."
            elif isinstance(source, Entity | Search):
                yield f"{name} is new, and agents with a grant may look it up."


def _ignored_by_one(old: Type, new: Type) -> list[str]:
    """Returns the fields that one version reads, while the other drops them whatever they hold."""
    sides = ((old, new), (new, old))
    return sorted(name for own, other in sides if other.ignore_extra for name in own.fields.keys() - other.fields)


def _differing(action: str, before: dict[str, Hashable], after: dict[str, Hashable]) -> Iterator[str]:
    return (f"{action} changes in {what}." for what in before if before[what] != after[what])


def _changed_parts(
    noun: str,
    old: Pack,
    olds: Iterable[StatePromise | StepPromise | OutsideEvent],
    new: Pack,
    news: Iterable[StatePromise | StepPromise | OutsideEvent],
) -> Iterator[str]:
    later = {part.name: Fingerprints(new).of_declaration(part) for part in news}
    for part in olds:
        if later.get(part.name) != Fingerprints(old).of_declaration(part):
            yield f"The {noun} {part.name} is {'changed' if part.name in later else 'removed'}."
