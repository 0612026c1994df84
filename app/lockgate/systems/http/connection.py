"""Carries one request at a time over one HTTP/1.1 connection. llhttp, through httptools, parses the replies."""

from __future__ import annotations

import asyncio
import gzip
import io
import select
import socket
import struct
import zlib
from contextlib import suppress
from time import monotonic
from typing import cast

import httptools
import httpx

from lockgate.systems.http.messages import EventWatcher, Header, Received
from lockgate.systems.http.tls import reason, refuses_certificate

_MAX_HEAD_SIZE = 128 * 1024
_FRAMING_HEADERS = frozenset({b"content-length", b"transfer-encoding"})
_CONTENT_HEADERS = frozenset({b"content-type", b"content-encoding"})
_GZIP_CODINGS = frozenset({b"gzip", b"x-gzip"})
_OTHER_CODINGS = frozenset({b"br", b"compress", b"x-compress", b"deflate", b"zstd"})
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_READ_GRACE = 0.05  # seconds


class Connection(asyncio.Protocol):
    """Writes a request, and collects its reply from the parser's callbacks."""

    def __init__(self, max_reply_size: int) -> None:
        self._limit = max_reply_size
        self._parser = httptools.HttpResponseParser(self)
        self._waiter: asyncio.Future[Received] | None = None
        self.watch: EventWatcher | None = None  # for the reply to the next request
        self._is_event_stream: bool = False
        self._has_last_event: bool = False
        self._is_answered = False  # whether the system has ever sent a byte on it
        self._begin_reply()
        self.reusable = True
        self.idle_since = 0.0
        self._finish_by = 0.0
        # It is left running between requests, since setting one for each costs more than letting it fire in vain.
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0

    def is_idle(self) -> bool:
        """Whether it can take a request. It asks the kernel, since the loop may not have seen a hang-up yet."""
        return self.reusable and not self._transport.is_closing() and not self._incoming.poll(0)

    def exchange(self, request: bytes, finish_by: float) -> asyncio.Future[Received]:
        """Sends the request, and returns its future reply. After an `httpx.RequestError`, it may still have arrived.

        A caller that stops waiting must `abort`.
        """
        waiter: asyncio.Future[Received] = self._loop.create_future()
        self._waiter = waiter
        self._head_size = 0
        self._finish_by = finish_by
        if self._timer is None or finish_by < self._timer_due:
            self._set_timer(finish_by)
        self._transport.write(request)
        return waiter

    def abort(self) -> None:
        """Resets the connection. After an orderly close, the kernel would go on delivering the request."""
        if not self._transport.is_closing():
            with suppress(OSError):
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self.close()

    def close(self) -> None:
        self.reusable = False
        self._transport.abort()

    # What asyncio calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._loop = asyncio.get_running_loop()
        self._transport = cast(asyncio.Transport, transport)
        self._socket = transport.get_extra_info("socket")
        self._incoming = select.poll()
        self._incoming.register(self._socket.fileno(), select.POLLIN)

    def data_received(self, data: bytes) -> None:
        self._is_answered = True
        size_before = self._size
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(httpx.RemoteProtocolError("the system's reply is not HTTP"))
        if self._waiter is None:
            return
        if self._size > self._limit:
            self._fail(self._too_large())
        elif self._has_last_event:
            # The system may keep the stream open for ever.
            self.reusable = False
            self._finish()
        elif self._size == size_before:
            self._head_size += len(data)
            if self._head_size > _MAX_HEAD_SIZE:
                self._fail(httpx.RemoteProtocolError("the reply's headers are too large"))

    def connection_lost(self, exc: Exception | None) -> None:
        self.reusable = False
        if self._timer:
            self._timer.cancel()
        if not self._is_answered and isinstance(exc, OSError) and refuses_certificate(exc):
            self._fail(httpx.ConnectError(f"the system refused the client certificate ({reason(exc)})"))
        elif not self._status:
            self._fail(httpx.ReadError("the connection closed before the system answered"))
        elif self._framed or exc is not None or (self._announces_content and not any(map(bytes.strip, self._chunks))):
            # With no length given, only the head can tell an empty body from one that never came.
            self._fail(httpx.RemoteProtocolError("the system's reply was cut short"))
        else:
            self._finish()

    # What the parser calls.

    def on_message_begin(self) -> None:
        if self._waiter is None:
            # Nobody asked for this reply. It must not be taken for the next request's.
            self.close()

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        if name in _FRAMING_HEADERS:
            self._framed = True
        elif name in _CONTENT_HEADERS:
            self._announces_content = True
            self._is_event_stream |= value.strip().lower().startswith(b"text/event-stream")
            if name == b"content-encoding":
                self._codings += [coding.strip() for coding in value.lower().split(b",")]
        else:
            self._headers.append((name, value))

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()

    def on_body(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._chunks.append(chunk)
        if self.watch and self._is_event_stream and not self._has_last_event:
            self._has_last_event = self.watch(chunk)

    def on_message_complete(self) -> None:
        if self._status >= 200:
            # A system may refuse a request before all of it has left.
            if not self._parser.should_keep_alive() or self._transport.get_write_buffer_size():
                self.reusable = False
            self._finish()
        self._begin_reply()

    def _begin_reply(self) -> None:
        self._status = self._size = 0
        self._framed = self._announces_content = False
        self._is_event_stream = self._has_last_event = False
        self._codings: list[bytes] = []
        self._headers: list[Header] = []
        self._chunks: list[bytes] = []

    def _finish(self) -> None:
        body = b"".join(self._chunks)
        try:
            if self._codings or self._size > self._limit:
                body = self._decoded(body)
        except httpx.RequestError as error:
            self._fail(error)
            return
        waiter = self._waiter
        self._waiter = None
        if waiter is not None and not waiter.done():
            waiter.set_result(Received(self._status, self._headers, body))

    def _decoded(self, body: bytes) -> bytes:
        if body and not _OTHER_CODINGS.isdisjoint(self._codings):
            raise httpx.DecodingError("the reply is compressed, but not with gzip")
        if body and not _GZIP_CODINGS.isdisjoint(self._codings):
            try:
                # Unlike zlib alone, this reads every member and insists on each one's checksum.
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self._limit + 1)
            except EOFError:
                raise httpx.RemoteProtocolError("the system's reply was cut short") from None
            except (gzip.BadGzipFile, zlib.error):
                raise httpx.DecodingError("the reply says that it is gzip, but is not") from None
        if max(len(body), self._size) > self._limit:
            raise self._too_large()
        return body

    def _too_large(self) -> httpx.RequestError:
        return httpx.DecodingError(f"the reply is larger than max_reply_size ({self._limit} bytes)")

    def _set_timer(self, due: float, *, is_grace: bool = False) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(due - monotonic(), self._on_timer, is_grace)
        self._timer_due = due

    def _on_timer(self, is_grace: bool) -> None:
        """Times the request out, unless the timer was set for an earlier one, or data is waiting.

        A process that was paused sees its timer before the reply that came meanwhile, which may be a success.
        """
        self._timer = None
        if self._waiter is None:
            return
        if self._finish_by > self._timer_due:
            self._set_timer(self._finish_by)
        elif not is_grace and not self._transport.is_closing() and self._incoming.poll(0):
            self._set_timer(monotonic() + _READ_GRACE, is_grace=True)
        else:
            self._fail(httpx.ReadTimeout("the system did not answer in time"))

    def _fail(self, error: httpx.RequestError) -> None:
        self.abort()
        waiter = self._waiter
        self._waiter = None
        if waiter is not None and not waiter.done():
            waiter.set_exception(error)
