"""The pages about proposals and halts say what is so, and lose nothing that was typed."""

import re

import pytest

from tests.pipeline.fixtures import edited
from tests.support.site import until
from tests.web.console.browser import words
from tests.web.console.invoices import overpriced
from tests.web.console.sample_proposals import flagged_refund, large_refund, review_of, small_refund, timeline_of
from tests.web.console.test_pages import ATTENTION, HALTS, INBOX, do, in_order, listed

MORE = """\
rules:
  watched_payee:
    for: refund
    when: sale.paid == 4321 and sale.status == "paid"
    then: review
    review: {role: manager, quorum: 2, expires: 48h, show: [payee.id]}
    message: Ticket {ticket} pays back {amount} of {sale.paid} by {date("2026-12-26")}.
  hurried:
    for: voucher.issue
    when: amount == 77
    then: review
    review: {expires: 1h}
    message: It is urgent.
"""


@pytest.fixture(scope="module")
def site(deploy_once, tmp_path_factory):
    folder = edited(tmp_path_factory.mktemp("pack"))
    (folder / "more.yaml").write_text(MORE)
    return deploy_once(folder, "payables")


@pytest.fixture(scope="module")
def agent(site):
    return site.agent()


@pytest.fixture(scope="module")
def ann(site):
    return site.person("ann", "manager", "reviewer")


@pytest.fixture(scope="module")
def bob(site):
    return site.person("bob", "manager")


@pytest.fixture(scope="module")
def operator(site):
    return site.person("operator")


@pytest.fixture
def lifted(operator):
    yield
    for halt in operator.read("/v1/halts")["items"]:
        operator.lift(halt)


def test_a_rule_that_begins_or_ceases_to_fire_changes_no_fact(site, agent, ann, bob, visit):
    proposal = large_refund(agent, "fires")
    for before, after in [("5000.00", "4321.00"), ("4321.00", "4000.00")]:
        site.erp.update("shop", "order", "fires", paid=after)
        ann.approve(current := ann.fetch(proposal))
        changed = {found["what"]: found for found in bob.approve(current)["review"]["changed"]}
        assert changed.keys() == {"facts.sale.paid", "rules.watched_payee"}
        assert [changed["facts.sale.paid"][side] for side in ("before", "after")] == [before, after]
    page = words(visit(ann).get(review_of(proposal)))
    assert in_order(page, "Rule Applies Does not apply", "Sale, Paid In the system 4,321.00 4,000.00"), page


def test_a_vote_with_a_revoked_key_counts_nowhere(site, agent, ann, visit):
    proposal = large_refund(agent, "again")
    site.person("cy", "manager").approve(proposal)
    site.revoke("cy")
    cy = site.person("cy", "manager")
    assert proposal["id"] in listed(visit(cy), INBOX)
    lists = [caller.read(path)["items"] for caller, path in [(ann, "/v1/reviews"), (agent, "/v1/proposals")]]
    seen = [found for items in lists for found in items if found["id"] == proposal["id"]]
    seen += [agent.fetch(proposal), agent.propose("refund", order="again", ticket="T-1", amount="2000.00")]
    assert [(one["review"]["needs"][0]["approvals"], one["review"]["votes"]) for one in seen] == [(0, [])] * 4
    assert "0 of 2" in words(visit(ann).get(review_of(proposal)))
    assert cy.approve(proposal)["review"]["needs"][0]["approvals"] == 1


def backdate_held(site, *proposals):
    """Makes the reviews of those that are still held overdue, and returns their ids. A commit may undo it."""
    statement = """
        UPDATE proposals SET detail = regexp_replace(detail, '"opened_at":"....', '"opened_at":"2000'), due_at = now()
        WHERE id::text = ANY(%s) AND status = 'held' RETURNING id
    """
    return site.sql(statement, [[proposal["id"] for proposal in proposals]])


@pytest.mark.usefixtures("lifted")
def test_a_review_that_expires_in_a_halt_was_approved(site, agent, ann, operator, visit):
    late, unseen = (agent.propose("voucher.issue", ticket=ticket, amount="77.00") for ticket in ("late", "unseen"))
    operator.halt("The bank is down.")
    assert ann.approve(late)["status"] == "held"
    until(lambda: not backdate_held(site, late, unseen), "the reviews to expire")
    assert "approved, but not sent in time" in agent.wait_for(late)["advice"]
    assert "nobody approved it in time" in agent.wait_for(unseen)["advice"]
    for page in (review_of(late), timeline_of(late)):
        assert "approved, but not sent in time" in words(visit(operator).get(page))
    assert "before it had its votes" in words(visit(operator).get(review_of(unseen)))


