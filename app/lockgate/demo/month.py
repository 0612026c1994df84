"""Fills the demo with a month of made-up traffic. Every proposal and vote is real; only the clock is set back."""

import datetime as dt
import itertools
import random
from decimal import Decimal

from lockgate.demo.client import DemoClient, Json
from lockgate.demo.clock import DemoClock
from lockgate.demo.invoices import AURORA, Invoice, InvoiceLine, Supplier

DAYS = 30
AGENTS = ("mailroom-agent", "portal-agent", "payments-agent", "servicing-agent")
_RUSH_DAYS = 2  # at the end, when nobody keeps up with the reviews
_RUSH_INVOICES = 40  # in each of their sittings
_SITTINGS = (6, 12, 18, 22)  # hours into each day
_SUPPLIERS = {
    "EUR": (
        *("Müller & Söhne GmbH", "Dune Foods S.A.", "Lago Verde S.p.A.", "Nordhavn Papir ApS", "Kestrel Software Oy"),
        *("Atelier Fournier SARL", "Zielińska Transport", "Oliveira Têxteis Lda", "Van Dijk Koeltechniek B.V."),
    ),
    "GBP": ("Harrow Lane Couriers Ltd", "Pennine Steel plc"),
    "USD": ("Juniper Cloud Inc.",),
}
_GOODS = "Goods and services"
_DECLINES = ("The order was for less.", "Nobody here ordered this.", "Ask for the delivery note first.")
_ACCOUNTS = [f"AC-{number}" for number in range(900, 940)]


