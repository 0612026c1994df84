"""Every shipped pack, and the one on the manual's ontology page, loads cleanly and passes its own tests."""

import pytest

from lockgate.authoring.mutations.running import MutationRun
from lockgate.core.decision.catalog import Catalog
from lockgate.core.pack.loader import load_pack
from lockgate.core.trials import run_tests, unfired_rules
from lockgate.runtime.pack_folder import read_folder
from tests.packs.manual import CHECKOUT, blocks, page
from tests.support.shipped_packs import shipped_pack, shipped_results

NAMES = ["payables", "support", "lending", "changes", "airline"]


def assert_sound(pack, results):
    assert not pack.warnings
    assert {result.name: result.problems for result in results if not result.passed} == {}
    assert [rule.name for rule in unfired_rules(pack, results)] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_pack_passes_its_tests_and_they_fire_every_rule(name):
    assert len(shipped_pack(name).tests) >= 10
    assert_sound(shipped_pack(name), shipped_results(name))


# The two larger packs take too long for every run. `lockgate pack mutate` checks them.
@pytest.mark.parametrize("name", ["support", "lending", "changes"])
def test_a_packs_tests_notice_every_dropped_rule_and_moved_threshold(name):
    run = MutationRun(shipped_pack(name), read_folder(CHECKOUT / "packs" / name), with_proofs=False)
    assert [result.mutation.name for result in run.results() if result.outcome == "survived"] == []
    assert run.mutations and run.unused_reasons == []


def test_the_packs_can_be_active_together():
    packs = [shipped_pack(name) for name in NAMES]
    assert len(Catalog(packs).actions) == sum(len(pack.actions) for pack in packs)


@pytest.mark.parametrize("name", ["payables", "support", "lending", "airline"])
def test_a_packs_page_names_every_action_and_reason(name):
    actions = shipped_pack(name).actions
    codes = {rule.code for action in actions.values() for rule in action.rules}
    assert [word for word in sorted({*actions, *codes}) if f"`{word}`" not in page(name)] == []


def test_the_ontology_page_is_a_pack_that_passes_its_tests(tmp_path):
    for number, block in enumerate(blocks("ontology", "yaml")):
        (tmp_path / f"{number}.yaml").write_text(block, encoding="utf-8")
    pack = load_pack(read_folder(tmp_path))
    assert pack.tests
    assert_sound(pack, run_tests(pack))
