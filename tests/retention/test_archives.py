import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest

from lockgate.store.archiving.folder import ArchiveFolder
from lockgate.store.archiving.removal import Removal, next_cut
from lockgate.store.reports.upkeep import update_listings
from tests.support.restores import without_periodic_jobs
from tests.support.stored import tables_holding, tamper, verification

SECRET = "Quirinalia"
ROOT = Path(__file__).parents[2]


def refund(bot, ticket, amount="1.00", **more):
    return bot.propose("refund", {"order": "A-1043", "ticket": ticket, "amount": amount}, **more)


def checkpoint(site, name):
    path = site.folder / name
    path.write_text(site.run("audit", "checkpoint").stdout)
    return path


def by_the_manual(key, *paths):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "log-format.md").read_text(), re.DOTALL)
    return subprocess.run([sys.executable, "-c", script, *paths, key], capture_output=True).returncode == 0


def first_fault(site, *options):
    result = verification(site, *options)
    assert not result["ok"]
    return result["faults"][0]["position"]


def test_files_verify_alone_and_join_up_with_what_remains(deploy, archive, folder):
    site = deploy()
    bot, operator = site.agent(), site.person("operator")
    early = checkpoint(site, "early.json")
    erased_later = refund(bot, "erased later")
    site.run("audit", "checkpoint")  # a seal, at which the first file can end
    boundary = site.sql("SELECT now()")[0][0].isoformat()
    operator.ask("POST", "/v1/audit/erasures", {"proposal": erased_later["id"]})
    assert archive(site, "--payloads", before=boundary)[0]["proposals"] == 1
    document = bot.upload(b"A letter.")
    with_payloads = refund(bot, SECRET, evidence=[document])
    archive(site, "--payloads")
    refund(bot, f"{SECRET} again")
    archive(site)
    refund(bot, "remains")
    late = checkpoint(site, "late.json")
    key = json.loads(late.read_text())["public_key"]
    first, second, third = sorted(folder.glob("*.jsonl"))
    rest, whole = site.folder / "rest.jsonl", site.folder / "whole.jsonl"
    site.run("audit", "export", rest)
    site.run("audit", "export", whole, "--with-archives", folder)

    assert (SECRET in second.read_text(), SECRET in third.read_text()) == (True, False)
    assert (folder / "documents" / document).read_bytes() == b"A letter."
    assert second.name in operator.ask("POST", "/v1/audit/erasures", {"proposal": with_payloads["id"]})["detail"]
    assert operator.ask("POST", "/v1/audit/erasures", {"user": "ann"})["archives"] == [first.name, second.name]
    for path in (first, second, third, rest):
        assert verification(site, "--archive", path, "--public-key", key)["ok"]
    assert by_the_manual(key, first) and by_the_manual(key, first, second, third, rest) and by_the_manual(key, whole)
    assert "after" not in json.loads(whole.read_text().partition("\n")[0])
    for sources in (["--with-archives", folder], ["--archive", rest, "--archive", folder], ["--archive", whole]):
        for saved in (early, late):
            result = verification(site, *sources, "--checkpoint", saved)
            assert (result["ok"], result["after"], result["events"]) == (True, 0, result["head"])
            assert result["checkpoint"] == json.loads(saved.read_text())["position"]
    assert "NOT compared" in site.run("audit", "verify", "--checkpoint", early).stdout

    # A payload that is taken out of a file, and a file that is taken out of the folder.
    lines = [json.loads(line) for line in second.read_text().splitlines()]
    stripped = next(line for line in lines if "salt" in line)
    del stripped["salt"], stripped["payload"]
    second.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert first_fault(site, "--archive", second, "--public-key", key) == stripped["position"]
    assert not by_the_manual(key, second)
    second.unlink()
    assert first_fault(site, "--with-archives", folder) == lines[1]["position"]
    assert first_fault(site, "--archive", folder, "--public-key", key) == lines[1]["position"]
    assert not by_the_manual(key, first, third)


