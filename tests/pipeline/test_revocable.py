"""Revocable: after a halt or a revocation commits, no replica authorises another attempt."""

import pytest

from tests.pipeline.fixtures import QUICK, REFUNDS, begin, large, mail, managers, refund
from tests.support.site import until


def test_a_halt_stops_every_replica_and_a_key_made_after_it(deploy, erp):
    site = deploy()
    operator, agent = site.person("operator"), site.agent().at(site.replica())
    done = agent.propose("mail", mail())
    halt = operator.halt()
    for proposal in (agent.propose("refund", refund()), site.agent("newcomer").propose("refund", refund())):
        assert (proposal.http, proposal.codes) == (503, ["halted"])
    assert agent.propose("mail", mail())["id"] == done["id"]
    assert [found["id"] for found in operator.read("/v1/halts")["items"]] == [halt["id"]]
    assert (agent.lift(halt).http, operator.lift(halt).http, operator.lift(halt).http) == (403, 200, 404)
    assert agent.propose("refund", refund())["status"] == "executed"


def test_a_narrow_halt_stops_only_what_it_names(deploy, erp):
    site = deploy()
    operator, agent = site.person("operator"), site.agent()
    for scope, stopped in [({"agent": "agent"}, True), ({"action": "mail"}, False), ({"system": "shop"}, True)]:
        halt = operator.halt(**scope)
        assert (agent.check("refund", refund()).codes == ["halted"]) is stopped
        assert operator.lift(halt)["warning"] is None
    assert "stops nothing" in operator.halt(agent="agnet")["warning"]


def test_the_list_of_halts_is_filtered_and_a_bad_cursor_is_not_an_empty_page(deploy):
    operator = deploy().person("operator")
    for reason, scope in {"all": {}, "ann": {"agent": "ann"}, "mail": {"action": "mail", "system": "shop"}}.items():
        operator.halt(reason, **scope)

    def reasons(**query):
        return {halt["reason"] for halt in operator.read("/v1/halts", **query)["items"]}

    assert reasons(agent="ann") == reasons(**{"from": "2020-01-01"}) == {"all", "ann", "mail"}
    assert reasons(agent="bob") == {"all", "mail"}
    assert reasons(action="refund") == reasons(system="bank") == {"all", "ann"}
    assert reasons(to="2020-01-01") == set()
    assert len(reasons(cursor=operator.read("/v1/halts", limit=1)["next"])) == 2
    refused = operator.read("/v1/halts", cursor="zz")
    assert (refused.http, refused["detail"].startswith("cursor: ")) == (400, True)


@pytest.mark.parametrize("stop", ["halt", "revoke"])
def test_what_was_being_read_is_not_sent(deploy, erp, stop):
    site = deploy()
    operator, agent = site.person("operator"), site.agent().at(site.replica())
    erp.fault("slow", method="GET", seconds=30)
    reading = begin(agent.propose, "refund", refund())
    erp.wait_until_delayed()
    operator.halt() if stop == "halt" else site.revoke("agent")
    erp.release()
    assert reading.result().http == (503 if stop == "halt" else 401)
    assert erp.writes() == []


@pytest.mark.parametrize("stop", ["halt", "revoke"])
def test_the_rest_of_a_plan_is_not_sent(deploy, erp, stop):
    site = deploy()
    operator, agent = site.person("operator"), site.agent().at(site.replica())
    erp.fault("slow", path=REFUNDS, seconds=30)
    sending = begin(agent.plan, ("refund", refund()), ("mail", mail()))
    erp.wait_until_delayed()
    operator.halt() if stop == "halt" else site.revoke("agent")
    erp.release()
    assert (sending.result()["status"], len(erp.writes())) == ("partial", 1)


@pytest.mark.usefixtures("no_leases")
def test_what_may_have_left_is_only_looked_up(deploy, erp):
    site = deploy(system=QUICK)
    operator, agent = site.person("operator"), site.agent()
    erp.fault("drop_request", path=REFUNDS)
    erp.fault("slow", method="GET", path="/shop/refunds", seconds=30)
    sending = begin(agent.propose, "refund", refund())
    erp.wait_until_delayed()
    operator.halt()
    erp.release()
    assert (sending.result()["status"], len(erp.requests("POST"))) == ("unknown", 1)


def test_an_approved_proposal_waits_out_a_halt_with_its_votes(deploy, erp):
    site = deploy(limits={"outcome_wait": "0s"})
    operator, agent, (ann, bob) = site.person("operator"), site.agent(), managers(site)
    held = agent.propose("refund", large())
    ann.approve(held)
    refusing = erp.fault("status", path=REFUNDS, status=429, times=None)
    assert bob.approve(held)["status"] == "executing"
    halt = operator.halt()
    delayed = until(lambda: (found := agent.fetch(held))["review"]["delayed_by"] and found)
    assert (delayed["status"], len(delayed["review"]["votes"])) == ("held", 2)
    erp.clear_faults(refusing)
    operator.lift(halt)
    assert agent.wait_for(held)["status"] == "executed"
    assert len(erp.writes()) == 1


def test_a_revoked_agent_s_held_proposal_is_not_sent(deploy, erp):
    site = deploy()
    agent, (ann, bob) = site.agent(), managers(site)
    held = agent.propose("refund", large())
    assert site.run("keys", "revoke", "agent").exit_code == 0
    assert agent.fetch(held).http == agent.ask("POST", "/v1/proposals", content="{").http == 401
    ann.approve(held)
    (reason,) = bob.approve(held)["reasons"]
    assert (reason["code"], reason["message"]) == ("not_permitted", "The key that proposed this has been revoked.")
    assert erp.writes() == []


def test_a_revoked_reviewer_s_vote_does_not_count(deploy, erp):
    site = deploy()
    held, (ann, bob) = site.agent().propose("refund", large()), managers(site)
    ann.approve(held)
    site.revoke("ann")
    assert [vote["by"] for vote in bob.approve(held)["review"]["votes"]] == ["bob"]
    assert erp.writes() == []
