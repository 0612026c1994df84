"""A receiver on loopback checks each message with the standard's own library."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from lockgate.core.errors import SetupError
from lockgate.server import settings
from lockgate.usecases.notices.pauses import PAUSES
from tests.pipeline.fixtures import edited
from tests.support.site import until
from tests.web.console.browser import words
from tests.web.console.sample_proposals import (
    DOUBTFUL,
    flagged_refund,
    large_refund,
    lose_refund,
    review_of,
    small_refund,
)

SECRET, PREVIOUS = (f"whsec_{base64.b64encode(bytes([n] * 32)).decode()}" for n in (1, 2))
PUBLIC = "http://lockgate.example"
ATTENTION = "/console/attention"


class Receiver(ThreadingHTTPServer):
    """Gives the `answers` in turn to news of held proposals, and else 204. None hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.answers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/hook?token=hidden"

    def about(self, proposal, count=1):
        def found():
            return [(body, headers) for body, headers in self.requests if proposal["id"].encode() in body]

        until(lambda: len(found()) >= count, "a webhook")
        return found()

    def messages(self, proposal, count=1):
        return [Webhook(SECRET).verify(*request) for request in self.about(proposal, count)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.answers.pop(0) if self.server.answers and b"proposal.held" in body else (204, {})
        self.server.requests.append((body, dict(self.headers)))
        if answer:
            self.send_response(answer[0])
            for header in answer[1].items():
                self.send_header(*header)
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        yield receiver
        receiver.shutdown()


@pytest.fixture(scope="module")
def site(receiver, deploy_once, tmp_path_factory):
    rule = "    message: A voucher above"
    pack = edited(tmp_path_factory.mktemp("pack"), (rule, f"    review: {{escalate: {{to: boss, after: 1s}}}}\n{rule}"))
    webhook = {"url": receiver.url, "secret": SECRET, "previous_secret": PREVIOUS}
    site = deploy_once(pack, system=DOUBTFUL, public_url=PUBLIC, webhook=webhook)
    site.replica()
    return site


@pytest.fixture(scope="module")
def agent(site):
    return site.agent(may_delegate=True)


@pytest.fixture
def lost(agent, no_leases):
    return lose_refund(agent, "lost")


def drained(site):
    waiting = """
        SELECT FROM outbox UNION ALL SELECT FROM unsealed
        UNION ALL SELECT FROM chain WHERE position > (SELECT position FROM webhook_feed)
    """
    until(lambda: not site.sql(f"SELECT count(*) FROM ({waiting}) AS waiting")[0][0], "the outbox to empty")


def failure(site, attempts):
    """The cause, and the seconds until the next attempt."""
    query = """
        SELECT cause, extract(epoch FROM due_at - tried_at) FROM outbox
        WHERE attempts = %s AND cause IS NOT NULL
    """
    return until(lambda: site.sql(query, [attempts]), "a failed attempt")[0]


def make_due(site, attempts):
    site.sql("UPDATE outbox SET due_at = now(), cause = NULL, attempts = %s WHERE cause > ''", [attempts])


def test_a_held_proposal_is_announced_once_with_a_link_and_nothing_personal(site, agent, receiver):
    quiet = small_refund(agent, "quiet")
    held = large_refund(agent, "ada", context={"run": "ada", "note": "ada"}, headers={"Lockgate-User": "ada"})
    drained(site)
    (message,) = receiver.messages(held)
    data = {"proposal": held["id"], "url": PUBLIC + review_of(held), "actions": ["refund"], "codes": ["large"]}
    assert message == {
        "type": "proposal.held",
        "timestamp": message["timestamp"],
        "data": data | {"roles": ["manager"]},
    }
    assert Webhook(PREVIOUS).verify(*receiver.about(held)[0]) == message
    assert receiver.about(quiet, 0) == []


def test_a_review_that_begins_again_is_announced_again(site, agent, receiver):
    held = large_refund(agent, "again")
    site.erp.update("shop", "order", "again", paid="4000.00")
    for name in ("ann", "bob"):
        site.person(name, "manager").approve(held)
    drained(site)
    assert [message["type"] for message in receiver.messages(held)] == ["proposal.held"] * 2
    assert len({headers["webhook-id"] for _, headers in receiver.about(held)}) == 2


def test_a_message_is_retried_until_the_gateway_gives_up_and_an_operator_sends_it_again(site, agent, receiver, visit):
    receiver.answers += [(503, {"Retry-After": "600"}), (307, {"Location": receiver.url}), None, (500, {})]
    held = large_refund(agent, "retried")
    assert failure(site, 1) == ("The receiver answered 503.", 600)
    make_due(site, 2)
    cause, pause = failure(site, 3)
    assert cause == "The receiver answered 307."
    assert PAUSES[2] <= pause <= PAUSES[2] * 1.1
    make_due(site, 3)
    assert "could not be reached" in failure(site, 4)[0]
    make_due(site, len(PAUSES))
    assert failure(site, len(PAUSES) + 1) == ("The receiver answered 500.", None)
    visitor = visit(site.person("operator"))
    assert "The gateway has given up on 1." in words(visitor.get(ATTENTION))
    visitor.submit(ATTENTION, f"{ATTENTION}/webhooks/retry")
    drained(site)
    assert len(receiver.messages(held)) == 5
    assert len({(body, headers["webhook-id"]) for body, headers in receiver.about(held)}) == 1


def test_a_receiver_that_is_gone_is_not_asked_again(site, agent, receiver, visit):
    receiver.answers.append((410, {}))
    large_refund(agent, "gone")
    assert failure(site, 1) == ("The receiver answered 410, so nothing more is sent to it.", None)
    later = large_refund(agent, "after it was gone")
    until(lambda: site.sql("SELECT count(*) FROM outbox WHERE due_at IS NULL") == [(2,)])
    assert receiver.about(later, 0) == []
    visitor = visit(site.person("olga", "operator"))
    receiver.answers.append((410, {}))
    visitor.submit(ATTENTION, f"{ATTENTION}/webhooks/retry")
    assert len(receiver.about(later)) == 1
    failure(site, 1)
    until(lambda: site.sql("SELECT count(*) FROM outbox") == [(1,)])
    assert "Undelivered" not in words(visitor.submit(ATTENTION, f"{ATTENTION}/webhooks/discard"))


def test_escalated_unknown_and_flagged_proposals_are_announced(site, agent, receiver, lost):
    slow = agent.propose("voucher.issue", ticket="T-1", amount="500.00")
    unknown, flagged = lost, flagged_refund(agent, "flagged")
    roles = {message["type"]: message["data"]["roles"] for message in receiver.messages(slow, 2)}
    assert roles == {"proposal.held": ["reviewer"], "proposal.escalated": ["boss"]}
    assert [message["type"] for message in receiver.messages(unknown)] == ["proposal.unknown"]
    (message,) = receiver.messages(flagged)
    assert (message["type"], message["data"]["flag"]) == ("proposal.flagged", "effect_mismatch")
    assert message["data"]["url"] == f"{PUBLIC}/console/proposals/{flagged['id']}"
    drained(site)


def test_a_message_outlives_the_replica_that_made_it(site, agent, receiver):
    receiver.answers.append((503, {"Retry-After": "600"}))
    held = large_refund(agent, "outlives")
    failure(site, 1)
    for replica in site.replicas:
        replica.stop()
    make_due(site, 1)
    agent.base_url = site.replica().url
    site.replicas[:-1] = []
    assert len(receiver.messages(held, 2)) == 2
    drained(site)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "hooks.example/hidden"}, "webhook.url: write a whole URL"),
        ({"url": "https://hooks.example:hidden"}, "webhook.url: write a whole URL"),
        ({"secret": "hidden" * 8}, 'webhook.secret: write "whsec_"'),
        ({"secret": "whsec_hiddenAA"}, 'webhook.secret: write "whsec_"'),
        ({}, "public_url: is required"),
    ],
)
def test_bad_settings_name_the_cause_and_not_the_value(tmp_path, change, cause):
    webhook = {"url": "https://hooks.example", "secret": SECRET} | change
    lines = [f'secret = "{"s" * 32}"', 'database.url = "postgresql:///x"']
    lines += [f"webhook.{name} = {json.dumps(value)}" for name, value in webhook.items()]
    (tmp_path / "lockgate.toml").write_text("\n".join(lines))
    with pytest.raises(SetupError, match=cause) as refusal:
        settings.load(tmp_path / "lockgate.toml")
    assert "hidden" not in str(refusal.value)
