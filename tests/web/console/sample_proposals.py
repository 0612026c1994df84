"""Proposals on the till pack. Each has an order and a customer of its own, so that tests can share a deployment."""

from tests.pipeline.fixtures import add_order

DOUBTFUL = {"settle": "200ms", "idempotency": None}
MARKUP = "\"'></textarea><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


def review_of(proposal):
    return f"/console/reviews/{proposal['id']}"


def timeline_of(proposal):
    return f"/console/proposals/{proposal['id']}"


def small_refund(agent, order, amount="10.00", **more):
    erp = agent.site.erp
    erp.put("shop", "customer", order, {"id": order, "bank": {"iban": "DE89370400440532013000"}})
    add_order(erp, order, "5000.00", customer=order)
    return agent.propose("refund", {"order": order, "ticket": "T-1", "amount": amount}, **more)


def large_refund(agent, order, **more):
    """Two managers decide it."""
    proposal = small_refund(agent, order, "2000.00", **more)
    assert proposal["status"] == "held", proposal
    return proposal


def lose_refund(agent, order):
    """Sends one that gets no clear answer. Returns it once it is `unknown`, which takes its lease or `no_leases`."""
    agent.site.erp.fault("status", status=500, method="POST", path=f"/shop/orders/{order}/refunds")
    return agent.wait_for(small_refund(agent, order), "unknown")


def flagged_refund(agent, order):
    agent.site.erp.fault("change_total", method="POST", path=f"/shop/orders/{order}/refunds")
    proposal = small_refund(agent, order)
    assert proposal["flags"] == ["effect_mismatch"], proposal
    return proposal
