"""No principal, and no caller without a key, can take a replica from the others or keep a halt out."""

import gc
import itertools
import re
import time
from contextlib import contextmanager

import httpx
import psycopg
import pytest

from lockgate.runtime import shares as share_limits
from lockgate.runtime.open_request import OpenRequest
from lockgate.runtime.shares import MOST_UNIDENTIFIED
from lockgate.server import connections
from tests.pipeline.fixtures import begin, large, mail
from tests.support.site import until

LIMITS = {"in_flight": 16, "long_polls": 8, "searches_waiting": 3, "client_timeout": "10m"}
FORM = "application/x-www-form-urlencoded"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def deployed(deploy_once):
    return deploy_once(limits=LIMITS)


@pytest.fixture
def site(deployed):
    until(lambda: not shares(deployed).open, "earlier requests to end")
    return deployed


def shares(site):
    return site.replicas[0].gateway.shares


def new_agent(site):
    """One that the replica knows already. Its name is `.name`."""
    name = f"agent-{next(_numbers)}"
    agent = site.agent(name)
    agent.name = name
    assert agent.read("/v1/actions").http == 200
    return agent


def writes(agent):
    return agent.propose("mail", mail(ticket=f"T-{next(_numbers)}"))["status"] == "executed"


def stall(site, connect, agent, count):
    used = shares(site).requests.used
    stalled = [connect(site).send("POST", "/v1/proposals", agent.key, b"{", content_length=99) for _ in range(count)]
    until(lambda: shares(site).requests.used == used + count)
    return stalled


def submit(browser, path, **fields):
    token = re.search(r'name="csrf" value="(\w+)"', browser.get(path).raise_for_status().text)[1]
    return browser.post(path, data={"csrf": token, **fields})


def assert_halts_get_through(site, operator):
    halt = operator.halt(agent="nobody")
    assert (halt.http, operator.lift(halt).http) == (201, 200)
    with httpx.Client(base_url=site.url, trust_env=False, verify=False, timeout=60) as browser:
        assert submit(browser, "/console/sign-in", key=operator.key).status_code == 303
        assert submit(browser, "/console/halts", reason="Stop.", agent="nobody").status_code == 303
    (imposed,) = operator.read("/v1/halts")["items"]
    assert operator.lift(imposed).http == 200


@contextmanager
def searches_blocked(site):
    """Makes every search for a document wait in the database, as a slow one would."""
    with psycopg.connect(site.database_url) as connection:
        connection.execute("LOCK TABLE evidence")
        yield


def search(connect, site, agent):
    return connect(site).send("GET", "/v1/evidence/01900000-0000-7000-8000-000000000000", agent.key)


def test_stalled_bodies_fill_only_their_agents_share_and_end_with_its_key(site, connect):
    looping, other = new_agent(site), new_agent(site)
    stalled = stall(site, connect, looping, 8)
    refused = looping.propose("mail", mail())
    assert (refused.http, refused.headers["Retry-After"]) == (429, "1")
    assert writes(other)
    site.revoke(looping.name)
    assert [client.status() for client in stalled] == [401] * 8


def test_a_full_replica_can_be_halted_from_the_api_and_the_console(site, connect):
    operator = site.person("operator")
    agents = [new_agent(site) for _ in range(6)]
    for agent, count in zip(agents, (8, 4, 2, 1, 1), strict=False):
        stall(site, connect, agent, count)
    assert agents[-1].propose("mail", mail()).http == 503
    assert connect(site).send("POST", "/v1/halts", agents[0].key, content_length=99).status() == 503
    assert_halts_get_through(site, operator)


def test_searches_take_only_their_agents_share_of_the_pool(site, connect):
    looping, other = new_agent(site), new_agent(site)
    with searches_blocked(site):
        searches = [search(connect, site, looping) for _ in range(5)]
        until(lambda: shares(site).database.waiting(looping.name) == 3)
        assert looping.read("/v1/proposals").http == 429
        assert other.read("/v1/proposals").http == 200
    assert [client.status() for client in searches] == [404] * 5


def test_a_search_that_was_just_refused_is_refused_again_before_its_route_is_reached(site, connect):
    looping = new_agent(site)
    with searches_blocked(site):
        searches = [search(connect, site, looping) for _ in range(5)]
        until(lambda: shares(site).database.waiting(looping.name) == 3)
        statuses = [looping.get(f"/v1/proposals?limit={limit}").status_code for limit in (0, 1, 0)]
        assert statuses == [400, 429, 429]
        assert looping.read("/v1/actions").http == 200
    assert [client.status() for client in searches] == [404] * 5
    assert looping.get("/v1/proposals?limit=1").status_code == 200


def test_a_request_that_gives_way_holds_up_no_other_principal_and_ends_with_its_key(site, connect, monkeypatch):
    looping, operator, other = new_agent(site), site.person("operator"), new_agent(site)
    monkeypatch.setattr(share_limits, "FEW_REQUESTS", 2)
    monkeypatch.setattr(share_limits, "_CONTENDED_FOR", 3600)
    stall(site, connect, looping, 2)
    shares(site)._next_entry[looping.name] = time.monotonic() + 3600
    waiting = connect(site).send("GET", "/v1/actions", looping.key)
    until(lambda: shares(site).requests.held(looping.name) == 3)
    assert writes(other)
    assert_halts_get_through(site, operator)
    site.revoke(looping.name)
    assert waiting.status() == 401


