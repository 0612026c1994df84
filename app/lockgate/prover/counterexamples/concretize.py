"""Turns a solver's model into an example that the ordinary decision confirms, and that is easy to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import z3

from lockgate.prover.encoding.budget import OutOfWork
from lockgate.prover.encoding.context import EncodingContext
from lockgate.prover.encoding.solving import Solver
from lockgate.prover.encoding.terms import Term, and_, is_truth, negate, or_, value_of
from lockgate.prover.encoding.texts import SpuriousCounterexample

Confirmed = TypeVar("Confirmed")

_CORRECTIONS = 40
_OTHER_TRIES = 6
_POLISH_WORK = 3.0


def confirmed_example(
    context: EncodingContext,
    solver: Solver,
    goal: Term,
    first: z3.ModelRef,
    confirm: Callable[[z3.ModelRef], Confirmed],
    inputs: Sequence[Term],
    work: float | None = None,
) -> Confirmed | None:
    """Returns what `confirm` makes of a model of the goal, as readable a one as can be found.

    `confirm` raises `SpuriousCounterexample` if the decision disagrees. The next model then has other `inputs`.
    """
    unused = [first]

    def any_model(more: Term) -> z3.ModelRef | None:
        return unused.pop() if unused else solver.example(goal, more, work=work)

    plain = _first_confirmed(context, any_model, confirm, inputs)
    # Even if there is none: the preferences lead to the usual times, for which zones and months are spelt out.
    with suppress(OutOfWork):
        preferences = [solver.switch(prefer) for _, prefer in sorted(context.preferences, key=lambda ranked: ranked[0])]
        budget = solver.budget.at_most(_POLISH_WORK)

        def polished(more: Term) -> z3.ModelRef | None:
            return solver.best_example(and_(goal, more), preferences, budget.left) if budget.left else None

        return _first_confirmed(context, polished, confirm, inputs) or plain
    return plain


def _first_confirmed(
    context: EncodingContext,
    ask: Callable[[Term], z3.ModelRef | None],
    confirm: Callable[[z3.ModelRef], Confirmed],
    inputs: Sequence[Term],
) -> Confirmed | None:
    tried: list[Term] = []
    for _ in range(_CORRECTIONS):
        if (model := ask(and_(*tried))) is None:
            return None
        with suppress(SpuriousCounterexample):
            return confirm(model)
        if not context.uninterpreted.correct(model):
            if len(tried) == _OTHER_TRIES:
                return None
            tried.append(or_(*(_differs(model, term) for term in inputs)))
    return None


def _differs(model: z3.ModelRef, term: Term) -> Term:
    value = value_of(model, term)
    return (negate(term) if value else term) if is_truth(term) else term != value
