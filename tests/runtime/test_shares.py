import asyncio
import math
import time
from types import SimpleNamespace

import pytest

from lockgate.runtime.shares import CONTENDED_BYTES_PER_SECOND, FEW_REQUESTS, Shares

A_MINUTES_WORTH = 60 * CONTENDED_BYTES_PER_SECOND


def test_large_requests_are_spaced_out_only_while_another_principal_is_served():
    shares = Shares(requests=8, long_polls=8, bytes_=2**20, connections=8, searches=8)
    shares.last_request = {"looping": time.monotonic(), "other": time.monotonic() - 60}
    shares.charge_bytes("looping", A_MINUTES_WORTH)
    assert shares.pause_owed("looping") == 0
    shares.last_request["other"] = time.monotonic() + 60
    shares.charge_bytes("looping", A_MINUTES_WORTH)
    assert shares.pause_owed("looping") > shares.pause_owed("other") == 0


def test_only_a_principal_with_many_requests_gives_way_and_only_to_one_with_few():
    shares = Shares(requests=100, long_polls=10, bytes_=10, connections=4, searches=1)
    for busy in ("looping", "also looping"):
        shares.requests.force(busy, FEW_REQUESTS + 1)
        shares.note_request(busy)
    assert not shares.must_give_way("looping")
    shares.note_request("other")
    assert [shares.must_give_way(name) for name in ("looping", "also looping", "other")] == [True, True, False]


def test_requests_that_give_way_go_in_order_and_each_principal_has_its_own_queue():
    shares, entered = Shares(requests=8, long_polls=8, bytes_=10, connections=4, searches=1), []

    async def enter(holder, number, seconds_apart):
        await shares.give_way(holder, seconds_apart)
        entered.append((holder, number))

    async def flood():
        slow = [asyncio.create_task(enter("slow", number, 3600)) for number in range(3)]
        await asyncio.gather(slow[0], *(enter("quick", number, 0) for number in range(3)))

    asyncio.run(flood())
    assert [number for holder, number in entered if holder == "quick"] == [0, 1, 2]
    assert [number for holder, number in entered if holder == "slow"] == [0]


def test_only_a_slow_search_earns_a_rest():
    shares = Shares(requests=8, long_polls=8, bytes_=10, connections=4, searches=1)
    shares.last_request["other"] = math.inf
    shares.charge_search("looping", 0.01)
    assert shares.pause_owed("looping") == 0
    shares.charge_search("looping", 3600)
    assert shares.pause_owed("looping") > 0


def test_refusals_past_the_prompt_ones_queue_up_for_that_principal_alone(monkeypatch):
    monkeypatch.setattr("lockgate.runtime.shares.time", SimpleNamespace(monotonic=lambda: 0.0))
    shares = Shares(requests=8, long_polls=8, bytes_=10, connections=4, searches=1)
    pauses = [shares.pause_before_refusal("looping") for _ in range(1000)]
    assert (set(pauses[:100]), pauses[100:103]) == ({0}, pytest.approx([0.01, 0.02, 0.03]))
    assert 1 <= min(pauses[400:]) <= max(pauses) <= 2
    assert shares.pause_before_refusal("other") == 0