def test_a_second_mark_needs_attention_again(site, agent, operator, visit):
    proposal = small_refund(agent, "marked", context={"run": "marked"})
    visitor, auditor, row = visit(operator), visit(site.person("auditor")), "/console/proposals?run=marked"
    do(auditor, proposal, "mark-wrong", comment="Paid twice.")
    assert f'href="{ATTENTION}"' in auditor.get(row).text
    assert "auditor marked it as wrong: Paid twice." in words(auditor.get(ATTENTION))
    assert "Flagged" in words(visitor.get(row))
    stale = visitor.hidden(timeline_of(proposal), f"{timeline_of(proposal)}/acknowledge")
    do(visitor, proposal, "acknowledge")
    assert proposal["id"] not in listed(visitor, ATTENTION)
    assert re.findall("Flagged|Looked into", visitor.get(row).text) == ["Looked into"]
    do(auditor, proposal, "mark-wrong", comment="And to the wrong client.")
    assert visitor.post(f"{timeline_of(proposal)}/acknowledge", data=stale).status_code == 409
    assert "auditor marked it as wrong: And to the wrong client." in words(visitor.get(ATTENTION))


def test_a_comment_on_an_erased_proposal_is_kept_or_given_back(agent, ann, operator, visit):
    flagged, held = flagged_refund(agent, "erased"), large_refund(agent, "erased-2")
    reviewer = visit(ann)
    form = reviewer.hidden(review_of(held), review_of(held)) | {"vote": "approve", "comment": "I rang them."}
    agent.ask("POST", f"/v1/proposals/{held['id']}/cancel")
    for proposal in (flagged, held):
        operator.post("/v1/audit/erasures", json={"proposal": proposal["id"]}).raise_for_status()
    assert "Only rounding." in words(do(visit(operator), flagged, "acknowledge", comment="Only rounding."))
    reply = reviewer.post(review_of(held), data=form)
    assert (reply.status_code, "I rang them." in reply.text) == (409, True)


@pytest.mark.parametrize("ended", ["expired", "revoked", "forgotten"])
def test_a_comment_comes_back_after_a_sign_in_to_its_typist_alone(site, agent, bob, visit, ended):
    proposal, person = large_refund(agent, f"typed-{ended}"), site.person(ended, "manager")
    visitor, page = visit(person), review_of(proposal)
    form = visitor.hidden(page, page) | {"vote": "approve", "comment": "I rang <them>."}
    if ended == "expired":
        site.sql("UPDATE passes SET expires_at = now()")
    elif ended == "revoked":
        site.revoke(ended)
        person = site.person(ended, "manager")
    else:
        visitor.cookies.clear()
    assert "you get back what you typed" in words(visitor.post(page, data=form))
    assert "I rang" not in visit(bob).get(page).text
    assert "I rang &lt;them&gt;.</textarea>" in visitor.sign_in(person.key, next=page).text
    assert agent.fetch(proposal)["review"]["votes"] == []
    assert "I rang" not in visitor.get(page).text


def test_a_form_of_another_site_or_with_a_made_up_token_is_not_kept(site, agent, ann, visit):
    page = review_of(large_refund(agent, "planted"))
    form = visit(ann).hidden(page, page) | {"comment": "Planted."}
    stranger = visit(ann, signed_in=False)
    stranger.post(page, data=form, headers={"Sec-Fetch-Site": "cross-site"})
    stranger.post(page, data=form | {"typist": f"{form['typist'][:33]}{'0' * 32}"})
    assert site.sql("SELECT count(*) FROM unsent_forms") == [(0,)]


def test_a_form_of_an_earlier_session_gives_its_text_back(agent, ann, visit):
    page = review_of(large_refund(agent, "other-tab"))
    reply = visit(ann).post(page, data=visit(ann).hidden(page, page) | {"vote": "approve", "comment": "I rang them."})
    assert (reply.status_code, "I rang them." in reply.text) == (403, True)


@pytest.mark.usefixtures("lifted")
def test_a_halt_says_what_it_stops_and_lifting_it_what_stays(site, operator, visit):
    visitor = visit(operator)
    site.agent("mailer", grants=("mail",))
    for scope in ({"action": "refund", "system": "payables"}, {"agent": "mailer", "action": "refund"}):
        page = words(visitor.submit(HALTS, HALTS, reason="Why not.", **scope))
        assert ("stops nothing now" in page, "Halted." in page) == (True, False)
    for halt in operator.read("/v1/halts")["items"]:
        operator.lift(halt)
    first, second = (f"{HALTS}/{operator.halt(action='mail')['id']}/lift" for _ in range(2))
    page = words(visitor.submit(HALTS, first))
    assert ("another still stops the same writes" in page, "is lifted" in page) == (True, False)
    assert "The halt is lifted." in words(visitor.submit(HALTS, second))


