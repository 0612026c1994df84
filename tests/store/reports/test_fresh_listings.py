"""A listing that a replica keeps from its own commit is the one that the stored proposal gives."""

import pytest

from lockgate.store.reports.upkeep import FreshListings, update_listings
from tests.pipeline.fixtures import large, mail
from tests.support.restores import dump, load, without_periodic_jobs

LISTED = "SELECT version, amount, words::text FROM listings WHERE proposal = %s"


@pytest.fixture
def site(deploy):
    with without_periodic_jobs():
        return deploy()


def test_it_equals_the_stored_proposals_and_does_not_outlive_an_erasure(site):
    (replica,) = site.replicas
    fresh, agent = FreshListings(replica.gateway.db), site.agent()
    replica.gateway.ledger.observers.append(fresh.note_commit)
    kept = agent.propose("mail", mail("zoë.o-brien@example.com", "T-007"))["id"]
    erased = agent.propose("mail", mail("xenia@example.com", "T-2"))["id"]
    site.person("operator").post("/v1/audit/erasures", json={"proposal": erased}).raise_for_status()
    replica.call(fresh.store())
    from_memory = site.sql(LISTED, [kept])
    assert "'t007'" in from_memory[0][2] and not site.sql(LISTED, [erased])
    site.sql("DELETE FROM listings")
    replica.call(update_listings(replica.gateway.db))
    assert site.sql(LISTED, [kept]) == from_memory


def test_what_was_kept_before_a_restore_is_dropped(site):
    """With one backup restored twice, a proposal reaches the same version twice: on this replica, or on another."""
    (replica,) = site.replicas
    with without_periodic_jobs():
        other = site.replica()
    agent, operator = site.agent().at(replica), site.person("operator").at(replica)
    here, elsewhere = (agent.propose("refund", large(ticket, "1100.00")) for ticket in ("T-1", "T-2"))
    fresh, backup = FreshListings(replica.gateway.db), dump(site)
    replica.gateway.ledger.observers.append(fresh.note_commit)
    for second in (replica, other):
        load(backup, site.database_url, "--clean", "--single-transaction")
        assert agent.fetch(here)["status"] == "unknown"
        site.sql("""UPDATE proposals SET detail = regexp_replace(detail, '"quiet_at":"....', '"quiet_at":"2000')""")
        assert operator.resolve(here, "failed")["status"] == "failed"
        assert operator.at(second).resolve(elsewhere, "failed")["status"] == "failed"
    replica.call(fresh.store())
    assert site.sql("SELECT proposal::text FROM listings") == [(here["id"],)]
