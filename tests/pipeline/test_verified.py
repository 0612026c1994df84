"""Verified, and fails closed: facts come from the system, and no fault turns into an accept."""

import pytest

from lockgate.demo.postgres import Cluster
from tests.pipeline.fixtures import REFUNDS, begin, refund
from tests.support.erp import Erp
from tests.support.site import until

ACCOUNT = "IT60X0542811101000000123456"


@pytest.fixture(scope="module")
def site(deploy_once):
    return deploy_once()


@pytest.fixture(scope="module")
def agent_with_short_timeout(deploy_once):
    return deploy_once(system={"timeout": "1s"}).agent()


@pytest.fixture(scope="module")
def agent(site):
    return site.agent(may_delegate=True)


def test_facts_are_read_with_the_credential_that_cannot_write(agent, erp):
    proposal = agent.propose("refund", refund(ticket="read"), context={"note": "The account is XX00."})
    assert {(request["method"], request["credential"]) for request in erp.requests()} == {
        ("GET", "read"),
        ("POST", "write"),
    }
    assert erp.writes()[0]["body"]["iban"] == ACCOUNT
    assert ACCOUNT not in proposal.text


def test_every_reason_is_given_and_personal_facts_are_masked_for_agents(site, agent, erp):
    erp.update("shop", "order", "A-1042", chargeback=True)
    proposal = agent.propose("refund", refund("80.00"))
    assert (proposal.http, proposal.codes, proposal["written"]) == (422, ["disputed", "over_refunded"], "none")
    assert proposal["steps"][0]["effects"] == []
    assert ACCOUNT not in proposal.text
    assert ACCOUNT in site.person("auditor").fetch(proposal).text


def test_a_concealing_reason_is_the_only_one_shown(agent, erp):
    erp.update("shop", "order", "A-1042", chargeback=True)
    proposal = agent.propose("refund", refund("80.00"), headers={"Lockgate-User": "cust-78"})
    assert (proposal.codes, proposal["steps"][0]["checked"]) == (["not_your_sale"], [])
    assert "79.00" not in proposal.text


def test_a_missing_record_is_rejected(agent, erp):
    assert agent.propose("refund", refund(order="A-0000")).codes == ["sale_not_found"]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("slow", {"seconds": 30}),
        ("status", {"status": 500}),
        ("drop_request", {"times": None}),
        ("html", {}),
        ("body", {"body": {}}),
        ("body", {"text": "null"}),
        ("body", {"body": {"status": "paid", "customer_id": "c", "paid": "9", "refunded": "0", "chargeback": "false"}}),
    ],
)
def test_a_fact_that_arrives_oddly_is_unavailable(agent_with_short_timeout, erp, kind, options):
    erp.fault(kind, method="GET", path="/shop/orders/*", **options)
    proposal = agent_with_short_timeout.propose("refund", refund())
    assert (proposal.http, proposal["status"], proposal.codes) == (503, "degraded", ["fact_unavailable"])
    assert '"sale"' in proposal["reasons"][0]["message"]
    assert proposal.headers["retry-after"]
    assert erp.writes() == []


def test_a_dry_run_predicts_and_reserves_nothing(site, agent, erp):
    checked = agent.check("refund", refund(ticket="dry"))
    assert (checked.http, checked["id"], checked["status"], checked["verdict"]) == (200, None, "checked", "accept")
    assert checked["steps"][0]["effects"][0]["after"] == "10.00"
    assert agent.check("refund", refund("80.00", ticket="dry")).http == 200
    assert erp.writes() == []
    assert site.sql("SELECT count(*) FROM events WHERE type = 'check.decided'") == [(2,)]
    assert agent.propose("refund", refund("11.00", ticket="dry"))["status"] == "executed"
    assert agent.check("refund", refund("11.00", ticket="dry"))["replayed"]


def test_verification_services_mask_and_respect_readable_when(agent, erp):
    assert agent.read("/v1/facts/client", client="cust-77") == {
        "client": "cust-77",
        "id": "cust-77",
        "account": "[hidden]",
    }
    assert agent.read("/v1/facts/refunds", order="A-1042") == {"items": [], "next": None}
    assert agent.read("/v1/facts/client", client="nobody").http == 404
    assert agent.get("/v1/facts/client?client=cust-77", headers={"Lockgate-User": "cust-78"}).status_code == 404
    assert "client" in agent.read("/v1/facts/client", clinet="cust-77")["detail"]
    erp.fault("html")
    assert agent.read("/v1/facts/client", client="cust-77").http == 503


def test_a_system_s_refusal_does_not_leak_a_personal_fact(agent, erp):
    erp.fault("status", path=REFUNDS, status=422, body={"detail": f"The account {ACCOUNT} is closed."})
    proposal = agent.propose("refund", refund(ticket="leak"))
    assert (proposal.http, proposal["status"], proposal["written"]) == (422, "failed", "none")
    assert "is closed" in proposal["advice"]
    assert ACCOUNT not in proposal.text


def test_with_the_system_down_the_answer_is_503(deploy, tmp_path):
    with Erp.start(tmp_path) as own:
        agent = deploy(erp=own).agent()
    assert agent.propose("refund", refund()).http == 503


def test_recorded_first_with_postgres_down_nothing_is_sent_and_an_outcome_is_not_lost(deploy, erp, tmp_path):
    with Cluster(tmp_path, durable=False) as cluster:
        site = deploy(database_url=cluster.create_database("own"))
        agent = site.agent()
        erp.fault("slow", method="GET", path="/shop/customers/*", seconds=30)
        reading = begin(agent.propose, "refund", refund())
        erp.wait_until_delayed()
        cluster.stop()
        erp.release()
        assert reading.result().http == agent.propose("refund", refund()).http == agent.read("/readyz").http == 503
        assert erp.writes() == []

        cluster.start()
        erp.fault("slow", path=REFUNDS, seconds=30)
        writing = begin(agent.propose, "refund", refund())
        erp.wait_until_delayed()
        assert until(lambda: site.sql("SELECT status FROM proposals")) == [("executing",)]
        cluster.stop()
        erp.release()
        cluster.start()
        assert writing.result()["status"] == "executed"
        assert len(erp.writes()) == 1
        site.close()
