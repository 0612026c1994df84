"""An operator's word is held against what the system says."""

import pytest

from tests.pipeline.fixtures import REFUNDS, add_order, mail, refund

pytestmark = pytest.mark.usefixtures("no_leases")

LOOK_UPS = {"method": "GET", "path": "/shop/refunds"}


@pytest.fixture(scope="module")
def site(deploy_once):
    return deploy_once(system={"settle": "0s", "idempotency": None})


@pytest.fixture(scope="module")
def agent(site):
    return site.agent()


@pytest.fixture(scope="module")
def operator(site):
    return site.person("operator")


@pytest.fixture
def order(erp, request):
    add_order(erp, request.node.name[-40:])
    return request.node.name[-40:]


def lost(agent, erp, order):
    erp.fault("drop_request", method="POST", path=REFUNDS)
    unknown = agent.propose("refund", refund(order=order))
    assert unknown["status"] == "unknown"
    return unknown


def test_a_write_that_was_found_several_times_did_not_fail(agent, operator, erp, order):
    unknown = lost(agent, erp, order)
    for number in (1, 2):
        erp.put("shop", "refund", f"RF-{number}", {"id": number, "reference": unknown["steps"][0]["idempotency_key"]})
    assert operator.resolve(unknown, "failed", confirm=True).http == 409
    erp.fault("status", status=500, times=None, **LOOK_UPS)
    assert operator.resolve(unknown, "failed", confirm=True).http == 409
    erp.clear_faults()
    assert agent.propose("refund", refund(order=order))["status"] == "unknown"
    assert operator.resolve(unknown, "executed")["flags"] == ["found_several"]
    assert erp.writes() == []


def test_a_word_that_the_system_does_not_bear_out_is_confirmed_and_flagged(agent, operator, erp, order):
    unknown = lost(agent, erp, order)
    warned = operator.resolve(unknown, "executed")
    assert (warned.http, warned["code"]) == (409, "needs_confirmation")
    assert "does not have this write" in warned["detail"]
    erp.fault("status", status=500, times=None, **LOOK_UPS)
    assert [operator.resolve(unknown, outcome)["code"] for outcome in ("executed", "failed")] == [warned["code"]] * 2
    resolved = operator.resolve(unknown, "failed", confirm=True)
    assert (resolved["status"], resolved["flags"]) == ("failed", ["resolved_unconfirmed"])


@pytest.mark.parametrize(("status", "body"), [(207, {}), (200, [{"id": 1}, {"error": "No."}])], ids=["207", "list"])
def test_finding_one_part_does_not_show_that_all_is_written(agent, operator, erp, status, body):
    erp.fault("body", method="POST", path="/shop/emails", status=status, body=body, commit=True)
    unknown = agent.propose("mail", mail(ticket=f"M-{status}"))
    assert (unknown["status"], len(erp.writes())) == ("unknown", 1)
    assert operator.resolve(unknown, "failed", confirm=True).http == 409
    assert operator.resolve(unknown, "executed")["status"] == "executed"
