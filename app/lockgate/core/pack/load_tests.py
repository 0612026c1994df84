"""Reads a pack's own tests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, reduce
from typing import cast
from urllib.parse import parse_qsl

from lockgate.core.case import Caller, CanonicalValues, Evidence, KeyHistory, KeyOwner, canonical_values
from lockgate.core.encoding import loads
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.types import Json, Kind, Type, Value
from lockgate.core.pack.calls import WRITE_METHODS
from lockgate.core.pack.effects import flattened, written_path
from lockgate.core.pack.expressions import BROKEN_TYPE, SCALARS, ExpressionReader
from lockgate.core.pack.load_replies import ReplyLoader
from lockgate.core.pack.load_types import TypeLoader
from lockgate.core.pack.model import Entity, Pack, Source, Table, Total, Verdict
from lockgate.core.pack.reader import Keys, untyped
from lockgate.core.pack.test_model import EarlierStep, Expectation, Given, GivenFile, PackTest, ProposedStep
from lockgate.core.pack.yaml_tree import Node

_DEFAULT_CALLER = Caller("agent")
_DEFAULT_MEDIA_TYPE = "application/pdf"
_FIRST_YEAR = 1900
_LAST_YEAR = 9000
_DATETIME = Type(Kind.DATETIME)


@dataclass(frozen=True)
class TestLoader:
    reader: ExpressionReader
    types: TypeLoader
    pack: Pack

    def test(self, name: str, node: Node) -> PackTest:
        reader = self.reader
        keys = reader.keys(node, "test")
        now = self._moment(keys.get("now"), datetime(2026, 1, 1, 12, tzinfo=self.pack.timezone))
        caller = self._caller(keys.get("caller"), _DEFAULT_CALLER)
        expect = reader.keys_or(keys["expect"], "expectation", "verdict") if "expect" in keys else {}
        reasons = frozenset(reader.text(item) for item in reader.many(expect.get("reasons")))
        steps, evidence = self._steps(keys.get("propose"), known_actions="unknown_action" not in reasons)
        evidence += reader.many(keys.get("evidence"))
        files: dict[str, GivenFile] = {}
        raw = ReplyLoader(
            reader, self.pack, lambda value, type_: self.types.values.read(value, _loose(type_)), self._call
        )
        return PackTest(
            name=name,
            place=node.key_place,
            now=now,
            caller=caller,
            evidence=tuple(self._evidence(item, files) for item in evidence),
            files=files,
            settings={
                setting: self.types.values.read(value, self.pack.settings[setting].type)
                for setting, value in self._known(keys.get("settings"), "There is no setting", self.pack.settings)
            },
            given={
                source: self._given(source, rows)
                for source, rows in self._known(keys.get("given"), "There is no source", self.pack.sources)
            },
            totals=self._totals(keys.get("totals")),
            unavailable=frozenset(read for item in reader.many(keys.get("unavailable")) for read in self._reads(item)),
            history=tuple(self._earlier(item, now, caller, files) for item in reader.many(keys.get("history"))),
            replies=raw.replies(keys.get("replies")),
            finds=raw.finds(keys.get("find")),
            systems=raw.systems(keys.get("systems")),
            steps=steps,
            expect=Expectation(
                verdict=Verdict(reader.choice(expect.get("verdict"), "verdict", "accept")),
                reasons=reasons if "reasons" in expect else None,
                shadow=frozenset(map(reader.text, reader.many(expect["shadow"]))) if "shadow" in expect else None,
                replayed=reader.flag(expect["replayed"]) if "replayed" in expect else None,
                facts=self._facts(expect.get("facts"), steps),
                effects=self._effects(expect.get("effects"), steps),
                write=tuple(map(self._call, reader.many(expect["write"]))) if "write" in expect else None,
            ),
        )

    @cached_property
    def _declared_totals(self) -> dict[str, Total]:
        return {total.name: total for action in self.pack.actions.values() for total in action.totals}

    def _known(self, node: Node | None, what: str, known: Mapping[str, object]) -> list[tuple[str, Node]]:
        entries = self.reader.named(node)
        for name in [name for name in entries if name not in known]:
            self.reader.unknown(entries[name].key_place, what, name, known)
        return [(name, value) for name, value in entries.items() if name in known and name not in self.reader.broken]

    def _moment(self, node: Node | None, default: datetime) -> datetime:
        if node and re.fullmatch(r"\d{4}-\d\d-\d\d", node.text or ""):
            node = replace(node, text=f"{node.text}T12:00")
        moment: datetime = (node and self.types.values.scalar(node, _DATETIME)) or default
        if node and not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
            self.reader.error(node.place, f"A test's clock is between the years {_FIRST_YEAR} and {_LAST_YEAR}.")
            return default
        return moment

    def _user(self, keys: Keys, default: str | None) -> str | None:
        node = keys.get("user")
        return default if node is None else None if node.is_null else self.reader.text(node)

    def _caller(self, node: Node | None, default: Caller) -> Caller:
        keys = self.reader.keys_or(node, "caller", "name") if node else {}
        roles = tuple(map(self.reader.text, self.reader.many(keys.get("roles"))))
        name = self.reader.text(keys.get("name"), default.name)
        user = self._user(keys, default.user)
        verified = self.reader.flag(keys.get("user_verified"), default.user_verified and user is not None)
        if verified and user is None:
            self.reader.error(keys["user_verified"].place, "Only a user can be verified. Give the caller a `user`.")
        return Caller(name, roles if "roles" in keys else default.roles, user, verified)

    def _evidence(self, node: Node, files: dict[str, GivenFile]) -> Evidence:
        """Reads one document that a test cites, and adds its contents to `files`."""
        reader = self.reader
        keys = reader.keys_or(node, "evidence", "kind")
        id_ = reader.text(keys.get("id"), f"evidence-{len(files) + 1}")
        text = reader.text(keys.get("text"))
        xml = reader.text(keys.get("xml"))
        files[id_] = GivenFile(text, xml, reader.flag(keys.get("from_intake")))
        return Evidence(id_, reader.text(keys.get("kind")), reader.text(keys.get("media_type"), _DEFAULT_MEDIA_TYPE))

    def _given(self, name: str, node: Node) -> tuple[Given, ...]:
        source = self.pack.sources[name]
        given: list[Given] = []
        ids: set[CanonicalValues] = set()
        for item, entries, stated in self._rows(source, node):
            own = {
                key: value for key, value in entries.items() if key in source.record.fields or key not in source.args
            }
            record = self.types.values.record(own, item, source.record)
            named = {arg: entries[arg] for arg in source.args if arg in entries} if stated is None else stated
            args = {
                arg: record[arg]
                if stated is None and arg in own
                else self.types.values.read(value, _loose(source.args[arg]))
                for arg, value in named.items()
            }
            if isinstance(source, Entity | Table) and len(args) == len(source.args) and None not in args.values():
                if (id_ := canonical_values(args.values())) in ids:
                    self.reader.error(item.place, f"Another {name} in this test has the same id. Keep one.")
                ids.add(id_)
            given.append(Given(args, record))
        return tuple(given)

    def _rows(self, source: Source, node: Node) -> Iterator[tuple[Node, Keys, Keys | None]]:
        """Yields each record's node and fields, and the arguments that it answers if they are stated apart."""
        reader = self.reader
        fields = source.record.fields
        by_id = node.entries or {}
        if isinstance(source, Entity | Table) and len(source.args) == 1 and by_id and not by_id.keys() & fields.keys():
            for id_, item in by_id.items():
                id_node = Node(item.key_place, item.key_place, id_, style="'")
                yield item, {next(iter(source.args)): id_node, **reader.named(item)}, None
            return
        for item in reader.many(node):
            entries = reader.named(item)
            if entries.keys() == {"args", "rows"} and "rows" not in fields:
                args = dict(self._known(entries["args"], f"{source.name} has no argument", source.args))
                yield from ((row, reader.named(row), args) for row in reader.many(entries["rows"]))
            else:
                yield item, entries, None

    def _totals(self, node: Node | None) -> dict[tuple[str, CanonicalValues | None], Value]:
        totals = self._declared_totals
        sums: dict[tuple[str, CanonicalValues | None], Value] = {}
        for name, value in self._known(node, "There is no total", totals):
            for item in self.reader.many(value):
                keys = self.reader.keys_or(item, "sum", "value")
                per = self._canonical(keys["per"], [part.type for part in totals[name].per]) if "per" in keys else None
                if "value" in keys:
                    sums[name, per] = self.types.values.scalar(keys["value"], Type(totals[name].type.kind))
        return sums

    def _reads(self, node: Node) -> list[tuple[str, CanonicalValues | None]]:
        sources = {name: source for name, source in self.pack.sources.items() if not isinstance(source, Table)}
        if node.entries is None:
            names = {*sources, *self._declared_totals}
            return [(self.reader.reference(node, "There is no entity, search, history or total", names) or "", None)]
        known = self._known(node, "There is no entity, search or history", sources)
        return [(name, self._canonical(args, list(sources[name].args.values()))) for name, args in known]

    def _canonical(self, node: Node, types: Sequence[Type]) -> CanonicalValues:
        items = self.reader.many(node)
        if len(items) != len(types):
            self.reader.error(node.place, f"This needs {len(types)} values, in their declared order.")
        return canonical_values(
            self.types.values.read(item, _loose(type_)) for item, type_ in zip(items, types, strict=False)
        )

    def _action(self, keys: Keys, *, known: bool = True) -> tuple[str, Json]:
        name = self.reader.text(keys.get("action"))
        if known:
            self.reader.reference(keys.get("action"), "There is no action", self.pack.actions)
        type_ = self.pack.actions[name].params if name in self.pack.actions else BROKEN_TYPE
        if "json" in keys:
            try:
                return name, loads(self.reader.text(keys["json"]).encode(), "This")
            except InvalidRequest as error:
                self.reader.error(keys["json"].place, error.detail)
        return name, _as_sent(keys["params"], type_) if "params" in keys and not keys["params"].is_null else {}

    def _earlier(self, node: Node, now: datetime, caller: Caller, files: dict[str, GivenFile]) -> EarlierStep:
        keys = self.reader.keys(node, "earlier")
        caller = self._caller(keys.get("caller"), caller)
        at = self._moment(keys.get("at"), now) - (self.reader.span(keys.get("ago")) or timedelta())
        caller = replace(
            caller, name=self.reader.text(keys.get("agent"), caller.name), user=self._user(keys, caller.user)
        )
        status = self.reader.choice(keys.get("status"), "status", "executed")
        name, params = self._action(keys)
        former = self.reader.whole(keys.get("former_key"), 1)
        if former and name in self.pack.actions and former > (declared := len(self.pack.actions[name].former_keys)):
            self.reader.error(keys["former_key"].place, f'{name} has {declared} under "former_keys".')
        cited = tuple(self._evidence(item, files) for item in self.reader.many(keys.get("evidence")))
        return EarlierStep(name, params, status, at, caller, node.place, former, cited if "evidence" in keys else None)

    def _steps(self, node: Node | None, *, known_actions: bool) -> tuple[tuple[ProposedStep, ...], list[Node]]:
        """Returns the steps, and the evidence that is written beside them, as it is in a request."""
        reader = self.reader
        evidence = list[Node]()
        if node and node.entries and "steps" in node.entries:
            plan = reader.keys(node, "plan")
            node = plan["steps"]
            evidence = list(reader.many(plan.get("evidence")))
        if node and not reader.many(node):
            reader.error(node.place, "A test proposes at least one step: {action: ..., params: {...}}.")
        steps = []
        for item in reader.many(node):
            keys = reader.keys(item, "step")
            prior = self._prior(reader.keys(keys["prior"], "prior")) if "prior" in keys else None
            steps.append(ProposedStep(*self._action(keys, known=known_actions), prior))
            evidence += reader.many(keys.get("evidence"))
        return tuple(steps), evidence

    def _prior(self, keys: Keys) -> KeyHistory:
        status = self.reader.choice(keys.get("status"), "status")
        holder = KeyOwner(status, self.reader.flag(keys.get("same"), True)) if status else None
        return KeyHistory(
            holder, self.reader.whole(keys.get("rejects")) or 0, self.reader.whole(keys.get("declines")) or 0
        )

    def _facts(self, node: Node | None, steps: Sequence[ProposedStep]) -> dict[str, Value]:
        action = self.pack.actions.get(steps[-1].action) if steps else None
        if action is None or self.reader.failed:
            return {}
        declared = {fact.name: fact.type for fact in action.facts} | {total.name: total.type for total in action.totals}
        expected = {}
        for target, value in self.reader.named(node).items():
            if type_ := _type_in(declared, written_path(target)):
                expected[target] = self.types.values.read(value, replace(type_, min=None, max=None, optional=True))
            else:
                self.reader.unknown(value.key_place, "The last step has no fact", target, declared)
        return expected

    def _effects(self, node: Node | None, steps: Sequence[ProposedStep]) -> dict[str, Value]:
        actions = [self.pack.actions[step.action] for step in steps if step.action in self.pack.actions]
        if node is None or len(actions) < len(steps) or self.reader.failed:
            return {}
        targets = {
            ".".join([effect.fact, *effect.path]): reduce(
                lambda type_, name: type_.fields[name], effect.path, self.pack.sources[effect.entity].record
            )
            for action in actions
            for effect in action.effects
        }
        facts = {effect.fact for action in actions for effect in action.effects}
        node = replace(node, entries=dict(flattened(self.reader.named(node), facts)))
        expected = {}
        for target, value in self.reader.named(node).items():
            path = written_path(target)
            if type_ := _type_in(targets, path):
                # Bounds apply to what is read, not to what an effect leaves.
                expected[target] = self.types.values.read(value, replace(type_, min=None, max=None))
            else:
                self.reader.unknown(value.key_place, "The proposal has no effect", target, targets)
        return expected

    def _call(self, node: Node) -> dict[str, Json]:
        call: dict[str, Json] = {}
        for key, value in self.reader.keys(node, "expected_call").items():
            if key in WRITE_METHODS or key == "path":
                path, _, query = self.reader.text(value).partition("?")
                call |= {"path": path} | ({} if key == "path" else {"method": key.upper()})
                call |= {"query": dict(parse_qsl(query))} if query else {}
            elif key == "tool":
                call |= {"method": "TOOL", "path": self.reader.text(value)}
            elif key == "arguments":
                call["body"] = untyped(value)
            else:
                call[key] = self.reader.text(value).upper() if key == "method" else untyped(value)
        return call


