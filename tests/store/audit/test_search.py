import asyncio
import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from psycopg.conninfo import conninfo_to_dict

from lockgate.core.errors import Conflict, InvalidRequest
from lockgate.store.audit import search
from lockgate.store.audit.chain_reader import head_position
from lockgate.store.audit.events import append
from lockgate.store.audit.formats import as_csv, csv_lines
from lockgate.store.audit.sealer import Sealer
from lockgate.store.audit.search import EventQuery, EventSearch
from lockgate.store.db.database import Database
from lockgate.store.db.locks import AdvisoryLock

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)


async def test_an_event_that_commits_late_is_not_skipped(bare):
    async with bare.db.transaction() as slow:
        await append(slow, bare.event(name="slow"))
        await bare.append(bare.event(name="quick"))
        (first,) = await bare.read()
    (second,) = (await bare.log.page(EventQuery(), str(first.position))).items
    assert [(e.position, e.data["name"]) for e in (first, second)] == [(1, "quick"), (2, "slow")]


async def test_a_proposal_whose_events_lie_in_several_segments_is_found_by_its_last_status(bare, monkeypatch):
    """Its status changes after the second segment was worked out, and before that is stored."""
    monkeypatch.setattr("lockgate.store.audit.sealer.BATCH", 2)
    await bare.append(*(bare.event() for _ in range(2)))
    proposal = await bare.propose(status="held")
    await bare.append(*(bare.event() for _ in range(2)))
    prepare = bare.sealer._prepare

    async def prepare_then_move(head, unstored):
        segment = await prepare(head, unstored)
        if head.position == 2:
            await bare.move(proposal, "expired")
        return segment

    async def store_late(segment, store=bare.sealer._store):
        await asyncio.sleep(0.2)
        return await store(segment)

    monkeypatch.setattr(bare.sealer, "_prepare", prepare_then_move)
    monkeypatch.setattr(bare.sealer, "_store", store_late)
    assert await bare.sealer.run_once() == 6
    assert [event.position for event in await bare.read(status=["expired"])] == [3, 6]
    assert (await bare.verify()).ok


async def test_a_segment_whose_events_a_restore_has_lost_is_not_stored(bare, cluster, monkeypatch):
    """The restored database has the head that the segment was built on."""
    monkeypatch.setattr("lockgate.store.audit.sealer.BATCH", 2)
    name = conninfo_to_dict(bare.url)["dbname"]
    await bare.append(*(bare.event() for _ in range(3)))

    async def prepare_between_backup_and_restore(head, unstored, prepare=bare.sealer._prepare):
        await bare.db.close()
        cluster.create_database(f"{name}_backup", name)
        await bare.append(bare.event(name="lost"))
        segment = await prepare(head, unstored)
        cluster.drop_database(name)
        cluster.create_database(name, f"{name}_backup")
        cluster.drop_database(f"{name}_backup")
        return segment

    monkeypatch.setattr(bare.sealer, "_prepare", prepare_between_backup_and_restore)
    assert await bare.sealer.run_once() == 3
    assert (await bare.verify()).ok


async def test_a_replica_leaves_the_sealing_to_the_one_whose_turn_it_is(bare):
    other = Database(bare.url)
    await bare.append(bare.event())
    async with other.holding_if_free(AdvisoryLock.SEALING_TURN):
        await bare.sealer.run_in_turn()
        assert await head_position(bare.db) == 0
    await bare.sealer.run_in_turn()
    assert await head_position(bare.db) == 1
    await other.close()


async def test_a_reader_sees_every_event_once_while_several_replicas_write_and_seal(bare):
    async def replica(number):
        db, pace = Database(bare.url), random.Random(number)
        sealer = Sealer(db, bare.deployment)

        async def write(lane):
            for n in range(15):
                async with db.transaction() as connection:
                    await append(connection, bare.event(actor=f"r{number}", name=f"{number}.{lane}.{n}"))
                    await asyncio.sleep(pace.random() / 100)  # so ids commit out of order
                if pace.random() < 0.3:
                    await sealer.run_once()

        await asyncio.gather(*map(write, range(4)))
        await db.close()

    async def reader(query):
        log, seen = EventSearch(bare.db, bare.deployment), []
        while True:
            finished = writing.done()
            page = await log.page(query, str(seen[-1].position) if seen else None, 7)
            seen += page.items
            if finished and page.next is None:
                return seen

    writing = asyncio.gather(*map(replica, range(3)))
    everything, filtered, _ = await asyncio.gather(reader(EventQuery()), reader(EventQuery(actor=("r1",))), writing)
    assert [event.position for event in everything] == list(range(1, 181))
    assert len({event.data["name"] for event in everything}) == 180
    assert filtered == [event for event in everything if event.actor == "r1"]
    assert (await bare.verify()).ok


