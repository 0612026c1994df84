"""Connections to Postgres. Every failure to reach it, or to write to it, becomes `ServiceUnavailable` here.

Nothing is kept in a session: no setting, prepared statement or lock. So a pooler may give each transaction to another
server connection, and a database's or a role's own defaults change nothing.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeAlias

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import event, exc, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from lockgate.core.errors import ServiceUnavailable
from lockgate.runtime.open_request import current_request
from lockgate.store.db.clock import Clock
from lockgate.store.db.locks import AdvisoryLock

Connection: TypeAlias = AsyncConnection
Session: TypeAlias = psycopg.AsyncConnection[Any]

UNREACHABLE = "The database cannot be reached. Try again shortly."
READ_ONLY = "The database is read-only. Try again shortly."
DISK_FULL = "The database's disk is full. Try again once it has room."
OUTAGES = (psycopg.OperationalError, psycopg.InterfaceError, errors.ReadOnlySqlTransaction)
POOL_WAIT = 5.0
RESERVED_CONNECTIONS = 2  # for halts and for loading the controls, so that no search keeps them waiting
_CONNECT = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 10, "application_name": "lockgate"}
# A stalled replica must not keep its locks, and no commit may be reported before it is on disk.
# A query gets no parallel workers, or one search could take every core from the commits.
_SETTINGS = """
    SELECT current_setting('transaction_read_only') = 'on',
           set_config('idle_in_transaction_session_timeout', '10s', true),
           set_config('lock_timeout', '15s', true),
           set_config('max_parallel_workers_per_gather', '0', true),
           set_config('TimeZone', 'UTC', true),
           set_config('DateStyle', 'ISO, YMD', true),
           set_config('IntervalStyle', 'postgres', true),
           set_config('bytea_output', 'hex', true),
           set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)
"""
_OPEN = text(_SETTINGS)
_OPEN_CHECKED = text(f"{_SETTINGS}, expect_origin(:stamp)")


_wants_reserved: ContextVar[bool] = ContextVar("wants_reserved", default=False)


@contextmanager
def on_reserved_connection() -> Iterator[None]:
    """Makes the transactions in it use the reserved connections, as those of a halt's request do."""
    token = _wants_reserved.set(True)
    try:
        yield
    finally:
        _wants_reserved.reset(token)


def connection_options(url: str) -> dict[str, Any]:
    return {**_CONNECT, "client_encoding": "utf8", **conninfo_to_dict(url), "prepare_threshold": None}


def unavailable(outage: BaseException | None) -> ServiceUnavailable:
    """Returns what a caller is told of one of `OUTAGES`, or of a session that was refused."""
    if isinstance(outage, ServiceUnavailable):
        return ServiceUnavailable(str(outage))
    causes: dict[type, str] = {errors.ReadOnlySqlTransaction: READ_ONLY, errors.DiskFull: DISK_FULL}
    return ServiceUnavailable(causes.get(type(outage), UNREACHABLE))


class Database:
    """Opens and pools the connections to one Postgres database."""

    def __init__(self, url: str, pool_size: int = 8) -> None:
        self.clock = Clock()
        # It gets each new session before anything else does. It raises if that may not be used, or returns its stamp.
        self.check_session: Callable[[Session], Awaitable[str]] | None = None
        # That of the last session to be checked. A transaction that meets another is refused, and reconnects.
        self.stamp: str | None = None
        self._url = url
        self._options = connection_options(url)
        self.pool_size = pool_size
        self._engine = self._pool(pool_size)
        self._reserved = self._pool(RESERVED_CONNECTIONS)
        self._for_a_lock = self._pool(1)

    def change_login(self, url: str) -> bool:
        """Opens new connections with this URL, provided that only its user or password is different."""
        options = connection_options(url)
        login = {"user": None, "password": None}
        if options | login != self._options | login:
            return False
        self._url = url
        self._options = options
        return True

    def _pool(self, size: int) -> AsyncEngine:
        engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=self._pooled,
            isolation_level="READ COMMITTED",
            pool_size=size,
            max_overflow=0,
            pool_timeout=POOL_WAIT,
            hide_parameters=True,
        )
        event.listen(engine.sync_engine, "handle_error", _replace_pool_if_server_changed)
        return engine

    def unchecked(self) -> Database:
        """Returns one more connection to the same database, without `check_session`. The caller closes it."""
        return Database(self._url, pool_size=1)

    async def connect(self) -> Session:
        """Opens a connection in autocommit, outside the pool. The caller closes it."""
        connection = await psycopg.AsyncConnection.connect(autocommit=True, **self._options)
        try:
            if self.check_session:
                self.stamp = await self.check_session(connection)
        except BaseException:
            await connection.close()
            raise
        return connection

    async def _pooled(self) -> Session:
        connection = await self.connect()
        await connection.set_autocommit(False)
        return connection

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        """Yields a pooled connection. Within a request, it first waits for its principal's turn."""
        request = current_request.get()
        reserved = _wants_reserved.get() or (request is not None and request.reserved)
        turn = request.database_turn() if request and not reserved else nullcontext()
        with _outages_explained():
            async with turn, self._transaction(self._reserved if reserved else self._engine) as connection:
                yield connection

    @asynccontextmanager
    async def holding_if_free(self, lock: AdvisoryLock) -> AsyncIterator[bool]:
        """Holds a lock across other transactions, for 10 s at most. Yields whether it was free."""
        with _outages_explained():
            async with self._transaction(self._for_a_lock) as connection:
                yield await connection.scalar(lock.if_free())

    @asynccontextmanager
    async def _transaction(self, engine: AsyncEngine) -> AsyncIterator[Connection]:
        async with engine.connect() as connection:
            try:
                read_only = await self._open(connection)
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                await connection.rollback()  # after which it connects anew
                read_only = await self._open(connection)
            try:
                yield connection
                await connection.commit()
            finally:
                if read_only:  # such a session can stay read-only after its database has ceased to be
                    await connection.invalidate()

    async def _open(self, connection: Connection) -> bool:
        """Begins a transaction with the gateway's own settings. Returns whether it is read-only."""
        await connection.begin()  # a connection that is made anew sets the stamp here
        return bool(await connection.scalar(_OPEN_CHECKED if self.stamp else _OPEN, {"stamp": self.stamp}))

    async def close(self) -> None:
        for engine in (self._engine, self._reserved, self._for_a_lock):
            await engine.dispose()


@contextmanager
def _outages_explained() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise ServiceUnavailable("The gateway has no free database connection. Try again shortly.") from error
    except OUTAGES as error:
        raise unavailable(error) from error
    except exc.DBAPIError as error:
        if error.connection_invalidated or isinstance(error.orig, OUTAGES):
            raise unavailable(error.orig) from error
        raise


def _replace_pool_if_server_changed(context: ExceptionContext) -> None:
    if isinstance(context.original_exception, errors.ConnectionException | errors.ReadOnlySqlTransaction):
        context.is_disconnect = True
