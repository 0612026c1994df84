"""Answers what a decision asks about its cited documents. Each is read once, when it is first needed."""

from __future__ import annotations

import asyncio
import pickle
import time
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache

import orjson

from lockgate.core.case import Answer, Case, Found, Unavailable
from lockgate.core.documents.contents import Contents
from lockgate.core.documents.model import XmlMapping
from lockgate.core.documents.shown import Display
from lockgate.core.errors import NotFound, ServiceUnavailable
from lockgate.core.language.types import Record, Value
from lockgate.core.pack.model import Document
from lockgate.documents import limits
from lockgate.documents.codec import EncodedCited, decode, encode
from lockgate.documents.process import ChildProcess, JobFailed, JobNotDone
from lockgate.runtime.background import log_crash
from lockgate.runtime.open_request import apart_from_request
from lockgate.store import document_contents
from lockgate.store.controls import ControlsCache
from lockgate.store.db.database import Database
from lockgate.store.document_contents import LEASE, Leased, Stored
from lockgate.store.evidence import UPLOADER

STILL_READING = "a cited document is still being read"
PAGE_PIXELS = 1600
_POLL = 0.25  # seconds, while another replica reads
_RETRY_AFTER = timedelta(seconds=2)  # a reading that could not be done just then
_MOST_AT_ONCE = 32  # files that are held in memory while they wait for a child
_MOST_REMEMBERED = 100
_ERASED = encode(Contents(problem="it has been erased"))


@lru_cache(maxsize=64)
def _pickled_spec(source: Document) -> bytes:
    return pickle.dumps(source.spec)


