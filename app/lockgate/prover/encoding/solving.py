"""Asks the solver, never for more than the work that is left."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import z3

from lockgate.prover.encoding.budget import Budget
from lockgate.prover.encoding.lists import thorough
from lockgate.prover.encoding.terms import Term, and_, expression, implies, negate

_GLANCE_WORK = 0.8


class Solver:
    """Answers questions under formulas that are taken as true, and the lemmas, which may grow between questions."""

    def __init__(self, lemmas: list[Term], budget: Budget, *facts: Term) -> None:
        self.budget = budget
        self.model: z3.ModelRef | None = None  # of the last question, if it gave one
        self.ruled_out = False  # the last question was shown to have no model
        self.guessed = False  # the model may break what is said of all items of a long list
        self._lemmas = lemmas
        self._known = 0
        self._asked = 0
        self._core: set[int] = set()
        self._solver = z3.SimpleSolver()
        self.add(*facts)

    def add(self, *facts: Term) -> None:
        self._solver.add(expression(and_(*facts)))

    def example(self, *terms: Term, work: float | None = None) -> z3.ModelRef | None:
        """Returns values under which the terms are true, if the solver finds some."""
        return self.model if self._ask(and_(*terms), work, False) == z3.sat else None

    def switch(self, term: Term) -> Term:
        """Returns a variable that, when it is true, makes the term true."""
        self._asked += 1
        switch = z3.Bool(f"$switch{self._asked}")
        self.add(implies(switch, term))
        return switch

    def best_example(self, goal: Term, preferences: list[Term], work: float) -> z3.ModelRef | None:
        """Returns an example that meets the preferences, which are switches.

        Those in the way are removed, last first.
        """
        budget = self.budget.at_most(work)
        while preferences and budget.left:
            answer = self._ask(goal, budget.left / 2, False, preferences)
            if answer == z3.sat:
                return self.model
            if answer == z3.unknown:
                del preferences[len(preferences) // 2 :]
                continue
            places = [place for place, prefer in enumerate(preferences) if prefer.get_id() in self._core]
            if not places:
                return None
            del preferences[places[-1]]
        return self.example(goal)

    def rules_out(self, *terms: Term, work: float = _GLANCE_WORK, hard: bool = False) -> bool:
        """Returns whether the terms are shown to have no model. With `hard`, slower methods follow the quick one."""
        answer = self._ask(and_(*terms), min(work, _GLANCE_WORK), False)
        if hard and answer == z3.unknown:
            self._ask(and_(*terms), work, True)
        return self.ruled_out

    def plainly_allows(self, *terms: Term) -> bool:
        return not self.rules_out(*terms) and self.model is not None

    def _ask(
        self, question: Term, work: float | None, hard: bool, preferences: Sequence[Term] = ()
    ) -> z3.CheckSatResult:
        self.model, self.guessed, self._core = None, False, set()
        self.ruled_out = question is False
        if self.ruled_out:
            return z3.unsat
        switch = self.switch(question)
        self.add(*self._lemmas[self._known :])
        self._known = len(self._lemmas)
        # Without model-based instantiation, a question over long lists that has no proof ends at once.
        self._solver.set("mbqi", hard)
        effort = thorough() if hard else negate(thorough())
        answer = self.budget.check(self._solver, switch, effort, *preferences, work=work)
        self.guessed = answer == z3.unknown and "quantifiers" in self._solver.reason_unknown()
        self.ruled_out = answer == z3.unsat
        if self.ruled_out:
            self._core = {part.get_id() for part in self._solver.unsat_core()} if preferences else set()
        elif answer == z3.sat or self.guessed:
            with suppress(z3.Z3Exception):  # an unknown answer need not come with a model
                self.model = self._solver.model()
        self.add(negate(switch))
        return answer
