"""Counters and histograms for Prometheus.

Its client's own take a lock and three calls for each change, and a proposal makes about twenty. These are changed and
read only on the event loop.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import INF, floatToGoString


class Counter:
    def __init__(self, name: str, text: str, labels: Sequence[str]) -> None:
        self._name = name
        self._text = text
        self._labels = labels
        self._counts: defaultdict[tuple[object, ...], int] = defaultdict(int)
        if not labels:
            self.start_at_zero()

    def start_at_zero(self, *values: object) -> None:
        self._counts.setdefault(values, 0)

    def add(self, *values: object) -> None:
        """Adds one to the series that has these values of the labels."""
        self._counts[values] += 1

    def collect(self) -> Iterator[Metric]:
        family = CounterMetricFamily(self._name, self._text, labels=self._labels)
        for values, count in self._counts.items():
            family.add_metric([*map(str, values)], count)
        yield family


@dataclass(slots=True)
class _Observations:
    counts: list[int]  # in each bucket alone
    total: float = 0.0


class Histogram:
    def __init__(self, name: str, text: str, labels: Sequence[str], bounds: Sequence[float]) -> None:
        self._name = name
        self._text = text
        self._labels = labels
        self._bounds = (*bounds, INF)
        self._series: defaultdict[tuple[object, ...], _Observations] = defaultdict(self._empty)
        if not labels:
            self._series[()] = self._empty()

    def observe(self, amount: float, *values: object) -> None:
        """Counts the amount in the series that has these values of the labels."""
        series = self._series[values]
        series.counts[bisect_left(self._bounds, amount)] += 1
        series.total += amount

    def collect(self) -> Iterator[Metric]:
        family = HistogramMetricFamily(self._name, self._text, labels=self._labels)
        for values, series in self._series.items():
            buckets = zip(map(floatToGoString, self._bounds), accumulate(series.counts), strict=True)
            family.add_metric([*map(str, values)], [*buckets], series.total)
        yield family

    def _empty(self) -> _Observations:
        return _Observations([0] * len(self._bounds))
