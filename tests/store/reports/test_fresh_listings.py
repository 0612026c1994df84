"""A listing that a replica keeps from its own commit is the one that the stored proposal gives."""

import pytest

from lockgate.store.reports.upkeep import FreshListings, update_listings
from tests.pipeline.fixtures import mail
from tests.support.restores import without_periodic_jobs

LISTED = "SELECT version, amount, words::text FROM listings WHERE proposal = %s"


@pytest.fixture
def site(deploy):
    with without_periodic_jobs():
        return deploy()


def test_it_equals_the_stored_proposals_and_does_not_outlive_an_erasure(site):
    (replica,) = site.replicas
    fresh, agent = FreshListings(), site.agent()
    replica.gateway.ledger.observers.append(fresh.note_commit)
    kept = agent.propose("mail", mail("zoë.o-brien@example.com", "T-007"))["id"]
    erased = agent.propose("mail", mail("xenia@example.com", "T-2"))["id"]
    site.person("operator").post("/v1/audit/erasures", json={"proposal": erased}).raise_for_status()
    replica.call(fresh.store(replica.gateway.db))
    from_memory = site.sql(LISTED, [kept])
    assert "'t007'" in from_memory[0][2] and not site.sql(LISTED, [erased])
    site.sql("DELETE FROM listings")
    replica.call(update_listings(replica.gateway.db))
    assert site.sql(LISTED, [kept]) == from_memory
