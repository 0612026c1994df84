"""Judges a history by the ERP's own list of writes and the reference model. It shares no code with the gateway.

Each check is one invariant, for any pack and any history. Where the order of two things cannot be told from outside, a
check gives the gateway the benefit of the doubt.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from benchmarks.simulation.journal import LIVE, Approval, Journal, Request, Violation
from benchmarks.simulation.model import Books, Model, Names, Objection, evaluate, span
from benchmarks.simulation.operations import AGENTS, VOTERS, Step
from benchmarks.simulation.packs import MAIN, NAME, Section
from benchmarks.simulation.runs import Run, naming, sort_writes

_SOUGHT_FOR = timedelta(hours=72)
_WROTE_NOTHING = ("checked", "rejected", "degraded", "declined", "expired", "cancelled", "failed")


def violations(journal: Journal) -> list[Violation]:
    judge = Judge(journal)
    checks = (
        judge.every_write_was_proposed,
        judge.one_deed_one_write,
        judge.one_step_one_undo,
        judge.no_rule_is_broken,
        judge.what_is_said_is_so,
        judge.controls_hold,
        judge.refusals_have_grounds,
        judge.nothing_leaks,
    )
    return [*journal.violations, *(violation for check in checks for violation in check())]


class Judge:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._models = {version.digest: Model(version.pack) for version in journal.versions}
        self._runs, self._strays = sort_writes(journal, self._models)

    def every_write_was_proposed(self) -> Iterator[Violation]:
        for write in self._strays:
            yield Violation("stray write", f"No step accounts for {write.body}.")
        for run in self._runs:
            active = [version for version in self._journal.versions if version.tick <= run.decided][-1]
            if active.pack != run.model.pack and not self._restored(run.decided, run.tick):
                yield Violation("stale version", f"{run} was decided under a version that was not active.")

    # Keys.

    def one_deed_one_write(self) -> Iterator[Violation]:
        occurrences: list[list[Run]] = []
        for run in self._runs:
            if len(set(run.labels)) < len(run.labels):
                yield Violation("duplicate", f"{run} wrote {run.labels}.")
            earlier = next((runs for runs in reversed(occurrences) if self._same_deed(runs[-1], run)), None)
            if earlier is None:
                occurrences.append([run])
            elif self._was_finished(earlier[-1], run) and not self._only_adds_a_call(earlier, run):
                yield from self._new_occurrence(earlier[-1], run)
                occurrences.append([run])
            else:
                if twice := [label for before in earlier for label in before.labels if label in run.labels]:
                    yield Violation("duplicate", f"{run} wrote {twice} again, after {earlier[-1]}.")
                earlier.append(run)

    def one_step_one_undo(self) -> Iterator[Violation]:
        """And only by its own agent, or by someone with the role."""
        undone: dict[tuple[int, int], Run] = {}
        for run in (run for run in self._runs if run.request.asked.undoes):
            asked = run.request.asked
            step = asked.undoes[run.position]
            if asked.agent in VOTERS and "manager" not in VOTERS[asked.agent]:
                yield Violation("unauthorised undo", f"{run} was started by {asked.agent}, who lacks the role.")
            earlier = undone.get(step)
            if earlier and earlier.request is not run.request and not self._lost(earlier, run):
                yield Violation("undone twice", f"{run} undid the same step as {earlier}.")
            if _is_whole(run, self._journal.tick):
                undone[step] = run

    def _same_deed(self, earlier: Run, run: Run) -> bool:
        """By the earlier one's key, unless that was forgotten on record. With `former_keys`, by the new key too."""
        if earlier.step.action != run.step.action or self._forgotten(run.step.action, earlier, run):
            return False
        if self._lost(earlier, run) and self._may_repeat_a_lost_write(run):
            return False
        erased = earlier.request.erased
        linked = "former_keys" in run.model.action(run.step) and not erased and not self._lost(earlier, run)
        models = (earlier.model, run.model) if linked else (earlier.model,)
        return any(model.key(earlier.step) == model.key(run.step) for model in models)

    def _may_repeat_a_lost_write(self, run: Run) -> bool:
        """A reviewer has approved it, or the gateway no longer looks for what a restore has lost."""
        journal = self._journal
        lifts = [tick for tick in journal.lifts if journal.restores[-1][1] < tick < run.decided]
        late = bool(lifts) and journal.ticks[run.decided].ended - journal.ticks[lifts[0]].began > _SOUGHT_FOR
        warned = any(
            reason["code"].endswith("_after_restore") for _, view in run.request.views for reason in view["reasons"]
        )
        return late or (warned and bool(self._approvals(run)))

    def _only_adds_a_call(self, earlier: list[Run], run: Run) -> bool:
        """Whether a restore has lost that a partial step was finished, and the run repeats no call: a stated limit."""
        lost = len(earlier) > 1 and self._restored(earlier[-1].tick, run.tick)
        return lost and all(label not in run.labels for before in earlier for label in before.labels)

    def _was_finished(self, earlier: Run, run: Run) -> bool:
        """It is not enough to count calls: a later version may have dropped the one that was left."""
        if set(earlier.model.labels(earlier.step)) <= set(earlier.labels):
            return True
        return any(
            earlier.writes[-1].tick <= tick <= run.tick and shown["status"] == "executed" and not shown["replayed"]
            for request in self._journal.requests
            for tick, view in request.views
            for position, (step, shown) in enumerate(zip(request.asked.steps, view["steps"], strict=True))
            if _named(step) == _named(earlier.step) and not (request is run.request and position >= run.position)
            if request is not earlier.request or position == earlier.position
        )

    def _new_occurrence(self, earlier: Run, run: Run) -> Iterator[Violation]:
        repeat = run.model.action(run.step).get("repeat")
        if not repeat:
            yield Violation("duplicate", f"{run} wrote the deed of {earlier} again.")
        elif not self._disturbed(run) and not evaluate(repeat["when"], self._names(run, run.books)):
            yield Violation("duplicate", f"{run} repeated {earlier}, although `repeat` did not hold.")
        elif repeat["review"] and not self._approvals(run):
            yield Violation("unapproved", f"{run} repeated {earlier} with no review.")
        elif self._is_retry(earlier, run) and not self._approvals(run) and not self._disturbed(run):
            start = next(other for other in self._runs if other.request is run.request).books
            if not evaluate(repeat["when"], self._names(run, start)):
                detail = f"{run} repeated {earlier}, for no reason but the plan's own earlier steps."
                yield Violation("retry written", detail)

    @staticmethod
    def _is_retry(earlier: Run, run: Run) -> bool:
        first, second = earlier.request.asked, run.request.asked
        same = (first.steps, first.agent, first.user) == (second.steps, second.agent, second.user)
        return same and earlier.request is not run.request

    # Rules, caps and reviews.

    def no_rule_is_broken(self) -> Iterator[Violation]:
        """Each step, decided on the ERP's records as they were just before its first write."""
        for run in self._runs:
            if self._disturbed(run):
                continue
            names = self._names(run, run.books)
            if "missing" in names:
                yield Violation("broken rule", f"{run} was written although its {names['missing']} does not exist.")
                continue
            if MAIN in run.labels and run.amount != (due := run.model.amount(run.step, MAIN, names)):
                yield Violation("stale write", f"{run} sent {run.amount}, where the records call for {due}.")
            totals = {name: self._total(run, name) for name in run.model.selected("totals", run.step)}
            for objection in run.model.objections(run.step, names | totals):
                when = run.model.pack["rules"].get(objection.code, {}).get("when", "")
                capped = any(name in when for name in (*totals, *run.model.pack["history"]))
                detail = f"{run} was written although {objection.code} fires{f' on {totals}' if capped else ''}."
                if objection.refuses:
                    yield Violation("broken cap" if capped else "broken rule", detail)
                elif objection.then == "confirm":
                    if not self._confirmations(run):
                        yield Violation("unconfirmed", detail)
                elif objection.delay:
                    if not self._has_waited(run, span(objection.delay)):
                        yield Violation("not delayed", detail)
                elif not self._is_approved(run, objection, names):
                    yield Violation("unapproved", detail)

    def _names(self, run: Run, books: Books) -> Names:
        def rows(history: str, group: str) -> list[Run]:
            whole = [other for other in self._counted(run, "history", history) if _is_whole(other, run.tick)]
            return [other for other in whole if self._group(other, run, "history", history) == (group,)]

        return run.model.names(run.step, run.request.asked, books, rows)

    def _total(self, run: Run, name: str) -> Decimal:
        """The least that the total can be, by what the ERP was sent."""
        total = run.model.pack["totals"][name]
        amount = Decimal(0)
        for other in (*self._counted(run, "totals", name), run):
            own = self._group(run, other, "totals", name)
            if MAIN in other.labels and self._group(other, other, "totals", name) == own:
                share = other.amount if "sum" in total else 1
                settled = other.request is run.request or other.request.status == "executed"
                amount += max(share, 0) if other.request.asked.undoes and settled else share
        return amount

    def _group(self, run: Run, under: Run, section: str, name: str) -> tuple[object, ...]:
        """A run's group, by the version that decided `under`."""
        names = run.model.names(run.step, run.request.asked, run.books)
        return under.model.group(under.model.pack[section][name], names)

    def _counted(self, run: Run, section: str, name: str) -> Iterator[Run]:
        """The earlier runs that the gateway must have counted, and all that may have lowered a total."""
        tally, ticks = run.model.pack[section][name], self._journal.ticks
        for other in self._runs[: self._runs.index(run)]:
            if name not in other.model.selected(section, other.step):
                continue
            if "sum" in tally and (other.amount or 0) < 0:
                yield other
                continue
            remembered = not self._forgotten(name, other, run) and not self._lost(other, run)
            recent = run.model.in_window(tally, ticks[other.decided].began, ticks[run.tick].ended)
            if remembered and recent and self._was_decided_first(other, run):
                yield other

    @staticmethod
    def _was_decided_first(other: Run, run: Run) -> bool:
        if other.request is run.request or other.decided != run.decided:
            return other.decided <= run.decided
        # Of two alike that raced, the second to be decided met the same rules on the same sum.
        return other.step.action == run.step.action and other.request.views[0][1]["status"] != "held"

    def _approvals(self, run: Run) -> list[Approval]:
        """Those that were given for what was then sent, in time, with a key that was still good."""
        others = [approval for approval in run.request.approvals if approval.voter != run.request.asked.agent]
        return self._standing(run, others)

    def _confirmations(self, run: Run) -> list[Approval]:
        """Likewise, by the proposal's own user, and not before a restore."""
        own = [one for one in run.request.confirmations if one.voter == run.request.asked.user]
        return [one for one in self._standing(run, own) if not self._restored(one.tick, run.decided)]

    def _has_waited(self, run: Run, delay: timedelta) -> bool:
        """Since it was proposed, and since its user's yes."""
        ticks = self._journal.ticks
        start = min((one.tick for one in self._confirmations(run)), default=run.request.tick)
        return ticks[run.decided].ended - ticks[start].began >= delay

    def _standing(self, run: Run, approvals: list[Approval]) -> list[Approval]:
        decided_at = self._journal.ticks[run.decided].began
        sent = {(write.body["call"], write.body.get("amount")) for write in run.writes}

        def stands(approval: Approval) -> bool:
            shown = [call["body"] for call in approval.review["write"][run.position]]
            seen = {(body["call"], body.get("amount")) for body in shown}
            revocations = [tick for tick, name in self._journal.revocations if name == approval.voter]
            revoked = any(approval.tick < tick < run.decided for tick in revocations)
            # The same review expires later once its user has confirmed it, or its delay has begun.
            held = [view["review"] for _, view in run.request.views if "confirmation" in view or "delay" in view]
            same = [review for review in held if review["digest"] == approval.review["digest"]]
            expiry = max(datetime.fromisoformat(review["expires_at"]) for review in (approval.review, *same))
            in_time = approval.tick <= run.decided and decided_at < expiry
            return sent <= seen and in_time and not revoked

        return [approval for approval in approvals if stands(approval)]

    def _is_approved(self, run: Run, objection: Objection, names: Names) -> bool:
        review: Section = objection.review or {"role": "reviewer", "quorum": 1}
        excluded = [evaluate(name, names) for name in review.get("exclude", ())]
        approvals = [approval for approval in self._approvals(run) if approval.voter not in excluded]
        qualified = {approval.voter for approval in approvals if review["role"] in VOTERS[approval.voter]}
        if len(qualified) >= review["quorum"]:
            return True
        if not (escalate := review.get("escalate")):
            return False
        ticks = self._journal.ticks
        overdue = ticks[run.request.tick].began + span(escalate["after"])
        return any(escalate["to"] in VOTERS[one.voter] and ticks[one.tick].ended > overdue for one in approvals)

    # Answers.

    def what_is_said_is_so(self) -> Iterator[Violation]:
        for request in self._journal.requests:
            own = [run for run in self._runs if run.request is request]
            for tick, view in request.views:
                yield from self._view_is_true(request, own, tick, view)
            if request.answer and request.answer.get("status") == "executed":
                for step in request.asked.steps:
                    if MAIN not in self._written(step, request.answered_at) and not self._made_outside(request, step):
                        yield Violation("phantom write", f"Request {request.number} was told that {step} is written.")
            if request.status in ("executing", "unknown"):
                yield Violation("unfinished", f"Request {request.number} stays {request.status} with no fault left.")

    def _view_is_true(self, request: Request, own: list[Run], tick: int, view: Any) -> Iterator[Violation]:
        said = f"Request {request.number} was {view['status']} at tick {tick}"
        later = [other["status"] for seen, other in request.views if seen > tick and not self._restored(tick, seen)]
        if view["status"] not in LIVE and set(later) - {view["status"]}:
            yield Violation("changed answer", f"{said}, and then {later}.")
        for position, (step, shown) in enumerate(zip(request.asked.steps, view["steps"], strict=True)):
            runs = [run for run in own if run.position == position]
            # Until its review ends, a skipped step may yet turn out to be a new occurrence, and be reviewed as one.
            denied = shown["status"] in _WROTE_NOTHING or (shown["replayed"] and view["status"] != "held")
            if denied and any(not self._is_excused(run, tick) for run in runs):
                yield Violation("denied write", f"{said}, but step {position} wrote {runs[0].labels}.")
            if (
                shown["status"] == "executed"
                and not shown["replayed"]
                and not self._takes_a_lost_write(step, view, tick)
            ):
                model = self._models[view["packs"][NAME]]
                if self._takes_an_outside_change(request, step, model, tick):
                    continue
                if lacking := set(model.labels(step)) - self._written(step, tick):
                    yield Violation("phantom write", f"{said}, but the ERP lacks {sorted(lacking)} of step {position}.")
                elif not runs and self._was_whole_already(step, model, request):
                    yield Violation("phantom write", f"{said}, but step {position} wrote nothing new.")

    def _takes_a_lost_write(self, step: Step, view: Any, tick: int) -> bool:
        """Whether the step is flagged as found, and a lost write with other parameters had its key: a stated limit."""
        return "found_after_restore" in view["flags"] and any(
            run.step.action == step.action
            and _named(run.step) != _named(step)
            and run.model.key(run.step) == run.model.key(step)
            and self._restored(run.tick, tick)
            for run in self._runs
        )

    def _takes_an_outside_change(self, request: Request, step: Step, model: Model, tick: int) -> bool:
        """Whether the step is found by its effects, and a record was changed from outside meanwhile: a stated limit."""
        by_effects = any(call.get("find") == "effects" for call in model.action(step)["write"])
        return by_effects and any(request.tick < changed <= tick for changed, _ in self._journal.changes)

    def _made_outside(self, request: Request, step: Step) -> bool:
        """Whether the request repeats an earlier one whose step took an outside change for its own write."""
        model = self._models.get(request.answer["packs"].get(NAME))
        earlier = (other for other in self._journal.requests[: request.number] if step in other.asked.steps)
        return model is not None and any(
            self._takes_an_outside_change(other, step, model, request.answered_at) for other in earlier
        )

    def _is_excused(self, run: Run, tick: int) -> bool:
        """Whether a restore has forgotten what was said at `tick`, and people have approved the run since."""
        return any(self._restored(tick, approval.tick) for approval in self._approvals(run))

    def _written(self, step: Step, tick: int) -> set[str]:
        writes = [write.body for write in self._journal.writes if write.tick <= tick]
        return {body["call"] for body in writes if naming(body["action"], body) == _named(step)}

    def _was_whole_already(self, step: Step, model: Model, request: Request) -> bool:
        earlier = [run for run in self._runs if _named(run.step) == _named(step) and run.tick < request.tick]
        return bool(earlier and model.action(step).get("repeat")) and _is_whole(earlier[-1], request.tick - 1)

    def controls_hold(self) -> Iterator[Violation]:
        journal = self._journal
        for attempt in journal.attempts:
            if (request := attempt.request) is None:
                continue
            agent, action = request.asked.agent, attempt.body["action"]
            lifted = max((tick for tick in journal.lifts if tick <= attempt.tick), default=-1)
            for tick, halt in journal.halts:
                if lifted < tick <= attempt.tick and halt.agent in (None, agent) and halt.action in (None, action):
                    yield Violation("halted", f"Request {request.number} sent a call at tick {attempt.tick}: {halt}.")
            if any(name == agent and request.tick < tick < attempt.tick for tick, name in journal.revocations):
                yield Violation("revoked", f"Request {request.number} sent a call after its key was revoked.")

    def refusals_have_grounds(self) -> Iterator[Violation]:
        """A rule on records alone that the gateway names for a plan's first step also fires in the model."""
        for request in self._journal.requests:
            if not request.views or request.asked.dry or request.answered_at != request.tick:
                continue
            if any(write.tick == request.tick for write in self._journal.writes):
                continue
            view, step = request.views[0][1], request.asked.steps[0]
            codes = {reason["code"] for reason in view["reasons"] if reason["step"] == 0}
            if view["status"] not in ("rejected", "held") or NAME not in view["packs"]:
                continue
            model = self._models[view["packs"][NAME]]
            names = model.names(step, request.asked, Books.at(self._journal, request.tick))
            fired = {found.code for found in model.objections_on_records(step, names)}
            rules = {name for name, rule in model.pack["rules"].items() if "_h0" not in rule["when"]}
            if concealing := codes & _concealing(model):
                codes = concealing  # such a refusal waits for no write, so its other reasons may be from before one
            if "missing" not in names and (groundless := codes & rules - fired):
                yield Violation("groundless refusal", f"Request {request.number} was given {sorted(groundless)}.")

    def nothing_leaks(self) -> Iterator[Violation]:
        for request in self._journal.requests:
            answer = request.answer or {}
            if request.asked.agent in AGENTS and (model := self._models.get(answer.get("packs", {}).get(NAME))):
                concealing = _concealing(model)
                codes = {reason["code"] for reason in answer["reasons"]}
                if codes & concealing and codes - concealing:
                    yield Violation("leak", f"Request {request.number} was told {sorted(codes)}.")
            values = [
                step.params[name] for step in request.asked.steps for name in step.params.keys() & {"ref", "iban"}
            ]
            for _, view in request.views:
                if view["erased"] and any(value in str(view) for value in values):
                    yield Violation("leak", f"Request {request.number} is erased, and still shows a parameter.")

    # What the guarantees leave out.

    def _disturbed(self, run: Run) -> bool:
        """Whether a record was changed from outside between the reading of the facts and the write."""
        stalled = self._journal.ticks[run.decided - 1].stalled_since
        read = run.decided if stalled is None else stalled
        return any(read < tick <= run.writes[-1].tick for tick, _ in self._journal.changes)

    def _forgotten(self, name: str, earlier: Run, run: Run) -> bool:
        first, last = sorted((earlier.decided, run.decided))
        return any(first < version.tick <= last and name in version.forgets for version in self._journal.versions)

    def _lost(self, earlier: Run, run: Run) -> bool:
        """Whether a restore between the two went back to before the earlier one's last write."""
        restores = [(backup, tick) for backup, tick in self._journal.restores if earlier.decided < tick <= run.tick]
        return any(backup < earlier.writes[-1].tick for backup, _ in restores)

    def _restored(self, first: int, last: int) -> bool:
        return any(first < restore <= last for _, restore in self._journal.restores)


def _named(step: Step) -> tuple[str, ...]:
    return naming(step.action, step.params)


def _is_whole(run: Run, tick: int) -> bool:
    return set(run.model.labels(run.step)) <= {write.body["call"] for write in run.writes if write.tick <= tick}


def _concealing(model: Model) -> set[str]:
    return {name for name, rule in model.pack["rules"].items() if rule.get("conceal")}
