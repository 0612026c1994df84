"""Explains a confirmed sequence: the promise in its own words, then only the records and steps that matter."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import groupby, pairwise, takewhile
from typing import cast

from ruamel.yaml import YAML

from lockgate.core.case import Case, Found, Missing
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision
from lockgate.core.decision.rendered_request import for_display
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.tree import Constant, Expression
from lockgate.core.language.types import Kind, Record, Value
from lockgate.core.language.values import to_json
from lockgate.core.pack.expressions import mentions
from lockgate.core.pack.model import (
    Action,
    Entity,
    OutsideEvent,
    Pack,
    StatePromise,
    StepPromise,
    Verdict,
)
from lockgate.core.pack.promised_writes import WRITE
from lockgate.core.trials import as_test
from lockgate.prover.counterexamples.confirm import ConfirmedStep, Counterexample, as_sent
from lockgate.prover.counterexamples.copies import totals_watched
from lockgate.prover.counterexamples.sentences import CounterexampleWriter, Mentions, reason_codes, spelt, votes_asked
from lockgate.prover.counterexamples.trace import question
from lockgate.prover.encoding import pack_queries, slices
from lockgate.prover.results import Given, Happening, Story

_Changes = dict[str, tuple[Value, Value]]  # by dotted path


def explain(pack: Pack, promise: StatePromise | StepPromise, run: Counterexample, *, shortest: bool) -> Story:
    records = [run.start, *(confirmed.record for confirmed in run.confirmed)]
    changes = [dict(_changes(before, after)) for before, after in pairwise(records)]
    worth = _worth_a_mention(promise, run, changes)
    writer = CounterexampleWriter(pack, worth, timed=_is_timed(run, worth))
    lines = [f"The promise: {promise.description or _in_words(promise.name)}"]
    if isinstance(promise, StatePromise):
        entity = cast(Entity, pack.sources[promise.entity])
        writer.known[question(pack, entity, run.trace.id)] = None
        lines.append(f"At first, {writer.record(entity, run.trace.id, run.start)}.")
    numbered = zip(range(1, len(changes) + 1), run.confirmed, changes, strict=True)
    for is_copy, group in groupby(numbered, key=lambda entry: entry[1].traced.is_copy):
        for number, confirmed, changed in [*group][-1:] if is_copy else group:
            lines += [_copies(run, number)] if is_copy else _step(writer, worth, number, confirmed, changed)
    lines += [f"Now the promise cannot be evaluated: {run.error}."] if run.error else _breach(promise, run)
    new_values = ({path: new for path, (_, new) in changed.items()} for changed in changes)
    return Story(
        entity=promise.entity if isinstance(promise, StatePromise) else None,
        start=to_json(run.start),
        steps=[happening(pack, *entry) for entry in zip(run.confirmed, new_values, strict=True)],
        end=to_json(records[-1]),
        shortest=shortest,
        lines=lines,
        test=None if run.error else _as_failing_test(pack, promise, run),
    )


def _in_words(name: str) -> str:
    return f"{name.replace('_', ' ')}."


def _worth_a_mention(promise: StatePromise | StepPromise, run: Counterexample, changes: Sequence[_Changes]) -> Mentions:
    """Returns what the promise reads, and what that is computed from at each step."""
    found = list(filter(None, (promise.never, promise.start))) if isinstance(promise, StatePromise) else []
    fields = pack_queries.fields_read(found)
    for changed in changes:
        # A step that leaves the promise's fields alone matters by what else it changes.
        if fields.isdisjoint(own := {path.partition(".")[0] for path in changed}):
            fields = fields | own
    for trigger in (confirmed.traced.trigger for confirmed in run.confirmed):
        if isinstance(trigger, Action | OutsideEvent) and isinstance(promise, StatePromise):
            own_parts = [e.value for e in trigger.effects if e.entity == promise.entity and e.path[0] in fields]
        else:
            own_parts = pack_queries.in_claim(promise, trigger) if isinstance(trigger, Action) else []
        if isinstance(trigger, Action):
            shares = [total.sum for total in trigger.totals if total.sum and not own_parts]
            ids = [part for part in trigger.key if part.type.kind not in (Kind.LIST, Kind.RECORD, Kind.MAP)]
            own_parts = slices.computed_from(trigger, [*own_parts, *shares, *ids])
        found += own_parts
    worth = Mentions.read_by(found)
    return replace(worth, fields=worth.fields | fields)


def _is_timed(run: Counterexample, worth: Mentions) -> bool:
    """Returns whether the promise reads the clock, or the steps wait for it."""
    moments = [confirmed.traced.now for confirmed in run.confirmed]
    waits = bool(moments) and moments[-1] - moments[0] > timedelta(minutes=len(moments))
    return waits or not worth.names.isdisjoint({"now", "today"})


def _step(
    writer: CounterexampleWriter, worth: Mentions, number: int, confirmed: ConfirmedStep, changed: _Changes
) -> Iterator[str]:
    yield from writer.circumstances(confirmed)
    moved = "".join(
        f" {path} goes from {spelt(writer.trimmed(old) or old)} to {spelt(writer.trimmed(new) or new)}."
        for path, (old, new) in changed.items()
        if path.partition(".")[0] in worth.fields
    )
    yield f"{number}. {writer.event(confirmed)}{moved}"


def _copies(run: Counterexample, last: int) -> str:
    """Returns one line for the copies that end at this step."""
    count = len(list(takewhile(lambda step: step.traced.is_copy, reversed(run.confirmed[:last]))))
    copy, original = run.confirmed[last - 1].traced, run.confirmed[last].traced
    differing = " and ".join(name for name, value in copy.params.items() if value != original.params[name])
    if count == 1:
        return f"{last}. A proposal like the next is written, with another {differing}."
    return f"{last - count + 1} to {last}. {count} proposals like the next are written, each with another {differing}."


def _breach(promise: StatePromise | StepPromise, run: Counterexample) -> Iterator[str]:
    if isinstance(promise, StatePromise):
        yield f"Now it is true that {_on_one_line(promise.never)}."
        return
    last = run.confirmed[-1]
    action, decision = cast(Action, last.traced.trigger), cast(Decision, last.decision)
    never = promise.never[action.name]
    if WRITE in mentions(never.source)[0] and WRITE not in run.env:
        for call in map(for_display, decision.steps[last.index].calls):
            body = call["body"] if isinstance(call["body"], dict) else {}
            named = {name: value for name, value in body.items() if name in never.source}
            yield f"It sends {call['method']} {call['path']}{f' with {spelt(named)}' if named else ''}."
    for total in totals_watched(promise, action):
        yield f"That brings {total.name} to {spelt(run.env[total.name])}."
    if not promise.reviews:
        yield f"Now it is true that {_on_one_line(never)}."
    else:
        condition = "" if isinstance(never.node, Constant) else f", though {_on_one_line(never)}"
        yield f"It needs {'only ' if decision.needs else ''}{votes_asked(decision.needs)}{condition}."


def _on_one_line(expression: Expression) -> str:
    return " ".join(expression.source.split())


def happening(pack: Pack, confirmed: ConfirmedStep, changes: Record | None = None) -> Happening:
    traced = confirmed.traced
    outline = Happening(
        kind="event" if isinstance(traced.trigger, OutsideEvent) else "drift",
        name=traced.trigger.name,
        params=as_sent(traced.params),
        now=traced.now.astimezone(pack.timezone).isoformat(),
        changes=to_json(changes or {}),
    )
    if confirmed.case is None or confirmed.decision is None:
        return outline
    answers = {read: confirmed.case.answers[read] for read in confirmed.asks if confirmed.index == 0}
    given = [
        Given(source=read.name, args=to_json(confirmed.asks[read].args), value=to_json(getattr(answer, "value", None)))
        for read, answer in answers.items()
        if isinstance(answer, Found | Missing)
    ]
    details = {
        "kind": "proposal",
        "verdict": str(confirmed.decision.verdict),
        "reasons": reason_codes(confirmed),
        "status": traced.status,
        "same_plan": traced.same_plan,
        "caller": to_json(asdict(traced.caller)),
        "evidence": [{"kind": item.kind, "media_type": item.media_type} for item in traced.evidence],
        "given": given,
    }
    return outline.model_copy(update=details)


def _changes(before: Value, after: Value, path: str = "") -> Iterator[tuple[str, tuple[Value, Value]]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from _changes(before.get(name), after.get(name), f"{path}.{name}" if path else name)
    elif before != after:
        yield path, (before, after)


def _as_failing_test(pack: Pack, promise: StatePromise | StepPromise, run: Counterexample) -> str | None:
    last = next((confirmed for confirmed in reversed(run.confirmed) if confirmed.case), None)
    # A test cannot state who reviews.
    if last is None or (isinstance(promise, StepPromise) and _only_who_differs(promise, cast(Decision, last.decision))):
        return None
    held = isinstance(promise, StepPromise) and (not promise.even_with_review or bool(promise.reviews))
    wanted = replace(cast(Decision, last.decision), verdict=Verdict.REVIEW if held else Verdict.REJECT)
    with suppress(InvalidRequest):
        text = as_test(Catalog([pack]), cast(Case, last.case), wanted, f"{promise.name} is kept")
        return _without_reasons(text)
    return None


def _only_who_differs(promise: StepPromise, decision: Decision) -> bool:
    """Returns whether the step has the verdict `review` already, and the promise is about whom it waits for."""
    return bool(decision.needs) and (bool(promise.reviews) or not promise.even_with_review)


def _without_reasons(test: str) -> str:
    """Removes the expected reasons from a test.

    The rule that will stop the proposal is yet to be written, so its code is not known.
    """
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.compose(test)
    ((_, tests),) = document.value
    ((_, only),) = tests.value
    expect = next(value for key, value in only.value if key.value == "expect")
    expect.value = [(key, value) for key, value in expect.value if key.value == "verdict"]
    yaml.serialize(document, text)
    return text.getvalue()
