"""The dashboard and the audit search, over one morning's traffic."""

import csv
import html
import io
import re
from datetime import datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from lockgate.web.console import charts, periods
from tests.web.console.browser import PHONE, accessibility_faults, words

MARKUP = '<script>alert("v2")</script>'


@pytest.fixture(scope="module")
def morning(deploy_once):
    site = deploy_once()
    payer, mailer, reviewer = site.agent("payer"), site.agent("mailer"), site.person("rita", "reviewer")
    held = [payer.propose("refund", order="A-1043", ticket=f"H-{n}", amount="1200.50") for n in range(2)]
    for n in range(10):
        reviewer.approve(mailer.propose("voucher.issue", ticket=f"V-{n}", amount="150"))
    paid = payer.propose("refund", order="A-1043", ticket="T-1", amount="10.10")
    refused = payer.propose(
        "refund", {"order": "A-1042", "ticket": MARKUP, "amount": "900"}, context={"prompt_version": MARKUP}
    )
    mailer.propose("mail", ticket="M-1", to="nobody", text="")
    mailer.check("mail", ticket="M-2", to="nobody", text="")
    site.sql("UPDATE proposals SET created_at = created_at - interval '5 hours' WHERE id = %s", [held[0]["id"]])
    return SimpleNamespace(site=site, auditor=site.person("auditor"), paid=paid, refused=refused)


def section(page, name):
    return words(re.search(rf'aria-labelledby="{name}">(.*?)</section>', page.text, re.DOTALL)[1])


def positions(page):
    return [int(found) for found in re.findall(r'href="/console/audit/events/(\d+)"', page.text)]


def test_the_dashboard_adds_up_what_happened(morning, visit):
    page = visit(morning.auditor).get("/console/dashboard?period=24h")
    assert "Accepted 1 Sent to review 12 Degraded 1 Rejected 1" in section(page, "verdicts")
    assert "Big voucher 10 Large 2 No address 1 Over refunded 1" in section(page, "reasons")
    assert "2,401.00 EUR Money In review 2,401.00 Executing 0.00 Unknown 0.00" in section(page, "exposure")
    assert "Under an hour 1 1 to 4 hours 0 4 to 24 hours 1 1 to 3 days 0" in section(page, "backlog")
    assert re.search(r"Median [\d.]+ m?s 95th percentile [\d.]+ m?s", section(page, "latency"))
    assert "Big voucher was approved all 10 times. It may be noise" in section(page, "rules")
    assert "mailer 11 1 9% – – – – payer 4 1 25% Money EUR 3,311.10 10.10 2,401.00" in section(page, "compare")


def test_the_dashboard_narrows_and_compares(morning, visit):
    visitor = visit(morning.auditor)
    page = visitor.get("/console/dashboard?period=1h&agent=payer&by=prompt_version")
    assert "Accepted 1 Sent to review 1 Degraded 0 Rejected 1" in section(page, "verdicts")
    assert "2,401.00 EUR" in section(page, "exposure") and "Large 1" in section(page, "reasons")
    behind = visitor.get(html.unescape(re.search(r'href="([^"]+)">Large', page.text)[1]))
    assert len(set(re.findall(r"/console/(?:proposals|reviews)/([0-9a-f-]{36})", behind.text))) == 1
    assert f"{MARKUP} 1 1 100%" in section(page, "compare") and MARKUP not in page.text
    assert "No proposals in this period" in words(visitor.get("/console/dashboard?period=30d&action=sale.move"))
    assert 'aria-current="true">24 hours' in visitor.get("/console/dashboard").text
    assert "period:" in words(bad := visitor.get("/console/dashboard?period=ever")) and bad.status_code == 400


