"""Verifies the log where it lies: in the database, in archives, or in both. It writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import text

from lockgate.core.errors import InvalidRequest
from lockgate.store.audit.archive import LONGEST_HEADER, Header, Progress, read_header, read_line
from lockgate.store.audit.chain import Checkpoint, VerifyingKey
from lockgate.store.audit.chain_reader import Link, head_position, stored_links
from lockgate.store.audit.envelopes import read_envelope
from lockgate.store.audit.event_types import EventType
from lockgate.store.audit.records import ArchiveRecord, stored_records
from lockgate.store.audit.verifier import Verification, Verifier
from lockgate.store.db.database import Database

_STRAY_BATCH = 50_000

# One statement, so an event that is sealed meanwhile is found in one place or the other.
_LATE_ERASURES = text("""
    SELECT envelope FROM (SELECT event FROM unsealed UNION ALL SELECT event FROM chain WHERE position > :head) AS late,
    LATERAL (SELECT * FROM events WHERE id = late.event LIMIT 1) AS e
    WHERE type = ANY (:types)
""")
_STRAYS = text("""
    WITH stretch AS (SELECT id FROM events WHERE id > :after ORDER BY id LIMIT :most)
    SELECT (SELECT max(id) FROM stretch) AS last, (
        SELECT min(id) FROM stretch
        WHERE (SELECT true FROM chain WHERE event = id LIMIT 1) IS NULL
          AND (SELECT true FROM unsealed WHERE event = id) IS NULL
    ) AS stray
""")
_KEPT = text("SELECT kept FROM archives WHERE position = :position")
_PRESENT = text("""
    SELECT count(*), (SELECT hash FROM chain WHERE position = :until)
    FROM chain JOIN events ON id = event WHERE position > :after AND position <= :until
""")
_LOST = text("SELECT min(event) FROM unsealed WHERE (SELECT true FROM events WHERE id = event) IS NULL")


async def verify_database(
    db: Database,
    verifying_key: VerifyingKey,
    checkpoint: Checkpoint | None = None,
    progress: Progress = lambda done, total: None,
    *,
    start: Checkpoint | None = None,
    folder: Path | None = None,
) -> Verification:
    """Verifies the log in the database and, with the `folder` that has them, the files that were archived from it."""
    while True:
        records = await stored_records(db)
        verifier = Verifier(verifying_key, checkpoint, start)
        await _check_archived(db, verifier, records, folder)
        if start and start.seal.position > verifier.position:
            await _skip_to_start(db, verifier, start)
        result = await _check_stored(db, verifier, progress)
        if result.ok or await stored_records(db) == records:  # else what seemed to be missing was being archived
            return result


async def _check_archived(db: Database, verifier: Verifier, records: list[ArchiveRecord], folder: Path | None) -> None:
    for record in records:
        if record.first != verifier.position + 1:
            verifier.fault(verifier.position + 1, f"No record accounts for what was archived before {record.file}.")
        if folder and (folder / record.file).is_file():
            _check_file(verifier, folder / record.file, first=False)
            verifier.join(record)
            continue
        if folder:
            verifier.fault(record.first, f"The archive {record.file} is not in {folder}.")
        verifier.skip_archived(record)
    verifier.begin_part(payloads=True)
    if records:
        async for links in stored_links(db, 0, records[-1].position):
            for link in links:
                verifier.check_kept(link)
        async with db.transaction() as connection:
            verifier.finish_kept(records[-1], await connection.scalar(_KEPT, {"position": records[-1].position}))


async def _skip_to_start(db: Database, verifier: Verifier, start: Checkpoint) -> None:
    """Skips the links up to a checkpoint if they are all there. Otherwise they are read, which names the gap."""
    position = start.seal.position
    async with db.transaction() as connection:
        count, head = (await connection.execute(_PRESENT, {"after": verifier.position, "until": position})).one()
    if count == position - verifier.position:
        verifier.skip_to(position, head)


async def _check_stored(db: Database, verifier: Verifier, progress: Progress) -> Verification:
    head = await head_position(db)
    async for links in stored_links(db, verifier.position, head):
        for link in links:
            verifier.check(link)
        progress(verifier.position, head)
    async with db.transaction() as connection:
        late = {"head": head, "types": [EventType.PROPOSAL_ERASED, EventType.EVENT_ERASED]}
        for stored in await connection.scalars(_LATE_ERASURES, late):
            if envelope := read_envelope(stored):
                verifier.note_erasure(envelope)
        lost = await connection.scalar(_LOST)
    if lost is not None:
        verifier.fault(head + 1, f"An event was deleted while it waited for its position (events.id {lost}).")
    if (stray := await _first_stray(db)) is not None:
        verifier.fault(head + 1, f"An event is neither in the chain nor waiting for it (events.id {stray}).")
    return verifier.finish(head)


async def _first_stray(db: Database) -> int | None:
    after = -(2**63)
    while True:
        async with db.transaction() as connection:
            after, stray = (await connection.execute(_STRAYS, {"after": after, "most": _STRAY_BATCH})).one()
        if stray is not None or after is None:
            return None if stray is None else int(stray)


def verify_archive(path: Path, public_key: bytes, checkpoint: Checkpoint | None = None) -> Verification:
    return verify_archives([path], public_key, checkpoint)


def verify_archives(
    paths: Sequence[Path],
    public_key: bytes,
    checkpoint: Checkpoint | None = None,
    progress: Progress = lambda done, total: None,
    *,
    start: Checkpoint | None = None,
) -> Verification:
    """Verifies archive files, given in any order, and that each begins where the one before it ends.

    `public_key` must come from elsewhere: whoever forged an archive would put their own key into it.
    """
    headers = {path: _header(path, public_key) for path in paths}
    ordered = sorted(headers, key=lambda path: after.position if (after := headers[path].after) else 0)
    verifier = Verifier(headers[ordered[0]].verifying_key, checkpoint, start)
    for path in ordered:
        _check_file(verifier, path, progress, first=path == ordered[0])
    return verifier.finish()


def _header(path: Path, public_key: bytes) -> Header:
    with path.open("rb") as file:
        try:
            header = read_header(file.readline(LONGEST_HEADER))
        except InvalidRequest as error:
            raise InvalidRequest(f"{path}: {error}") from None
    if header.verifying_key.public_key != public_key:
        raise InvalidRequest(
            f"The archive {path} is signed with another key, {header.verifying_key.public_key.hex()}. "
            "Either it is another deployment's, or it is forged."
        )
    return header


def _check_file(verifier: Verifier, path: Path, progress: Progress = lambda done, total: None, *, first: bool) -> None:
    """Checks a file's links. Only the `first` of several may begin after a part of the log that was not read."""
    header = _header(path, verifier.verifying_key.public_key)
    if first and header.after:
        verifier.skip_archived(header.after)
    else:
        verifier.join(header.after)
    verifier.begin_part(payloads=header.payloads)
    size = path.stat().st_size
    end = None
    with path.open("rb") as file:
        done = len(file.readline(LONGEST_HEADER))
        for number, line in enumerate(file, 2):
            done += len(line)
            if number % 1000 == 0:
                progress(done, size)
            if line.isspace():
                continue
            found = read_line(line)
            if found is None or end is not None:
                verifier.fault(verifier.position + 1, f"Line {number} of the file is not an event of the log.")
            elif isinstance(found, Link):
                verifier.check(found)
            else:
                end = found
    if end is None:
        verifier.fault(verifier.position + 1, "The file stops before the line that ends an archive: it is incomplete.")
    else:
        verifier.require_position(end)
