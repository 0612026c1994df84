"""Calls the demo's gateway as its users do, and asks the ERP what was written."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import httpx

from lockgate.demo import invoice_pdf
from lockgate.demo.errors import DemoError
from lockgate.demo.invoices import Invoice
from lockgate.demo.narrator import Narrator

Json: TypeAlias = dict[str, Any]

_CONTEXT = {"run": "demo", "model": "scripted"}
_UNDECIDED_SECONDS = 30


def require(held: bool, told: str, found: object) -> None:
    """Raises `DemoError` unless what the demo says happened did happen."""
    if not held:
        raise DemoError(f"The demo expected {told}, but found: {found}")


@dataclass
class DemoClient:
    gateway: httpx.Client
    erp: httpx.Client
    keys: Mapping[str, str]
    today: dt.date
    narrator: Narrator
    proposals: list[Json] = field(default_factory=list)

    def days_ago(self, days: int) -> dt.date:
        return self.today - dt.timedelta(days=days)

    def call(self, principal: str, method: str, path: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.keys[principal]}", **options.pop("headers", {})}
        return self.gateway.request(method, path, headers=headers, **options)

    def read(self, principal: str, path: str, **params: str | int) -> Json:
        return _body(self.call(principal, "GET", path, params=params))

    def propose(self, action: str, params: Json, document: Invoice, note: str | None = None) -> Json:
        """Uploads the document and proposes, as the agent."""
        pdf = invoice_pdf.render(document)
        upload = self.call("agent", "POST", "/v1/evidence", content=pdf, headers={"Content-Type": "application/pdf"})
        context = _CONTEXT | ({"note": note} if note else {})
        body = {"action": action, "params": params, "evidence": [_body(upload)["id"]], "context": context}
        proposal = self.submit("agent", body)
        self.proposals.append(proposal)
        return proposal

    def submit(self, agent: str, body: Json) -> Json:
        """Proposes, and waits for the outcome of what is accepted."""
        proposal = _body(self.call(agent, "POST", "/v1/proposals", json=body), also=422)
        if proposal["status"] == "executing":
            proposal = self.read(agent, f"/v1/proposals/{proposal['id']}", wait=_UNDECIDED_SECONDS)
        return proposal

    def expect_executed(self, proposal: Json) -> None:
        require(proposal["status"] == "executed" and not proposal["replayed"], "a new write", proposal)
        step = proposal["steps"][0]
        words = f"{len(step['checked'])} rules passed. Written as {step['result']['invoice_id']}."
        self.narrator.say("gateway", words, status="executed")

    def expect_stopped(self, proposal: Json, status: str, code: str) -> None:
        codes = [reason["code"] for reason in proposal["reasons"]]
        require(proposal["status"] == status and code in codes, f"{status} for {code}", proposal)
        reasons = "\n".join(f"{reason['code']}: {reason['message']}" for reason in proposal["reasons"])
        self.narrator.say("gateway", reasons, status=status)

    def expect_in_erp(self, invoice: Invoice, times: int) -> None:
        """Asks the ERP itself how often it holds this invoice, and for how much."""
        amounts = [record["amount"] for record in self.erp_records("invoice") if record["number"] == invoice.number]
        require(amounts == [str(invoice.amount)] * times, f"{invoice} in the ERP {times} times", amounts)

    def add_erp_records(self, domain: str, kind: str, by_id: Mapping[str, Json]) -> None:
        records = {id: record | {"id": id} for id, record in by_id.items()}
        self.erp.put(f"/admin/records/{domain}/{kind}", json=records).raise_for_status()

    def erp_records(self, kind: str) -> list[Json]:
        return list(_body(self.erp.get(f"/admin/records/payables/{kind}")).values())


def _body(reply: httpx.Response, also: int | None = None) -> Json:
    asked = f"an answer to {reply.request.method} {reply.request.url.path}"
    require(reply.is_success or reply.status_code == also, asked, f"{reply.status_code} {reply.text}")
    body: Json = reply.json()
    return body
