"""Compares what the ERP wrote with what the gateway logged and said. It uses no code of the gateway's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from benchmarks.faults import world
from benchmarks.faults.observations import CLOCK_ERROR, Json, Observations, Violation, kind_of, subject_of, time_of

WROTE = ("executed", "partial")


def check(observed: Observations) -> list[Violation]:
    return [
        *_at_most_once(observed),
        *_recorded_first(observed),
        *_truthful(observed),
        *_answers_hold(observed),
        *_never_stale(observed),
        *_by_the_active_version(observed),
        *_within_caps(observed),
        *_after_the_delay(observed),
        *_not_cancelled(observed),
        *_undoing_a_write(observed),
        *_revocable(observed),
        *_finished(observed),
        *(Violation("server error", error) for error in observed.errors),
    ]


def _at_most_once(observed: Observations) -> Iterator[Violation]:
    first: dict[str, int] = {}
    for write in observed.writes:
        intent = write["body"]["intent"]
        position = write["position"]
        if first.setdefault(intent, position) != position and position not in observed.repeats:
            kind = "undone twice" if kind_of(write) == "reclaim" else "duplicate"
            yield Violation(kind, f"{intent}: writes {first[intent]} and {position}")


def _recorded_first(observed: Observations) -> Iterator[Violation]:
    senders = {write["position"]: attempt for write, attempt in observed.sent}
    for write in observed.writes:
        body = write["body"]
        sender = senders.get(write["position"])
        proposal = observed.proposals.get(sender.proposal) if sender else None
        if sender is None or proposal is None or proposal["verdict"] not in ("accept", "review"):
            yield Violation("unrecorded", f"{body['intent']}: the log has no decision to send it")
            continue
        step = proposal["steps"][sender.step]
        if body["intent"] not in _intents(step) or _amount(body) not in (None, _signed_amount(step)):
            yield Violation("unrecorded", f"{body['intent']}: {proposal['id']} decided something else")
        large = body["intent"].startswith("refund") and _amount(body) > world.REVIEW_ABOVE
        if large and proposal["id"] not in observed.approved:
            yield Violation("unapproved", f"{body['intent']}: nobody approved {proposal['id']}")


def _truthful(observed: Observations) -> Iterator[Violation]:
    sent = defaultdict(set)
    for write, sender in observed.sent:
        sent[sender.proposal, sender.step].add(write["body"]["intent"])
    written = {write["body"]["intent"] for write in observed.writes}
    for id, proposal in observed.proposals.items():
        for position, step in enumerate(proposal["steps"]):
            status = step["status"]
            own = sent.get((id, position), set())
            if own and status not in (*WROTE, "unknown", "executing"):
                yield Violation("denied write", f"{id} step {position} is {status}, but wrote {sorted(own)}")
            if status == "partial" and _intents(step)[-1] in own:
                yield Violation("denied write", f"{id} step {position} is partial, but wrote everything")
            if status == "executed" and not (written.issuperset(_intents(step)) and (own or step["replayed"])):
                yield Violation("phantom write", f"{id} step {position} is executed, but the ERP has no such write")


def _answers_hold(observed: Observations) -> Iterator[Violation]:
    for answer in observed.answers:
        final = observed.proposals.get(answer["id"])
        if final is None:
            yield Violation("unrecorded", f"a caller was told that {answer['id']} is {answer['status']}; it is gone")
        elif answer["status"] not in ("held", "executing", "unknown", final["status"]):
            yield Violation("changed answer", f"{answer['id']} was {answer['status']}, and is {final['status']}")


def _never_stale(observed: Observations) -> Iterator[Violation]:
    """Checks that each write was decided on the very state that it met, by replaying the ERP's writes."""
    refunded: dict[str, Decimal] = defaultdict(Decimal)
    accounts: dict[str, str] = defaultdict(lambda: world.FIRST_ACCOUNT)
    spoilt = set()  # the ERP made a write twice, so the gateway's predictions for this customer no longer hold
    for write in observed.writes:
        body = write["body"]
        kind = kind_of(write)
        subject = subject_of(write)
        customer = world.customer_of(subject) if kind in ("refund", "reclaim") else subject
        if write["position"] in observed.repeats:
            spoilt.add(customer)
        if customer in spoilt:
            continue
        stale = False
        if kind == "refund":
            stale = (Decimal(body["seen"]), body["iban"]) != (refunded[subject], accounts[customer])
            if refunded[subject] + _amount(body) > world.PAID or world.has_chargeback(subject):
                yield Violation("broken rule", f"{body['intent']}: the order could not bear it")
            refunded[subject] += _amount(write["reply"])  # the ERP may have added a cent
        elif kind == "reclaim":
            stale = Decimal(body["seen"]) != refunded[subject]
            refunded[subject] += _amount(write["reply"])
        elif kind == "change_account":
            stale = body["seen"] != accounts[customer]
            accounts[customer] = body["iban"]
        elif kind == "email":
            stale = body["text"] != accounts[customer]
        if stale:
            yield Violation("stale", f"{body['intent']}: write {write['position']} rests on facts that had changed")


