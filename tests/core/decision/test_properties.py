"""What holds for every case of every shipped pack's tests."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

from lockgate.core.case import KeyHistory, KeyOwner, Missing, ReviewRequirement
from lockgate.core.decision.case_codec import restore_case, store_case, store_decision
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import decide, next_reads
from lockgate.core.encoding import plain
from lockgate.core.pack.loader import load_pack
from lockgate.core.trials.records import as_tested
from tests.core.decision import depot
from tests.support.shipped_packs import shipped_pack, shipped_results

ROOT = Path(__file__).parents[3]
each_pack = pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "packs").iterdir() if path.is_dir()))


@cache
def trials(name):
    pack = shipped_pack(name)
    results = zip(pack.tests, shipped_results(name), strict=True)
    found = [(Catalog([as_tested(pack, test)]), result.case, result.decision) for test, result in results]
    assert len(found) >= 10
    return found


@each_pack
def test_losing_a_fact_never_loosens_a_verdict(name):
    """A reject that rested on the lost fact becomes a degrade. Nothing is ever accepted or sent to review."""
    random = Random(name)
    for catalog, case, before in trials(name):
        reads = list(case.answers)
        for lost in [[read] for read in reads] + [random.sample(reads, len(reads) // 2)] * (len(reads) > 3):
            after = decide(catalog, replace(case, answers={**case.answers, **dict.fromkeys(lost, depot.DOWN)}))
            if after.verdict not in ("degrade", "reject"):
                # Only a replay can do without a fact, and it writes nothing.
                assert all(step.replayed for step in (*before.steps, *after.steps)), lost
            assert not after.needs


@each_pack
def test_a_fact_that_was_never_read_is_not_taken_for_absent(name):
    for catalog, case, _ in trials(name):
        unread = replace(case, answers={})
        if next_reads(catalog, unread):
            assert decide(catalog, unread).verdict in ("degrade", "reject")


@each_pack
def test_next_reads_leaves_nothing_for_the_decision_to_miss(name):
    for _, _, decision in trials(name):
        assert not [reason for reason in decision.reasons if "it was not read" in reason.message]


@each_pack
def test_any_missing_record_is_decided_without_a_fault(name):
    for catalog, case, before in trials(name):
        if not any(reason.code == "rule_error" for reason in before.reasons):
            for read in (read for read in case.answers if read.kind == "entity"):
                after = decide(catalog, replace(case, answers={**case.answers, read: Missing()}))
                assert not [reason for reason in after.reasons if "declared type" in reason.message]


@each_pack
def test_the_order_of_rules_never_matters(name):
    def summary(decision):
        return decision.verdict, set(decision.reasons), decision.needs, [set(step.checked) for step in decision.steps]

    for catalog, case, decision in trials(name):
        [pack] = catalog.packs.values()
        actions = {key: replace(action, rules=action.rules[::-1]) for key, action in pack.actions.items()}
        assert summary(decide(Catalog([replace(pack, actions=actions)]), case)) == summary(decision)


def replayed(catalog, case):
    restored = restore_case(catalog, plain(store_case(case)))
    assert next_reads(catalog, restored) == {}
    return plain(store_decision(decide(catalog, restored)))


@each_pack
def test_a_stored_case_restores_to_the_same_decision(name):
    for catalog, case, decision in trials(name):
        assert replayed(catalog, case) == plain(store_decision(decision))


@pytest.mark.parametrize(
    "prior",
    [
        KeyHistory(KeyOwner("held", False, ("units",), "p1")),
        KeyHistory(None, 2, 1, (ReviewRequirement("large_pick", exclude=("kim",)),)),
    ],
)
def test_a_stored_case_keeps_what_the_ledger_knew(prior):
    case, _ = depot.gather(depot.pick(), priors=[prior])
    assert replayed(depot.CATALOG, case) == plain(store_decision(decide(depot.CATALOG, case)))


@pytest.mark.parametrize(
    ("old", "new", "asked"),
    [(b"on_leave: bool", b"on_leave: bool, grade: int", "keeper"), (b"window: 1h", b"window: 2h", "picks")],
)
def test_another_version_asks_for_what_the_stored_case_does_not_hold(old, new, asked):
    changed = Catalog([load_pack({"depot.yaml": depot.TEXT.replace(old, new)})])
    restored = restore_case(changed, plain(store_case(depot.gather(depot.pick())[0])))
    assert [read.name for read in next_reads(changed, restored)] == [asked]


def test_the_engine_knows_no_domain():
    words = re.compile(
        "invoice|refund|supplier|airline|flight_number|passenger|baggage|chargeback|instalment", re.IGNORECASE
    )
    engine = ROOT / "app" / "lockgate"
    sources = [path for path in engine.rglob("*.py") if "demo" not in path.relative_to(engine).parts[0]]
    assert len(sources) > 50
    found = {str(path.relative_to(engine)): words.findall(path.read_text(encoding="utf-8")) for path in sources}
    assert {path: hits for path, hits in found.items() if hits} == {}