class Documents:
    """Reads cited documents, and checks them for a decision, in child processes.

    Reading, OCR and checking each have a child of their own, so that a slow file delays only work of its kind.
    """

    def __init__(self, db: Database, controls: ControlsCache, wait: timedelta) -> None:
        self._db = db
        self._controls = controls
        self._wait = wait.total_seconds()
        self._reader = ChildProcess()
        self._checker = ChildProcess()
        self._ocr = ChildProcess(niceness=5, most_waiting=_MOST_AT_ONCE // 2)  # so that scans leave room for the rest
        self._reading: dict[str, asyncio.Task[None]] = {}
        self._too_costly: dict[tuple[bytes, tuple[str, ...]], str] = {}

    async def answer(self, source: Document, args: tuple[Value, ...], case: Case) -> Answer:
        evidence = [item for item in case.evidence if source.takes(item.kind)]
        stored = await self._read_all([item.id for item in evidence])
        if stored is None:
            return Unavailable(STILL_READING)
        cited = []
        for item in evidence:
            found = stored.get(item.id, Stored("", True, None, None))
            intake = found.uploader != case.caller.name and self._is_an_intake_service(found.uploader)
            digest = (found.digest or b"").hex()
            cited.append(EncodedCited(item.id, item.kind, digest, intake, found.contents or _ERASED))
        values = dict(zip(source.args, args, strict=True))
        try:
            return Found(orjson.loads(await self._check(_pickled_spec(source), cited, values)))
        except (JobFailed, JobNotDone):
            return Unavailable("this replica cannot check documents just now")

    async def _check(self, spec: bytes, cited: list[EncodedCited], values: Record) -> bytes:
        """Checks the cited documents against `spec` in a child process, and returns the result as JSON.

        Documents that were too costly to check count as unreadable, and are not tried again for a while.
        """
        question = (spec, tuple(document.digest for document in cited))
        if question not in self._too_costly:
            try:
                return await self._checker.run("check", spec, cited, values, seconds=limits.CHECKING)
            except JobFailed as error:
                if len(self._too_costly) >= _MOST_REMEMBERED:
                    self._too_costly.clear()
                self._too_costly[question] = str(error)
        problem = encode(Contents(problem=self._too_costly[question]))
        unreadable = [document._replace(contents=problem) for document in cited]
        return await self._checker.run("check", spec, unreadable, values, seconds=limits.CHECKING)

    async def contents(self, id: str, wait: timedelta | None = None) -> Contents | None:
        """Returns a document's pages and XML; None while it is still being read. The caller checks who may see it."""
        stored = await self._read_all([id], wait)
        if stored is None:
            return None
        return await asyncio.to_thread(decode, stored[id].contents or _ERASED if id in stored else _ERASED)

    async def page_image(self, id: str, number: int, pixels: int = PAGE_PIXELS) -> bytes:
        """Returns a PNG of the upright page, which a `Box` fits.

        Pages count from 0. The caller checks who may see it.
        """
        contents = await self.contents(id)
        if contents is None:
            raise ServiceUnavailable("This document is still being read. Try again shortly.")
        file = await document_contents.load_file(self._db, id) if 0 <= number < len(contents.pages) else None
        if file is None:
            raise NotFound("This document has no such page.")
        page = contents.pages[number]
        try:
            return await self._reader.run("draw", file.content, number, page, pixels, seconds=limits.RENDERING)
        except JobFailed as error:
            raise NotFound(f"This page cannot be shown: {error}.") from None
        except JobNotDone:
            raise ServiceUnavailable("This replica is busy with other documents. Try again shortly.") from None

    async def xml_display(self, mappings: Sequence[XmlMapping], texts: Sequence[str]) -> Display:
        """Returns what a reviewer sees of a document's XML; empty if no mapping fits, or that cannot be told now."""
        try:
            shown: Display = orjson.loads(await self._checker.run("show", mappings, texts, seconds=limits.RENDERING))
        except (JobFailed, JobNotDone):
            return {}
        return shown

    async def close(self) -> None:
        """Stops the child processes. A document whose reading is cut off is read by the replica that needs it next."""
        for child in (self._reader, self._ocr, self._checker):
            await child.close()
        await asyncio.gather(*self._reading.values(), return_exceptions=True)

    def _is_an_intake_service(self, name: str) -> bool:
        return any(p.name == name and p.has(UPLOADER) for p in self._controls.current.principals)

    async def _read_all(self, ids: Sequence[str], wait: timedelta | None = None) -> dict[str, Stored] | None:
        """Returns the documents' stored contents, and first reads those that have not been read.

        Returns None if one has not been read by the end of the wait. Its reading goes on.
        """
        deadline = time.monotonic() + (self._wait if wait is None else wait.total_seconds())
        while True:
            stored = await document_contents.load(self._db, ids)
            unread = [id for id, found in stored.items() if found.contents is None and not found.erased]
            if not unread:
                return stored
            tasks = [task for id in unread if (task := self._start(id))]
            if (left := deadline - time.monotonic()) <= 0 or not tasks:
                return None
            await asyncio.wait(tasks, timeout=left)

    def _start(self, id: str) -> asyncio.Task[None] | None:
        if id not in self._reading and len(self._reading) < _MOST_AT_ONCE:
            self._reading[id] = asyncio.create_task(self._read_under_lease(id), context=apart_from_request())
            self._reading[id].add_done_callback(lambda _: self._reading.pop(id))
        return self._reading.get(id)

    async def _read_under_lease(self, id: str) -> None:
        """Reads a document and stores its contents, unless another replica holds the lease on it.

        If the document stays unread, this pauses, since its caller starts it again at once.
        """
        try:
            leased = await document_contents.take_lease(self._db, id)
            if leased and await self._read_and_save(id, leased):
                return
        except ServiceUnavailable:
            pass  # the lease ends by itself
        except Exception as error:
            log_crash("document_reading_crashed", error, evidence=id)
        await asyncio.sleep(_POLL)

    async def _read_and_save(self, id: str, leased: Leased) -> bool:
        reading = asyncio.create_task(self._read(leased))
        try:
            while not (await asyncio.wait([reading], timeout=LEASE.total_seconds() / 3))[0]:
                await document_contents.extend_lease(self._db, id)
            await document_contents.save(self._db, id, reading.result())
        except JobNotDone:
            await document_contents.extend_lease(self._db, id, _RETRY_AFTER)
            return False
        finally:
            reading.cancel()
        return True

    async def _read(self, leased: Leased) -> bytes:
        # One that was unreadable is tried again, since OCR may have been installed meanwhile.
        if leased.known and (await asyncio.to_thread(decode, leased.known)).problem is None:
            return leased.known
        file = leased.file
        try:
            contents = await self._reader.run("read", file.content, file.media_type, False, seconds=limits.READING)
            return contents or await self._ocr.run("read", file.content, file.media_type, True, seconds=limits.OCR)
        except JobFailed as error:
            return encode(Contents(problem=str(error)))
