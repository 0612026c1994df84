"""What becomes of unfinished proposals, and of retries, once a backup is restored."""

import json

import pytest

from tests.pipeline.fixtures import REFUNDS, add_order, begin, edited, large, mail, managers, refund
from tests.support import restores
from tests.support.site import until
from tests.support.stored import payloads

ACCOUNT = {"client": "cust-77", "account": "DE89370400440532013000"}
PAY = """
      - system: shop
        post: /orders/{order}/refunds
        body: {amount: '{amount}', reference: '{key}'}
        find: {get: /refunds, query: {reference: '{key}'}, items: refunds, match: {reference: '{key}'}}"""
DRAFT = """
      - system: shop
        post: /documents
        body: {amount: '{amount}', reference: '{key}'}
        find: {get: /documents, query: {reference: '{key}'}, items: documents, match: {reference: '{key}'}}"""
NOTE = "\n      - {system: shop, post: /emails, body: {to: a@example.com, text: Paid.}}"


def paying(*calls):
    """The edit that gives the till an action `pay`, with these calls."""
    action = "  pay:\n    params: {order: text, ticket: text, amount: euros}\n    key: [order, ticket]\n    write:"
    total = "  paid: {for: pay, sum: amount, window: 24h}\n"
    rule = "  much_paid: {for: pay, when: paid > 100, then: reject, message: Too much.}\n"
    old = "\ntotals:\n  paid_back_today: {for: refund, sum: amount, per: [sale.customer_id], window: 24h}\n\nrules:\n"
    return old, f"\n{action}{''.join(calls)}\n" + old.replace("\n\nrules:\n", f"\n{total}\nrules:\n{rule}")


@pytest.fixture
def reopen(restore):
    """Restores the backup, lifts the halt, and returns the callers at the new replica."""

    def reopen(site, backup, *callers):
        replica = restore(site, backup)
        operator = site.person("operator")
        [halt] = operator.read("/v1/halts")["items"]
        assert operator.lift(halt).http == 200
        return [caller.at(replica) for caller in callers]

    return reopen


def keys(erp):
    return [write["idempotency_key"] for write in erp.writes()]


def test_a_part_payment_that_was_refused_and_then_made_is_not_made_again(deploy, erp, reopen):
    site = deploy()
    agent, backup = site.agent(), restores.dump(site)
    erp.fault("status", method="POST", status=422, times=3)
    assert [agent.propose("refund", refund())["status"] for _ in range(4)] == ["failed"] * 3 + ["executed"]
    [agent] = reopen(site, backup, agent)
    found = agent.propose("refund", refund())
    [write] = erp.writes()
    assert (found["status"], found["flags"]) == ("executed", ["found_after_restore"])
    assert found["steps"][0]["result"] == {"refund": erp.records("shop", "refund")[0]["id"]}
    assert found["steps"][0]["idempotency_key"] == write["idempotency_key"]
    assert "after a restore" in site.person("auditor").get(f"/v1/proposals/{found['id']}/test").text


def test_a_write_is_found_under_its_former_key_and_a_loose_find_asks_a_person(deploy, erp, reopen, tmp_path):
    site = deploy(edited(tmp_path))
    agent, backup = site.agent(), restores.dump(site)
    for step in (("refund", refund()), ("mail", mail())):
        assert agent.propose(*step)["status"] == "executed"
    [agent] = reopen(site, backup, agent)
    rekeyed = ("key: [order, ticket]", "key: [order, fold(ticket)]\n    former_keys: {key: [order, ticket]}")
    by_key = "query: {reference: '{key}'}, items: emails, match: {reference: '{key}'}"
    edited(tmp_path, rekeyed, (by_key, "query: {to: '{to}'}, items: emails, match: {to: '{to}'}"))
    site.migrate()
    assert agent.propose("refund", refund())["flags"] == ["found_after_restore"]
    assert agent.propose("mail", mail(ticket="T-2")).codes == ["found_after_restore"]
    assert len(erp.writes()) == 2


def test_a_new_pause_goes_to_a_person_and_then_under_a_new_key(deploy, erp, reopen):
    site = deploy("lending")
    agent, reviewer = site.agent(), site.person("reviewer")
    backup = restores.dump(site)
    for action in ("pause_payments", "resume_payments"):
        assert agent.propose(action, plan_id="PL-1001")["status"] == "executed"
    for _ in range(2):  # the same backup, restored twice
        agent, reviewer = reopen(site, backup, agent, reviewer)
        for action in ("pause_payments", "resume_payments"):
            held = agent.propose(action, plan_id="PL-1001")
            assert (held["status"], held.codes) == ("held", ["found_after_restore"])
            assert reviewer.approve(held)["status"] == "executed"
    assert [entry["kind"] for entry in erp.records("lending", "entry")] == ["pause", "resume"] * 3
    assert len(set(keys(erp))) == 6