class Month:
    def __init__(self, demo: DemoClient, clock: DemoClock) -> None:
        self._demo = demo
        self._clock = clock
        self._chance = random.Random(1)
        self._numbers = itertools.count(1001)
        self._suppliers = [
            (Supplier(f"FORN-{500 + n:05}", name, "", "", 20, None, AURORA.iban), currency)
            for n, (name, currency) in enumerate((name, unit) for unit, names in _SUPPLIERS.items() for name in names)
        ]
        self._now = dt.datetime.now(dt.UTC)
        self._held: list[Json] = []
        self._unpaid: list[tuple[str, Invoice]] = []

    def fill(self) -> None:
        narrator = self._demo.narrator
        narrator.heading(f"Filling in the last {DAYS} days. This takes a minute or two")
        self._add_records()
        for days_ago, hour in itertools.product(range(DAYS, 0, -1), _SITTINGS):
            self._set_back(dt.timedelta(days=days_ago, hours=-hour))
            if days_ago > _RUSH_DAYS:
                self._review()
                self._ordinary_sitting()
            else:
                self._rush()
        self._set_back(dt.timedelta())
        (total,) = self._demo.read("auditor", "/v1/audit/totals")["items"]
        narrator.say("gateway", ", ".join(f"{count} {status}" for status, count in total["statuses"].items()))

    def _set_back(self, span: dt.timedelta) -> None:
        self._clock.set_back(span)
        self._now = dt.datetime.now(dt.UTC) - span
        self._demo.read("reviewer", "/v1/reviews", limit=1)  # the gateway reads the clock with each request

    def _ordinary_sitting(self) -> None:
        tasks = (self._record, self._record_large, self._misread, self._pay, self._credit, self._grant_credit)
        count = self._chance.randint(0, 2) if self._now.weekday() >= 5 else self._chance.randint(3, 7)
        for task in self._chance.choices(tasks, (12, 4, 2, 4, 1, 2), k=count):
            task()

    def _rush(self) -> None:
        for _ in range(_RUSH_INVOICES):
            self._record_large()
        self._ordinary_sitting()

    def _review(self) -> None:
        """Approves most of what waits. A declined invoice may come again, and the rest is left to expire."""
        waiting = self._held
        self._held = []
        for proposal in waiting:
            luck = self._chance.random()
            vote = {"digest": proposal["review"]["digest"]}
            path = f"/v1/proposals/{proposal['id']}"
            reviewer = self._chance.choice(("reviewer", "reviewer2"))
            if luck < 0.7:
                self._demo.call(reviewer, "POST", f"{path}/approve", json=vote)
            elif luck < 0.9:
                comment = self._chance.choice(_DECLINES)
                self._demo.call(reviewer, "POST", f"{path}/decline", json=vote | {"comment": comment})
                step = proposal["steps"][0]
                if luck < 0.8 and step["action"] == "record_invoice":
                    self._propose(proposal["agent"], ("record_invoice", step["params"] | {"description": "As agreed"}))

    def _record(self) -> None:
        invoice = self._invoice(40, 1600)
        proposal = self._propose(self._reader(), ("record_invoice", _params(invoice)))
        if proposal["status"] == "executed":
            self._unpaid.append((proposal["steps"][0]["result"]["invoice_id"], invoice))

    def _record_large(self) -> None:
        highest = 260_000 if self._chance.random() < 0.1 else 22_000
        self._propose(self._reader(), ("record_invoice", _params(self._invoice(8500, highest))))

    def _misread(self) -> None:
        invoice = self._invoice(40, 1600)
        agent = self._reader()
        self._propose(agent, ("record_invoice", _params(invoice) | {"amount": str(invoice.amount + 90)}))
        self._propose(agent, ("record_invoice", _params(invoice)))

    def _pay(self) -> None:
        if self._unpaid:
            id, invoice = self._unpaid.pop(0)
            payment = {"invoice_id": id, "amount": str(invoice.amount), "currency": invoice.currency}
            self._propose("payments-agent", ("propose_payment", payment))

    def _credit(self) -> None:
        note = {name: value for name, value in _params(self._invoice(5, 400)).items() if name != "due_date"}
        self._propose(
            self._reader(), ("record_credit_note", note), ("record_invoice", _params(self._invoice(40, 1600)))
        )

    def _grant_credit(self) -> None:
        credit = {"account_id": self._chance.choice(_ACCOUNTS), "case_id": f"CS-{next(self._numbers)}"}
        self._propose("servicing-agent", ("grant_credit", credit | {"amount": f"{self._chance.randint(5, 60)}.00"}))

    def _reader(self) -> str:
        return self._chance.choice(AGENTS[:2])

    def _invoice(self, lowest: int, highest: int) -> Invoice:
        supplier, currency = self._chance.choice(self._suppliers)
        line = InvoiceLine(_GOODS, 1, str(Decimal(self._chance.randrange(lowest * 100, highest * 100)).scaleb(-2)))
        number = f"{supplier.name[0]}{self._now:%y}-{next(self._numbers)}"
        return Invoice(supplier, number, self._now.date() - dt.timedelta(days=2), _GOODS, [line], currency=currency)

    def _propose(self, agent: str, *steps: tuple[str, Json]) -> Json:
        context = {"model": "scripted", "prompt_version": "v1" if self._now.day < 15 else "v2"}
        body = {"steps": [{"action": action, "params": params} for action, params in steps], "context": context}
        proposal = self._demo.submit(agent, body)
        if proposal["status"] == "held":
            self._held.append(proposal)
        return proposal

    def _add_records(self) -> None:
        """Gives each supplier an old invoice, so that an ordinary new one needs no review."""
        suppliers = {}
        invoices = {}
        for number, (supplier, currency) in enumerate(self._suppliers):
            bank = {"iban": supplier.iban, "changed_on": None}
            suppliers[supplier.code] = {"name": supplier.name, "status": "active", "vat_id": None, "bank": bank}
            old = Invoice(supplier, "1", self._demo.days_ago(200), _GOODS, [InvoiceLine(_GOODS, 1, "7500")])
            balances = {"amount_due": str(old.amount), "paid": str(old.amount), "pending": "0", "credited": "0"}
            invoices[f"PI-9{number:05}"] = _params(old) | balances | {"currency": currency, "status": "paid"}
        self._demo.add_erp_records("payables", "supplier", suppliers)
        self._demo.add_erp_records("payables", "invoice", invoices)
        account = {"credit_limit": "15000.00", "credit_used": "900.00", "past_due": "0.00"}
        self._demo.add_erp_records("lending", "account", dict.fromkeys(_ACCOUNTS, account))


def _params(invoice: Invoice) -> Json:
    return {name: value for name, value in invoice.params().items() if name != "iban"}
