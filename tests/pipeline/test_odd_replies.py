"""Odd replies, through the whole gateway. The ERP says what was written."""

import pytest

from tests.pipeline.fixtures import QUICK, REFUNDS, UNKEYED, refund

PACK = """
format: 1
pack: odd
entities:
  customer:
    id: {id: text}
    read: {system: shop, get: '/customers/{id}'}
    fields: {id: text}
actions:
  refund:
    params: {order: text, ticket: text, amount: {type: decimal, places: 2}}
    key: [order, ticket]
    facts:
      held: {value: 'customer("cust-77")', optional: true}
    write: {system: shop, post: '/orders/{order}/refunds', body: {amount: '{amount}'}}
  credit:
    params: {order: text, ticket: text, amount: {type: decimal, places: 2}}
    key: [order, ticket]
    write:
      system: shop
      post: /orders/{order}/refunds
      body: {amount: '{amount}', reference: '{key}'}
      find: {get: /refunds, items: "refunds[?reference == '{key}']", match: {reference: '{key}'}}
      resend: true
rules:
  on_hold: {for: refund, when: exists(held), then: reject, message: The customer is on hold.}
  too_much: {for: credit, when: amount > 100, then: reject, message: That is too much.}
"""


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "pack.yaml").write_text(PACK)
    return tmp_path


def test_a_proxys_404_does_not_lift_a_hold(deploy, pack, erp):
    agent = deploy(pack, system=UNKEYED).agent()
    erp.fault("html", path="/shop/customers/*", status=404)
    assert agent.propose("refund", refund()).codes == ["fact_unavailable"]
    assert agent.propose("refund", refund()).codes == ["on_hold"]
    assert erp.writes() == []


@pytest.mark.usefixtures("no_leases")
def test_a_202_that_the_find_cannot_see_is_unknown_and_not_sent_again(deploy, pack, erp):
    agent = deploy(pack, system=QUICK | UNKEYED).agent()
    erp.fault("body", path=REFUNDS, status=202, body={}, commit=True)
    proposal = agent.wait_for(agent.propose("credit", refund()), "unknown")
    assert (proposal["status"], len(erp.writes())) == ("unknown", 1)
