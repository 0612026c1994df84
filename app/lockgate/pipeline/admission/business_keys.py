"""Finds out who has used a proposal's business keys before."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from lockgate.core.case import KeyHistory, KeyOwner, Step
from lockgate.core.decision import defaults
from lockgate.core.decision.case_codec import restore_params
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.former_keys import KeyRecord, combined
from lockgate.core.encoding import plain
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, Status
from lockgate.pipeline.admission.former_keys import FormerKeys, former_keys
from lockgate.pipeline.context import PipelineContext
from lockgate.store.ledger import hashing
from lockgate.store.ledger import proposal as stored
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.ledger.questions import KeyAnswer, KeyQuestion, KeyState


@dataclass(slots=True)
class StepKey:
    """What the ledger has on one step's business key."""

    key: str
    fingerprint: str
    prior: KeyHistory = field(default_factory=KeyHistory)
    round: int = 0
    generation: int = 0
    holder: stored.Step | None = None
    holder_proposal: Proposal | None = None
    former: FormerKeys | None = None  # if its action has former keys
    others: tuple[KeyAnswer, ...] = ()  # what the ledger has under its keys other than `key`

    @property
    def names(self) -> list[str]:
        """The business keys, present and former, under which the step may be in the ledger."""
        return self.former.keys if self.former else [self.key]

    def revise_owner(self, **findings: Any) -> None:
        """Adds to what the decision is told of the step that holds the key."""
        if self.prior.holder:
            self.prior = replace(self.prior, holder=replace(self.prior.holder, **findings))


