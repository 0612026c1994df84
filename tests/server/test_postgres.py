"""Postgres as it is really run: read-only for a while, out of room, with odd defaults, and under contention."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from lockgate.core.errors import SetupError
from lockgate.demo.postgres import Cluster
from lockgate.store.ledger import store
from tests.pipeline.fixtures import REFUNDS, begin, large, managers, paid_back, refund, together
from tests.support import restores
from tests.support.site import until

FAILING = """
    CREATE SEQUENCE tries;
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF nextval('tries') <= {times} THEN RAISE {error}; END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER failing BEFORE INSERT ON events EXECUTE FUNCTION fail();
"""


def set_defaults(cluster, site, *changes, disconnect=True):
    name = conninfo_to_dict(site.database_url)["dbname"]
    with psycopg.connect(cluster.url(), autocommit=True) as server:
        for change in changes:
            server.execute(f"ALTER DATABASE {name} {change}")
        if disconnect:
            server.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])


def all_is_sealed(site):
    return until(lambda: not site.sql("SELECT event FROM unsealed"), "the sealer")


def test_a_read_only_spell_gives_503_and_then_everything_recovers(deploy, cluster, erp):
    site = deploy()
    agent, operator = site.agent(), site.person("operator")
    erp.fault("slow", path=REFUNDS, seconds=60)
    out = begin(agent.propose, "refund", refund(ticket="T-0"))
    erp.wait_until_delayed()
    set_defaults(cluster, site, "SET default_transaction_read_only = on")
    erp.release()

    refused = [agent.propose("refund", refund()), operator.halt(), agent.read("/readyz")]
    assert [(reply.http, "read-only" in reply["detail"]) for reply in refused] == [(503, True)] * 3
    assert {reply.http for reply in together([lambda: operator.read("/v1/proposals")] * 8)} == {200}
    assert len(erp.writes()) == 1

    set_defaults(cluster, site, "RESET default_transaction_read_only", disconnect=False)  # its sessions stay read-only
    assert operator.lift(operator.halt()).http == 200
    assert out.result()["status"] == agent.propose("refund", refund())["status"] == "executed"
    until(lambda: agent.read("/readyz").http == 200)
    assert all_is_sealed(site)
    assert len(erp.writes()) == 2


def test_a_replica_whose_commit_found_no_room_is_not_ready(deploy, erp, monkeypatch):
    site = deploy()
    agent = site.agent()
    site.sql(FAILING.format(times=1000, error="disk_full"))
    refused = [agent.propose("refund", refund()), agent.read("/readyz")]
    assert [(reply.http, "disk is full" in reply["detail"]) for reply in refused] == [(503, True)] * 2
    assert erp.writes() == []
    site.sql("DROP TRIGGER failing ON events")
    assert agent.propose("refund", refund())["status"] == "executed"
    assert agent.read("/readyz").http == 200

    monkeypatch.setattr(store, "_LARGE_DETAIL", 0)  # large commits have a connection of their own
    site.sql("CREATE TRIGGER failing BEFORE INSERT ON events EXECUTE FUNCTION fail()")
    assert [agent.propose("refund", refund(ticket="T-2")).http, agent.read("/readyz").http] == [503, 503]


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("It needs the right to mount a small file system.")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_shows_in_readyz_before_any_proposal_meets_it(deploy, erp, tmp_path):
    with small_disk(tmp_path / "disk") as disk, Cluster(disk / "postgres", durable=False) as cluster:
        site = deploy(database_url=cluster.create_database("site"))
        agent = site.agent()
        assert agent.propose("refund", refund(ticket="T-0"))["status"] == "executed"
        with (disk / "filler").open("wb") as filler:
            room = os.statvfs(disk)
            os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize)
        assert "disk is full" in until(lambda: agent.read("/readyz").get("detail"))
        (disk / "filler").unlink()
        until(lambda: agent.read("/readyz").http == 200)
        assert agent.propose("refund", refund())["status"] == "executed"
        site.close()


def test_a_query_gets_no_parallel_workers(deploy):
    (replica,) = deploy().replicas

    async def plan():
        async with replica.gateway.db.transaction() as connection:
            for cost in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
                await connection.exec_driver_sql(f"SET LOCAL {cost} = 0")
            return (await connection.exec_driver_sql("EXPLAIN SELECT count(*) FROM proposals")).scalars().all()

    steps = "\n".join(replica.call(plan()))
    assert "on proposals" in steps
    assert "Gather" not in steps


def test_odd_session_defaults_change_nothing(deploy, cluster, erp):
    site = deploy(start=False)
    odd = {
        "intervalstyle": "iso_8601",
        "datestyle": "German, DMY",
        "timezone": "Asia/Kathmandu",
        "default_transaction_isolation": "repeatable read",
        "bytea_output": "escape",
        "standard_conforming_strings": "off",
        "synchronous_commit": "off",
        "lock_timeout": "1ms",
        "extra_float_digits": "-5",
        "client_encoding": "LATIN1",
    }
    set_defaults(cluster, site, *(f"SET {name} = '{value}'" for name, value in odd.items()))
    site.migrate()
    site.sql("""
        CREATE TABLE seen (isolation text, durable text);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO seen VALUES (current_setting('transaction_isolation'), current_setting('synchronous_commit'));
            RETURN NULL;
        END $$;
        CREATE TRIGGER seeing BEFORE INSERT ON events EXECUTE FUNCTION see();
    """)
    site.replica()
    agent, auditor, (ann, bob) = site.agent(), site.person("auditor"), managers(site)
    agents = [agent, agent.at(site.replica())] * 4
    replies = together([lambda agent=agent: agent.propose("refund", refund(ticket="Straße €")) for agent in agents])
    assert ({reply.http for reply in replies} <= {200, 202}, paid_back(erp)) == (True, 10)
    assert replies[0]["created_at"].endswith("+00:00")
    assert bob.approve(ann.approve(agent.propose("refund", large())))["status"] == "executed"
    assert all_is_sealed(site)
    for path in ("/v1/audit/events", "/v1/audit/totals", "/v1/audit/checkpoint", "/v1/proposals", "/readyz"):
        assert auditor.read(path).http == 200, path
    assert site.run("audit", "verify").exit_code == site.run("audit", "replay").exit_code == 0
    assert site.sql("SELECT DISTINCT * FROM seen") == [("read committed", "on")]


@pytest.mark.parametrize("error", ["lock_not_available", "deadlock_detected"])
def test_a_group_that_meets_a_lock_time_out_is_tried_again(deploy, erp, error):
    site = deploy()
    agent = site.agent()
    site.sql(FAILING.format(times=2, error=error))
    mails = [{"ticket": f"T-{number}", "to": "a@b", "text": ""} for number in range(8)]
    replies = together([lambda mail=mail: agent.propose("mail", mail) for mail in mails])
    assert ({reply["status"] for reply in replies}, len(erp.writes())) == ({"executed"}, 8)


def test_a_replica_runs_on_a_newer_schema_only_if_that_says_it_may(deploy, erp):
    site = deploy()
    agent = site.agent()
    [(own,)] = site.sql("SELECT version_num FROM alembic_version")
    site.sql(f"""
        INSERT INTO compatible_schemas VALUES ('9001', '{own}'), ('9002', '9001');
        UPDATE alembic_version SET version_num = '9001';
        ALTER TABLE proposals ADD COLUMN added text;
        COMMENT ON FUNCTION commit_batch IS 'newer';
    """)
    assert agent.propose("refund", refund())["status"] == "executed"
    site.migrate()  # as a rollback of the release would
    assert site.sql("SELECT obj_description(to_regproc('commit_batch'))") == [("newer",)]
    assert agent.at(site.replica()).propose("refund", refund(ticket="T-2"))["status"] == "executed"

    for newer in ("9002", "9003"):
        site.sql("UPDATE alembic_version SET version_num = %s", [newer])
        refused = [agent.propose("refund", refund(ticket="T-3")), agent.read("/readyz")]
        assert [(reply.http, "schema" in reply["detail"]) for reply in refused] == [(503, True)] * 2
        for start in (site.replica, site.migrate):
            with pytest.raises(SetupError, match="newer Lockgate"):
                start()
    assert len(erp.writes()) == 2


def test_the_roles_are_made_without_a_superuser_and_again(deploy, tmp_path):
    script = Path(__file__).parents[2] / "deploy" / "roles.sql"
    with Cluster(tmp_path, durable=False) as cluster:
        restores.ask(cluster, "CREATE ROLE administrator LOGIN CREATEROLE CREATEDB")
        command = ["psql", "-f", script, make_conninfo(cluster.url(), user="administrator")]
        with pytest.raises(AssertionError, match="Set OWNER_PASSWORD and GATEWAY_PASSWORD"):
            restores.run(*command, env={"OWNER_PASSWORD": "owner"})
        for _ in range(2):
            restores.run(*command, env={"OWNER_PASSWORD": "it's the owner", "GATEWAY_PASSWORD": "gateway"})
        assert not restores.ask(cluster, "SELECT has_database_privilege('public', 'lockgate', 'CONNECT')")
        url = cluster.url("lockgate")
        roles = {"url": make_conninfo(url, user="lockgate"), "owner_url": make_conninfo(url, user="lockgate_owner")}
        site = deploy(database_url=url, database=roles)
        assert site.agent().propose("refund", refund())["status"] == "executed"
        assert httpx.get(f"{site.url}/readyz", trust_env=False).status_code == 200
        site.close()
