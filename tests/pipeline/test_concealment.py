"""Behind a concealing rule, another's record, a used key and an id that does not exist all look alike."""

import json

import pytest

from tests.pipeline.fixtures import QUICK, REFUNDS, UNKEYED, add_order, edited, mail, refund

STRANGER, OWNER = {"Lockgate-User": "cust-78"}, {"Lockgate-User": "cust-77"}
# Another's order: with too high an amount, with a fitting one, and under its owner's key. Then one that is not there.
PROBES = [refund("900.00", "T-8"), refund("1.00", "T-8"), refund("1.00", "USED"), refund("1.00", "T-8", "A-0000")]
REPEATABLE = ("    review_after_rejects: 3", "    repeat: sale.chargeback")
DEGRADING = ("    then: reject\n    conceal: true", "    then: degrade\n    conceal: true")
BY_TOTAL = ("caller.user != sale.customer_id", 'caller.user != "cust-77" and paid_back_today > 0')


def deployed(deploy, folder, *edits, system=UNKEYED):
    site = deploy(edited(folder, *edits), system=system, limits={"lock_wait": "300ms"})
    site.shop = site.agent(may_delegate=True)
    return site


@pytest.fixture(scope="module")
def site(deploy_once, tmp_path_factory):
    site = deployed(deploy_once, tmp_path_factory.mktemp("till"))
    assert site.shop.propose("refund", refund("1.00", "USED"), headers=OWNER)["status"] == "executed"
    return site


def told(answer):
    """All of an answer but what the agent sent, and its id and times."""
    body = {name: value for name, value in answer.items() if name not in ("id", "created_at", "ended_at")}
    body["steps"] = [step | {"params": None} for step in body["steps"]]
    return json.dumps([getattr(answer, "http", None), body])


def probed(site, route="/v1/proposals", before=()):
    bodies = ({"steps": [*before, {"action": "refund", "params": params}]} for params in PROBES)
    return [site.shop.ask("POST", route, body, headers=STRANGER) for body in bodies]


def listed(site, **filters):
    return site.shop.ask("GET", "/v1/proposals", params=filters, headers=STRANGER)


@pytest.mark.parametrize("route", ["/v1/proposals", "/v1/checks"])
def test_every_probe_gets_one_answer(site, route):
    answers = probed(site, route)
    assert len({told(answer) for answer in answers}) == 1
    assert answers[0].codes == ["not_your_sale"]


def test_so_does_a_plan_whose_other_step_was_written_before(site):
    first = {"action": "mail", "params": mail(ticket="M-1")}
    assert site.shop.ask("POST", "/v1/proposals", first, headers=STRANGER)["status"] == "executed"
    assert len({told(answer) for answer in probed(site, before=[first])}) == 1
    conflicting = {"action": "mail", "params": mail("other@example.com", "M-1")}
    assert len({told(answer) for answer in probed(site, before=[conflicting])}) == 1


def test_so_does_a_tool_call_over_mcp(site):
    def call(params):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "refund", "arguments": params}}
        headers = STRANGER | {"Accept": "application/json, text/event-stream"}
        result = site.shop.ask("POST", "/mcp", message, headers=headers)["result"]
        return result["isError"], told(json.loads(result["content"][0]["text"]))

    assert len({call(params) for params in PROBES}) == 1


def test_a_list_finds_a_proposal_only_by_what_it_shows(site):
    ids = [answer["id"] for answer in probed(site)]
    for hidden in ("over_refunded", "key_conflict", "sale_not_found"):
        assert dict(listed(site, code=hidden, limit=1)) == {"items": [], "next": None}
        assert site.person("auditor").read("/v1/proposals", code=hidden)["items"]
    found = [item for id in ids for item in listed(site, proposal=id, code="not_your_sale")["items"]]
    assert (len(found), len({told(item) for item in found})) == (4, 1)
    first = listed(site, code="not_your_sale", limit=3)
    second = listed(site, code="not_your_sale", limit=1, cursor=first["next"])
    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]


def test_an_erased_proposal_tells_no_more(site):
    operator, answers = site.person("operator"), probed(site)
    for answer in answers:
        assert operator.ask("POST", "/v1/audit/erasures", {"proposal": answer["id"]}).http == 200
    assert len({told(site.shop.ask("GET", f"/v1/proposals/{a['id']}", headers=STRANGER)) for a in answers}) == 1


def test_whoever_the_rule_lets_through_is_told_the_truth(site):
    other = site.agent("other", may_delegate=True)
    assert other.propose("refund", refund("1.00", "USED"), headers=OWNER).codes == ["key_conflict"]
    assert other.propose("refund", refund(order="A-0000")).codes == ["sale_not_found"]
    assert site.run("audit", "replay").exit_code == 0


def test_a_halt_or_an_outage_does_not_uncover_a_used_key(site, shared_erp):
    operator = site.person("operator")
    halt = operator.halt()
    halted = probed(site)
    operator.lift(halt)
    shared_erp.fault("status", method="GET", path="/shop/orders/*", status=503, times=1000)
    down = probed(site)
    retry = {"headers": OWNER | {"Idempotency-Key": "one"}}
    assert site.agent("third", may_delegate=True).propose("refund", refund("1.00", "USED"), **retry).http == 503
    shared_erp.clear_faults()
    for answers, code in ((halted, "halted"), (down, "fact_unavailable")):
        assert (len({told(answer) for answer in answers}), answers[0].http, answers[0].codes) == (1, 503, [code])
    third = site.agent("third", may_delegate=True)
    assert third.propose("refund", refund("1.00", "USED"), **retry).codes == ["key_conflict"]


def test_no_code_shows_while_the_fact_that_tells_whose_it_is_cannot_be_read(deploy, erp, tmp_path):
    site = deployed(deploy, tmp_path, ("caller.user != sale.customer_id", "caller.user != payee.id"))
    erp.fault("status", method="GET", path="/shop/customers/*", status=503, times=1000)
    assert len({told(answer) for answer in probed(site)[:2]}) == 1


@pytest.mark.usefixtures("no_leases")
def test_the_owner_s_write_in_doubt_does_not_show_as_busy(deploy, erp, tmp_path):
    site = deployed(deploy, tmp_path, system=QUICK | UNKEYED)
    add_order(erp, "A-1042")
    erp.fault("status", path=REFUNDS, status=500)
    stuck = site.shop.propose("refund", refund("1.00", "USED"), headers=OWNER)
    assert stuck["status"] in ("executing", "unknown")
    assert len({told(answer) for answer in probed(site)}) == 1


@pytest.mark.parametrize(
    ("edit", "status"), [(REPEATABLE, "rejected"), (DEGRADING, "degraded"), (BY_TOTAL, "rejected")]
)
def test_it_holds_with_repeat_a_stricter_hidden_rule_or_a_total(deploy, tmp_path, edit, status):
    site = deployed(deploy, tmp_path, edit)
    site.shop.propose("refund", refund("1.00", "USED"), headers=OWNER)
    answers = probed(site)
    assert (len({told(answer) for answer in answers}), answers[0]["status"]) == (1, status)
    assert {name: len(listed(site, status=name)["items"]) for name in ("rejected", "degraded")} == {
        "rejected": 0,
        "degraded": 0,
        status: 4,
    }
    refusals = {site.shop.ask("POST", f"/v1/proposals/{a['id']}/cancel", headers=STRANGER).text for a in answers}
    assert len(refusals) == 1
    retry = STRANGER | {"Idempotency-Key": "one"}
    retried = [[site.shop.propose("refund", params, headers=retry) for _ in range(2)][1] for params in PROBES]
    assert len({told(answer) for answer in retried}) == 1
