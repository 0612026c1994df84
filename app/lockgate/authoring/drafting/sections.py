"""Writes one operation as the lines of an action, an entity, a search or a test."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from lockgate.authoring.drafting.model import DraftType, Operation, Parameter
from lockgate.authoring.drafting.names import aliases, looks_secret, unused
from lockgate.authoring.drafting.openapi import NAMED_ID, PLACEHOLDER
from lockgate.authoring.drafting.samples import sample
from lockgate.authoring.drafting.schemas import jmespath_to
from lockgate.authoring.drafting.yaml_text import block, comment, commented_out, entry, heading
from lockgate.core.language.types import COMPOUNDS, TEXTS, Json, Kind

_NAMES_A_RECORD = re.compile(r"id|uuid|sid|number|status|state|sha|html_url", re.IGNORECASE)
_PAGING = re.compile(r"page\w*|per_?page|limit|offset|skip|cursor|\w*(after|before)|max_?results", re.IGNORECASE)
_MOST_OTHER_IDS = 2
_MOST_NOTES = 12
_EFFECTS = "TODO facts and effects: the records that rules should read, and how this write changes them."
_FIND = (
    "TODO find: a read that tells whether this write happened. Without it, or an idempotency key, a lost reply ends as "
    "unknown. Try it with `lockgate system probe`."
)


def action(name: str, operation: Operation, key: Sequence[Parameter], system: str) -> list[str]:
    own_names = aliases(operation.parameters)
    lines = [*heading(name), *_notes(operation, own_names)]
    if operation.description:
        lines += entry("description", operation.description, 4)
    lines += block("params", {p.name: _declaration(p.type) for p in operation.parameters}, 4)
    if own_names:
        lines += entry("aliases", own_names, 4)
    if free := [p.name for p in key if p.type.kind is Kind.TEXT]:
        lines += comment(f"TODO If other capitals or spaces mean the same, write fold({free[0]}) before any use.", 4)
    lines += entry("key", [parameter.name for parameter in key], 4)
    lines += comment(_EFFECTS, 4)
    call = {"system": system, **_request(operation, operation.parameters)}
    if spellings := _spellings(operation):
        call["spellings"] = spellings
    if result := _result(operation):
        call["result"] = result
    return [*lines, *block("write", call, 4), *comment(_FIND, 6)]


def is_entity(operation: Operation) -> bool:
    """Returns whether a read gives one record, which its parameters name."""
    return not operation.reply.items and any(not parameter.type.optional for parameter in operation.parameters)


def source(name: str, operation: Operation, system: str) -> list[str]:
    """Returns an entity or a search. One that lacks what it needs to load is commented out."""
    entity = is_entity(operation)
    given = [p for p in operation.parameters if not p.type.optional or not (entity or _PAGING.fullmatch(p.name))]
    args = [parameter for parameter in given if parameter.type.kind not in COMPOUNDS]
    names = {parameter.name for parameter in args}
    fields = {
        field: _declaration(part) for field, part in operation.reply.fields.items() if not (entity and field in names)
    }
    read = {"system": system, **_request(operation, args)}
    lines = [*heading(name), *_notes(operation)]
    if operation.description:
        lines += entry("description", operation.description, 4)
    if args:
        lines += block("id" if entity else "args", {p.name: _declaration(p.type) for p in args}, 4)
    lines += block("read", read if entity else read | {"items": operation.reply.items or "[@]"}, 4)
    if operation.reply.items:
        lines += comment("TODO paging: if the system pages, its first page now looks like the whole list.", 6)
        lines += comment("TODO match: the values that every row must have.", 6)
    lines += comment("TODO Keep the fields that rules need. Mark those that are personal, or volatile.", 4)
    lines += block("fields", fields, 4)
    if lists := [p.name for p in given if p.type.kind in COMPOUNDS and not p.type.optional]:
        return [*comment(f"TODO A read takes single values, and this needs {lists[0]}.", 2), *commented_out(lines, 2)]
    if not fields and not entity:
        return [*comment("TODO The document names no field of this reply. Add some.", 2), *commented_out(lines, 2)]
    return lines


def reading_tool(operation: Operation, system: str) -> list[str]:
    """Returns a comment that holds the call of a tool which says that it only reads."""
    advice = f"TODO The server says that {operation.target} only reads. If you trust that, use it in a read or a find:"
    call = {"system": system, **_request(operation, operation.parameters)}
    return [*comment(advice, 0), *commented_out(block("read", call, 0), 0)]


def test(name: str, operation: Operation, key: Collection[Parameter]) -> list[str]:
    given = [parameter for parameter in operation.parameters if not parameter.type.may_be_left_out or parameter in key]
    values = {parameter.name: sample(parameter.type) for parameter in given}

    def sent(parameter: Parameter) -> Json:
        value = values[parameter.name]
        return parameter.separator.join(map(_as_text, value)) if parameter.separator else value

    write = _layout(operation, given, sent, str)
    for part in ("pin", "headers"):
        write.pop(part, None)
    lines = [*heading(f"{name} goes to a person"), *block("propose", {"action": name, "params": values}, 4)]
    return [*lines, *block("expect", {"verdict": "review", "reasons": ["unverified_action"], "write": write}, 4)]


def _notes(operation: Operation, aliased: Collection[str] = ()) -> list[str]:
    unexplained = (p for p in operation.parameters if p.name != p.wire_name and p.name not in aliased)
    renamed = [f"{p.name} is the {p.place}'s {p.wire_name}." for p in unexplained]
    notes = [f"TODO {note}" for note in dict.fromkeys(operation.notes)]
    if len(notes) > _MOST_NOTES:
        notes.sort(key=lambda note: "although it is required" not in note)
        notes[_MOST_NOTES:] = [f"TODO There are {len(notes) - _MOST_NOTES} more differences from the document."]
    return [line for note in (*renamed, *notes) for line in comment(note, 4)]


def _declaration(drafted: DraftType) -> Json:
    keys = {"type": drafted.kind.value, **drafted.keys}
    if drafted.fields:
        keys["fields"] = {name: _declaration(part) for name, part in drafted.fields.items()}
    if drafted.items:
        keys["items" if drafted.kind is Kind.LIST else "values"] = _declaration(drafted.items)
    return keys if len(keys) > 1 else drafted.kind.value


def _request(operation: Operation, parameters: Sequence[Parameter]) -> dict[str, Json]:
    item = unused("item", {parameter.name for parameter in operation.parameters})

    def placeholder(parameter: Parameter) -> str:
        name, items = parameter.name, parameter.type.items
        if parameter.fallback:
            return f"{{default({name}, {parameter.fallback})}}"
        if not (parameter.separator and items):
            return f"{{{name}}}"
        texts = name if items.kind in TEXTS else f"(text({item}) for {item} in {name})"
        joined = f'join({texts}, "{parameter.separator}")'
        return f"{{{joined} if exists({name}) else none}}" if parameter.type.optional else f"{{{joined}}}"

    return _layout(operation, parameters, placeholder, lambda part: re.sub("[{}]", r"\g<0>\g<0>", part))


def _layout(
    operation: Operation,
    parameters: Sequence[Parameter],
    value: Callable[[Parameter], Json],
    literal: Callable[[str], str],
) -> dict[str, Json]:
    """Returns a call with each parameter's `value` in its place. `literal` spells the rest of the path."""

    def at(place: str) -> dict[str, Json]:
        return {parameter.wire_name: value(parameter) for parameter in parameters if parameter.place == place}

    if operation.method == "tool":
        return {"tool": operation.target, "pin": operation.pin, "arguments": at("body")}
    in_path = at("path")
    parts = enumerate(PLACEHOLDER.split(operation.target))
    path = "".join(_as_text(in_path.get(part, part)) if number % 2 else literal(part) for number, part in parts)
    headers = at("header") | ({"Content-Type": operation.content_type} if operation.content_type else {})
    call = {operation.method: path} | {
        name: part for name, part in (("query", at("query")), ("headers", headers)) if part
    }
    if whole := at("whole_body"):
        call["body"] = next(iter(whole.values()))
    elif operation.has_body and all(parameter.place != "whole_body" for parameter in operation.parameters):
        call["body"] = at("body")
    return call


