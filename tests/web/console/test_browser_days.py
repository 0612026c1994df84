"""Reviews in the other shipped packs, and what goes wrong in a working day, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.provider import Provider
from tests.support.site import TILL
from tests.web.console.browser import PHONE, accessibility_faults
from tests.web.console.sample_proposals import large_refund, review_of, timeline_of
from tests.web.console.test_browser import press

MERGE = {"change_id": "CH-101", "head": "a1" * 20, "impact": "low"}


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(deploy_once, provider):
    return deploy_once("support", "lending", "changes", TILL, sign_on=provider.settings())


@pytest.fixture(scope="module")
def agent(site):
    return site.agent()


@pytest.fixture(scope="module")
def ann(site):
    return site.person("ann", "manager", "code_reviewer", "operator", "author")


def test_a_support_refund_is_approved_beside_its_photo(site, agent, ann, browse):
    site.erp.update("support", "order", "O-551923", paid=80000)
    params = {"order_id": "O-551923", "ticket_id": "T-88412", "payee_id": "cust-77", "amount": 60000}
    proposal = agent.propose("refund.create", params, evidence=[agent.upload(b"\x89PNG\r\n\x1a\n", "photo")])
    page = browse(ann, review_of(proposal))
    why = page.get_by_role("region", name="Why you were called")
    expect(why).to_contain_text("more than 50,000 yen")
    expect(why).to_contain_text("80,000")
    press(page, "Approve")
    assert [write["body"]["amount"] for write in site.erp.writes("/support/*")] == ["60000"]
    assert agent.fetch(proposal)["status"] == "executed"


def test_a_lending_refund_is_declined_and_approved_with_scripts_off(site, agent, ann, browse):
    site.erp.update("lending", "plan", "PL-1001", paid="7500.00")
    first = agent.propose("refund_payment", plan_id="PL-1001", case_id="C-1", amount="6000.00")
    page = browse(ann, review_of(first), java_script_enabled=False, viewport=PHONE)
    expect(page.get_by_role("region", name="Why you were called")).to_contain_text("more than 5,000.00")
    press(page, "Decline")
    expect(page.get_by_role("alert")).to_contain_text("Say why you decline")
    page.get_by_label("Comment for the agent").fill("Too much.")
    press(page, "Decline")
    assert (agent.fetch(first)["status"], site.erp.writes("/lending/*")) == ("declined", [])
    page.goto(review_of(agent.propose("refund_payment", plan_id="PL-1001", case_id="C-1", amount="5500.00")))
    press(page, "Approve")
    assert site.erp.get("lending", "plan", "PL-1001")["refunded"] == "5500.00"


def test_a_merge_that_was_declined_twice_is_escalated_to_a_maintainer(site, agent, ann, browse):
    page = browse(ann)
    for attempt in ("First.", "Second."):
        page.goto(review_of(agent.propose("merge_change", MERGE | {"summary": attempt})))
        page.get_by_label("Comment for the agent").fill("It has no test.")
        press(page, "Decline")
    third = agent.propose("merge_change", MERGE | {"summary": "Third."})
    page.goto(review_of(third))
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page = browse(site.person("maintainer"), "/console/inbox")
    page.get_by_role("link", name="CH-101").click()
    expect(page.get_by_role("region", name="Votes")).to_contain_text("from the role maintainer Escalated")
    press(page, "Approve")
    assert [merge["change_id"] for merge in site.erp.records("changes", "merge")] == ["CH-101"]
    page.goto(timeline_of(third))
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("now needs the role maintainer")


def test_ctrl_enter_in_a_comment_casts_no_vote_and_a_stopped_vote_can_be_sent_again(agent, ann, browse):
    proposal = large_refund(agent, "keys")
    page = browse(ann, review_of(proposal))
    page.keyboard.press("d")
    page.keyboard.type("OK to book")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("button", name="Decline")).to_be_focused()
    # A reply with no content leaves the page as it is, as stopping its load does.
    page.route(f"**{review_of(proposal)}", lambda route: route.fulfill(status=204), times=1)
    page.clock.install()
    with page.expect_response(lambda response: response.status == 204):
        page.get_by_role("button", name="Approve").click()
    page.clock.fast_forward(3000)
    assert agent.fetch(proposal)["review"]["votes"] == []
    press(page, "Approve")
    assert [(vote["vote"], vote["comment"]) for vote in agent.fetch(proposal)["review"]["votes"]] == [
        ("approve", "OK to book")
    ]


def test_enter_in_a_halts_reason_asks_first(ann, browse):
    page = browse(ann, "/console/halts")
    page.get_by_label("Reason").fill("The bank is down.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("All writes would be halted")
    assert ann.read("/v1/halts")["items"] == []
    press(page, "Yes, halt them")
    assert [halt["reason"] for halt in ann.read("/v1/halts")["items"]] == ["The bank is down."]
    press(page, "Lift")


def test_a_comment_survives_a_sign_on_at_the_provider(site, provider, agent, ann, browse):
    proposal = large_refund(agent, "signed-on")
    provider.next_person("dora", groups=["managers"])
    page = browse(ann, review_of(proposal), signed_in=False, java_script_enabled=False, elsewhere=provider.url)
    page.get_by_role("link", name="Sign on").click()
    page.get_by_label("Comment for the agent").fill("I rang them.")
    page.context.clear_cookies()
    press(page, "Approve")
    page.get_by_role("link", name="Sign on").click()
    expect(page.get_by_label("Comment for the agent")).to_have_value("I rang them.")
    assert agent.fetch(proposal)["review"]["votes"] == []


def test_an_e_mails_wording_is_edited_whole_and_a_conflict_is_chosen_on_a_phone(ann, browse):
    table, cell = "/console/packs/support/tables/email_wording", "Text, refund_declined"
    first, second = browse(ann, table), browse(ann, table, viewport=PHONE)
    assert first.get_by_label(cell).evaluate("cell => cell.scrollHeight <= cell.clientHeight && cell.clientWidth > 400")
    for page, text in [(first, "Sorry.\nNo."), (second, "We are sorry.")]:
        page.get_by_label(cell).fill(text)
        press(page, "Save in my draft")
    assert not accessibility_faults(second)
    second.get_by_label("Keep mine").check()
    press(second, "Save in my draft")
    expect(second.locator("#content")).to_contain_text("Now: text We are sorry.")
