"""Lets a call in doubt settle soon, with no short `timeout`, which a sound call would miss on a stalled machine."""

from unittest import mock

from lockgate.pipeline.dispatch import timing


def leases_skipped():
    """In this block, replicas in threads count `settle` and `lag` from an attempt's start, not from its lease's end.

    Use it only with faults that leave nothing still to commit.
    """
    settled_at = timing.settled_at

    def without_the_lease(settings, call, now):
        return settled_at(settings, call, now) - timing.lease(settings)

    return mock.patch.object(timing, "settled_at", without_the_lease)
