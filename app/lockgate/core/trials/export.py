"""Writes a case as a pack test, so that a recorded proposal or a refutation can be kept as one."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from lockgate.core.case import Answer, Case, Found, KeyHistory, Step, Unavailable
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision, decide, next_reads
from lockgate.core.decision.key_status import KeyStatus
from lockgate.core.decision.step_context import ReadRequest
from lockgate.core.decision.totals import bucket, question, sum_since, window_start
from lockgate.core.decision.validate import VALIDATION_CODES
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.decimals import EXACT
from lockgate.core.language.types import Json, Value
from lockgate.core.language.value_codec import to_json
from lockgate.core.pack.model import Document, Entity, Total

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")
_PLAIN = re.compile(r"(?!(null|true|false)$)[a-z_][\w.-]*( [\w.-]+)*", re.ASCII | re.IGNORECASE)
_LONGEST_LINE = 90
_TAG = "tag:yaml.org,2002:"


def as_test(catalog: Catalog, case: Case, decision: Decision, name: str) -> str:
    """Returns a YAML file with one test, which holds the case's facts unmasked.

    Raises `InvalidRequest` if no test can say the same.
    """
    if len({catalog.actions[step.action][0].name for step in case.steps if step.action in catalog.actions}) > 1:
        raise InvalidRequest("This plan uses several packs, and a test belongs to one.")
    if foreign := sorted({reason.code for reason in case.refusals} - VALIDATION_CODES):
        raise InvalidRequest(
            f"The deployment refused this proposal ({', '.join(foreign)}), so no pack test can reproduce it."
        )
    if any(step.prior.holder and step.prior.holder.rerun for step in case.steps):
        raise InvalidRequest("This decision rests on an earlier run of the same plan, which no pack test can give.")
    if any(lost.finding != "absent" for lost in case.lost_writes):
        raise InvalidRequest("This decision rests on a look-up after a restore, which no pack test can give.")
    if case.is_undo and decide(catalog, replace(case, is_undo=False)).reasons != decision.reasons:
        raise InvalidRequest("This decision rests on how an undo counts in totals, which no pack test can give.")
    steps = [_step(step) for step in case.steps]
    expect: dict[str, Json] = {"verdict": str(decision.verdict), "reasons": sorted({r.code for r in decision.reasons})}
    if decision.shadow:
        expect["shadow"] = sorted({reason.code for reason in decision.shadow})
    if any(step.replayed for step in decision.steps):
        expect["replayed"] = True
    test = {
        "now": case.now.isoformat(),
        "caller": _written(asdict(case.caller) | {"user_verified": case.caller.user_verified or None}),
        "evidence": [{"kind": item.kind, "media_type": item.media_type} for item in case.evidence],
        **_facts(catalog, _with_resumed_amounts(catalog, case, decision)),
        "propose": steps[0] if len(steps) == 1 else steps,
        "expect": expect,
    }
    yaml = YAML()
    text = io.StringIO()
    yaml.width = 1 << 30  # a folded text is hard to search for
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.serialize(_node({"tests": {name: {key: value for key, value in test.items() if value}}}, 0), text)
    return text.getvalue()


def _step(step: Step) -> Json:
    written: dict[str, Json] = {"action": step.action}
    if step.key is None:
        # `params` would be typed by their declaration, which could mend what was malformed.
        written["json"] = _exact_json(step.params)
    else:
        written["params"] = _written(step.params)
    if (prior := step.prior) != KeyHistory():
        holder = (
            {"status": str(prior.holder.status), "same": prior.holder.same and not prior.holder.other_calls}
            if prior.holder
            else {}
        )
        written["prior"] = holder | _written({"rejects": prior.rejects or None, "declines": prior.declines or None})
    return written


def _exact_json(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)}: {_exact_json(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_exact_json, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value if value is None else to_json(value))


def _answers(catalog: Catalog, case: Case) -> Iterator[tuple[ReadRequest, Answer]]:
    """Asks again, because a case keeps its reads' arguments only as text."""
    asked = replace(case, answers={})
    while requests := next_reads(catalog, asked):
        answers = {read: case.answers.get(read, Unavailable("it was not read")) for read in requests}
        yield from ((requests[read], answer) for read, answer in answers.items())
        asked = replace(asked, answers={**asked.answers, **answers})


def _with_resumed_amounts(catalog: Catalog, case: Case, decision: Decision) -> Case:
    """Adds to the totals what resumed steps count, since under a test's `prior` such a step counts nothing."""
    entries = [entry for step in decision.steps if step.key_status is KeyStatus.RESUMED for entry in step.entries]
    answers = dict(case.answers)
    for request, answer in _answers(catalog, case) if entries else ():
        if isinstance(request.source, Total) and isinstance(answer, Found):
            own = [entry for entry in entries if entry.bucket == bucket(request.pack, request.source, request.args)]
            added = sum_since(own, window_start(request.source.window, case.now, request.pack.timezone))
            answers[question(request.pack, request.source, request.args)] = Found(EXACT.add(answer.value, added))
    return replace(case, answers=answers)


def _facts(catalog: Catalog, case: Case) -> Json:
    given: dict[str, list[Json]] = {}
    totals: dict[str, list[Json]] = {}
    unavailable = []
    for request, answer in _answers(catalog, case):
        source = request.source
        args = _written(request.args)
        if isinstance(answer, Unavailable):
            unavailable.append(source.name if isinstance(source, Total) else {source.name: args})
        elif not isinstance(answer, Found) or not (answer.value or isinstance(source, Document)):
            continue
        elif isinstance(source, Total):
            value = _written(answer.value.normalize() if source.sum is None else answer.value)
            totals.setdefault(source.name, []).append({"per": args, "value": value})
        elif isinstance(source, Entity):
            given.setdefault(source.name, []).append(_written(answer.value))
        else:
            rows = {"args": dict(zip(source.args, args, strict=True)), "rows": _written(answer.value)}
            given.setdefault(source.name, []).append(rows)
    return {"given": given, "totals": totals, "unavailable": unavailable}


def _written(value: Value) -> Json:
    if isinstance(value, dict):
        return {name: _written(part) for name, part in value.items() if part is not None}
    return [_written(item) for item in value] if isinstance(value, list | tuple) else to_json(value)


def _node(value: Json, depth: int) -> Node:
    flow = depth > 2 and len(str(value)) <= _LONGEST_LINE
    if isinstance(value, dict):
        pairs: Any = [(_node(name, depth), _node(part, depth + 1)) for name, part in value.items()]
        return MappingNode(f"{_TAG}map", pairs, flow_style=flow)
    if isinstance(value, list):
        return SequenceNode(f"{_TAG}seq", [_node(item, depth + 1) for item in value], flow_style=flow)
    if value is None or isinstance(value, bool):
        return ScalarNode(f"{_TAG}{'null' if value is None else 'bool'}", json.dumps(value))
    if isinstance(value, int) or _NUMBER.fullmatch(value):
        return ScalarNode(f"{_TAG}{'int' if isinstance(value, int) else 'float'}", str(value))
    style = None if _PLAIN.fullmatch(value) else "'" if value.isprintable() else '"'
    return ScalarNode(f"{_TAG}str", value, style=style)
