"""The database's owner changes the log, and verification says where: in the database, and in an archive of it."""

import hashlib
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
import rfc8785
from structlog.testing import capture_logs

from lockgate.core.errors import InvalidRequest
from lockgate.store.audit.archive import write_archive
from lockgate.store.audit.chain import Checkpoint, Signer
from lockgate.store.audit.events import Event
from lockgate.store.audit.verify import verify_archive
from lockgate.store.db.deployment import Deployment

EVENT = "(SELECT event FROM chain WHERE position = {})".format
EDIT = f"""UPDATE events SET envelope = convert_to(replace(convert_from(envelope, 'UTF8'), '"bot"', '"eve"'), 'UTF8')
           WHERE id = {EVENT(6)}"""
REHASH = """DO $$ BEGIN FOR n IN 6..12 LOOP
    UPDATE chain SET hash = sha256((SELECT hash FROM chain WHERE position = n - 1) || int8send(n::bigint)
                                   || (SELECT envelope FROM events WHERE id = chain.event)) WHERE position = n;
    UPDATE seals SET hash = (SELECT hash FROM chain WHERE position = n) WHERE position = n;
END LOOP; END $$"""
CUT_TAIL = (
    "DELETE FROM events WHERE id IN (SELECT event FROM chain WHERE position > 8)",
    "DELETE FROM chain WHERE position > 8",
    "DELETE FROM seals WHERE position > 8",
)
TAMPERING = {
    "edit an event": (6, "changed", EDIT),
    "edit an event, and work out the hashes again": (5, "signature over positions 5 to 8", EDIT, REHASH),
    "the same, and drop the signatures that fail": (
        5,
        "No signature",
        EDIT,
        REHASH,
        "DELETE FROM seals WHERE first > 1",
    ),
    "drop one signature": (5, "No signature covers positions 5 to 8", "DELETE FROM seals WHERE position = 8"),
    "delete an event in the middle": (6, "deleted", f"DELETE FROM events WHERE id = {EVENT(6)}"),
    "delete it with its link": (
        6,
        "lacks position 6",
        f"DELETE FROM events WHERE id = {EVENT(6)}",
        "DELETE FROM chain WHERE position = 6",
    ),
    "reorder two": (6, "another's place", "UPDATE chain SET event = 13 - event WHERE position IN (6, 7)"),
    "reorder two with their hashes": (
        6,
        "another's place",
        "UPDATE chain SET position = -position WHERE position IN (6, 7)",
        "UPDATE chain SET position = 13 + position WHERE position < 0",
    ),
    "delete the last two events": (11, "deleted", "DELETE FROM events WHERE id > 10"),
    "cut the chain but not its signatures": (11, "lacks positions 11 to 12", "DELETE FROM chain WHERE position > 10"),
    "remove a payload with no erasure event": (3, "no erasure event", f"DELETE FROM payloads WHERE event = {EVENT(3)}"),
    "edit a payload": (3, "not the one", f"UPDATE payloads SET body = '{{}}' WHERE event = {EVENT(3)}"),
    "move a payload's start into its salt": (
        3,
        "not the one",
        f"UPDATE payloads SET salt = salt || substr(body, 1, 3), body = substr(body, 4) WHERE event = {EVENT(3)}",
    ),
    "remove a payload, and edit a later event": (2, "no erasure", EDIT, "DELETE FROM payloads WHERE event = 2"),
}


@pytest.fixture
async def sealed(bare):
    """Twelve events, signed at 4, 8 and 12."""
    for _ in range(3):
        await bare.append(*(bare.event(payload={"note": 'é "\u2028\\ 🧾'}) for _ in range(4)))
        await bare.sealer.run_once()
    return bare


async def archive(log, folder, **options):
    path = folder / "log.jsonl"
    path.write_bytes(b"".join([part async for part in write_archive(log.db, log.deployment, **options)]))
    return path


