"""Answers what a decision asks: the systems about records, the ledger about totals and histories, and documents."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from decimal import Decimal

import orjson

from lockgate.core.case import Answer, Caller, Case, Found, Read, Reason, Unavailable
from lockgate.core.decision import totals
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import next_reads, takes_one_round
from lockgate.core.decision.step_context import ReadRequest
from lockgate.core.language.types import Json
from lockgate.core.language.values import InvalidValue, from_json
from lockgate.core.pack.model import Document, History, Total, Verdict
from lockgate.core.value_class import replace
from lockgate.pipeline.context import PipelineContext
from lockgate.store.ledger import hashing
from lockgate.store.ledger.questions import TallyAnswer, TallyQuestion
from lockgate.systems.connector import read_unless_overloaded


class FactReader:
    """Reads what one decision needs. All its reads are made after one ticket."""

    def __init__(self, context: PipelineContext, proposal_id: str, known: Mapping[Read, Answer] | None = None) -> None:
        self.asked: dict[Read, ReadRequest] = {}
        self.tallies: dict[Read, TallyAnswer] = {}
        self._answers: dict[Read, Answer] = dict(known or {})
        self._context = context
        self._proposal_id = proposal_id

    async def complete(self, catalog: Catalog, case: Case) -> Case:
        """Returns the case with all its answers. Reads that do not depend on each other run together."""
        most = self._context.limits.reads
        case = replace(case, answers=self._answers)
        while asks := await self._context.pacer.run(next_reads, catalog, case):
            self.asked |= asks
            if len(self.asked) > most and sum(read.kind in ("entity", "search") for read in self.asked) > most:
                message = f"Deciding this needs more than {most} reads. Split it into smaller proposals."
                return replace(case, refusals=(Reason("too_many_reads", Verdict.DEGRADE, message, 0),))
            await self._answer_all(asks, case)
            if takes_one_round(catalog, case):
                break
        return case

    def forget_tallies(self) -> None:
        """Drops what the ledger answered, so that `complete` asks it again and keeps the systems' answers."""
        for read in self.tallies:
            del self._answers[read]
        self.tallies.clear()

    async def _answer_all(self, asks: Mapping[Read, ReadRequest], case: Case) -> None:
        """Makes the reads together. The first needs no task of its own."""
        (first, ask), *others = asks.items()
        loop = asyncio.get_running_loop()
        tasks = {read: loop.create_task(self._answer(read, other, case)) for read, other in others}
        try:
            self._answers[first] = await self._answer(first, ask, case)
            for read, task in tasks.items():
                self._answers[read] = await task
        except BaseException:
            for task in tasks.values():
                task.cancel()
            raise

    async def _answer(self, read: Read, ask: ReadRequest, case: Case) -> Answer:
        source = ask.source
        now = case.now
        if isinstance(source, Document):
            return await self._context.documents.answer(source, ask.args, case)
        if not isinstance(source, History | Total):
            return await read_unless_overloaded(
                self._context.systems[source.read.system], source, ask.args, ask.pack, now
            )
        bucket = hashing.bucket(self._context.deployment, totals.bucket(ask.pack, source, ask.args))
        since = totals.window_start(source.window, now, ask.pack.timezone)
        if isinstance(source, History):
            question = TallyQuestion(bucket, since, tuple(sorted(source.statuses)), source.max_items + 1)
        else:
            question = TallyQuestion(bucket, since)
        answer, rows = await self._context.ledger.tally(question, without=self._proposal_id)
        self.tallies[read] = answer
        return _history(source, rows) if isinstance(source, History) else Found(Decimal(answer.seen))


def _history(history: History, stored: list[Json]) -> Answer:
    if len(stored) > history.max_items:
        return totals.overflowed(history)
    found = []
    for status, content in stored:
        action, params, at, agent, user = orjson.loads(content)
        row = totals.history_row(history, action, params, status, at, Caller(agent, user=user))
        try:
            found.append(from_json(history.record, row))
        except InvalidValue as error:
            return Unavailable(f"an earlier step does not fit it: {error}", lasting=True)
    return Found(found)
