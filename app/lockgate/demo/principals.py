"""The demo's principals: an agent, people for the console's pages and for every review, and two administrators."""

from collections import Counter
from collections.abc import Sequence

from lockgate.core.pack.loader import load_pack
from lockgate.demo.folder import PACKS
from lockgate.runtime import bundled
from lockgate.runtime.pack_folder import read_folder
from lockgate.store.db.database import Database
from lockgate.store.identity.principals import create_key

_PEOPLE = Counter(reviewer=2, auditor=1, operator=1, author=1, publisher=1)
_ADMINISTRATORS = ("administrator", "administrator2")  # a person's rights and keys take two


async def create_keys(database_url: str, more_agents: Sequence[str] = ()) -> dict[str, str]:
    """Creates and returns each principal's key. A principal is named after its role: `reviewer`, then `reviewer2`."""
    db = Database(database_url)
    try:
        keys = {"agent": await create_key(db, "agent", ["agent"], ["*"], may_delegate=True, by="demo")}
        for name in more_agents:
            keys[name] = await create_key(db, name, ["agent"], ["*"], by="demo")
        for role, people in (_PEOPLE | _quorums()).items():
            for name in [role, *(f"{role}{number}" for number in range(2, people + 1))]:
                keys[name] = await create_key(db, name, [role], by="demo")
        for name in _ADMINISTRATORS:
            keys[name] = await create_key(db, name, [], may_administer=True, by="demo")
    finally:
        await db.close()
    return keys


def _quorums() -> Counter[str]:
    """Returns the largest quorum that any rule asks of each role."""
    packs = [load_pack(read_folder(bundled.folder("packs") / name)) for name in PACKS]
    rules = [rule for pack in packs for action in pack.actions.values() for rule in action.rules]
    quorums = Counter[str]()
    for review in (rule.review for rule in rules if rule.review and not rule.review.hold):
        quorums |= Counter({review.role: review.quorum})
        if review.escalate:
            quorums |= Counter({review.escalate.to: review.escalate.quorum or review.quorum})
    return quorums