def verify_by_the_manual(path, public_key):
    manual = (Path(__file__).parents[3] / "docs" / "log-format.md").read_text()
    (script,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    return subprocess.run([sys.executable, "-c", script, path, public_key.hex()], capture_output=True, text=True)


async def test_an_untouched_log_verifies_in_place_and_from_its_archive(sealed, tmp_path):
    checkpoint = Checkpoint.from_json(json.loads(json.dumps((await sealed.sealer.checkpoint()).to_json())))
    await sealed.append(sealed.event())
    in_place = await sealed.verify(checkpoint)
    archived = verify_archive(await archive(sealed, tmp_path), sealed.verifying_key.public_key, checkpoint)
    assert (in_place.faults, in_place.events, in_place.checkpoint) == ((), 12, 12)
    assert (archived.faults, archived.events) == ((), 13)


async def test_an_empty_log_has_a_checkpoint(bare):
    checkpoint = await bare.sealer.checkpoint()
    assert checkpoint.seal.position == 0
    assert (await bare.verify(checkpoint)).ok


@pytest.mark.parametrize("how", TAMPERING)
async def test_tampering_shows_at_its_first_position(sealed, tmp_path, how):
    position, words, *statements = TAMPERING[how]
    sealed.as_owner(*statements)
    await sealed.append(sealed.event())
    await sealed.sealer.run_once()  # the gateway carries on, and must not cover the traces
    archived = verify_archive(await archive(sealed, tmp_path), sealed.verifying_key.public_key)
    for result in (await sealed.verify(), archived):
        assert result.faults[0].position == position
        assert words in result.faults[0].problem


async def test_only_a_checkpoint_shows_a_cut_tail(sealed, tmp_path):
    checkpoint = await sealed.sealer.checkpoint()
    sealed.as_owner(*CUT_TAIL)
    assert (await sealed.verify()).ok
    archived = verify_archive(await archive(sealed, tmp_path), sealed.verifying_key.public_key, checkpoint)
    for result in (await sealed.verify(checkpoint), archived):
        assert [(fault.position, "it was cut" in fault.problem) for fault in result.faults] == [(9, True)]


async def test_a_cut_tail_still_shows_once_the_log_has_grown_past_it(sealed):
    checkpoint = await sealed.sealer.checkpoint()
    sealed.as_owner(*CUT_TAIL)
    await sealed.append(*(sealed.event() for _ in range(9)))
    with capture_logs() as logged:
        await sealed.sealer.run_once()
    assert [(line["event"], line["was"], line["now"]) for line in logged] == [("audit_log_shortened", 12, 8)]
    assert [fault.position for fault in (await sealed.verify(checkpoint)).faults] == [12]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE events SET proposal = gen_random_uuid() WHERE id = 2", "columns"),
        ("DELETE FROM unsealed", "neither in the chain nor waiting"),
        ("DELETE FROM events WHERE id = 13", "deleted while it waited"),
    ],
)
async def test_hiding_an_event_from_searches_shows(sealed, statement, words):
    await sealed.append(sealed.event())
    sealed.as_owner(statement)
    assert words in (await sealed.verify()).faults[0].problem


async def test_an_event_that_is_damaged_while_it_waits_does_not_stop_the_sealer(sealed):
    await sealed.append(sealed.event(), sealed.event(), sealed.event())
    sealed.as_owner("DELETE FROM events WHERE id = 13", "UPDATE events SET envelope = '[1' WHERE id = 14")
    assert await sealed.sealer.run_once() == 15
    assert [fault.position for fault in (await sealed.verify()).faults] == [13, 14]


async def test_the_tables_refuse_changes(sealed):
    statements = ["DELETE FROM payloads", "UPDATE payloads SET salt = ''", "TRUNCATE payloads"]
    for table, column in (("events", "type"), ("chain", "at"), ("seals", "at"), ("postings", "term")):
        statements += [f"UPDATE {table} SET {column} = {column}", f"DELETE FROM {table}", f"TRUNCATE {table}"]
    with psycopg.connect(sealed.url, autocommit=True) as connection:
        for statement in statements:
            with pytest.raises(psycopg.errors.RaiseException):
                connection.execute(statement)


