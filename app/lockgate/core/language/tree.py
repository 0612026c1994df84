"""Defines the typed tree. Every node knows its type; `define`s are already inlined."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lockgate.core.language.types import Env as Env
from lockgate.core.language.types import Expression as Expression
from lockgate.core.language.types import Node as Node
from lockgate.core.language.types import Value
from lockgate.core.language.types import children as children

# While facts are computed, `env[READER](source, args)` gives a record or rows, or raises `ReadPending`.
READER = "$read"

# The functions that end a division.
ROUNDINGS = ("round", "floor", "ceil")


class RuleError(Exception):
    """An expression could not be evaluated. The text names the cause and holds no value."""


class ReadPending(Exception):
    """A read has no value. Lists and calls still evaluate their other reads first, so that they run together."""


class NoRecord(ReadPending):
    """The record that an optional fact asked for does not exist. `exists` and `default` take that for absence."""


@dataclass(frozen=True, eq=False)
class Constant(Node):
    value: Value


@dataclass(frozen=True, eq=False)
class Name(Node):
    """A name of the environment, or a comprehension's variable. Variables are renamed to start with `$`."""

    name: str

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True, eq=False)
class Field(Node):
    """A record's field. In a fact, the field of an absent record is absent."""

    record: Node
    name: str


@dataclass(frozen=True, eq=False)
class Index(Node):
    """One item of a list, map or record: `xs[-1]`, `map[key]` or `record[enum]`."""

    subject: Node
    index: Node


@dataclass(frozen=True, eq=False)
class Unary(Node):
    op: Literal["not", "-"]
    operand: Node


@dataclass(frozen=True, eq=False)
class Binary(Node):
    """An operator with two operands.

    `and` and `or` short-circuit. `a < b < c` is already `a < b and b < c`. `/` is found only in a rounding.
    """

    op: Literal["and", "or", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "+", "-", "*", "/"]
    left: Node
    right: Node

    @cached_property
    def divides(self) -> bool:
        return self.op == "/" or self.left.divides or self.right.divides


@dataclass(frozen=True, eq=False)
class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True, eq=False)
class ListOf(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class RecordOf(Node):
    names: tuple[str, ...]
    values: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Comprehension(Node):
    """A list. With `flatten`, `element` is itself a list and they are joined: that is a second `for`."""

    element: Node
    variable: str
    source: Node
    condition: Node | None
    flatten: bool = False

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset(name for child in children(self) for name in child.free) - {self.variable}


@dataclass(frozen=True, eq=False)
class Call(Node):
    """A built-in function. `sum(x for x in xs)` has one argument, a `Comprehension`.

    The second argument of a rounding and of `minor` is always there: constant places, or a currency.
    `container_types` describes the functions of maps, and those that it gives another form than the written one.
    `decimal(x)` is put in wherever an int, or a list or record of them, stands for a decimal.
    """

    function: str
    args: tuple[Node, ...]

    @cached_property
    def divides(self) -> bool:
        return self.function not in ROUNDINGS and any(arg.divides for arg in self.args)


@dataclass(frozen=True, eq=False)
class Lookup(Node):
    """A call of an entity, search, table or history. An absent argument gives an absent value, with no read."""

    source: str
    args: tuple[Node, ...]

    @cached_property
    def reads(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Walk(Node):
    """`walk(source, start, field, limit)`: the records reached from the id `start` along `field`, nearest first.

    The first is the record of `start` itself. A chain longer than `limit` is a `RuleError`.
    """

    source: str
    start: Node
    field: str
    limit: int

    @cached_property
    def reads(self) -> bool:
        return True


def descendants(node: Node) -> Iterator[Node]:
    """Yields the node and everything under it."""
    yield node
    for child in children(node):
        yield from descendants(child)


@dataclass(frozen=True)
class ResultField:
    """`{result.x}`: filled from an earlier call's result when the call is sent."""

    name: str


@dataclass(frozen=True, eq=False)
class Template:
    source: str
    parts: tuple[str | Expression | ResultField, ...]

    @cached_property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(part for part in self.parts if isinstance(part, Expression))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for expression in self.expressions for name in expression.names)
