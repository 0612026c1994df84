"""Draws a history, one operation at a time, leaning towards what the journal shows to be unfinished."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from random import Random

from benchmarks.simulation import operations as op
from benchmarks.simulation.journal import LIVE, Journal
from benchmarks.simulation.model import Books, Model, Names
from benchmarks.simulation.mutations import Mutation, draw_mutation, mutated
from benchmarks.simulation.operations import Operation, Propose, Records, Step
from benchmarks.simulation.packs import Pack, add_last_word, draw_pack, has_last_word

LAST_WORD_EVERY = 4  # one seed in so many has confirmations, delays or undos
_ACCOUNTS = ("A1", "A1", "A1", "a2")
_VALUES = {
    "account_id": _ACCOUNTS,
    "target_id": ("A1", "a2"),
    "amount": ("5.00", "10.00", "25.50", "40.00", "55.00"),
    "ref": ("Case-1", "Case-1", "case-1", "Case-2", "Case-3", "Case-4", "Case-5"),
    "iban": ("DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "NL91 ABNA 0417 1643 00", "BE68 5390 0754 7034"),
}
_MINUTES = (6, 6, 6, 60, 60, 60, 4 * 60, 25 * 60, 4 * 24 * 60)
# How often a history may use each of the rarer things. One that uses few of them goes deeper into those.
_FEATURES = {
    "faults": 0.8,
    "versions": 0.6,
    "changes": 0.6,
    "controls": 0.25,
    "races": 0.25,
    "erasure": 0.15,
    "restores": 0.1,
    "comparisons": 0.15,
    "replay": 0.25,
}
_RETENTION = 0.2  # and archiving


def draw_records(random: Random) -> Records:
    def account(owner: str) -> dict[str, object]:
        return {
            "status": random.choice(("open", "open", "open", "paused")),
            "balance": random.choice(("62.00", "62.00", "100.00", "300.00")),
            "due": random.choice(("10.00", "10.00", "45.00")),
            "tier": random.choice(("basic", "plus", "gold")),
            "owner": owner,
            "contact": None,
        }

    return {
        "account": {"A1": account("olga"), "a2": account(random.choice(("olga", "Otto")))},
        "owner": {"olga": {"blocked": False}, "Otto": {"blocked": random.random() < 0.3}},
        "hold": {"A1": {"reserved": "30.00"}} if random.random() < 0.5 else {},
    }


@dataclass(frozen=True)
class Outline:
    """What a seed decides before anything runs, and the streams from which its operations are then drawn."""

    pack: Pack
    records: Records
    features: frozenset[str]  # of `_FEATURES`, and "retention"
    random: Random
    ageing: Random  # apart, so that a history is the same with and without retention until that changes an answer


def draw_outline(seed: int) -> Outline:
    random = Random(seed)
    pack = draw_pack(random)
    if seed % LAST_WORD_EVERY == LAST_WORD_EVERY - 1:
        add_last_word(random, pack)
    records = draw_records(random)
    ageing = Random(copy(random).getrandbits(64))
    features = {name for name, chance in _FEATURES.items() if random.random() < chance}
    if any("undo" in action for action in pack["actions"].values()):
        features -= {"comparisons"}  # a pack's test has no undo
    if "comparisons" in features:
        features -= {"versions", "erasure", "restores"}  # a pack's test cannot tell of these
    elif ageing.random() < _RETENTION:
        features.add("retention")
    return Outline(pack, records, frozenset(features), random, ageing)


def draw_operations(outline: Outline, journal: Journal) -> Iterator[Operation]:
    """Each must have been carried out before the next is asked for."""
    random, ageing = outline.random, outline.ageing
    drawer = _Drawer(random, journal, outline.features)
    # Answers, waits and undos each take a turn, and need a proposal to act on.
    length = random.randint(6, 14) * (2 if has_last_word(journal.pack) else 1)
    for _ in range(length):
        choices = drawer.choices()
        (draw,) = random.choices(list(choices), list(choices.values()))
        yield from draw()
        if "retention" in drawer.features and ageing.random() < 0.25:
            yield ageing.choice((op.Expire(), op.Archive(), op.Archive()))
    if "comparisons" in drawer.features:
        yield op.Compare((drawer.new(), drawer.repeated()))
    if "replay" in drawer.features:
        yield op.Replay()


class _Drawer:
    def __init__(self, random: Random, journal: Journal, features: frozenset[str]) -> None:
        self._random, self._journal = random, journal
        self.features = features

    def choices(self) -> dict[Callable[[], Iterator[Operation]], float]:
        """What may come next, with its weight."""
        journal = self._journal
        if not journal.requests:
            return {self._propose: 1}
        stopped = {"partial": 10, "failed": 3, "held": 3}.get(journal.requests[-1].status, 1)
        altered = isinstance(journal.operations[-1][1], op.Activate | op.Change)
        halted = bool(journal.halts) and journal.halts[-1][0] > max(journal.lifts, default=-1)
        stalled = journal.ticks[-1].stalled_since is not None
        backed_up = any(isinstance(done, op.BackUp) for _, done in journal.operations)
        optional = {
            "faults": {self._mend: 2 if stalled else 0.3, self._crash: 2 * stalled},
            "versions": {self._activate: 2.5 * stopped * (not altered)},
            "changes": {self._change: 2 * stopped * (not altered)},
            "controls": {self._halt: 1.5 * (not halted), self._lift: 4 * halted, self._revoke: 1},
            "races": {self._race: 3},
            "erasure": {self._erase: 2},
            "restores": {self._back_up: 6 * (not backed_up), self._restore: 2.5 * (backed_up and not journal.restores)},
        }
        weights = {
            self._propose: 8 if altered else 4,
            self._retry: (10 if altered else 2) * stopped,
            self._vote: 6 * bool(journal.with_status("held")),
            self._cancel: 0.7 * bool(journal.with_status("held")),
            self._resolve: 6 * bool(journal.with_status("unknown")),
            self._wait: 6 if journal.with_status("executing") or self._was_busy() else 1,
        }
        held = [request.view for request in journal.with_status("held")]
        if any("confirmation" in view or "delay" in view for view in held):
            weights[self._answer] = 12 if any("confirmation" in view for view in held) else 1
            weights[self._wait] += 10 * any(view.get("delay", {}).get("ends_at") is not None for view in held)
        if any("undo" in action for action in journal.pack["actions"].values()):
            weights[self._undo] = 16 * bool(journal.with_status("executed", "partial"))
        for feature in sorted(self.features & optional.keys()):
            weights |= optional[feature]
        return weights

    def new(self) -> Propose:
        """Most of its steps would pass, or else few histories would get as far as a write."""
        random, journal = self._random, self._journal
        asked = Propose((), random.choice(op.AGENTS[:1] * 3 + op.AGENTS), random.choice((None, None, None, op.USER)))
        if any(rule["then"] == "confirm" for rule in journal.pack["rules"].values()) and random.random() < 0.85:
            asked = replace(asked, user=op.USER)
        model, books = Model(journal.pack), Books.at(journal, journal.tick)
        used = [step for request in journal.with_status("executed", "partial", *LIVE) for step in request.asked.steps]

        def passes(step: Step) -> bool:
            is_new = model.key(step) not in map(model.key, asked.steps if "repeat" in model.action(step) else used)
            objections = model.objections_on_records(step, model.names(step, asked, books))
            return is_new and not any(objection.refuses for objection in objections)

        for _ in range(random.choice((1, 1, 1, 1, 2, 2, 3))):
            candidates = [self._step() for _ in range(random.choice((1, 6, 6, 6)))]
            step = next(filter(passes, candidates), None)
            if step is None and asked.steps and random.random() < 0.5:
                break
            if step:
                books = books.after(model.predicted(step, model.names(step, asked, books)))
            asked = replace(asked, steps=(*asked.steps, step or candidates[0]))
            used.append(asked.steps[-1])
        return replace(asked, retry_key=random.choice((None,) * 9 + ("again",)), dry=random.random() < 0.04)

    def repeated(self) -> Propose:
        """An earlier proposal, most often a recent one that is not done, and most often unchanged."""
        random, requests = self._random, self._journal.requests
        stopped, done = self._journal.with_status("partial", "failed"), self._journal.with_status("executed")
        pool = random.choice((requests, stopped[:1] or done, stopped or done, requests[-1:])) or requests
        asked = random.choice(pool).asked
        if asked.undoes:  # an agent proposes the same steps directly
            asked = Propose(asked.steps, asked.agent if asked.agent in op.AGENTS else op.AGENTS[0], asked.user)
        step, fresh = random.choice(asked.steps), self._step()
        altered = replace(step, params={name: fresh.params.get(name, value) for name, value in step.params.items()})
        variants = (
            replace(asked, agent=random.choice(op.AGENTS)),
            replace(asked, steps=(step,)),
            replace(asked, steps=(*asked.steps[:2], fresh)),
            replace(asked, steps=(replace(step, params=step.params | self._one_of(altered.params)),)),
        )
        return asked if random.random() < 0.7 else random.choice(variants)

    def _one_of(self, params: dict[str, str]) -> dict[str, str]:
        return dict([self._random.choice(list(params.items()))])

    def _step(self) -> Step:
        random, actions = self._random, self._journal.pack["actions"]
        name = random.choice(list(actions))
        declared = actions[name]["params"]
        params = {param: random.choice(_VALUES[param]) for param in declared}
        if "amount" in params and declared["amount"]["min"] < 0 and random.random() < 0.4:
            params["amount"] = "-30.00"
        if random.random() < 0.02:
            params["account_id"] = "nobody"
        return Step(name, params)

    def _was_busy(self) -> bool:
        answer = self._journal.requests[-1].answer
        waited = isinstance(self._journal.operations[-1][1], op.Wait)
        return not waited and any(reason["code"] == "busy" for reason in (answer or {}).get("reasons", ()))

    def _perhaps_break(self, chance: float, asked: Propose | None = None) -> Iterator[Operation]:
        """Aims at one of the calls that `asked` would make."""
        random, actions = self._random, self._journal.pack["actions"]
        calls = sum(len(actions[step.action]["write"]) for step in asked.steps) if asked else 2
        while "faults" in self.features and random.random() < chance:
            (faults,) = random.choices((["refuse"], list(op.WRITE_FAULTS), list(op.READ_FAULTS)), (2, 2, 1))
            # A fault on a later call leaves more behind than one on the first.
            skip = random.randrange(1, calls) if calls > 1 and random.random() < 0.5 else random.randrange(calls)
            yield op.Break(random.choice(faults), skip, random.choice((1, 1, 1, 2)))
            chance = 0.15

    def _propose(self) -> Iterator[Operation]:
        yield from self._send(self.new(), 0.6)

    def _retry(self) -> Iterator[Operation]:
        yield from self._send(self.repeated(), 0.1)

    def _send(self, asked: Propose, chance_of_a_fault: float) -> Iterator[Operation]:
        yield from self._perhaps_break(chance_of_a_fault, asked)
        yield asked

    def _race(self) -> Iterator[Operation]:
        first = self.new()
        yield op.Race((first, self._random.choice((first, self.new(), self.new())), self.repeated()))

    def _vote(self) -> Iterator[Operation]:
        random = self._random
        yield from self._perhaps_break(0.25)
        voters = random.sample(list(op.VOTERS), random.choice((1, 2, 5, 5)))
        yield op.Vote(tuple(voters), approve=random.random() < 0.85, which=random.choice((0, 0, 1)))

    def _answer(self) -> Iterator[Operation]:
        random = self._random
        yield from self._perhaps_break(0.25)
        user = random.choice((op.USER,) * 6 + ("ulf",))
        yield op.Answer(user, yes=random.random() < 0.85, which=random.choice((0, 0, 1)))

    def _undo(self) -> Iterator[Operation]:
        random = self._random
        yield from self._perhaps_break(0.25)
        by = random.sample((None, "max", "pia", "rita"), random.choice((1, 1, 1, 2)))
        yield op.Undo(tuple(by), which=random.choice((0, 0, 1, 2, 3)))

    def _cancel(self) -> Iterator[Operation]:
        yield op.Cancel(self._random.randrange(2))

    def _resolve(self) -> Iterator[Operation]:
        yield op.Resolve(self._random.randrange(2))

    def _erase(self) -> Iterator[Operation]:
        yield op.Erase(self._random.randrange(3))

    def _wait(self) -> Iterator[Operation]:
        yield from self._perhaps_break(0.15)
        yield op.Wait(self._random.choice(_MINUTES))

    def _mend(self) -> Iterator[Operation]:
        yield op.Mend()

    def _crash(self) -> Iterator[Operation]:
        yield op.Crash()

    def _change(self) -> Iterator[Operation]:
        """Most often of the account that was last asked about, and of a field that the pack reads."""
        random, journal = self._random, self._journal
        step = random.choice(journal.requests[-1].asked.steps)
        account = step.params["account_id"] if step.params["account_id"] in _ACCOUNTS else _ACCOUNTS[0]
        account = random.choice((account, account, account, *set(_ACCOUNTS) - {account}))
        changes = {
            "account.due": op.Change("account", account, {"due": random.choice(("30.00", "900.00", "900.00"))}),
            "account.balance": op.Change("account", account, {"balance": random.choice(("20.00", "200.00"))}),
            "account.status": op.Change("account", account, {"status": random.choice(("open", "paused"))}),
            "owner.blocked": op.Change("owner", "olga", {"blocked": random.random() < 0.7}),
            "hold.reserved": op.Change("hold", account, {"reserved": "50.00"}),
        }
        text = str([journal.pack["actions"][step.action], journal.pack["totals"], journal.pack["rules"]])
        (change,) = random.choices(list(changes.values()), [text.count(field) + 0.2 for field in changes])
        yield change

    def _activate(self) -> Iterator[Operation]:
        random, journal = self._random, self._journal
        back = len(journal.versions) > 1 and random.random() < 0.15
        mutations = [draw_mutation(random, journal.pack) for _ in range(random.choice((1, 6, 6)))]
        yield op.Activate(None if back else max(mutations, key=self._bearing), forget=random.random() < 0.2)

    def _bearing(self, mutation: Mutation) -> int:
        """How much a version bears on the ledger: on the calls of what has begun, and on used keys and groups."""
        journal = self._journal
        old, new = Model(journal.pack), Model(mutated(journal.pack, mutation))
        books = Books(journal.records)
        bearing = 0
        for request in journal.with_status("executed", "partial", *LIVE):
            for step in request.asked.steps:
                if request.status != "executed" and old.action(step)["write"] != new.action(step)["write"]:
                    return 2
                names = old.names(step, request.asked, books)
                if "missing" not in names and _filed_under(old, step, names) != _filed_under(new, step, names):
                    bearing = 1
        return bearing

    def _halt(self) -> Iterator[Operation]:
        yield self._random.choice((op.Halt(), op.Halt(agent=op.AGENTS[0]), op.Halt(action=self._step().action)))

    def _lift(self) -> Iterator[Operation]:
        yield op.Lift()

    def _revoke(self) -> Iterator[Operation]:
        yield op.Revoke(self._random.choice((op.AGENTS[0], op.AGENTS[0], *op.VOTERS)))

    def _back_up(self) -> Iterator[Operation]:
        yield op.BackUp()

    def _restore(self) -> Iterator[Operation]:
        yield op.Restore(restart=self._random.random() < 0.3)
        if self._random.random() < 0.3:
            yield from self._retry()
        yield op.Lift()
        yield from self._retry()


def _filed_under(model: Model, step: Step, names: Names) -> list[object]:
    tallies = model.selected("totals", step) | model.selected("history", step)
    return [model.key(step), *(model.group(tally, names) for tally in tallies.values())]
