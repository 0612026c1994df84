"""Reads the words in a picture of a page. It needs the `ocr` extra, whose wheel carries its models."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cache
from statistics import median
from typing import Any, NamedTuple

from PIL import Image

from lockgate.core.documents.contents import Page, Unreadable, Word

PIXELS = 2000  # of the longer side
_INK = 200  # darker than this
_MARGIN = 60  # pixels
_LEAST_CONFIDENCE = 0.5
_UPRIGHT_CONFIDENCE = 0.85
_TEXT_HEIGHT = 0.75  # of the box that is found around a line
_LONG = 3  # times its height, for a line whose direction can be trusted


class _Line(NamedTuple):
    text: str
    corners: list[list[float]]  # clockwise from the top left
    confidence: float

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError:
        raise Unreadable('it is a scan, and the "ocr" extra is not installed') from None
    return RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "Global.log_level": "critical",
            "Global.max_side_len": PIXELS,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "Det.limit_side_len": 64,
            "Rec.rec_batch_num": 1,
        }
    )


def read_picture(picture: Image.Image) -> Page:
    """Reads a picture of a page with OCR. A page that is sideways or upside down is turned and read again."""
    turn, lines = 0, _lines(picture)
    legible = _confidence(lines) >= _UPRIGHT_CONFIDENCE
    sideways = sum(line.height > _LONG * line.width for line in lines) > sum(map(_is_long, lines))
    if sideways or (lines and not legible):
        # The engine turns an upright line to the left before it reads it.
        other_turn = 180 if not sideways else 270 if legible else 90
        turned = picture.rotate(-other_turn, expand=True)
        other_lines = _lines(turned)
        if sideways or _confidence(other_lines) > _confidence(lines):
            turn, picture, lines = other_turn, turned, other_lines
    lines = [line for line in lines if line.confidence >= _LEAST_CONFIDENCE]
    slope = median([_slope(line) for line in lines if line.width > 2 * _LONG * line.height] or [0.0])
    words = tuple(word for line in lines for word in _words(line, slope))
    return Page(picture.width, picture.height, words, scanned=True, turn=turn, slope=slope)


def _lines(picture: Image.Image) -> list[_Line]:
    """Runs OCR on a picture and returns its lines of text.

    Only the inked part is searched: it is quicker, and on a nearly empty page the engine finds nothing.
    """
    engine = _engine()
    inked = picture.convert("L").point(lambda grey: 255 * (grey < _INK)).getbbox()
    if inked is None:
        return []
    left, top = max(inked[0] - _MARGIN, 0), max(inked[1] - _MARGIN, 0)
    right, bottom = min(inked[2] + _MARGIN, picture.width), min(inked[3] + _MARGIN, picture.height)
    found = engine(picture.convert("RGB").crop((left, top, right, bottom)))
    if not getattr(found, "txts", None):
        return []
    boxes = [[[x + left, y + top] for x, y in box] for box in found.boxes.tolist()]
    return [_Line(*line) for line in zip(found.txts, boxes, map(float, found.scores), strict=True)]


def _is_long(line: _Line) -> bool:
    return line.width > _LONG * line.height


def _confidence(lines: list[_Line]) -> float:
    lengths = [max(line.width, line.height) for line in lines]
    return sum(line.confidence * length for line, length in zip(lines, lengths, strict=True)) / (sum(lengths) or 1)


def _slope(line: _Line) -> float:
    (left, top), (right, other_top) = line.corners[:2]
    return (other_top - top) / ((right - left) or 1)


def _words(line: _Line, slope: float) -> Iterator[Word]:
    """Splits a line into words, and estimates their boxes by giving each character the same width."""
    xs, ys = zip(*line.corners, strict=True)
    middle_x, middle_y, half = sum(xs) / 4, sum(ys) / 4, line.height * _TEXT_HEIGHT / 2
    text = " ".join(line.text.split())
    step = line.width / max(len(text), 1)
    for found in re.finditer(r"\S+", text):
        left, right = (middle_x - line.width / 2 + step * place for place in found.span())
        right += step / 2 if found.end() < len(text) else 0  # so that a line of wide letters stays one cell
        y = middle_y + slope * ((left + right) / 2 - middle_x)
        yield Word(found[0], round(left, 1), round(y - half, 1), round(right, 1), round(y + half, 1))