@pytest.mark.parametrize("on_record", [0, 1])
def test_a_refusal_after_the_restore_does_not_hide_a_lost_pause(deploy, erp, reopen, on_record):
    site = deploy("lending")
    agent, reviewer = site.agent(), site.person("reviewer")

    def pause_and_resume():
        for action in ("pause_payments", "resume_payments"):
            assert agent.propose(action, plan_id="PL-1001")["status"] == "executed"

    for _ in range(on_record):
        pause_and_resume()
    backup = restores.dump(site)
    pause_and_resume()
    agent, reviewer = reopen(site, backup, agent, reviewer)
    written = len(erp.writes())
    erp.fault("status", method="POST", status=422)
    assert reviewer.approve(agent.propose("pause_payments", plan_id="PL-1001"))["status"] == "failed"
    held = agent.propose("pause_payments", plan_id="PL-1001")
    assert (held["status"], held.codes, len(erp.writes())) == ("held", ["found_after_restore"], written)
    assert reviewer.approve(held)["status"] == "executed"
    assert len(set(keys(erp))) == written + 1


def test_nor_does_a_refusal_under_what_is_now_a_former_key(deploy, erp, reopen, tmp_path):
    repeating = ("  pay:\n", "  pay:\n    repeat: {when: amount > 0}\n")
    site = deploy(edited(tmp_path, paying(PAY), repeating))
    agent, reviewer, backup = site.agent(may_delegate=True), site.person("reviewer"), restores.dump(site)
    assert agent.propose("pay", refund())["status"] == "executed"
    agent, reviewer = reopen(site, backup, agent, reviewer)
    erp.fault("status", method="POST", status=422)
    refused = reviewer.approve(agent.propose("pay", refund(), headers={"Lockgate-User": "cust-1"}))
    assert refused["status"] == "failed"
    # Once it is erased, no activation can link its key to the new one.
    assert site.run("audit", "erase", "--user", "cust-1").exit_code == 0
    key = "amount: euros}\n    key: [order, ticket]\n    write:"
    rekeyed = key.replace("[order, ticket]", "[order, fold(ticket)]\n    former_keys: {key: [order, ticket]}")
    edited(tmp_path, paying(PAY), repeating, (key, rekeyed))
    site.migrate()
    assert (agent.propose("pay", refund()).codes, len(erp.writes())) == (["found_after_restore"], 1)


def test_nor_does_a_refusal_of_a_later_call_even_if_the_retry_is_reviewed(deploy, erp, reopen, tmp_path):
    site = deploy(edited(tmp_path, paying(DRAFT, PAY, NOTE)))
    agent, reviewer, backup = site.agent(), site.person("reviewer"), restores.dump(site)
    assert agent.propose("pay", refund())["status"] == "executed"
    agent, reviewer = reopen(site, backup, agent, reviewer)
    # The refund does not show yet in one search of 32 reads, but the system refuses to make it again.
    erp.fault("body", method="GET", path="/shop/refunds", body={"refunds": []}, times=32)
    erp.fault("status", method="POST", status=422)
    assert agent.propose("pay", refund())["status"] == "partial"
    held = agent.propose("pay", refund())
    assert (held.codes, len(erp.writes(REFUNDS))) == (["unchecked_after_restore"], 1)
    assert (reviewer.approve(held)["status"], len(erp.writes(REFUNDS))) == ("executed", 1)


def test_nor_does_a_plan_that_was_in_review_keep_a_key_that_a_lost_pause_has_spent(deploy, erp, reopen):
    site = deploy()
    agent, reviewer = site.agent(), site.person("reviewer")
    pause, resume = (("sale.move", {"order": "A-1042", "status": status}) for status in ("paused", "paid"))
    held = agent.plan(("voucher.issue", {"ticket": "V-1", "amount": "200.00"}), pause)
    backup = restores.dump(site)
    assert agent.ask("POST", f"/v1/proposals/{held['id']}/cancel", {})["status"] == "cancelled"
    assert agent.plan(pause, resume)["status"] == "executed"
    agent, reviewer = reopen(site, backup, agent, reviewer)
    again = reviewer.approve(agent.wait_for(held, "held"))
    assert again.codes == ["big_voucher", "unchecked_after_restore"]
    assert reviewer.approve(again)["status"] == "executed"
    assert erp.get("shop", "order", "A-1042")["status"] == "paused"


