"""The words that a person can see on a PDF's page.

A character counts if the page looks different without it. That one test covers text that is white, transparent,
clipped, covered or on a hidden layer.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ctypes import addressof
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageChops

from lockgate.core.documents.contents import Page, Unreadable, Word
from lockgate.documents import limits

Rectangle = tuple[float, float, float, float]  # left, top, right and bottom
Pixels = tuple[int, int, int, int]  # likewise
_Edge = TypeVar("_Edge", int, float)

_PIXELS = 1700  # of the longer side, when the page is drawn to be compared
_VISIBLE_CONTRAST = 32  # of 255
_IS_VISIBLE = bytes(contrast >= _VISIBLE_CONTRAST for contrast in range(256))
_LEAST_SHOWN = 1 / 3  # of a character's height; white text changes less of a rule that it crosses
_SMALLEST_TEXT = 3.5 / 595  # of the page's shorter side: 3.5 points on A4
_NARROWEST_SPACE = 0.22  # of the text's height
_DEEPEST_FORM = 64
_MOST_OVERPRINTED = 2000  # runs of text that are tested one by one; any more count as hidden
_GRID = 16  # pixels
_FEW_WORDS, _HARDLY_ANY_WORDS = 30, 5
_INK = 128  # darker than this


@dataclass(slots=True)
class _Character:
    text: str
    index: int
    run: Any  # the text object that draws it
    run_id: int
    ink: Pixels  # in pixels of the page as it is shown
    box: Rectangle  # likewise, with the room that its font gives it
    turn: int
    visible: bool = False


class PageReader:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        width, height = page.get_size()
        self._scale = _PIXELS / max(width, height)
        self._size = (width * self._scale, height * self._scale)
        self._frame, self._rotation = page.get_bbox(), page.get_rotation()
        self._unmapped = 0

    def read(self) -> Page | None:
        """Reads the page's visible text.

        Returns None if the page is a picture of its text, or its fonts do not say which letters they draw.
        """
        characters = list(self._characters())
        drawn = self._draw()
        objects = list(self._page.get_objects(max_depth=_DEEPEST_FORM))
        with _without(item.raw for item in objects if item.type == raw.FPDF_PAGEOBJ_TEXT):
            background = self._draw()
        changed = _Changes(drawn, background)
        displaced = []
        for character in filter(self._is_legible, characters):
            character.visible = changed.show(character.ink)
            if not character.visible and changed.show(wider := _with_middle(character)):
                character.ink = wider
                character.visible = True
                displaced.append(character)
        inked = [character for character in characters if character.ink[2] > character.ink[0]]
        self._test_alone([*_overprinted(inked), *displaced], drawn)
        page = self._upright([character for character in characters if character.visible])
        if self._unmapped > len(characters) / 4 or self._is_a_picture(len(page.words), objects, background):
            return None
        return page

    def _draw(self, region: Rectangle | None = None) -> Image.Image:
        left, top, right, bottom = region or (0, 0, *self._size)
        margins = (left, self._size[1] - bottom, self._size[0] - right, top)
        crop = tuple(max(margin, 0) / self._scale for margin in margins)
        image: Image.Image = self._page.render(scale=self._scale, crop=crop, grayscale=True).to_pil()
        return image

    def _characters(self) -> Iterator[_Character]:
        text = self._page.get_textpage()
        if text.count_chars() > limits.CHARACTERS_A_PAGE:
            raise Unreadable(f"a page has more than {limits.CHARACTERS_A_PAGE:,} characters")
        handle = text.raw
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, index)
            letter = "-" if raw.FPDFText_IsHyphen(handle, index) == 1 else chr(code) if code < 0x110000 else ""
            run = raw.FPDFText_GetTextObject(handle, index)
            self._unmapped += raw.FPDFText_HasUnicodeMapError(handle, index) == 1
            if not run or not letter or letter.isspace() or not letter.isprintable():
                continue
            left, top, right, bottom = self._shown(text.get_charbox(index))
            inset = int(right - left > 3)  # neighbours in a word may share a pixel at the edge
            ink = (math.floor(left) + inset, math.floor(top), math.ceil(right) - inset, math.ceil(bottom))
            box = self._shown(text.get_charbox(index, loose=True))
            angle = round(math.degrees(raw.FPDFText_GetCharAngle(handle, index)) / 90) * 90
            yield _Character(letter, index, run, addressof(run.contents), ink, box, -(angle + self._rotation) % 360)

    def _shown(self, box: tuple[float, float, float, float]) -> Rectangle:
        """Converts a box from the PDF's coordinates to pixels of the page as a viewer shows it."""
        left, bottom, right, top = self._frame
        unturned = (box[0] - left, top - box[3], box[2] - left, top - box[1])
        turned = _turned(unturned, (right - left, top - bottom), self._rotation)
        return (turned[0] * self._scale, turned[1] * self._scale, turned[2] * self._scale, turned[3] * self._scale)

    def _is_legible(self, character: _Character) -> bool:
        left, top, right, bottom = character.box
        width, height = self._size
        inside = left < width and top < height and right > 0 and bottom > 0
        across, along = (right - left, bottom - top) if character.turn % 180 else (bottom - top, right - left)
        smallest = _SMALLEST_TEXT * min(self._size)
        return bool(inside and across >= smallest and (along >= smallest / 4 or not character.text.isdigit()))

    def _test_alone(self, characters: list[_Character], drawn: Image.Image) -> None:
        """Takes each one's run away alone, since the ink in its place may be another run's."""
        runs: dict[int, list[_Character]] = {}
        for character in characters:
            if character.visible:
                runs.setdefault(character.run_id, []).append(character)
        for count, doubtful in enumerate(runs.values()):
            region = _around(character.ink for character in doubtful)
            left, top = max(region[0] - 2, 0), max(region[1] - 2, 0)
            region = (left, top, min(region[2] + 2, drawn.width), min(region[3] + 2, drawn.height))
            changed = None
            if count < _MOST_OVERPRINTED:
                before = self._draw(region)
                with _without([doubtful[0].run]):
                    changed = _Changes(before, self._draw(region))
            for character in doubtful:
                x0, y0, x1, y1 = character.ink
                character.visible = bool(changed and changed.show((x0 - left, y0 - top, x1 - left, y1 - top)))

    def _upright(self, characters: list[_Character]) -> Page:
        """Builds the page, turned so that most text is upright. Text in other directions is left out."""
        turns = Counter(character.turn for character in characters)
        turn = max(turns, key=turns.__getitem__, default=0)
        placed = [(c.text, c.index, _turned(c.box, self._size, turn)) for c in characters if c.turn == turn]
        width, height = reversed(self._size) if turn % 180 else self._size
        return Page(width, height, tuple(_words(placed)), turn=turn)

    def _is_a_picture(self, words: int, objects: list[pdfium.PdfObject], background: Image.Image) -> bool:
        if words >= _FEW_WORDS or not any(background.histogram()[:_INK]):
            return False
        width, height = self._page.get_size()
        bounds = (item.get_bounds() for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE)
        pictured = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
        return words < _HARDLY_ANY_WORDS or bool(pictured > width * height / 3)


