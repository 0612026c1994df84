"""One day's traffic through a real gateway, and what staff and auditors ask about it."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from lockgate.store.ledger.search import Filters
from lockgate.store.reports.latency import backlog
from lockgate.store.reports.trends import intervals
from lockgate.web.api import audit_schemas


def refund(ticket, amount, order="A-1043"):
    return {"order": order, "ticket": ticket, "amount": amount}


@pytest.fixture(scope="module")
def day(deploy_once):
    site = deploy_once()
    old, new = site.agent("old"), site.agent("new", may_delegate=True)
    v1, v2 = {"prompt_version": "v1", "run": "r1"}, {"prompt_version": "=v2", "model": "m\x1b[2J"}
    paid = old.propose("refund", refund("T-1", "10.10"), context=v1)
    old.propose("refund", refund("T-1", "10.10"), context=v1)
    old.plan(
        ("refund", refund("T-1", "10.10")),
        ("refund", refund("T-2", "0.20")),
        ("voucher.issue", {"ticket": "T-2", "amount": "5"}),
        context=v1,
    )
    held = old.propose("refund", refund("T-3", "2000"), context=v1)
    new.propose("refund", refund("T-4", "100", "A-1042"), context=v2)
    new.propose("refund", refund("T-5", "1"), context=v2, headers={"Lockgate-User": "cust-77"})
    new.propose("made up", {}, context=v2)
    new.check("refund", refund("T-6", "7"))
    new.post("/v1/proposals", content=b'{"amount":')
    return SimpleNamespace(site=site, paid=paid, held=held, auditor=site.person("auditor"), agent=old)


def test_a_proposals_trail_is_readable_at_once(day):
    page = day.auditor.read("/v1/audit/events", proposal=day.paid["id"])
    types = ["proposal.decided", "call.attempted", "call.written", "proposal.executed", "proposal.replayed"]
    assert [event["type"] for event in page["items"]] == types
    assert page["next"] is None
    first = audit_schemas.EventReply(**page["items"][0])
    assert (first.actor, first.data["verdict"], first.payload["context"]["run"]) == ("old", "accept", "r1")


@pytest.mark.parametrize(
    ("query", "types"),
    [
        ({"agent": "new"}, ["proposal.decided"] * 3 + ["check.decided", "proposal.malformed"]),
        ({"user": "cust-77", "code": "not_your_sale"}, ["proposal.decided"]),
        ({"status": "held"}, ["proposal.decided"]),
        ({"action": "voucher.issue", "type": "proposal.*"}, ["proposal.decided", "proposal.executed"]),
        (
            {"run": "r1", "type": "proposal.replayed, proposal.executed", "order": "newest", "limit": 2},
            ["proposal.executed", "proposal.replayed"],
        ),
        ({"actor": "tests", "type": "key.created"}, ["key.created"] * 3),
        ({"to": "2020-01-01"}, []),
    ],
)
def test_events_by_filter(day, query, types):
    assert [event["type"] for event in day.auditor.read("/v1/audit/events", **query)["items"]] == types


@pytest.mark.parametrize(
    ("route", "name", "value"),
    [
        *(
            ("events", *bad)
            for bad in [("cursor", "x"), ("from", "soon"), ("status", "done"), ("proposal", "7"), ("agnet", "a")]
        ),
        ("events", "agent", "a\x00"),
        ("export", "format", "xlsx"),
        ("export", "cursor", "x"),
        ("totals", "group_by", "colour"),
        ("totals", "cursor", "é!"),
        ("totals", "timezone", "../Mars"),
        ("reconciliation", "cursor", "1"),
    ],
)
def test_a_bad_filter_or_cursor_is_named(day, route, name, value):
    answer = day.auditor.read(f"/v1/audit/{route}", **{name: value})
    assert answer.http == 400 and name in answer["detail"]


def test_only_the_right_roles_read_the_log(day):
    operator, reviewer = day.site.person("olga", "operator"), day.site.person("rita", "manager", "reviewer")
    for route in ("events", "export", "archive", "checkpoint", "totals", "exposure", "reconciliation", "review-rules"):
        shared = route in ("exposure", "reconciliation", "review-rules")
        statuses = [who.get(f"/v1/audit/{route}").status_code for who in (day.auditor, operator, reviewer, day.agent)]
        assert statuses == [200, 200 if shared else 403, 403, 403]
    assert day.agent.get(f"/v1/proposals/{day.paid['id']}/test").status_code == 403
    assert day.auditor.post("/v1/audit/erasures", json={"proposal": day.paid["id"]}).status_code == 403


def test_what_did_this_agent_do_today(day):
    today = day.paid["created_at"][:10]
    page = day.auditor.read("/v1/audit/totals", agent="old", group_by="action", **{"from": today})
    money = {"name": "money", "unit": "EUR", "value": "2010.30", "written": "10.30", "exposure": "2000.00"}
    assert page["items"] == [
        {"action": "refund", "count": 3, "refused": 0, "statuses": {"held": 1, "executed": 2}, "measures": [money]},
        {"action": "voucher.issue", "count": 1, "refused": 0, "statuses": {"executed": 1}, "measures": []},
    ]
    assert [write["body"]["amount"] for write in day.site.erp.writes("*/refunds")] == ["10.10", "0.20"]


def test_how_much_money_is_exposed(day):
    (total,) = day.auditor.read("/v1/audit/exposure")["items"]
    assert (total["count"], total["measures"][0]["exposure"]) == (1, "2000.00")
    assert "2,000.00" in day.site.run("audit", "exposure").stdout
    assert day.auditor.read("/v1/audit/exposure", agent="new")["items"][0]["count"] == 0


def test_did_the_new_prompt_get_refused_more_often(day):
    items = day.auditor.read("/v1/audit/totals", group_by="prompt_version")["items"]
    assert [(item["prompt_version"], item["refused"], item["count"]) for item in items] == [("=v2", 3, 3), ("v1", 0, 3)]
    printed = day.site.run("audit", "totals", "--by", "prompt_version,model", "--from", "yesterday").stdout
    assert "\x1b" not in printed and printed.splitlines()[1].split()[:4] == ["=v2", "m\\x1b[2J", "3", "3"]
    assert "\n'=v2,3,3," in day.site.run("audit", "totals", "--by", "prompt_version", "--format", "csv").stdout


def test_totals_page_through_any_grouping(day):
    query = {"group_by": ["user,reason", "status", "action", "day"]}
    whole, paged, cursor = day.auditor.read("/v1/audit/totals", **query)["items"], [], {}
    while cursor is not None:
        page = day.auditor.read("/v1/audit/totals", limit=2, **query, **cursor)
        paged += page["items"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert paged == whole
    assert {item["reason"] for item in whole} == {None, "large", "over_refunded", "not_your_sale", "unknown_action"}
    assert "made up" not in str(whole)


def test_dry_runs_count_only_when_asked_for(day):
    assert day.auditor.read("/v1/audit/totals")["items"][0]["count"] == 6
    assert day.auditor.read("/v1/audit/totals", status="checked")["items"][0]["measures"][0]["value"] == "7.00"


def test_hours_follow_the_time_zone(day):
    query = {"proposal": day.paid["id"], "group_by": "hour", "timezone": "Etc/GMT-9"}
    (item,) = day.auditor.read("/v1/audit/totals", **query)["items"]
    assert int(item["hour"][11:13]) == (datetime.fromisoformat(day.paid["created_at"]).astimezone(UTC).hour + 9) % 24


def test_the_pace_of_proposals(day):
    replica = day.site.replicas[0]
    waiting = replica.call(backlog(replica.gateway.db, Filters()))
    assert (waiting.held, waiting.oldest) == (1, datetime.fromisoformat(day.held["created_at"]))
    now = datetime.now(UTC)
    _, alone = replica.call(intervals(replica.gateway.db, Filters(), [now - timedelta(hours=1), now]))
    assert alone.count == 5 and alone.median <= alone.p95


def test_exports_hold_what_the_pages_do(day):
    events = day.auditor.read("/v1/audit/events", agent="new")["items"]
    lines = day.auditor.get("/v1/audit/export", params={"agent": "new"}).text
    assert [json.loads(line) for line in lines.splitlines()] == events
    assert day.site.run("audit", "events", "--agent", "new", "--format", "jsonl").stdout == lines
    table = day.auditor.get("/v1/audit/export", params={"agent": "new", "format": "csv"}).content.decode("utf-8-sig")
    assert [json.loads(row["payload"]) for row in csv.DictReader(io.StringIO(table))] == [e["payload"] for e in events]
    assert "codes=not_your_sale" in day.site.run("audit", "events", "--user", "cust-77", "--from", "1h").stdout
    assert day.site.run("audit", "events", "--from", "soon").exit_code == 2


def test_an_auditor_verifies_a_download_with_only_a_checkpoint(day, tmp_path):
    saved, archive = tmp_path / "checkpoint.json", tmp_path / "log.jsonl"
    saved.write_bytes(day.auditor.get("/v1/audit/checkpoint").content)
    archive.write_bytes(day.auditor.get("/v1/audit/archive").content)
    key = audit_schemas.CheckpointReply(**json.loads(saved.read_text())).public_key
    assert day.site.run("audit", "verify", "--checkpoint", saved).exit_code == 0
    assert day.site.run("audit", "verify", "--archive", archive, "--checkpoint", saved).exit_code == 0
    assert "--public-key" in day.site.run("audit", "verify", "--archive", archive).error
    assert "not a checkpoint" in day.site.run("audit", "verify", "--checkpoint", archive).error
    assert "Cannot write" in day.site.run("audit", "export", archive).error
    assert day.site.run("audit", "export", tmp_path / "again.jsonl").exit_code == 0
    assert (tmp_path / "again.jsonl").read_bytes() == archive.read_bytes()
    archive.write_text(archive.read_text().replace("2000.00", "20.00"))
    result = day.site.run("audit", "verify", "--archive", archive, "--public-key", key)
    position = day.auditor.read("/v1/audit/events", proposal=day.held["id"])["items"][0]["position"]
    assert result.exit_code == 1 and f"The first bad position is {position}." in result.stdout