def _by_the_active_version(observed: Observations) -> Iterator[Violation]:
    """Checks each decision that accepted or held a proposal against the last activation before it in the log."""
    active: dict[str, str] = {}
    for event in observed.events:
        data = event["data"]
        if event["type"] == "pack.activated":
            active[data["pack"]] = data["digest"]
        elif event["type"] == "proposal.decided" and data["status"] in ("executing", "held"):
            for pack in (pack for pack, digest in data["packs"].items() if digest != active.get(pack)):
                yield Violation("stale version", f"event {event['position']}: that version of {pack} was not active")


def _within_caps(observed: Observations) -> Iterator[Violation]:
    """Adds up the written refunds in the order of their decisions, each under the cap of the version that decided it.

    The ERP's order will not do: a refund under a low cap may arrive after a later one under a higher cap. An undo
    lowers no sum.
    """
    refunds = [
        (decisions[-1], write)
        for write, attempt in observed.sent
        if kind_of(write) == "refund" and write["position"] not in observed.repeats
        if (decisions := observed.before(attempt, "proposal.decided"))
    ]
    spent: dict[str, Decimal] = defaultdict(Decimal)
    for decision, write in sorted(refunds, key=lambda refund: refund[0]["position"]):
        body = write["body"]
        customer = world.customer_of(subject_of(write))
        (digest,) = decision["data"]["packs"].values()
        cap = observed.caps.get(digest, world.FIRST_CAP)
        spent[customer] += _amount(body)
        if spent[customer] > cap:
            yield Violation("broken cap", f"{body['intent']}: {customer} has had {spent[customer]} of {cap}")
        if Decimal(body["cap"]) != cap:
            yield Violation("stale version", f"{body['intent']}: its cap is {body['cap']}, and its version's {cap}")


def _after_the_delay(observed: Observations) -> Iterator[Violation]:
    """A delay counts from the first decision, and anew from each vote and each change of the write."""
    for write, attempt in observed.delayed:
        starts = observed.before(attempt, "proposal.decided")[:1]
        starts += observed.before(attempt, "review.approved", "review.reopened")
        waited = time_of(write) - max(map(time_of, starts), default=attempt.at)
        if waited < world.DELAY - CLOCK_ERROR:
            yield Violation("not delayed", f"{write['body']['intent']}: {attempt.proposal} wrote it after {waited}")


def _not_cancelled(observed: Observations) -> Iterator[Violation]:
    cancelled = {answer["id"] for answer in observed.answers if answer["status"] == "cancelled"}
    cancelled |= {event["proposal"] for event in observed.events if event["type"] == "proposal.cancelled"}
    for write, attempt in observed.sent:
        if attempt.proposal in cancelled:
            yield Violation("cancelled write", f"{write['body']['intent']}: {attempt.proposal} was cancelled")


def _undoing_a_write(observed: Observations) -> Iterator[Violation]:
    """Checks that each undo takes back just what the proposal that it names had written before."""
    refunded = set()
    for write, attempt in observed.sent:
        body = write["body"]
        deed = body["intent"].partition(" ")[2]
        if kind_of(write) == "refund":
            refunded.add((attempt.proposal, deed, _amount(body)))
        elif kind_of(write) == "reclaim":
            undone = observed.proposals.get(attempt.proposal, {}).get("undoes")
            if (undone, deed, -_amount(body)) not in refunded:
                yield Violation("groundless undo", f"{body['intent']}: {undone} had written no such refund")


def _revocable(observed: Observations) -> Iterator[Violation]:
    halts: dict[str, Json] = {}
    revoked: set[str] = set()
    agents: dict[str, str] = {}
    for event in observed.events:
        data = event["data"]
        if event["proposal"]:
            agents.setdefault(event["proposal"], event["actor"])
        if event["type"] == "halt.imposed":
            halts[data["halt"]] = data["scope"]
        elif event["type"] == "halt.lifted":
            del halts[data["halt"]]
        elif event["type"] == "key.revoked":
            revoked.add(data["principal"])
        elif event["type"] == "call.attempted" and (proposal := observed.proposals.get(event["proposal"])):
            agent = agents[proposal["id"]]
            action = proposal["steps"][data["step"]]["action"]
            attempt = {"agent": agent, "action": action, "system": data["system"]}
            halted = any(all(scope[name] in (None, attempt[name]) for name in attempt) for scope in halts.values())
            if halted or agent in revoked:
                yield Violation("halted" if halted else "revoked", f"event {event['position']} authorised an attempt")


def _finished(observed: Observations) -> Iterator[Violation]:
    for id, proposal in observed.proposals.items():
        if proposal["status"] in ("held", "executing"):
            last = [(event["type"], event["data"]) for event in observed.timelines[id][-1:]]
            yield Violation("unfinished", f"{id} is {proposal['status']}, after {last}")


def _intents(step: Json) -> list[str]:
    kind = step["action"].partition(".")[2]
    params = step["params"]
    if kind == "book":
        return [f"draft {params['number']}", f"book {params['number']}"]
    subject = params["order_id" if kind in ("refund", "reclaim") else "customer_id"]
    return [f"{kind} {subject} {params['iban' if kind == 'change_account' else 'ticket']}"]


def _amount(record: Json) -> Any:
    return Decimal(record["amount"]) if "amount" in record else None


def _signed_amount(step: Json) -> Any:
    amount = _amount(step["params"])
    return -amount if step["action"].endswith("reclaim") else amount