def test_callers_with_a_wrong_key_give_way_but_a_sign_in_and_a_new_token_do_not(site, connect, monkeypatch):
    operator = site.person("operator")
    new_agent(site)
    monkeypatch.setattr(share_limits, "FEW_REQUESTS", 0)
    monkeypatch.setattr(share_limits, "_another_lately", lambda times, holder, now: not holder)
    monkeypatch.setitem(shares(site)._next_entry, "", time.monotonic() + 3600)
    waiting = connect(site).send("GET", "/v1/actions", "unknown")
    until(lambda: len(shares(site).unidentified) == 1)
    assert_halts_get_through(site, operator)
    assert connect(site).send("GET", "/v1/actions", "an.unseen.token").status() == 401
    assert len(shares(site).unidentified) >= 1
    waiting.close()


def test_searches_of_made_up_sessions_do_not_close_a_page_to_others_with_no_key(site, connect, monkeypatch):
    monkeypatch.setitem(shares(site).refused_searches, "", "/console/sign-in")
    with psycopg.connect(site.database_url) as connection:
        connection.execute("LOCK TABLE passes")
        for _ in range(5):
            connect(site).send("GET", "/console/halts", cookie="lockgate_session=made-up")
        until(lambda: shares(site).database.waiting("") == 3)
        assert connect(site).send("GET", "/console/sign-in").status() == 200


def test_served_and_refused_requests_leave_nothing_for_the_garbage_collector(site):
    agent = new_agent(site)

    def kept_after(rounds):
        for _ in range(rounds):
            assert writes(agent) and agent.get("/v1/proposals/none").status_code == 404
        return sum(type(one) is OpenRequest for one in gc.get_objects())

    gc.disable()
    try:
        before = kept_after(2)  # a connection or a timer keeps the context of the request that opened it
        assert kept_after(20) - before < 10
    finally:
        gc.enable()


def test_a_reply_with_no_body_leaves_at_once(site, connect):
    assert connect(site).send("HEAD", "/console/static/none").status() == 404


def test_a_halt_needs_no_connection_of_the_pool(site, connect):
    operator = site.person("operator")
    agents = [new_agent(site) for _ in range(8)]
    with searches_blocked(site):
        for agent in agents:
            search(connect, site, agent)
        until(lambda: shares(site).database.used == 8)
        assert_halts_get_through(site, operator)
        assert writes(agents[0]), "nor does the loading of the controls that it changed"


def test_made_up_sessions_do_not_keep_a_real_one_from_the_halt(site, connect):
    operator = site.person("operator")
    with httpx.Client(base_url=site.url, trust_env=False, verify=False, timeout=60) as browser:
        submit(browser, "/console/sign-in", key=operator.key)
        assert browser.get("/console/halts").status_code == 200
        with psycopg.connect(site.database_url) as connection:
            connection.execute("LOCK TABLE passes")
            for _ in range(5):
                connect(site).send("GET", "/console/halts", cookie="lockgate_session=made-up")
            until(lambda: shares(site).database.waiting("") == 3)
            page = begin(browser.get, "/console/halts")
            until(lambda: any(request.reserved for request in list(shares(site).open)))
        assert page.result().status_code == 200


def test_long_polls_have_a_share_and_end_with_their_client_or_key(site, connect):
    looping, polls = new_agent(site), shares(site).long_polls
    held = looping.propose("refund", large(f"T-{next(_numbers)}"))
    path = f"/v1/proposals/{held['id']}?wait=60"
    waiting = [connect(site).send("GET", path, looping.key) for _ in range(4)]
    until(lambda: polls.used == 4)
    assert looping.get(path).status_code == 429 and looping.fetch(held).http == 200
    for client in waiting[:2]:
        client.close()
    until(lambda: polls.used == 2)
    site.revoke(looping.name)
    assert [client.status() for client in waiting[2:]] == [401, 401]


def test_a_poll_of_the_audit_log_ends_with_its_key(site, connect):
    auditor = site.person("auditor")
    poll = connect(site).send("GET", "/v1/audit/events?wait=60&actor=nobody", auditor.key)
    until(lambda: shares(site).long_polls.used == 1)
    site.revoke("auditor")
    assert poll.status() == 401


def test_callers_with_no_key_cannot_fill_the_replica(site, connect):
    operator, agent = site.person("operator"), new_agent(site)
    stalled = [
        connect(site).send("POST", "/console/sign-in", body=b"key=", content_length=99, content_type=FORM)
        for _ in range(MOST_UNIDENTIFIED + 1)
    ]
    assert stalled[0].status() == 503
    assert writes(agent)
    assert_halts_get_through(site, operator)


def test_connections_that_ask_nothing_make_room(site, connect, monkeypatch):
    agent = new_agent(site)
    monkeypatch.setattr(site.replicas[0]._server.config.http.peers, "most", 5)
    monkeypatch.setattr(connections, "MOST_UNFINISHED_HEADS", 1)
    silent = [connect(site) for _ in range(100)]
    assert silent[0].status() is None
    begun = silent[-2:]
    for client in begun:
        client.socket.sendall(b"GET /v1/actions HTTP/1.1\r\n")
    assert begun[0].status() is None
    assert writes(site.caller(agent.key))


def test_a_head_is_bounded_in_size(site, connect):
    client = connect(site)
    client.socket.sendall(b"GET /healthz HTTP/1.1\r\nX-Filler: " + b"x" * connections.LONGEST_HEAD)
    assert client.status() == 400


def test_a_caller_that_ignores_refusals_is_refused_later_than_others_are_served(site, monkeypatch):
    agent = new_agent(site)
    monkeypatch.setattr(share_limits, "PROMPT_REFUSALS", 0)
    delayed = []
    monkeypatch.setattr(share_limits, "_LONGEST_PAUSE", 0)
    monkeypatch.setattr(share_limits.random, "uniform", lambda *bounds: delayed.append(bounds) or 0)
    assert begin(site.caller("unknown").get, "/v1/actions").result().status_code == 401
    assert writes(agent) and len(delayed) == 1
