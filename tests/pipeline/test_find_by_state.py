"""A `find` by filter, status or effects counts only if it did not match before the write, and never allows a resend."""

from datetime import UTC, datetime

import pytest

from lockgate.authoring.testing import run_tests
from lockgate.core.pack.loader import PackError, load_pack
from lockgate.store.ledger.call import Call
from tests.pipeline.fixtures import add_order
from tests.support.site import until

PACK = """
format: 1
pack: states
entities:
  sale:
    id: {order: text}
    read: {system: shop, get: '/orders/{order}'}
    fields: {status: text}
actions:
  move:
    params: {order: text, status: text}
    facts: {sale: sale(order)}
    key: [order, status]
    repeat: {when: sale.status != status, review: false}
    effects: {sale.status: status}
    write: {system: shop, post: '/orders/{order}/status', body: {status: '{status}'}, find: effects}
  remind:
    params: {to: text}
    key: [fold(to)]
    repeat: {when: true, review: false}
    write:
      system: shop
      post: /emails
      body: {to: '{to}', text: Due}
      find: {get: /emails, items: emails, filter: [to]}
  mail:
    params: {to: text, text: text, note: {type: text, optional: true}}
    key: [to, fold(text)]
    write:
      system: shop
      post: /emails
      body: {to: '{to}', text: '{text}'}
      result: {id: id}
      find: {get: /emails, items: emails, filter: [to, text]}
rules:
  held: {for: move, when: status == "held", then: review, message: Look.}
  nobody: {for: remind, when: to == "", then: reject, message: Nobody.}
  blank: {for: mail, when: text == "", then: reject, message: Empty.}
"""
FILTER = "find: {get: /emails, items: emails, filter: [to, text]}"
HASTY = {"settle": "0s", "idempotency": None}

pytestmark = pytest.mark.usefixtures("no_leases")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    (folder / "pack.yaml").write_text(PACK)
    return folder


@pytest.fixture(scope="module")
def site(deploy_once, folder):
    return deploy_once(folder, system=HASTY, limits={"outcome_wait": "0s"})


@pytest.fixture(scope="module")
def agent(site):
    return site.agent()


def ended(agent, proposal):
    return agent.wait_for(proposal, "executed", "unknown", "failed", "partial")


def test_a_lost_reply_is_settled_by_the_effects(site, agent, erp):
    add_order(erp, "E-1")
    erp.fault("drop_reply", method="POST")
    held = agent.propose("move", order="E-1", status="held")
    site.person("reviewer").approve(held)
    assert ended(agent, held)["status"] == "executed"
    assert len(erp.requests("POST")) == len(erp.writes()) == 1


def test_a_filter_skips_other_rows_and_gives_the_result(agent, erp):
    erp.put("shop", "email", "other", {"id": "other", "to": "ann", "text": "Other"})
    erp.fault("drop_reply", method="POST")
    proposal = ended(agent, agent.propose("mail", to="ann", text="Hello"))
    assert proposal["steps"][0]["result"] == {"id": erp.writes()[0]["reply"]["id"]}
    assert len(erp.requests("POST")) == 1


def test_what_matched_before_or_never_arrived_is_not_taken_for_written(agent, erp):
    erp.put("shop", "email", "same", {"id": "same", "to": "bob", "text": "Hello"})
    for order in ("E-2", "E-3", "E-4"):
        add_order(erp, order)
    erp.fault("drop_request", method="POST", times=None)
    erp.fault("slow", method="POST", path="/shop/orders/E-4/*", seconds=30)
    proposals = [
        agent.propose("mail", to="bob", text="Hello"),
        agent.propose("move", order="E-2", status="paid"),
        agent.propose("move", order="E-3", status="paused"),
        agent.propose("move", order="E-4", status="paused"),
    ]
    erp.wait_until_delayed()
    erp.update("shop", "order", "E-4", status="shipped")
    erp.release()
    steps = [ended(agent, proposal)["steps"][0] for proposal in proposals]
    assert [step["status"] for step in steps] == ["unknown"] * 4
    assert [step.get("unsure") for step in steps] == [
        "the find matched before the write was sent, so a match shows nothing",
        "the effects change nothing that could be read back",
        None,
        "sale.status is neither as it was before, nor as the effect predicts",
    ]
    assert len(erp.requests("POST")) == 4


def test_a_match_does_not_count_if_the_look_before_failed(site, agent, erp):
    erp.fault("status", method="GET", path="/shop/emails", status=500)
    erp.fault("drop_reply", method="POST")
    unknown = ended(agent, agent.propose("mail", to="cy", text="Hello"))
    assert "not known whether it did before" in unknown["steps"][0]["unsure"]
    assert site.person("operator").resolve(unknown, "failed").http == 409


def test_the_baseline_is_taken_again_for_each_attempt(agent, erp):
    erp.fault("status", method="POST", status=429)
    erp.fault("slow", method="POST", seconds=30)
    erp.fault("drop_request", method="POST")
    proposal = agent.propose("mail", to="di", text="Hello")
    erp.wait_until_delayed()
    erp.put("shop", "email", "meanwhile", {"id": "meanwhile", "to": "di", "text": "Hello"})
    erp.release()
    assert ended(agent, proposal)["status"] == "unknown"


