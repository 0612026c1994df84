"""Runs the statements of group commit on one connection, through libpq's own calls.

A cursor takes three times the CPU for each statement, and a proposal that is alone makes three.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import psycopg
from psycopg import errors, pq
from psycopg.pq.abc import PGresult

from lockgate.store.db.database import Session


class BatchSession:
    """Runs one statement at a time. After any error it must be closed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._line = session.pgconn
        self._socket: int | None = self._line.socket  # while the loop watches it
        self._loop = asyncio.get_running_loop()
        self._answer: asyncio.Future[bytes] | None = None
        self._value: bytes | None = None
        self._loop.add_reader(self._socket, self._read)

    async def value_of(self, statement: bytes, parameters: Sequence[bytes | None], seconds: float) -> bytes:
        """Returns the statement's one value, as text. Raises `psycopg.Error`, also if it takes longer than this."""
        if self._socket is None:
            raise psycopg.OperationalError("the connection was lost")
        self._line.send_query_params(statement, parameters)
        if self._line.flush():
            self._loop.add_writer(self._socket, self._write, self._socket)
        self._answer = self._loop.create_future()
        # A server that has frozen would not answer a request to cancel either.
        watchdog = self._loop.call_later(seconds, self._time_out)
        try:
            return await self._answer
        finally:
            watchdog.cancel()

    async def close(self) -> None:
        self._stop_watching()
        await self._session.close()

    def _write(self, socket: int) -> None:
        try:
            if not self._line.flush():
                self._loop.remove_writer(socket)
        except psycopg.Error as error:
            self._fail(error)

    def _read(self) -> None:
        try:
            self._line.consume_input()
            while not self._line.is_busy():
                if (result := self._line.get_result()) is None:
                    self._finish()
                    return
                # A commit that fails does so after the statement's row, so any result may be the error.
                if result.status != pq.ExecStatus.TUPLES_OK:
                    raise self._error_in(result)
                self._value = result.get_value(0, 0)
        except psycopg.Error as error:
            self._fail(error)

    def _finish(self) -> None:
        """Answers once the server is ready for the next statement, which is after it has committed."""
        value = self._value
        self._value = None
        if value is not None and self._answer and not self._answer.done():
            self._answer.set_result(value)

    def _error_in(self, result: PGresult) -> psycopg.Error:
        if self._line.status != pq.ConnStatus.OK:
            return psycopg.OperationalError("the connection was lost")
        return errors.error_from_result(result)

    def _time_out(self) -> None:
        self._fail(psycopg.OperationalError("the database did not answer in time"))

    def _fail(self, error: psycopg.Error) -> None:
        self._stop_watching()
        if self._answer and not self._answer.done():
            self._answer.set_exception(error)

    def _stop_watching(self) -> None:
        if self._socket is not None:
            for remove in (self._loop.remove_writer, self._loop.remove_reader):
                with suppress(OSError):  # libpq closes the socket of a connection that it has lost
                    remove(self._socket)
            self._socket = None
