"""The outcomes of a write, and the results of a `find` for it."""

from dataclasses import dataclass
from typing import TypeAlias

from lockgate.core.language.types import Json
from lockgate.core.value_class import value_class


@value_class
class Written:
    """The system has taken the whole write."""

    result: dict[str, Json]


@dataclass(frozen=True, slots=True)
class Refused:
    """The system turned the write down, and wrote nothing."""

    detail: str  # the system's own words, so it may hold values of the request


@dataclass(frozen=True, slots=True)
class NotSent:
    """The system did not act on the write, and may if it is sent again."""

    cause: str
    retry_after: float | None = None  # seconds


@dataclass(frozen=True, slots=True)
class InDoubt:
    """The write may have happened, in whole or in part."""

    cause: str
    mixed: bool = False  # the system answered for each part, so finding one record does not show that all are there
    retry_after: float | None = None  # seconds


Outcome: TypeAlias = Written | Refused | NotSent | InDoubt


@dataclass(frozen=True, slots=True)
class FindMatch:
    """The `find` showed `count` records of the write."""

    result: dict[str, Json]  # of the first record
    count: int = 1


@dataclass(frozen=True, slots=True)
class Absent:
    """The system gave a whole answer, and the write is not in it."""


@dataclass(frozen=True, slots=True)
class FindFailed:
    """The `find` showed neither that the write is there nor that it is absent."""

    cause: str


FindResult: TypeAlias = FindMatch | Absent | FindFailed
