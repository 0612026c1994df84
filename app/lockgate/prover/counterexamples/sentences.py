"""Puts records, steps and values into sentences."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import cast

from lockgate.core.case import Found, Missing, Read, ReviewRequirement
from lockgate.core.decision.decide import Decision
from lockgate.core.language.maps import Map
from lockgate.core.language.tree import Expression, Lookup, Walk
from lockgate.core.language.types import Record, Value
from lockgate.core.language.values import to_json
from lockgate.core.pack.model import Action, Entity, OutsideEvent, Pack, Total, Verdict
from lockgate.prover.counterexamples.confirm import ConfirmedStep
from lockgate.prover.encoding import pack_queries

_LISTED_ITEMS = 6
_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Mentions:
    """The names and fields that an explanation includes."""

    names: frozenset[str]  # parameters, totals, `caller`, `now` and the like
    fields: frozenset[str]
    sources: frozenset[str]

    @classmethod
    def read_by(cls, expressions: Iterable[Expression]) -> Mentions:
        parts = list(expressions)
        sources = (node.source for node in pack_queries.nodes(parts) if isinstance(node, Lookup | Walk))
        names = (name for part in parts for name in part.names)
        return cls(frozenset(names), frozenset(pack_queries.fields_read(parts)), frozenset(sources))


class CounterexampleWriter:
    """Puts records and steps into sentences. It says only what is worth a mention, and nothing twice."""

    def __init__(self, pack: Pack, mentions: Mentions, *, timed: bool) -> None:
        self.known: dict[Read, Value] = {}  # None for the record that the story follows
        self._pack, self._mentions, self._timed = pack, mentions, timed
        self._now: datetime | None = None

    def record(self, entity: Entity, args: Sequence[Value], record: Value) -> str:
        named = f"{entity.name.replace('_', ' ')} {' '.join(map(spelt, args))}"
        if record is None:
            return f"there is no {named}"
        shown = _pairs(self.trimmed(record, entity.args))
        return f"the {named} has {shown}" if shown else f"the {named} exists"

    def trimmed(self, value: Value, without: Collection[str] = ()) -> Value:
        """Returns the value with only the fields that are worth a mention. A record inside it with none stays whole."""
        if isinstance(value, list):
            return [self.trimmed(item) or item for item in value]
        if isinstance(value, Map):
            return {key: self.trimmed(part) or part for key, part in value.items()}
        if not isinstance(value, dict):
            return value
        kept = (name for name in value if name in self._mentions.fields and name not in without)
        return {name: self.trimmed(value[name]) or value[name] for name in kept}

    def circumstances(self, confirmed: ConfirmedStep, *, changes: bool = True) -> Iterator[str]:
        """Yields what the step finds. With `changes` it is part of a sequence, whose steps show the ledger."""
        if confirmed.case is None or confirmed.decision is None:
            return
        for read, ask in confirmed.asks.items() if confirmed.index == 0 else ():
            if read.name not in (self._mentions.names if read.kind == "total" else self._mentions.sources):
                continue
            answer = confirmed.case.answers[read]
            value = answer.value if isinstance(answer, Found) else None
            counted = read.kind in ("total", "history")
            if (counted and changes) or (read in self.known and self._is_known(read, value, counted)):
                continue
            now = "Meanwhile, " if read in self.known else ""
            self.known[read] = value
            if isinstance(ask.source, Entity):
                sentence = now + self.record(ask.source, ask.args, value)
            elif isinstance(ask.source, Total):
                sentence = f"Earlier proposals have brought {read.name} to {spelt(value)}"
            else:
                sentence = f"{now}{read.name}({', '.join(map(spelt, ask.args))}) gives {spelt(self.trimmed(value))}"
            if not isinstance(answer, Found | Missing):
                yield f"The reply for {read.name} does not fit its declaration: {answer.cause}."
            elif value or isinstance(ask.source, Entity):
                yield f"{sentence[0].upper()}{sentence[1:]}." if read.kind == "entity" else f"{sentence}."
        for change in confirmed.decision.steps[confirmed.index].changes if changes else ():
            if self.known.get(change.read) is not None:
                self.known[change.read] = change.after

    def _is_known(self, read: Read, value: Value, counted: bool) -> bool:
        return counted or self.known[read] is None or self.trimmed(self.known[read]) == self.trimmed(value)

    def event(self, confirmed: ConfirmedStep) -> str:
        traced = confirmed.traced
        if isinstance(traced.trigger, Action):
            sentence = (
                f"{'in the same plan, ' if traced.same_plan else ''}{self.proposal(confirmed)}. {_outcome(confirmed)}"
            )
        elif isinstance(traced.trigger, OutsideEvent):
            sentence = f"outside the gateway, {traced.trigger.name} happens{_with(traced.params)}."
        else:
            sentence = "time has passed."
        return self.timed(confirmed, sentence)

    def timed(self, confirmed: ConfirmedStep, sentence: str) -> str:
        """Returns the sentence with the time before it, where that matters and has changed."""
        before, self._now = self._now, confirmed.traced.now
        if not self._timed or before == self._now:
            return sentence[0].upper() + sentence[1:]
        local = self._now.astimezone(self._pack.timezone)
        clock = local.time().isoformat("auto" if local.second or local.microsecond else "minutes")
        return f"On {local.date()} at {clock}, {sentence}"

    def proposal(self, confirmed: ConfirmedStep) -> str:
        traced = confirmed.traced
        described = {name: value for name, value in asdict(traced.caller).items() if value is not False}
        caller = f" ({_pairs(described)})" if "caller" in self._mentions.names else ""
        evidence = [{"kind": item.kind, "media_type": item.media_type} for item in traced.evidence]
        attached = f", and attaches {spelt(evidence)}" if evidence and "evidence" in self._mentions.names else ""
        params = {
            name: self.trimmed(value) or value for name, value in traced.params.items() if name in self._mentions.names
        }
        return f"an agent{caller} proposes {traced.trigger.name}{_with(params)}{attached}"


def spelt(value: Value) -> str:
    if isinstance(value, dict):
        return f"({_pairs(value)})"
    if isinstance(value, list | tuple):
        more = f", and {len(value) - _LISTED_ITEMS} more" if len(value) > _LISTED_ITEMS else ""
        return f"[{', '.join(map(spelt, value[:_LISTED_ITEMS]))}{more}]"
    if isinstance(value, str):
        return (
            f"a text of {len(value)} characters"
            if len(value) > _QUOTED_LENGTH
            else json.dumps(value, ensure_ascii=False)
        )
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else str(to_json(value))


def _pairs(record: Record) -> str:
    return ", ".join(f"{name} {spelt(value)}" for name, value in record.items())


def _with(params: Record) -> str:
    given = _pairs({name: value for name, value in params.items() if value is not None})
    return f" with {given}" if given else ""


def reason_codes(confirmed: ConfirmedStep) -> list[str]:
    reasons = cast(Decision, confirmed.decision).reasons
    return list(dict.fromkeys(reason.code for reason in reasons if reason.step == confirmed.index))


def _outcome(confirmed: ConfirmedStep) -> str:
    verdict, status = cast(Decision, confirmed.decision).verdict, confirmed.traced.status
    codes = f" ({', '.join(found)})" if (found := reason_codes(confirmed)) else ""
    if verdict is Verdict.ACCEPT:
        return "It is accepted." if status == "executed" else "It is accepted, and the system refuses it."
    if verdict is not Verdict.REVIEW:
        return f"It is {status}{codes}."
    if not cast(Decision, confirmed.decision).staff_needs:
        return f"It waits for no vote{codes}, and is {'written' if status == 'executed' else status}."
    return f"It goes to review{codes}, and is {'approved' if status == 'executed' else status}."


def votes_asked(needs: Sequence[ReviewRequirement]) -> str:
    return "; ".join(dict.fromkeys(map(_votes, needs))) or "no review"


def _votes(need: ReviewRequirement) -> str:
    if need.hold == "confirm":
        return f"the user's confirmation, within {need.expires / 60:g} min"
    if need.delay:
        return f"a delay of {need.delay / 60:g} min"
    said = f"{need.quorum} {'approval' if need.quorum == 1 else 'approvals'} by the role {need.role}"
    said += ", agents included" if need.agents else ""
    said += f", not by {' or '.join(map(spelt, need.exclude))}" if need.exclude else ""
    said += f", within {need.expires / 3600:g} h" if need.expires != ReviewRequirement("").expires else ""
    if need.escalate_to:
        hours = f"{need.escalate_after / 3600:g} h" if need.escalate_after else ""
        declines = f"{need.escalate_after_declines} declines" if need.escalate_after_declines else ""
        after = " or ".join(filter(None, (hours, declines)))
        said += f", or after {after} {need.escalate_quorum or need.quorum} by the role {need.escalate_to}"
    return said