def test_an_agents_amounts_for_a_calendar_day_lead_to_their_proposals_and_to_a_csv(morning, visit):
    visitor, zone = visit(morning.auditor), "Asia/Kathmandu"
    day = datetime.fromisoformat(morning.paid["created_at"]).astimezone(ZoneInfo(zone)).date()
    visitor.cookies.set("lockgate_zone", "Asia%2FKathmandu")
    days = {"from": day - timedelta(days=1), "to": day + timedelta(days=1)}
    page = visitor.get("/console/dashboard", params={"agent": "payer", "by": "day", **days})
    assert f"00:00, in {zone}." in words(page)
    assert "Proposed Written Open" in section(page, "compare") and f" {day.day} {day:%b %Y} " in section(
        page, "compare"
    )
    behind = visitor.get(html.unescape(re.search(r'href="([^"]+)">10.10<', page.text)[1]))
    assert (behind.url.params["from"], behind.url.params["to"]) == (str(day), str(day))
    assert f"1 proposal. Dates and times are in {zone}." in words(behind) and morning.paid["id"] in behind.text
    saved = visitor.get(html.unescape(re.search(r'href="([^"]+)">Download as CSV', page.text)[1]))
    rows = [*csv.DictReader(io.StringIO(saved.content.decode("utf-8-sig")))]
    items = morning.auditor.read("/v1/audit/totals", agent="payer", group_by="day", timezone=zone)["items"]
    assert [(row["day"], row["proposals"], row["proposed"], row["written"], row["open"]) for row in rows] == [
        (item["day"], str(item["count"]), *(item["measures"][0][part] for part in ("value", "written", "exposure")))
        for item in items
    ]


def test_a_date_is_a_day_in_the_viewers_zone_on_every_list(morning, visit):
    visitor, made = visit(morning.auditor), datetime.fromisoformat(morning.paid["created_at"])
    # These zones are 25 hours apart, so they never have the same date.
    day = made.astimezone(ZoneInfo("Pacific/Kiritimati")).date()
    for path in ("/console/proposals", "/console/audit"):
        pages = [
            visitor.get(path, params={"agent": "payer", "from": day, "to": day, "tz": zone})
            for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago")
        ]
        assert [morning.paid["id"] in page.text for page in pages] == [True, False]
        assert "+14</time>" in pages[0].text
    timed = visitor.get("/console/audit", params={"from": "2026-01-05T09:30:00Z"})
    assert 'type="text" name="from" value="2026-01-05T09:30:00Z"' in timed.text


@pytest.mark.parametrize("query", ["period=12m", "from=0001-01-01&to=9999-12-31", "to=2001-01-01", "from=2150-01-01"])
def test_the_dashboard_takes_any_range(morning, visit, query):
    page = visit(morning.auditor).get(f"/console/dashboard?by=day,agent&tz=America/St_Johns&{query}")
    assert f"Proposals {15 if query.startswith(('period', 'from=0')) else 0} in th" in words(page)


def test_each_page_needs_its_role(morning, visit):
    operator, reviewer = visit(morning.site.person("operator")), visit(morning.site.person("reviewer"))
    for path in ("/console/dashboard", "/console/dashboard.csv"):
        assert [who.get(path).status_code for who in (operator, reviewer)] == [200, 403]
    for path in ("", "/events/1", "/export?format=csv", "/archive", "/checkpoint"):
        assert [who.get(f"/console/audit{path}").status_code for who in (operator, reviewer)] == [403, 403]


def test_the_audit_search_pages_through_the_whole_log(morning, visit):
    visitor, address, found = visit(morning.auditor), "/console/audit", []
    while address:
        found += positions(page := visitor.get(address))
        address = (older := re.search(r'rel="next" href="([^"]+)"', page.text)) and html.unescape(older[1])
    assert found == list(range(morning.site.sql("SELECT count(*) FROM events")[0][0], 0, -1)) and len(found) > 50


def test_the_audit_search_finds_and_exports_what_the_route_does(morning, visit):
    visitor, today = visit(morning.auditor), morning.paid["created_at"][:10]
    query = {"agent": "payer", "type": "proposal.decided", "order": "oldest", "from": today, "to": today}
    expected = [event["position"] for event in morning.auditor.read("/v1/audit/events", **query)["items"]]
    page = visitor.get("/console/audit", params=query)
    assert positions(page) == expected and "Accept Refund · 10.10 EUR" in words(page)
    saved = visitor.get(html.unescape(re.search(r'href="([^"]+)">CSV', page.text)[1])).content.decode("utf-8-sig")
    assert [int(row["position"]) for row in csv.DictReader(io.StringIO(saved))] == expected
    assert "No event matches" in words(visitor.get("/console/audit?to=0001-01-01"))


