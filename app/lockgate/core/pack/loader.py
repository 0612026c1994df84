"""Turns a pack's files into a `Pack`, or reports everything that is wrong with them.

Sections are read in the order in which they may name each other: types, settings, defines, sources, facts, totals,
rules, actions, promises, tests. A reader never stops at a mistake. It reports it, goes on with a stand-in, and marks
the name as broken, so that one load lists every mistake once. No stand-in leaves the loader: any error makes the load
fail. The result depends on the files' names and bytes alone, and each limit is checked before the work that it bounds.
A pack that a release has loaded must go on loading, so a new check is a warning.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import starmap
from zoneinfo import ZoneInfo, available_timezones

from lockgate.core.language.compiler import CALLER, EVIDENCE, Scope
from lockgate.core.language.types import Kind, Type
from lockgate.core.pack.actions import read_action, read_partial_actions, read_totals
from lockgate.core.pack.conceal_warnings import warn_of_telling_concealment
from lockgate.core.pack.defines import DefineLoader, split_signatures
from lockgate.core.pack.diagnostics import PackError
from lockgate.core.pack.documents import DocumentLoader
from lockgate.core.pack.expressions import BROKEN_TYPE, ExpressionReader, extended
from lockgate.core.pack.facts import RESERVED, FactLoader
from lockgate.core.pack.files import check_files, digest, merge
from lockgate.core.pack.key_warnings import warn_of_keys
from lockgate.core.pack.load_tests import TestLoader
from lockgate.core.pack.load_types import TypeLoader
from lockgate.core.pack.model import Action, Entity, Pack, Search, Setting, Source, SourceLocation, Table
from lockgate.core.pack.promises import PromiseLoader
from lockgate.core.pack.race_warnings import warn_of_unlocked_searches
from lockgate.core.pack.reader import Keys, Reader
from lockgate.core.pack.rules import RuleLoader
from lockgate.core.pack.slip_warnings import warn_of_setting
from lockgate.core.pack.sources import SourceLoader
from lockgate.core.pack.undo import read_undo
from lockgate.core.pack.yaml_tree import Node

__all__ = ["FORMAT", "PackError", "load_pack"]

FORMAT = "1"
_SOURCE_SECTIONS = ("entities", "searches", "tables", "documents", "history")


def load_pack(files: Mapping[str, bytes]) -> Pack:
    """Loads a pack from each file's name and bytes. Raises `PackError`."""
    reader = ExpressionReader()
    return compile_pack(reader, files, *read_sections(reader, files))


def read_sections(reader: ExpressionReader, files: Mapping[str, bytes]) -> tuple[Keys, dict[str, Keys]]:
    """Reads the YAML. Returns the pack's own keys, and the entries of each section."""
    check_files({name: len(data) for name, data in files.items()})
    header, sections = merge(reader, files)
    if "format" in header and reader.text(header["format"], FORMAT) != FORMAT:
        reader.stop(header["format"].place, f'This version of Lockgate reads only "format: {FORMAT}".')
    sections["define"] = split_signatures(reader, sections["define"])
    for reason in sections["unnoticed"].values():
        if not reader.prose(reason).strip():
            reader.error(reason.key_place, "Say why no test or promise notices this change.")
    return header, sections


