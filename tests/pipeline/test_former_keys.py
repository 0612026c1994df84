"""A key may change, and what was written, held or declined under the former one still counts."""

import itertools
import threading

import pytest

from lockgate.store.registry import activation
from tests.pipeline.fixtures import QUICK, REFUNDS, UNKEYED, add_order, edited, large, managers, refund, together

KEY = "key: [order, ticket]"
FOLDED = (KEY, "key: [order, fold(ticket)]\n    former_keys: {key: [order, ticket]}")
VOUCHER = "amount: euros}\n    key: [ticket]"
FOLDED_VOUCHER = (VOUCHER, "amount: euros}\n    key: [fold(ticket)]\n    former_keys: {key: [ticket]}")
AS_IBAN = [
    ("account: {type: text, personal: true}", "account: {type: text, format: iban, personal: true}"),
    (
        "key: [client, account]",
        "key: [client, account]\n    former_keys: {key: [client, account], params: {account: text}}",
    ),
]
SPELLINGS = ["CASE-7", "case-7", "CASE-7 ", "CASE\u20117", "CASE-\u200b7"]
SPACED_IBAN = "de89 3704 0044 0532 0130 00"


@pytest.fixture
def site(deploy, tmp_path, request):
    """The ERP takes no idempotency key, so whatever stops a second write is the gateway."""
    return deploy(edited(tmp_path), system=UNKEYED | getattr(request, "param", {}))


@pytest.fixture
def change(site, tmp_path):
    def activate(*edits, forget=False):
        edited(tmp_path, *edits)
        site.migrate(forget=forget)

    return activate


def test_what_was_written_declined_or_rejected_counts_under_every_spelling(site, change, erp):
    agent, (ann, _) = site.agent(), managers(site)
    written = agent.propose("refund", refund(ticket="CASE-7"))
    declined = ann.decline(agent.propose("refund", large("BIG-1")))
    for amount in ("90.00", "85.00", "80.00"):
        agent.propose("refund", refund(amount, "TRY-1"))
    change(FOLDED)

    again = agent.propose("refund", refund(ticket="CASE-7"))
    assert (again["id"], again["replayed"]) == (written["id"], True)
    assert [agent.propose("refund", refund(ticket=other)).codes for other in SPELLINGS[1:]] == [["key_conflict"]] * 4
    assert agent.propose("refund", large("BIG-1"))["id"] == declined["id"]
    assert "declined_before" in agent.propose("refund", large("big-1 ")).codes
    assert agent.propose("refund", refund(ticket="try-1")).codes == ["retried_after_rejects"]
    assert len(erp.writes()) == 1
    assert agent.propose("refund", refund(ticket="CASE-8"))["status"] == "executed"
    assert site.run("audit", "replay").exit_code == 0


def test_each_of_several_earlier_spellings_replays_its_own_proposal(site, change, erp):
    agent = site.agent()
    ids = [agent.propose("refund", refund(ticket=ticket))["id"] for ticket in SPELLINGS]
    change(FOLDED)
    assert [agent.propose("refund", refund(ticket=ticket))["id"] for ticket in SPELLINGS] == ids
    assert len(erp.writes()) == len(SPELLINGS)


def test_an_erased_write_binds_its_own_spelling_and_all_if_it_was_linked_first(site, change, erp):
    agent, operator = site.agent(), site.person("operator")
    early, late = (agent.propose("refund", refund(ticket=ticket)) for ticket in ("EARLY", "LATE"))
    assert operator.ask("POST", "/v1/audit/erasures", {"proposal": early["id"]}).http == 200
    change(FOLDED)
    assert operator.ask("POST", "/v1/audit/erasures", {"proposal": late["id"]}).http == 200
    assert agent.propose("refund", refund(ticket="EARLY"))["id"] == early["id"]
    assert agent.propose("refund", refund(ticket="Late")).codes == ["key_conflict"]
    assert len(erp.writes()) == 2


def test_of_two_held_spellings_only_the_first_to_be_approved_is_written(site, change, erp):
    agent, (ann, bob) = site.agent(), managers(site)
    first, second = (agent.propose("refund", large(ticket, "1500.00")) for ticket in ("CASE-7", "Case-7"))
    ann.approve(first), ann.approve(second)
    change(FOLDED)
    assert agent.propose("refund", large("case-7", "5.00")).codes == ["key_conflict"]
    ends = together([lambda held=held: bob.approve(held) for held in (first, second)])
    assert sorted((end["status"], "key_conflict" in end.codes) for end in ends) == [
        ("executed", False),
        ("rejected", True),
    ]
    assert len(erp.writes()) == 1


