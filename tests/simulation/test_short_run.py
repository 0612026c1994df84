"""A few drawn histories on the real gateway, and proof that the judge would have spoken up."""

from collections import Counter
from copy import deepcopy
from dataclasses import replace

import pytest

from benchmarks.simulation import judge
from benchmarks.simulation.figures import count
from benchmarks.simulation.fixes import SAFEGUARDS
from benchmarks.simulation.histories import draw_outline
from benchmarks.simulation.journal import Call
from benchmarks.simulation.operations import Halt
from benchmarks.simulation.packs import MAIN
from benchmarks.simulation.simulation import simulating
from tests.support.site import run_async

SEEDS = range(32)


@pytest.fixture(scope="module")
def outcomes(cluster, tmp_path_factory):
    async def run():
        async with simulating(cluster, tmp_path_factory.mktemp("simulation")) as simulation:
            return {seed: await simulation.draw(seed) for seed in SEEDS}

    return run_async(run())


def test_no_history_breaks_a_guarantee(outcomes):
    failures = [f"Seed {seed}:\n{outcome}" for seed, outcome in outcomes.items() if outcome.violations]
    assert not failures, f'{failures[0]}\nTo shrink it: make simulate ARGS="--seed N --histories 1"'


def test_the_histories_get_past_the_happy_path(outcomes):
    figures = sum((count(outcome.journal) for outcome in outcomes.values()), Counter())
    statuses = ("executed", "rejected", "held", "partial", "failed", "executing")
    reached = ("approvals", "later versions activated", *(f"proposals that were {status}" for status in statuses))
    reached += ("confirmations", "writes after a delay", "undos that were written")
    assert [name for name in reached if not figures[name]] == []


def _write_twice(journal):
    journal.writes.insert(0, journal.writes[0])


def _lose_the_writes(journal):
    journal.writes.clear()


def _write_for_nobody(journal):
    journal.writes.append(Call(journal.writes[-1].tick, None, journal.writes[-1].body))


def _send_more(journal):
    for write in journal.writes:
        if "amount" in write.body and write.body["call"] == MAIN:
            write.body["amount"] = "9000.00"


def _close_the_accounts(journal):
    for account in journal.records["account"].values():
        account["status"] = "closed"


def _drop_the_votes(journal):
    for request in journal.requests:
        request.approvals.clear()


def _ask_every_user(journal):
    for version in journal.versions:
        version.pack["rules"]["ask"] = {"for": list(version.pack["actions"]), "when": "True", "then": "confirm"}


def _stop_the_clock(journal):
    journal.ticks[:] = [
        replace(tick, began=journal.ticks[0].began, ended=journal.ticks[0].began) for tick in journal.ticks
    ]


def _let_a_reviewer_undo(journal):
    for request in (request for request in journal.requests if request.asked.undoes):
        request.asked = replace(request.asked, agent="rita")


def _halt_at_the_start(journal):
    journal.halts.append((0, Halt()))


def _rewrite_every_ending(journal):
    for request in journal.requests:
        request.views += [(tick + 1, view | {"status": "expired"}) for tick, view in request.views[-1:]]


def _revoke_everyone(journal):
    journal.revocations += [(request.tick + 1, request.asked.agent) for request in journal.requests]
    journal.attempts[:] = [replace(attempt, tick=attempt.tick + 2) for attempt in journal.attempts]


@pytest.mark.parametrize(
    ("falsify", "kind"),
    [
        (_write_twice, "duplicate"),
        (_lose_the_writes, "phantom write"),
        (_write_for_nobody, "stray write"),
        (_send_more, "stale write"),
        (_send_more, "broken cap"),
        (_close_the_accounts, "broken rule"),
        (_drop_the_votes, "unapproved"),
        (_ask_every_user, "unconfirmed"),
        (_stop_the_clock, "not delayed"),
        (_let_a_reviewer_undo, "unauthorised undo"),
        (_halt_at_the_start, "halted"),
        (_revoke_everyone, "revoked"),
        (_rewrite_every_ending, "changed answer"),
    ],
)
def test_the_judge_names_what_is_wrong_with_a_falsified_journal(outcomes, falsify, kind):
    def kinds(journal):
        falsify(journal)
        return {violation.kind for violation in judge.violations(journal)}

    assert any(kind in kinds(deepcopy(outcome.journal)) for outcome in outcomes.values() if outcome.journal.writes)


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_each_safeguard_is_still_where_the_command_takes_it_out(safeguard):
    with SAFEGUARDS[safeguard].taken_out() as replacement:
        assert callable(replacement)


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_some_history_has_what_each_safeguard_acts_on(safeguard):
    assert any(SAFEGUARDS[safeguard].bears_on(draw_outline(seed)) for seed in range(200))
