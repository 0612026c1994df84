"""What was read of one file: its visible words with their positions, and its XML."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

# A line of plain text is 1 high, so that one space parts words and two part columns.
CHARACTER_WIDTH = 0.5
LINES_A_PAGE = 66
_COLUMNS_A_PAGE = 80


class Word(NamedTuple):
    """Positions are in the page's own units, from its top left corner once it is upright."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Page:
    width: float
    height: float
    words: tuple[Word, ...]
    scanned: bool = False  # its words come from OCR
    turn: int = 0  # degrees clockwise that make it upright
    slope: float = 0.0  # how far a line falls for each unit to the right


@dataclass(frozen=True, slots=True)
class Contents:
    pages: tuple[Page, ...] = ()
    xml: tuple[str, ...] = ()  # without namespaces
    problem: str | None = None  # why it is unreadable
    photo: bool = False  # an image file, which may be one page of several


class Unreadable(Exception):
    """A document cannot be read. The message completes the sentence "The document is unreadable: "."""


def text_pages(text: str) -> tuple[Page, ...]:
    """Lays plain text out as a typewriter would."""
    lines = text.expandtabs().splitlines()
    return tuple(_text_page(lines[first : first + LINES_A_PAGE]) for first in range(0, len(lines), LINES_A_PAGE))


def _text_page(lines: list[str]) -> Page:
    words = tuple(
        Word(found[0], found.start() * CHARACTER_WIDTH, row, found.end() * CHARACTER_WIDTH, row + 1)
        for row, line in enumerate(lines)
        for found in re.finditer(r"\S+", line)
    )
    columns = max(_COLUMNS_A_PAGE, *map(len, lines))
    return Page(columns * CHARACTER_WIDTH, LINES_A_PAGE, words)
