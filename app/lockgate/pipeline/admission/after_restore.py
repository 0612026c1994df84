"""Looks for writes that a restore may have lost, and keeps new ones off the wire keys that were spent on those.

Wire keys come in series. The first has no name, and each restore adds two. Its numbered series can be worked out again
if the same backup is restored once more, so a write goes under it only where a look-up would show a key to be spent.
Every other write goes under the series that is named after the restore's halt, which no other history has.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate
from operator import and_

from lockgate.core.case import Case, LostWrite
from lockgate.core.decision.decide import step_contexts
from lockgate.core.decision.key_status import SKIPPED, KeyStatus
from lockgate.core.decision.lost_writes import FOUND_AFTER_RESTORE, identifies_its_write
from lockgate.core.decision.rendered_request import RenderedCall, fill_results
from lockgate.core.decision.rendering import render_call
from lockgate.core.decision.step_context import StepContext
from lockgate.core.encoding import dumps
from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import Status
from lockgate.core.pack.write_changes import first_unfindable_call
from lockgate.pipeline.admission.business_keys import StepKey
from lockgate.pipeline.context import PipelineContext
from lockgate.pipeline.dispatch import call_state
from lockgate.pipeline.dispatch.call_state import CallRef
from lockgate.pipeline.facts import FactReader
from lockgate.store.controls import ControlsSnapshot
from lockgate.store.ledger import hashing
from lockgate.store.ledger.call import Call
from lockgate.store.ledger.proposal import Proposal, Step
from lockgate.store.ledger.update import ProposalUpdate
from lockgate.systems.outcomes import FindFailed, FindMatch

_READS_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class _Hit:
    number: int  # of the call
    request: RenderedCall  # under the wire key that it was found by
    match: FindMatch


@dataclass(slots=True)
class LostWriteSearch:
    """Looks for lost writes during one attempt at a decision, on a database that has been restored at some time."""

    context: PipelineContext
    controls: ControlsSnapshot
    proposal: Proposal
    keyed: Sequence[StepKey]
    _since: int | None = None  # the earliest restore whose lost history is searched
    _hits: dict[int, list[_Hit]] = field(default_factory=dict)  # by step: the calls that are written already

    async def complete(self, case: Case, reader: FactReader) -> Case:
        """Returns the case with what was found, and with the wire keys to use."""
        catalog = self.controls.catalog
        self._since = self._earliest_sought(case.now)
        self._hits.clear()
        position = 0
        contexts = step_contexts(catalog, case)
        while position < len(contexts):
            step = contexts[position]
            # A step that lacks a fact cannot pass, and its `find` may need that fact.
            sought = self._since and step.key_status not in SKIPPED and not step.unavailable
            lost = await self._search(step) if sought else None
            steps = list(case.steps)
            steps[position] = replace(steps[position], wire_keys=self._wire_keys(step, lost))
            case = replace(case, steps=tuple(steps), lost_writes=(*case.lost_writes, *filter(None, [lost])))
            position += 1
            if lost and lost.finding == "found":  # its effects no longer apply, so later steps may read other records
                case = await reader.complete(catalog, case)
                contexts = step_contexts(catalog, case)
        return case

    def record(self, update: ProposalUpdate, now: datetime) -> None:
        """Marks the calls that were found as written, if the update lets the proposal go ahead."""
        proposal = update.proposal
        proposal.sought_since = self._since
        if proposal.status is not Status.EXECUTING or not self._hits:
            return
        for position, hits in self._hits.items():
            for hit in hits:
                ref = CallRef.of(proposal, position, hit.number)
                ref.call = Call(hit.request)
                call_state.apply_find_result(update, ref, hit.match, now)
            step = proposal.steps[position]
            step.idempotency_key = step.calls[0].wire_key
        proposal.flags = [*proposal.flags]  # it is shared with the proposal that a retry of this attempt starts from
        update.flag(FOUND_AFTER_RESTORE, now)

    def _earliest_sought(self, now: datetime) -> int | None:
        """Returns the number of the earliest restore whose lost writes must be looked for; None if there is none.

        A proposal that was looked for once is looked for again after its review, however late that ends.
        """
        span = self.context.limits.after_restore
        recent = [r.number for r in self.controls.restores if r.lifted_at is None or now < r.lifted_at + span]
        return min(filter(None, [*recent, self.proposal.sought_since]), default=None)

    def _wire_keys(self, step: StepContext, lost: LostWrite | None) -> tuple[str, ...]:
        keyed = self.keyed[step.index]
        action = step.action
        restore = self.controls.restores[-1]
        unspent = action.repeat is None or (lost is not None and lost.finding == "absent")
        # A call is looked for only if all those before it can be.
        searchable = accumulate((call.find is not None for call in action.write), and_)
        series = [str(restore.number) if sought and unspent else restore.halt for sought in searchable]
        keys = [
            hashing.wire_key(self.context.deployment, keyed.key, number, keyed.generation, name)
            for number, name in enumerate(series)
        ]
        # It keeps the keys that its reviewers saw, unless another occurrence may have spent them.
        if keyed.holder and keyed.holder_proposal is self.proposal and (unspent or lost is None):
            keys[: len(keyed.holder.calls)] = [call.wire_key for call in keyed.holder.calls]
        return tuple(keys)

    async def _search(self, step: StepContext) -> LostWrite:
        """Looks for the step's calls in order, since none is sent before the one ahead of it is written."""
        action = step.action
        holder = self.keyed[step.index].holder
        on_record = holder.calls if holder and step.key_status is KeyStatus.RESUMED else []
        results = {name: value for call in on_record for name, value in call.result.items()}
        findable = await self._findable_calls(step)
        for number, call in enumerate(action.write):
            if number < len(on_record) and on_record[number].written:
                continue
            if call.find is None or number >= findable:
                return LostWrite(step.index, "unsearchable")
            try:
                hits, failure = await self._find(step, number, results)
            except RuleError:
                return LostWrite(step.index, "unsearchable")
            if not hits:
                return LostWrite(step.index, "unavailable", failure) if failure else LostWrite(step.index, "absent")
            if action.repeat or sum(hit.match.count for hit in hits) > 1 or not identifies_its_write(action, call):
                return LostWrite(step.index, "ambiguous")
            self._hits.setdefault(step.index, []).append(hits[0])
            results |= hits[0].match.result
        return LostWrite(step.index, "found" if step.index in self._hits else "absent")

    async def _findable_calls(self, step: StepContext) -> int:
        """Returns how many of the step's first calls would be found, whichever version the lost history used."""
        name = step.action.name
        digests = self.controls.restores[(self._since or 1) - 1].replaced
        versions = [await self.context.registry.version(digest) for digest in digests]
        changed = (first_unfindable_call(old, step.pack, name) for old in versions if name in old.actions)
        return min((number for number in changed if number is not None), default=len(step.action.write))

    async def _find(self, step: StepContext, number: int, results: dict[str, Json]) -> tuple[list[_Hit], str | None]:
        """Returns the first hits for one call; or none, and why a look-up failed if one did."""
        call = step.action.write[number]
        by_find: dict[bytes, RenderedCall] = {}
        for key in await self._possible_keys(self.keyed[step.index], number):
            request = render_call(call, step.env, key)
            by_find.setdefault(dumps(request["find"]), request)
        requests = list(by_find.values())
        system = self.context.systems[call.system]
        for start in range(0, len(requests), _READS_AT_ONCE):
            group = requests[start : start + _READS_AT_ONCE]
            filled = [fill_results(request, results) for request in group]
            found = await asyncio.gather(*map(system.find, filled))
            pairs = zip(group, found, strict=True)
            if hits := [_Hit(number, request, match) for request, match in pairs if isinstance(match, FindMatch)]:
                return hits, None
            if failures := [result.cause for result in found if isinstance(result, FindFailed)]:
                return [], failures[0]
        return [], None

    async def _possible_keys(self, keyed: StepKey, number: int) -> list[str]:
        """Returns the wire keys that the lost histories may have given a call, the likeliest first."""
        restores = self.controls.restores
        since = self._since or 1
        series = [str(restore.number) for restore in restores[max(since - 2, 0) :]]
        series += [restore.halt for restore in restores[max(since - 2, 0) : -1]]
        if since == 1:
            series.insert(0, "")
        business_keys = [(keyed.key, keyed.generation), *((o.asked.key, o.state.generation) for o in keyed.others)]
        own = keyed.holder.calls[number : number + 1] if keyed.holder and keyed.holder_proposal is self.proposal else []
        sought = [
            (key, generation + ahead)
            for ahead in range(self.context.limits.generations_sought)
            for key, generation in business_keys
        ]
        sought += await self._refused_generations(keyed, number)
        return [call.wire_key for call in own] + [
            hashing.wire_key(self.context.deployment, key, number, generation, name)
            for key, generation in sought
            for name in series
        ]

    async def _refused_generations(self, keyed: StepKey, number: int) -> list[tuple[str, int]]:
        """Returns each business key with the generations that were refused since the call was last written under it.

        A refusal may have come after the restore, and so have moved the key past the generation of a lost write.
        """
        ledger = self.context.ledger
        keys = [(keyed.key, keyed.generation, await self._earlier_holder(keyed))]
        for other in keyed.others:
            state = other.state
            holder = (await ledger.load(state.holder)).steps[state.position] if state.holder else None
            keys.append((other.asked.key, state.generation, holder))
        most = self.context.limits.generations_sought
        return [
            (key, refused)
            for key, generation, holder in keys
            for refused in range(_first_unwritten_generation(holder, number), generation)[-most:]
        ]

    async def _earlier_holder(self, keyed: StepKey) -> Step | None:
        """Returns the step that held the key before this proposal came, if one did."""
        owner = keyed.prior.holder
        if owner is None:
            return None
        if keyed.holder_proposal is not self.proposal:
            return keyed.holder if keyed.holder and keyed.holder.key == keyed.key else None
        if owner.proposal is None:
            # Another caller's, so this is a repeat: a reviewer has been asked about whatever the first search found.
            return keyed.holder
        earlier = await self.context.ledger.load(owner.proposal)
        return next((step for step in reversed(earlier.steps) if step.key == keyed.key and step.holds_key), None)


def _first_unwritten_generation(holder: Step | None, number: int) -> int:
    """Returns the generation after the last in which a call is on record as written, given the key's holder."""
    if holder is None:
        return 0
    written = holder.status is Status.EXECUTED or any(call.written for call in holder.calls[number : number + 1])
    return holder.generation + 1 if written else holder.generation
