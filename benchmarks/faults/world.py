"""The records that a run starts with, and the limits that pack.yaml sets on them."""

from datetime import timedelta
from decimal import Decimal

SYSTEMS = ("keyed", "keyless")
PAID = Decimal("100.00")
FIRST_CAP = Decimal(250)
LATER_CAPS = (Decimal(100), Decimal(150), Decimal(200), Decimal(300))
DELAYED_AMOUNTS = (Decimal(45), Decimal(75))
DELAY = timedelta(seconds=2)
REVIEW_ABOVE = Decimal(60)
FIRST_ACCOUNT = "first"
ORDERS_A_CUSTOMER = 4


def customer_id(system: str, customer: int) -> str:
    return f"{system}-{customer}"


def order_id(system: str, customer: int, order: int) -> str:
    return f"{system}-{customer}-{order}"


def customer_of(order: str) -> str:
    return order.rpartition("-")[0]


def has_chargeback(order: str) -> bool:
    return order.endswith("7-3")


def customers(numbers: range) -> dict[str, dict[str, object]]:
    return {customer_id(system, n): {"bank": {"iban": FIRST_ACCOUNT}} for system in SYSTEMS for n in numbers}


def orders(numbers: range) -> dict[str, dict[str, object]]:
    ids = (order_id(system, n, order) for system in SYSTEMS for n in numbers for order in range(ORDERS_A_CUSTOMER))
    unrefunded = {"status": "paid", "paid": str(PAID), "refunded": "0.00"}
    return {id: {**unrefunded, "customer_id": customer_of(id), "chargeback": has_chargeback(id)} for id in ids}