async def test_an_erasure_accounts_only_for_its_own_earlier_payloads(bare):
    one, other = await bare.propose(), await bare.propose()
    await bare.append(Event("proposal.erased", bare.db.clock.now(), "olga", one), bare.event(proposal=one))
    await bare.sealer.run_once()
    bare.as_owner("DELETE FROM payloads")
    result = await bare.verify()
    assert other != one and result.erased == 1
    assert [fault.position for fault in result.faults] == [2, 4]


async def test_an_erasure_during_an_export_is_exported_too(bare, tmp_path):
    proposal = await bare.propose()
    parts = write_archive(bare.db, bare.deployment)
    header = await anext(parts)
    await bare.append(Event("proposal.erased", bare.db.clock.now(), "olga", proposal))
    bare.as_owner("DELETE FROM payloads")
    assert (await bare.verify()).ok  # although the erasure has no position yet
    (tmp_path / "log").write_bytes(header + b"".join([part async for part in parts]))
    result = verify_archive(tmp_path / "log", bare.verifying_key.public_key)
    assert (result.faults, result.erased) == ((), 1)


async def test_a_changed_archive_shows(sealed, tmp_path):
    path = await archive(sealed, tmp_path)
    lines = path.read_bytes().splitlines(keepends=True)
    for changed, position in [
        (lines[:9], 9),
        (lines[:4] + lines[5:], 4),
        (lines[:4] + lines[3:], 3),
        ([*lines[:4], b"{\n", *lines[5:]], 4),
        ([*lines[:7], lines[7].replace(b"bot", b"eve"), *lines[8:]], 7),
    ]:
        path.write_bytes(b"".join(changed))
        assert verify_archive(path, sealed.verifying_key.public_key).faults[0].position == position
    path.write_bytes(b"\xef\xbb\xbf" + b"".join(lines).replace(b"\n", b"\r\n") + b"\r\n")
    assert verify_archive(path, sealed.verifying_key.public_key).ok


async def test_an_archive_without_payloads_verifies_and_says_so(sealed, tmp_path):
    path = await archive(sealed, tmp_path, payloads=False)
    result = verify_archive(path, sealed.verifying_key.public_key)
    assert result.ok and not result.payloads_checked
    assert "🧾" not in path.read_text()


async def test_another_key_or_an_edited_checkpoint_is_refused(sealed, tmp_path):
    other = Signer(Deployment(sealed.deployment.id, b"another secret"))
    checkpoint = await sealed.sealer.checkpoint()
    with pytest.raises(InvalidRequest, match="another key"):
        verify_archive(await archive(sealed, tmp_path), other.verifying_key.public_key)
    with pytest.raises(InvalidRequest, match="not this log's"):
        await sealed.verify(Checkpoint(other.verifying_key, checkpoint.seal))
    with pytest.raises(InvalidRequest, match="signature is wrong"):
        await sealed.verify(replace(checkpoint, seal=replace(checkpoint.seal, position=8)))
    for saved in ([], {}, {**checkpoint.to_json(), "hash": "xyz"}):
        with pytest.raises(InvalidRequest, match="checkpoint"):
            Checkpoint.from_json(saved)


async def test_the_manual_is_enough_to_verify_an_archive(sealed, tmp_path):
    proposal = await sealed.propose()
    await sealed.append(Event("proposal.erased", sealed.db.clock.now(), "olga", proposal))
    sealed.as_owner("DELETE FROM payloads WHERE event = 13")
    path = await archive(sealed, tmp_path)
    assert verify_by_the_manual(path, sealed.verifying_key.public_key).stdout == "verified up to position 14\n"
    first = json.loads(path.read_bytes().splitlines()[1])
    assert first["envelope"].encode() == rfc8785.dumps(json.loads(first["envelope"]))
    assert first["hash"] == hashlib.sha256(bytes(39) + b"\x01" + first["envelope"].encode()).hexdigest()
    sealed.as_owner(EDIT, REHASH)
    assert verify_by_the_manual(await archive(sealed, tmp_path), sealed.verifying_key.public_key).returncode == 1
