"""An invoice and its payment are undone in the ERP, the payment first."""

from tests.packs.manual import scene


def undo(caller, proposal):
    return caller.ask("POST", f"/v1/proposals/{proposal['id']}/undo")


def test_a_payment_and_then_its_invoice_are_undone(deploy, erp):
    site = deploy("payables")
    agent, operator = site.agent(), site.person("operator")
    reviewer = site.person("reviewer")
    invoice = agent.propose("record_invoice", scene("payables"))
    if invoice["status"] == "held":  # the manual's invoice grows old
        invoice = reviewer.approve(invoice)
    assert invoice["status"] == "executed", invoice
    recorded = invoice["steps"][0]["result"]["invoice_id"]
    payment = agent.propose("propose_payment", invoice_id=recorded, amount="54.90", currency="EUR")
    assert undo(operator, invoice).codes == ["invoice_not_cancellable"]
    erp.fault("drop_reply", method="POST", path="/payables/payments/*/cancel", times=1)
    stopped = agent.wait_for(undo(agent, payment))
    assert (stopped["status"], stopped["flags"]) == ("executed", [])
    assert undo(agent, invoice).codes == ["agent_cancels_invoice"]
    assert reviewer.approve(undo(agent, invoice))["status"] == "executed"
    found = erp.get("payables", "invoice", recorded)
    assert (found["status"], found["pending"], len(erp.writes("*/cancel"))) == ("cancelled", "0.00", 2)
    again = undo(operator, invoice)
    assert (again.codes, len(erp.writes("*/cancel"))) == (["already_undone"], 2)
    assert agent.fetch(invoice)["undone_by"][0] in again["reasons"][0]["message"]
