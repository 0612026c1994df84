"""The pages over plain HTTP, as a browser without scripts gets them."""

import re

import pytest

from lockgate.web.console.pages import inbox, proposals
from tests.support.site import until
from tests.web.console.browser import words
from tests.web.console.sample_proposals import (
    DOUBTFUL,
    MARKUP,
    flagged_refund,
    large_refund,
    lose_refund,
    review_of,
    small_refund,
    timeline_of,
)

ATTENTION, HALTS, INBOX = "/console/attention", "/console/halts", "/console/inbox"


@pytest.fixture(scope="module")
def site(deploy_once):
    return deploy_once(system=DOUBTFUL)


@pytest.fixture(scope="module")
def agent(site):
    return site.agent(may_delegate=True)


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
def lost(agent, no_leases):
    return lose_refund(agent, "lost")


def vote(visitor, proposal, choice="approve", **fields):
    return visitor.submit(review_of(proposal), review_of(proposal), vote=choice, **fields)


def do(visitor, proposal, deed, **fields):
    return visitor.submit(timeline_of(proposal), f"{timeline_of(proposal)}/{deed}", **fields)


def listed(visitor, path):
    """The ids on this page and the following ones."""
    page = visitor.get(path).text
    following = re.search(r'rel="next" href="([^"]+)"', page)
    ids = re.findall(r'href="/console/\w+/([\w-]{36})[^"]*" data-item', page)
    return ids + (listed(visitor, words(following[1])) if following else [])


def in_order(text, *phrases):
    return re.search(".*".join(map(re.escape, phrases)), text)


