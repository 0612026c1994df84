"""Shows a pack's tables as rows of readable text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from lockgate.authoring.edit_tables import named_table
from lockgate.authoring.pack_cache import PackCache, PackRef
from lockgate.authoring.readable import readable
from lockgate.core.language.types import NUMBERS, Value
from lockgate.core.pack.model import Table

_SHOWN_ROWS = 25  # of each table, beside the rules
_NARROW_TABLE = 45  # characters of a row


@dataclass(frozen=True, slots=True)
class TableSummary:
    name: str
    description: str | None
    file: str
    columns: dict[str, str | None]  # with their descriptions
    numeric: list[bool]  # by column
    rows: list[list[str]]  # some of them
    size: int

    @property
    def is_wide(self) -> bool:
        """Whether it needs a page's whole width."""
        return sum(max(map(len, column)) for column in zip(self.columns, *self.rows, strict=True)) > _NARROW_TABLE


def table_rows(cache: PackCache, ref: PackRef, name: str, start: int, most: int) -> TableSummary:
    """Returns a table with up to `most` of its rows, from the one at `start`."""
    return table_summary(named_table(cache, ref, name), start, most)


def table_summary(table: Table, start: int = 0, most: int = _SHOWN_ROWS) -> TableSummary:
    fields = table.record.fields
    columns = {name: declared.description for name, declared in fields.items()}
    numeric = [declared.kind in NUMBERS for declared in fields.values()]
    rows = [row_in_words(table, record) for record in list(table.rows.values())[start : start + most]]
    return TableSummary(table.name, table.description, table.file, columns, numeric, rows, len(table.rows))


def row_in_words(table: Table, record: Mapping[str, Value]) -> list[str]:
    return [readable(record[name], declared, dict(record)) for name, declared in table.record.fields.items()]