def test_each_write_is_looked_for_until_the_stated_time_is_over(deploy, erp, reopen):
    site = deploy(system={"idempotency": None})
    agent, reviewer = site.agent(may_delegate=True), site.person("reviewer")
    add_order(erp, "A-1", paid="10.00")
    add_order(erp, "A-2", paid="9000.00", customer="cust-77")
    backup = restores.dump(site)
    voucher = {"ticket": "V-1", "amount": "5.00"}
    erp.fault("status", method="POST", path="/shop/documents/*/post", status=422)
    lost = [("refund", refund(order="A-1")), ("refund", refund("900.00", order="A-2")), ("voucher.issue", voucher)]
    assert [agent.propose(*step)["status"] for step in lost] == ["executed", "executed", "partial"]
    assert agent.propose("client.set_account", ACCOUNT)["status"] == "executed"
    assert agent.propose("mail", mail(ticket="late"))["status"] == "executed"
    agent, reviewer = reopen(site, backup, agent, reviewer)
    before = len(erp.writes())

    # Whose record it is still counts, though the other rules would now refuse what is already written.
    assert agent.propose(*lost[0], headers={"Lockgate-User": "cust-1"})["status"] == "rejected"
    plan = agent.plan(lost[0], ("mail", mail()))
    assert [step["status"] for step in plan["steps"]] == ["executed", "executed"]
    erp.fault("status", method="GET", path="/shop/refunds", status=500)
    assert agent.propose(*lost[1]).codes == ["fact_unavailable"]
    assert "already had" in agent.propose(*lost[1])["advice"]
    assert agent.check("refund", refund("7100.00", "T-2", "A-2")).codes == ["large", "over_the_cap"]
    assert agent.propose(*lost[2])["status"] == "executed"
    held = agent.propose("client.set_account", ACCOUNT)
    assert held.codes == ["unchecked_after_restore"]
    assert [write["path"].rpartition("/")[2] for write in erp.writes()[before:]] == ["emails", "post"]

    site.sql("UPDATE halts SET lifted_at = lifted_at - interval '72 hours'; UPDATE deployment SET epoch = epoch + 1")
    assert reviewer.approve(held)["status"] == "executed"
    assert agent.propose(*lost[1])["replayed"]
    assert agent.propose("client.set_account", ACCOUNT | {"account": "NL91ABNA0417164300"})["status"] == "executed"
    assert agent.propose("mail", mail(ticket="late"))["flags"] == []
    assert len(erp.writes(REFUNDS)) == 2
    assert len(erp.records("shop", "email")) == 3
    assert site.run("audit", "replay").exit_code == 0


def test_a_write_made_after_a_restore_is_found_when_the_same_backup_is_restored_again(deploy, erp, reopen):
    site = deploy(system={"idempotency": None})
    agent, backup = site.agent(), restores.dump(site)
    for flags in ([], ["found_after_restore"]):
        [agent] = reopen(site, backup, agent)
        assert agent.propose("refund", refund())["flags"] == flags
    assert len(erp.writes()) == 1


def test_so_is_one_whose_later_call_has_no_find(deploy, erp, reopen, tmp_path):
    site = deploy(edited(tmp_path, paying(PAY, NOTE)))
    agent, reviewer, backup = site.agent(), site.person("reviewer"), restores.dump(site)
    [agent] = reopen(site, backup, agent)
    assert agent.propose("pay", refund())["status"] == "executed"
    agent, reviewer = reopen(site, backup, agent, reviewer)
    held = agent.propose("pay", refund())
    assert held.codes == ["unchecked_after_restore"]
    assert reviewer.approve(held)["status"] == "executed"
    assert len(erp.writes(REFUNDS)) == 1