def test_the_inbox_has_what_this_person_can_decide_most_urgent_first(site, agent, ann, bob, visit, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE", 1)
    in_three_days = agent.propose("voucher.issue", ticket="inbox", amount="500.00")
    in_two_days, voted = large_refund(agent, "inbox-1"), large_refund(agent, "inbox-2")
    ann.approve(voted)
    ours = [proposal["id"] for proposal in (in_two_days, voted, in_three_days)]
    assert [id for id in listed(visit(ann), INBOX) if id in ours] == [ours[0], ours[2]]
    assert [id for id in listed(visit(bob), INBOX) if id in ours] == ours[:2]
    assert "Nothing waits for you" in words(visit(site.person("clerk")).get("/console"))


def test_a_plan_that_stopped_halfway_is_listed_with_what_it_wrote(site, agent, operator, visit):
    orders = {"half-1": "183.00", "half-2": "305.00"}
    for order in orders:
        small_refund(agent, order)
    steps = [("refund", {"order": order, "ticket": "halves", "amount": amount}) for order, amount in orders.items()]
    site.erp.fault("status", status=422, method="POST", path="/shop/orders/half-2/refunds")
    assert [agent.plan(*steps)["status"], agent.plan(*steps)["status"]] == ["partial", "executed"]
    page = words(visit(operator).get("/console/proposals?q=halves"))
    assert in_order(page, "Written Open Money EUR 793.00 488.00", "305.00 EUR Executed")
    assert "183.00 EUR written, of 488.00 proposed Partial" in page


def test_the_review_page_has_the_whole_case(agent, ann, visit):
    page = words(visit(ann).get(review_of(large_refund(agent, "whole"))))
    assert in_order(
        page,
        "Refund whole · T-1",
        "This much needs two managers. Sale paid 5,000.00",
        "Amount (named in a reason) 2,000.00",
        "Refunded Sale whole 0.00 2,000.00",
        "POST /orders/whole/refunds",
        "Account DE89370400440532013000",
        "0 of 2, from the role manager",
    ), page


def test_others_cannot_see_a_proposal_or_its_document(site, agent, ann, visit):
    document = agent.upload(b"%PDF-1.7")
    proposal = large_refund(agent, "private", evidence=[document], context={"run": "private"})
    paths = [review_of(proposal), timeline_of(proposal), f"/console/documents/{document}", "/console/run?id=private"]
    insider, outsider = visit(ann), visit(site.person("outsider", "buyer"))
    assert [insider.get(path).status_code for path in paths] == [200] * 4
    assert [outsider.get(path).status_code for path in paths] == [404] * 4
    assert listed(outsider, "/console/proposals") == []
    form = outsider.hidden(INBOX, "/console/sign-out") | {"vote": "approve", "digest": proposal["review"]["digest"]}
    assert outsider.post(review_of(proposal), data=form).status_code == 404


def test_only_an_operator_operates(site, agent, ann, visit):
    proposal = large_refund(agent, "operate")
    reviewer, auditor = visit(ann), visit(site.person("auditor"))
    assert [reviewer.get(path).status_code for path in (ATTENTION, HALTS)] == [403, 403]
    assert [auditor.get(path).status_code for path in (ATTENTION, HALTS)] == [200, 200]
    deeds = [f"{timeline_of(proposal)}/{deed}" for deed in ("resolve", "acknowledge", "cancel")]
    for visitor in (reviewer, auditor):
        form = visitor.hidden(INBOX, "/console/sign-out") | {"reason": "No.", "comment": "No.", "outcome": "failed"}
        for path in (HALTS, f"{HALTS}/{proposal['id']}/lift", f"{ATTENTION}/webhooks/discard", *deeds):
            assert visitor.post(path, data=form).status_code == 403, path


def test_a_forged_form_is_refused(agent, ann, bob, operator, visit):
    proposal = large_refund(agent, "forged")
    visitor, path = visit(ann), review_of(proposal)
    own, other = visitor.hidden(path, path), visit(bob).hidden(path, path)
    for form, headers in [({"digest": own["digest"]}, {}), (other, {}), (own, {"Sec-Fetch-Site": "cross-site"})]:
        assert visitor.post(path, data=form | {"vote": "approve"}, headers=headers).status_code == 403
    assert visit(operator).post(HALTS, data={"reason": "Forged."}).status_code == 403
    assert agent.fetch(proposal)["review"]["votes"] == []
    assert operator.read("/v1/halts")["items"] == []


def test_a_refused_vote_keeps_its_comment(agent, ann, bob, visit):
    proposal = large_refund(agent, "late")
    visitor, path = visit(ann), review_of(proposal)
    assert "Say why you decline" in words(vote(visitor, proposal, "decline", comment=" "))
    assert "x" * 10_001 in vote(visitor, proposal, comment="x" * 10_001).text
    form = visitor.hidden(path, path)
    bob.decline(proposal)
    reply = visitor.post(path, data=form | {"vote": "approve", "comment": "I rang them."})
    assert reply.status_code == 409
    assert in_order(words(reply), "It was declined", "bob Declined", "I rang them.")


def test_a_revoked_voter_casts_no_vote_and_an_earlier_one_no_longer_shows(site, agent, ann, visit):
    voted, unvoted = large_refund(agent, "revoked-1"), large_refund(agent, "revoked-2")
    visitor, path = visit(site.person("leaver", "manager")), review_of(unvoted)
    vote(visitor, voted)
    form = visitor.hidden(path, path) | {"vote": "approve"}
    site.revoke("leaver")
    reply = visitor.post(path, data=form, headers={"Referer": site.url + path})
    assert (reply.status_code, agent.fetch(unvoted)["review"]["votes"]) == (401, [])
    assert f'name="next" value="{path}"' in reply.text
    assert "Nobody has voted" in words(visit(ann).get(review_of(voted)))


def test_a_plan_is_reviewed_step_by_step_and_waits_out_a_halt(agent, ann, operator, visit):
    mail = {"ticket": "plan", "to": "ada@example.com", "text": "It is on its way."}
    plan, visitor = agent.plan(("mail", mail), ("voucher.issue", {"ticket": "plan", "amount": "500.00"})), visit(ann)
    page = words(visitor.get(review_of(plan)))
    assert in_order(page, "Step 2: A voucher above 100", "Step 1: Mail", "Step 2: Voucher issue", "POST /documents")
    halt = operator.halt()
    page = words(vote(visitor, plan))
    operator.lift(halt)
    assert in_order(page, "All writes are halted", "It has its approvals, and is not sent yet"), page
    assert agent.wait_for(plan)["status"] == "executed"
    assert "It was approved, and written." in words(visitor.get(review_of(plan)))


def test_a_stale_page_is_told_of_every_change_since(site, agent, ann, bob, visit):
    proposal = large_refund(agent, "twice")
    visitor, path = visit(ann), review_of(proposal)
    form = visitor.hidden(path, path)
    for kind, change in (("customer", {"bank": {"iban": "GB29NWBK60161331926819"}}), ("order", {"paid": "4000.00"})):
        site.erp.update("shop", kind, "twice", **change)
        ann.approve(current := ann.fetch(proposal))
        bob.approve(current)
    page = words(visitor.post(path, data=form | {"vote": "approve"}))
    assert in_order(page, "not counted", "GB29NWBK60161331926819", "5,000.00 4,000.00", "This much needs"), page


def test_the_last_voter_sees_that_fresh_facts_stopped_it(site, agent, ann, bob, visit):
    proposal = large_refund(agent, "disputed")
    bob.approve(proposal)
    site.erp.update("shop", "order", "disputed", chargeback=True)
    assert in_order(words(vote(visit(ann), proposal)), "Nothing was written", "The bank is disputing this sale")


def test_the_timeline_tells_every_step_and_survives_erasure(site, agent, ann, bob, operator, visit):
    context = {"run": "r-1", "model": "m-1", "prompt_version": "v7", "tokens": {"input": 1200}, "cost": "0.0127"}
    proposal = large_refund(agent, "story", context=context)
    ann.approve(proposal, "I rang them.")
    site.erp.fault("drop_reply", method="POST", path="/shop/orders/story/refunds")
    bob.approve(proposal)
    agent.wait_for(proposal)
    visitor = visit(operator)
    page = words(visitor.get(timeline_of(proposal)))
    told = ["Proposed by agent", "read 3 facts", "Sent to review", "This much needs two managers", "rules passed"]
    told += ["ann approved", "I rang them.", "bob approved", "Decided again", "Sent to shop", "No clear answer"]
    told += ["Looked it up in shop: found", "Read back: as predicted", "Executed"]
    assert in_order(page, *told, "Run r-1 Model m-1 Prompt version v7 Tokens 1,200 input Cost 0.0127"), page
    operator.post("/v1/audit/erasures", json={"proposal": proposal["id"]}).raise_for_status()
    page = words(visitor.get(review_of(proposal)))
    assert in_order(page, "have been erased", "ann approved", "Executed", "operator erased its contents"), page
    assert not re.search("story|DE8937|I rang them", page)


def test_a_run_is_listed_in_order_whatever_its_name(agent, operator, visit, monkeypatch):
    monkeypatch.setattr(proposals, "PAGE", 2)
    context = {"run": " ../a run?&id=#1"}
    made = [small_refund(agent, f"run-{n}", context=context) for n in range(3)]
    visitor = visit(operator)
    (address,) = re.findall(r'href="(/console/run[^"]+)"', visitor.get(timeline_of(made[0])).text)
    assert listed(visitor, words(address)) == [proposal["id"] for proposal in made]


def test_the_list_is_narrowed_by_whole_days(agent, operator, visit):
    made, visitor = small_refund(agent, "dated", context={"run": "dated"}), visit(operator)
    day, path = made["created_at"][:10], "/console/proposals?run=dated&status=executed"
    assert listed(visitor, f"{path}&from={day}&to={day}") == [made["id"]]
    assert listed(visitor, f"{path}&to={day}T00:00:00Z") == listed(visitor, f"{path}&from=2999-01-01") == []


def test_an_operator_resolves_an_unknown(lost, agent, operator, visit):
    proposal, visitor = lost, visit(operator)
    assert proposal["id"] in listed(visitor, ATTENTION)
    assert in_order(words(do(visitor, proposal, "resolve", comment="I looked.")), "Choose whether", "I looked.")
    fields = {"outcome": "executed", "comment": "It is on the statement.", "result.refund": "R-77"}
    warned = until(lambda: 'name="confirm"' in (page := do(visitor, proposal, "resolve", **fields)).text and page)
    assert (warned.status_code, "does not have this write" in words(warned)) == (409, True)
    reply = do(visitor, proposal, "resolve", confirm="on", **fields)
    assert in_order(words(reply), "is now executed", "operator resolved it as executed", "It is on the statement.")
    assert agent.fetch(proposal)["steps"][0]["result"] == {"refund": "R-77"}
    assert proposal["id"] in listed(visitor, ATTENTION)
    do(visitor, proposal, "acknowledge", flags="resolved_unconfirmed")
    assert proposal["id"] not in listed(visitor, ATTENTION)


def test_a_flag_needs_attention_until_it_is_looked_into(agent, operator, visit):
    proposal, visitor = flagged_refund(agent, "flagged"), visit(operator)
    page = words(visitor.get(timeline_of(proposal)))
    assert in_order(page, "Refunded Sale flagged 10.00 10.01", "Read back: not as predicted", "Flagged"), page
    assert proposal["id"] in listed(visitor, ATTENTION)
    assert "Rounding." in words(do(visitor, proposal, "acknowledge", comment="Rounding."))
    assert proposal["id"] not in listed(visitor, ATTENTION)
    do(visitor, proposal, "mark-wrong", comment="It was paid twice.")
    assert do(visitor, proposal, "acknowledge", flags="effect_mismatch").status_code == 409
    assert proposal["id"] in listed(visitor, ATTENTION)


def test_an_operator_withdraws_a_review(agent, operator, visit):
    proposal = large_refund(agent, "withdrawn")
    do(visit(operator), proposal, "cancel", comment="Paid by hand.")
    assert [agent.fetch(proposal)[name] for name in ("status", "comment")] == ["cancelled", "Paid by hand."]


def test_a_looping_agent_is_shown_and_a_busy_one_is_not(site, operator, visit):
    looping, busy = site.agent("looping"), site.agent("busy")
    for n in range(6):
        looping.propose("mail", ticket="T-1", to="nobody", text=f"Try {n}")
        looping.propose("voucher.issue", ticket="loop", amount="1.00")
        looping.post("/v1/proposals", content=b"{")
        busy.propose("mail", ticket=f"T-{n}", to="nobody", text="Hello")
    page = visit(operator).get(ATTENTION)
    assert "Was refused the same thing 6 times" in words(page)
    assert "Repeated a proposal 5 times" in words(page)
    assert "not a proposal 6 times" in words(page)
    assert f"{HALTS}?agent=looping" in page.text
    assert "busy" not in words(page)


def test_a_narrow_halt_stops_only_its_agent(site, agent, ann, operator, visit):
    stopped, visitor = site.agent("stopped"), visit(operator)
    assert visitor.submit(HALTS, HALTS, agent="stopped", reason="").status_code == 400
    assert "Writes by stopped are halted" in words(visitor.submit(HALTS, HALTS, agent="stopped", reason="It loops."))
    assert "Some writes are halted" in words(visit(ann).get(INBOX))
    assert [small_refund(caller, "narrow")["status"] for caller in (stopped, agent)] == ["degraded", "executed"]
    operator.lift(operator.read("/v1/halts")["items"][0])


def test_whatever_an_agent_sends_is_shown_as_text(site, agent, ann, operator, visit):
    context = dict.fromkeys(("run", "model", "prompt_version", "note"), MARKUP) | {"tokens": {MARKUP: 1}}
    more = {"context": context, "headers": {"Lockgate-User": MARKUP}}
    held = agent.propose("voucher.issue", {"ticket": f"{MARKUP}\u202e", "amount": "500.00"}, **more)
    refused = [
        agent.propose(MARKUP, {MARKUP: [{MARKUP: MARKUP}, None, [], 1.5]}, **more),
        agent.propose("refund", {"order": MARKUP, "ticket": "T", "amount": "1.00"}, **more),
        agent.propose("refund", {"order": [], "amount": "1e999999", MARKUP: {}}, **more),
        agent.propose("refund", [MARKUP], **more),
        agent.propose("refund", {"order": [[0] * 900] * 200}, **more),
        agent.plan(("mail", {"ticket": MARKUP, "to": "a@b", "text": MARKUP}), (MARKUP, None), context=context),
    ]
    reviewer, visitor = visit(ann), visit(operator)
    pages = [reviewer.get(INBOX), reviewer.get(review_of(held)), vote(reviewer, held, "decline", comment=MARKUP)]
    pages += [visitor.get(timeline_of(proposal)) for proposal in (held, *refused)]
    pages += [
        visitor.get("/console/proposals", params={"run": MARKUP}),
        visitor.get("/console/run", params={"id": MARKUP}),
    ]
    for page in pages:
        assert page.status_code == 200, words(page)
        assert len(page.text) < 500_000
        assert "<img src=x onerror" in words(page)
        assert not re.search("<img src=x|<script>|\u202e", page.text)
    assert "⟨U+202E⟩" in pages[1].text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/console/reviews/nothing", 404),
        ("/console/proposals/%00", 404),
        ("/console/documents/nothing", 404),
        ("/console/run", 404),
        ("/console/run?id=%00", 400),
        ("/console/proposals.csv?status=lost", 400),
        ("/console/attention?flagged=12", 400),
    ],
)
def test_a_bad_address_gets_an_error_page(operator, visit, path, status):
    reply = visit(operator).get(path)
    assert reply.status_code == status
    assert "Back to the console" in words(reply)
