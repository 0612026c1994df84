"""Summarises a pack for a controller: its actions, settings, tables, rules and promises."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from lockgate.authoring.pack_cache import Files, PackCache, PackRef
from lockgate.authoring.plain_english import in_words, variables_in_words
from lockgate.authoring.readable import readable
from lockgate.authoring.review_words import promise_in_words, review_in_words
from lockgate.authoring.setting_fields import SettingField, choices_of, setting_fields
from lockgate.authoring.table_summary import TableSummary, table_summary
from lockgate.core.case import canonical_values
from lockgate.core.language.tree import Lookup
from lockgate.core.language.types import Json, Kind, Type, Value
from lockgate.core.language.values import to_json
from lockgate.core.pack.defines import split_signatures
from lockgate.core.pack.expressions import ExpressionReader
from lockgate.core.pack.files import merge
from lockgate.core.pack.model import Entity, Fact, Pack, Rule, SourceLocation, Table, Verdict
from lockgate.core.pack.yaml_tree import Node

_NAME = re.compile(r"(?<![\w.])\w+")
_LONGEST_INLINE = 60  # characters of a setting's value, to be quoted in a rule


@dataclass(frozen=True, slots=True)
class DefineSummary:
    name: str
    words: str
    written: Json
    description: str | None


@dataclass(frozen=True, slots=True)
class RuleSummary:
    """A rule or an invariant."""

    name: str
    applies_to: tuple[str, ...]
    when: str
    source: str
    then: Verdict
    message: str
    place: SourceLocation
    reviewers: str | None = None
    shadow: bool = False
    description: str | None = None
    terms: tuple[DefineSummary, ...] = ()


@dataclass(frozen=True, slots=True)
class PromiseSummary:
    name: str
    words: str
    description: str | None


@dataclass(frozen=True, slots=True)
class TestSummary:
    """A test, as a proposal to start from."""

    name: str
    action: str
    params: dict[str, str]


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: Kind
    optional: bool
    choices: tuple[str, ...]
    description: str | None


@dataclass(frozen=True, slots=True)
class PackSummary:
    name: str
    description: str | None
    actions: dict[str, list[Parameter]]
    settings: list[SettingField]
    tables: list[TableSummary]
    rules: list[RuleSummary]
    invariants: list[RuleSummary]
    terms: dict[str, DefineSummary]
    promises: list[PromiseSummary]
    states: dict[str, dict[str, list[str]]]
    samples: list[TestSummary]


def summarise(cache: PackCache, ref: PackRef) -> PackSummary:
    pack = cache.pack(ref)
    env = {"settings": pack.setting_values}
    values = {name: readable(setting.value, setting.type, env) for name, setting in pack.settings.items()}
    return summary_of(
        pack, cache.files(ref), {name: text for name, text in values.items() if len(text) <= _LONGEST_INLINE}
    )


def summary_of(pack: Pack, files: Files, values: Mapping[str, str]) -> PackSummary:
    """Summarises a loaded pack. `values` are the settings to quote in the rules that use them."""
    entities = [source for source in pack.sources.values() if isinstance(source, Entity)]
    uses: dict[str, list[tuple[str, Rule]]] = {}
    for action in pack.actions.values():
        for rule in action.rules:
            uses.setdefault(rule.name, []).append((action.name, rule))
    tables = _table_facts(pack)
    terms = _terms(files, values, tables)
    words = partial(in_words, settings=values, defines=terms, tables=tables)
    rules = [_rule_summary(found[0][1], tuple(action for action, _ in found), words, terms) for found in uses.values()]
    invariants = [
        RuleSummary(
            i.name,
            (e.name,),
            words(i.never.source, condition=True),
            i.never.source,
            Verdict.REJECT,
            i.message.source,
            i.place,
        )
        for e in entities
        for i in e.invariants
    ]
    return PackSummary(
        pack.name,
        pack.description,
        {name: _parameters(action.params) for name, action in pack.actions.items()},
        sorted(
            (setting for setting, _, _ in setting_fields(pack)),
            key=lambda setting: (setting.place.file, setting.place.line),
        ),
        [table_summary(source) for source in pack.sources.values() if isinstance(source, Table)],
        sorted(rules, key=lambda rule: (rule.place.file, rule.place.line)),
        invariants,
        terms,
        [
            PromiseSummary(promise.name, promise_in_words(promise, words), promise.description)
            for promise in pack.promises
        ],
        {f"{e.name}.{field}": _moves(moves) for e in entities for field, moves in e.transitions.items()},
        [TestSummary(t.name, t.steps[0].action, _as_typed(t.steps[0].params)) for t in pack.tests if len(t.steps) == 1],
    )


def table_of(pack: Pack, fact: Fact) -> str | None:
    """Returns the name of the table that a fact is a row of, if it is one."""
    node = fact.value.node
    return node.source if isinstance(node, Lookup) and isinstance(pack.sources.get(node.source), Table) else None


def _table_facts(pack: Pack) -> dict[str, str]:
    """Returns the table of each fact that is a table's row, unless another action has its name for something else."""
    sources: dict[str, set[str | None]] = {}
    for fact in (fact for action in pack.actions.values() for fact in action.facts):
        sources.setdefault(fact.name, set()).add(table_of(pack, fact))
    return {name: table for name, (table, *others) in sources.items() if table and not others}


def _rule_summary(
    rule: Rule, actions: tuple[str, ...], words: Callable[..., str], terms: Mapping[str, DefineSummary]
) -> RuleSummary:
    when = words(rule.when.source, condition=True)
    source = rule.when.source
    if rule.each:
        items = words(rule.each.source.source)
        when = f"for some {variables_in_words(rule.each.variable)} in {items}, {when}"
    reviewers = review_in_words(rule.review) if rule.review else None
    return RuleSummary(
        rule.name,
        actions,
        when,
        source,
        rule.then,
        rule.message.source,
        rule.place,
        reviewers,
        rule.shadow,
        rule.description,
        tuple(terms[name] for name in dict.fromkeys(_NAME.findall(source)) if name in terms),
    )


def _moves(moves: Mapping[Value, frozenset[Value]]) -> dict[str, list[str]]:
    return {
        str(canonical_values([state])[0]): sorted(map(str, canonical_values(onward - {state})))
        for state, onward in moves.items()
    }


def _terms(files: Files, values: Mapping[str, str], tables: Mapping[str, str]) -> dict[str, DefineSummary]:
    """Reads the defines from the files, since a loaded pack has them inlined."""
    reader = ExpressionReader()
    terms = {}
    defines = split_signatures(reader, merge(reader, files)[1]["define"])
    for name, node in defines.items():
        keys = node.entries or {"value": node}
        words = in_words((keys["value"].text or "").rstrip(), values, defines, tables)
        terms[name] = DefineSummary(
            name, words, _written(node), keys["description"].text if "description" in keys else None
        )
    return terms


def _written(node: Node) -> Json:
    if node.entries is not None:
        return [(name, _written(part)) for name, part in node.entries.items()]
    return node.text if node.items is None else [_written(item) for item in node.items]


def _parameters(params: Type) -> list[Parameter]:
    return [Parameter(name, p.kind, p.optional, choices_of(p), p.description) for name, p in params.fields.items()]


def _as_typed(params: Json) -> dict[str, str]:
    given = to_json(params) if isinstance(params, dict) else {}
    return {
        name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        for name, value in given.items()
        if value is not None
    }
