"""Effects, totals, histories and keys, within one step and across several."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from lockgate.core.case import Found, KeyHistory, KeyOwner, Reason
from lockgate.core.decision.decide import decide, takes_one_round
from lockgate.core.decision.key_status import KeyStatus
from lockgate.core.decision.totals import window_start
from lockgate.core.pack.model import Verdict
from tests.core.decision.depot import CATALOG, DOWN, bin_, decided, gather, outcome, pay, pick, set_state

EXECUTED = KeyHistory(KeyOwner("executed", same=True, proposal="p1"))


def test_a_step_is_decided_on_what_the_earlier_ones_leave():
    assert outcome(pick(40), pick(41, "s2")) == ("accept", [])
    decision = decided(pick(40), pick(41, "s2"), pick(20, "s3"))
    assert [(reason.code, reason.step) for reason in decision.reasons] == [("stock_below_zero", 2)]


def test_reads_are_asked_for_once_only_if_none_depends_on_another():
    proposals = [pick(), pay("1.00"), set_state("sealed"), ("move", {"from_id": "b1", "to_id": "b2", "units": 1})]
    found = [(takes_one_round(CATALOG, case), len(rounds)) for case, rounds in map(gather, proposals)]
    assert {once for once, _ in found} == {True, False}
    assert all(rounds <= 1 for once, rounds in found if once)
    assert not takes_one_round(CATALOG, gather(set_state("sealed"), set_state("closed"))[0])


def test_an_earlier_step_can_make_a_later_one_right():
    assert outcome(set_state("closed")) == ("reject", ["invalid_transition"])
    assert outcome(set_state("sealed"), set_state("closed")) == ("accept", [])


def test_staying_put_is_legal_and_a_value_with_no_entry_is_final():
    assert outcome(set_state("closed"), known=bin_(state="closed")) == ("accept", [])
    [reason] = decided(set_state("open"), known=bin_(state="closed")).reasons
    assert reason.message == 'The bin\'s state cannot go from "closed" to "open". "closed" is final.'


def test_each_changed_record_is_checked():
    move = ("move", {"from_id": "b1", "to_id": "b2", "units": -1})
    assert outcome(move, known=bin_("b2", stock=0)) == ("reject", ["stock_below_zero"])


def test_two_facts_for_one_record_cannot_both_change_a_field():
    assert outcome(("move", {"from_id": "b1", "to_id": "b1", "units": 500})) == ("degrade", ["rule_error"])


@pytest.mark.parametrize(("amount", "verdict"), [("0.20", "accept"), ("0.21", "reject")])
def test_a_total_counts_this_step_once_and_exactly(amount, verdict):
    assert decided(pay(amount), known={("paid_today", "EUR"): Found(Decimal("999.80"))}).verdict == verdict


def test_a_total_counts_the_plans_earlier_steps():
    [reason] = decided(pay(600), pay(600, "s2")).reasons
    assert (reason.step, reason.message) == (1, "1200.00 EUR today.")
    assert outcome(*(pick(n, f"s{n}") for n in range(1, 5))) == ("reject", ["too_many_picks"])


def test_currencies_are_never_added_together_nor_split_by_their_spelling():
    assert decided(pay(600), pay(600, "s2", "USD")).verdict == "accept"
    assert decided(pay(600), pay(600, "s2", "eur")).verdict == "reject"


def test_an_unavailable_total_is_not_zero():
    assert outcome(pay(1), known={("paid_today", "EUR"): DOWN}) == ("degrade", ["fact_unavailable"])


def test_a_history_holds_the_plans_earlier_steps_but_not_the_step_itself():
    assert [(r.code, r.step) for r in decided(pick(2), pick(2, "s2")).reasons] == [("picked_just_now", 1)]


@pytest.mark.parametrize(
    ("window", "start"),
    [("day", "2026-03-29T00:00+01:00"), ("month", "2026-03-01T00:00+01:00"), (timedelta(days=1), "2026-03-28T21:00Z")],
)
def test_a_window_follows_the_packs_zone_across_a_change_of_clocks(window, start):
    now = datetime(2026, 3, 29, 21, tzinfo=UTC)
    assert window_start(window, now, ZoneInfo("Europe/Rome")).astimezone(UTC) == datetime.fromisoformat(start)


def test_one_key_twice_in_a_plan_conflicts():
    assert outcome(pick(1, "S1 "), pick(2, "s1")) == ("reject", ["key_conflict"])


def test_an_executed_step_is_skipped_and_not_counted_again():
    assert gather(pick(), priors=[EXECUTED])[1] == []
    decision = decided(pay(600), pay(600, "s2"), priors=[EXECUTED])
    assert decision.verdict == "accept"
    assert [(step.replayed, len(step.calls), len(step.entries)) for step in decision.steps] == [
        (True, 0, 0),
        (False, 1, 1),
    ]


def test_a_partly_written_step_is_resumed_and_not_counted_again():
    prior = KeyHistory(KeyOwner("partial", same=True, proposal="p1"))
    decision = decided(pay(600), priors=[prior], known={("paid_today", "EUR"): Found(Decimal(600))})
    assert (decision.verdict, decision.steps[0].key_status) == ("accept", KeyStatus.RESUMED)


@pytest.mark.parametrize(
    ("holder", "told"),
    [
        (KeyOwner("executed", same=False, differing=("units",), proposal="p1"), "It differs in: units."),
        (KeyOwner("executed", same=False), "Another caller"),
        (KeyOwner("held", same=True, proposal="p1"), "Wait for it to end"),
    ],
)
def test_anything_else_under_a_used_key_conflicts(holder, told):
    [reason] = decided(pick(), priors=[KeyHistory(holder)]).reasons
    assert reason.code == "key_conflict" and told in reason.message


@pytest.mark.parametrize(("revision", "code"), [(2, "key_conflict"), (3, "already_undone")])
def test_a_second_undo_under_a_used_key_is_replayed_as_it_was_decided(revision, code):
    case, _ = gather(pick(), priors=[KeyHistory(KeyOwner("executed", same=False))])
    case = replace(case, refusals=(Reason("already_undone", Verdict.REJECT, "", 0),), revision=revision)
    assert [reason.code for reason in decide(CATALOG, case).reasons] == [code]


def test_repeat_tells_a_new_occurrence_from_a_replay():
    assert outcome(set_state("sealed"), priors=[EXECUTED]) == ("review", ["repeated_key"])
    assert decided(set_state("sealed"), priors=[EXECUTED], known=bin_(state="sealed")).steps[0].replayed
    other = KeyHistory(KeyOwner("executed", same=False))
    assert outcome(set_state("sealed"), priors=[other], known=bin_(state="sealed")) == ("reject", ["key_conflict"])


def test_repeat_is_not_guessed_while_its_fact_is_unavailable():
    decision = decided(set_state("sealed"), priors=[EXECUTED], known={("bin", "b1"): DOWN})
    assert (decision.transient, decision.steps[0].replayed) == (True, False)
