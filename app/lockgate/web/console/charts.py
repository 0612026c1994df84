"""Positions a chart's marks, as percentages of the plot, so that it stretches while its text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

_FILLED = 0.72  # of a column's slot
_THINNEST = 1.2  # a single reject must show beside ten thousand accepts
_MOST_TICKS = 4


@dataclass(frozen=True, slots=True)
class Box:
    series: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Dot:
    series: str
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Chart:
    ticks: list[tuple[float, str]]
    boxes: Sequence[Box] = ()
    dots: Sequence[Dot] = ()
    lines: Sequence[tuple[Dot, Dot]] = ()


def columns(slots: Sequence[Mapping[str, int]]) -> Chart:
    """Lays out a stack for each slot, with its first series at the bottom."""
    top, ticks = _axis(max(sum(slot.values()) for slot in slots), "{:,.0f}".format)
    width = 100 / len(slots)
    boxes = []
    for n, slot in enumerate(slots):
        y = 100.0
        for series, value in slot.items():
            if value:
                height = max(value / top * 100, _THINNEST)
                y -= height
                boxes.append(Box(series, (n + (1 - _FILLED) / 2) * width, y, width * _FILLED, height))
    return Chart(ticks, boxes)


def lines(series: Mapping[str, Sequence[float | None]], label: Callable[[float], str]) -> Chart:
    """Lays out a line for each series. A line is broken where a slot has no value."""
    top, ticks = _axis(max(value or 0 for values in series.values() for value in values), label)
    dots: list[Dot] = []
    joined: list[tuple[Dot, Dot]] = []
    for name, values in series.items():
        row = [
            None if value is None else Dot(name, (n + 0.5) * 100 / len(values), 100 - max(value, 0) / top * 100)
            for n, value in enumerate(values)
        ]
        dots += filter(None, row)
        joined += [(left, right) for left, right in pairwise(row) if left and right]
    return Chart(ticks, dots=dots, lines=joined)


def _axis(highest: float, label: Callable[[float], str]) -> tuple[float, list[tuple[float, str]]]:
    """Returns the top and the ticks of an axis from zero, in whole steps of 1, 2 or 5 times a power of ten."""
    least = max(highest / _MOST_TICKS, 1)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    count = max(math.ceil(highest / step), 1)
    return step * count, [(100 - n / count * 100, label(step * n)) for n in range(count + 1)]
