"""Works out the calls of one step from live facts, with no ledger and no rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

from lockgate.core.case import Answer, Caller, Case, Found
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import StepDecision, next_reads, step_contexts
from lockgate.core.decision.rendered_request import RenderedCall, fill_results, for_display
from lockgate.core.decision.rendering import render_call
from lockgate.core.decision.step_context import ReadRequest, StepContext
from lockgate.core.decision.validate import validate
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import Json, Value
from lockgate.core.pack.find_warnings import WriteIdentity
from lockgate.core.pack.model import Entity, Pack, Search, Total, WriteCall
from lockgate.pipeline.predictions import predictions_of
from lockgate.store.ledger.proposal import Prediction
from lockgate.systems.connector import Connector


@dataclass(frozen=True)
class ProbedStep:
    context: StepContext
    calls: list[RenderedCall]  # each under a key that no system has seen

    @classmethod
    async def prepare(cls, pack: Pack, action: str, params: Json, systems: Mapping[str, Connector]) -> ProbedStep:
        """Reads the step's facts, and renders its calls.

        Raises `InvalidRequest` if the parameters do not fit, or a fact cannot be read.
        """
        catalog = Catalog([pack])
        steps, refusals = validate(catalog, [(action, params)])
        case = Case(steps, Caller("probe"), datetime.now(UTC), refusals=refusals)
        while requests := next_reads(catalog, case):
            answers = {read: await _answer(request, systems, case.now) for read, request in requests.items()}
            case = replace(case, answers={**case.answers, **answers})
        contexts = step_contexts(catalog, case)
        if reasons := refusals or contexts[0].reasons:
            raise InvalidRequest(f"Nothing was sent. {' '.join(reason.message for reason in reasons)}")
        context = contexts[0]
        try:
            return cls(context, [render_call(call, context.env, str(uuid4())) for call in context.action.write])
        except RuleError as error:
            raise InvalidRequest(f"Nothing was sent. The write cannot be made: {error}.") from None

    @property
    def predictions(self) -> tuple[Prediction, ...]:
        return predictions_of(self.context.pack, StepDecision(changes=tuple(self.context.changes)))

    def other_writes(self, number: int) -> Iterator[tuple[str, RenderedCall]]:
        """Yields calls like this one that its `find` must tell from it, each with words for it. None is ever sent."""
        action = self.context.action
        call = action.write[number]
        if call.find is None:
            return
        compared = [*call.find.match.values(), *call.find.filter.values()]
        names_nothing = call.find.items and not any(template.expressions for template in compared)
        if names_nothing or (action.repeat and call.find.items and not call.find.needs_baseline):
            yield from self._varied(number, "another write with the same parameters", {})
        key_names = {name for part in action.key for name in part.names}
        for name, value in self.context.step.params.items():
            if name in key_names and name not in self._behind_facts(call) and (other := _another(value)) is not None:
                yield from self._varied(number, f"a write with another {name}", {name: other})

    def _varied(self, number: int, words: str, changed: dict[str, Value]) -> Iterator[tuple[str, RenderedCall]]:
        call = self.context.action.write[number]
        own = self.calls[number]
        env = self.context.env | changed
        with suppress(RuleError):  # as for a `find` that holds an earlier call's result, which tells them apart
            # One record's state is the same for all who send the same.
            sends_the_same = for_display(render_call(call, env, own["key"])) == for_display(own)
            if (call.find and call.find.items) or not sends_the_same:
                other = render_call(call, env, str(uuid4()))
                yield words, other | {"find": fill_results(other["find"], {})}

    def _behind_facts(self, call: WriteCall) -> set[str]:
        """Returns the names that the call's `find` reads through a fact."""
        facts = {fact.name: fact.value.names for fact in self.context.action.facts}
        find = call.find
        templates = [find.request.path, *find.match.values(), *find.filter.values()] if find else []
        used = (name for template in templates for name in template.names if name in facts)
        return WriteIdentity(fact_names=facts).behind(used)


async def _answer(request: ReadRequest, systems: Mapping[str, Connector], now: datetime) -> Answer:
    source = request.source
    if isinstance(source, Entity | Search):
        return await systems[source.read.system].read(source, request.args, request.pack, now)
    return Found(Decimal(0) if isinstance(source, Total) else [])


def _another(value: Value) -> Value:
    """Returns another value of the same kind, or None for one that is absent or has parts."""
    match value:
        case bool():
            return not value
        case int() | Decimal():
            return value + 1
        case str():
            return f"{value}0"
        case date():
            return value - timedelta(days=1)
    return None
