"""What the prover's tests share."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from lockgate import prover
from lockgate.core.pack.loader import load_pack
from lockgate.runtime import bundled
from lockgate.runtime.pack_folder import read_folder
from tests.support.shipped_packs import load_once

PACKS = Path(__file__).parent / "packs"
CASES = Path(__file__).parent / "cases"

TILL = """
format: 1
pack: till
settings:
  limit: {type: decimal, places: 2, value: 100}
entities:
  drawer:
    id: {drawer_id: text}
    read: {system: till, get: '/drawers/{drawer_id}'}
    fields:
      cash: {type: decimal, places: 2, min: 0, max: 1000}
      state: {type: enum, values: [open, locked, retired]}
    transitions:
      state: {open: [locked, retired], locked: [open]}
actions:
  pay_out:
    description: Take cash from a drawer.
    params:
      drawer_id: text
      slip: text
      amount: {type: decimal, places: 2, min: 0.01, max: 500}
    facts: {drawer: drawer(drawer_id)}
    key: [slip]
    effects: {drawer.cash: drawer.cash - amount}
    write: {system: till, post: /payouts}
events:
  locked: {entity: drawer, when: drawer.state == "open", effects: {drawer.state: '"locked"'}}
  retired: {entity: drawer, when: drawer.state == "open", effects: {drawer.state: '"retired"'}}
rules:
  short: {for: pay_out, when: amount > drawer.cash, then: reject, message: Not enough.}
  large: {for: pay_out, when: amount > settings.limit, then: review, message: Large.}
"""


def replaced(text, changes):
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text


def till(*changes, more=""):
    """`more` follows the last rule."""
    return load_pack({"pack.yaml": (replaced(TILL, changes) + more).encode()})


@cache
def shipped(name, *changes, only=""):
    """Each change is a file, an old text and a new one. `only` keeps the promises whose names start so."""
    files = read_folder(bundled.folder("packs") / name)
    files = {file: data for file, data in files.items() if not (changes and file.startswith("tests"))}
    for file, old, new in changes:
        files[file] = replaced(files[file].decode(), [(old, new)]).encode()
    pack = load_once(files)
    return replace(pack, promises=tuple(promise for promise in pack.promises if promise.name.startswith(only)))


def only_proof(pack):
    (proof,) = prover.prove(pack, findings=False).proofs
    return proof
