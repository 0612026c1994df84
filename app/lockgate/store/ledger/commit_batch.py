"""Plans a group of changes for the database's `commit_batch`: the locks to take, and the rounds to store them in."""

from __future__ import annotations

from lockgate.core.language.types import Json
from lockgate.store.db.batch import GroupTooLarge

# A name's lock is its remainder by this, plus one. Replicas that may run together must agree on that.
_LOCK_NUMBERS = 2**31 - 1
# Postgres has room for a few thousand locks in all. A group that needs more than this is split, and a single change
# that does takes the controls' lock instead, under which no other commit runs.
MOST_LOCKS = 256


def plan_batch(items: list[Json], *, alone: bool = False) -> Json:
    """Puts each change in the first round after every earlier change that it contends with.

    With `alone`, no other commit may run beside it. Without, it raises `GroupTooLarge` for a group that can be split.
    """
    rounds: list[list[Json]] = []
    free_to_read: dict[int, int] = {}  # the first round in which each name may be read
    free_to_change: dict[int, int] = {}  # the first in which it may be changed
    for number, item in enumerate(items, 1):
        exclusive, shared = _names(item)
        waits = [*map(free_to_change.get, exclusive), *map(free_to_read.get, shared)]
        first = max(filter(None, waits), default=0)
        for name in shared:
            free_to_change[name] = max(free_to_change.get(name, 0), first + 1)
        for name in exclusive:
            free_to_read[name] = first + 1
            free_to_change[name] = first + 1
        if first == len(rounds):
            rounds.append([])
        rounds[first].append({**item, "number": number})
    too_many = len(free_to_change) > MOST_LOCKS
    if too_many and len(items) > 1 and not alone:
        raise GroupTooLarge
    if too_many or alone:
        return {"alone": True, "count": len(items), "rounds": rounds}
    changed = {1 + name % _LOCK_NUMBERS for name in free_to_read}
    numbers = sorted({1 + name % _LOCK_NUMBERS for name in free_to_change})
    return {"locks": [n if n in changed else -n for n in numbers], "count": len(items), "rounds": rounds}


def _names(item: Json) -> tuple[list[int], list[int]]:
    """Returns what the change needs to itself, and what it only needs to stay as it is."""
    texts = [item.get("id"), item.get("once"), *item.get("buckets", ())]
    exclusive: list[int] = []
    shared: list[int] = []
    if guard := item.get("guard"):
        texts.append(guard.get("request_key"))
        for answer in guard.get("keys", ()):
            texts.append(answer.asked.key)
        for answer in guard.get("tallies", ()):
            texts.append(answer.asked.bucket)
        for claim in guard["claims"].claims if "claims" in guard else ():
            (exclusive if claim.exclusive else shared).append(claim.name)
    if undos := item.get("undos"):
        texts.append(undos[0]["proposal"])
    exclusive += [int(text[-12:], 16) for text in texts if text]  # all end in random hexadecimal digits
    return exclusive, shared
