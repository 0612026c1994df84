import gc
import itertools
from contextlib import nullcontext

import pytest
import structlog

from lockgate.demo.postgres import Cluster
from lockgate.store.db import schema
from tests.support.erp import Erp
from tests.support.leases import leases_skipped
from tests.support.pgbouncer import PgBouncer
from tests.support.provider import Provider
from tests.support.shipped_packs import compile_and_test_once
from tests.support.site import Site

_numbers = itertools.count()
_crashes = []


def pytest_addoption(parser):
    parser.addoption("--pgbouncer", action="store_true", help="the gateway reaches Postgres through PgBouncer")


def pytest_configure():
    # As in `lockgate serve`. At Python's default, the garbage collector takes a fifth of the tests' processor time.
    gc.set_threshold(20_000)


def pytest_collection_finish():
    # A full collection would walk every imported module, and stop the replicas in threads for longer than a time-out.
    gc.freeze()


def _note_crashes(logger, level, event):
    if level == "error":
        _crashes.append(event)
    raise structlog.DropEvent


@pytest.fixture(scope="session", autouse=True)
def shipped_packs():
    with pytest.MonkeyPatch.context() as patch:
        compile_and_test_once(patch)
        yield


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("postgres"), durable=False) as cluster:
        url = cluster.create_database("migrated")
        schema.upgrade(url, url)
        yield cluster


@pytest.fixture(scope="session")
def pooler(cluster, request):
    with PgBouncer(cluster) if request.config.getoption("--pgbouncer") else nullcontext() as pooler:
        yield pooler


@pytest.fixture(scope="session")
def shared_erp(tmp_path_factory):
    with Erp.start(tmp_path_factory.mktemp("erp")) as erp:
        yield erp


@pytest.fixture
def erp(shared_erp):
    shared_erp.reset()
    return shared_erp


@pytest.fixture
def no_leases():
    with leases_skipped():
        yield


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


def _deployer(cluster, pooler, shared_erp, tmp_path_factory):
    structlog.configure(processors=[_note_crashes])
    sites = []

    def deploy(*packs, erp=shared_erp, database_url=None, **options):
        name = f"site_{next(_numbers)}"
        url = database_url or cluster.create_database(name, template="migrated")
        if pooler and not database_url:
            options.setdefault("database", {"url": pooler.url(url)})
        sites.append((name, Site(tmp_path_factory.mktemp("site"), url, erp, packs, **options)))
        return sites[-1][1]

    yield deploy
    if sites:
        shared_erp.clear_faults()
    for name, site in sites:
        site.close()
        cluster.drop_database(name)
    crashes, _crashes[:] = list(_crashes), []
    assert not crashes


@pytest.fixture
def deploy(cluster, pooler, erp, tmp_path_factory):
    """Makes a `Site` on a reset mock ERP. The test fails if a replica logs an error."""
    yield from _deployer(cluster, pooler, erp, tmp_path_factory)


@pytest.fixture(scope="module")
def deploy_once(cluster, pooler, shared_erp, tmp_path_factory):
    """Like `deploy`, for a site that a module's tests share."""
    shared_erp.reset()
    yield from _deployer(cluster, pooler, shared_erp, tmp_path_factory)
