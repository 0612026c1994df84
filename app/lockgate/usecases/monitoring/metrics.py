"""What this replica has done since it started.

Every label's values come from the engine, the settings or a pack, so nothing that a caller sends adds a series.
"""

from __future__ import annotations

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector

from lockgate import __version__
from lockgate.core.lifecycle import LIVE, Status
from lockgate.store.audit.events import Event
from lockgate.store.audit.index_terms import FLAGS
from lockgate.store.ledger.proposal import Proposal
from lockgate.usecases.monitoring.series import Counter, Histogram

_SHORT = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_LONG = (10, 60, 300, 900, 3600, 4 * 3600, 86_400, 3 * 86_400, 7 * 86_400)
_MOVES = {f"proposal.{status}": status for status in Status}
_VOTES = {"review.approved": "approve", "review.declined": "decline"}


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.in_flight = 0
        ProcessCollector(registry=self.registry)
        Gauge("lockgate_build_info", "Always 1.", ["version"], registry=self.registry).labels(__version__).set(1)
        serving = Gauge("lockgate_requests_in_flight", "Requests that are being served.", registry=self.registry)
        serving.set_function(lambda: self.in_flight)

        self._requests = self._counter("requests", "HTTP requests answered.", "method", "route", "status")
        self._request_time = self._histogram("request", "Time to answer a request.", _SHORT, "method", "route")
        self._calls = self._counter("system_calls", "Reads, writes and finds.", "system", "kind", "outcome")
        self._call_time = self._histogram("system_call", "Time that a system took.", _SHORT, "system", "kind")
        self._proposals = self._counter("proposals", "Proposals, by their first verdict.", "action", "verdict")
        self._checks = self._counter("checks", "Dry runs.", "action", "verdict")
        self._outcomes = self._counter("outcomes", "Proposals that ended, or became unknown.", "action", "status")
        self._reasons = self._counter("reasons", "Proposals whose first decision gave this reason.", "code")
        self._shadow = self._counter("shadow_reasons", "Proposals on which this shadow rule fired.", "code")
        self._replays = self._counter("replays", "Proposals that came again.")
        self._votes = self._counter("votes", "Votes that were taken.", "vote")
        self._flags = self._counter("flags", "Proposals flagged for attention.", "flag")
        self._alone = self._histogram("proposal", "From arrival to end, with no review.", _SHORT)
        self._reviewed = self._histogram("reviewed_proposal", "From arrival to end, with a review.", _LONG)
        # An alert on `increase` misses the first of a series that did not start at zero.
        for flag in FLAGS:
            self._flags.start_at_zero(flag)

    def answered(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.add(method, route, status)
        self._request_time.observe(seconds, method, route)

    def called(self, system: str, kind: str, outcome: str, seconds: float) -> None:
        self._calls.add(system, kind, outcome)
        self._call_time.observe(seconds, system, kind)

    def committed(self, proposal: Proposal | None, events: list[Event]) -> None:
        """Counts the events of one commit. It is one of the ledger's observers."""
        for event in events:
            kind = event.type
            if kind == "proposal.replayed":
                self._replays.add()
            elif proposal is None:
                continue
            elif kind in _MOVES:
                self._reached(proposal, _MOVES[kind])
            elif kind == "proposal.decided":
                self._decided(proposal, event)
            elif kind == "check.decided":
                for action in set(proposal.actions):
                    self._checks.add(action, event.data["verdict"])
            elif kind in _VOTES:
                self._votes.add(_VOTES[kind])
            elif kind in ("proposal.flagged", "proposal.marked_wrong"):
                self._flags.add(event.data.get("flag", "marked_wrong"))

    def _decided(self, proposal: Proposal, event: Event) -> None:
        data = event.data
        if data.get("again"):
            return  # if it moves the proposal, that has an event of its own
        for action in set(proposal.actions):
            self._proposals.add(action, data["verdict"])
        for code in data["codes"]:
            self._reasons.add(code)
        for code in data.get("shadow", ()):
            self._shadow.add(code)
        self._reached(proposal, data["status"])

    def _reached(self, proposal: Proposal, status: Status) -> None:
        if status in LIVE and status is not Status.UNKNOWN:
            return
        for action in set(proposal.actions):
            self._outcomes.add(action, status)
        if proposal.ended_at:
            taken = self._reviewed if proposal.review else self._alone
            taken.observe(max((proposal.ended_at - proposal.created_at).total_seconds(), 0))

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        counter = Counter(f"lockgate_{name}_total", text, labels)
        self.registry.register(counter)
        return counter

    def _histogram(self, name: str, text: str, bounds: tuple[float, ...], *labels: str) -> Histogram:
        histogram = Histogram(f"lockgate_{name}_duration_seconds", text, labels, bounds)
        self.registry.register(histogram)
        return histogram
