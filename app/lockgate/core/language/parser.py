"""Parses an expression into syntax that has no types yet. It is a Pratt parser."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lockgate.core.language.errors import ExpressionError
from lockgate.core.language.tokens import Token, token_at, unquote

MAX_LENGTH = 10_000
MAX_NESTING = 50

# A comprehension is `for` (text: the variable; parts: source, element, conditions), and a further `for` is the element
# of a `flat_for`. Two forms alternate their parts: `compare` (an operand, the operator as a `name`) and `record` (a key
# as a `text`, its value). `keyed` holds a comprehension of records that have a `key` and a `value`. A
# `method` has its subject as its first part. An `option` is a named argument, and a `lambda` has its variable as text.
Form: TypeAlias = Literal[
    "number", "text", "keyword", "name", "field", "index", "call", "not", "negate", "logic", "compare", "arithmetic",
    "if", "list", "record", "for", "flat_for", "keyed", "method", "option", "lambda",
]  # fmt: skip

CONSTANTS = {"true": True, "false": False, "none": None}
KEYWORDS = frozenset({"and", "or", "not", "in", "if", "else", "for", *CONSTANTS})
_SPELLINGS = {**{word: word for word in CONSTANTS}, "True": "true", "False": "false", "None": "none", "null": "none"}

_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POSTFIX = range(1, 10)
_POWER = {
    "if": _IF,
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">=", "in", "not", "is"], _COMPARE),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/", _PRODUCT),
    **dict.fromkeys(".[", _POSTFIX),
}
METHODS = ("keys", "values", "items", "get", "weekday")
OPTIONS = {"sorted": ("key", "reverse"), "min": ("key",), "max": ("key",), "enumerate": ("start",), "zip": ("strict",)}
_OPTION = re.compile(r"(\w+)\s*=(?!=)")
_HINTS = {
    "AND": ' Write "and".',
    "OR": ' Write "or".',
    "(": " Only a plain name can be called, as in lower(x).",
}


@dataclass(frozen=True, slots=True, eq=False)
class Syntax:
    form: Form
    offset: int
    text: str = ""
    parts: tuple[Syntax, ...] = ()


def parse(source: str) -> Syntax:
    check_source(source)
    parser = _Parser(source, 0)
    syntax = parser.expression()
    if parser.token.kind != "end":
        raise parser.unexpected("an operator or the end")
    return syntax


def parse_placeholder(template: str, opening: int) -> tuple[Syntax, int]:
    """Returns the expression after the `{` at `opening`, and where its `}` stands."""
    parser = _Parser(template, opening + 1)
    syntax = parser.expression()
    if parser.token.text != "}":
        raise parser.unexpected('"}"')
    return syntax, parser.token.offset


def parse_each(source: str) -> tuple[str, int]:
    """Reads the start of `a, b in items`. Returns the variables, and where the items begin."""
    check_source(source)
    parser = _Parser(source, 0)
    variables = parser.variables()
    if parser.token.text != "in":
        raise parser.unexpected('"in"')
    return variables, len(source) - len(source[parser.token.end :].lstrip())


def split_variables(variables: str) -> list[str]:
    """Splits the text of a `for` at its outer commas: "i,(a,b)" gives "i" and "a,b"."""
    parts = [""]
    depth = 0
    for character in variables:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part[1:-1] if part.startswith("(") else part for part in parts]


def check_source(source: str) -> None:
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"This is longer than {MAX_LENGTH:,} characters. Split it, or use a table.")
    for offset, character in enumerate(source):
        if character == "\0" or "\ud800" <= character <= "\udfff":
            raise ExpressionError(f"U+{ord(character):04X} cannot stand in a pack. Remove it.", offset)


class _Parser:
    def __init__(self, source: str, position: int) -> None:
        self.source = source
        self.token = token_at(source, position)
        self.nesting = 0

    def expression(self, above: int = 0) -> Syntax:
        """Reads everything that binds more tightly than `above`."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise ExpressionError(f"This is nested more than {MAX_NESTING} deep. Split it.", self.token.offset)
        left = self._prefix(above)
        while (power := _POWER.get(self.token.text, 0)) > above:
            left = self._infix(left, power)
        self.nesting -= 1
        return left

    def unexpected(self, wanted: str) -> ExpressionError:
        token = self.token
        found = {"end": "the end", "text": token.text[:40]}.get(token.kind, f'"{token.text[:40]}"')
        return ExpressionError(f"Expected {wanted}, but found {found}.{_HINTS.get(token.text, '')}", token.offset)

    def _take(self) -> Token:
        token = self.token
        self.token = token_at(self.source, token.end)
        return token

    def _accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self._take()
        return True

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self.unexpected(f'"{text}"')

    def _prefix(self, above: int) -> Syntax:
        kind, text, offset, _ = self.token
        if kind == "number":
            return Syntax("number", offset, self._take().text.replace("_", ""))
        if kind == "text":
            return Syntax("text", offset, unquote(self._take().text))
        if text in _SPELLINGS:
            return Syntax("keyword", offset, _SPELLINGS[self._take().text])
        if kind == "word" and text not in KEYWORDS:
            self._take()
            if self._accept("("):
                return Syntax("call", offset, text, self._items(")", OPTIONS.get(text, ()))[0])
            return Syntax("name", offset, text)
        if self._accept("not"):
            return Syntax("not", offset, parts=(self.expression(max(above, _NOT)),))
        if self._accept("-"):
            return Syntax("negate", offset, parts=(self.expression(_SIGN),))
        if self._accept("["):
            items, generated = self._items("]")
            return items[0] if generated else Syntax("list", offset, parts=items)
        if self._accept("{"):
            return self._record(offset)
        if self._accept("("):
            items, _ = self._items(")")
            return items[0] if len(items) == 1 else Syntax("list", offset, parts=items)
        raise self.unexpected("a value")

    def _infix(self, left: Syntax, power: int) -> Syntax:
        if power == _COMPARE:
            return self._comparisons(left)
        _, text, offset, _ = self._take()
        if text == ".":
            if self.token.kind != "word":
                raise self.unexpected("a field's name")
            name = self._take()
            if name.text in METHODS and self._accept("("):
                return Syntax("method", name.offset, name.text, (left, *self._items(")")[0]))
            return Syntax("field", name.offset, name.text, (left,))
        if text == "[":
            index = self.expression()
            self._expect("]")
            return Syntax("index", offset, parts=(left, index))
        if text == "if":
            condition = self.expression(_IF)
            self._expect("else")
            return Syntax("if", offset, parts=(condition, left, self.expression()))
        operands = [left, self.expression(power)]
        if power > _COMPARE:
            return Syntax("arithmetic", offset, text, tuple(operands))
        while self._accept(text):
            operands.append(self.expression(power))
        return Syntax("logic", offset, text, tuple(operands))

    def _comparisons(self, first: Syntax) -> Syntax:
        parts = [first]
        while _POWER.get(self.token.text) == _COMPARE:
            _, text, offset, _ = self._take()
            if text == "not":
                self._expect("in")
                text = "not in"
            elif text == "is":
                text = "!=" if self._accept("not") else "=="
                if self.token.text not in _SPELLINGS:
                    raise ExpressionError('"is" goes only with none, true and false. Compare with "==".', offset)
            parts += [Syntax("name", offset, text), self.expression(_COMPARE)]
        return Syntax("compare", parts[1].offset, parts=tuple(parts))

    def _items(self, closing: str, options: tuple[str, ...] = ()) -> tuple[tuple[Syntax, ...], bool]:
        """Reads up to `closing`. Returns the items, and whether they are one comprehension."""
        if self._accept(closing):
            return (), False
        first = self.expression()
        if self.token.text == "for":
            comprehension = self._comprehension(first)
            self._expect(closing)
            return (comprehension,), True
        return (first, *self._rest(closing, lambda: [self._argument(options)])), False

    def _argument(self, options: tuple[str, ...]) -> Syntax:
        named = _OPTION.match(self.source, self.token.offset)
        if not named or named[1] not in options:
            return self.expression()
        self.token = token_at(self.source, named.end())
        value = self._lambda() if named[1] == "key" else self.expression()
        return Syntax("option", named.start(), named[1], (value,))

    def _lambda(self) -> Syntax:
        offset = self.token.offset
        if not self._accept("lambda"):
            raise self.unexpected("lambda x: and what to order by")
        variables = self.variables()
        self._expect(":")
        return Syntax("lambda", offset, variables, (self.expression(),))

    def _rest(self, closing: str, item: Callable[[], list[Syntax]]) -> list[Syntax]:
        items: list[Syntax] = []
        while self._accept(",") and self.token.text != closing:
            items += item()
        if not self._accept(closing):
            raise self.unexpected(f'"," or "{closing}"')
        return items

    def _record(self, offset: int) -> Syntax:
        if self._accept("}"):
            return Syntax("record", offset)
        named = self.token.kind in ("word", "text") and token_at(self.source, self.token.end).text == ":"
        name = self._field_name() if named else None
        key = name or self.expression()
        if self.token.text in (",", "}"):
            raise ExpressionError("Write a list in square brackets, [a, b], or a record as {name: value}.", offset)
        self._expect(":")
        value = self.expression()
        if self.token.text == "for":
            if name and self.source[name.offset] not in "\"'":
                key = Syntax("name", name.offset, name.text)
            fields = (Syntax("text", offset, "key"), key, Syntax("text", offset, "value"), value)
            entries = self._comprehension(Syntax("record", offset, parts=fields))
            self._expect("}")
            return Syntax("keyed", offset, parts=(entries,))
        if name is None:
            raise ExpressionError("A field's name is one word, or a text in quotes.", key.offset)
        return Syntax("record", offset, parts=(name, value, *self._rest("}", self._entry)))

    def _entry(self) -> list[Syntax]:
        name = self._field_name()
        self._expect(":")
        return [name, self.expression()]

    def _field_name(self) -> Syntax:
        if self.token.kind not in ("word", "text"):
            raise self.unexpected("a field's name")
        kind, text, offset, _ = self._take()
        return Syntax("text", offset, unquote(text) if kind == "text" else text)

    def variables(self, depth: int = 0) -> str:
        """Reads one name, or several. They are joined by commas, and inner groups keep their brackets."""
        groups: list[str] = []
        while not groups or self._accept(","):
            if depth < MAX_NESTING and self._accept("("):
                groups.append(self.variables(depth + 1))
                self._expect(")")
            elif self.token.kind != "word" or self.token.text in KEYWORDS or self.token.text in _SPELLINGS:
                raise self.unexpected("a name for each item")
            else:
                groups.append(self._take().text)
        return ",".join(f"({group})" if "," in group and len(groups) > 1 else group for group in groups)

    def _comprehension(self, element: Syntax) -> Syntax:
        clauses = []
        while self._accept("for"):
            offset = self.token.offset
            variable = self.variables()
            self._expect("in")
            source = self.expression(_IF)
            conditions = []
            while self._accept("if"):
                conditions.append(self.expression(_IF))
            clauses.append((offset, variable, source, conditions))
        form: Form = "for"
        for offset, variable, source, conditions in reversed(clauses):
            element = Syntax(form, offset, variable, (source, element, *conditions))
            form = "flat_for"
        return element
