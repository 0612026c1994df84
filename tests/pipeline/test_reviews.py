"""What was approved is what is sent, and it is decided again on fresh facts first."""

import time
from datetime import timedelta

from lockgate.pipeline.dispatch import timing
from tests.pipeline.fixtures import REFUNDS, UNKEYED, begin, edited, large, managers, refund, together
from tests.support.site import until

TERMS = "review: {role: manager, quorum: 2, expires: 48h, show: [sale.paid]}"
VOUCHER = {"ticket": "T-1", "amount": "500"}


def with_terms(folder, terms):
    return edited(folder, (TERMS, f"review: {{role: manager, {terms}}}"))


def test_a_reviewer_sees_the_facts_and_the_write_and_the_agent_does_not(deploy, erp):
    site = deploy()
    agent, (ann, _) = site.agent(), managers(site)
    held = agent.propose("refund", large())
    assert (held.http, held["status"], held["written"], held.codes) == (202, "held", "none", ["large"])
    assert [(need["rule"], need["role"], need["quorum"]) for need in held["review"]["needs"]] == [
        ("large", "manager", 2)
    ]
    assert "DE89" not in held.text
    (seen,) = ann.read("/v1/reviews")["items"]
    assert seen["review"]["facts"][0]["payee"]["account"].startswith("DE89")
    assert seen["review"]["write"][0][0]["body"]["amount"] == "6000.00"
    assert seen["review"]["shown"] == [{"step": 0, "label": "sale.paid", "value": "6500.00"}]
    assert agent.propose("refund", large())["id"] == held["id"]
    assert site.person("reviewer").fetch(held).http == site.agent("other").fetch(held).http == 404


def test_nobody_votes_twice_even_with_a_second_key(deploy, erp):
    site = deploy()
    held, (ann, bob) = site.agent().propose("refund", large()), managers(site)
    assert ann.approve(held).http == 200
    assert ann.approve(held).http == site.person("ann", "manager").approve(held).http == 403
    assert (ann.fetch(held)["status"], ann.read("/v1/reviews")["items"], erp.writes()) == ("held", [], [])
    assert bob.approve(held)["status"] == "executed"
    assert site.person("cy", "manager").approve(held).http == 409


def test_who_may_not_vote(deploy, erp, tmp_path):
    site = deploy(with_terms(tmp_path, """exclude: ['"Eve"']"""))
    agent = site.agent("agent", "manager", may_delegate=True)
    held = agent.propose("refund", large(), headers={"Lockgate-User": "cust-78"})
    others = [site.agent("bot", "manager"), site.person("cust-78", "manager"), site.person("eve", "manager")]
    assert [voter.approve(held).http for voter in (agent, *others, site.person("reviewer"))] == [403] * 5
    ann = site.person("ann", "manager")
    ann.headers["Lockgate-User"] = "bob"
    assert ann.approve(held).http == 403
    assert erp.writes() == []


def test_a_digest_is_good_for_one_proposal_only(deploy, erp):
    site = deploy()
    agent, reviewer = site.agent(), site.person("reviewer")
    first = agent.propose("voucher.issue", VOUCHER)
    agent.post(f"/v1/proposals/{first['id']}/cancel")
    second = agent.propose("voucher.issue", VOUCHER)
    assert reviewer.approve({"id": second["id"], "review": first["review"]}).http == reviewer.approve(first).http == 409
    assert erp.writes() == []


def test_the_last_approval_at_two_replicas_at_once_after_a_restart_makes_one_write(deploy, erp):
    site = deploy(system=UNKEYED)
    held, (ann, bob) = site.agent().propose("refund", large()), managers(site)
    ann.approve(held)
    site.replicas.pop().stop()
    one, other = site.replica(), site.replica()
    voters = [bob.at(one), bob.at(other), site.person("cy", "manager").at(other)]
    assert 200 in [answer.http for answer in together([lambda v=voter: v.approve(held) for voter in voters])]
    assert ann.at(one).wait_for(held)["status"] == "executed"
    assert len(erp.requests("POST", REFUNDS)) == 1


def test_a_review_outlives_every_lease_but_not_its_expiry(deploy, erp, tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "lease", lambda settings: timedelta(seconds=3))
    site = deploy(with_terms(tmp_path, "expires: 1s"), system={"fresh_for": "3s"})
    agent, ann = site.agent(), site.person("ann", "manager")
    lasting, expiring = agent.propose("voucher.issue", VOUCHER), agent.propose("refund", large())
    site.sql("UPDATE proposals SET due_at = now() + interval '1 day'")  # no sweep comes first
    time.sleep(3)
    assert ann.approve(expiring).http == 409
    assert agent.fetch(expiring)["status"] == "expired"
    assert agent.wait_for(site.person("reviewer").approve(lasting))["status"] == "executed"
    assert erp.writes(REFUNDS) == []
    assert agent.read(f"/v1/proposals/{agent.propose('refund', large())['id']}", wait=30)["status"] == "expired"


