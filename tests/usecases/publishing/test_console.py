import io
import zipfile

import pytest
from playwright.sync_api import expect

from lockgate.runtime.pack_folder import read_folder
from tests.pipeline.fixtures import add_order, edited, refund
from tests.usecases.publishing.pack_routes import (
    HARD_PROMISE,
    LIMIT,
    PROMISE,
    TEXT,
    activate,
    active,
    changed,
    finished,
    path,
    upload,
    with_limit,
)
from tests.web.console.browser import PHONE, accessibility_faults, words

PACK = "/console/packs/till"
MORE = """\
tables:
  cap: {file: caps.csv, id: {kind: text}, fields: {most: euros}}
tests:
  a refund of 800 needs nobody:
    given:
      sale: [{order: A, status: paid, customer_id: C, paid: 900, refunded: 0, chargeback: false}]
      client: [{client: C, id: C, account: IT60}]
    propose: {action: refund, params: {order: A, ticket: T, amount: 800}}
    expect: {verdict: accept}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = edited(tmp_path_factory.mktemp("pack"))
    (folder / "more.yaml").write_bytes(MORE.replace("\n", "\r\n").encode())
    (folder / "caps.csv").write_text("kind,most\nbook,10\npen,2\n")
    return folder


@pytest.fixture(scope="module")
def site(deploy_once, folder):
    return deploy_once(folder)


@pytest.fixture
def editor(site, visit, request):
    return visit(site.person(request.node.name, "author"))


def draft_file(editor, name):
    return editor.get(f"{PACK}/file", params={"name": name}).content


def save_file(editor, name, text):
    return editor.submit(f"{PACK}/editor?file={name}", f"{PACK}/editor", text=text.replace("\n", "\r\n"))


def test_one_person_lowers_a_limit_and_a_second_activates_it(site, folder, author, browse):
    add_order(site.erp, "L-1", paid="5000.00")
    other = site.replica()
    agent = site.agent().at(other)
    earlier = agent.propose("refund", refund("850.00", "T-1", "L-1"))
    assert earlier["status"] == "executed"

    page = browse(author, PACK)
    expect(page.get_by_text("amount is more than needs two managers above [1,000.00]")).to_be_visible()
    page.get_by_role("link", name="Change the settings").click()
    page.get_by_label("Needs two managers above").fill("820")
    page.get_by_role("button", name="Save in my draft").click()
    page.get_by_label("What are you changing").fill("Lower the <b>limit</b>.")
    page.get_by_role("button", name="Submit and see the backtest").click()
    expect(page.get_by_text("1 proposal, worth 850.00 EUR, would have been held instead of accepted.")).to_be_visible()
    expect(page.get_by_role("button", name="Activate")).to_have_count(0)

    second = browse(site.person("pia", "publisher", "auditor"), page.url, viewport=PHONE)
    expect(second.get_by_text("Lower the <b>limit</b>.")).to_be_visible()
    expect(second.get_by_text("It is only ever stricter.")).to_be_visible()
    expect(second.locator(f"a[href='/console/proposals/{earlier['id']}']")).to_have_count(1)
    assert not accessibility_faults(second)
    second.get_by_role("button", name="Activate version").click()
    expect(second.locator(".banner[role=status]")).to_contain_text("is active")

    assert agent.propose("refund", refund("850.00", "T-2", "L-1"))["status"] == "held"
    event = site.person("auditor").read("/v1/audit/events", type="pack.activated")["items"][-1]
    assert (event["actor"], event["data"]["author"]) == ("pia", "carla")
    zipped = zipfile.ZipFile(io.BytesIO(author.get("/v1/packs/till/versions/active/archive").content))
    expected = read_folder(folder) | {"pack.yaml": with_limit("820.00")["pack.yaml"].encode()}
    assert {name.removeprefix("till/"): zipped.read(name) for name in zipped.namelist()} == expected

    second.get_by_role("link", name="Version 1", exact=True).first.click()
    second.get_by_role("button", name="Roll back to version 1").click()
    expect(second.locator(".banner[role=status]")).to_contain_text("Version 1 is active")
    assert agent.propose("refund", refund("850.00", "T-3", "L-1"))["status"] == "executed"


@pytest.mark.usefixtures("first_version_active")
def test_a_job_that_ends_after_a_rollback_takes_neither_the_page_nor_its_notice(author, publisher, browse):
    assert activate(publisher, upload(author, with_limit("830.00"), base={"pack": "till"})).http == 200
    page = browse(publisher)
    job = {"status": "running"}
    polls = []
    page.route("**/jobs/*", lambda poll: polls.append(poll.request.headers) or poll.fulfill(json=job))
    page.goto(f"{PACK}/versions/1")
    page.get_by_label("Comment").fill("Still here.")

    form = page.locator("#activation form")
    fields = form.evaluate("form => Object.fromEntries(new FormData(form))")
    assert page.request.post(form.get_attribute("action"), form=fields, max_redirects=0).status == 303
    job["status"] = "done"
    expect(page.locator("#comparison").get_by_text("This page is out of date.")).to_be_visible()
    expect(page.get_by_label("Comment")).to_have_value("Still here.")

    page.locator("#comparison").get_by_role("link", name="Look again").click()
    expect(page.locator(".banner[role=status]")).to_contain_text("Version 1 is active")
    assert all("lockgate-background" in headers for headers in polls)  # a poll that fails is answered with a page


def test_the_editor_marks_an_error_at_its_line_and_loses_nothing(site, browse):
    page = browse(site.person("edith", "author"), f"{PACK}/editor?file=pack.yaml")
    wrong = changed("when: sale.chargeback", "when: sale.chargebak  # </textarea>")["pack.yaml"]
    page.get_by_label("pack.yaml").fill(wrong)
    page.get_by_role("button", name="Save and check").click()
    line = TEXT[: TEXT.index("when: sale.chargeback")].count("\n") + 1
    expect(page.get_by_role("alert")).to_contain_text(f'line {line}: sale has no field "chargebak"')
    expect(page.locator(".gutter .fault")).to_have_text(str(line))
    expect(page.get_by_label("pack.yaml")).to_have_value(wrong)


def test_a_wrong_value_is_marked_and_kept(editor):
    reply = editor.submit(f"{PACK}/settings", f"{PACK}/settings", **{"setting.most_in_a_day": "lots"})
    assert (reply.status_code, 'value="lots"' in reply.text, 'aria-invalid="true"' in reply.text) == (400, True, True)
    assert "You have no draft" in words(editor.get(f"{PACK}/draft"))


def test_a_table_changes_by_form_or_by_upload(editor):
    table = f"{PACK}/tables/cap"
    rows = {"row.2": ["book", "12"], "row.3": ["pen", "2"], "new.0": ["ink", "3"], "remove": "row.3"}
    assert "most 10.00 → most 12.00" in words(editor.submit(table, table, **rows))
    assert draft_file(editor, "caps.csv") == b"kind,most\nbook,12\nink,3\n"
    refused = editor.submit(table, table, files={"csv": ("a.csv", b"kind,most\nbook,ten\n")}, do="upload")
    assert (refused.status_code, 'caps.csv, line 2 : most is "ten"' in words(refused)) == (400, True)
    saved = b"\xef\xbb\xbfCaps\r\nKind;Most\r\nbook;11,50\r\n"
    assert "most 11.50" in words(editor.submit(table, table, files={"csv": ("Export (1).csv", saved)}, do="upload"))
    assert draft_file(editor, "caps.csv") == saved


def test_the_editor_keeps_a_files_line_ends(editor):
    save_file(editor, "more.yaml", f"# Why.\n{MORE}")
    save_file(editor, "pack.yaml", TEXT)
    assert draft_file(editor, "more.yaml") == f"# Why.\n{MORE}".replace("\n", "\r\n").encode()
    assert draft_file(editor, "pack.yaml") == TEXT.encode()
    assert save_file(editor, "../up.yaml", "a: 1").status_code == 400


def test_a_form_from_an_older_page_overwrites_nothing(editor):
    stale = editor.hidden(f"{PACK}/editor?file=pack.yaml", f"{PACK}/editor")
    save_file(editor, "pack.yaml", f"# First.\n{TEXT}")
    reply = editor.post(f"{PACK}/editor", data=stale | {"text": "# Second."})
    assert (reply.status_code, "# Second." in reply.text) == (409, True)
    assert draft_file(editor, "pack.yaml").startswith(b"# First.")


def test_a_test_can_be_kept_on_the_old_value_and_a_proposal_tried(editor):
    lowered = editor.submit(f"{PACK}/settings", f"{PACK}/settings", **{"setting.needs_two_managers_above": "500"})
    assert "1 of 1 failed" in words(lowered)
    assert "Its one test passes" in words(editor.submit(f"{PACK}/draft", f"{PACK}/draft", do="pin"))
    form = editor.hidden(f"{PACK}/draft", f"{PACK}/draft") | {"param.order": "A", "param.ticket": "T"}
    tried = words(editor.post(f"{PACK}/try", data=form | {"param.amount": "600", "records": "test"}))
    assert "Under your draft Held" in tried
    assert "which is active Accepted" in tried


@pytest.mark.usefixtures("first_version_active")
def test_a_draft_catches_up_with_a_version_that_was_activated_meanwhile(editor, author, publisher):
    save_file(editor, "notes.md", "Mine.")
    assert activate(publisher, upload(author, with_limit(990), base={"pack": "till"})).http == 200
    assert "your draft would undo it" in words(editor.get(f"{PACK}/draft"))
    editor.submit(f"{PACK}/draft", f"{PACK}/draft", do="catch_up")
    assert (draft_file(editor, "notes.md"), LIMIT.encode() in draft_file(editor, "pack.yaml")) == (b"Mine.", False)
    editor.submit(f"{PACK}/draft", f"{PACK}/draft", do="discard")
    assert editor.get(f"{PACK}/file", params={"name": "notes.md"}).status_code == 404


def test_a_refuted_promise_is_shown_with_its_story(author, publisher, visit):
    version = upload(author, with_limit(2000, PROMISE), base={"pack": "till"})
    visitor, page = visit(publisher), f"{PACK}/versions/{version['number']}"
    form = visitor.hidden(PACK, "/console/sign-out")
    reply = visitor.post(f"{page}/activate", data=form | {"undecided": "no_large_refund_alone", "comment": "Anyway."})
    assert (reply.status_code, active(author)["number"]) == (409, 1)
    assert "No large refund alone Refuted" in words(reply)
    assert "It cannot be activated, because it breaks a promise." in words(reply)
    assert 'class="story"' in reply.text


@pytest.mark.usefixtures("first_version_active")
def test_an_undecided_promise_is_accepted_by_name(author, publisher, visit):
    version = upload(author, changed(more=HARD_PROMISE), base={"pack": "till"})
    visitor, page = visit(publisher), f"{PACK}/versions/{version['number']}"
    finished(author, author.ask("POST", path(version, "/proofs")))
    assert "I accept, on record, that “Alike” is not proved." in words(visitor.get(page))
    history = visitor.submit(page, f"{page}/activate", undecided="alike", comment="I read it.")
    assert "carla paul I read it. Accepted unproved Alike" in words(history)


def test_each_role_gets_only_its_pages(site, visit):
    def statuses(role, *pages):
        visitor = visit(site.person(f"only-{role}", role))
        return {visitor.get(page).status_code for page in pages}

    reading = ["/console/packs", PACK, *(f"{PACK}/{page}" for page in ("history", "shadow", "versions/1"))]
    changing = [f"{PACK}/{page}" for page in ("settings", "editor", "draft", "tables/cap", "file?name=pack.yaml")]
    assert statuses("reviewer", *reading, *changing, f"{PACK}/try", f"{PACK}/versions/1/download") == {403}
    assert statuses("auditor", *reading) == statuses("author", *reading, *changing) == {200}
    assert statuses("publisher", *changing) == {403}
    assert statuses("author", "/console/packs/none", f"{PACK}/tables/sale", f"{PACK}/versions/99") == {404}
