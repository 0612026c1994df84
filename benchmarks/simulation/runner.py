"""Carries out one history on a deployment, and writes down what happened."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, assert_never

from benchmarks.simulation import ledgers, packs
from benchmarks.simulation import operations as op
from benchmarks.simulation.deployment import KEYS_KEPT, OPERATOR, Deployment
from benchmarks.simulation.journal import LIVE, Approval, Call, Journal, Request, Tick, Version, Violation
from benchmarks.simulation.model import Model
from benchmarks.simulation.mutations import mutated
from benchmarks.simulation.packs import BOOK, SUFFIX, Pack
from lockgate.pipeline.admission.admit import decide_again
from lockgate.store.registry.activation import WouldForget

PATIENCE = 120  # seconds, for one tick
_POLL = 0.002
_POLLS_FOR_AN_ANSWER = 10
_ROUNDS_TO_FINISH = 16
_TIME_TO_SETTLE = timedelta(hours=1)  # longer than a lease, `settle` and `lag` together
_FINAL = ("executed", "partial", "failed", "rejected", "degraded", "declined", "expired", "cancelled")


class Runner:
    """`number` must be new to the deployment: it goes into the names of actions, totals and records."""

    def __init__(self, deployment: Deployment, journal: Journal, number: int) -> None:
        self._deployment, self._erp, self._journal = deployment, deployment.erp, journal
        self._number, self._suffix = number, f"_h{number}"
        self._waiting: dict[asyncio.Task[None], str] = {}  # calls to the gateway, with the trace that they may stall in
        self._stalled_since: int | None = None
        self._crashed = False
        self._backed_up_at: int | None = None
        self._began = deployment.database.now()

    async def run(self, pack: Pack, operations: Iterable[op.Operation]) -> None:
        await self._begin(pack)
        for operation in operations:
            self._journal.operations.append((self._journal.tick, operation))
            await self._do(operation)
        await self._finish()

    async def _begin(self, pack: Pack) -> None:
        deployment = self._deployment
        lagging = pack["entities"]["account_h0"]["read"]["system"].endswith("lagging")
        await self._erp.open_book(BOOK.replace(SUFFIX, self._suffix), self._journal.records, lagging=lagging)
        # Always the same day, near the end of a month, so that windows end at the same place in every run.
        now = deployment.database.now()
        await deployment.skip(datetime(now.year + 1, 1, 30, 9, tzinfo=UTC) - now)
        self._began = deployment.database.now()
        deployment.events.clear()
        await self._install(pack, losses="what the history before has left")
        await self._end_tick()

    async def _finish(self) -> None:
        """With no fault left, everything that has begun must come to an end."""
        journal = self._journal
        await self._do(op.Mend())
        if journal.halts or journal.restores:
            await self._do(op.Lift())
        if any(request.approvals or request.confirmations for request in journal.with_status("held")):
            await self._do(op.Wait())
        for _ in range(_ROUNDS_TO_FINISH):
            if journal.with_status("executing"):
                await self._do(op.Wait(60))
            elif journal.with_status("unknown"):
                await self._do(op.Wait(60))
                await self._do(op.Resolve())
        for _ in journal.with_status("held"):
            await self._do(op.Cancel())

    async def _do(self, operation: op.Operation) -> None:
        journal, deployment = self._journal, self._deployment
        match operation:
            case op.Propose():
                self._send(operation)
            case op.Race(proposals):
                for proposal in proposals:
                    self._send(proposal)
            case op.Vote():
                await self._vote(operation)
            case op.Answer():
                self._answer(operation)
            case op.Undo():
                self._undo(operation)
            case op.Cancel(which):
                if request := self._pick(which, "held"):
                    await self._ask(OPERATOR, "POST", f"{_path(request)}/cancel", {})
            case op.Resolve(which):
                await self._resolve(which)
            case op.Erase(which):
                if request := self._pick(which, *_FINAL):
                    await self._ask(OPERATOR, "POST", "/v1/audit/erasures", {"proposal": request.view["id"]})
                    deployment.changed.add(request.view["id"])
            case op.Expire():
                await deployment.expire()
                deployment.changed |= {request.view["id"] for request in journal.requests if request.views}
            case op.Archive():
                await self._archive()
            case op.Break():
                self._erp.arm(operation)
            case op.Mend():
                await self._erp.mend()
            case op.Wait(minutes):
                await self._wait(timedelta(minutes=minutes))
            case op.Change():
                self._erp.change(operation)
                journal.changes.append((journal.tick, operation))
            case op.Activate(mutation, forget):
                newer = mutated(journal.pack, mutation) if mutation else journal.versions[-2:][0].pack
                await self._activate(newer, forget=forget)
            case op.Halt():
                await self._halt(operation)
            case op.Lift():
                await self._lift()
            case op.Revoke(name):
                await deployment.replace_key(name)
                journal.revocations.append((journal.tick, name))
            case op.Crash():
                await self._crash()
            case op.BackUp():
                deployment.database.back_up()
                self._backed_up_at = journal.tick
            case op.Restore(restart):
                await self._restore(restart=restart)
            case op.Compare(proposals):
                await self._compare(proposals)
            case op.Replay():
                cases = await deployment.cases_that_do_not_replay(since=journal.ticks[0].began)
                journal.violations += [Violation("does not replay", str(case)) for case in cases]
            case other:
                assert_never(other)
        await self._end_tick()

    # Operations.

    def _send(self, asked: op.Propose) -> Request:
        journal = self._journal
        request = Request(len(journal.requests), asked, journal.tick)
        journal.requests.append(request)
        self._start(self._propose(request), request)
        return request

    async def _propose(self, request: Request) -> None:
        asked, journal = request.asked, self._journal
        headers = {"traceparent": self._trace(request), "Lockgate-User": asked.user, "Idempotency-Key": asked.retry_key}
        body: object = {"steps": [{"action": step.action, "params": step.params} for step in asked.steps]}
        path = "/v1/checks" if asked.dry else "/v1/proposals"
        if asked.undoes:
            path = f"{_path(journal.requests[asked.undoes[0][0]])}/undo"
            body = {"steps": [position for _, position in asked.undoes]}
            headers["Lockgate-User"] = asked.user if asked.agent in op.AGENTS else None
        answer = await self._ask(asked.agent, "POST", path, body, **{k: v for k, v in headers.items() if v})
        request.answer, request.answered_at = answer, journal.tick
        # The answer's own flag will not do: a new proposal whose steps are all replayed has it too.
        decided = [event for event in self._deployment.events if event.type == "proposal.decided"]
        known = {other.view["id"] for other in journal.requests if other.views}
        is_new = answer.get("id") in {event.proposal for event in decided} - known
        if is_new and (not answer["replayed"] or answer["status"] == "executed"):
            request.views.append((journal.tick, answer))
            self._deployment.changed.add(answer["id"])

    async def _vote(self, vote: op.Vote) -> None:
        if not (request := self._pick(vote.which, "held")):
            return
        review = request.view["review"]
        path = f"{_path(request)}/{'approve' if vote.approve else 'decline'}"

        async def cast(voter: str) -> None:
            # It is noted first, since the reply may never come.
            approval = Approval(self._journal.tick, voter, review)
            request.approvals += [approval] * vote.approve
            answer = await self._ask(voter, "POST", path, {"digest": review["digest"]})
            if vote.approve and answer.get("status") in (403, 404, 409):
                request.approvals.remove(approval)

        for voter in vote.voters:
            if self._trace(request) not in self._erp.stalled_traces():
                self._start(cast(voter), request)
                await self._settle()

    def _answer(self, answer: op.Answer) -> None:
        if not (request := self._pick(answer.which, "held")):
            return
        review = request.view["review"]

        async def give() -> None:
            # It is noted first, since the reply may never come.
            confirmation = Approval(self._journal.tick, answer.user, review)
            request.confirmations += [confirmation] * answer.yes
            with suppress(asyncio.CancelledError):  # by a crash
                digest = review["digest"] if answer.yes else None
                if not await self._deployment.answer(answer.user, request.view["id"], digest) and answer.yes:
                    request.confirmations.remove(confirmation)

        self._start(give(), request)

    def _undo(self, undo: op.Undo) -> None:
        first = self._pick(undo.which, "executed", "partial")
        if first is None or first.view["erased"]:
            return
        model = Model(self._journal.pack)
        written = [
            (position, op.Step(shown["action"], shown["params"]))
            for position, shown in reversed(list(enumerate(first.view["steps"])))
            if shown["status"] == "executed" and not shown["replayed"]
        ]
        if undoable := [(position, step) for position, step in written if "undo" in model.action(step)]:
            steps = tuple(model.reversed(step) for _, step in undoable)
            undoes = tuple((first.number, position) for position, _ in undoable)
            for who in undo.by:
                self._send(op.Propose(steps, who or first.asked.agent, first.asked.user, undoes=undoes))

    async def _resolve(self, which: int) -> None:
        await self._erp.mend()
        await self._end_tick()
        if not (request := self._pick(which, "unknown")):
            return
        entry = self._erp.entry(await self._deployment.wire_key_in_doubt(request.view["id"]))
        body = {"outcome": "executed", "result": {"entry": entry["id"]}} if entry else {"outcome": "failed"}
        path, sure = f"{_path(request)}/resolve", {"comment": "Looked up.", "confirm": True}
        answer = await self._ask(OPERATOR, "POST", path, body | sure)
        if "has a part of this write" in answer.get("detail", ""):
            # Someone else has made the same change, so nothing is left to finish.
            await self._ask(OPERATOR, "POST", path, {"outcome": "executed"} | sure)

    async def _archive(self) -> None:
        journal = self._journal
        journal.violations += [Violation("does not verify", str(fault)) for fault in await self._deployment.archive()]
        for request in (request for request in journal.requests if request.status and request.archived_at is None):
            view = await self._ask(OPERATOR, "GET", _path(request))
            if view.get("status") != 404 and not view.get("archived"):
                continue
            request.archived_at = journal.tick
            request.was_archived = True
            expected = request.status if request.status in ("executed", "declined") else 404
            if request.status in (*LIVE, "partial") or view["status"] != expected:
                detail = f"Request {request.number} was {request.status}, and is {view['status']} once archived."
                journal.violations.append(Violation("changed answer", detail))

    async def _wait(self, span: timedelta) -> None:
        while self._erp.is_holding_up():
            await self._erp.release()
            await self._end_tick()
        await self._deployment.skip(span)
        self._erp.let_time_pass(forget_keys=span > KEYS_KEPT and not self._journal.restores)
        self._began = self._deployment.database.now()
        await self._deployment.sweep()

    async def _activate(self, pack: Pack, *, forget: bool) -> None:
        try:
            await self._install(pack)
        except WouldForget as refusal:
            if forget:
                await self._install(pack, losses=refusal.detail.replace(self._suffix, SUFFIX))

    async def _install(self, pack: Pack, losses: str = "") -> None:
        files = packs.files(packs.renamed(pack, SUFFIX, self._suffix))
        digest = await self._deployment.activate(files, forget=bool(losses))
        self._journal.versions.append(Version(self._journal.tick, pack, digest, losses))

    async def _halt(self, halt: op.Halt) -> None:
        scope = {name: value for name, value in vars(halt).items() if value}
        await self._ask(OPERATOR, "POST", "/v1/halts", {"reason": "Drawn.", **scope})
        self._journal.halts.append((self._journal.tick, halt))

    async def _lift(self) -> None:
        journal = self._journal
        if journal.restores and self._began - journal.ticks[journal.restores[-1][1]].ended < _TIME_TO_SETTLE:
            await self._wait(_TIME_TO_SETTLE)  # as the manual tells the operator to
            await self._end_tick()
        for halt in (await self._ask(OPERATOR, "GET", "/v1/halts"))["items"]:
            await self._ask(OPERATOR, "DELETE", f"/v1/halts/{halt['id']}")
        journal.lifts.append(journal.tick)

    async def _crash(self) -> None:
        self._crashed = True
        self._deployment.crash()
        self._erp.abandon_stalled()
        await self._settle()
        self._crashed = False

    async def _restore(self, *, restart: bool) -> None:
        """The gateway gets its turn first. Then the operator repeats what the manual says must be repeated."""
        journal, deployment, backup = self._journal, self._deployment, self._backed_up_at
        if backup is None:
            return
        self._backed_up_at = None
        if restart:
            await self._crash()
            await deployment.stop()
        deployment.database.restore()
        journal.restores.append((backup, journal.tick))
        for request in journal.requests:
            if request.archived_at is not None and request.archived_at > backup:
                request.archived_at = None
        if restart:
            await deployment.start()
        await deployment.run_jobs()
        await self._settle()
        for name in {name for tick, name in journal.revocations if tick > backup}:
            await deployment.replace_key(name)
        if journal.versions[-1].tick > backup:
            await self._activate(journal.pack, forget=True)
        for halt in [halt for tick, halt in journal.halts if tick > max([backup, *journal.lifts])]:
            await self._halt(halt)
        deployment.changed |= {request.view["id"] for request in journal.requests if request.views}

    async def _compare(self, proposals: tuple[op.Propose, ...]) -> None:
        await self._erp.mend()
        await self._end_tick()
        cases = []
        for asked in proposals:
            seen = len(self._deployment.events)
            request = self._send(op.Propose(asked.steps, asked.agent, asked.user, dry=True))
            await self._settle()
            decided = [event for event in self._deployment.events[seen:] if event.type == "check.decided"]
            cases += [(request, self._as_drawn(ledgers.stored_case(event))) for event in decided]
        self._journal.violations += ledgers.differences(self._journal, cases)

    # Ticks.

    def _start(self, call: Coroutine[Any, Any, None], request: Request) -> None:
        self._waiting[asyncio.create_task(call)] = self._trace(request)

    async def _settle(self) -> None:
        """Waits until all the gateway's work has ended, or has stalled at the ERP."""
        deadline, quiet_polls = time.monotonic() + PATIENCE, 0
        while time.monotonic() < deadline:
            for task in [task for task in self._waiting if task.done()]:
                del self._waiting[task]
                task.result()
            stalled = self._erp.stalled_traces()
            tasks = self._deployment.tasks
            working = [task for task in tasks if not (stalled and _waits_for_a_decision(task))]
            quiet = len(working) <= len(stalled) and stalled.issuperset(self._waiting.values())
            quiet_polls = quiet_polls + 1 if quiet else 0
            # If it is the write that stalled, the answer to the proposal is already on its way.
            if quiet_polls > (_POLLS_FOR_AN_ANSWER if self._waiting else 0):
                return
            # Nothing tells of a call that stalls, so that has to be polled for.
            await asyncio.wait([*tasks, *self._waiting], timeout=_POLL if self._erp.may_stall() else 1)
        raise TimeoutError(f"The gateway was still at work after {PATIENCE} s.")

    async def _end_tick(self) -> None:
        journal, deployment = self._journal, self._deployment
        await self._settle()
        changed, deployment.changed = deployment.changed, set()
        for request in journal.requests:
            if request.status and request.archived_at is None and request.view["id"] in changed:
                await self._look_at(request)
        by_trace = {self._trace(request): request for request in journal.requests}
        for calls, found in ((journal.attempts, self._erp.new_attempts()), (journal.writes, self._erp.new_writes())):
            calls += [Call(journal.tick, by_trace.get(trace), self._as_drawn(body)) for trace, body in found]
        if not self._erp.is_holding_up():
            self._stalled_since = None
        elif self._stalled_since is None:
            self._stalled_since = journal.tick
        journal.ticks.append(Tick(self._began, deployment.database.now(), self._stalled_since))
        self._began = deployment.database.now()

    async def _look_at(self, request: Request) -> None:
        tick = self._journal.tick
        conceals = any(rule.get("conceal") for rule in self._journal.pack["rules"].values())
        if request.views[-1][0] == tick and request.status not in LIVE and not (conceals or self._journal.restores):
            return  # the agent has just been told all about how it ended
        view = await self._ask(OPERATOR, "GET", _path(request))
        if view.get("status") == 404 and self._journal.restores:
            request.lost = True
        else:
            request.views = [*(seen for seen in request.views if seen[0] < tick), (tick, view)]

    # Talking to the gateway.

    async def _ask(self, who: str, method: str, path: str, body: object = None, **headers: str) -> Any:
        """The reply's body: a proposal, a list or a problem."""
        sent = "" if body is None else json.dumps(body).replace(SUFFIX, self._suffix)
        status, text = await self._deployment.call(who, method, path, sent, **headers)
        if status not in (400, 500):
            return json.loads(text.replace(self._suffix, SUFFIX) or "{}")
        if not self._crashed:
            self._journal.violations.append(Violation("server error", f"{method} {path}: {text}"))
        return {}

    def _as_drawn(self, value: Any) -> Any:
        return packs.renamed(value, self._suffix, SUFFIX)

    def _trace(self, request: Request) -> str:
        return f"00-{self._number:016x}{request.number + 1:016x}-{1:016x}-00"

    def _pick(self, which: int, *statuses: str) -> Request | None:
        found = self._journal.with_status(*statuses)
        return found[which % len(found)] if found else None


def _waits_for_a_decision(task: asyncio.Task[Any]) -> bool:
    """Whether it is the sweeper's, and only waits for the task that decides a proposal again."""
    step: Any = task.get_coro()
    while step is not None and getattr(step, "cr_code", None) is not decide_again.__code__:
        step = getattr(step, "cr_await", None)
    return step is not None


def _path(request: Request) -> str:
    return f"/v1/proposals/{request.view['id']}"
