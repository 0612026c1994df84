"""Our counters and histograms give the page that Prometheus's own client gives."""

import prometheus_client as theirs

from lockgate.usecases.monitoring.series import Counter, Histogram

BOUNDS = (0.005, 1, 86_400)


def page(*collectors):
    registry = theirs.CollectorRegistry()
    for collector in collectors:
        registry.register(collector)
    return [line for line in theirs.generate_latest(registry).decode().splitlines() if "_created" not in line]


def test_the_page_is_the_same():
    counter, histogram = Counter("seen_total", "Seen.", ["status"]), Histogram("took", "Took.", ["route"], BOUNDS)
    their_counter = theirs.Counter("seen_total", "Seen.", ["status"], registry=None)
    their_histogram = theirs.Histogram("took", "Took.", ["route"], buckets=BOUNDS, registry=None)
    for status, route, seconds in [(200, "a", 0), (200, "a", 0.005), (503, 'say "b"\n', 1.5), (200, "a", 1e6)]:
        counter.add(status)
        histogram.observe(seconds, route)
        their_counter.labels(status).inc()
        their_histogram.labels(route).observe(seconds)
    assert page(counter, histogram) == page(their_counter, their_histogram)


def test_a_series_with_no_labels_starts_at_zero():
    ours = page(Counter("seen_total", "Seen.", []), Histogram("took", "Took.", [], BOUNDS))
    counter = theirs.Counter("seen_total", "Seen.", registry=None)
    assert ours == page(counter, theirs.Histogram("took", "Took.", buckets=BOUNDS, registry=None))