class KeyLookup:
    """Computes a proposal's business keys and finds out who has used them, for one attempt at a decision.

    Call `follow_links`, put `questions` to the ledger, then pass the answers to `apply_states`. On a second decision
    the proposal holds its keys itself, and each step keeps the history, round and generation that it had at the first.

    `questions` has each step's present key, and after those the former keys. So the guard covers them all.
    """

    def __init__(
        self, context: PipelineContext, catalog: Catalog, proposal: Proposal, steps: tuple[Step, ...], raw: list[Json]
    ) -> None:
        self.keyed: list[StepKey] = []
        self.questions: list[KeyQuestion] = []
        self.answers: tuple[KeyAnswer, ...] = ()  # for the guard
        self.duplicate_of: Proposal | None = None  # it has exactly these steps, and has not freed its keys
        self.superseded_step: int | None = None  # while it was held, another proposal turned out to have its key
        self._context = context
        self._catalog = catalog
        self._proposal = proposal
        self._steps = steps
        self._own = {step.key for step in proposal.steps if step.holds_key}
        self._earlier: dict[str, Proposal] = {}
        if all(step.key is not None for step in steps):
            for step, params in zip(steps, raw, strict=True):
                self._add(step, params)

    @property
    def rekeyed(self) -> bool:
        """Whether, on a second decision, the pack has the held key neither as its own nor as a former one."""
        pairs = zip(self._proposal.steps, self.keyed, strict=False)
        return any(old.key not in new.names for old, new in pairs)

    async def follow_links(self) -> None:
        """Adds the former keys to `questions`, with those of earlier steps that were spelt in other ways."""
        formers = [keyed.former for keyed in self.keyed if keyed.former]
        if not formers:
            return
        links = await self._context.ledger.links([key for former in formers for key in former.keys])
        for former in formers:
            former.follow(links)
            self.questions += former.questions.values()
        for keyed, held in zip(self.keyed, self._proposal.steps, strict=False):
            if keyed.former and held.key in self._own and held.key in keyed.former.keys:
                keyed.key = str(held.key)

    async def apply_states(self, answers: tuple[KeyAnswer, ...]) -> tuple[Step, ...]:
        """Returns the steps with their keys' histories and their wire keys."""
        self.answers = answers
        if not self.keyed:
            return self._steps
        await self._load_earlier(answers)
        former_answers = iter(answers[len(self.keyed) :])
        occurrences: Counter[str] = Counter()
        counted: list[KeyState] = []
        for position, (step, keyed, answer) in enumerate(zip(self._steps, self.keyed, answers, strict=False)):
            found = [answer, *islice(former_answers, len(keyed.former.questions) if keyed.former else 0)]
            if keyed.key in self._own:
                self._reuse_own_key(keyed, position, next(a.state for a in found if a.asked.key == keyed.key))
            elif self._skipped_as_rerun(position):
                self._copy_stored_step(keyed, position)
            elif keyed.former:
                counted += self._read_all(keyed, keyed.former, step, found, occurrences)
                occurrences[keyed.key] += 1
            else:
                self._read(keyed, step, answer.state, occurrences[keyed.key])
                counted.append(answer.state)
                occurrences[keyed.key] += 1
            keyed.others = tuple(other for other in found if other.asked.key != keyed.key)
            if keyed.key in self._own and any(self._has_unseen_write(step, keyed, o.state) for o in keyed.others):
                self.superseded_step = position
        if self._earlier and not self._own:
            self.duplicate_of = self._find_duplicate(counted)
        return self.steps()

    @property
    def held_already(self) -> bool:
        """Whether the proposal holds its keys itself, as on a second decision."""
        return bool(self._own)

    def steps(self) -> tuple[Step, ...]:
        """Returns the steps with what is known of their keys by now."""
        pairs = zip(self._steps, self.keyed, strict=True)
        return tuple([Step(s.action, s.params, s.key, keyed.prior, self._wire_keys(s, keyed)) for s, keyed in pairs])

    def holders(self) -> list[Proposal]:
        """Returns the proposals that hold any of the keys, the latest first."""
        found = {keyed.holder_proposal.id: keyed.holder_proposal for keyed in self.keyed if keyed.holder_proposal}
        return sorted(found.values(), key=lambda other: other.last_decided, reverse=True)

    def take_over(self, position: int, earlier: Proposal, step: stored.Step) -> None:
        """Makes a step stand for one that a partial plan wrote, whichever occurrence holds the key."""
        keyed = self.keyed[position]
        keyed.holder = step
        keyed.holder_proposal = earlier
        keyed.prior = replace(keyed.prior, holder=KeyOwner(str(step.status), True, proposal=earlier.id))
        for later in self.keyed[position + 1 :] if step.status is Status.EXECUTED else ():
            if later.key == keyed.key:  # this occurrence is not written again, so it needs no round of its own
                later.round -= 1
                later.generation -= 1

    def _add(self, step: Step, raw: Json) -> None:
        deployment = self._context.deployment
        proposal = self._proposal
        key = hashing.business_key(deployment, step.action, step.key or ())
        fingerprint = hashing.fingerprint(deployment, step.action, step.params, proposal.agent, proposal.user)
        pack, action = self._catalog.actions[step.action]
        question = KeyQuestion(key, fingerprint, 0 if key in self._own else action.review_after_rejects or 0)
        former = former_keys(deployment, pack, proposal, step, raw, question) if action.former_keys else None
        self.keyed.append(StepKey(key, fingerprint, former=former))
        self.questions.append(question)

    def _wire_keys(self, step: Step, keyed: StepKey) -> tuple[str, ...]:
        calls = range(len(self._catalog.actions[step.action][1].write))
        return tuple([hashing.wire_key(self._context.deployment, keyed.key, call, keyed.generation) for call in calls])

    async def _load_earlier(self, answers: tuple[KeyAnswer, ...]) -> None:
        for answer in answers:
            if answer.asked.key in self._own and not any(keyed.former for keyed in self.keyed):
                continue
            state = answer.state
            for named in (state.holder, state.same_declined, state.last_declined):
                if named and named not in self._earlier:
                    self._earlier[named] = await self._context.ledger.load(named)

    def _reuse_own_key(self, keyed: StepKey, position: int, state: KeyState) -> None:
        if state.holder != self._proposal.id:
            self.superseded_step = position
        self._copy_stored_step(keyed, position)

    def _skipped_as_rerun(self, position: int) -> bool:
        """Whether the first decision took this step for one that a partial run of the same plan had written."""
        prior = self._proposal.steps[position].prior if self._own else None
        return prior is not None and prior.holder is not None and prior.holder.rerun == "partial"

    def _copy_stored_step(self, keyed: StepKey, position: int) -> None:
        """Fills `keyed` in from the proposal's own stored step, on a second decision."""
        step = self._proposal.steps[position]
        keyed.holder = step
        keyed.holder_proposal = self._proposal
        keyed.prior = step.prior or KeyHistory()
        keyed.round = step.round
        keyed.generation = step.generation

    def _read(self, keyed: StepKey, step: Step, state: KeyState, occurrence: int) -> None:
        """Fills `keyed` in from the key's state. `occurrence` counts this plan's earlier steps with the same key."""
        keyed.round = state.round + occurrence
        keyed.generation = state.generation + occurrence
        owner = None
        if state.holder:
            other = self._earlier[state.holder]
            keyed.holder = other.steps[state.position]
            keyed.holder_proposal = other
            owner = KeyOwner(
                str(state.status), self._is_retry(step, keyed, other, keyed.holder), archived=other.archived
            )
            if (other.agent, other.user) == (self._proposal.agent, self._proposal.user):
                differing = () if owner.same or other.erased else self._differing(step, keyed.holder)
                owner = replace(owner, differing=differing, proposal=other.id)
        review = self._earlier[state.last_declined].review if state.last_declined else None
        keyed.prior = KeyHistory(owner, state.rejects, state.declines, tuple(review.needs) if review else ())

    def _read_all(
        self, keyed: StepKey, former: FormerKeys, step: Step, found: list[KeyAnswer], occurrences: Counter[str]
    ) -> list[KeyState]:
        """Fills `keyed` in from its present and former keys together. Returns as much of their states as counts."""
        states = [answer.state for answer in found]
        each = [replace(keyed, key=answer.asked.key) for answer in found]
        for one, state in zip(each, states, strict=True):
            self._read(one, step, state, occurrences[one.key])
        records = [KeyRecord(k.prior, s.holder or "", s.last_declined or "") for k, s in zip(each, states, strict=True)]
        together = combined(records, repeatable=self._catalog.actions[step.action][1].repeat is not None)
        holding = None if together.holder is None else each[together.holder]
        # What may have been sent under a former key goes on under that one, so that its wire key is not forgotten.
        continued = (one for one in ([holding] if holding else each) if former.linked.get(one.key))
        chosen = next(continued, each[0])
        keyed.key = chosen.key
        keyed.round = chosen.round
        keyed.generation = chosen.generation
        keyed.prior = together.history
        counted = [replace(states[index], holder=None) for index in together.declining]
        if holding and holding.holder_proposal:
            keyed.holder = holding.holder
            keyed.holder_proposal = holding.holder_proposal
            counted.append(KeyState(holder=holding.holder_proposal.id))
        return counted

    def _has_unseen_write(self, step: Step, keyed: StepKey, state: KeyState) -> bool:
        """Whether another of a held step's keys has a write, made or under way, that its first decision did not see."""
        if state.holder in (None, self._proposal.id) or state.status == Status.HELD:
            return False
        ended_at = self._earlier[str(state.holder)].steps[state.position].ended_at
        if keyed.prior.holder is None or ended_at is None or ended_at > self._proposal.created_at:
            return True
        return state.status != Status.PARTIAL and self._catalog.actions[step.action][1].repeat is None

    def _find_duplicate(self, states: list[KeyState]) -> Proposal | None:
        declined = (named for state in states for named in (state.same_declined, state.last_declined))
        for named in dict.fromkeys(filter(None, [*(state.holder for state in states), *declined])):
            other = self._earlier[named]
            stands = other.status in LIVE or other.status in (Status.EXECUTED, Status.DECLINED)
            retried = (self.is_retry(position, other, earlier) for position, earlier in enumerate(other.steps))
            if stands and len(other.steps) == len(self._steps) and all(retried):
                return other
        return None

    def is_retry(self, position: int, other: Proposal, earlier: stored.Step) -> bool:
        """Whether this step is an earlier one again: the same caller and parameters, apart from spelt-out defaults."""
        return self._is_retry(self._steps[position], self.keyed[position], other, earlier)

    def differing(self, position: int, earlier: stored.Step) -> tuple[str, ...]:
        """Returns the parameters in which this step differs from an earlier one of the same action."""
        return self._differing(self._steps[position], earlier)

    def _is_retry(self, step: Step, keyed: StepKey, other: Proposal, earlier: stored.Step) -> bool:
        if earlier.fingerprint in (keyed.former.fingerprints if keyed.former else [keyed.fingerprint]):
            return True
        agent = self._proposal.agent
        user = self._proposal.user
        pack, action = self._catalog.actions[step.action]
        if other.erased:
            params = defaults.without_defaults(pack, action, step.params)
            return earlier.fingerprint == hashing.fingerprint(
                self._context.deployment, step.action, params, agent, user
            )
        if (other.agent, other.user, earlier.action) != (agent, user, step.action):
            return False
        theirs = restore_params(pack, action, earlier.params)
        return theirs is not None and not defaults.differing(pack, action, theirs, step.params)

    def _differing(self, step: Step, earlier: stored.Step) -> tuple[str, ...]:
        pack, action = self._catalog.actions[step.action]
        if (theirs := restore_params(pack, action, earlier.params)) is not None:
            return defaults.differing(pack, action, theirs, step.params)
        # Another version of the pack took them.
        return tuple(name for name, value in plain(step.params).items() if earlier.params.get(name) != value)
