"""What people do, in Chromium. The ERP says what was written."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.site import TILL
from tests.web.console import invoices
from tests.web.console.browser import DESKTOP, PHONE, accessibility_faults, wait_for_pages
from tests.web.console.sample_proposals import (
    DOUBTFUL,
    MARKUP,
    large_refund,
    lose_refund,
    review_of,
    small_refund,
    timeline_of,
)


@pytest.fixture(scope="module")
def site(deploy_once):
    return deploy_once("payables", TILL, systems={"shop": DOUBTFUL})


@pytest.fixture(scope="module")
def agent(site):
    return site.agent(may_delegate=True)


@pytest.fixture(scope="module")
def ann(site):
    return site.person("ann", "reviewer", "manager", "operator")


@pytest.fixture(scope="module")
def bob(site):
    return site.person("bob", "reviewer", "manager")


@pytest.fixture
def lost(agent, no_leases):
    return lose_refund(agent, "lost")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_two_people_read_the_invoice_and_approve_and_the_erp_has_it(site, agent, ann, bob, browse):
    proposal = invoices.submit(agent, invoices.freight(), "I have not seen the contract.")
    page = browse(ann, "/console/inbox", signed_in=False)
    page.get_by_label("Your key").fill(ann.key)
    press(page, "Sign in")
    page.get_by_role("link", name="BL-58466").click()
    expect(page.get_by_role("region", name="Why you were called")).to_contain_text("two people approve")
    assert wait_for_pages(page) == 1
    understood = page.get_by_role("region", name="What the agent understood")
    expect(understood.locator(".marked", has_text="Amount")).to_contain_text("269,011.40")
    expect(understood.get_by_role("complementary")).to_contain_text("Unverified I have not seen the contract.")
    expect(page.get_by_role("region", name="What the system says")).to_contain_text("Brandt Logistik GmbH")
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("waits for others")
    expect(page.get_by_role("link", name="BL-58466")).to_have_count(0)
    assert not site.erp.records("payables", "invoice", number="BL-58466")

    page = browse(bob, review_of(proposal))
    expect(page.get_by_role("region", name="Votes")).to_contain_text("ann Approved")
    page.keyboard.press("a")
    expect(page.get_by_role("button", name="Approve")).to_be_focused()
    assert agent.fetch(proposal)["status"] == "held"
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Approved and written")
    assert [invoice["amount"] for invoice in site.erp.records("payables", "invoice", number="BL-58466")] == [
        "269011.40"
    ]


def test_a_decline_needs_a_comment_and_the_agent_gets_it(site, agent, ann, browse):
    proposal = large_refund(agent, "declined")
    page = browse(ann, review_of(proposal), viewport=PHONE)
    page.get_by_role("button", name="Decline").click()
    expect(page.get_by_label("Comment for the agent")).to_be_focused()
    page.keyboard.type("Ask for a receipt.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Declined")
    answer = agent.fetch(proposal)
    assert (answer["status"], answer["review"]["votes"][0]["comment"]) == ("declined", "Ask for a receipt.")
    assert not site.erp.writes("/shop/orders/declined/*")


def test_a_stale_page_casts_no_vote_and_says_what_changed(site, agent, ann, bob, browse):
    proposal = large_refund(agent, "stale")
    page = browse(site.person("cy", "manager"), review_of(proposal))
    page.get_by_label("Comment for the agent").fill("Looks right.")
    site.erp.update("shop", "customer", "stale", bank={"iban": "GB29NWBK60161331926819"})
    ann.approve(proposal)
    bob.approve(proposal)
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("your vote was not counted")
    changed = page.get_by_role("region", name="What changed").get_by_role("row", name="IBAN").get_by_role("cell")
    expect(changed).to_have_text(["DE89370400440532013000", "GB29NWBK60161331926819"])
    expect(page.get_by_label("Comment for the agent")).to_have_value("Looks right.")
    assert agent.fetch(proposal)["review"]["votes"] == []
    assert not site.erp.writes("/shop/orders/stale/*")
    assert not accessibility_faults(page)
    press(page, "Approve")
    assert [vote["by"] for vote in agent.fetch(proposal)["review"]["votes"]] == ["cy"]


def test_a_halt_stops_writes_until_it_is_lifted(site, agent, ann, browse):
    page = browse(ann, "/console/halts")
    page.get_by_label("Reason").fill("The bank is down.")
    press(page, "Halt")
    expect(page.get_by_role("region", name="Halts in force")).to_contain_text("All writes are halted")
    assert small_refund(agent, "halted").codes == ["halted"]
    assert not site.erp.writes("/shop/orders/halted/*")
    assert not accessibility_faults(page)
    press(page, "Lift")
    assert small_refund(agent, "halted")["status"] == "executed"


def test_markup_shows_as_text_and_uploads_never_run(agent, ann, browse):
    script = b"<script>top.document.title = 'ran'</script>"
    picture = io.BytesIO()
    Image.new("RGB", (40, 20)).save(picture, "PNG")
    uploads = [
        agent.upload(script, media_type="text/html"),
        agent.upload(b'<svg xmlns="http://www.w3.org/2000/svg">' + script + b"</svg>", media_type="image/svg+xml"),
        agent.upload(picture.getvalue() + script, media_type="text/html"),
    ]
    params, context = {"ticket": MARKUP, "amount": "500.00"}, {"note": MARKUP}
    page = browse(ann, review_of(agent.propose("voucher.issue", params, evidence=uploads, context=context)))
    expect(page.get_by_role("complementary")).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_js_property("naturalWidth", 40)
    expect(page.locator("main iframe, main script, main svg")).to_have_count(0)
    for link in page.get_by_role("link", name="Download").all():
        with page.expect_download():
            link.click()
    assert page.title().startswith("Review")


def test_every_page_passes_axe_and_fits_a_phone(lost, agent, ann, browse):
    held = invoices.submit(agent, invoices.overpriced(), "Matched by its number.")
    run = invoices.CONTEXT["run"]
    paths = [review_of(held), timeline_of(lost), "/console/inbox", "/console/attention"]
    paths += ["/console/proposals?run=" + run, "/console/run?id=" + run, "/console/nowhere"]
    page = browse(ann, "/console/sign-in", signed_in=False)
    faults = accessibility_faults(page)
    page = browse(ann)
    for path in paths:
        page.set_viewport_size(DESKTOP)
        page.emulate_media(color_scheme="light")
        page.goto(path)
        page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
        faults += accessibility_faults(page)
        page.set_viewport_size(PHONE)
        page.emulate_media(color_scheme="dark")
        faults += accessibility_faults(page, "color-contrast", "scrollable-region-focusable", "target-size")
    assert not faults
