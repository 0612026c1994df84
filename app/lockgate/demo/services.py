"""Runs the gateway and the mock ERP as processes of their own, with the commands that a deployment uses."""

import errno
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import httpx

from lockgate.demo.errors import DemoError
from lockgate.demo.watchdog import Watchdog

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 20


def free_port(wanted: int = 0) -> int:
    """Returns `wanted` if it can be listened on, or any free port for 0."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise DemoError(f"Port {wanted} {cause}. Choose another with --port, or any free one with --port 0.") from None


class Service:
    """Runs `python -m`, or another program, with these arguments, from entering to leaving.

    Its output goes to `log`.
    """

    def __init__(
        self,
        name: str,
        arguments: Sequence[object],
        log: Path,
        variables: Mapping[str, str],
        *,
        program: Sequence[str] = (sys.executable, "-P", "-m"),
    ) -> None:
        self._name = name
        self._log = log
        # A setting left in the shell must not point the demo at a real database.
        inherited = {key: value for key, value in os.environ.items() if not key.upper().startswith(("LOCKGATE_", "PG"))}
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [*program, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**inherited, "LOCKGATE_SECRETS_DIR": str(log.parent / "secrets"), **variables},
                start_new_session=True,  # Ctrl-C is for the demo, which stops its parts in order.
            )
        self.pid = self._process.pid
        self._watchdog = Watchdog(self._process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        try:
            self._process.terminate()
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self._process.kill()
            self._process.wait()
            self._watchdog.dismiss()

    def wait_until_done(self) -> None:
        if self._process.wait() != 0:
            raise self._failure("failed")

    def wait_until_ready(self, client: httpx.Client, path: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(client, path):
            self.check_running()
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready within {START_SECONDS} s")
            time.sleep(0.05)

    def check_running(self) -> None:
        if self._process.poll() is not None:
            raise self._failure(f"stopped with status {self._process.returncode}")

    def _failure(self, what: str) -> DemoError:
        tail = "\n".join(self._log.read_text(errors="replace").splitlines()[-15:])
        return DemoError(f"{self._name} {what}. The end of its log:\n{tail}")


def _answers(client: httpx.Client, path: str) -> bool:
    try:
        return client.get(path).is_success
    except httpx.TransportError:
        return False
