"""Bounds the work of compiling a pack's expressions, which defines and tags can multiply."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lockgate.core.language.compiler import Scope
from lockgate.core.language.tree import Expression
from lockgate.core.language.visitor import MAX_DEPTH
from lockgate.core.pack import limits
from lockgate.core.pack.diagnostics import Problems
from lockgate.core.pack.yaml_tree import Node

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_CHARACTERS_PER_PART = 3


class Budget:
    def __init__(self, problems: Problems) -> None:
        self._define_lengths: dict[str, int] = {}  # with their own defines written out
        self._problems = problems
        self._written = self._inlined = 0

    def spend(self, node: Node, scope: Scope) -> int:
        """Charges for the text before it is compiled, and gives its length with its defines written out."""
        source = node.text or ""
        self._written += len(source)
        if self._written > limits.COMPILED_CHARACTERS:
            self._problems.stop(
                node.place,
                f"The pack has more than {limits.COMPILED_CHARACTERS:,} characters of expressions, counting a rule "
                "once for each of its actions. Split it into several packs.",
            )
        length = self._length(source, scope, 0)
        self._inline(node, length - len(source))
        return length

    def settle(self, node: Node, paid: int, compiled: Iterable[Expression]) -> None:
        """Charges for the compiled size.

        An argument is copied wherever its define uses it, which only the compiled tree shows.
        """
        parts = sum(expression.node.size for expression in compiled)
        if parts > paid:
            self._inline(node, parts * _CHARACTERS_PER_PART - paid)

    def _length(self, source: str, scope: Scope, depth: int) -> int:
        length = len(source)
        known = self._define_lengths
        for name in _NAME.findall(source) if scope.defines and depth < MAX_DEPTH else ():
            if name in scope.defines and name not in known:
                known[name] = 0  # a circle is the checker's to report
                known[name] = self._length(scope.defines[name].source, scope, depth + 1)
            length += known.get(name, 0)
        return length

    def _inline(self, node: Node, characters: int) -> None:
        self._inlined += characters
        if self._inlined > limits.INLINED_CHARACTERS:
            self._problems.stop(
                node.place,
                f"Written out at each use, the pack's defines have more than {limits.INLINED_CHARACTERS:,} "
                "characters. Turn those that are used most into facts.",
            )