def test_a_halted_proposal_names_the_halt_and_its_event_is_not_called_erasable(site, agent, operator, visit):
    operator.lift(operator.halt("An earlier one."))
    other, halt = operator.halt("For mail.", action="mail"), operator.halt("The bank is down.", action="refund")
    refused = small_refund(agent, "who")
    for one in (other, halt):
        operator.lift(one)
    auditor = site.person("asker", "auditor")
    page = words(visit(auditor).get(timeline_of(refused)))
    assert in_order(page, "operator halted such writes", "The bank is down.")
    assert not re.search("An earlier one|For mail", page)
    position = auditor.read("/v1/audit/events", type="halt.imposed")["items"][0]["position"]
    assert "can erase" not in words(visit(auditor).get(f"/console/audit/events/{position}"))


def test_a_look_up_says_how_many_records_it_found(site, agent, operator, visit):
    site.erp.fault("drop_reply", method="POST", path="/shop/orders/counted/refunds")
    proposal = agent.wait_for(small_refund(agent, "counted"))
    assert in_order(words(visit(operator).get(timeline_of(proposal))), "Looked it up in shop", "1 record found")


def test_a_reason_reads_like_the_rest_of_the_page_and_an_id_stays_as_it_is(site, agent, ann, visit):
    small_refund(agent, "spelt")
    site.erp.update("shop", "order", "spelt", paid="4321.00")
    proposal = agent.propose("refund", order="spelt", ticket="2026-01-31/12345.60", amount="999.50")
    assert "pays back 999.50 of 4321.00 by 2026-12-26." in proposal["reasons"][-1]["message"]
    told = "Ticket 2026-01-31/12345.60 pays back 999.50 of 4,321.00 by 26 Dec 2026."
    for page in (INBOX, "/console/proposals", review_of(proposal), timeline_of(proposal)):
        assert told in words(visit(ann).get(page)), page


def test_a_payment_shows_its_payee_unfolded_and_the_limit_folded(site, agent, ann, visit):
    stored = site.erp.records("payables", "invoice")[0]
    site.erp.update("payables", "invoice", stored["id"], status="open", amount_due="90000.00", paid="0.00")
    proposal = agent.propose("propose_payment", invoice_id=stored["id"], amount="20000.00", currency="EUR")
    assert proposal["status"] == "held", proposal["reasons"]
    folds = {
        name: bool(is_open)
        for is_open, name in re.findall(r"<details( open)?><summary>(\w+)<", visit(ann).get(review_of(proposal)).text)
    }
    assert (folds["Supplier"], folds["Limit"]) == (True, False)


def test_an_outage_is_one_sentence(site, agent, operator, visit):
    site.erp.fault("status", status=503, method="GET", path="/payables/*", times=100)
    proposal = agent.propose("record_invoice", overpriced().params())
    site.erp.clear_faults()
    assert len(proposal["reasons"]) > 2
    page = words(visit(operator).get(timeline_of(proposal)))
    assert re.findall(r"\w+ \w+ could not be read", page) == [f"{len(proposal['reasons'])} facts could not be read"], (
        page
    )


@pytest.mark.parametrize(
    ("action", "page"),
    [
        ("{proposal}/resolve", "{proposal}"),
        ("/console/halts/gone/lift", HALTS),
        ("/console/attention/webhooks/retry", ATTENTION),
    ],
)
def test_the_address_that_a_refused_form_leaves_leads_to_its_page(agent, operator, visit, action, page):
    proposal = timeline_of(small_refund(agent, "address"))
    reply = visit(operator).get(action.format(proposal=proposal))
    assert (reply.status_code, reply.url.path) == (200, page.format(proposal=proposal))


@pytest.mark.parametrize(
    ("content", "claimed", "served"),
    [
        (b'<?xml version="1.0"?><Invoice/>', "application/xml", 'attachment; filename="{}.xml"'),
        (b"\xef\xbb\xbf<Invoice/>", "application/octet-stream", 'attachment; filename="{}.xml"'),
        (b'<?xml version="1.0"?><svg onload="x()"/>', "application/xml", 'attachment; filename="{}"'),
        (b"\r\n%PDF-1.7", "application/pdf", 'inline; filename="{}.pdf"'),
        (b"<html>%PDF-1.7", "application/pdf", 'attachment; filename="{}"'),
    ],
    ids=["xml", "unnamed xml", "svg", "pdf", "no pdf"],
)
def test_a_document_is_served_as_what_it_is(agent, content, claimed, served):
    id = agent.upload(content, media_type=claimed)
    assert agent.get(f"/v1/evidence/{id}").headers["content-disposition"] == served.format(id)


def test_the_audit_form_keeps_a_time_that_its_address_gave(site, visit):
    given = {"from": "2026-01-05T09:30:00Z", "to": "2026-01-05T10:45:00Z"}
    page = visit(site.person("timer", "auditor")).get("/console/audit", params=given).text
    for name, moment in given.items():
        (field,) = re.findall(rf'<input[^>]* name="{name}"[^>]*>', page)
        assert (moment[:16] in field, 'type="date"' in field) == (True, False), field
