"""Says how a decision differs from what a test expects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from functools import reduce
from urllib.parse import unquote

from lockgate.core.case import Reason, canonical_values
from lockgate.core.decision.decide import STAND_IN_KEY, Decision
from lockgate.core.decision.rendered_request import for_display, to_text
from lockgate.core.language.containers import value_at
from lockgate.core.language.types import Json, Value
from lockgate.core.language.value_codec import to_json
from lockgate.core.pack.effects import written_path
from lockgate.core.pack.test_model import Expectation

_UNAVAILABLE = frozenset({"fact_unavailable", "unusable_history"})


def differences(expect: Expectation, decision: Decision) -> Iterator[str]:
    if decision.verdict is not expect.verdict:
        yield f"The verdict is {decision.verdict}, not {expect.verdict}."
    if expect.reasons is not None or decision.verdict is not expect.verdict:
        yield from _reasons("reason", expect.reasons or frozenset(), decision.reasons)
    if expect.shadow is not None:
        yield from _reasons("shadow reason", expect.shadow, decision.shadow)
    if expect.replayed is not None and expect.replayed != any(step.replayed for step in decision.steps):
        yield "No step is replayed." if expect.replayed else "A step is replayed."
    yield from _facts(expect.facts, decision)
    yield from _effects(expect.effects, decision)
    if expect.write is not None:
        yield from _write(expect.write, [for_display(call) for step in decision.steps for call in step.calls])


def _reasons(noun: str, expected: frozenset[str], reasons: Sequence[Reason]) -> Iterator[str]:
    # A test cannot say why a history is unavailable, so either code stands for both.
    given = {reason.code for reason in reasons}
    if expected & _UNAVAILABLE and given & _UNAVAILABLE:
        expected = (expected - _UNAVAILABLE) | (given & _UNAVAILABLE)
    for code in sorted(expected - given):
        yield f"The {noun} {code} was expected, but is not given."
    for reason in reasons:
        if reason.code not in expected:
            yield f"The {noun} {reason.code} is given, but was not expected: {reason.message}"


def _facts(expected: Mapping[str, Value], decision: Decision) -> Iterator[str]:
    for target, value in expected.items():
        name, *steps = written_path(target)
        if name not in decision.steps[-1].facts:
            yield f"The fact {name} has no value."
            continue
        found = reduce(_part, steps, decision.steps[-1].facts[name])
        if canonical_values([found]) != canonical_values([value]):
            yield f"{target} is {_shown(to_json(found))}, not {_shown(to_json(value))}."


def _effects(expected: Mapping[str, Value], decision: Decision) -> Iterator[str]:
    left = {
        (effect.fact, *path): value_at(change.after, path)
        for step in decision.steps
        for change in step.changes
        for path, effect in change.effects.items()
    }
    for target, value in expected.items():
        steps = written_path(target)
        changed = next((path for path in left if steps[: len(path)] == path), None)
        if changed is None:
            yield f"The effect on {target} was not computed."
            continue
        found = reduce(_part, steps[len(changed) :], left[changed])
        if canonical_values([found]) != canonical_values([value]):
            yield f"{target} becomes {_shown(to_json(found))}, not {_shown(to_json(value))}."


def _part(whole: Value, step: str) -> Value:
    if isinstance(whole, list):
        return whole[int(step)] if -len(whole) <= int(step) < len(whole) else None
    return None if whole is None else whole.get(step)


def _write(expected: Sequence[Mapping[str, Json]], calls: Sequence[Json]) -> Iterator[str]:
    if len(expected) != len(calls):
        made = ", ".join(f"{call['method']} {call['path']}" for call in calls) or "nothing"
        yield f"The write has {len(calls)} calls, not {len(expected)}: it sends {made}."
        return
    for number, (wanted, call) in enumerate(zip(expected, calls, strict=True), 1):
        subject = f"In call {number}, " if len(calls) > 1 else "In the write, "
        yield from (subject + difference for difference in request_differences(wanted, call))


def request_differences(wanted: Mapping[str, Json], request: Json) -> Iterator[str]:
    for part, value in wanted.items():
        found = request.get(part)
        if part == "path" and not _same(value, found):
            found = unquote(found)
        elif part == "headers" and isinstance(value, dict):
            value, found = ({name.lower(): text for name, text in side.items()} for side in (value, found))
        yield from compare(part, value, found)


def compare(where: str, wanted: Json, found: Json) -> Iterator[str]:
    """Yields each difference between the two values. Fields that the test leaves out are not compared."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for name, value in wanted.items():
            yield from compare(f"{where}.{name}", value, found.get(name))
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for position, pair in enumerate(zip(wanted, found, strict=True)):
            yield from compare(f"{where}[{position}]", *pair)
    elif not _same(wanted, found):
        yield f"{where} is {_shown(found)}, not {_shown(wanted)}."


def _same(wanted: Json, found: Json) -> bool:
    if wanted is None or found is None:
        return wanted is found
    if type(wanted) in (int, Decimal) and type(found) in (int, str):
        try:
            return bool(Decimal(found) == wanted)
        except InvalidOperation:
            return False
    return to_text(found) in (to_text(wanted), to_text(wanted).replace("{key}", STAND_IN_KEY))


def _shown(value: Json) -> str:
    if value is None:
        return "absent"
    text = to_text(value).replace(STAND_IN_KEY, "{key}")
    return f'"{text}"' if isinstance(value, str) else text
