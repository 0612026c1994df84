"""Adds recorded cases to a report, a batch at a time. The report's size depends on the pack, never on the cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar

import orjson

from lockgate.authoring.pack_cache import PackCache
from lockgate.authoring.redecide import MissingFacts, redecide
from lockgate.authoring.results import Cases, Example, Impact, ImpactSum, MissingData, RuleChange, VerdictChange
from lockgate.core.case import REVISION
from lockgate.core.decision.catalog import Catalog, NameClash
from lockgate.core.decision.decide import Decision
from lockgate.core.errors import Conflict
from lockgate.core.language.decimals import EXACT, at_places, currency_places, needed_places
from lockgate.core.language.types import Json
from lockgate.core.pack.model import Pack, Verdict

Group = TypeVar("Group", bound=Cases)
Recorded = tuple[bytes, bytes | None]  # a decision's envelope, and its payload unless that is erased

_EXAMPLES = 5
_UNITS = 200  # a unit may be an agent's own text
_OTHER_UNITS = "other units"
_VERBS = {Verdict.ACCEPT: "accepted", Verdict.REVIEW: "held", Verdict.DEGRADE: "sent back", Verdict.REJECT: "rejected"}


@dataclass(frozen=True, slots=True)
class _Outcome:
    verdict: Verdict
    codes: frozenset[str]
    shadow: frozenset[str]
    reviewers: frozenset[tuple[str, int]]
    measures: Sequence[tuple[str, str | None, Decimal]]


def actions(cache: PackCache, digest: str, other: str | None) -> list[str]:
    return sorted({*cache.pack(digest).actions, *cache.pack(other or digest).actions})


def backtest(cache: PackCache, impact: Impact, digest: str, active: Mapping[str, str], batch: list[Recorded]) -> Impact:
    """Adds a batch of cases to a backtest's report.

    `active` has the digests that are in force. The version is compared with them, on the same facts.
    """
    packs = {name: cache.pack(other) for name, other in active.items()}
    candidate = cache.pack(digest)
    try:
        now = Catalog(packs.values())
        then = Catalog((packs | {candidate.name: candidate}).values())
    except NameClash as clash:
        raise Conflict(str(clash)) from None
    for envelope, body in batch:
        impact.cases += 1
        if body is None:
            impact.erased += 1
            continue
        event = orjson.loads(envelope)
        payload = orjson.loads(body)
        before = _as_recorded(event, payload)
        deciders = event["data"]["packs"]
        recorded: dict[str, Pack] = {name: cache.pack(decider) for name, decider in deciders.items()}
        after = redecide(then, recorded, payload["case"])
        if isinstance(after, MissingFacts):
            impact.lacking += 1
            for need in after.needs:
                _count(_group(impact.lacks, MissingData, needs=need), event, before.measures, ())
            continue
        same_packs = deciders and all(active.get(name) == decider for name, decider in deciders.items())
        if not same_packs or payload["case"].get("revision") != REVISION:
            today = redecide(now, recorded, payload["case"])
            before = before if isinstance(today, MissingFacts) else _as_decided(today, before)
        _compare(impact, event, before, _as_decided(after, before))
    return _finished(impact)


def shadows(cache: PackCache, impact: Impact, name: str, batch: list[Recorded]) -> Impact:
    """Adds to a report what this pack's shadow rules said at the time, as if they had been enforced."""
    for envelope, body in batch:
        impact.cases += 1
        event = orjson.loads(envelope)
        if not event["data"].get("shadow"):
            impact.unchanged += 1
            continue
        if body is None:
            impact.erased += 1
            continue
        payload = orjson.loads(body)
        before = _as_recorded(event, payload)
        steps = payload["case"]["steps"]
        own = cache.pack(event["data"]["packs"][name]).actions if name in event["data"]["packs"] else {}
        said = [reason for reason in payload["decision"]["shadow"] if steps[reason["step"]]["action"] in own]
        verdict = max([before.verdict, *(Verdict(reason["verdict"]) for reason in said)], key=lambda v: v.strictness)
        fired = before.shadow & {reason["code"] for reason in said}
        after = replace(before, verdict=verdict, shadow=fired)
        _compare(impact, event, replace(before, shadow=frozenset()), after, enforcing=True)
    return _finished(impact)


