"""Proves a promise about a record by finding statements that hold at the start and that no transition makes false.

There is one frame for the start, and one for each action or event that can change the record. A frame allows all that
can really happen, and perhaps more. Every frame gives a claim the same name and the same meaning, and lacks a claim
only where it is plainly true. A claim is assumed before a transition only while it is also owed after every one, so
what survives is an invariant, whoever guessed it: Spacer's answers go through the same check.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TypeAlias

import z3

from lockgate.core.decision.effects import type_at
from lockgate.core.decision.record_change import Path
from lockgate.core.language.types import Type
from lockgate.core.pack.model import Action, OutsideEvent, StatePromise
from lockgate.prover.encoding import pack_queries
from lockgate.prover.encoding.action_model import PackAnalysis, names_used
from lockgate.prover.encoding.budget import Budget
from lockgate.prover.encoding.context import EncodingContext, Slot
from lockgate.prover.encoding.encoder import holds
from lockgate.prover.encoding.formats import is_respelt
from lockgate.prover.encoding.slices import Slice
from lockgate.prover.encoding.sources import Sources, any_caller, any_moment, as_left, moment_names, reply_bounds
from lockgate.prover.encoding.symbols import Items, Scalar, Struct, Symbol, at_scale, with_field
from lockgate.prover.encoding.tallies import tallies_of
from lockgate.prover.encoding.terms import Term, and_, expression, implies, is_truth, negate, or_, rename, value_of
from lockgate.prover.encoding.transitions import State, TrackedRecord, Trigger, triggers_of
from lockgate.prover.engines.guesses import guesses
from lockgate.prover.engines.spacer import Clause, guess_invariant

Claims: TypeAlias = dict[Hashable, Term]
_PROMISE = "the promise"


@dataclass(frozen=True, eq=False)
class _Point:
    state: State
    tallies: Sequence[Scalar]


class _Frame:
    """Encodes one transition from any state or, with no trigger, the start."""

    def __init__(
        self, analysis: PackAnalysis, promise: StatePromise, trigger: Trigger | None, context: EncodingContext
    ) -> None:
        self.context = context
        self.trigger = trigger
        self._analysis = analysis
        self._tracked = tracked = TrackedRecord(context, analysis.pack, promise)
        self._tallies = tallies_of(tracked, analysis.known)
        self._changed, self._stale = _changed_paths(analysis, tracked)
        self.before, plausible = self._any_point()
        if trigger is None:
            self.after, possible = _Point(tracked.initial, [Scalar(0)] * len(self._tallies)), True
        else:
            self.after, possible = self._move(trigger)
        self.given = and_(tracked.starts, trigger is None or plausible, possible)
        self.solver = context.solver(self.given)
        self.assumed, self.owed = self._claims(self.before) if trigger else {}, self._claims(self.after)
        self._switches: dict[Hashable, tuple[Term, Term]] = {}

    def _any_point(self) -> tuple[_Point, Term]:
        tracked, context, entity = self._tracked, self.context, self._tracked.entity
        shape = as_left(entity, pack_queries.effects_on(self._analysis.pack, entity.name, events=True))

        def unknown_at(record: Symbol, paths: Sequence[Path], label: str) -> Symbol:
            other = context.fresh(shape, Slot(label)) if paths else record
            for path in paths:
                record = with_field(record, path, _own_field(other, path))
            return record

        record = unknown_at(tracked.start, self._changed, "before")
        state = State(record, unknown_at(record, self._stale, "view"), z3.Bool("planned"), any_moment(context, "clock"))
        tallies = [context.fresh(tally.type, Slot(f"tally {place}")) for place, tally in enumerate(self._tallies)]
        limits = reply_bounds(tracked.at(tracked.began), entity, record)
        kinds = (term for bound, term in limits.items() if bound.aspect == "kind")
        return _Point(state, tallies), and_(state.clock >= tracked.began, *kinds, *(t.term >= 0 for t in tallies))

    def _move(self, trigger: Trigger) -> tuple[_Point, Term]:
        context, tracked, pack, state = self.context, self._tracked, self._analysis.pack, self.before.state
        now = any_moment(context, "now")
        if not isinstance(trigger, Action):
            event = isinstance(trigger, OutsideEvent) and tracked.undergo(state, trigger, now, "event")
            transition = event or tracked.drift(state, now, "drift")
            return _Point(transition.after, self.before.tallies), and_(now >= state.clock, transition.possible)
        names = moment_names(context, pack, now) | any_caller(context, pack, "", names_used(pack, trigger))
        sources, same_plan = Sources(context, pack, names, self._analysis.known), z3.Bool("same plan")
        params = context.fresh(trigger.params, Slot("params"))
        transition = tracked.propose(state, trigger, params, sources.inputs, same_plan, "system")
        if (step := transition.step) is None:
            raise TypeError("a proposal has a step")
        continues = and_(same_plan, state.planned)
        in_plan = and_(now == state.clock, sources.may_be_seen(tracked.entity, state.view))
        counted = [
            tally.after(tracked, step, old) for tally, old in zip(self._tallies, self.before.tallies, strict=True)
        ]
        possible = and_(
            now >= state.clock, implies(continues, in_plan), step.executes, *(known for known, _ in counted)
        )
        return _Point(transition.after, [new for _, new in counted]), possible

    def _claims(self, point: _Point) -> Claims:
        """Returns guesses at what is always true.

        Every frame of a promise makes the same ones, under the same names.
        """
        state = point.state
        broken = self._tracked.broken(state)
        claims: Claims = {_PROMISE: negate(or_(broken.error, holds(broken)))}
        claims |= self._guesses(state.record, point)
        if self._stale:
            claims |= {("view", name): implies(state.planned, term) for name, term in self._guesses(state.view, point)}
        return claims

    def _guesses(self, record: Symbol, point: _Point) -> Iterator[tuple[Hashable, Term]]:
        return guesses(self._tracked, record, point.state.clock, self._changed, point.tallies)

    def unkept(self, names: Sequence[Hashable], work: float, hard: bool) -> list[Hashable]:
        """Returns some of the claims that may be false after the transition, if all were true before it."""
        assumed, owed = self._question(names)
        if self.solver.rules_out(assumed, or_(*(self._switch(name)[1] for name in owed)), work=work):
            return []
        model = self.solver.model
        suspects = [name for name in owed if value_of(model, self._switch(name)[1])] if model else []
        if suspects and not (hard and self.solver.guessed):
            return suspects
        work_each = work / max(len(suspects or owed), 1) * 2
        for group in (suspects, owed):
            if failed := [
                n for n in group if not self.solver.rules_out(assumed, self._switch(n)[1], work=work_each, hard=hard)
            ]:
                return failed
        return []

    def plainly_unkept(self, names: Sequence[Hashable]) -> list[Hashable]:
        """Returns the claims that a model shows to be broken. Unlike in `unkept`, an open question drops none."""
        assumed, owed = self._question(names)
        if self.solver.rules_out(assumed, or_(*(self._switch(name)[1] for name in owed))):
            return []
        model = self.solver.model
        return [name for name in owed if value_of(model, self._switch(name)[1])] if model else []

    def _question(self, names: Sequence[Hashable]) -> tuple[Term, list[Hashable]]:
        # A claim that a frame lacks is one that is plainly true there.
        owed = [name for name in names if self._may_change(name)]
        return and_(*(self._switch(name)[0] for name in names if name in self.assumed)), owed

    def _may_change(self, name: Hashable) -> bool:
        owed = self.owed.get(name, True)
        return owed is not True and not (name in self.assumed and expression(owed).eq(expression(self.assumed[name])))

    def _switch(self, name: Hashable) -> tuple[Term, Term]:
        if name not in self._switches:
            terms = self.assumed.get(name, True), negate(self.owed.get(name, True))
            self._switches[name] = self.solver.switch(terms[0]), self.solver.switch(terms[1])
        return self._switches[name]

    def features(self, point: _Point) -> list[Term]:
        """Returns the numbers and truths that describe a point, in the sorts and scales that any point has."""
        tracked, state, model = self._tracked, point.state, self.before
        terms = [state.planned, state.clock, *self._parts(tracked.start, tracked.start, tracked.entity.record)]
        for record, like, paths in (
            (state.record, model.state.record, self._changed),
            (state.view, model.state.view, self._stale),
        ):
            for path in paths:
                terms += self._parts(
                    _own_field(record, path), _own_field(like, path), type_at(tracked.entity.record, path)
                )
        terms += [at_scale(tally, like.scale) for tally, like in zip(point.tallies, model.tallies, strict=True)]
        return [expression(term) for term in terms]

    def _parts(self, value: Symbol, like: Symbol, declared: Type) -> Iterator[Term]:
        if declared.optional:
            yield value.absent
        if isinstance(like, Struct):
            for name, field in declared.fields.items():
                yield from self._parts(_own_field(value, (name,)), like.fields[name], field)
        elif isinstance(like, Items):
            yield self.context.lists.length(value)
        elif is_truth(like.term):
            yield is_truth(value.term) and value.term
        else:
            yield at_scale(value, like.scale)


class Induction:
    def __init__(
        self, analysis: PackAnalysis, promise: StatePromise, budget: Budget, slice_: Slice | None, width: int
    ) -> None:
        def frame(trigger: Trigger | None) -> _Frame:
            context = EncodingContext(analysis.texts, budget, width=width, slice_=slice_)
            return _Frame(analysis, promise, trigger, context)

        def approximation(whole: _Frame) -> _Frame:
            context = EncodingContext.under_approximation(analysis.texts, budget)
            return _Frame(analysis, promise, whole.trigger, context) if whole.context.longer else whole

        self._frames = [frame(trigger) for trigger in (None, *triggers_of(analysis.pack, promise))]
        # A slice has few long lists, and is as quick without.
        self._approximations = [] if slice_ else [approximation(whole) for whole in self._frames]
        self.in_the_way: Trigger | None = None  # what the promise was last not shown to survive
        self._names = list(dict.fromkeys(name for frame in self._frames for name in (*frame.owed, *frame.assumed)))
        self._kept: list[Hashable] = []
        self.longer = {limit for frame in self._frames for limit in frame.context.longer}

    def holds_at_start(self, budget: Budget) -> bool:
        self._frames[0].solver.budget = budget
        return not self._frames[0].unkept([_PROMISE], budget.left, False)

    def by_guessing(self, budget: Budget, *, hard: bool = False) -> bool:
        """Drops each guess that some transition can break, until the rest support each other."""
        if self._survivors(self._plausible([_PROMISE], budget), budget, hard):
            return True
        self._kept = self._survivors(self._plausible(self._names, budget), budget, hard)
        return _PROMISE in self._kept

    def by_spacer(self, budget: Budget) -> bool:
        start, *transitions = self._frames
        features = start.features(start.before)
        state = [z3.Const(f"$state{place}", term.sort()) for place, term in enumerate(features)]
        clauses = [Clause(None, and_(start.given, *start.context.lemmas), start.features(start.after))]
        for frame in transitions:
            known = and_(frame.given, *frame.context.lemmas, *(frame.assumed.get(name, True) for name in self._kept))
            before, after = frame.features(frame.before), frame.features(frame.after)
            clauses.append(Clause(before, and_(known, frame.assumed[_PROMISE]), after))
            clauses.append(Clause(before, and_(known, frame.assumed[_PROMISE], negate(frame.owed[_PROMISE])), None))
        if (invariant := guess_invariant(state, clauses, budget.share(0.8))) is None:
            return False
        name = ("spacer", len(self._names))
        for frame in self._frames:
            frame.owed[name] = rename(invariant, list(zip(state, frame.features(frame.after), strict=True)))
            if frame.trigger:
                frame.assumed[name] = rename(invariant, list(zip(state, frame.features(frame.before), strict=True)))
        self._names.append(name)
        return _PROMISE in self._survivors([_PROMISE, name, *self._kept], budget, False)

    def _plausible(self, names: Sequence[Hashable], budget: Budget) -> Sequence[Hashable]:
        """Drops the claims that short lists are enough to break."""
        if not (self.longer and self._approximations):
            return names
        return self._settled(self._approximations, names, budget, _Frame.plainly_unkept)

    def _survivors(self, names: Sequence[Hashable], budget: Budget, hard: bool) -> list[Hashable]:
        return self._settled(
            self._frames, names, budget, lambda frame, alive: frame.unkept(alive, budget.left / 4, hard)
        )

    def _settled(
        self,
        frames: Sequence[_Frame],
        names: Sequence[Hashable],
        budget: Budget,
        unkept_by: Callable[[_Frame, list[Hashable]], list[Hashable]],
    ) -> list[Hashable]:
        """Returns the claims that are left once every frame keeps all of them."""
        alive = list(dict.fromkeys(names))
        settled = 0  # frames in a row that have kept every claim
        for frame in cycle(frames):
            if not alive or settled == len(frames):
                break
            frame.solver.budget = budget
            settled += 1
            while alive:
                if _PROMISE in alive:
                    self.in_the_way = frame.trigger
                if not (unkept := set(unkept_by(frame, alive))):
                    break
                alive, settled = [name for name in alive if name not in unkept], 1
        return alive


def cannot_start(analysis: PackAnalysis, promise: StatePromise, budget: Budget) -> bool:
    context = EncodingContext(analysis.texts, budget)
    tracked = TrackedRecord(context, analysis.pack, promise)
    return context.solver().rules_out(tracked.starts, work=budget.left / 4, hard=True)


def _changed_paths(analysis: PackAnalysis, tracked: TrackedRecord) -> tuple[list[Path], list[Path]]:
    """Returns the fields that anything changes, and those that a plan may have a stale view of."""
    pack, entity = analysis.pack, tracked.entity
    free = [
        path for action in pack.actions.values() for path in pack_queries.paths_changed(pack, action, entity.name)[1]
    ]
    effects = [effect.path for effect in pack_queries.effects_on(pack, entity.name, events=True)]
    changed = _outermost([*effects, *free, *pack_queries.volatile_paths(entity.record)])
    own = [(action, effect) for action in pack.actions.values() for effect in action.effects]
    respelt = [e.path for action, e in own if e.entity == entity.name and is_respelt(e, entity, action.params)]
    return changed, _outermost(respelt)


def _outermost(paths: Sequence[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if not any(path[:size] in paths for size in range(1, len(path)))]


def _own_field(record: Symbol, path: Path) -> Symbol:
    """Returns the field, whether or not the records around it are there."""
    for name in path:
        record = record.fields[name] if isinstance(record, Struct) else record
    return record
