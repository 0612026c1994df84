"""What the gateway's tests set up again and again."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from tests.support.site import TILL

REFUNDS = "/shop/orders/*/refunds"
UNKEYED = {"idempotency": None}
# With the fixture `no_leases`, a call in doubt settles after this alone.
QUICK = {"settle": "200ms"}


def refund(amount="10.00", ticket="T-1", order="A-1042"):
    return {"order": order, "ticket": ticket, "amount": amount}


def large(ticket="T-1", amount="6000.00"):
    return refund(amount, ticket, "A-1043")


def mail(to="ada@example.com", ticket="T-1"):
    return {"ticket": ticket, "to": to, "text": "It is on its way."}


def add_order(erp, id, paid="100.00", customer="cust-77"):
    order = {"id": id, "status": "paid", "customer_id": customer, "paid": paid, "refunded": "0.00", "chargeback": False}
    erp.put("shop", "order", id, order)


def paid_back(erp):
    return sum(Decimal(write["body"]["amount"]) for write in erp.writes(REFUNDS))


def edited(folder, *replacements):
    """A copy of the till pack with these texts replaced."""
    copy = shutil.copytree(TILL, folder / "till", dirs_exist_ok=True)
    text = (copy / "pack.yaml").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (copy / "pack.yaml").write_text(text)
    return copy


def together(calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def begin(call, *arguments):
    """Starts the call, and returns its future."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(call, *arguments)
    pool.shutdown(wait=False)
    return future


def managers(site):
    return site.person("ann", "manager"), site.person("bob", "manager")
