"""Declares the immutable records that each proposal makes by the dozen, and copies them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value_class(declared: type[T]) -> type[T]:
    """Makes a dataclass that is frozen for the type checker alone. A frozen one takes three times as long to build."""
    return dataclass(slots=True, unsafe_hash=True)(declared)


@cache
def _arguments_of(declared: type) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(one.name for one in fields(declared) if not one.kw_only))


if TYPE_CHECKING:
    from dataclasses import replace as replace  # mypy checks the changes only under this name
else:

    def replace(original: T, /, **changes: object) -> T:
        """Returns a changed copy, several times as fast as `dataclasses.replace`.

        The dataclass must have two fields or more, and not be frozen. A keyword-only field gets its default.
        """
        copy = type(original)(*_arguments_of(type(original))(original))
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy
