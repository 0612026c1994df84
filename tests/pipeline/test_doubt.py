"""At most once, when replies are lost and replicas die. Where the outcome cannot be known, the gateway says so."""

import signal
import time

import httpx
import pytest

from tests.pipeline.fixtures import QUICK, REFUNDS, UNKEYED, begin, edited, mail, refund
from tests.support.site import until

HASTY = QUICK | UNKEYED
MOVE = {"order": "A-1042", "status": "shipped"}


def sent(erp, path=REFUNDS):
    return [request["headers"].get("idempotency-key") for request in erp.requests("POST", path)]


@pytest.mark.parametrize("system", [{}, UNKEYED], ids=["keyed", "unkeyed"])
@pytest.mark.parametrize(
    ("kind", "options"), [("drop_reply", {}), ("status", {"status": 502, "commit": True}), ("html", {"commit": True})]
)
def test_a_lost_reply_does_not_pay_twice(deploy, erp, system, kind, options):
    agent = deploy(system=system).agent()
    erp.fault(kind, path=REFUNDS, **options)
    proposal = agent.propose("refund", refund())
    assert proposal["status"] == "executed"
    assert proposal["steps"][0]["result"] == {"refund": erp.writes()[0]["reply"]["id"]}
    assert len(sent(erp)) == 1


def test_with_no_find_the_same_bytes_go_again_under_the_same_key(deploy, erp):
    agent = deploy().agent()
    erp.fault("drop_reply", method="POST")
    assert agent.propose("sale.move", MOVE)["status"] == "executed"
    first, second = sent(erp, "*/status")
    assert first == second
    assert len(erp.writes()) == 1


@pytest.mark.parametrize(("opt_out", "methods"), [("idempotency: false", None), ("", ["PUT"])])
@pytest.mark.usefixtures("no_leases")
def test_a_call_that_goes_with_no_key_is_not_sent_again(deploy, erp, tmp_path, opt_out, methods):
    pack = edited(tmp_path, ("post: /orders/{order}/status", f"post: /orders/{{order}}/status\n      {opt_out}"))
    keyed = {"header": "Idempotency-Key", "kept": "24h", "methods": methods}
    agent = deploy(pack, system=HASTY | {"idempotency": keyed}).agent()
    erp.fault("drop_reply", method="POST")
    assert agent.wait_for(agent.propose("sale.move", MOVE), "unknown", "executed")["status"] == "unknown"
    assert sent(erp, "*/status") == [None]


@pytest.mark.usefixtures("no_leases")
def test_a_key_that_the_system_no_longer_keeps_is_not_sent_again(deploy, erp):
    agent = deploy(system=HASTY | {"idempotency": {"header": "Idempotency-Key", "kept": "300ms"}}).agent()
    erp.fault("drop_reply", method="POST")
    assert agent.propose("sale.move", MOVE)["status"] == "unknown"
    assert len(sent(erp, "*/status")) == 1


@pytest.mark.parametrize("status", [401, 409])
def test_doubt_is_sticky(deploy, erp, status):
    site = deploy(limits={"outcome_wait": "0s"})
    agent = site.agent()
    erp.fault("commit_late", path=REFUNDS, seconds=30)
    erp.fault("drop_reply", path=REFUNDS)
    erp.fault("status", path=REFUNDS, status=status, skip=1, times=None)
    proposal = agent.propose("refund", refund())
    assert (proposal.http, proposal["status"], proposal["written"]) == (202, "executing", "unknown")
    until(lambda: site.events(proposal).count("call.absent") >= 2)
    assert agent.propose("refund", refund())["id"] == proposal["id"]
    erp.clear_faults()
    assert agent.wait_for(proposal)["status"] == "executed"
    assert len(erp.writes()) == len(set(sent(erp))) == 1


def test_what_surely_was_not_sent_is_tried_again_after_retry_after(deploy, erp):
    agent = deploy(system=UNKEYED).agent()
    erp.fault("status", path=REFUNDS, status=429, retry_after=1)
    began = time.monotonic()
    assert agent.propose("refund", refund())["status"] == "executed"
    assert time.monotonic() - began >= 1
    assert len(erp.writes()) == 1


def test_nothing_is_sent_later_than_fresh_for(deploy, erp):
    agent = deploy(system={"fresh_for": "30s"}).agent()
    erp.fault("status", path=REFUNDS, status=429, retry_after=60)
    failed = agent.propose("refund", refund())
    assert (failed["status"], failed["steps"][0]["failure"]["code"]) == ("failed", "not_sent_in_time")
    assert agent.propose("refund", refund())["status"] == "executed"


