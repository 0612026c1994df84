"""How two versions differ: in words, and line by line."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Literal

from lockgate.authoring.pack_cache import Files, PackCache, PackRef
from lockgate.authoring.plain_english import spaced
from lockgate.authoring.results import Diff, Edit, FileDiff
from lockgate.authoring.summary import RuleSummary, summary_of
from lockgate.authoring.table_summary import row_in_words
from lockgate.core.case import canonical_values
from lockgate.core.language.tree import Expression, Template
from lockgate.core.language.types import Value
from lockgate.core.pack.loader import PackError
from lockgate.core.pack.model import Pack, Table

Change = Literal["added", "removed", "changed"]
Entries = Mapping[tuple[str, str], tuple[object, str | None]]  # by kind and name: what to compare, and what to show

_MOST_LINES = 2000  # of one file
_MOST_EDITS = 200


def diff(cache: PackCache, old: PackRef | None, new: PackRef) -> Diff:
    before = cache.files(old or {})
    after = cache.files(new)
    files = [_file(name, before, after) for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    try:
        edits = list(_edits(_entries(cache.load(old), before), _entries(cache.load(new), after))) if old else []
    except PackError:
        edits = []
    if len(edits) > _MOST_EDITS:
        # A table can have many rows, and must not push a changed rule out of sight.
        kept = sorted(edits, key=lambda edit: edit.kind == "table")[:_MOST_EDITS]
        edits = [*kept, Edit(kind="other", name=f"{len(edits) - _MOST_EDITS:,} more entries", change="changed")]
    return Diff(edits=edits, files=files)


def _file(name: str, before: Files, after: Files) -> FileDiff:
    old, new = (files.get(name, b"").decode("utf-8-sig", "replace").splitlines() for files in (before, after))
    lines = list(islice(difflib.unified_diff(old, new, lineterm=""), 2, _MOST_LINES + 3))
    change = _change(name in before, name in after)
    return FileDiff(name=name, change=change, lines=lines[:_MOST_LINES], cut=len(lines) > _MOST_LINES)


def _change(was: bool, stays: bool) -> Change:
    return "changed" if was and stays else "removed" if was else "added"


def _edits(old: Entries, new: Entries) -> Iterator[Edit]:
    order = ["setting", "table", "rule", "invariant", "term", "promise", "other", "test"]
    for key in sorted({**new, **old}, key=lambda key: order.index(key[0])):
        (was, before) = old.get(key, (None, None))
        (now, after) = new.get(key, (None, None))
        if key not in old or key not in new or was != now:
            if key[0] == "table" and isinstance(was, dict) and isinstance(now, dict):
                differing = [column for column in {**was, **now} if was.get(column) != now.get(column)]
                before, after = (_cells({c: row[c] for c in differing if c in row}) for row in (was, now))
            texts = {} if before == after else {"before": before, "after": after}
            yield Edit.model_validate(
                {"kind": key[0], "name": key[1], "change": _change(key in old, key in new)} | texts
            )


def _entries(pack: Pack, files: Files) -> Entries:
    summary = summary_of(pack, files, {})
    rules = {rule.name: comparable(rule) for action in pack.actions.values() for rule in action.rules}
    entries: dict[tuple[str, str], tuple[object, str | None]] = {}
    entries |= {
        ("setting", setting.name): ((setting.shown, setting.written), setting.shown) for setting in summary.settings
    }
    entries |= {("rule", c.name): ((rules[c.name], c.applies_to), _rule_in_words(c)) for c in summary.rules}
    entries |= {("invariant", c.name): (c.source, _rule_in_words(c)) for c in summary.invariants}
    entries |= {("term", term.name): (term.written, term.words) for term in summary.terms.values()}
    for promise, summarised in zip(pack.promises, summary.promises, strict=True):
        entries["promise", promise.name] = (comparable(promise), summarised.words)
    entries |= {("test", test.name): (comparable(test), None) for test in pack.tests}
    for name, source in pack.sources.items():
        if isinstance(source, Table):
            entries["other", f"the columns of {name}"] = (_without(source, "rows"), None)
            for id_, record in source.rows.items():
                row = dict(zip(source.record.fields, row_in_words(source, record), strict=True))
                entries["table", f"{name}: {', '.join(map(str, canonical_values(id_)))}"] = (row, _cells(row))
        else:
            entries["other", f"how {name} is read"] = (_without(source, "invariants"), None)
    for name, action in pack.actions.items():
        entries["other", f"the action {name}"] = (_without(action, "rules", "verified", "totals", "histories"), None)
        entries |= {("other", f"the total {total.name}"): (comparable(total), None) for total in action.totals}
    entries |= {("other", f"the event {event.name}"): (comparable(event), None) for event in pack.events}
    entries["other", "the time zone"] = (pack.timezone.key, pack.timezone.key)
    return entries


def comparable(value: object) -> object:
    """Returns a part of a pack as plain values, equal where the parts are worded the same, wherever they stand."""
    if isinstance(value, Expression | Template):
        return " ".join(value.source.split())
    if is_dataclass(value):
        return {f.name: comparable(getattr(value, f.name)) for f in fields(value) if f.name != "place"}
    if isinstance(value, Mapping):
        return {name: comparable(part) for name, part in value.items()}
    return [comparable(item) for item in value] if isinstance(value, list | tuple) else value


def _without(part: object, *names: str) -> object:
    return comparable({name: value for name, value in vars(part).items() if name not in ("place", *names)})


def _cells(row: Mapping[str, Value]) -> str:
    return "; ".join(f"{column.replace('_', ' ')} {value}" for column, value in row.items())


def _rule_in_words(rule: RuleSummary) -> str:
    then = f"{rule.then}{', in shadow' if rule.shadow else ''}"
    return f"For {', '.join(map(spaced, rule.applies_to))}: when {rule.when}, {then}. {rule.reviewers or ''}".strip()