def test_history_that_is_missing_with_no_signed_record_fails(deploy, archive, folder):
    site = deploy()
    bot = site.agent()
    held = refund(bot, "held", "1500")
    [file] = archive(site)
    refund(bot, "T-1")
    start = checkpoint(site, "start.json")
    position = json.loads(start.read_text())["position"]
    refund(bot, "T-2")
    head = json.loads(checkpoint(site, "head.json").read_text())["position"]
    result = verification(site, "--from-checkpoint", start)
    assert (result["ok"], result["after"], result["events"]) == (True, position, head - position)
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        site.sql("DELETE FROM chain")
    site.sql("CREATE TABLE saved AS TABLE archives; CREATE TABLE saved_events AS TABLE events")

    tamper(site, f"UPDATE events SET envelope = envelope || ' ' WHERE proposal = '{held['id']}'")
    assert first_fault(site) == file["position"]
    tamper(site, "UPDATE events SET envelope = (SELECT envelope FROM saved_events s WHERE s.id = events.id)")
    tamper(site, "DELETE FROM archives")
    assert first_fault(site) == 1
    tamper(site, "INSERT INTO archives TABLE saved")
    assert verification(site)["ok"]

    tamper(site, f"DELETE FROM chain WHERE position > {file['position']} AND position <= {position}")
    assert first_fault(site) == first_fault(site, "--from-checkpoint", start) == file["position"] + 1
    assert "does not verify" in site.run("audit", "archive", folder, "--before", "0s").error
    assert len(list(folder.glob("*.jsonl"))) == 1
    tamper(
        site, f"UPDATE archives SET (position, hash) = (SELECT position, hash FROM seals WHERE position = {position})"
    )
    assert first_fault(site) == 1


def test_a_run_that_is_killed_loses_nothing_and_can_be_repeated(deploy, archive, folder, monkeypatch):
    site = deploy()
    bot = site.agent()
    written = refund(bot, "T-1")
    events = site.sql("SELECT count(*) FROM events")
    finish = Removal.finish

    def before_the_file_is_named(*_):
        raise RuntimeError("killed")

    async def before_the_commit(*arguments):
        await finish(*arguments)
        raise RuntimeError("killed")

    for owner, name, dying in (
        (ArchiveFolder, "_finish", before_the_file_is_named),
        (Removal, "finish", before_the_commit),
    ):
        with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="killed"):
            patch.setattr(owner, name, dying)
            archive(site)
        assert site.sql("SELECT count(*) FROM events") == events
        assert verification(site)["ok"] and not bot.fetch(written)["erased"]
    [left] = folder.glob("*.jsonl")
    whole = left.read_bytes()
    refund(bot, "T-2")

    assert "other options" in site.run("audit", "archive", folder, "--before", "0s", "--payloads").error
    left.write_bytes(whole[:-200])
    assert "does not verify" in site.run("audit", "archive", folder, "--before", "0s").error
    left.write_bytes(whole)
    assert "Cannot write to" in site.run("audit", "archive", left, "--before", "0s").error
    assert archive(site, "--dry-run") == archive(site, before="1d") == []
    assert [file["proposals"] for file in archive(site)] == [1, 1]

    assert left.read_bytes() == whole
    assert verification(site, "--with-archives", folder)["ok"]

    # Killed while it rebuilt the indexes, with nothing left to archive.
    site.sql("CREATE INDEX listings_by_word_ccnew ON listings USING gin (words)")
    assert archive(site, before="1d") == []
    assert site.sql("SELECT to_regclass('listings_by_word_ccnew')") == [(None,)]


def test_only_the_owner_of_the_tables_archives(deploy, archive, folder):
    site = deploy(start=False)
    site.sql("CREATE ROLE archiving_gateway LOGIN")
    gateway_url = psycopg.conninfo.make_conninfo(site.database_url, user="archiving_gateway")
    site.settings["database"] = {"url": gateway_url, "owner_url": site.database_url}
    site.write_settings()
    site.migrate()
    site.replica()
    bot = site.agent()
    written = refund(bot, "T-1")
    for statement in ("DELETE FROM payloads", "DELETE FROM archived_steps", "INSERT INTO archives TABLE archives"):
        with psycopg.connect(gateway_url) as connection, pytest.raises(psycopg.Error, match=r"denied|erasure"):
            connection.execute(f"SET LOCAL lockgate.archiving = on; {statement}")

    archive(site)

    assert refund(bot, "T-1")["id"] == written["id"]
    site.settings["database"] = {"url": gateway_url}
    site.write_settings()
    assert "database.owner_url" in site.run("audit", "archive", folder, "--before", "0s").error


def test_search_words_that_are_written_during_the_removal_do_not_outlive_it(deploy, archive, monkeypatch):
    with without_periodic_jobs():
        site = deploy()
    replica = site.replicas[0]
    refund(site.agent(), SECRET)
    finish = Removal.finish

    async def after_a_round_of_the_job(*arguments):
        replica.call(update_listings(replica.gateway.db))
        await finish(*arguments)

    monkeypatch.setattr(Removal, "finish", after_a_round_of_the_job)
    archive(site)

    assert tables_holding(site, SECRET) == set()


@pytest.mark.parametrize("position", [20_000, 2_000_000_000])
def test_the_next_cut_is_found_where_two_positions_add_up_to_a_wider_type(deploy, position):
    site = deploy(start=False)
    site.sql("INSERT INTO seals VALUES (%s, 1, now(), now(), '0s', '', '')", [position + 1])

    assert (
        site._with_database(lambda db: next_cut(db, position, datetime.max.replace(tzinfo=UTC), position))
        == position + 1
    )