def _with_middle(character: _Character) -> Pixels:
    """Widens a character's outline to the middle half of its room.

    A font that is not embedded is drawn with a substitute, whose stems can lie beside the outline that is reported.
    """
    left, top, right, bottom = character.ink
    box = character.box
    if character.turn % 180:
        margin = (box[3] - box[1]) / 4
        return left, min(top, math.floor(box[1] + margin)), right, max(bottom, math.ceil(box[3] - margin))
    margin = (box[2] - box[0]) / 4
    return min(left, math.floor(box[0] + margin)), top, max(right, math.ceil(box[2] - margin)), bottom


@contextmanager
def _without(objects: Iterable[Any]) -> Iterator[None]:
    hidden = list(objects)
    for item in hidden:
        raw.FPDFPageObj_SetIsActive(item, False)
    try:
        yield
    finally:
        for item in hidden:
            raw.FPDFPageObj_SetIsActive(item, True)


class _Changes:
    """The pixels in which a person can tell two pictures apart."""

    def __init__(self, one: Image.Image, other: Image.Image) -> None:
        self._width, self._height = one.size
        # A byte a pixel, row by row. Searching bytes is several times as fast as cropping a picture for each character.
        self._pixels = ImageChops.difference(one, other).tobytes().translate(_IS_VISIBLE)

    def show(self, ink: Pixels) -> bool:
        """Whether enough has changed in a character's place."""
        left, top, right, bottom = max(ink[0], 0), max(ink[1], 0), min(ink[2], self._width), min(ink[3], self._height)
        rows = range(top, bottom)
        if right <= left or self._first_changed(rows, left, right) is None:
            return False
        # A stem may lie on the very edge, so the columns beside it count towards its height.
        left, right = max(left - 1, 0), min(right + 1, self._width)
        highest, lowest = self._first_changed(rows, left, right), self._first_changed(rows[::-1], left, right)
        return highest is not None and lowest is not None and lowest - highest + 1 >= int(_LEAST_SHOWN * len(rows))

    def _first_changed(self, rows: range, left: int, right: int) -> int | None:
        for row in rows:
            start = row * self._width
            if self._pixels.find(1, start + left, start + right) >= 0:
                return row
        return None


