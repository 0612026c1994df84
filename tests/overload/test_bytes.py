"""Bodies, documents and pages are bounded in bytes, and a client that stalls is ended."""

from random import Random

import pytest

from lockgate.store.evidence import PART_BYTES
from lockgate.store.ledger import sized_pages
from lockgate.store.reports import held
from lockgate.usecases.proposals import concealment
from tests.pipeline.fixtures import begin, large, mail
from tests.support.site import until

MIB = 2**20
DOCUMENT = Random(6).randbytes(12 * MIB + 1)


@pytest.fixture(scope="module")
def site(deploy_once):
    return deploy_once(limits={"bytes_in_flight": "4MiB", "client_timeout": "10m"})


@pytest.fixture(scope="module")
def impatient(deploy_once):
    return deploy_once(limits={"client_timeout": "1s"})


@pytest.fixture(scope="module")
def patient(impatient):
    """A second replica of that site, for the requests that must not be ended."""
    impatient.settings["limits"]["client_timeout"] = "10m"
    impatient.write_settings()
    return impatient.replica()


def shares(site):
    return site.replicas[0].gateway.shares


def test_stalled_downloads_hold_one_part_each_within_their_share(site, connect):
    reader, other = site.agent("reader"), site.agent("other")
    path = f"/v1/evidence/{reader.upload(DOCUMENT)}"
    assert reader.get(path).content == DOCUMENT
    stalled = [connect(site).send("GET", path, reader.key) for _ in range(6)]
    assert sorted(client.status() for client in stalled) == [200] * 4 + [429] * 2
    assert shares(site).bytes.used == 4 * PART_BYTES
    assert other.get(f"/v1/evidence/{other.upload(DOCUMENT[:MIB])}").content == DOCUMENT[:MIB]
    site.revoke("reader")
    until(lambda: shares(site).bytes.used == 0)


def test_a_document_that_is_erased_while_it_is_read_is_cut_off(site, connect):
    agent = site.agent("eraser")
    id = agent.upload(DOCUMENT)
    client = connect(site).send("GET", f"/v1/evidence/{id}", agent.key)
    assert client.status() == 200
    site.sql("UPDATE evidence SET content = NULL WHERE id = %s", [id])
    assert client.rest() < len(DOCUMENT)


def test_large_bodies_wait_for_their_agents_share(site, connect):
    looping, other = site.agent("looping"), site.agent("second")
    stalled = connect(site).send("POST", "/v1/evidence", looping.key, b"x", content_length=2 * MIB)
    until(lambda: shares(site).bytes.used == 2 * MIB)
    waiting = begin(looping.upload, DOCUMENT[:MIB])
    until(lambda: shares(site).bytes.waiting("looping"))
    assert other.upload(DOCUMENT[:MIB]) and site.caller(looping.key).propose("mail", mail()).http == 200
    assert not waiting.done()
    stalled.close()
    assert waiting.result()


def pages(caller, path, **query):
    while True:
        page = caller.read(path, **query)
        yield [item["id"] for item in page["items"]]
        if page["next"] is None:
            return
        query["cursor"] = page["next"]


def test_pages_of_large_proposals_end_early_and_leave_none_out(site, monkeypatch):
    for module in (sized_pages, held, concealment):
        monkeypatch.setattr(module, "PAGE_BYTES", 1)
    agent, manager = site.agent("payer"), site.person("manager")
    made = [[agent.propose("refund", large(f"T-{n}", "1001.00"))["id"]] for n in range(3)]
    assert list(pages(agent, "/v1/proposals")) == made[::-1]
    assert list(pages(agent, "/v1/proposals", status="held")) == made[::-1]
    assert list(pages(manager, "/v1/reviews")) == made


def test_a_page_is_bounded_at_the_default_size(impatient, patient):
    agent = impatient.agent("verbose").at(patient)
    for n in range(6):
        agent.propose("unknown", {"text": f"{n}" * (MIB - 100)})
    assert [len(page) for page in pages(agent, "/v1/proposals")] == [4, 2]


def test_a_stalled_head_a_stalled_body_and_a_slow_reader_are_ended(impatient, patient, connect):
    agent = impatient.agent().at(patient)
    reader = connect(impatient).send("GET", f"/v1/evidence/{agent.upload(DOCUMENT)}", agent.key)
    body = connect(impatient).send("POST", "/v1/proposals", agent.key, b"{", content_length=99)
    refused = connect(impatient).send("POST", "/v1/proposals", "unknown", b"{", content_length=99)
    head = connect(impatient)
    head.socket.sendall(b"GET /healthz HTTP/1.1\r\n")
    assert (reader.status(), body.status(), refused.status(), head.status()) == (200, 408, 401, None)
    until(lambda: not shares(impatient).open)
    assert all(client.rest() < len(DOCUMENT) for client in (reader, body, refused))