def _as_text(value: Json) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _spellings(operation: Operation) -> dict[str, Json]:
    """Returns the body's decimals that go as JSON numbers, and its fields that go as null if they are left out."""
    sent = (p for p in operation.parameters if p.place in ("body", "whole_body") and not (p.separator or p.fallback))
    fields = (pair for p in sent for pair in _named_parts((p.wire_name,) if p.place == "body" else (), p.type))
    spellings: dict[str, Json] = {}
    for names, drafted in fields:
        # A tool's connector knows the numbers from its schema.
        is_number = operation.method != "tool" and _is_numbers(drafted)
        if drafted.always_sent and names and not any("." in name for name in names):
            spellings[".".join(names)] = {"absent": [None]} | ({"money": "number"} if is_number else {})
        elif is_number:
            spellings[".".join(names)] = "number"
    return spellings


def _named_parts(names: tuple[str, ...], drafted: DraftType) -> Iterator[tuple[tuple[str, ...], DraftType]]:
    """Yields each part that `spellings` can name. The items of a list or a map share its name."""
    yield names, drafted
    for inner, part in _without_lists(drafted).fields.items():
        yield from _named_parts((*names, inner), part)


def _without_lists(drafted: DraftType) -> DraftType:
    return _without_lists(drafted.items) if drafted.items and drafted.kind is Kind.LIST else drafted


def _is_numbers(drafted: DraftType) -> bool:
    return not _without_lists(drafted).fields and _holds_number(drafted)


def _holds_number(drafted: DraftType) -> bool:
    parts = [drafted.items] if drafted.items else drafted.fields.values()
    return drafted.is_number or any(map(_holds_number, parts))


def _result(operation: Operation) -> dict[str, str]:
    """Returns the reply's fields that name the record. Agents see a result, so no others are taken."""
    fields = {} if operation.reply.items else operation.reply.fields
    names = [name for name in fields if _NAMES_A_RECORD.fullmatch(name)]
    if "id" not in map(str.lower, names):
        names += [name for name in fields if NAMED_ID.fullmatch(name) and not looks_secret(name)][:_MOST_OTHER_IDS]
    return {name: fields[name].keys.get("from", jmespath_to(name)) for name in names}
