"""Says in plain English what a rule's review asks for, and what a promise says."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

from lockgate.authoring.plain_english import in_words, spaced
from lockgate.core.language.display import show
from lockgate.core.language.tree import Expression
from lockgate.core.language.types import DURATION, Kind
from lockgate.core.pack.model import Review, StatePromise, StepPromise, Window


def review_in_words(review: Review) -> str:
    def span(length: timedelta) -> str:
        return show(length, DURATION)

    if review.hold == "confirm":
        return f"The user for whom the agent acts must confirm within {span(review.expires)}."
    if review.delay:
        return f"It waits {span(review.delay)}, in which it can be cancelled."
    who = "people or agents" if review.agents else "person" if review.quorum == 1 else "people"
    words = f"{review.quorum} {who} with the role {review.role} must approve within {span(review.expires)}."
    if review.exclude:
        words += f" These may not: {', '.join(in_words(part.source, {}) for part in review.exclude)}."
    if escalate := review.escalate:
        after = [span(escalate.after)] if escalate.after else []
        after += [f"{escalate.after_declines} declines"] if escalate.after_declines else []
        words += f" After {' or '.join(after)} it goes to the role {escalate.to}."
    return words


def promise_in_words(promise: StatePromise | StepPromise, in_plain_words: Callable[..., str]) -> str:
    def words(expression: Expression) -> str:
        return in_plain_words(expression.source, condition=expression.type.kind is Kind.BOOL)

    if isinstance(promise, StatePromise):
        start = f"If at first {words(promise.start)}, no" if promise.start else "No"
        return f"{start} sequence of actions leads to this: {words(promise.never)}."
    how = "is never written, even with approval," if promise.even_with_review else "is never written without review"
    conditions = dict.fromkeys(map(words, promise.never.values()))
    if review := next(iter(promise.reviews.values()), None):
        roles = f" with the role {' or '.join(sorted(review.roles))}" if review.roles else ""
        others = f", other than {' and '.join(map(words, review.exclude))}" if review.exclude else ""
        voters = "a person" if review.quorum == 1 else f"{review.quorum} people"
        how = f"is never written without the approval of {voters}{' (or agents)' if review.agents else ''}"
        how += f"{roles}{others},"
        if review.hold == "confirm":
            how = "is never written without its user's confirmation"
        elif review.delay:
            how = f"is never written without a delay of {show(review.delay, DURATION)}"
    sums = "".join(
        f" “{spaced(total.name)}” is {f'the sum of {words(total.sum)}' if total.sum else 'the number'} of such steps"
        f" ({', '.join([_window(total.window), *(f'per {words(part)}' for part in total.per)])})."
        for total in next(iter(promise.totals.values()), ())
    )
    *most, last = map(spaced, promise.never)
    actions = f"{', '.join(most)} or {last}" if most else last
    return f"{actions} {how} when {' or '.join(conditions)}.{sums}"


def _window(window: Window) -> str:
    if isinstance(window, timedelta):
        return f"within {show(window, DURATION)}"
    return "at any time" if window == "forever" else f"in one {window}"
