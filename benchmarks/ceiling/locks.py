"""Measures the commit's locks alone: groups of unrelated actions take them in Postgres, and store nothing."""

from __future__ import annotations

import itertools
import runpy
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
import psycopg

from benchmarks.gateway import job, measure
from benchmarks.gateway.job import Json
from benchmarks.gateway.measure import Effort
from benchmarks.gateway.rig import Rig
from lockgate.store.db.deployment import Deployment
from lockgate.store.db.ids import new_id
from lockgate.store.ledger import hashing
from lockgate.store.ledger.commit_batch import plan_batch
from lockgate.store.ledger.guard import Guard
from lockgate.store.ledger.questions import Claim, ClaimQuestion, KeyAnswer, KeyQuestion
from tests.release import source

TITLE = "The locks alone, in actions a second"
COLUMNS = {
    "groups": "Groups at once",
    "actions": "Actions a group",
    "commit_ms": "A commit, ms",
    "slots": "The first release's 1,021 slots",
    "names": "31-bit names",
    "none": "No locks on records",
}
SHAPES = [(4, 16), (12, 16), (32, 16), (32, 4)]  # groups at once, and actions in each
COMMIT_MS_AN_ACTION = 1  # about what Postgres takes for one in a large group

# With no rounds, it only takes the locks. They are held until the statement ends.
_COMMIT = "SELECT commit_batch(%s::jsonb), pg_sleep(%s)"
_GROUPS_A_CONNECTION = 50  # which it takes in a circle
_DEPLOYMENT = Deployment("benchmark", secrets.token_bytes())
_numbers = itertools.count()


@dataclass(frozen=True)
class _Action:
    """What the benchmark's invoice locks. Only its supplier, which it reads, is another's too."""

    id: str
    key: str
    claims: list[Claim]
    ended: str  # the proposal whose outcome is committed in the same group


def run(rig: Rig, effort: Effort) -> list[Json]:
    with rig.lockgate() as target, ExitStack() as stack:
        target.services[0].stop()
        source.unpack(target.folder / "release")
        arrange = runpy.run_path(str(target.folder / "release/app/lockgate/ledger/groups.py"))["arrange"]
        namings: dict[str, Callable[[list[_Action]], list[int]]] = {
            "slots": lambda group: arrange(_changes(group, _released_guard))["locks"],
            "names": lambda group: plan_batch(_changes(group, _guard))["locks"],
            "none": lambda _: [],
        }
        most = max(groups for groups, _ in SHAPES)
        connections = [stack.enter_context(psycopg.connect(target.database, autocommit=True)) for _ in range(most)]
        for connection in connections:
            connection.execute(_COMMIT, (_request([]), 0))

        def each(effort: Effort) -> Iterator[Json]:
            for groups, actions in SHAPES:
                commit_ms = COMMIT_MS_AN_ACTION * actions
                work = [[_group(actions) for _ in range(effort.size(_GROUPS_A_CONNECTION))] for _ in range(groups)]
                row: Json = {"groups": groups, "actions": actions, "commit_ms": commit_ms}
                for name, locks_of in namings.items():
                    requests = [[_request(locks_of(group)) for group in own] for own in work]
                    row[name] = actions * _commits_a_second(connections[:groups], requests, commit_ms, effort.seconds)
                yield row

        return measure.in_rounds(effort, each)


def _commits_a_second(
    connections: Sequence[psycopg.Connection[Any]], requests: Sequence[list[str]], commit_ms: float, seconds: float
) -> float:
    began = time.perf_counter()

    def commit_until_the_end(connection: psycopg.Connection[Any], own: list[str]) -> int:
        commits = 0
        while time.perf_counter() < began + seconds:
            connection.execute(_COMMIT, (own[commits % len(own)], commit_ms / 1000))
            commits += 1
        return commits

    with ThreadPoolExecutor(len(connections)) as threads:
        commits = sum(threads.map(commit_until_the_end, connections, requests))
    return commits / (time.perf_counter() - began)


def _request(locks: list[int]) -> str:
    return orjson.dumps({"locks": locks, "count": 0, "rounds": []}).decode()


def _group(actions: int) -> list[_Action]:
    return [_action(next(_numbers)) for _ in range(actions)]


def _action(number: int) -> _Action:
    supplier = f"S{number % job.SUPPLIERS}"
    order = f"{supplier}-{number}"
    records = [("supplier", supplier, False), ("order", order, True), ("receipt", order, False)]
    claims = [Claim(hashing.claim(_DEPLOYMENT, "erp", kind, (id,)), changed) for kind, id, changed in records]
    key = hashing.business_key(_DEPLOYMENT, "record_invoice", (supplier, str(number)))
    now = datetime.now(UTC)
    return _Action(new_id(now), key, claims, new_id(now))


def _changes(group: list[_Action], guard: Callable[[_Action], Json]) -> list[Json]:
    """Returns two changes an action: a decision under its guard, and an outcome."""
    decisions = [{"id": action.id, "guard": guard(action)} for action in group]
    return [*decisions, *({"id": action.ended} for action in group)]


def _guard(action: _Action) -> Json:
    keys = [KeyAnswer(KeyQuestion(action.key, None), None)]
    return Guard(keys=keys, claims=ClaimQuestion(action.claims, datetime.now(UTC))).parts()


def _released_guard(action: _Action) -> Json:
    return {"keys": [{"key": action.key}], "claims": action.claims}