def _type_in(targets: Mapping[str, Type], path: Sequence[str]) -> Type | None:
    """Returns the type of a target, or of a part of one, or None if the path leads to neither."""
    for length in range(1, len(path) + 1):
        if type_ := targets.get(".".join(path[:length])):
            return reduce(_step_into, path[length:], cast(Type | None, type_))
    return None


def _step_into(type_: Type | None, step: str) -> Type | None:
    if type_ is None or type_.kind is Kind.RECORD:
        return type_ and type_.fields.get(step)
    if type_.kind is Kind.MAP:
        return replace(type_.value, optional=True)
    return type_.items if re.fullmatch(r"-?[0-9]{1,9}", step) else None


def _loose(type_: Type) -> Type:
    """Returns the type without its bounds, which do not hold for computed arguments."""
    if type_.items or type_.fields:
        return type_
    return Type(type_.kind if type_.kind in SCALARS and type_.kind is not Kind.ENUM else Kind.TEXT, optional=True)


def _as_sent(node: Node, type_: Type) -> Json:
    """Returns JSON for the parameters, unchecked, so that a test can also propose malformed ones."""
    if node.entries is not None and type_.kind is Kind.MAP:
        return {key: _as_sent(value, type_.value) for key, value in node.entries.items()}
    if node.entries is not None:
        return {name: _as_sent(value, type_.fields.get(name, BROKEN_TYPE)) for name, value in node.entries.items()}
    if node.items is not None:
        return [_as_sent(item, type_.items or BROKEN_TYPE) for item in node.items]
    if node.is_null or type_.kind in (Kind.INT, Kind.BOOL, Kind.NONE):
        return untyped(node)
    return node.text
