"""One short run under load and faults, and proof that the checker would have spoken up about its records."""

from copy import deepcopy
from dataclasses import replace
from decimal import Decimal

import pytest

from benchmarks.faults import world
from benchmarks.faults.checker import check
from benchmarks.faults.observations import kind_of, time_of
from benchmarks.faults.run import Plan, run


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    plan = Plan(seed=1, proposals=600, faults=20, seconds=200, agents=12, replay=False)
    return run(plan, tmp_path_factory.mktemp("faults"))


def test_three_replicas_keep_every_guarantee_under_load_and_faults(report):
    assert report.violations == []
    assert report.statuses["executed"] > 50
    assert {"replica: SIGKILL", "replica: SIGSTOP", "Postgres: crash", "control: halt"} <= report.faults.keys()


def test_its_traffic_has_activations_delays_and_undo(report):
    wanted = ("activations", "activations that were rollbacks", "delayed writes", "cancellations", "writes by undos")
    assert [name for name in wanted if not report.figures[name]] == []


def writes(observed, kind):
    return [write for write in observed.writes if kind_of(write) == kind]


def events(observed, type):
    return [event for event in observed.events if event["type"] == type]


def start_the_delays_late(observed):
    for write, attempt in observed.delayed:
        observed.before(attempt, "proposal.decided")[0]["at"] = (time_of(write) - world.DELAY / 2).isoformat()


def approve_just_before_the_write(observed):
    write, attempt = observed.delayed[0]
    first = observed.before(attempt, "proposal.decided")[0]
    observed.events.append(first | {"type": "review.approved", "at": write["at"]})


def tell_of_a_cancellation(observed):
    observed.answers.append({"id": observed.delayed[0][1].proposal, "status": "cancelled"})


def log_a_cancellation(observed):
    events(observed, "proposal.cancelled")[0]["proposal"] = observed.delayed[0][1].proposal


def undo_again(observed):
    observed.writes.append(writes(observed, "reclaim")[0] | {"position": 0, "idempotency_key": None})


def undo_another_proposal(observed):
    for proposal in observed.proposals.values():
        proposal["undoes"] = proposal["id"]


def activate_something_else(observed):
    for event in events(observed, "pack.activated"):
        event["data"]["digest"] = "another"


def write_under_another_cap(observed):
    for write in writes(observed, "refund"):
        write["body"]["cap"] = "999.00"


def lower_the_caps_of_the_deciding_versions(observed):
    for event in events(observed, "pack.activated"):
        observed.caps[event["data"]["digest"]] = Decimal(50)
    for write in writes(observed, "refund"):
        write["body"]["cap"] = "50.00"


@pytest.mark.parametrize(
    ("doctor", "kind"),
    [
        (start_the_delays_late, "not delayed"),
        (approve_just_before_the_write, "not delayed"),
        (tell_of_a_cancellation, "cancelled write"),
        (log_a_cancellation, "cancelled write"),
        (undo_again, "undone twice"),
        (undo_another_proposal, "groundless undo"),
        (activate_something_else, "stale version"),
        (write_under_another_cap, "stale version"),
        (lower_the_caps_of_the_deciding_versions, "broken cap"),
    ],
)
def test_the_checker_names_what_is_wrong_with_doctored_records(report, doctor, kind):
    observed = deepcopy(replace(report.observed))
    doctor(observed)
    assert kind in {violation.kind for violation in check(replace(observed))}  # the copy has nothing cached
