"""The mock ERP as a real process on loopback, and the handles that a test has on it.

    erp = Erp.start(tmp_path)                    # also a context manager; system `shop` is at f"{erp.url}/shop"
    erp.put("shop", "order", "A-2001", {...})    # any record, unchecked; also get, update, delete, records, put_many
    erp.fault("drop_reply", method="POST", path="/shop/orders/*/refunds")
    erp.writes("/shop/orders/A-2001/*")          # committed: position, at, method, path, body, idempotency_key, reply
    erp.requests("GET", "/shop/*")               # received: also query, headers, credential, faults, waiting, status

A fault hits the next matching request. `times=N` or `times=None` (until cleared), `skip=N`, and `probability=P, seed=S`
(until cleared) change that. Paths are globs over the whole path, without the query. The kinds:

    drop_request, drop_reply     close the connection, before or after committing
    status                       status=500, retry_after=, headers=, body=; commit=True takes the write all the same
    error_in_200, html, body     a 200 with {"error": ...}, a page, or body=JSON / text="..."; status= and commit= too
    commit_late                  seconds=: wait, then commit. Its key answers 409 meanwhile. With drop_reply, or with
                                 a replaced reply and commit=True, the caller gets that at once and the commit follows.
    slow                         seconds=: read or commit at once, then wait before answering
    ignore_key, forget_key       do not look the idempotency key up, or do not keep it; also `erp.forget_keys()`
    lag                          seconds=: reads do not see the writes of the last seconds (use times=None)
    ignore_filter, page          a search returns every row, or size= rows and a `next` cursor
    change_total                 field="amount" gains a cent, in a write's body or a read's reply

To order a race without sleeping: set a long `slow` or `commit_late`, start the request, `erp.wait_until_delayed()`,
do the other thing, then `erp.release()`. docs/mock-erp.md lists the domains' routes and records.
"""

import os
import random
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx

from lockgate.demo.watchdog import Watchdog

TIMEOUT = 60


def lasting_port():
    """A free port below those that the kernel hands out, so that nothing else is given it during a restart."""
    for port in random.SystemRandom().sample(range(20_000, 32_000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No free port between 20000 and 32000.")


class Erp:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = lasting_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.read_token, self.write_token, self.admin_token = (secrets.token_hex(16) for _ in range(3))

    @classmethod
    def start(cls, folder):
        erp = cls(folder)
        erp._launch()
        return erp

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Kill it, as a crash would. Its records, writes and keys stay; its faults and request log go."""
        if self._watchdog:
            self._watchdog.dismiss()
        self._watchdog = None
        self._process.kill()
        self._process.wait()
        self._http.close()

    def restart(self):
        """Start it again at the same URL, whether or not it was stopped."""
        self.stop()
        self._launch()

    def put(self, domain, kind, id, record):
        return self._admin("PUT", self._path(domain, kind, id), json=record)

    def put_many(self, domain, kind, records_by_id):
        self._admin("PUT", f"/records/{domain}/{kind}", json=records_by_id)

    def update(self, domain, kind, id, /, **changes):
        return self._admin("PATCH", self._path(domain, kind, id), json=changes)

    def get(self, domain, kind, id):
        """The record, or None."""
        reply = self._http.get("/admin" + self._path(domain, kind, id))
        return None if reply.status_code == 404 else reply.raise_for_status().json()

    def delete(self, domain, kind, id):
        self._admin("DELETE", self._path(domain, kind, id))

    def records(self, domain, kind, /, **equal):
        """All records of a kind with these field values, oldest first."""
        found = self._admin("GET", f"/records/{domain}/{kind}").values()
        return [record for record in found if equal.items() <= record.items()]

    def writes(self, path="*", after=0):
        items = []
        while after is not None:
            page = self._admin("GET", "/writes", params={"path": path, "after": after})
            items += page["items"]
            after = page["next"]
        return items

    def requests(self, method="*", path="*"):
        return self._admin("GET", "/requests", params={"method": method, "path": path})["items"]

    def fault(self, kind, **options):
        """Switch a fault on, and return its id."""
        return self._admin("POST", "/faults", json={"kind": kind, **options})["id"]

    def faults(self):
        """The faults that are set, each with its `hits`."""
        return self._admin("GET", "/faults")["items"]

    def clear_faults(self, id=None):
        """Switch one fault off; or all of them, which also ends running delays."""
        self._admin("DELETE", "/faults" if id is None else f"/faults/{id}")

    def wait_until_delayed(self, count=1):
        """Return once `slow` or `commit_late` is holding this many requests."""
        self._wait(lambda: sum(r["waiting"] for r in self.requests()) >= count, "a delay")

    def release(self):
        """End the running delays now."""
        self._admin("POST", "/release")

    def forget_keys(self):
        self._admin("DELETE", "/keys")

    def reset(self):
        """Back to the seed records, with no writes, requests, keys or faults."""
        self._admin("POST", "/reset")

    def _launch(self):
        tokens = {"READ": self.read_token, "WRITE": self.write_token, "ADMIN": self.admin_token}
        self._process = subprocess.Popen(
            [sys.executable, "-m", "mock_erp", "--port", str(self.port), "--data", str(self.folder)],
            env=os.environ | {f"MOCK_ERP_{name}_TOKEN": token for name, token in tokens.items()},
        )
        self._watchdog = Watchdog(self._process)
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.admin_token}"},
            timeout=TIMEOUT,
            trust_env=False,
            verify=False,  # loopback is never TLS, and loading the authorities is slow
        )
        try:
            self._wait(self._is_up, "the mock ERP to start")
        except BaseException:
            self.stop()
            raise

    def _is_up(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"The mock ERP exited with status {self._process.returncode}.")
        try:
            return self._http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def _admin(self, method, path, **options):
        reply = self._http.request(method, "/admin" + path, **options)
        if not reply.is_success:
            raise RuntimeError(f"{method} /admin{path} answered {reply.status_code}: {reply.text}")
        return reply.json() if reply.content else None

    @staticmethod
    def _path(domain, kind, id):
        return f"/records/{domain}/{kind}/{quote(id, safe='')}"

    @staticmethod
    def _wait(condition, what):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"Waited {TIMEOUT} s for {what}.")
            time.sleep(0.02)
