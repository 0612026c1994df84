"""Group commit's own connection, over TLS."""

import os
import socket

import psycopg
import pytest

from lockgate.demo import postgres
from lockgate.store.db.batch_session import BatchSession
from tests.support.restores import ask, give_to_owner_of
from tests.support.site import TIMEOUT
from tests.systems.identities import Authority

BUFFER_BYTES = 128 * 1024


@pytest.fixture
def tls_options(tmp_path, monkeypatch):
    """Yields the options of a connection to a Postgres on loopback, which admits only this test's certificate."""
    with postgres.Cluster(tmp_path, durable=False) as cluster:
        if not ask(cluster, "SHOW ssl_library"):
            pytest.skip("This Postgres was built without TLS.")
        data = tmp_path / "data"
        authority = Authority(data, "authority")
        _, server_key = authority.issue("server")
        certificate, key = authority.issue(postgres.SUPERUSER)
        key = key.rename(tmp_path / key.name)
        for secret in (server_key, key):
            secret.chmod(0o600)
        (data / "pg_hba.conf").write_text("local all all trust\nhostssl all all 127.0.0.1/32 cert\n")
        give_to_owner_of(data, data)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        # Postgres speaks no TLS on a Unix socket, which is all that a `Cluster` listens on.
        monkeypatch.setattr(postgres, "PORT", port)
        cluster._settings |= {"listen_addresses": "127.0.0.1", "port": port, "ssl": "on"}
        cluster._settings |= {"ssl_cert_file": "server.pem", "ssl_ca_file": authority.file.name}
        cluster.restart()
        login = {"user": postgres.SUPERUSER, "sslcert": str(certificate), "sslkey": str(key)}
        yield {"host": "127.0.0.1", "port": port, "sslmode": "verify-full", "sslrootcert": str(authority.file), **login}


async def test_a_statement_and_a_reply_that_outgrow_the_sockets_buffers_cross_tls_whole(tls_options):
    connection = await psycopg.AsyncConnection.connect(autocommit=True, **tls_options)
    assert connection.pgconn.ssl_in_use
    with socket.socket(fileno=os.dup(connection.fileno())) as same_socket:
        for buffer in (socket.SO_SNDBUF, socket.SO_RCVBUF):
            same_socket.setsockopt(socket.SOL_SOCKET, buffer, BUFFER_BYTES)
    large = b",".join(b"%d" % number for number in range(1_000_000))  # 6.9 MB
    session = BatchSession(connection)
    try:
        for text in (large, b"and the next statement"):
            is_whole = await session.value_of(b"SELECT reverse($1::text)", [text], TIMEOUT) == text[::-1]
            assert is_whole  # pytest would take minutes to show how two such texts differ
    finally:
        await session.close()
