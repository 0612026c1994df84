"""Looks for a call's write, and tells whether what was seen can be taken for it.

A `find` by `filter`, by `found` or by the effects sees a state, which someone else's write may have brought about. So
it is also asked just before the call is sent, and a match counts only if there was none then.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

from lockgate.core.case import Found, Unavailable
from lockgate.core.decision.effects import type_at
from lockgate.core.decision.rendered_request import UnsafeValue, fill_results
from lockgate.core.decision.review_facts import without_volatile
from lockgate.core.language.containers import value_at
from lockgate.core.language.values import from_json
from lockgate.core.lifecycle import Status
from lockgate.core.pack.model import Entity, Pack
from lockgate.pipeline.context import PipelineContext
from lockgate.pipeline.dispatch.call_state import CallRef
from lockgate.store.ledger.call import Baseline, Call
from lockgate.store.ledger.proposal import Prediction, Proposal
from lockgate.systems.connector import Connector
from lockgate.systems.outcomes import Absent, FindFailed, FindMatch, FindResult

NO_FIND = FindFailed("the write has no find")
_UNCOUNTED = {
    "matched": "the find matched before the write was sent, so a match shows nothing",
    "unsure": "the find matches, but it is not known whether it did before the write was sent",
}


async def look(context: PipelineContext, proposal: Proposal, ref: CallRef) -> FindResult:
    """Returns what the system shows now."""
    request = ref.call.request
    if request.get("find_effects"):
        predictions = ref.step.predictions
        if not predictions:
            return FindFailed("the step has no effect to read back")
        pack = await context.registry.version(proposal.packs[predictions[0].pack])
        return await find_effects(predictions, pack, context.systems, context.ledger.clock.now())
    try:
        return await context.systems[ref.call.system].find(fill_results(request, ref.step.results))
    except UnsafeValue as error:
        return FindFailed(str(error))


async def take_baseline(context: PipelineContext, proposal: Proposal, ref: CallRef) -> Call:
    """Returns the unsent call with what its `find` shows before it is sent."""
    if _may_trail_a_like_write(context, proposal, ref):
        return replace(ref.call, baseline="unsure")
    return replace(ref.call, baseline=_baseline_of(await look(context, proposal, ref)))


def _may_trail_a_like_write(context: PipelineContext, proposal: Proposal, ref: CallRef) -> bool:
    """Whether a read may still miss an earlier step or occurrence, and later show that in place of this write."""
    lag = max(context.systems[call.system].settings.lag for step in proposal.steps for call in step.calls)
    holder = ref.step.prior and ref.step.prior.holder
    # The records of `find: effects` stay claimed until the earlier occurrence shows.
    if lag and holder and holder.status == Status.EXECUTED and ref.call.request["find"]:
        return True
    visible = context.ledger.clock.now() - lag
    earlier = (step for step in proposal.steps[: ref.position] if not step.replayed)
    return any(step.ended_at and step.ended_at > visible for step in earlier)


def _baseline_of(found: FindResult) -> Baseline:
    return "absent" if isinstance(found, Absent) else "matched" if isinstance(found, FindMatch) else "unsure"


def counted(call: Call, found: FindResult) -> FindResult:
    """Returns the result, unless it is a match that may have been there before the call."""
    if isinstance(found, FindMatch) and not call.match_counts:
        return FindFailed(_UNCOUNTED[call.baseline or "unsure"])
    return found


async def find_effects(
    predictions: Sequence[Prediction], pack: Pack, systems: Mapping[str, Connector], now: datetime
) -> FindResult:
    """Reads a step's records. It is found if all its effects hold, and absent if each field is as it was before."""
    changed = [predicted for predicted in predictions if predicted.effects]
    results = await asyncio.gather(*(_find_in_record(predicted, pack, systems, now) for predicted in changed))
    seen = [result for of_record in results for result in of_record]
    if failure := next((result for result in seen if isinstance(result, FindFailed)), None):
        return failure
    if not seen:
        return FindFailed("the effects change nothing that could be read back")
    if any(type(result) is not type(seen[0]) for result in seen):
        return FindFailed("only some of the effects hold")
    return seen[0]


async def _find_in_record(
    predicted: Prediction, pack: Pack, systems: Mapping[str, Connector], now: datetime
) -> list[FindResult]:
    """Returns a result for each field that the step changes in this record."""
    entity = cast(Entity, pack.sources[predicted.entity])
    args = tuple(from_json(declared, predicted.id[name]) for name, declared in entity.args.items())
    answer = await systems[entity.read.system].read(entity, args, pack, now)
    if not isinstance(answer, Found):
        cause = answer.cause if isinstance(answer, Unavailable) else "it does not exist"
        return [FindFailed(f"the {entity.name} could not be read: {cause}")]
    results: list[FindResult] = []
    for effect in predicted.effects:
        declared = type_at(entity.record, effect.path)
        before = without_volatile(from_json(declared, effect.before), declared)
        after = without_volatile(from_json(declared, effect.after), declared)
        present = without_volatile(value_at(answer.value, effect.path), declared)
        if declared.volatile or before == after == present:
            continue
        if present == after:
            results.append(FindMatch({}))
        elif present == before:
            results.append(Absent())
        else:
            results.append(FindFailed(f"{effect.target} is neither as it was before, nor as the effect predicts"))
    return results
