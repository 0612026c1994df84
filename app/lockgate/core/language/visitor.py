"""Walks one expression's syntax for the checker, within the limits of size and depth."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

from lockgate.core.language import container_types, desugar, operator_types
from lockgate.core.language.errors import ExpressionError, TypeCheckError
from lockgate.core.language.narrowing import MayBeAbsent, narrow, proven
from lockgate.core.language.parser import Form, Syntax
from lockgate.core.language.scope import Scope
from lockgate.core.language.subtyping import require
from lockgate.core.language.tree import Call, Constant, Name, Node
from lockgate.core.language.types import BOOL, NONE, Kind, Type

MAX_SIZE = 10_000
MAX_DEPTH = 100
_MAX_TYPE_DEPTH = 40
_TOO_DEEP = f"This is more than {MAX_DEPTH} operations deep. Split it, or use a list."
_TOO_LARGE = f"This has more than {MAX_SIZE:,} parts, counting each use of a define. Split it into facts."
ABSENT = Constant(replace(NONE, optional=True), None)

# Types one form of syntax. The last argument is `want`.
FormChecker: TypeAlias = "Callable[[Visitor, Syntax, Context, Type | None], Node]"


@dataclass(frozen=True)
class Context:
    bound: Mapping[str, Node]  # comprehensions' variables, and a define's arguments
    known: frozenset[str]
    inlining: tuple[str, ...] = ()

    def given(self, condition: Node, outcome: bool) -> Context:
        return replace(self, known=self.known | proven(condition, outcome))


class Visitor:
    """Types one expression.

    `want` is the type that a part is about to meet. It only says how to read a text literal.
    """

    def __init__(self, scope: Scope, forms: Mapping[Form, FormChecker]) -> None:
        self.scope = scope
        self.forms = forms
        self.serial = count(1)
        self.visits = 0
        self.depth = 0
        self.division = 0
        self.months: int | None = None  # where the last `months` stands
        self.absent: tuple[ExpressionError, Node] | None = None  # the last error that an `exists` would have avoided

    def visit(self, syntax: Syntax, context: Context, want: Type | None = None) -> Node:
        self.visits += 1
        self.depth += 1
        try:
            if self.depth > MAX_DEPTH or self.visits > 2 * MAX_SIZE:
                raise TypeCheckError(_TOO_DEEP if self.depth > MAX_DEPTH else _TOO_LARGE)
            node = narrow(self.forms[syntax.form](self, syntax, context, want), context.known)
            if node.depth > MAX_DEPTH or node.type.depth > _MAX_TYPE_DEPTH:
                raise TypeCheckError(_TOO_DEEP)
            if node.size > MAX_SIZE or node.type.size > MAX_SIZE:
                raise TypeCheckError(_TOO_LARGE)
        except TypeCheckError as mismatch:
            error = ExpressionError(str(mismatch), syntax.offset, mismatch)
            if isinstance(mismatch, MayBeAbsent):
                self.absent = error, mismatch.node
            raise error from None
        finally:
            self.depth -= 1
        if node.divides and not context.inlining and (syntax.form == "call" or syntax.text == "/"):
            self.division = syntax.offset
        return node

    def or_absent(self, syntax: Syntax, context: Context, want: Type | None, *, always: bool) -> Node:
        """Returns the node, made absent when something that it is computed from is.

        Unless `always`, only if it reads.
        """
        variables = frozenset(name for node in context.bound.values() for name in node.variables)
        guards: list[Node] = []
        errors: list[ExpressionError] = []
        while True:
            try:
                node = self.visit(syntax, context, want)
                break
            except ExpressionError as error:
                if self.absent is None or self.absent[0] is not error or not self.absent[1].variables <= variables:
                    raise
                errors.append(error)
                guards.append(Call(BOOL, "exists", (self.absent[1],)))
                context = context.given(guards[-1], True)
        if guards and not (always or node.reads):
            raise errors[0]
        return operator_types.conditional(operator_types.joined("and", guards), node, ABSENT) if guards else node

    def variable(self, name: str) -> str:
        """Returns a name for a loop variable that no other in this expression has."""
        return f"${name}#{next(self.serial)}"

    def condition(self, syntax: Syntax, context: Context, user: str) -> Node:
        node = self.visit(syntax, context)
        try:
            return require(desugar.as_condition(node), [Kind.BOOL], user)
        except TypeCheckError as mismatch:
            raise ExpressionError(str(mismatch), syntax.offset, mismatch) from None

    def alike(self, parts: Sequence[tuple[Syntax, Context]], want: Type | None) -> list[Node]:
        """Types parts that meet each other. Literals go last, to be read as what the others turn out to be."""
        nodes: dict[int, Node] = {}
        for position in sorted(range(len(parts)), key=lambda position: is_literal(parts[position][0])):
            syntax, context = parts[position]
            nodes[position] = node = self.visit(syntax, context, want)
            want = want or (None if is_literal(syntax) else node.type)
        return [nodes[position] for position in range(len(parts))]

    def loop(self, variables: str, source: Node, context: Context) -> tuple[Name, Context]:
        """Returns the variable of a loop over the list, and the context inside that loop."""
        variable = desugar.item_of(source, self.variable(variables))
        return variable, replace(context, bound={**context.bound, **desugar.unpacked(variables, variable)})

    def listed(self, syntax: Syntax, context: Context, user: str) -> Node:
        """Types what is looped over. As in Python, a map gives its keys."""
        source = self.visit(syntax, context)
        if source.type.kind is Kind.MAP:
            return container_types.part_of_map("keys", source, self.variable("entry"))
        return require(source, [Kind.LIST], user)

    def as_map(self, node: Node) -> Node:
        """Makes a map of a record comprehension, and leaves anything else as it is."""
        if not node.type.keyed:
            return node
        return container_types.comprehended_map(node, [self.variable("entry") for _ in range(3)])


def is_literal(syntax: Syntax, depth: int = 0) -> bool:
    """Returns whether it is a literal whose type depends on what it is compared or combined with."""
    if syntax.form in ("list", "if", "record") and depth < MAX_DEPTH:
        parts = syntax.parts[1:] if syntax.form == "if" else syntax.parts
        return all(is_literal(part, depth + 1) for part in parts)
    return syntax.form == "text" or syntax.text == "none"
