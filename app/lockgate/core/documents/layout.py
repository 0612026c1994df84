"""Groups a page's words into cells, and finds what stands beside and above a cell.

A cell is a run of words on one line with no wide gap in it: a label, a table's cell, or a line of a paragraph.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from lockgate.core.documents.contents import Page, Word
from lockgate.core.documents.model import Box

# In heights of the text.
_SAME_LINE = 0.4
_WIDEST_SPACE = 0.8
_TOUCHING = 0.35
_FURTHEST_ABOVE = 3.2

_FEWEST_SPACED = 5  # characters in a row that are one letter-spaced value

_PLAIN = str.maketrans("’‘`´ʼ‐‑‒–—―−", "'''''-------", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_DECIMALS = re.compile(r"[.,]\d\d")
_JOINED_NUMBER_SIGN = re.compile(r"(?:\b[Nn]\.?º|№)(?=\w)")  # which would become letters of the number


def plain(text: str) -> str:
    """Normalises ligatures, dashes, apostrophes and spaces."""
    text = _JOINED_NUMBER_SIGN.sub("No°", _CONTROL.sub("", text))
    return unicodedata.normalize("NFKC", text.translate(_PLAIN))


def folded(text: str) -> str:
    """Returns the text in lower case and without accents. Its length stays the same, so offsets still apply."""
    return text.lower() if text.isascii() else "".join(map(_folded_character, text))


@lru_cache(maxsize=4096)
def _folded_character(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0].lower()[0]


@dataclass(eq=False)
class Cell:
    sheet: Sheet = field(repr=False)
    text: str
    edges: list[float]  # of its characters, one more than there are
    top: float  # as if the page were straight
    bottom: float

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @property
    def left(self) -> float:
        return self.edges[0]

    @property
    def right(self) -> float:
        return self.edges[-1]

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @cached_property
    def row(self) -> list[Cell]:
        """The cells at its height, itself included, from left to right."""
        near = self.sheet.between(self.middle - 2 * self.height, self.middle + 2 * self.height)
        return sorted((cell for cell in near if self._level_with(cell)), key=lambda cell: cell.left)

    @cached_property
    def before(self) -> Cell | None:
        cells = [cell for cell in self.row if cell.left < self.left and cell.right < self.left + self.height]
        return max(cells, key=lambda cell: cell.right, default=None)

    @cached_property
    def after(self) -> Cell | None:
        return next((cell for cell in self.row if cell.left > max(self.left, self.right - self.height)), None)

    @property
    def whole(self) -> Span:
        return Span(self, 0, len(self.text))

    def _level_with(self, other: Cell) -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared >= 0.45 * min(self.height, other.height)


class Span(NamedTuple):
    """Some characters of a cell."""

    cell: Cell
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.cell.text[self.start : self.end]

    @property
    def left(self) -> float:
        return self.cell.edges[self.start]

    @property
    def right(self) -> float:
        return self.cell.edges[self.end]

    def overlaps(self, other: Span) -> bool:
        return self.cell is other.cell and self.start < other.end and other.start < self.end

    def shared_width(self, other: Span) -> float:
        """Returns the horizontal overlap of two spans, which is negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def above(self) -> Cell | None:
        cell, known = self.cell, self.cell.sheet.cells_above
        if self not in known:
            known[self] = self._nearest(cell.top - _FURTHEST_ABOVE * cell.height, cell.top)
        return known[self]

    def below(self) -> Cell | None:
        cell = self.cell
        return self._nearest(cell.bottom, cell.bottom + _FURTHEST_ABOVE * cell.height)

    def _nearest(self, top: float, bottom: float) -> Cell | None:
        """Returns the nearest cell of this span's column between two heights.

        A header may be aligned left and its value right, so a cell that almost overlaps counts too.
        """
        own = self.cell
        cells = [cell for cell in own.sheet.between(top, bottom) if cell not in own.row]
        touching = [cell for cell in cells if self.shared_width(cell.whole) > 0]
        near = touching or [cell for cell in cells if self.shared_width(cell.whole) > -3 * own.height]
        if not near:
            return None
        closest = min(near, key=lambda cell: abs(cell.middle - own.middle))
        return max((cell for cell in near if cell in closest.row), key=lambda cell: self.shared_width(cell.whole))

    @property
    def box(self) -> Box:
        sheet = self.cell.sheet
        page = sheet.page
        falls = (page.slope * self.left, page.slope * self.right)
        top, bottom = self.cell.top + min(falls), self.cell.bottom + max(falls)
        shares = (self.left / page.width, top / page.height, self.right / page.width, bottom / page.height)
        return Box(sheet.document, sheet.number, *(min(max(round(1000 * share), 0), 1000) for share in shares))


class Sheet:
    """One page's cells, from top to bottom."""

    def __init__(self, document: str, number: int, page: Page) -> None:
        self.document, self.number, self.page = document, number, page
        cells = [self._cell(run) for line in _lines(page) for run in _runs(line)]
        self.cells = sorted(cells, key=lambda cell: cell.middle)
        self.cells_above: dict[Span, Cell | None] = {}
        self._middles = [cell.middle for cell in self.cells]

    def between(self, top: float, bottom: float) -> list[Cell]:
        return self.cells[bisect_left(self._middles, top) : bisect_right(self._middles, bottom)]

    def _cell(self, words: list[Word]) -> Cell:
        edges: list[float] = []
        words = list(_without_letter_spacing(words))
        for word in words:
            step = (word.right - word.left) / len(word.text)
            edges += [word.left + step * place for place in range(len(word.text) + 1)]
        longest = max(words, key=lambda word: len(word.text))
        return Cell(self, " ".join(word.text for word in words), edges, longest.top, longest.bottom)


def _lines(page: Page) -> Iterator[list[Word]]:
    words = sorted(filter(None, (_straightened(word, page.slope) for word in page.words)), key=_middle)
    line: list[Word] = []
    for word in words:
        if line and _middle(word) - _middle(line[0]) > _SAME_LINE * max(_height(word), _height(line[0])):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _straightened(word: Word, slope: float) -> Word | None:
    text = plain(word.text).strip()
    fall = slope * (word.left + word.right) / 2
    return Word(text, word.left, word.top - fall, word.right, word.bottom - fall) if text else None


def _runs(line: list[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in sorted(line, key=lambda word: word.left):
        ruled = not word.text.strip("|│")
        if run and (ruled or word.left - run[-1].right > _WIDEST_SPACE * min(_height(word), _height(run[-1]))):
            yield run
            run = []
        if run and _is_split(run[-1], word):
            run[-1] = run[-1]._replace(text=run[-1].text + word.text, right=word.right)
        elif not ruled:
            run.append(word)
    if run:
        yield run


def _is_split(first: Word, second: Word) -> bool:
    """Whether they are one number, with its decimals set apart from it."""
    touching = second.left - first.right < _TOUCHING * _height(first)
    return touching and first.text[-1].isdigit() and _DECIMALS.match(second.text) is not None


def _without_letter_spacing(words: list[Word]) -> Iterator[Word]:
    """Joins `1 2 0 . 0 0`. Labels and names need no such care, since their spaces do not count."""
    for is_single, group in groupby(words, key=lambda word: len(word.text) == 1 and word.text in "0123456789.,/-"):
        run = list(group)
        if is_single and len(run) >= _FEWEST_SPACED:
            yield run[0]._replace(text="".join(word.text for word in run), right=run[-1].right)
        else:
            yield from run


def _middle(word: Word) -> float:
    return (word.top + word.bottom) / 2


def _height(word: Word) -> float:
    return word.bottom - word.top
