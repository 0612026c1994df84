"""An undo is a new proposal under the same rules, and a written step is undone once at most."""

import json

import pytest
from typer.testing import CliRunner

from lockgate import cli
from lockgate.authoring.impact import backtest
from lockgate.authoring.pack_cache import PackCache
from lockgate.authoring.results import Impact
from lockgate.client import Lockgate
from tests.pipeline.fixtures import add_order, edited, mail, refund, together
from tests.support.stored import payloads

UNDOS = [
    ("    may_change: [sale.status]\n", """    may_change: [sale.status]
    undo:
      action: refund.reclaim
      params: {refund: result.refund, order: order, amount: amount}
      role: [manager]
"""),
    ("    key: [order, status]\n", """    key: [order, status]
    undo: {action: sale.move, params: {order: order, status: '"paid"'}, role: manager}
"""),
    ("actions:\n", """actions:
  client.greet:
    params: {client: text}
    facts: {holder: client(client)}
    key: [client]
    write: {system: shop, post: /emails, body: {to: a@example.com, text: '{holder.account}'}, result: {account: text}}
    undo: {action: client.set_account, params: {client: client, account: result.account}, role: manager}
  refund.reclaim:
    params: {refund: text, order: text, amount: euros}
    facts: {sale: sale(order), share: -amount}
    key: [refund]
    write: {system: shop, post: /emails, body: {to: a@example.com, text: '{order} {refund}', reference: '{key}'}}
"""),
    ("      payee: client(sale.customer_id)\n", "      payee: client(sale.customer_id)\n      share: amount\n"),
    ("totals:\n", "totals:\n  net: {for: [refund, refund.reclaim], sum: share, per: [order], window: 24h}\n"),
    ("rules:\n", """rules:
  nobody: {for: client.greet, when: client == "nobody", then: reject, message: Nobody.}
  net_cap: {for: refund, when: net > 900, then: reject, message: Too much.}
  large_reclaim: {for: refund.reclaim, when: amount == 77, then: review, review: manager, message: Look.}
  busy_order: {for: refund.reclaim, when: amount == 33 and net > 60, then: reject, message: Busy.}
  disputed_reclaim: {for: refund.reclaim, when: sale.chargeback, then: reject, message: Disputed.}
"""),
]  # fmt: skip


@pytest.fixture(scope="module")
def site(deploy_once, tmp_path_factory):
    return deploy_once(edited(tmp_path_factory.mktemp("undo"), *UNDOS))


def refunded(site, order, amount="10.00"):
    add_order(site.erp, order, "5000.00")
    return site.agent().propose("refund", refund(amount, order=order))


def undo(caller, proposal, **body):
    return caller.ask("POST", f"/v1/proposals/{proposal['id']}/undo", body)


def reclaims(site, order):
    texts = [write["body"]["text"] for write in site.erp.writes("/shop/emails")]
    return [text for text in texts if text.startswith(f"{order} ")]


def test_an_undo_is_a_linked_proposal_made_from_the_parameters_and_the_result(site):
    first, ann = refunded(site, "U-1"), site.person("ann", "manager")
    assert [item["id"] for item in ann.read("/v1/proposals", proposal=first["id"])["items"]] == [first["id"]]
    assert undo(ann, first, dry_run=True)["verdict"] == "accept"
    done = undo(ann, first)
    assert (done.http, done["status"], done["undoes"], done["agent"]) == (200, "executed", first["id"], "ann")
    assert reclaims(site, "U-1") == [f"U-1 {first['steps'][0]['result']['refund']}"]
    assert ann.fetch(first)["undone_by"] == [done["id"]]
    again = site.agent().propose("refund", refund(order="U-1"))
    assert (again["id"], again["replayed"], again["undone_by"]) == (first["id"], True, [done["id"]])
    assert (undo(ann, first)["id"], undo(site.person("bob", "manager"), first)["status"]) == (done["id"], "rejected")
    assert len(reclaims(site, "U-1")) == 1


def test_who_may_undo(site):
    first = refunded(site, "U-2")
    assert [undo(site.person(role), first).http for role in ("operator", "reviewer")] == [403, 404]
    assert undo(site.agent("other"), first).http == 404
    add_order(site.erp, "U-3")
    narrow = site.agent("narrow", grants=["refund"])
    refusal = undo(narrow, narrow.propose("refund", refund(order="U-3")))
    assert (refusal.http, "refund.reclaim" in refusal["detail"]) == (403, True)
    assert "lockgate_undo" not in narrow.read("/v1/tools").text
    assert site.person("ann", "manager").propose("refund.reclaim", refund="1", order="U-3", amount="1").http == 403
    assert site.agent().ask("POST", "/v1/tools/lockgate_undo", {"id": first["id"]})["content"]["status"] == "executed"


