"""Runs jobs on documents in a child process, so that no file can stall or crash the one that serves."""

from __future__ import annotations

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from typing import Literal, cast

import structlog

from lockgate.documents import limits
from lockgate.documents.framing import DONE, HEADER, OUT_OF_MEMORY, frame

log = structlog.get_logger()

_IDLE_SECONDS = 120
_START_SECONDS = 60
_SLOWEST = 20  # times its limit of processor time, that a job may take by the clock
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
_INHERITED = ("PYTHON", "LD_", "DYLD_", "PATH", "HOME", "TMPDIR", "LANG", "LC_")  # and so no setting or secret


class JobFailed(Exception):
    """The document is the cause, and would be again. Its text completes "The document is unreadable: "."""


class JobNotDone(Exception):
    """The cause lies elsewhere, and should pass."""


class ChildProcess:
    """Runs document jobs one at a time in a child process.

    The process starts with the first job, and ends after a failed one or when it is idle.
    """

    def __init__(self, niceness: int = 0, most_waiting: int = 64) -> None:
        self._niceness, self._most_waiting = niceness, most_waiting
        self._lock = asyncio.Lock()
        self._waiting = 0
        self._process: Process | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._closed = False

    async def run(self, job: Literal["read", "draw", "check", "show"], *arguments: object, seconds: float) -> bytes:
        """Runs the function of `jobs` that `job` names, with at most `seconds` of processor time."""
        if self._waiting >= self._most_waiting:
            raise JobNotDone
        self._waiting += 1
        try:
            async with self._lock:
                return await self._run(frame(pickle.dumps((job, arguments, seconds))), seconds)
        finally:
            self._waiting -= 1

    async def close(self) -> None:
        self._closed = True
        process = self._process
        self._end()
        if process:
            await process.wait()

    async def _run(self, request: bytes, seconds: float) -> bytes:
        if self._idle:
            self._idle.cancel()
        try:
            async with asyncio.timeout(_START_SECONDS + seconds * _SLOWEST):
                answer = await self._exchange(await self._started(), request, seconds)
        except BaseException as error:
            self._end()  # its answer would be taken for that of the next job
            if isinstance(error, TimeoutError | OSError):
                raise JobNotDone from None
            raise
        self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._end)
        return answer

    async def _started(self) -> Process:
        if self._closed:
            raise JobNotDone
        if self._process is None or self._process.returncode is not None:
            command = (sys.executable, "-P", "-m", "lockgate.documents", str(self._niceness))
            environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
            self._process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment | _ONE_THREAD
            )
        return self._process

    async def _exchange(self, process: Process, request: bytes, seconds: float) -> bytes:
        writer, reader = cast(asyncio.StreamWriter, process.stdin), cast(asyncio.StreamReader, process.stdout)
        try:
            writer.write(request)
            await writer.drain()
            answer = await reader.readexactly(int.from_bytes(await reader.readexactly(HEADER)))
        except (asyncio.IncompleteReadError, ConnectionError):
            raise _cause_of_exit(await process.wait(), seconds) from None
        if answer.startswith(DONE):
            return answer[1:]
        if answer.startswith(OUT_OF_MEMORY):
            raise JobFailed(f"it needs more than {limits.MEMORY >> 30} GiB of memory")
        log.error("document_job_crashed", where=answer[1:].decode(errors="replace"))
        raise JobFailed("the program that reads it failed")

    def _end(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._process = None


def _cause_of_exit(code: int, seconds: float) -> Exception:
    if code == -signal.SIGPROF:
        return JobFailed(f"it needs more than {seconds:g} s of processor time")
    log.warning("document_process_ended", exit=code)
    if code >= 0 or code in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP):
        return JobNotDone()
    return JobFailed("it crashed the program that reads it, or needs too much memory")
