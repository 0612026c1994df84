"""Summarises a proposal for a list: its title and its amounts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lockgate.authoring.readable import readable_reasons
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.titles import shortened
from lockgate.pipeline.gateway import Gateway
from lockgate.store.ledger.proposal import Proposal, Step
from lockgate.store.reports.totals import Sum, sums_of
from lockgate.usecases.operations.attention import open_flags
from lockgate.web.console import filters

_LONGEST_NAME = 60  # characters of one value, in a heading or a list
_MOST_NAMED = 5  # actions, or steps, of a plan


@dataclass(frozen=True, slots=True)
class Amount:
    figure: str
    note: str  # which measure it is, if there are several, and what is not written of it


@dataclass(frozen=True, slots=True)
class Summary:
    proposal: Proposal
    title: str  # its actions
    subject: str  # each step's title, or else the parameters of its business key
    amounts: list[Amount]
    flagged: bool = False  # it has a flag that nobody has looked into


async def summaries(gateway: Gateway, proposals: Sequence[Proposal]) -> list[Summary]:
    flags = await open_flags(gateway, proposals)
    return [
        summary(proposal, await gateway.registry.catalog(proposal.packs.values()), flagged=bool(flags.get(proposal.id)))
        for proposal in proposals
    ]


def summary(proposal: Proposal, catalog: Catalog, *, flagged: bool = False) -> Summary:
    steps = proposal.steps
    actions = Counter(filters.label(step.action[:_LONGEST_NAME]) for step in steps)
    title = _some([name if times == 1 else f"{name} ×{times}" for name, times in actions.items()], ", ")
    subjects = dict.fromkeys(step.title or _business_key(step, catalog) for step in steps)
    sums = sums_of(proposal)
    labelled = len({each.name for each in sums}) > 1
    return Summary(
        _with_readable_reasons(proposal, catalog),
        title if len(steps) == 1 else f"{len(steps)} steps: {title}",
        _some([subject for subject in subjects if subject], "; "),
        [_amount(each, labelled) for each in sums],
        flagged,
    )


def _with_readable_reasons(proposal: Proposal, catalog: Catalog) -> Proposal:
    """Returns a copy with the numbers and dates in its reasons as people read them."""
    packs = catalog.packs.values()
    review = proposal.review
    if review and review.delayed_by:
        review = replace(review, delayed_by=list(readable_reasons(review.delayed_by, packs)))
    return replace(proposal, reasons=readable_reasons(proposal.reasons, packs), review=review)


def _some(names: list[str], separator: str) -> str:
    rest = len(names) - _MOST_NAMED
    return separator.join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _amount(measured: Sum, labelled: bool) -> Amount:
    """Gives what was proposed, unless only a part of it was written: then that part comes first."""
    notes = [filters.label(measured.name)] if labelled or not measured.unit else []
    shown = measured.value
    if measured.written and measured.written != measured.value:
        shown = measured.written
        notes.append(f"written, of {filters.number(measured.value, measured.unit)} proposed")
    return Amount(filters.amount(shown, measured.unit), " ".join(notes))


def _business_key(step: Step, catalog: Catalog) -> str:
    if step.action not in catalog.actions or not isinstance(step.params, dict):
        return ""
    action = catalog.actions[step.action][1]
    values = (step.params.get(name) for part in action.key for name in sorted(part.names))
    texts = dict.fromkeys(shortened(str(value), _LONGEST_NAME) for value in values if type(value) in (str, int))
    return " · ".join([*texts][:4])
