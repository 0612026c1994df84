"""A delayed proposal is held for a stated time, can be cancelled meanwhile, and is then decided again."""

import pytest

from tests.pipeline.fixtures import REFUNDS, add_order, edited, managers, refund
from tests.support.site import until

RULES = """rules:
  second_thoughts: {for: refund, when: ticket == "soon", then: delay, delay: 1s, message: It goes in a second.}
  long_thoughts: {for: refund, when: ticket == "late", then: delay, delay: 1h, message: It goes in an hour.}
"""
UNCHECKED = """actions:
  note:
    params: {ticket: text}
    key: [ticket]
    delay: 10m
    write: {system: shop, post: /emails, body: {text: '{ticket}'}}
"""


@pytest.fixture(scope="module")
def site(deploy_once, tmp_path_factory):
    return deploy_once(edited(tmp_path_factory.mktemp("delay"), ("rules:\n", RULES), ("actions:\n", UNCHECKED)))


def sale(site, name, paid="100.00"):
    add_order(site.erp, name, paid)
    return name


def writes(site, order):
    return site.erp.writes(REFUNDS.replace("*", order))


def test_it_is_sent_after_the_delay_and_decided_again_first(site):
    agent = site.agent()
    sent = agent.propose("refund", refund(ticket="soon", order=sale(site, "D-1")))
    assert (sent.http, sent["status"], sent["delay"]["seconds"], sent["review"]["needs"]) == (202, "held", 1, [])
    assert "delayed until" in sent["advice"]
    assert agent.wait_for(sent)["status"] == "executed"
    assert site.events(sent)[:3] == ["proposal.decided", "review.delay_started", "proposal.decided"]
    [(waited,)] = site.sql("SELECT ended_at >= %s FROM proposals WHERE id = %s", [sent["delay"]["ends_at"], sent["id"]])
    assert waited
    assert len(writes(site, "D-1")) == 1


def test_what_changes_meanwhile_counts(site):
    agent, operator = site.agent(), site.person("operator")
    held = agent.propose("refund", refund("2000.00", "soon", sale(site, "D-3", "2000.00")))
    assert held["delay"]["ends_at"] is None
    ann, bob = managers(site)
    ann.approve(held)
    site.erp.put("shop", "order", "D-3", site.erp.get("shop", "order", "D-3") | {"chargeback": True})
    approved = bob.approve(held)
    assert (approved["status"], approved["delay"]["ends_at"] is None) == ("held", False)
    assert operator.wait_for(held).codes[0] == "disputed"
    assert writes(site, "D-3") == []


def test_a_write_that_has_changed_waits_again(site):
    agent, operator = site.agent(), site.person("operator")
    site.erp.put("shop", "customer", "moved", site.erp.get("shop", "customer", "cust-77") | {"id": "moved"})
    add_order(site.erp, "D-4", customer="moved")
    site.erp.fault("slow", method="GET", path="/shop/orders/D-4", seconds=30, skip=1)
    held = agent.propose("refund", refund(ticket="soon", order="D-4"))
    site.erp.wait_until_delayed()  # its second decision has yet to read the customer
    stop = operator.halt(action="refund")
    site.erp.put("shop", "customer", "moved", {"id": "moved", "bank": {"iban": "NL91ABNA0417164300"}})
    site.erp.release()
    until(lambda: "review.delayed" in site.events(held))
    operator.lift(stop)
    assert agent.wait_for(held)["status"] == "executed"
    assert site.events(held).count("review.delay_started") == 2
    assert [write["body"]["iban"] for write in writes(site, "D-4")] == ["NL91ABNA0417164300"]


@pytest.mark.parametrize("who", ["agent", "operator"])
def test_its_agent_or_an_operator_cancels_it(site, who):
    agent = site.agent()
    held = agent.propose("refund", refund(ticket="late", order=sale(site, who)))
    assert site.agent("other").ask("POST", f"/v1/proposals/{held['id']}/cancel").http == 404
    canceller = agent if who == "agent" else site.person("operator")
    assert canceller.ask("POST", f"/v1/proposals/{held['id']}/cancel")["status"] == "cancelled"
    assert writes(site, who) == []


def test_it_is_no_review_and_no_vote_shortens_it(site):
    held = site.agent().propose("refund", refund(ticket="late", order=sale(site, "D-5")))
    reviewer = site.person("rita", "reviewer", "manager", "operator")
    assert held["id"] not in [item["id"] for item in reviewer.read("/v1/reviews")["items"]]
    assert reviewer.approve(held).http == 409
    assert site.sql("SELECT roles FROM proposals WHERE id = %s", [held["id"]]) == [(None,)]
    cancelled = site.agent().ask("POST", "/v1/tools/lockgate_cancel", {"id": held["id"]})
    assert (cancelled["is_error"], cancelled["content"]["status"]) == (False, "cancelled")


def test_a_delay_does_not_stand_in_for_a_rule(site):
    held = site.agent().propose("note", ticket="T-1")
    assert (held.codes, held["delay"]["seconds"]) == (["delayed", "unverified_action"], 600)
    assert [need["role"] for need in held["review"]["needs"]] == ["reviewer"]


def test_its_cases_replay(site):
    site.agent().check("refund", refund(ticket="late"))
    assert site.run("audit", "replay").exit_code == 0