def _overprinted(characters: list[_Character]) -> list[_Character]:
    """Returns the characters that overlap a character of another text run."""
    squares: defaultdict[tuple[int, int], list[_Character]] = defaultdict(list)
    found: dict[int, _Character] = {}
    for character in characters:
        left, top, right, bottom = character.ink
        for square in product(_squares(left, right), _squares(top, bottom)):
            for other in squares[square]:
                if character.run_id != other.run_id and _meet(character.ink, other.ink):
                    found |= {character.index: character, other.index: other}
            squares[square].append(character)
    return list(found.values())


def _squares(start: int, end: int) -> range:
    """The grid's columns, or rows, that lie between two edges."""
    return range(min(max(start, 0), _PIXELS) // _GRID, min(max(end, 0), _PIXELS) // _GRID + 1)


def _meet(one: Rectangle, other: Rectangle) -> bool:
    across = min(one[2], other[2]) - max(one[0], other[0])
    down = min(one[3], other[3]) - max(one[1], other[1])
    return across > 0 and down > 0


def _around(boxes: Iterable[tuple[_Edge, _Edge, _Edge, _Edge]]) -> tuple[_Edge, _Edge, _Edge, _Edge]:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _turned(box: Rectangle, size: tuple[float, float], degrees: int) -> Rectangle:
    """Returns where a box is after a page of this size is turned clockwise."""
    if not degrees:
        return box
    left, top, right, bottom = box
    width, height = size
    for _ in range(degrees // 90):
        left, top, right, bottom = height - bottom, left, height - top, right
        width, height = height, width
    return left, top, right, bottom


def _words(placed: list[tuple[str, int, Rectangle]]) -> Iterator[Word]:
    word: list[tuple[str, int, Rectangle]] = []
    for character in [*placed, None]:
        if word and (character is None or not _continues(word[-1], character)):
            left, top, right, bottom = (round(edge, 1) for edge in _around(box for _, _, box in word))
            yield Word("".join(text for text, _, _ in word), left, top, right, bottom)
            word = []
        if character:
            word.append(character)


def _continues(last: tuple[str, int, Rectangle], following: tuple[str, int, Rectangle]) -> bool:
    (_, last_index, before), (_, index, box) = last, following
    height = min(before[3] - before[1], box[3] - box[1])
    level = min(before[3], box[3]) - max(before[1], box[1]) > height / 2
    widest = _NARROWEST_SPACE * height if index == last_index + 1 else height / 16
    return level and before[0] - height / 4 <= box[0] <= before[2] + widest