def compile_pack(
    reader: ExpressionReader, files: Mapping[str, bytes], header: Keys, sections: Mapping[str, Keys]
) -> Pack:
    """Types and compiles what `read_sections` has read. Raises `PackError`."""
    _check_called_names(reader, sections)

    only_in_rules = " A total is summed after the facts are read, and only its own actions' rules and promises see it."
    reader.known_elsewhere |= dict.fromkeys(sections["totals"], only_in_rules)

    zone = _zone(reader, header.get("timezone"))
    types = TypeLoader(reader, sections["types"], zone)
    settings = _settings(reader, types, sections["settings"])
    values = {name: setting.value for name, setting in settings.items()}
    constants = Scope({"settings": Type(Kind.RECORD, fields={name: s.type for name, s in settings.items()})})
    source_names = {name for section in _SOURCE_SECTIONS for name in sections[section]}
    defines = DefineLoader(reader, types, sections["define"], source_names)
    constants = replace(constants, defines=defines.by_name)
    records_scope = extended(constants, now=Type(Kind.DATETIME), today=Type(Kind.DATE))
    steps_scope = extended(records_scope, caller=CALLER, evidence=EVIDENCE)

    declared = SourceLoader(reader, types, records_scope, values, zone)
    entities = {name: declared.entity(name, node) for name, node in sections["entities"].items()}
    sources: dict[str, Source] = {**entities}
    sources |= {name: declared.search(name, node) for name, node in sections["searches"].items()}
    sources |= {name: declared.table(name, node, files) for name, node in sections["tables"].items()}
    documents = DocumentLoader(reader)
    sources |= {name: documents.document(name, node) for name, node in sections["documents"].items()}

    partial_actions = read_partial_actions(reader, types, constants, sections["actions"])
    facts = FactLoader(reader, steps_scope, partial_actions, sources, sections["history"])
    facts.read_all()
    steps_scope = replace(steps_scope, sources=facts.signatures)
    for partial_action in partial_actions.values():
        if partial_action.unbound_params:
            partial_action.params = types.bind(partial_action.unbound_params, partial_action.scope(constants))
    sources |= sorted(facts.histories.items())
    totals = read_totals(reader, steps_scope, partial_actions, sections["totals"])
    policy = RuleLoader(reader, records_scope, steps_scope, partial_actions, totals, entities)
    rules = policy.rules(sections["rules"])
    actions = {
        name: read_action(reader, types, partial_action, steps_scope, sources, rules[name], totals[name])
        for name, partial_action in partial_actions.items()
    }
    for name, action in actions.items():
        actions[name] = replace(action, undo=read_undo(reader, action, partial_actions, constants))

    pack = Pack(
        name=reader.label(header.get("pack")),
        digest=digest(files),
        timezone=zone,
        settings=settings,
        setting_values=values,
        sources=sources,
        actions=actions,
        systems=_systems(sources, actions),
        description=reader.description(header),
        promises=tuple(filter(None, starmap(PromiseLoader(policy, actions).promise, sections["promises"].items()))),
        events=tuple(filter(None, (policy.event(name, node, types) for name, node in sections["events"].items()))),
    )
    scopes = [
        steps_scope,
        *policy.scopes.values(),
        *(extended(steps_scope, **{n: e.record}) for n, e in entities.items()),
    ]
    defines.check_alone(replace(scope, lookups=True) for scope in scopes)
    tests = tuple(starmap(TestLoader(reader, types, pack).test, sections["tests"].items()))
    if errors := reader.errors:
        raise PackError(errors)
    warn_of_unlocked_searches(reader, actions, sources)
    tables = [source for source in sources.values() if isinstance(source, Table)]
    reader.slips.check_data({name: (setting.place, setting.value) for name, setting in settings.items()}, tables)
    for name in sorted(files.keys() - {table.file for table in tables}):
        if name.lower().endswith(".csv"):
            reader.warn(
                SourceLocation(name, 1), 'No table reads this file. Name it in a table\'s "file", or remove it.'
            )
    warn_of_keys(reader, pack)
    warn_of_telling_concealment(reader, pack)
    for action in actions.values():
        if not action.verified:
            reader.warn(action.place, f"Nothing checks {action.name}, so it always goes to review. Give it a rule.")
    return replace(pack, tests=tests, warnings=reader.warnings)


def _check_called_names(reader: Reader, sections: Mapping[str, Keys]) -> None:
    first: dict[str, str] = {}
    for section in (*_SOURCE_SECTIONS, "define"):
        for name, node in sections[section].items():
            reader.check_identifier(name, node.key_place, RESERVED if section in ("entities", "searches") else ())
            if (other := first.setdefault(name, section)) != section:
                reader.error(node.key_place, f'"{name}" is also declared under "{other}". Rename one.')
                reader.broken.add(name)


@cache
def _zone_names() -> frozenset[str]:
    # "localtime" would make a verdict depend on the machine.
    return frozenset(available_timezones() - {"localtime"})


def _zone(reader: Reader, node: Node | None) -> ZoneInfo:
    return ZoneInfo((node and reader.reference(node, "There is no time zone", _zone_names())) or "UTC")


def _settings(reader: Reader, types: TypeLoader, declared: Keys) -> dict[str, Setting]:
    fields = {}
    values = {}
    for name, node in declared.items():
        reader.check_identifier(name, node.key_place)
        if node.entries is None:
            reader.error(node.place, "A setting has a type and a value, such as {type: int, value: 5}.")
            fields[name] = BROKEN_TYPE
        else:
            keys = dict(reader.keys(node, "setting"))
            values[name] = keys.pop("value", None)
            fields[name] = types.from_keys(keys, node, "either")
        if fields[name] is BROKEN_TYPE:
            reader.broken.add(name)
    record = Type(Kind.RECORD, fields=fields)
    bound = types.bind(record, Scope({"settings": record})).fields
    for name, type_ in bound.items():
        if value := values.get(name):
            warn_of_setting(reader, value, type_)
    return {
        name: Setting(
            type_, types.values.read(value, type_) if (value := values.get(name)) else None, declared[name].key_place
        )
        for name, type_ in bound.items()
    }


def _systems(sources: Mapping[str, Source], actions: Mapping[str, Action]) -> frozenset[str]:
    calls = [call for action in actions.values() for call in action.write]
    queries = [source.read for source in sources.values() if isinstance(source, Entity | Search)]
    queries += [call.find for call in calls if call.find]
    return frozenset({call.system for call in calls} | {query.system for query in queries})
