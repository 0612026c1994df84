"""A rule's condition in plain words, with the present value of each setting that it uses."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal

from lockgate.authoring.readable import grouped
from lockgate.core.language.datetimes import SPAN_FUNCTIONS
from lockgate.core.language.parser import Syntax, parse

_COMPARISONS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "in": "is among",
    "not in": "is not among",
}
_IN_TIME = {"<": "is before", "<=": "is not after", ">": "is after", ">=": "is not before"}
_GROUPED_FROM = 10_000  # a number of four digits may well be a year
_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
_CALLS = {
    ("exists", 1): "{} is known",
    ("fold", 1): "{} (in any case)",
    ("lower", 1): "{} (in lower case)",
    ("upper", 1): "{} (in capitals)",
    ("digits", 1): "the digits of {}",
    ("text", 1): "{} (as text)",
    ("int", 1): "{} (as a whole number)",
    ("month", 1): "the month of {}",
    ("round", 1): "{} (rounded)",
    ("distinct", 1): "{} (without repeats)",
    ("sum", 1): "the sum of {}",
    ("replace", 3): "{} (with {} replaced by {})",
    ("slice", 3): "{} (from position {} to {})",
    ("join", 2): "{} (joined by {})",
    ("abs", 1): "the size of {}",
    ("len", 1): "the length of {}",
    ("days", 1): "{} days",
    ("hours", 1): "{} hours",
    ("minutes", 1): "{} minutes",
    ("whole_days", 1): "the whole days in {}",
    ("year", 1): "the year of {}",
    ("date", 1): "the day of {}",
    ("round", 2): "{} (rounded)",
    ("default", 2): "{} (or else {})",
    ("is_a", 2): "{} is a kind of {}",
    ("starts_with", 2): "{} starts with {}",
    ("ends_with", 2): "{} ends with {}",
    ("contains", 2): "{} contains {}",
    ("matches", 2): "{} has the form {}",
    ("similarity", 2): "(the likeness of {} and {})",
    ("min", 2): "(the smaller of {} and {})",
    ("max", 2): "(the larger of {} and {})",
}
# Functions whose names a pack may well have given to a define of its own, which then must not be read as these.
_COMMON_WORDS = {
    ("months", 1): "{} months",
    ("day", 1): "the day of the month of {}",
    ("weekday", 1): "the weekday of {} (0 is Monday)",
    ("floor", 1): "{} (rounded down)",
    ("floor", 2): "{} (rounded down)",
    ("ceil", 1): "{} (rounded up)",
    ("ceil", 2): "{} (rounded up)",
    ("range", 1): "the whole numbers from 0 to below {}",
    ("range", 2): "the whole numbers from {} to below {}",
    ("range", 3): "the whole numbers from {} until {}, in steps of {}",
    ("zip", 2): "{} paired with {}",
    ("enumerate", 1): "{} (numbered from 0)",
    ("enumerate", 2): "{} (numbered from {})",
    ("sorted", 1): "{} (in order)",
    ("keys", 1): "the keys of {}",
    ("values", 1): "the values of {}",
    ("items", 1): "the entries of {}",
}
_METHODS = {**_COMMON_WORDS, ("get", 2): "{}[{}]", ("get", 3): "{}[{}] (or else {})"}
_BY_KEY = {
    "sorted": "{} in the order of {}",
    "min": "the one of {} with the least {}",
    "max": "the one of {} with the greatest {}",
}
_FLAGS = {"reverse": " (reversed)", "strict": " (of the same length)"}
_DENIED = {
    ("exists", 1): "{} is not known",
    ("is_a", 2): "{} is not a kind of {}",
    ("starts_with", 2): "{} does not start with {}",
    ("ends_with", 2): "{} does not end with {}",
    ("contains", 2): "{} does not contain {}",
    ("matches", 2): "{} does not have the form {}",
}
_OVER = {
    "any": "for some {each}, {element}",
    "all": "for every {each}, {element}",
    "sum": "the sum of {element} over each {each}",
    "min": "the least {element} of any {each}",
    "max": "the greatest {element} of any {each}",
}
# What binds more loosely than the place where it stands gets brackets.
_LOOSEST, _OR, _AND, _COMPARE, _SUM, _PRODUCT, _TIGHT = range(7)


def in_words(
    source: str,
    settings: Mapping[str, str],
    defines: Collection[str] = (),
    tables: Mapping[str, str] | None = None,
    *,
    condition: bool = False,
) -> str:
    """Puts an expression in plain words. A `condition` is true or false, and becomes a whole sentence.

    `settings` has each setting's value as it is to be shown, and `tables` the table of each fact that is a row of one.
    """
    writer = _SentenceWriter(settings, defines, tables or {})
    return (writer.claim if condition else writer.phrase)(parse(source), _LOOSEST)


def spaced(name: str) -> str:
    return name.replace("_", " ")


def variables_in_words(variables: str) -> str:
    return spaced(variables).replace(",", " and ")


class _SentenceWriter:
    def __init__(self, settings: Mapping[str, str], defines: Collection[str], tables: Mapping[str, str]) -> None:
        self._settings = settings
        self._defines = defines
        self._tables = tables

    def phrase(self, syntax: Syntax, least: int) -> str:
        text, binding = self._words(syntax)
        return text if binding >= least else f"({text})"

    def claim(self, syntax: Syntax, least: int) -> str:
        return self._flag(syntax, "is") if syntax.form == "field" else self.phrase(syntax, least)

    def _flag(self, field: Syntax, verb: str) -> str:
        owner = field.parts[0]
        if owner.form == "name" and (owner.text == "settings" or owner.text in self._tables):
            return f"{self._value(field)} {verb} Yes"
        return f"{self.phrase(owner, _TIGHT)} {verb} marked “{spaced(field.text)}”"

    def _words(self, syntax: Syntax) -> tuple[str, int]:
        parts = syntax.parts
        text = syntax.text
        match syntax.form:
            case "logic":
                if len(parts := _without_guards(parts) if text == "and" else parts) == 1:
                    return self._words(parts[0])
                return f" {text} ".join(self.claim(part, _COMPARE) for part in parts), _OR if text == "or" else _AND
            case "compare":
                told = list(map(self._comparison, parts[:-1:2], parts[1::2], parts[2::2]))
                return " and ".join(told), _COMPARE if len(told) == 1 else _AND
            case "arithmetic":
                binding = _SUM if text in "+-" else _PRODUCT
                return f"{self.phrase(parts[0], binding)} {_SIGNS[text]} {self.phrase(parts[1], binding + 1)}", binding
            case "not":
                return self._denied(parts[0])
            case "if":
                condition, then, otherwise = (self.phrase(part, _OR) for part in parts)
                return f"{then} if {condition}, and otherwise {otherwise}", _LOOSEST
            case "call":
                return self._call(syntax)
            case "method" if words := _METHODS.get((text, len(parts))):
                return words.format(*(self.phrase(part, _TIGHT) for part in parts)), _TIGHT
            case "for" | "flat_for":
                return f"{self.phrase(parts[1], _SUM)} for each {self._each(syntax)}", _LOOSEST
        return self._value(syntax), _TIGHT

    def _comparison(self, left: Syntax, operator: Syntax, right: Syntax) -> str:
        sign = operator.text
        if _is_call(left, "len") and (right.form, right.text) == ("number", "0") and sign in (">", "!=", "=="):
            return f"{self.phrase(left.parts[0], _TIGHT)} is {'' if sign == '==' else 'not '}empty"
        words = (_IN_TIME.get(sign) if _is_moment(left) or _is_moment(right) else None) or _COMPARISONS[sign]
        return f"{self.phrase(left, _SUM)} {words} {self.phrase(right, _SUM)}"

    def _value(self, syntax: Syntax) -> str:
        parts = syntax.parts
        text = syntax.text
        match syntax.form:
            case "text":
                return f"“{text}”"
            case "negate":
                return f"−{self.phrase(parts[0], _TIGHT)}"
            case "field" if (parts[0].form, parts[0].text) == ("name", "settings"):
                return f"{spaced(text)} [{self._settings[text]}]" if text in self._settings else spaced(text)
            case "field" if parts[0].form == "name" and parts[0].text in self._tables:
                return f"“{spaced(text)}” in the {spaced(self._tables[parts[0].text])} table"
            case "number" if text.replace(".", "", 1).isdecimal() and Decimal(text) >= _GROUPED_FROM:
                return grouped(Decimal(text))
            case "field":
                return f"{self.phrase(parts[0], _TIGHT)}’s {spaced(text)}"
            case "index":
                return f"{self.phrase(parts[0], _TIGHT)}[{self.phrase(parts[1], _LOOSEST)}]"
            case "list" | "record" | "keyed":
                return f"({', '.join(self.phrase(part, _OR) for part in parts)})"
        return spaced(text)

    def _denied(self, syntax: Syntax) -> tuple[str, int]:
        if syntax.form == "call" and (words := _DENIED.get((syntax.text, len(syntax.parts)))):
            return words.format(*(self.phrase(part, _SUM) for part in syntax.parts)), _COMPARE
        if _is_call(syntax, "any") and (loop := syntax.parts[0]).form == "for":
            return f"for no {self._each(loop)}, {self.claim(loop.parts[1], _OR)}", _LOOSEST
        if syntax.form == "field":
            return self._flag(syntax, "is not"), _COMPARE
        if syntax.form in ("name", "call") and not (syntax.form == "call" and syntax.parts):
            return f"“{self.phrase(syntax, _TIGHT)}” does not hold", _COMPARE
        if syntax.form == "call" and syntax.text in self._defines:
            return f"“{spaced(syntax.text)}” does not hold for {self._arguments(syntax)}", _COMPARE
        return f"not {self.phrase(syntax, _TIGHT)}", _COMPARE

    def _call(self, syntax: Syntax) -> tuple[str, int]:
        name = syntax.text
        parts = syntax.parts
        if len(parts) == 1 and parts[0].form == "for":
            each = self._each(parts[0])
            element = parts[0].parts[1]
            if name == "count" and (element.form, element.text) == ("name", parts[0].text):
                return f"the number of {each}", _LOOSEST
            if name in _OVER:
                told = self.claim(element, _OR) if name in ("any", "all") else self.phrase(element, _SUM)
                return _OVER[name].format(each=each, element=told), _LOOSEST
        if name in SPAN_FUNCTIONS and len(parts) == 1 and parts[0].text.endswith(f"_{name}"):
            return self._words(parts[0])
        if any(part.form == "option" for part in parts):
            return self._with_options(syntax), _TIGHT
        common = None if name in self._defines else _COMMON_WORDS.get((name, len(parts)))
        if words := _CALLS.get((name, len(parts)), common):
            is_claim = (name, len(parts)) in _DENIED
            told = words.format(*(self.phrase(part, _SUM if is_claim else _TIGHT) for part in parts))
            return told, _COMPARE if is_claim else _TIGHT
        return f"“{spaced(name)}” for {self._arguments(syntax)}" if parts else spaced(name), _TIGHT

    def _arguments(self, call: Syntax) -> str:
        told = ", ".join(self.phrase(part, _TIGHT if len(call.parts) == 1 else _OR) for part in call.parts)
        return told if len(call.parts) == 1 else f"({told})"

    def _with_options(self, call: Syntax) -> str:
        options = {part.text: part.parts[0] for part in call.parts if part.form == "option"}
        plain = [part for part in call.parts if part.form != "option"]
        if "key" in options:
            by = self.phrase(options["key"].parts[0], _TIGHT)
            told = _BY_KEY[call.text].format(self.phrase(plain[0], _TIGHT), by)
        else:
            plain += [options["start"]] if "start" in options else []
            told = self.phrase(replace(call, parts=tuple(plain)), _TIGHT)
        return told + "".join(
            words for flag, words in _FLAGS.items() if flag in options and options[flag].text == "true"
        )

    def _each(self, loop: Syntax) -> str:
        source, _, *conditions = loop.parts
        where = " and ".join(self.claim(condition, _COMPARE) for condition in conditions)
        return f"{variables_in_words(loop.text)} in {self.phrase(source, _TIGHT)}" + (
            f" where {where}" if where else ""
        )


def _is_call(syntax: Syntax, name: str) -> bool:
    return (syntax.form, syntax.text, len(syntax.parts)) == ("call", name, 1)


def _is_moment(syntax: Syntax) -> bool:
    if syntax.form == "arithmetic" and syntax.text in "+-":
        return _is_moment(syntax.parts[0]) and syntax.parts[1].form == "call" and syntax.parts[1].text in SPAN_FUNCTIONS
    return syntax.form == "name" and syntax.text in ("today", "now")


def _without_guards(claims: tuple[Syntax, ...]) -> tuple[Syntax, ...]:
    """Drops the `exists` claims that others imply.

    Where another claim compares x or a field of it, `exists(x)` goes without saying.
    """
    compared = [_path(side) for claim in claims if claim.form == "compare" for side in claim.parts[::2]]

    def implied(claim: Syntax) -> bool:
        path = _path(claim.parts[0]) if _is_call(claim, "exists") else ()
        return bool(path) and any(other[: len(path)] == path for other in compared)

    return tuple(claim for claim in claims if not implied(claim))


def _path(syntax: Syntax) -> tuple[str, ...]:
    if syntax.form == "field" and (record := _path(syntax.parts[0])):
        return (*record, syntax.text)
    return (syntax.text,) if syntax.form == "name" else ()
