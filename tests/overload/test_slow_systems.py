"""A system that is slow or asks for a pause, and a replica that stops in the middle of a plan."""

import signal
from datetime import datetime, timedelta

import pytest

from tests.pipeline.fixtures import QUICK, UNKEYED, begin, edited, mail, refund
from tests.support.site import until

EMAILS = "/shop/emails"


def pauses_asked(site, proposal):
    """The time from each doubt to the attempt after it, by the log."""
    query = {"proposal": proposal["id"], "type": "call.attempted,call.in_doubt"}
    events = site.person("auditor").read("/v1/audit/events", **query)["items"]
    times = [datetime.fromisoformat(event["at"]) for event in events]
    return [later - doubt for doubt, later in zip(times[1::2], times[2::2], strict=False)]


def test_more_than_a_system_can_take_is_refused_with_nothing_sent(deploy, erp, monkeypatch):
    site = deploy(system={"max_concurrency": 2, "timeout": "60s", "idempotency": None})
    agent = site.agent()
    erp.fault("slow", method="POST", seconds=30, times=2)
    accepted = [begin(agent.propose, "mail", mail(ticket=f"T-{n}")) for n in range(4)]
    erp.wait_until_delayed(count=2)
    until(lambda: len(agent.read("/v1/proposals", status="executing")["items"]) == 4)
    monkeypatch.setattr("lockgate.systems.http.transport.OVERLOADED_AFTER", 0.002)
    until(lambda: agent.check("mail", mail(ticket="T-8")).codes == ["busy"])
    refused = agent.propose("mail", mail(ticket="T-9"))
    assert (agent.read("/v1/facts/sale", order="A-1042").http, erp.requests("GET")) == (503, [])
    erp.release()
    assert (refused.http, refused.codes, refused["written"]) == (503, ["busy"], "none")
    assert [proposal.result()["status"] for proposal in accepted] == ["executed"] * 4
    assert len(erp.requests("POST", EMAILS)) == 4


@pytest.mark.parametrize("system", [QUICK, QUICK | UNKEYED], ids=["keyed", "resend"])
@pytest.mark.usefixtures("no_leases")
def test_a_write_in_doubt_is_not_sent_again_before_retry_after(deploy, erp, system):
    site = deploy(system=system)
    erp.fault("status", method="POST", path=EMAILS, status=503, retry_after=1)
    proposal = site.agent().propose("mail", mail())
    assert proposal["status"] == "executed" and len(erp.writes()) == 1
    assert min(pauses_asked(site, proposal)) >= timedelta(seconds=1)


def test_a_read_waits_for_retry_after_but_not_past_its_timeout(deploy, erp):
    agent = deploy().agent()
    erp.fault("status", method="GET", path="/shop/orders/*", status=429, retry_after=1)
    erp.fault("status", method="GET", path="/shop/customers/*", status=503, retry_after=0, times=2)
    assert agent.check("refund", refund())["verdict"] == "accept"
    assert [request["status"] for request in erp.requests("GET")] == [429, 200, 503, 503, 200]
    erp.fault("status", method="GET", status=429, retry_after=60)
    put_off = agent.propose("refund", refund())
    assert (put_off.http, put_off.codes, len(erp.requests("GET"))) == (503, ["fact_unavailable"], 6)
    assert "60 s" in put_off["reasons"][0]["message"]


def test_a_stopping_replica_hands_a_plan_over_between_calls(deploy, erp):
    site = deploy(system={"idempotency": None})
    stopping, agent = site.replicas[0], site.agent()
    erp.fault("slow", method="POST", seconds=30, skip=1)
    plan = begin(agent.plan, *(("mail", mail(ticket=f"T-{n}")) for n in range(20)))
    erp.wait_until_delayed()
    stopping._server.handle_exit(signal.SIGTERM, None)
    erp.release()
    handed_over = plan.result()
    stopping.stop()
    assert (handed_over.http, handed_over["status"], len(erp.requests("POST"))) == (202, "executing", 2)
    assert agent.at(site.replica()).wait_for(handed_over)["status"] == "executed"
    assert len(erp.requests("POST")) == 20 and "call.in_doubt" not in site.events(handed_over)


def test_a_proposal_accepted_while_its_replica_stops_is_sent_by_another(deploy, erp):
    site = deploy()
    stopping, agent = site.replicas[0], site.agent()
    erp.fault("slow", method="GET", seconds=30)
    proposal = begin(agent.propose, "refund", refund())
    erp.wait_until_delayed()
    stopping._server.handle_exit(signal.SIGTERM, None)
    erp.release()
    assert (proposal.result().http, erp.writes()) == (202, [])
    assert agent.at(site.replica()).wait_for(proposal.result())["status"] == "executed"


def test_a_history_that_has_overflowed_is_no_passing_fault(deploy, erp, tmp_path):
    history = "history:\n  mails: {for: mail, per: [to], max_items: 1}\n\ntotals:"
    facts = "    params: {ticket: text, to: text, text: text}\n"
    site = deploy(edited(tmp_path, ("totals:", history), (facts, f"{facts}    facts: {{earlier: mails(to)}}\n")))
    agent = site.agent()
    assert [agent.propose("mail", mail(ticket=f"T-{n}")).http for n in range(2)] == [200, 200]
    overflowed = agent.propose("mail", mail(ticket="T-2"))
    assert (overflowed.http, overflowed.codes) == (422, ["unusable_history"])
    assert "in a moment" not in overflowed["advice"]
    assert site.run("audit", "replay").exit_code == 0