@pytest.mark.parametrize("noticed", ["before", "after"])
def test_a_write_whose_calls_a_new_version_has_moved_goes_to_a_person(deploy, erp, reopen, tmp_path, noticed):
    site = deploy(edited(tmp_path, paying(PAY)))
    agent, backup = site.agent(), restores.dump(site)
    assert agent.propose("pay", refund())["status"] == "executed"
    if noticed == "before":
        [agent] = reopen(site, backup, agent)
    else:  # as a snapshot is: `migrate` activates the folder, and only then is the restore declared
        restores.stop_replicas(site)
        restores.move_to(site, restores.load(backup, site.database_url, "--clean"))
        assert site.run("migrate", "--nothing-lost").exit_code == 0
    edited(tmp_path, paying(DRAFT, PAY))
    site.migrate()
    if noticed == "after":
        halt = site.run("halts", "add", "Restored.", "--restored").stdout.strip()
        assert site.run("halts", "lift", halt).exit_code == 0
        agent = agent.at(site.replica())
    assert agent.propose("pay", refund()).codes == ["unchecked_after_restore"]
    assert agent.propose("mail", mail())["status"] == "executed"
    assert len(erp.writes(REFUNDS)) == 1


def test_what_was_unfinished_keeps_its_key_and_is_never_sent_by_itself(deploy, erp, reopen):
    site = deploy(system={"settle": "0s"})
    agent, reviewer, (ann, bob) = site.agent(), site.person("reviewer"), managers(site)
    waiting = ann.approve(agent.propose("refund", large(amount="1500.00")))
    retried = ann.approve(agent.propose("refund", large("T-2", "1600.00")))
    voucher = agent.propose("voucher.issue", ticket="V-1", amount="200.00")
    erp.fault("commit_late", method="POST", seconds=60, times=2)
    blind = begin(agent.plan, ("sale.move", {"order": "A-1042", "status": "paused"}), ("mail", mail()))
    sent = begin(agent.propose, "mail", mail(to="bo@example.com", ticket="T-2"))
    erp.wait_until_delayed(count=2)
    backup = restores.dump(site)
    erp.release()
    blind, sent = blind.result(), sent.result()
    assert reviewer.approve(voucher)["status"] == "executed"
    erp.fault("status", method="POST", status=422)
    assert bob.approve(retried)["status"] == "failed"
    assert bob.approve(ann.approve(agent.propose("refund", large("T-2", "1600.00"))))["status"] == "executed"
    before = len(erp.writes())

    agent, ann, bob = reopen(site, backup, agent, ann, bob)
    operator = site.person("operator")
    assert [agent.wait_for(proposal)["status"] for proposal in (voucher, sent)] == ["executed", "executed"]
    assert agent.fetch(blind)["status"] == "unknown"
    assert agent.propose("mail", mail(to="other@example.com")).codes == ["key_conflict"]
    assert [step["status"] for step in agent.fetch(blind)["steps"]] == ["unknown", "unknown"]
    # As if the lease of the attempt that was out had ended.
    site.sql("""UPDATE proposals SET detail = regexp_replace(detail, '"quiet_at":"....', '"quiet_at":"2000', 'g')""")
    assert [step["status"] for step in operator.resolve(blind, "executed")["steps"]] == ["executed", "executed"]
    found = bob.approve(ann.approve(agent.wait_for(retried, "held")))
    assert (found["status"], found["flags"]) == ("executed", ["found_after_restore"])
    assert len(erp.writes()) == before

    again = agent.wait_for(waiting, "held")
    assert bob.approve(again)["status"] == "held"
    assert ann.approve(again)["status"] == "executed"
    assert keys(erp)[before:] == [waiting["steps"][0]["idempotency_key"]]


def test_a_found_step_does_not_excuse_the_next_one_from_its_second_check(deploy, erp, reopen):
    site = deploy()
    agent, backup = site.agent(), restores.dump(site)
    assert agent.propose("refund", refund())["status"] == "executed"
    [agent] = reopen(site, backup, agent)
    plan = agent.plan(("refund", refund()), ("refund", refund("69.00", "T-2")))
    assert (plan["status"], len(erp.writes())) == ("executed", 2)
    [recheck] = map(json.loads, payloads(site, "step.rechecked").values())
    assert "over_refunded" in recheck["decision"]["steps"][0]["checked"]


def test_a_review_is_not_resumed_while_the_system_may_not_show_its_write_yet(deploy, erp, reopen):
    site = deploy(system={"lag": "1h"})
    agent = site.agent()
    held = agent.propose("refund", large())
    backup = restores.dump(site)
    (agent,) = reopen(site, backup, agent)
    until(lambda: "call.absent" in site.events(held), "the look-up")
    assert agent.fetch(held)["status"] == "unknown"
