"""Lists a pack's settings as the fields of a form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lockgate.authoring.readable import readable
from lockgate.core.language.display import show
from lockgate.core.language.types import COMPOUNDS, Kind, Type, Value
from lockgate.core.pack.model import Pack, SourceLocation


@dataclass(frozen=True, slots=True)
class SettingField:
    """A setting, or one field of a setting that is a record."""

    name: str
    description: str | None
    shown: str
    written: str  # as a form holds it; a list has an item a line
    form: str  # text, lines, choice, or file for what only the editor can change
    choices: tuple[str, ...]
    place: SourceLocation


def setting_fields(pack: Pack) -> Iterator[tuple[SettingField, Type, Value]]:
    env = {"settings": pack.setting_values}

    def of(
        name: str, declared: Type, value: Value, place: SourceLocation
    ) -> Iterator[tuple[SettingField, Type, Value]]:
        if declared.kind is Kind.RECORD and value is not None:
            for field, part in declared.fields.items():
                yield from of(f"{name}.{field}", part, value[field], place)
            return
        if declared.kind is Kind.MAP:
            shown = show(value, declared, env)
            yield SettingField(name, declared.description, shown, shown, "file", (), place), declared, value
            return
        single = declared.items or declared
        items = value or [] if declared.items else [] if value is None else [value]
        texts = [show(item, single, env) for item in items]
        choices = choices_of(declared)
        form = "lines" if declared.items else "choice" if choices else "text"
        if single.kind in COMPOUNDS or not all(t and t == t.strip() and t.isprintable() for t in texts):
            form = "file"
        shown = readable(value, declared, env)
        yield SettingField(name, declared.description, shown, "\n".join(texts), form, choices, place), declared, value

    for name, setting in pack.settings.items():
        yield from of(name, setting.type, setting.value, setting.place)


def choices_of(declared: Type) -> tuple[str, ...]:
    choices = ("true", "false") if declared.kind is Kind.BOOL else declared.values
    return ("", *choices) if choices and declared.optional else choices
