"""Converts a case and its decision to what the audit log keeps, and back."""

from __future__ import annotations

from datetime import datetime
from decimal import Decimal

from lockgate.core.case import (
    Answer,
    Caller,
    Case,
    Counted,
    Evidence,
    Found,
    KeyHistory,
    KeyOwner,
    LostWrite,
    Missing,
    Read,
    Reason,
    ReviewRequirement,
    Step,
    Unavailable,
)
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision
from lockgate.core.decision.rendered_request import as_decided
from lockgate.core.decision.validate import validate
from lockgate.core.language.types import Json, Record
from lockgate.core.language.values import InvalidValue, from_json, read_params
from lockgate.core.pack.model import Action, Pack, Verdict

_NO_LIST_LIMIT = 1 << 30  # the deployment's limit was applied when the case was first screened


def store_case(case: Case) -> Json:
    """Returns the case as JSON. Ready for `encoding.dumps`."""
    return {
        "steps": case.steps,
        "caller": case.caller,
        "now": case.now,
        "evidence": case.evidence,
        "answers": [_store_answer(read, answer) for read, answer in case.answers.items()],
        "refusals": case.refusals,
        "first_decided": case.first_decided,
        "revision": case.revision,
        **({"lost_writes": case.lost_writes} if case.lost_writes else {}),
        **({"is_undo": True} if case.is_undo else {}),
    }


def store_decision(decision: Decision) -> Json:
    """Returns what a replay must arrive at again. Ready for `encoding.dumps`."""
    return {
        "verdict": decision.verdict,
        "reasons": decision.reasons,
        "needs": decision.needs,
        "shadow": decision.shadow,
        "steps": [
            {"replayed": s.replayed, "checked": s.checked, "calls": [*map(as_decided, s.calls)]} for s in decision.steps
        ],
    }


def restore_case(catalog: Catalog, stored: Json) -> Case:
    """Reads a stored case under these packs, which need not be the ones that decided it.

    An answer that does not fit its declaration there is left out, so that `next_reads` names it.
    """
    if any(step["key"] is None for step in stored["steps"]):
        steps = tuple(Step(step["action"], step["params"]) for step in stored["steps"])
        refusals: tuple[Reason, ...] = ()
    else:
        proposed = [(step["action"], _given(step["params"])) for step in stored["steps"]]
        validated, refusals = validate(catalog, proposed, max_items=_NO_LIST_LIMIT)
        steps = tuple(
            Step(step.action, step.params, step.key, _restore_prior(old["prior"]), tuple(old["wire_keys"]))
            for step, old in zip(validated, stored["steps"], strict=True)
        )
    answers = {}
    for entry in stored["answers"]:
        read = Read(entry["kind"], entry["pack"], entry["name"], tuple(entry["args"]))
        if (answer := _restore_answer(catalog, read, entry)) is not None:
            answers[read] = answer
    caller = stored["caller"]
    return Case(
        steps,
        Caller(caller["name"], tuple(caller["roles"]), caller["user"], caller.get("user_verified", False)),
        datetime.fromisoformat(stored["now"]),
        tuple(Evidence(**item) for item in stored["evidence"]),
        answers,
        refusals or tuple(_restore_reason(reason) for reason in stored["refusals"]),
        datetime.fromisoformat(stored["first_decided"]) if stored["first_decided"] else None,
        stored.get("revision", 1),
        tuple(LostWrite(**lost) for lost in stored.get("lost_writes", ())),
        stored.get("is_undo", False),
    )


def _given(params: Json) -> Json:
    """Returns stored parameters without the absent ones, which another version of the pack may not know."""
    if isinstance(params, dict):
        return {name: _given(value) for name, value in params.items() if value is not None}
    return [_given(item) for item in params] if isinstance(params, list) else params


def restore_params(pack: Pack, action: Action, stored: Json) -> Record | None:
    """Reads a stored step's parameters as this version of its action types them. None if they do not fit."""
    env = {"settings": pack.setting_values}
    params, problems = read_params(action.params, _given(stored), env, max_items=_NO_LIST_LIMIT)
    return None if problems else params


def proposed_steps(steps: list[tuple[str, Json]]) -> list[tuple[str, Json]]:
    """Returns stored steps, as their agent could have sent them."""
    return [(action, _given(params)) for action, params in steps]


def _store_answer(read: Read, answer: Answer) -> Json:
    entry: dict[str, Json] = {"kind": read.kind, "pack": read.pack, "name": read.name, "args": read.args}
    if isinstance(answer, Found):
        entry["value"] = answer.value
    elif isinstance(answer, Unavailable):
        entry["unavailable"] = {"cause": answer.cause, "bad_argument": answer.bad_argument}
        if answer.lasting:
            entry["unavailable"]["lasting"] = True
    return entry


def _restore_answer(catalog: Catalog, read: Read, entry: Json) -> Answer | None:
    if "unavailable" in entry:
        return Unavailable(**entry["unavailable"])
    if "value" not in entry:
        return Missing()
    if read.kind == "total":
        return Found(Decimal(entry["value"]))
    source = catalog.packs[read.pack].sources.get(read.name) if read.pack in catalog.packs else None
    if source is None:
        return None
    try:
        if read.kind == "entity":
            return Found(from_json(source.record, entry["value"]))
        return Found([from_json(source.record, row) for row in entry["value"]])
    except InvalidValue:
        return None


def _restore_prior(stored: Json) -> KeyHistory:
    holder = stored["holder"] and _restore_owner(stored["holder"])
    needs = tuple(ReviewRequirement(**{**need, "exclude": tuple(need["exclude"])}) for need in stored["declined_needs"])
    return KeyHistory(holder, stored["rejects"], stored["declines"], needs)


def _restore_owner(stored: Json) -> KeyOwner:
    counted = stored.get("counted")
    if counted is not None:
        counted = tuple(
            Counted(tuple(c["bucket"]), Decimal(c["amount"]), datetime.fromisoformat(c["at"])) for c in counted
        )
    return KeyOwner(**{**stored, "differing": tuple(stored["differing"]), "counted": counted})


def _restore_reason(stored: Json) -> Reason:
    return Reason(**{**stored, "verdict": Verdict(stored["verdict"]), "fields": tuple(stored["fields"])})
