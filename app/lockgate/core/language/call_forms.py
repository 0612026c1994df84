"""Types calls: of built-in functions and methods, of sources, and of defines, which are inlined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from lockgate.core.language import container_types, function_types, operator_types, source_calls
from lockgate.core.language.errors import ExpressionError, TypeCheckError, closest
from lockgate.core.language.parser import Syntax, parse
from lockgate.core.language.subtyping import assigned, require, tainted
from lockgate.core.language.tree import Constant, Node
from lockgate.core.language.types import INT, Kind, Type
from lockgate.core.language.visitor import Context, Visitor


def method(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    if syntax.text != "get":
        return _built_in(visitor, syntax, context, want)
    if len(syntax.parts) not in (2, 3):
        raise TypeCheckError("Write get(key) or get(key, fallback).")
    subject = require(visitor.as_map(visitor.visit(syntax.parts[0], context)), [Kind.MAP], "get")
    key = visitor.visit(syntax.parts[1], context, subject.type.key)
    function_types.refuse_quotients("get", [subject, key])
    found = container_types.get(subject, key)
    if len(syntax.parts) == 2:
        return found
    return function_types.call("default", [found, visitor.visit(syntax.parts[2], context, subject.type.value)])


def option(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    raise TypeCheckError("Here, arguments are given in order, without names.")


def call(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    name = syntax.text
    scope = visitor.scope
    if name in scope.defines:
        return inline(visitor, syntax, context, want)
    if name in scope.sources and (scope.lookups or name not in function_types.FUNCTIONS):
        return source_calls.lookup(syntax, scope, partial(_read_argument, visitor, context))
    if name == "walk":
        return source_calls.walk(syntax, scope, partial(_read_argument, visitor, context))
    if name not in function_types.FUNCTIONS:
        hint = closest(name, [*function_types.FUNCTIONS, *scope.defines, *scope.sources])
        raise TypeCheckError(f'There is no function, define or source named "{name}".{hint}')
    return _built_in(visitor, syntax, context, want)


def _built_in(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    name = syntax.text
    if name == "months":
        visitor.months = 0 if context.inlining else syntax.offset
    if name in container_types.MAP_PARTS:
        function_types.check_count(name, ["map"], syntax.parts)
        subject = visitor.as_map(visitor.visit(syntax.parts[0], context))
        return container_types.part_of_map(name, subject, visitor.variable("entry"))
    if name in ("sorted", "zip", "enumerate") or any(part.form == "option" for part in syntax.parts):
        return _with_options(visitor, syntax, context)
    if name in ("default", "min", "max") and len(syntax.parts) > 1:
        return function_types.call(name, visitor.alike([(part, context) for part in syntax.parts], want))
    args: list[Node] = []
    for part in syntax.parts:
        args.append(visitor.visit(part, context, args[0].type.items if args and name == "contains" else None))
    return function_types.call(name, args)


def _with_options(visitor: Visitor, syntax: Syntax, context: Context) -> Node:
    """Types a function that takes lists, and then perhaps named arguments."""
    name = syntax.text
    options = {part.text: part.parts[0] for part in syntax.parts if part.form == "option"}
    plain = syntax.parts[: len(syntax.parts) - len(options)]
    lists = plain if name == "zip" else plain[:1]
    args = [visitor.listed(part, context, name) for part in lists]
    args += [visitor.visit(part, context) for part in plain[len(lists) :]]
    if "start" in options:
        args.append(visitor.visit(options.pop("start"), context))
    if not options:
        return function_types.call(name, args)
    function_types.refuse_quotients(name, args)
    if name == "zip":
        zipped = function_types.call(name, args)
        return container_types.strictly(zipped) if _is_set(options, "strict") else zipped
    function_types.check_count(name, ["list"], args)
    key = None
    if "key" in options:
        variable, inner = visitor.loop(options["key"].text, args[0], context)
        key = variable, visitor.visit(options["key"].parts[0], inner)
        function_types.refuse_quotients(name, key)
    ordered = container_types.in_order(args[0], key, reverse=name == "max" or _is_set(options, "reverse"))
    return ordered if name == "sorted" else operator_types.index(ordered, Constant(INT, 0))


def _read_argument(visitor: Visitor, context: Context, syntax: Syntax, type: Type, user: str) -> Node:
    node = visitor.or_absent(syntax, context, type, always=True)
    return _argument(node, syntax, replace(type, optional=True), user)


def inline(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    name = syntax.text
    define = visitor.scope.defines[syntax.text]
    if name in context.inlining:
        raise TypeCheckError(f"A define cannot use itself: {' -> '.join([*context.inlining, name])}.")
    function_types.check_count(name, define.args, syntax.parts)
    bound = {}
    for (parameter, type), part in zip(define.args.items(), syntax.parts, strict=True):
        node = visitor.visit(part, context, type)
        bound[parameter] = _as_declared(_argument(node, part, type, f"{name}'s {parameter}"), type) if type else node
    try:
        return visitor.visit(parse(define.source), Context(bound, context.known, (*context.inlining, name)), want)
    except ExpressionError as error:
        # Only the innermost define is named, since that is where the fault is.
        message = error.message if error.define else f'In the define "{name}": {error.message}'
        raise TypeCheckError(message, absent=error.absent, define=error.define or name) from None


def _argument(node: Node, syntax: Syntax, type: Type, user: str) -> Node:
    try:
        return assigned(node, type, exact=False)
    except TypeCheckError as mismatch:
        raise ExpressionError(f"In {user}: {mismatch}", syntax.offset, mismatch) from None


def _as_declared(argument: Node, declared: Type) -> Node:
    """Types an argument as its define declares it.

    An enum takes its parameter's type, so that the define's literals are checked against that.
    """
    type = argument.type
    if type.kind is Kind.ENUM:
        type = replace(type, kind=declared.kind, values=declared.values, parents=declared.parents or type.parents)
    elif type.kind is Kind.NONE:
        type = declared
    return replace(argument, type=tainted(type, declared.personal))


def _is_set(options: Mapping[str, Syntax], name: str) -> bool:
    if name not in options:
        return False
    if options[name].form != "keyword" or options[name].text == "none":
        raise ExpressionError(f"{name} is true or false, written out.", options[name].offset)
    return options[name].text == "true"
