"""One proposal's work has a budget, and a costly one lets the others pass."""

import asyncio
import threading
from datetime import UTC, datetime

import pytest

from lockgate.core.case import Caller, Case
from lockgate.core.decision.case_codec import restore_case, store_case
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import decide
from lockgate.core.decision.validate import validate
from lockgate.core.encoding import plain
from lockgate.core.errors import RateLimited
from lockgate.core.language import work_budget
from lockgate.core.pack.loader import load_pack
from lockgate.pipeline import pacing
from lockgate.pipeline.pacing import DecisionPacer
from lockgate.runtime.fair_share import current_holder
from tests.pipeline.fixtures import begin
from tests.support.site import until

PACK = """
format: 1
pack: pairs
actions:
  compare:
    description: Compare numbers.
    params: {ticket: text, numbers: {type: list, items: int}}
    key: [ticket]
    write: {system: shop, post: /emails, body: {to: ada@example.com, text: '{ticket}'}}
rules:
"""
RULE = """
  {name}:
    for: compare
    when: count(1 for a in numbers for b in numbers if a + b < 0) > 0
    then: reject
    message: A pair is negative.
    mode: {mode}
"""


def pack_text(rules=1, shadows=0):
    modes = ["shadow"] * shadows + ["enforce"] * rules
    return PACK + "".join(RULE.format(name=f"rule_{n}", mode=mode) for n, mode in enumerate(modes))


def proposed(size, steps=1, **pack):
    catalog = Catalog([load_pack({"pack.yaml": pack_text(**pack).encode()})])
    asked = [("compare", {"ticket": f"T-{n}", "numbers": list(range(size))}) for n in range(steps)]
    return catalog, Case(validate(catalog, asked)[0], Caller("agent"), datetime(2026, 3, 2, tzinfo=UTC))


@pytest.fixture
def small_budget(monkeypatch):
    """Enough for one rule over 100 numbers, and not for three."""
    monkeypatch.setattr(work_budget, "DECISION_STEPS", 150_000)


@pytest.mark.parametrize("more", [{"rules": 3}, {"steps": 3}])
def test_all_rules_and_steps_share_one_budget(small_budget, more):
    assert decide(*proposed(100)).verdict == "accept"
    decision = decide(*proposed(100, **more))
    assert (decision.verdict, decision.transient) == ("degrade", False)
    assert "the whole proposal takes more than 150,000 steps" in decision.reasons[0].message


def test_shadow_rules_use_none_of_it(small_budget):
    decision = decide(*proposed(100, shadows=3))
    assert decision.verdict == "accept" and {reason.code for reason in decision.shadow} == {"rule_error"}


def test_a_case_replays_under_the_budget_that_it_had(small_budget):
    catalog, case = proposed(100, rules=3)
    stored = plain(store_case(case))
    assert decide(catalog, restore_case(catalog, stored)) == decide(catalog, case)
    del stored["revision"]
    assert decide(catalog, restore_case(catalog, stored)).verdict == "accept"


async def test_costly_decisions_take_turns_and_give_the_same_results():
    pacer, ended = DecisionPacer(), []

    async def decided(holder, catalog, case):
        current_holder.set(holder)
        decision = await pacer.run(decide, catalog, case)
        ended.append(holder)
        assert decision == decide(catalog, case)

    costly, cheap = proposed(200), proposed(3)
    await asyncio.gather(
        *(decided("loop", *costly) for _ in range(3)), decided("other", *costly), decided("quick", *cheap)
    )
    assert ended[0] == "quick" and ended[-2:] == ["loop", "loop"]


async def test_too_many_costly_decisions_are_refused_and_a_cancelled_one_frees_its_turn(monkeypatch):
    monkeypatch.setattr(pacing, "MOST_WAITING", 1)
    pacer, (catalog, case) = DecisionPacer(), proposed(1000)
    running = [asyncio.create_task(pacer.run(decide, catalog, case)) for _ in range(3)]
    with pytest.raises(RateLimited):
        await running[-1]
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
    assert pacer.turns.used == 0


def test_others_and_a_halt_are_served_while_a_costly_proposal_is_decided(deploy, erp, tmp_path, monkeypatch):
    pauses, served, until_idle = [], threading.Event(), pacing.until_idle

    async def hold_after_the_first_slice(longest):
        pauses.append(longest)
        if len(pauses) == 2:
            await asyncio.to_thread(served.wait, 60)
        return await until_idle(longest)

    monkeypatch.setattr(pacing, "until_idle", hold_after_the_first_slice)
    (tmp_path / "pack.yaml").write_text(pack_text(rules=2))
    site = deploy(tmp_path)
    looping, other, operator = site.agent("looping"), site.agent("other"), site.person("operator")
    costly = begin(looping.check, "compare", {"ticket": "T-1", "numbers": list(range(300))})
    until(lambda: len(pauses) == 2, "the first slice to end")
    assert other.propose("compare", ticket="T-2", numbers=[1, 2])["status"] == "executed"
    assert operator.halt().http == 201
    assert not costly.done()
    served.set()
    assert costly.result().http == 200