async def test_every_filter_agrees_with_a_plain_scan(bare):
    chance, known = random.Random(6), {}
    for n in range(90):
        at = NOON + timedelta(minutes=n + chance.randint(-5, 5))
        columns = {
            "agent": chance.choice("aab"),
            "user": chance.choice(["u", "v", None]),
            "run": f"run{n // 9}",
            "actions": chance.sample(["pay", "book", "mail"], chance.randint(1, 2)),
            "codes": chance.choice([None, ["big"], ["big", "odd"]]),
            "status": chance.choice(["rejected", "held", "executing"]),
        }
        known[await bare.propose(at, **columns)] = columns
        earlier = chance.choice(list(known))
        if known[earlier]["status"] in ("held", "executing"):
            known[earlier]["status"] = chance.choice(["executed", "unknown", "declined"])
            await bare.move(earlier, known[earlier]["status"], at)
        await bare.append(*(bare.event("key.created", at=at) for _ in range(chance.choice([0, 0, 0, 110]))))
        if chance.random() < 0.5:
            await bare.sealer.run_once()
    everything = await bare.read(1000, payloads=False)
    assert len(everything) > 2048  # three blocks of the index
    values = {
        "proposal": list(known)[:40],
        "agent": ["a", "b", "nobody"],
        "user": ["u", "v"],
        "run": ["run0", "run5", "run9"],
        "action": ["pay", "mail"],
        "code": ["big", "odd"],
        "status": ["executed", "held", "unknown", "rejected", "declined", "executing"],
        "type": ["proposal.decided", "proposal.*", "proposal.executed"],
        "actor": ["a", "lockgate"],
    }

    def has(event, name):
        own = {"proposal": [event.proposal], "actor": [event.actor], "type": [event.type, event.type[:8] + ".*"]}
        row = known.get(event.proposal, {})
        return own.get(name) or row.get(f"{name}s") or [row.get(name)]

    nonempty = 0
    for _ in range(80):
        names = chance.sample(sorted(values), chance.randint(1, 3))
        filters = {name: tuple(chance.sample(values[name], chance.randint(1, 2))) for name in names}
        since, until = (
            chance.choice([None, NOON + timedelta(minutes=chance.randint(*s))]) for s in ((-9, 60), (30, 99))
        )
        backwards = chance.random() < 0.4
        expected = [
            event
            for event in everything
            if all(set(wanted) & set(has(event, name)) for name, wanted in filters.items())
            and (since or event.at) <= event.at
            and (until is None or event.at < until)
        ]
        found = await bare.read(23, since=since, until=until, newest_first=backwards, payloads=False, **filters)
        assert found == expected[:: -1 if backwards else 1], (filters, since, until)
        nonempty += bool(found)
    assert nonempty > 40
    since, until = NOON + timedelta(minutes=20), NOON + timedelta(minutes=31)
    found = await bare.read(since=since, until=until, payloads=False)
    assert found == [event for event in everything if since <= event.at < until]
    assert await bare.read(since=NOON + timedelta(days=1)) == await bare.read(until=NOON - timedelta(days=1)) == []


async def test_what_an_agent_did_without_a_proposal_is_found_under_its_name(bare):
    await bare.append(bare.event("proposal.malformed", user="ann"), bare.event("facts.read"), bare.event("key.created"))
    assert [event.position for event in await bare.read(agent=("bot",))] == [1, 2]
    assert [event.position for event in await bare.read(user=("ann",))] == [1]


async def test_the_last_page_has_no_next_even_when_it_is_full(bare):
    await bare.append(*(bare.event() for _ in range(4)))
    assert (await bare.log.page(EventQuery(), None, 2)).next == "2"
    assert (await bare.log.page(EventQuery(), "2", 2)).next is None


async def test_large_payloads_make_pages_shorter_and_lose_nothing(bare, monkeypatch):
    monkeypatch.setattr(search, "BATCH_BYTES", 2500)
    await bare.append(*(bare.event(payload={"text": "x" * 1000}) for _ in range(9)))
    assert len((await bare.log.page(EventQuery())).items) == 3
    assert [event.position for event in await bare.read()] == list(range(1, 10))
    assert [len(batch) async for batch in bare.log.stream(EventQuery(newest_first=True))] == [3, 3, 3]


@pytest.mark.parametrize("cursor", ["abc", "-1", "1.5", "٣", "9" * 19])
def test_a_bad_cursor_is_named(cursor):
    with pytest.raises(InvalidRequest, match="cursor"):
        search.read_cursor(cursor)


async def test_a_damaged_event_is_reported_and_can_be_passed(bare):
    await bare.append(bare.event(), bare.event())
    await bare.sealer.run_once()
    bare.as_owner("DELETE FROM events WHERE id = 1")
    with pytest.raises(Conflict, match="position 1"):
        await bare.read()
    assert len((await bare.log.page(EventQuery(), "1")).items) == 1


async def test_a_tail_gets_only_new_events_that_match(bare):
    await bare.append(bare.event("halt.created"))
    query = EventQuery(type=("halt.*",))
    waiting = asyncio.create_task(bare.log.page(query, "1", wait=60))
    following = bare.log.follow(query, after=1)
    await bare.append(bare.event("key.created"))
    await bare.append(bare.event("halt.lifted"))
    assert [event.type for event in (await waiting).items] == ["halt.lifted"]
    assert [event.position for event in await anext(following)] == [3]
    await following.aclose()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
async def test_no_cell_of_an_export_becomes_a_formula(bare, separator):
    texts = ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a";"=1', "a\n=1", "a\t=1", "＝1", "\tx"]
    await bare.append(*(bare.event(actor=text, payload={text: [text]}) for text in texts))
    exported = b"".join([part async for part in as_csv(bare.log.stream(EventQuery()))]).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(exported, newline=""), delimiter=separator))
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith((*"=+-@＝",)) or cell[:1] == "\t"]
    if separator == ",":
        assert [json.loads(row[6]) for row in rows[1:]] == [{text: [text]} for text in texts]


def test_numbers_stay_numbers_in_csv():
    assert csv_lines([[Decimal("-12.50"), -3, None, "a-b"]]) == b"-12.50,-3,,a-b\r\n"
