"""Defines the four verdicts, from the mildest to the strictest."""

from enum import StrEnum
from typing import Literal, TypeAlias

# What the verdict `review` may wait for in place of staff: the user's yes, or the end of a delay.
Hold: TypeAlias = Literal["confirm", "delay"]


class Verdict(StrEnum):
    ACCEPT = "accept"
    REVIEW = "review"
    DEGRADE = "degrade"
    REJECT = "reject"

    @property
    def strictness(self) -> int:
        return _STRICTNESS[self]


PASSING = (Verdict.ACCEPT, Verdict.REVIEW)  # those that can lead to a write
_STRICTNESS = {verdict: rank for rank, verdict in enumerate(Verdict)}
