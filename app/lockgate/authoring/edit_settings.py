"""Changes settings as a form gives them. Comments, order and layout stay."""

from __future__ import annotations

import re
from collections.abc import Mapping

from lockgate.authoring.edit_tables import which_number
from lockgate.authoring.pack_cache import PackCache, PackRef
from lockgate.authoring.setting_fields import SettingField, setting_fields
from lockgate.authoring.yaml_edit import Span, YamlEditor, in_flow
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.display import show
from lockgate.core.language.types import NUMBERS, Kind, Type, Value
from lockgate.core.language.values import InvalidValue
from lockgate.core.pack.cells import CellLocale
from lockgate.core.pack.model import Pack

_COMMENT = re.compile(r"#[^\r\n]*")


def set_settings(cache: PackCache, ref: PackRef, typed: Mapping[str, str]) -> dict[str, bytes]:
    """Sets the typed values, and returns the files that change.

    A refusal has `fields`: what is wrong with each value.
    """
    pack = cache.pack(ref)
    files = cache.files(ref)
    sources: dict[str, YamlEditor] = {}
    problems = {}
    for setting, declared, old in setting_fields(pack):
        if setting.form == "file" or typed.get(setting.name, setting.written).strip() == setting.written:
            continue
        try:
            if (value := _read(pack, declared, typed[setting.name], setting.written)) != old:
                source = sources.get(setting.place.file) or YamlEditor(files[setting.place.file])
                sources[setting.place.file] = source
                _write(source, setting, declared, value, pack)
        except InvalidValue as mismatch:
            problems[setting.name] = f"{str(mismatch)[:1].upper()}{str(mismatch)[1:].rstrip('.')}."
    if problems:
        raise InvalidRequest("Nothing was saved. Correct the marked values.", fields=problems)
    return {name: source.result() for name, source in sources.items()}


def _read(pack: Pack, declared: Type, text: str, written: str) -> Value:
    single = declared.items or declared
    cells = [line.strip() for line in text.splitlines() if line.strip()] if declared.items else [text.strip()]
    if not any(cells) and declared.optional:
        return None
    if cells == [""]:
        raise InvalidValue("this needs a value")
    for cell in cells:
        if single.kind in NUMBERS and cell not in written.splitlines() and (question := which_number(cell)):
            raise InvalidValue(question)
    locale = CellLocale.of([(single, cell) for cell in cells], ",", pack.timezone)
    values = [locale.value(single, cell, {"settings": pack.setting_values}) for cell in cells]
    return values if declared.items else values[0]


def _write(source: YamlEditor, setting: SettingField, declared: Type, value: Value, pack: Pack) -> None:
    name, *fields = setting.name.split(".")
    path = ["settings", name, "value", *fields]
    parent = source.at(*path[:-1])
    key = path[-1]
    if parent is None or parent.kind != "mapping":
        raise InvalidValue(f"an alias in {setting.place.file} gives this its value, so change it in that file")
    single = declared.items or declared

    def as_yaml(item: Value) -> str:
        text = show(item, single, {"settings": pack.setting_values})
        return text if single.kind is Kind.BOOL else in_flow(text)

    items = [as_yaml(item) for item in value] if isinstance(value, list) else None
    text = "null" if value is None else as_yaml(value) if items is None else f"[{', '.join(items)}]"
    span = parent.entries.get(key)
    if span is None:
        source.add_entry(parent, key, text)
    elif span.kind == "list" and not span.flow:
        _write_block_list(source, parent.keys[key], span, items or [], text)
    elif comments := _comments_in(source, span):
        indent = " " * (parent.keys[key].column + 2)
        source.replace_value(
            span, "[" + "".join(f"\n{indent}{line}" for line in [*comments, ", ".join(items or []) + "]"])
        )
    else:
        source.replace_value(span, text)


def _comments_in(source: YamlEditor, span: Span) -> list[str]:
    edges = [span.start, *(edge for item in span.items for edge in (item.start, item.end)), span.end]
    gaps = zip(edges[::2], edges[1::2], strict=True) if span.kind == "list" else ()
    return [comment for start, end in gaps for comment in _COMMENT.findall(source.text, start, end)]


def _write_block_list(source: YamlEditor, key: Span, span: Span, items: list[str], whole: str) -> None:
    """Rewrites a list that has an item a line.

    Items that stay keep their lines. One that goes leaves its comment behind.
    """
    text = source.text
    pending = list(items)
    for item in span.items:
        if pending and in_flow(item.text) == pending[0]:
            del pending[0]
            continue
        dash = text.rindex("-", 0, item.start)
        end = source.line_end(item.end)
        if comment := _COMMENT.search(text, item.end, end):
            source.replace(dash, comment.start(), "")
        else:
            source.replace(len(text[:dash].rstrip(" ").removesuffix("\n").removesuffix("\r")), end, "")
    first = text.rindex("-", 0, span.items[0].start)
    indent = " " * (first - text.rfind("\n", 0, first) - 1)
    end = source.line_end(span.end)
    source.replace(end, end, "".join(f"\n{indent}- {item}" for item in pending))
    if not items:
        colon = text.index(":", key.end) + 1
        source.replace(colon, colon, f" {whole}")