def test_a_bad_filter_is_named_and_the_form_keeps_what_was_typed(morning, visit):
    visitor = visit(morning.auditor)
    for name, value in {"proposal": "7", "status": "done", "from": "soon", "order": "up", "cursor": "x"}.items():
        page = visitor.get("/console/audit", params={"agent": "payer", name: value})
        assert page.status_code == 400 and 'value="payer"' in page.text
        assert name in re.search(r'role="alert">(.*?)</p>', page.text)[1]


def test_an_event_shows_its_payload_as_text_until_it_is_erased(morning, visit):
    visitor = visit(morning.auditor)
    (position,) = positions(visitor.get("/console/audit", params={"proposal": morning.refused["id"].upper()}))
    page = visitor.get(f"/console/audit/events/{position}")
    assert "<script>alert" in words(page) and "<script>alert" not in page.text
    morning.site.person("operator").post("/v1/audit/erasures", json={"proposal": morning.refused["id"]})
    assert "Erased" in section(visitor.get(f"/console/audit/events/{position}"), "payload")
    assert visitor.get("/console/audit/events/999999").status_code == 404


def test_what_the_page_offers_to_download_verifies(morning, visit, tmp_path):
    visitor = visit(morning.auditor)
    for name in ("checkpoint", "archive"):
        (tmp_path / name).write_bytes(visitor.get(f"/console/audit/{name}").content)
    options = ["--archive", tmp_path / "archive", "--checkpoint", tmp_path / "checkpoint"]
    assert morning.site.run("audit", "verify", *options).exit_code == 0


def test_the_pages_work_in_a_browser_and_pass_axe(morning, browse):
    page = browse(morning.auditor, "/console/dashboard")
    bars = {name: page.locator(f".plot rect.{name}").all() for name in ("accept", "review")}
    heights = {name: max(bar.bounding_box()["height"] for bar in bars[name]) for name in bars}
    assert heights["review"] > heights["accept"] > 0
    assert not accessibility_faults(page)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    assert not accessibility_faults(page)
    page.get_by_role("link", name="Audit", exact=True).click()
    page.get_by_label("Proposal ID").fill(morning.paid["id"])
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr")).to_have_count(4)
    assert not accessibility_faults(page)
    page.get_by_role("link", name="Proposal decided").click()
    expect(page.get_by_role("region", name="Payload")).to_contain_text("A-1043")
    assert not accessibility_faults(page)


@pytest.mark.parametrize(
    ("highest", "labels"), [(0, "0 1"), (3, "0 1 2 3"), (9, "0 5 10"), (3001, "0 1,000 2,000 3,000 4,000")]
)
def test_an_axis_has_round_steps_and_holds_the_tallest_column(highest, labels):
    chart = charts.columns([{"accept": highest}, {"accept": 0}])
    assert [text for _, text in chart.ticks] == labels.split()
    top = int(labels.split()[-1].replace(",", ""))
    assert sum(box.height for box in chart.boxes) == pytest.approx(100 * highest / top)


def test_a_line_does_not_bridge_a_time_with_no_proposals():
    chart = charts.lines({"median": [10, 20, None, 40]}, str)
    assert [(left.y, right.y) for left, right in chart.lines] == [(75, 50)] and len(chart.dots) == 3


@pytest.mark.parametrize(
    ("column", "zone", "start", "hours"),
    [
        (periods.DAYS, "Europe/Berlin", "2026-03-27T23:00Z", [24, 23, 24]),
        (periods.DAYS, "America/Santiago", "2026-09-05T04:00Z", [24, 23, 24]),  # its midnight is skipped
        (periods.HOURS, "Europe/Berlin", "2026-10-24T23:30Z", [0.5, 1, 1, 1]),
        (periods.QUARTER_DAYS, "Asia/Kathmandu", "2026-03-04T00:00Z", [0.25, 6, 6]),
        (periods.MONTHS, "Asia/Tokyo", "2026-11-30T15:00Z", [744, 744, 672]),
    ],
    ids=["spring", "no midnight", "autumn", "odd offset", "months"],
)
def test_columns_begin_at_round_times_in_the_viewers_zone(column, zone, start, hours):
    start = datetime.fromisoformat(start)
    bounds = column.bounds(start, start + timedelta(hours=sum(hours)), ZoneInfo(zone))
    assert [(end - begin) / timedelta(hours=1) for begin, end in pairwise(bounds)] == hours