def _as_recorded(event: Json, payload: Json) -> _Outcome:
    data = event["data"]
    return _Outcome(
        Verdict(payload["decision"]["verdict"]),
        frozenset(data["codes"]),
        frozenset(data.get("shadow", ())),
        frozenset((need["role"], need["quorum"]) for need in data.get("needs", ())).union(
            (hold, 0) for hold in data.get("holds", ())
        ),
        [(measure["name"], measure["unit"], Decimal(measure["value"])) for measure in data.get("measures", ())],
    )


def _as_decided(decision: Decision, otherwise: _Outcome) -> _Outcome:
    return _Outcome(
        decision.verdict,
        frozenset(reason.code for reason in decision.reasons),
        frozenset(reason.code for reason in decision.shadow),
        frozenset((need.hold, 0) if need.hold else (need.role, need.quorum) for need in decision.needs),
        [(m.name, m.unit, m.value) for step in decision.steps for m in step.measures] or otherwise.measures,
    )


def _compare(impact: Impact, event: Json, before: _Outcome, after: _Outcome, *, enforcing: bool = False) -> None:
    changed = before.verdict is not after.verdict or _votes(before) != _votes(after)
    # Never the candidate's measures: through one of those, its author could copy any fact into the report.
    measures = before.measures
    differing = (before.codes ^ after.codes) | (after.shadow if enforcing else frozenset())
    if changed:
        impact.changed += 1
        change = _group(impact.changes, VerdictChange, before=before.verdict, after=after.verdict)
        _count(change, event, measures, differing)
    else:
        impact.unchanged += 1
    for shadow, old, new in ((False, before.codes, after.codes), (True, before.shadow, after.shadow)):
        for code in old ^ new:
            how = "fires" if code in new else "no_longer_fires"
            rule = _group(impact.rules, RuleChange, code=code, change=how, shadow=shadow)
            if changed and shadow == enforcing:
                rule.decisive += 1
            _count(rule, event, measures, [code])


def _votes(outcome: _Outcome) -> dict[str, int]:
    """Returns the votes that each role must give.

    One vote counts for every rule that asks for its role, so only each role's highest quorum matters.
    """
    return dict(sorted(outcome.reviewers))


def _group(groups: list[Group], make: Callable[..., Group], **names: object) -> Group:
    for group in groups:
        if names.items() <= vars(group).items():
            return group
    groups.append(make(**names))
    return groups[-1]


def _count(
    group: Cases, event: Json, measures: Sequence[tuple[str, str | None, Decimal]], codes: Iterable[str]
) -> None:
    group.count += 1
    _add(group.measures, measures)
    if len(group.examples) < _EXAMPLES:
        example = Example(
            proposal=event["proposal"],
            at=event["at"],
            actions=event["data"]["actions"],
            measures=[],
            codes=sorted(codes),
        )
        _add(example.measures, measures)
        group.examples.append(example)


def _add(sums: list[ImpactSum], measures: Iterable[tuple[str, str | None, Decimal]]) -> None:
    for name, unit, value in measures:
        if unit and currency_places(unit.upper()) is not None:
            unit = unit.upper()
        elif len(sums) >= _UNITS and not any(found.unit == unit for found in sums):
            name = _OTHER_UNITS
            unit = None
            value = Decimal(1)
        for found in sums:
            if (found.name, found.unit) == (name, unit):
                found.value = EXACT.add(found.value, value)
                break
        else:
            sums.append(ImpactSum(name=name, unit=unit, value=value))


def _finished(impact: Impact) -> Impact:
    groups: list[list[VerdictChange] | list[RuleChange] | list[MissingData]] = [
        impact.changes,
        impact.rules,
        impact.lacks,
    ]
    for alike in groups:
        alike.sort(key=lambda group: -group.count)
    for change in impact.changes:
        change.summary = _summary(change)
    return impact


def _summary(change: VerdictChange) -> str:
    proposals = f"{change.count:,} proposal{'' if change.count == 1 else 's'}"
    names = {found.name for found in change.measures}
    sums = [_amount(found) + (f" ({found.name})" if len(names) > 1 else "") for found in change.measures[:4]]
    worth = f", worth {' and '.join(sums)}{' and more' if len(change.measures) > 4 else ''}," if sums else ""
    if change.before is change.after:
        return f"{proposals}{worth} would have gone to other reviewers."
    return f"{proposals}{worth} would have been {_VERBS[change.after]} instead of {_VERBS[change.before]}."


def _amount(found: ImpactSum) -> str:
    places = currency_places(found.unit) if found.unit else None
    value = found.value if places is None else at_places(found.value, max(places, needed_places(found.value)))
    return f"{value:,f} {found.unit or ''}".strip()
