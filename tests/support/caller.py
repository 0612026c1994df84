"""One principal's HTTP client, with short cuts for what tests do most."""

import time

import httpx


class Answer(dict):
    """A reply's JSON body, with its status code as `http`."""

    def __init__(self, reply):
        super().__init__(reply.json())
        self.http, self.headers, self.text = reply.status_code, reply.headers, reply.text

    @property
    def codes(self):
        return sorted(reason["code"] for reason in self["reasons"])


class Caller(httpx.Client):
    def __init__(self, site, key, url):
        # Loopback is never TLS, and loading the certificates takes longer than most tests.
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False, verify=False)
        self.site, self.key = site, key

    def at(self, replica):
        return self.site.caller(self.key, replica)

    def ask(self, method, path, body=None, **options):
        return Answer(self.request(method, path, json=body, **options))

    def read(self, path, /, **query):
        return self.ask("GET", path, params=query)

    def propose(self, action, params=None, /, *, headers=None, **more):
        """The parameters are given as a dict, with `evidence` or `context` beside it, or as keywords."""
        return self.ask("POST", "/v1/proposals", _body(action, params, more), headers=headers)

    def check(self, action, params=None, /, **more):
        return self.ask("POST", "/v1/checks", _body(action, params, more))

    def plan(self, *steps, **more):
        body = {"steps": [{"action": action, "params": params} for action, params in steps], **more}
        return self.ask("POST", "/v1/proposals", body)

    def upload(self, content, kind="document", media_type="application/octet-stream"):
        options = {"content": content, "params": {"kind": kind}, "headers": {"Content-Type": media_type}}
        return self.ask("POST", "/v1/evidence", **options)["id"]

    def fetch(self, proposal):
        return self.read(f"/v1/proposals/{proposal['id']}")

    def wait_for(self, proposal, *statuses):
        """Returns it once it has one of these statuses, or a final one."""
        deadline = time.monotonic() + 60
        while True:
            found = self.fetch(proposal)
            if found.get("status") in statuses or found.get("status") not in ("held", "executing", "unknown", 503):
                return found
            assert time.monotonic() < deadline, found
            time.sleep(0.05)

    def approve(self, proposal, comment=None):
        return self._vote("approve", proposal, comment)

    def decline(self, proposal, comment=None):
        return self._vote("decline", proposal, comment)

    def halt(self, reason="Stop.", **scope):
        return self.ask("POST", "/v1/halts", {"reason": reason, **scope})

    def lift(self, halt):
        return self.ask("DELETE", f"/v1/halts/{halt['id']}")

    def resolve(self, proposal, outcome, **more):
        body = {"outcome": outcome, "comment": "Looked in the system.", **more}
        return self.ask("POST", f"/v1/proposals/{proposal['id']}/resolve", body)

    def _vote(self, how, proposal, comment):
        body = {"digest": proposal["review"]["digest"], "comment": comment}
        return self.ask("POST", f"/v1/proposals/{proposal['id']}/{how}", body)


def _body(action, params, more):
    return {"action": action, "params": more} if params is None else {"action": action, "params": params, **more}
