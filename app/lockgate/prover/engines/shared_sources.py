"""Pairs the sources of two versions, so that both decide on the same replies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import cast

from lockgate.core.language.subtyping import most_places
from lockgate.core.language.types import TEXTS, Kind, Type
from lockgate.core.pack.fingerprints import Fingerprints
from lockgate.core.pack.model import Document, Entity, History, Pack, Search, Source, Total
from lockgate.core.pack.tallies import counts_alike, tallies
from lockgate.prover.encoding import pack_queries
from lockgate.prover.encoding.sources import as_left, rows_type, total_type
from lockgate.prover.encoding.symbols import Unsupported
from lockgate.prover.encoding.texts import fits


class PairedSources:
    """Pairs each source of the old version with one of the new.

    A source's counterpart has its name or, if that is gone, is read in the same way.
    """

    def __init__(self, old: Pack, new: Pack) -> None:
        self._packs = old, new
        self._prints = Fingerprints(old), Fingerprints(new)
        self.pairs = [(one, new.sources[name]) for name, one in old.sources.items() if name in new.sources]
        self.pairs = [(one, other) for one, other in self.pairs if type(one) is type(other)]
        added = [source for name, source in new.sources.items() if name not in old.sources]
        for one in (source for name, source in old.sources.items() if name not in new.sources):
            alike = (
                other for other in added if isinstance(one, Entity | Search | Document) and type(other) is type(one)
            )
            if other := next((other for other in alike if not self.read_differently(one, other)), None):
                self.pairs.append((one, other))
                added.remove(other)

    def name(self, source: Source) -> str:
        return self._versions(source)[0].name

    def shape(self, source: Source | Total, *, as_planned: bool = False) -> Type:
        if isinstance(source, Total):
            packs = (pack for pack in self._packs if pack_queries.totals_named(pack, source.name))
            types = [total_type(pack, source.name) for pack in packs]
        else:
            types = [self._replies(version, as_planned) for version in self._versions(source)]
        return self.wider(types[0], types[-1], given=False) if types[1:] else types[0]

    def _versions(self, source: Source) -> tuple[Source, ...]:
        return next((pair for pair in self.pairs if source in pair), (source,))

    def _replies(self, source: Source, as_planned: bool) -> Type:
        if isinstance(source, Search | History | Document):
            return rows_type(source)
        pack = next(pack for pack in self._packs if pack.sources.get(source.name) is source)
        effects = pack_queries.effects_on(pack, source.name, events=False) if as_planned else ()
        return as_left(cast(Entity, source), effects)

    def read_differently(self, old: Source, new: Source) -> bool:
        """Returns whether the same record in the system may now give other values."""
        if isinstance(old, Document) and isinstance(new, Document):
            return not self._alike(replace(old, name=""), replace(new, name=""))
        if not (isinstance(old, Entity | Search) and isinstance(new, Entity | Search)):
            return False
        if not self._alike(old.read, new.read) or old.args.keys() != new.args.keys():
            return True
        if isinstance(old, Entity) and isinstance(new, Entity) and (old.declared ^ new.declared) & old.args.keys():
            return True
        return any(self._picked_differently(one, other) for _, one, other in shared_parts(old.record, new.record))

    def _picked_differently(self, old: Type, new: Type) -> bool:
        # A system may send times without an offset, and amounts in their currency's minor units.
        moved = old.kind is Kind.DATETIME and self._packs[0].timezone.key != self._packs[1].timezone.key
        terms = [(part.source, part.nullable, repr(part.spelling), spelling_of(part)) for part in (old, new)]
        return moved or terms[0] != terms[1] or not self._alike(old.currency, new.currency)

    def _alike(self, old: object, new: object) -> bool:
        return self._prints[0].of_declaration(old) == self._prints[1].of_declaration(new)

    def wider(self, one: Type, other: Type, *, given: bool) -> Type:
        """Returns a type for the values of both. An agent may leave out a field that only one has."""
        if self._alike(one, other):
            return one
        optional, kinds = one.optional or other.optional, {one.kind, other.kind}
        if kinds == {Kind.ENUM}:
            return Type(Kind.ENUM, optional, values=tuple(dict.fromkeys(one.values + other.values)))
        if kinds <= TEXTS:
            return Type(Kind.TEXT, optional)
        if len(kinds) > 1:
            raise Unsupported(f"a field changes from {one.kind} to {other.kind}")
        if one.items:
            most = None if one.max_items is None or other.max_items is None else max(one.max_items, other.max_items)
            return Type(one.kind, optional, items=self.wider(one.item, other.item, given=given), max_items=most)
        merged = {}
        for name, field in {**one.fields, **other.fields}.items():
            shared = name in one.fields and name in other.fields
            alone = replace(field, optional=True) if given else field
            merged[name] = self.wider(one.fields[name], field, given=given) if shared else alone
        if given and one.ignore_extra != other.ignore_extra:
            # One version drops a field that neither declares, and the other refuses it.
            names = (f"undeclared{serial or ''}" for serial in count())
            merged[next(name for name in names if name not in merged)] = Type(Kind.BOOL, optional=True)
        places = [most_places(one), most_places(other)] if one.kind is Kind.DECIMAL else [None]
        return Type(one.kind, optional, fields=merged, places=None if None in places else max(cast(list[int], places)))


def counting_on(old: Pack, new: Pack) -> Pack:
    """Returns the new version with the old wording of each total and history that it only rewords, and so keeps."""
    before = tallies(old)
    kept = {name: before[name].definition for name in tallies(new) if name in before and counts_alike(name, old, new)}
    sources = {
        name: replace(source, definition=kept[name]) if isinstance(source, History) and name in kept else source
        for name, source in new.sources.items()
    }
    actions = {
        name: replace(
            action,
            totals=tuple(replace(total, definition=kept.get(total.name, total.definition)) for total in action.totals),
            histories=tuple(cast(History, sources[history.name]) for history in action.histories),
        )
        for name, action in new.actions.items()
    }
    return replace(new, sources=sources, actions=actions)


def spelling_of(declared: Type) -> tuple[object, ...]:
    """Returns what reading may make of a text other than itself: its format's spelling, or nothing if it is blank."""
    blanks = [
        blank
        for blank in ("", " ", "null")
        if declared.kind is Kind.TEXT and declared.optional and fits(blank, declared)
    ]
    return declared.format, *blanks


def shared_parts(old: Type, new: Type, path: str = "") -> Iterator[tuple[str, Type, Type]]:
    """Yields the two types, and each field or item that both have, with its dotted path."""
    yield path, old, new
    if old.items and new.items:
        yield from shared_parts(old.items, new.items, path)
    for name, field in old.fields.items():
        if name in new.fields:
            yield from shared_parts(field, new.fields[name], f"{path}.{name}" if path else name)