def test_the_baseline_is_stored_before_the_call_leaves(site, agent, erp):
    erp.fault("slow", method="POST", seconds=30)
    erp.fault("drop_reply", method="POST")
    proposal = agent.propose("mail", to="ed", text="Hello")
    erp.wait_until_delayed()
    [(detail,)] = site.sql("SELECT detail::text FROM proposals WHERE id = %s", [proposal["id"]])
    assert '"baseline":"absent"' in detail.replace(" ", "")
    erp.release()
    assert ended(agent, proposal)["status"] == "executed"


def test_under_lag_an_earlier_step_or_occurrence_is_not_taken_for_a_later_one(deploy, folder, erp):
    agent = deploy(folder, system=HASTY | {"lag": "3s"}).agent()
    ended(agent, agent.propose("remind", to="fay"))
    # The read before the second is sent still trails the first.
    erp.fault("status", method="GET", path="/shop/emails", status=200, body={"emails": []})
    erp.fault("drop_request", method="POST")
    again = agent.propose("remind", to="fay")
    until(lambda: len(erp.requests("POST")) == 2)
    erp.fault("drop_reply", method="POST", skip=1)
    plan = agent.plan(*[("move", {"order": "A-1042", "status": status}) for status in ("paused", "shipped")])
    assert [step["status"] for step in ended(agent, plan)["steps"]] == ["executed", "unknown"]
    assert ended(agent, again)["status"] == "unknown"


@pytest.mark.parametrize(("state", "counts"), [({}, False), ({"out": True}, True), ({"doubted": True}, True)])
def test_a_restore_keeps_only_the_baseline_of_an_attempt_that_left(state, counts):
    call = Call({"find": None, "find_effects": True}, baseline="absent", **state)
    assert call.restored(datetime.now(UTC)).match_counts is counts


def load(find, more=""):
    return load_pack({"pack.yaml": (PACK.replace(FILTER, find) + more).encode()})


@pytest.mark.parametrize(
    ("find", "words"),
    [
        (f"{FILTER}\n      resend: true", 'Remove "resend"'),
        ("find: {get: '/sent/{to}', found: 204}\n      resend: true", 'Remove "resend"'),
        ("find: effects", 'has no "effects"'),
        ("find: {get: '/sent/{to}', found: 204, match: [to]}", 'Remove "match"'),
        ("find: {get: '/sent/{to}', found: 404}", "299"),
    ],
)
def test_what_cannot_be_safe_does_not_load(find, words):
    with pytest.raises(PackError, match=words):
        load(find)


def test_a_filter_that_leaves_out_part_of_the_key_is_warned_of():
    assert not [warning for warning in load(FILTER).warnings if "find" in warning.message]
    assert any("nor {text}" in warning.message for warning in load(FILTER.replace("to, text", "to")).warnings)


STATUS = "find: {get: '/sent/{to}', found: [200, 204]}"
ROWS = "find: {get: /emails, items: '@', %s}"


@pytest.mark.parametrize(
    ("find", "reply", "outcome"),
    [
        (STATUS, "{status: 204}", "found"),
        (STATUS, "{status: 404}", "absent"),
        (STATUS, "{status: 404, text: <html>}", "unsure"),
        (STATUS, "{status: 202}", "unsure"),
        (STATUS, "{text: <html>}", "unsure"),
        (STATUS, "{body: {error: down}}", "unsure"),
        ("find: {get: '/sent/{to}'}", "{status: 204}", "unsure"),
        ("find: {get: '/sent/{to}', filter: {sent: true}}", "{body: {sent: false}}", "absent"),
        ("find: {get: '/sent/{to}', filter: {sent: true}}", "{body: {sent: true}}", "found"),
        (ROWS % "filter: [to, note]", "{body: [{to: bob}, {to: ann, note: ''}]}", "found"),
        (ROWS % "filter: [to, note]", "{body: [{to: ann, note: Other}]}", "unsure"),
        (ROWS % "filter: [to, note]", "{body: [{to: ann, note: Other}, {to: ann}]}", "found"),
        (ROWS % "filter: [to]", "{body: [{to: bob}]}", "absent"),
        (ROWS % "filter: [to]", "{body: [{recipient: ann}]}", "unsure"),
        (ROWS % "filter: [note]", "{body: [{note: null}]}", "unsure"),
        (ROWS % "filter: [text], match: [to]", "{body: [{to: bob, text: Hi}]}", "unsure"),
    ],
)
def test_what_a_reply_shows(find, reply, outcome):
    test = f"""
tests:
  it:
    propose: {{action: mail, params: {{to: ann, text: Hi}}}}
    expect: accept
    find: [{{replies: {reply}, expect: {outcome}}}]
"""
    assert run_tests(load(find, test))[0].problems == []