def test_it_is_reviewed_like_any_other_and_whoever_started_it_cannot_vote(site):
    first, ann, bob = refunded(site, "U-4", "77.00"), site.person("ann", "manager"), site.person("bob", "manager")
    held = undo(ann, first)
    assert (held["status"], ann.approve(held).http, reclaims(site, "U-4")) == ("held", 403, [])
    assert ann.ask("POST", f"/v1/proposals/{held['id']}/cancel")["status"] == "cancelled"
    assert bob.approve(undo(ann, first))["status"] == "executed"
    assert len(reclaims(site, "U-4")) == 1


def test_a_held_undo_falls_with_its_starter(site):
    held = undo(site.person("leaver", "manager"), refunded(site, "U-5", "77.00"))
    site.revoke("leaver")
    assert site.person("bob", "manager").approve(held).codes == ["not_permitted"]


def test_a_refused_undo_can_be_tried_again(site):
    first, ann = refunded(site, "U-6"), site.person("ann", "manager")
    sale = site.erp.get("shop", "order", "U-6")
    site.erp.put("shop", "order", "U-6", sale | {"chargeback": True})
    with Lockgate(site.url, ann.key) as gate:
        assert gate.undo(first["id"]).codes == ["disputed_reclaim"]
    site.erp.put("shop", "order", "U-6", sale)
    command = ["proposals", "undo", first["id"], "--url", site.url, "--key", ann.key]
    assert CliRunner().invoke(cli.build(), command).stdout.startswith("executed")


def test_a_step_is_undone_once_although_the_reversing_action_may_repeat(site):
    add_order(site.erp, "U-7")
    agent, people = site.agent(), [site.person(f"manager-{n}", "manager") for n in range(4)]
    first = agent.propose("sale.move", order="U-7", status="paused")
    other = site.replica()
    racing = [person.at(other) if n % 2 else person for n, person in enumerate(people)]
    answers = together([lambda person=person: undo(person, first) for person in racing])
    assert sorted(answer["status"] for answer in answers) == ["executed", *["rejected"] * 3]
    second = agent.propose("sale.move", order="U-7", status="paused")
    assert undo(agent, first).codes == ["already_undone"]
    assert site.erp.get("shop", "order", "U-7")["status"] == "paused"
    assert undo(agent, second)["status"] == "executed"
    assert [write["body"]["status"] for write in site.erp.writes("/shop/orders/U-7/status")] == ["paused", "paid"] * 2


def test_a_second_undo_is_told_of_the_first_whether_that_is_held_or_written(site):
    first, ann, bob = refunded(site, "U-15", "77.00"), site.person("ann", "manager"), site.person("bob", "manager")
    held = undo(ann, first)
    refused = [undo(bob, first)]
    assert bob.approve(held)["status"] == "executed"
    refused += [undo(bob, first, dry_run=True), undo(site.agent(), first)]
    assert [answer.codes for answer in refused] == [["already_undone"]] * 3
    assert all(held["id"] in answer["reasons"][0]["message"] for answer in refused)
    counted = site.sql("SELECT rejected FROM steps WHERE proposal = ANY (%s::uuid[])", [[one["id"] for one in refused]])
    assert set(counted) == {(False,)}
    assert len(reclaims(site, "U-15")) == 1


def test_a_backtest_does_not_blame_a_version_for_the_new_code_of_a_second_undo(site, tmp_path):
    first = refunded(site, "U-17", "5.00")
    assert undo(site.person("ann", "manager"), first)["status"] == "executed"
    second = undo(site.person("bob", "manager"), first)
    payload = json.loads([*payloads(site, "proposal.decided").values()][-1])
    payload["case"]["revision"] = 2
    active = {"till": "same"}
    event = {"proposal": second["id"], "at": payload["case"]["now"]}
    event["data"] = {"actions": ["refund.reclaim"], "codes": ["key_conflict"], "packs": active}
    cache = PackCache(lambda _: {"pack.yaml": (edited(tmp_path, *UNDOS) / "pack.yaml").read_bytes()})
    recorded = (json.dumps(event).encode(), json.dumps(payload).encode())
    report = backtest(cache, Impact(start=event["at"], end=event["at"]), "same", active, [recorded])
    assert (second.codes, report.unchanged, report.rules) == (["already_undone"], 1, [])


