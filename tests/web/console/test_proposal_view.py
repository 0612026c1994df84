"""The console knows no domain, so it is shown every case that the shipped packs test."""

import pytest

from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.checked_documents import document_facts
from lockgate.core.decision.review import Difference
from lockgate.core.encoding import dumps
from lockgate.core.language.types import Kind, Type
from lockgate.core.language.values import from_json
from lockgate.core.lifecycle import FIRST_STATUS, Status
from lockgate.pipeline.admission import review_state
from lockgate.pipeline.admission.business_keys import StepKey
from lockgate.pipeline.admission.decision_record import with_decision
from lockgate.runtime import bundled
from lockgate.store.db.deployment import Deployment
from lockgate.store.ledger.proposal import Proposal, parse
from lockgate.store.ledger.update import ProposalUpdate
from lockgate.web.console import filters, proposal_view
from lockgate.web.console.summaries import summary
from lockgate.web.console.value_view import value_node
from tests.support.shipped_packs import shipped_pack, shipped_results

PACKS = sorted(path.parent for path in bundled.folder("packs").glob("*/pack.yaml"))


def stored(catalog, case, decision):
    status = FIRST_STATUS[decision.verdict]
    keyed = [StepKey("key", "fingerprint") for _ in case.steps] if all(step.key for step in case.steps) else []
    base = Proposal("id", case.now, "agent", "key", status=status)
    proposal = with_decision(base, status, catalog, case, decision, keyed, Deployment("id", b"secret"))
    if status is Status.HELD:
        review_state.open_review(
            ProposalUpdate(proposal), decision, review_state.reviewed_content(proposal, decision), case.now
        )
    return parse(dumps(proposal).decode())


def nodes(top):
    return [top, *(found for part in top.parts for found in nodes(part))]


def leaves(value):
    if isinstance(value, dict | list):
        return sum(map(leaves, value.values() if isinstance(value, dict) else value))
    return value is not None


@pytest.mark.parametrize("folder", PACKS, ids=lambda folder: folder.name)
def test_every_parameter_fact_and_effect_is_shown_and_named_fields_are_marked(folder):
    pack = shipped_pack(folder.name)
    catalog = Catalog([pack])
    for result in shipped_results(folder.name):
        proposal = stored(catalog, result.case, result.decision)
        assert summary(proposal, catalog).title
        for position, view in enumerate(proposal_view.step_views(proposal, catalog)):
            step, params = view.step, nodes(view.params)
            facts = [found for top in (*view.other_facts, *(top for top, _ in view.records)) for found in nodes(top)]
            shown = [sum(found.text is not None for found in part) for part in (params, facts)]
            on_documents = document_facts(*catalog.actions[step.action]) if step.facts else {}
            listed = [value for name, value in (step.facts or {}).items() if name not in on_documents]
            assert shown == [leaves(step.params), leaves(listed)], result.name
            assert len(view.effects) == sum(len(predicted.effects) for predicted in step.predictions), result.name
            if proposal.review:
                named = {name for reason in proposal.reasons if reason.step == position for name in reason.fields}
                assert sum(found.marked for found in params) == len(named), result.name


@pytest.mark.parametrize(
    ("places", "kept", "shown"),
    [
        (2, "1200.00", "1,200.00"),
        (9, "5.300000000", "5.30"),
        (9, "0.000000001", "0.000000001"),
        (None, "4.5", "4.50"),
        (4, "22.0000", "22"),
        (None, "-12345678901234567890123456789.015", "−12,345,678,901,234,567,890,123,456,789.015"),
    ],
)
def test_a_number_is_never_rounded(places, kept, shown):
    declared = Type(Kind.DECIMAL, places=places)
    assert value_node("price", from_json(declared, kept), declared).text == shown


@pytest.mark.parametrize(
    ("difference", "told"),
    [
        (
            Difference("facts[1].order.items[0].price", "1", "2"),
            ("Step 2, in the system", "Order, Items, row 1, Price"),
        ),
        (Difference("write.body.iban", "a", "b"), ("In the write", "IBAN")),
        (Difference("write[1].body.lines[0]", "a", "b"), ("In the write", "Lines, row 1")),
        (Difference("rules.large", None, [{}]), ("Rule", "Large")),
        (Difference("exact", "a", "b"), ("In the write", "Its exact form")),
    ],
)
def test_a_change_is_told_in_plain_words(difference, told):
    (move,) = proposal_view.changes([difference])
    assert (move.place, move.label) == told


def test_a_reason_about_an_item_counts_from_one():
    assert filters.message("lines[0]: See lines[0].") == "Lines, row 1: See lines[0]."
