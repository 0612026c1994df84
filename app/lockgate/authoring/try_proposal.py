"""Decides one proposal under a candidate, beside the active version."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta

from lockgate.authoring.pack_cache import PackCache, PackRef
from lockgate.authoring.readable import readable_reasons
from lockgate.authoring.redecide import MissingFacts, redecide
from lockgate.authoring.results import Trial, TrialDecision, TrialReason
from lockgate.authoring.testing import run_test
from lockgate.core.case import Reason, ReviewRequirement
from lockgate.core.decision.catalog import Catalog, NameClash
from lockgate.core.decision.decide import Decision
from lockgate.core.errors import Conflict, NotFound
from lockgate.core.language.compiler import closest
from lockgate.core.language.display import show
from lockgate.core.language.types import Json, Kind, Type
from lockgate.core.pack.model import Pack, Table
from lockgate.core.pack.test_model import ProposedStep


def on_case(cache: PackCache, ref: PackRef, active: Mapping[str, str], stored: Json) -> TrialDecision | MissingFacts:
    """Decides a case under the candidate. `stored` is a case whose facts the active versions have read."""
    packs = {name: cache.pack(digest) for name, digest in active.items()}
    candidate = cache.pack(ref)
    try:
        found = redecide(Catalog((packs | {candidate.name: candidate}).values()), packs, stored)
    except NameClash as clash:
        raise Conflict(str(clash)) from None
    return (
        found if isinstance(found, MissingFacts) else trial_decision(found, [candidate, *packs.values()], masked=True)
    )


def on_test(cache: PackCache, ref: PackRef, active: str | None, test: str, steps: list[tuple[str, Json]]) -> Trial:
    """Decides steps with the records, clock and caller of one of the pack's tests."""
    candidate = cache.pack(ref)
    if (ruled := _as_in_test(candidate, test, steps)) is None:
        raise NotFound(f'There is no test "{test[:200]}".{closest(test, [other.name for other in candidate.tests])}')
    return Trial(active=_as_in_test(cache.pack(active), test, steps) if active else None, candidate=ruled)


def _as_in_test(pack: Pack, name: str, steps: list[tuple[str, Json]]) -> TrialDecision | None:
    test = next((test for test in pack.tests if test.name == name), None)
    if test is None:
        return None
    # A trial shows the version's own settings at work, and not the test's.
    given = {source: rows for source, rows in test.given.items() if not isinstance(pack.sources[source], Table)}
    changed = replace(test, settings={}, given=given, finds=(), steps=tuple(ProposedStep(*step) for step in steps))
    return trial_decision(run_test(pack, changed).decision, [pack])


def _asked(need: ReviewRequirement) -> str:
    if need.hold == "confirm":
        return "the user's confirmation"
    if need.delay:
        return f"a delay of {show(timedelta(seconds=need.delay), Type(Kind.DURATION))}"
    return f"{need.quorum} with the role {need.role}"


def trial_decision(decision: Decision, packs: Collection[Pack], *, masked: bool = False) -> TrialDecision:
    def visible(reasons: Iterable[Reason]) -> list[Reason]:
        return [replace(reason, message=(masked and reason.masked) or reason.message) for reason in reasons]

    def said(reasons: Iterable[Reason]) -> list[TrialReason]:
        return [TrialReason(code=r.code, verdict=r.verdict, step=r.step, message=r.message) for r in reasons]

    reasons = visible(decision.reasons)
    shadow = visible(decision.shadow)
    return TrialDecision(
        verdict=decision.verdict,
        reasons=said(reasons),
        shadow=said(shadow),
        reviewers=sorted(set(map(_asked, decision.needs))),
        readable=said(readable_reasons(reasons, packs)),
        readable_shadow=said(readable_reasons(shadow, packs)),
    )