def test_a_partial_write_resumes_under_its_former_key(site, change, erp):
    agent = site.agent()
    erp.fault("status", path="/shop/documents/*/post", status=400)
    assert agent.propose("voucher.issue", ticket="V-1", amount="5")["status"] == "partial"
    change(FOLDED_VOUCHER)
    assert agent.propose("voucher.issue", ticket="v-1", amount="5").codes == ["key_conflict"]
    assert agent.propose("voucher.issue", ticket="V-1", amount="5")["status"] == "executed"
    assert agent.propose("voucher.issue", ticket="v-1", amount="5").codes == ["key_conflict"]
    assert [document["status"] for document in erp.records("shop", "document")] == ["posted"]


@pytest.mark.parametrize("site", [QUICK], indirect=True, ids=["quick"])
@pytest.mark.usefixtures("no_leases")
def test_a_retry_after_a_doubt_keeps_its_wire_key(site, change, erp):
    agent = site.agent()
    erp.fault("status", path=REFUNDS, status=500)
    doubted = agent.wait_for(agent.propose("refund", refund(ticket="CASE-7")), "unknown")
    change(FOLDED)
    assert agent.propose("refund", refund(ticket="case-7")).codes == ["key_conflict"]
    assert site.person("operator").resolve(doubted, "failed")["status"] == "failed"
    retried = agent.propose("refund", refund(ticket="case-7"))
    assert retried["steps"][0]["idempotency_key"] == doubted["steps"][0]["idempotency_key"]
    assert agent.propose("refund", refund(ticket="Case-7")).codes == ["key_conflict"]
    assert len(erp.writes()) == 1


def test_a_new_format_keeps_the_writes_of_the_unformatted_text(site, change, erp):
    agent = site.agent()
    first = agent.propose("client.set_account", client="cust-77", account=SPACED_IBAN)
    change(*AS_IBAN)
    assert agent.propose("client.set_account", client="cust-77", account=SPACED_IBAN)["id"] == first["id"]
    compact = SPACED_IBAN.replace(" ", "").upper()
    assert agent.propose("client.set_account", client="cust-77", account=compact)["id"] == first["id"]
    assert len(erp.writes()) == 1


def test_repeat_goes_on_from_the_former_key(site, change, erp):
    agent = site.agent()

    def move(status):
        return agent.propose("sale.move", order="A-1042", status=status)["replayed"]

    assert [move("paused"), move("paid")] == [False, False]
    change(("key: [order, status]", "key: [fold(order), status]\n    former_keys: {key: [order, status]}"))
    assert [move("paid"), move("paused"), move("paused"), move("paid"), move("paused")] == [
        True,
        False,
        True,
        False,
        False,
    ]
    assert len(erp.writes()) == 5


def test_a_second_change_of_key_keeps_both_earlier_ones(site, change, erp):
    agent = site.agent()
    agent.propose("refund", refund(ticket="CASE-7"))
    change(FOLDED)
    agent.propose("refund", refund(ticket="CASE-8"))
    third = "key: [order, digits(ticket)]\n    former_keys:\n      - key: [order, fold(ticket)]\n"
    with pytest.raises(Exception, match="which this version drops"):
        change((KEY, third))
    change((KEY, third + "      - key: [order, ticket]"))
    assert [agent.propose("refund", refund(ticket=ticket)).codes for ticket in ("#7", "#8")] == [["key_conflict"]] * 2


def test_a_write_that_commits_while_the_links_are_made_is_linked_too(site, change, erp, monkeypatch):
    agent, link = site.agent(), activation.link_earlier_steps

    async def link_and_then_write(connection, deployment, pack, actions, after_event=None):
        await link(connection, deployment, pack, actions, after_event)
        if after_event is None:
            assert agent.propose("refund", refund(ticket="CASE-7"))["status"] == "executed"

    monkeypatch.setattr(activation, "link_earlier_steps", link_and_then_write)
    change(FOLDED)
    assert agent.propose("refund", refund(ticket="Case-7")).codes == ["key_conflict"]


def test_replicas_that_propose_across_the_activation_write_no_new_spelling_after_it(site, change, erp):
    agents = [agent := site.agent(), agent.at(site.replica())]
    add_order(erp, "A-9", paid="5000.00")
    stop, answers = threading.Event(), []

    def propose(caller, spelling):
        for number in itertools.takewhile(lambda _: not stop.is_set(), range(60)):
            answers.append((number, caller.propose("refund", refund("1.00", f"{spelling}-{number}", "A-9"))))

    def activate():
        change(FOLDED)
        stop.set()

    together([lambda: propose(agents[0], "CASE"), lambda: propose(agents[1], "Case"), activate])
    written = {number for number, answer in answers if answer["status"] == "executed"}
    before = len(erp.writes())
    for number in written:
        assert agent.propose("refund", refund("1.00", f"cASE-{number}", "A-9")).codes == ["key_conflict"]
    assert written
    assert len(erp.writes()) == before
