"""Reads a recorded case as another version would have it, or names what that version needs and the record lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from lockgate.core.case import REVISION, Case, Read
from lockgate.core.decision.case_codec import restore_case
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision, decide, next_reads
from lockgate.core.decision.step_context import ReadRequest
from lockgate.core.decision.totals import question
from lockgate.core.decision.validate import VALIDATION_CODES, validate
from lockgate.core.language.types import Json, Kind, Type
from lockgate.core.language.values import InvalidValue, from_json
from lockgate.core.pack.fingerprints import Fingerprints
from lockgate.core.pack.model import Document, Entity, History, Pack, Search, Total
from lockgate.core.pack.tallies import counts_alike, tallies


@dataclass(frozen=True, slots=True)
class MissingFacts:
    needs: tuple[str, ...]


def redecide(catalog: Catalog, recorded: Mapping[str, Pack], stored: Json) -> Decision | MissingFacts:
    """Decides a stored case under `catalog`, or returns the facts that it lacks for that.

    `recorded` has the versions that read the case's facts, by name.
    """
    case = replace(restore_case(catalog, stored), revision=REVISION)
    if any(step["key"] is None for step in stored["steps"]):
        return _rescreened(catalog, case)
    for step, old in zip(case.steps, stored["steps"], strict=True):
        if step.key is not None and list(step.key) != old["key"]:
            return MissingFacts((f"the earlier uses of the new business key of {step.action}",))
    stale = {read for read in case.answers if _read_otherwise(catalog, recorded, read)}
    answers = {_asked_now(catalog, recorded, r): answer for r, answer in case.answers.items() if r not in stale}
    case = replace(case, answers=answers)
    decision = decide(catalog, case)
    # Whatever is asked and not answered gives this reason.
    if any(reason.code == "fact_unavailable" for reason in decision.reasons) and (asks := next_reads(catalog, case)):
        return MissingFacts(tuple(sorted({_need(read, ask, read in stale, stored) for read, ask in asks.items()})))
    return decision


def _rescreened(catalog: Catalog, case: Case) -> Decision | MissingFacts:
    if not all(reason.code in VALIDATION_CODES for reason in case.refusals):
        return decide(catalog, case)
    steps, refusals = validate(catalog, [(step.action, step.params) for step in case.steps])
    if not refusals:
        return MissingFacts(("the facts of a proposal that was refused before any were read",))
    return decide(catalog, replace(case, steps=steps, refusals=refusals))


def _need(read: Read, ask: ReadRequest, stale: bool, stored: Json) -> str:
    if read.kind in ("total", "history"):
        return f"the {read.kind} {read.name}"
    if stale:
        return f"{read.name}, as this version reads it"
    for entry in stored["answers"]:
        if (entry["name"], tuple(entry["args"])) == (read.name, read.args) and isinstance(ask.source, Entity | Search):
            try:
                for row in entry["value"] if read.kind == "search" else [entry["value"]]:
                    from_json(ask.source.record, row)
            except InvalidValue as mismatch:
                path = re.sub(r"\[\d+\]", "", str(mismatch).partition(" was not recorded")[0])
                return f"{read.name}.{path}"
    return read.name


def _read_otherwise(catalog: Catalog, recorded: Mapping[str, Pack], read: Read) -> bool:
    old, new = recorded.get(read.pack), catalog.packs.get(read.pack)
    return old is not None and new is not None and old is not new and read.name in _changed_sources(old, new)


def _asked_now(catalog: Catalog, recorded: Mapping[str, Pack], read: Read) -> Read:
    """Returns the read as this version would make it. That of a total or a history holds the wording of its terms."""
    old, new = recorded.get(read.pack), catalog.packs.get(read.pack)
    if old is None or new is None or old is new or read.kind not in ("total", "history"):
        return read
    return read._replace(args=(_terms_now(old, new).get((read.name, read.args[0]), read.args[0]), *read.args[1:]))


@lru_cache(maxsize=64)
def _terms_now(old: Pack, new: Pack) -> dict[tuple[str, str | None], str | None]:
    before = tallies(old)
    return {
        (name, question(old, before[name], ()).args[0]): question(new, tally, ()).args[0]
        for name, tally in tallies(new).items()
        if name in before and _selection(old, before[name]) == _selection(new, tally)
    }


def _selection(pack: Pack, tally: History | Total) -> object:
    """Returns what selects the steps that count in a bucket: its window, and a history's statuses."""
    return Fingerprints(pack).window(tally), tally.statuses if isinstance(tally, History) else None


@lru_cache(maxsize=64)
def _changed_sources(old: Pack, new: Pack) -> frozenset[str]:
    """Returns the names of the sources and totals whose recorded answers may not hold under `new`."""
    changed = set()
    for name, source in new.sources.items():
        was = old.sources.get(name)
        if isinstance(source, Document) and not (isinstance(was, Document) and was.spec == source.spec):
            changed.add(name)
        if isinstance(source, Entity | Search) and isinstance(was, Entity | Search):
            before, after = dict(_terms(old, was)), dict(_terms(new, source))
            if any(before[part] != after[part] for part in before.keys() & after.keys()):
                changed.add(name)
    counted = tallies(old)
    for name, tally in tallies(new).items():
        if name in counted:
            rezoned = tally.window in ("day", "month") and old.timezone.key != new.timezone.key
            if rezoned or not counts_alike(name, old, new):
                changed.add(name)
    return frozenset(changed)


def _terms(pack: Pack, source: Entity | Search) -> Iterator[tuple[str, object]]:
    yield "", (Fingerprints(pack).of_declaration(source.read), source.max_items if isinstance(source, Search) else None)
    yield from _field_terms(pack, source.record, "record")


def _field_terms(pack: Pack, declared: Type, path: str) -> Iterator[tuple[str, object]]:
    bounds = ("min", "max", "places", "min_length", "max_length", "pattern", "format", "min_items", "max_items")
    zone = pack.timezone.key if declared.kind is Kind.DATETIME else None
    yield path, [zone, *(getattr(declared, name) for name in ("kind", "source", "spelling", *bounds))]
    if declared.items:
        yield from _field_terms(pack, declared.items, f"{path}[]")
    for name, part in declared.fields.items():
        yield from _field_terms(pack, part, f"{path}.{name}")