def test_a_step_that_was_reversed_with_no_undo_is_a_key_conflict(site):
    add_order(site.erp, "U-16")
    agent, ann, bob = site.agent(), site.person("ann", "manager"), site.person("bob", "manager")
    plan = agent.plan(*(("refund", refund("1.00", ticket, "U-16")) for ticket in ("T-1", "T-2")))
    assert undo(ann, plan, steps=[0])["status"] == "executed"
    direct = agent.propose("refund.reclaim", refund=str(plan["steps"][1]["result"]["refund"]), order="U-16", amount="1")
    assert direct["status"] == "executed"
    reasons = undo(bob, plan, steps=[0, 1])["reasons"]
    assert [(reason["step"], reason["code"]) for reason in reasons] == [(0, "key_conflict"), (1, "already_undone")]
    assert len(reclaims(site, "U-16")) == 2


def test_the_undo_of_another_step_is_not_given_as_the_answer(site):
    add_order(site.erp, "U-12")
    agent = site.agent()
    paused, shipped = (agent.propose("sale.move", order="U-12", status=status) for status in ("paused", "shipped"))
    done = undo(agent, shipped)
    refusal = undo(agent, paused)
    assert (refusal.http, done["id"] in refusal["detail"]) == (409, True)


def test_one_idempotency_key_does_not_join_the_undos_of_two_steps(site):
    add_order(site.erp, "U-13")
    ann = site.person("keyed", "manager")
    ann.headers["Idempotency-Key"] = "undo"
    for _ in range(2):
        paused = site.agent().propose("sale.move", order="U-13", status="paused")
        assert undo(ann, paused)["undoes"] == paused["id"]
    assert site.erp.get("shop", "order", "U-13")["status"] == "paid"


def test_an_undo_does_not_show_an_agent_what_the_result_hid(site):
    agent, account = site.agent(), site.erp.get("shop", "customer", "cust-78")["bank"]["iban"]
    first = agent.propose("client.greet", client="cust-78")
    assert first["steps"][0]["result"] == {"account": "[hidden]"}
    for answer in (undo(agent, first, dry_run=True), done := undo(agent, first), agent.fetch(done)):
        assert answer["steps"][0]["params"] == {"client": "cust-78", "account": "[hidden]"}
        assert account not in answer.text
    assert site.person("operator").fetch(done)["steps"][0]["params"]["account"] == account


def test_totals_never_fall(site):
    assert undo(site.agent(), refunded(site, "U-8", "600.00"))["status"] == "executed"
    assert site.agent().propose("refund", refund("600.00", "T-2", "U-8")).codes == ["net_cap"]


def test_a_negative_share_of_an_undo_lowers_no_total_inside_its_own_plan(site):
    add_order(site.erp, "U-14", "5000.00")
    agent = site.agent()
    plan = agent.plan(("refund", refund("33.00", "T-1", "U-14")), ("refund", refund("44.00", "T-2", "U-14")))
    refused = undo(agent, plan)
    assert (refused.codes, reclaims(site, "U-14")) == (["busy_order"], [])
    assert site.run("audit", "replay", "--proposal", refused["id"]).exit_code == 0
    assert "undo" in site.person("auditor").ask("GET", f"/v1/proposals/{refused['id']}/test")["detail"]
    directly = agent.plan(*((step["action"], step["params"]) for step in refused["steps"]))
    assert directly["status"] == "executed"


def test_the_written_steps_of_a_partial_plan_are_undone_in_reverse_order(site):
    add_order(site.erp, "U-9")
    site.erp.fault("status", method="POST", path="/shop/emails", status=422, times=1)
    pause = ("sale.move", {"order": "U-9", "status": "paused"})
    plan = site.agent().plan(("refund", refund(order="U-9")), pause, ("mail", mail(ticket="U-9")))
    assert plan["status"] == "partial"
    ann = site.person("ann", "manager")
    assert [undo(ann, plan, steps=steps).http for steps in ([2], [3], [], [-1])] == [409, 400, 400, 400]
    done = undo(ann, plan)
    assert (done["status"], [step["action"] for step in done["steps"]]) == ("executed", ["sale.move", "refund.reclaim"])
    assert (site.erp.get("shop", "order", "U-9")["status"], len(reclaims(site, "U-9"))) == ("paid", 1)


def test_what_cannot_be_undone_says_why(site):
    agent, operator = site.agent(), site.person("olga", "operator", "manager")
    assert 'no "undo"' in undo(agent, agent.propose("mail", mail(ticket="U-10")))["detail"]
    assert "rejected" in undo(agent, agent.propose("refund", refund(order="none")))["detail"]
    first = refunded(site, "U-11")
    assert operator.ask("POST", "/v1/audit/erasures", {"proposal": first["id"]}).http == 200
    assert "erased" in undo(operator, first)["detail"]
    assert site.run("audit", "replay").exit_code == 0