def test_an_unknown_keeps_its_key_and_record_until_an_operator_resolves_it(deploy, erp, request):
    site = deploy(system=HASTY)
    agent, operator = site.agent(), site.person("operator")
    erp.fault("drop_request", path=REFUNDS)
    pending = begin(agent.plan, ("refund", refund()), ("mail", mail()))
    (executing,) = until(lambda: operator.read("/v1/proposals")["items"])
    until(lambda: site.events(executing).count("call.absent") >= 2)
    assert "still finding out" in operator.resolve(executing, "failed")["detail"], "its lease has not ended"
    request.getfixturevalue("no_leases")
    unknown = pending.result()
    assert (unknown.http, unknown["status"], unknown["written"]) == (202, "unknown", "unknown")
    assert agent.propose("refund", refund("11.00")).codes == ["key_conflict"]
    assert agent.propose("refund", refund(ticket="T-2")).codes == ["busy"]
    assert agent.resolve(unknown, "failed").http == 403
    assert operator.resolve(unknown, "failed")["status"] == "failed"
    assert operator.resolve(unknown, "executed").http == 409
    again = agent.propose("refund", refund())
    assert (again["status"], len(erp.writes())) == ("executed", 1)
    assert again["steps"][0]["idempotency_key"] == unknown["steps"][0]["idempotency_key"]


@pytest.mark.usefixtures("no_leases")
def test_a_failed_look_up_is_never_absent_and_resolve_looks_first(deploy, erp):
    site = deploy(system=HASTY)
    agent = site.agent()
    erp.fault("drop_reply", method="POST")
    blind = erp.fault("status", method="GET", path="/shop/emails", status=500, times=None)
    unknown = agent.propose("mail", mail())
    assert unknown["status"] == "unknown"
    erp.clear_faults(blind)
    assert site.person("operator").resolve(unknown, "failed").http == 409
    assert agent.fetch(unknown)["status"] == "executed"
    assert len(erp.writes()) == 1


@pytest.mark.usefixtures("no_leases")
def test_resend_true_sends_again_once_it_is_settled_and_absent(deploy, erp):
    site = deploy(system=HASTY)
    erp.fault("drop_request", method="POST")
    proposal = site.agent().propose("mail", mail())
    assert (proposal["status"], len(erp.writes())) == ("executed", 1)
    assert site.events(proposal)[-4:] == ["call.absent", "call.attempted", "call.written", "proposal.executed"]


def test_a_client_that_hangs_up_changes_nothing(deploy, erp):
    agent = deploy().agent()
    erp.fault("slow", method="GET", seconds=30)
    with pytest.raises(httpx.TimeoutException):
        agent.post("/v1/actions/refund", json=refund(), timeout=httpx.Timeout(10, read=0.3))
    erp.wait_until_delayed()
    erp.release()
    until(lambda: agent.read("/v1/proposals", status="executed")["items"])
    assert len(erp.writes()) == 1


@pytest.mark.usefixtures("no_leases")
def test_replicas_that_die_stall_or_are_stopped(deploy, erp, tmp_path):
    rule = """rules:\n  new: {for: sale.move, when: 'caller.name == "novice"', then: review, message: It is new.}\n"""
    site = deploy(edited(tmp_path, ("rules:\n", rule)), system=HASTY | {"timeout": "4s"})
    agent, operator, victim = site.agent(), site.person("operator"), site.process()

    erp.fault("slow", path=REFUNDS, seconds=30)
    cut_off = begin(agent.at(victim).propose, "refund", refund())
    erp.wait_until_delayed()
    victim.stop()
    assert isinstance(cut_off.exception(), httpx.TransportError)
    site.sql("UPDATE proposals SET due_at = now()")  # the end of its lease
    victim.start()
    again = agent.at(victim).propose("refund", dict(reversed(refund().items())))
    assert (again["status"], again["replayed"], len(erp.requests("POST"))) == ("executed", True, 1)

    # Its reply waits in the socket while an operator, who cannot look the write up, says that there was none.
    erp.release()
    erp.fault("slow", method="POST", seconds=30)
    stalled = begin(agent.at(victim).propose, "sale.move", MOVE)
    erp.wait_until_delayed()
    victim.signal(signal.SIGSTOP)
    erp.release()
    # Its lease of 10 s now ends just after its call's time-out.
    site.sql("UPDATE proposals SET due_at = due_at - interval '5.5 seconds' WHERE status = 'executing'")
    (unknown,) = until(lambda: operator.read("/v1/proposals", status="unknown")["items"])
    assert operator.resolve(unknown, "failed")["status"] == "failed"
    successor = site.agent("novice").propose("sale.move", MOVE)
    victim.signal(signal.SIGCONT)
    late = stalled.result()
    assert (late["status"], late["flags"]) == ("executed", ["late_success"])
    assert site.person("reviewer").approve(successor).codes == ["key_conflict"]
    assert agent.propose("sale.move", MOVE)["replayed"]

    erp.fault("slow", method="POST", seconds=0.5)
    draining = begin(agent.at(victim).propose, "mail", mail())
    until(lambda: erp.requests("POST", "/shop/emails"))
    victim.signal(signal.SIGTERM)
    assert draining.result()["status"] == "executed"
    assert victim.process.wait(30) == 0
    assert len(erp.writes()) == 3
