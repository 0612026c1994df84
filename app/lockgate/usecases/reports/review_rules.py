"""Reports how often each review rule fires, how people vote on it, and how fast."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lockgate.core.case import ReviewRequirement
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.review import OpenReview, qualifies
from lockgate.core.lifecycle import Status
from lockgate.store.db.database import Database
from lockgate.store.ledger.proposal import Proposal
from lockgate.store.ledger.search import Filters
from lockgate.store.registry.versions import Registry
from lockgate.store.reports.scan import count_by_actions, each_proposal, reviewed
from lockgate.usecases.operations.mark_wrong import MARKED_WRONG
from lockgate.usecases.reports.stored_cases import Catalogs

Finding: TypeAlias = Literal["always_approved", "always_declined", "approved_too_quickly"]

QUICK_SECONDS = 5.0
LEAST_DECIDED = 10  # reviews, before "always" means anything
_QUICK_SHARE = 0.25

# A reviewer can only have begun to read when the review opened, or when they had finished with the one before.
_QUICK = """
    SELECT rule, count(*), sum(at - max(opened, coalesce(before, 0)) < ?) FROM counted JOIN (
        SELECT *, lag(at) OVER (PARTITION BY voter ORDER BY at) AS before FROM votes
    ) USING (vote) GROUP BY rule
"""
_MEDIANS = """
    SELECT rule, avg(seconds) FROM (
        SELECT *, row_number() OVER (PARTITION BY rule ORDER BY seconds) AS n, count(*) OVER (PARTITION BY rule) AS size
        FROM waits
    ) WHERE n IN ((size + 1) / 2, size / 2 + 1) GROUP BY rule
"""


@dataclass(frozen=True, slots=True)
class RuleOutcomes:
    pack: str
    rule: str
    fired: int  # proposals that it held
    proposals: int  # of the actions that it applies to
    approved: int
    declined: int
    waiting: int
    lapsed: int  # expired, cancelled, or declined by someone whom another rule called
    marked_wrong: int
    median_seconds: float | None  # from the review's opening to the vote that settled this rule
    approvals: int  # votes by people
    quick_approvals: int
    findings: list[Finding]


@dataclass(slots=True)
class _RuleCounts:
    number: int
    actions: set[str] = field(default_factory=set)
    outcomes: Counter[str] = field(default_factory=Counter)
    marked_wrong: int = 0


async def review_rules(
    db: Database,
    registry: Registry,
    filters: Filters,
    *,
    quick: float = QUICK_SECONDS,
    least: int = LEAST_DECIDED,
    progress: Callable[[], object] = lambda: None,
) -> list[RuleOutcomes]:
    """Reports on each review rule that fired.

    The rules that fired most come first. A review that was reopened counts as its last round.
    """
    by_rule: dict[tuple[str, str], _RuleCounts] = {}
    catalogs = Catalogs(registry)
    # Unnamed, SQLite spills to a temporary file, so sorting the votes takes constant memory.
    with closing(sqlite3.connect("")) as times:
        times.executescript("""
            CREATE TABLE votes (vote INTEGER PRIMARY KEY, voter, at, opened);
            CREATE TABLE counted (vote, rule);
            CREATE TABLE waits (rule, seconds);
        """)
        async for proposal in each_proposal(db, reviewed(filters)):
            if proposal.review:
                _add(by_rule, times, proposal, proposal.review, await catalogs.of(proposal.packs))
            progress()
        votes = {rule: (cast, hasty) for rule, cast, hasty in times.execute(_QUICK, [quick])}
        medians = dict(times.execute(_MEDIANS))
    proposed = await count_by_actions(db, filters)
    found = []
    for (pack, rule), counts in by_rule.items():
        outcomes = counts.outcomes
        (approvals, hasty) = votes.get(counts.number, (0, 0))
        signs: dict[Finding, bool] = {
            "always_approved": outcomes["approved"] >= least and not outcomes["declined"],
            "always_declined": outcomes["declined"] >= least and not outcomes["approved"],
            "approved_too_quickly": approvals >= least and hasty >= approvals * _QUICK_SHARE,
        }
        applied = sum(count for actions, count in proposed if not counts.actions.isdisjoint(actions))
        ended = (outcomes["approved"], outcomes["declined"], outcomes["waiting"], outcomes["lapsed"])
        timing = (medians.get(counts.number), approvals, hasty)
        findings = [sign for sign, holds in signs.items() if holds]
        found.append(
            RuleOutcomes(pack, rule, outcomes.total(), applied, *ended, counts.marked_wrong, *timing, findings)
        )
    return sorted(found, key=lambda each: (-each.fired, each.pack, each.rule))


def _add(
    by_rule: dict[tuple[str, str], _RuleCounts],
    times: sqlite3.Connection,
    proposal: Proposal,
    review: OpenReview,
    catalog: Catalog,
) -> None:
    numbers: dict[str, int | None] = {}
    for vote in review.votes:
        if "agent" not in vote.roles:
            row = [vote.by, vote.at.timestamp(), review.opened_at.timestamp()]
            numbers[vote.by] = times.execute("INSERT INTO votes VALUES (NULL, ?, ?, ?)", row).lastrowid
    for rule in dict.fromkeys(need.rule for need in review.needs):
        needs = [need for need in review.needs if need.rule == rule]
        pack, actions = _scope(catalog, proposal, rule)
        counts = by_rule.setdefault((pack, rule), _RuleCounts(len(by_rule)))
        counts.actions |= actions
        outcome = _outcome(proposal, review, needs)
        counts.outcomes[outcome] += 1
        if MARKED_WRONG in proposal.flags:
            counts.marked_wrong += 1
        votes = [vote for vote in review.votes if any(qualifies(need, vote.by, vote.roles) for need in needs)]
        counted = [(numbers[vote.by], counts.number) for vote in votes if vote.approve and vote.by in numbers]
        times.executemany("INSERT INTO counted VALUES (?, ?)", counted)
        if outcome in ("approved", "declined"):
            seconds = (votes[-1].at - review.opened_at).total_seconds()
            times.execute("INSERT INTO waits VALUES (?, ?)", [counts.number, seconds])


def _outcome(proposal: Proposal, review: OpenReview, needs: list[ReviewRequirement]) -> str:
    if any(not vote.approve and qualifies(need, vote.by, vote.roles) for vote in review.votes for need in needs):
        return "declined"
    if all(review.approvals(need) >= need.quorum for need in needs):
        return "approved"
    return "waiting" if proposal.status is Status.HELD else "lapsed"


def _scope(catalog: Catalog, proposal: Proposal, rule: str) -> tuple[str, set[str]]:
    """Returns the rule's pack and actions. The engine's own rules apply to every action of the pack."""
    used = [catalog.actions[name] for name in proposal.actions if name in catalog.actions]
    for pack, action in used:
        if any(known.name == rule for known in action.rules):
            return pack.name, {name for name, other in pack.actions.items() if any(r.name == rule for r in other.rules)}
    return (used[0][0].name, set(used[0][0].actions)) if used else ("", set(proposal.actions))