def test_a_changed_account_clears_the_votes_and_says_what_changed(deploy, erp):
    site = deploy()
    held, (ann, bob) = site.agent().propose("refund", large()), managers(site)
    ann.approve(held)
    erp.update("shop", "customer", "cust-78", bank={"iban": "NL91ABNA0417164300"})
    again = bob.approve(held)
    assert (again.http, again["status"], again["review"]["votes"], erp.writes()) == (200, "held", [], [])
    assert [(d["what"], d["after"]) for d in again["review"]["changed"]] == [("write.body.iban", "NL91ABNA0417164300")]
    assert ann.approve(held).http == 409
    ann.approve(again)
    assert bob.approve(again)["status"] == "executed"


def test_the_second_decision_can_refuse(deploy, erp):
    site = deploy()
    held, (ann, bob) = site.agent().propose("refund", large()), managers(site)
    ann.approve(held)
    erp.update("shop", "order", "A-1043", chargeback=True)
    refused = bob.approve(held)
    assert (refused.http, refused["status"], erp.writes()) == (200, "rejected", [])
    assert site.sql("SELECT count(*) FROM entries") == site.sql("SELECT count(*) FROM steps WHERE holds") == [(0,)]


def test_a_passing_fault_leaves_it_held_with_its_votes_and_is_retried(deploy, erp):
    site = deploy()
    agent, (ann, bob) = site.agent(), managers(site)
    held = agent.propose("refund", large())
    waiting = begin(lambda: agent.read(f"/v1/proposals/{held['id']}", wait=60))
    ann.approve(held)
    erp.fault("html", times=2)
    delayed = bob.approve(held)
    assert (delayed["status"], len(delayed["review"]["votes"])) == ("held", 2)
    assert waiting.result()["status"] == "executed"


def test_it_is_decided_again_under_the_active_pack_and_no_changed_write_goes_unseen(deploy, erp, tmp_path):
    site = deploy(with_terms(tmp_path, "quorum: 1"))
    agent, ann = site.agent(), site.person("ann", "manager")
    changed, same = agent.propose("refund", large("T-1", "2000")), agent.propose("voucher.issue", VOUCHER)
    edited(tmp_path, ("value: 1000", "value: 7000"), ("amount > 100", "amount > 900"))
    site.migrate()
    assert site.person("reviewer").approve(same)["status"] == "executed"
    erp.update("shop", "customer", "cust-78", bank={"iban": "NL91ABNA0417164300"})
    again = ann.approve(changed)
    assert (again["status"], again.codes, erp.writes(REFUNDS)) == ("held", ["large"], [])
    assert ann.approve(again)["status"] == "executed"


def test_a_decline_is_replayed_and_a_changed_proposal_goes_to_the_same_reviewers(deploy, erp):
    site = deploy()
    agent, (ann, _) = site.agent(), managers(site)
    held = agent.propose("refund", large())
    assert ann.decline(held, "Wrong sale.")["status"] == "declined"
    again = agent.propose("refund", large())
    assert (again.http, again["id"], again["replayed"]) == (422, held["id"], True)
    assert again["review"]["votes"][0]["comment"] == "Wrong sale."
    smaller = agent.propose("refund", large(amount="5.00"))
    assert (smaller["status"], smaller.codes) == ("held", ["declined_before"])
    assert [(need["role"], need["quorum"]) for need in smaller["review"]["needs"]] == [("manager", 2)]


def test_time_or_declines_hand_a_review_from_agents_to_people(deploy, erp, tmp_path):
    site = deploy(with_terms(tmp_path, "agents: true, escalate: {to: director, after: 3s, after_declines: 2}"))
    agent, bot, director = site.agent(), site.agent("bot", "manager"), site.person("director")
    slow = agent.propose("refund", large("slow", "1001"))
    assert "DE89" not in bot.fetch(slow).text
    for amount in ("2000", "1999"):
        assert bot.decline(agent.propose("refund", large(amount=amount)))["status"] == "declined"
    third = agent.propose("refund", large(amount="1998"))
    assert bot.approve(third).http == 403
    assert director.approve(third)["status"] == "executed"
    until(lambda: director.read("/v1/reviews")["items"])
    assert bot.approve(slow).http == 403
    assert director.approve(slow)["status"] == "executed"


def test_a_vote_counts_for_each_rule_whose_role_the_voter_holds(deploy, erp):
    site = deploy()
    held = site.agent().plan(("refund", large()), ("voucher.issue", VOUCHER))
    assert site.person("ann", "manager").approve(held)["status"] == "held"
    assert site.person("bob", "manager", "reviewer").approve(held)["status"] == "executed"


def test_only_its_agent_or_an_operator_cancels_and_only_while_it_is_held(deploy, erp):
    site = deploy()
    agent, (ann, _) = site.agent(), managers(site)
    path = f"/v1/proposals/{agent.propose('refund', large())['id']}/cancel"
    assert [caller.ask("POST", path).http for caller in (site.agent("other"), ann, agent)] == [404, 403, 200]
    assert agent.ask("POST", f"/v1/proposals/{agent.propose('refund', refund())['id']}/cancel").http == 409
