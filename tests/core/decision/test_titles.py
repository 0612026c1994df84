"""A step's title and search terms."""

import pytest

from lockgate.core.decision.titles import LONGEST_TITLE, terms_of, title_of
from lockgate.core.pack.diagnostics import PackError
from lockgate.core.pack.loader import load_pack
from lockgate.runtime import bundled
from tests.support.shipped_packs import shipped_pack

PACK = """
format: 1
pack: desk
entities:
  person:
    id: {code: text}
    read: {system: desk, get: '/people/{code}'}
    fields: {name: text, aliases: {type: list, items: text}, age: int}
actions:
  greet:
    description: Greet a person.
    params: {code: text, times: int, note: {type: text, optional: true}}
    facts:
      person: person(code)
    title: %s
    search: %s
    key: [code]
    write: {system: desk, post: /greetings}
"""
PERSON = {"name": "Ada\n King", "aliases": ["Lovelace", "A. A. L."], "age": 36}
FAILING = "round(person.age / times, 0)"


def action(title=f"'{{{FAILING}}}'", search=f"[code, note, person.aliases, '{FAILING}']"):
    return load_pack({"pack.yaml": (PACK % (title, search)).encode()}).actions["greet"]


def test_they_are_computed_from_parameters_and_facts():
    env = {"code": "P-1", "times": 2, "note": None, "person": PERSON}
    assert title_of(action("'{person.name}, {times} times'"), env) == "Ada King, 2 times"
    assert terms_of(action(search="[code, note, person.aliases]"), env) == ("P-1", "Lovelace", "A. A. L.")
    assert len(title_of(action("'{code}'"), env | {"code": "x" * 5000})) == LONGEST_TITLE + 1


def test_what_is_missing_or_fails_is_left_out():
    params = {"code": "P-1", "times": 0, "note": None}
    assert (title_of(action(), params), terms_of(action(), params)) == (None, ("P-1",))
    env = params | {"person": PERSON}
    assert (title_of(action(), env), terms_of(action(), env)) == (None, ("P-1", "Lovelace", "A. A. L."))


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"title": "'{person.nmae}'"}, 'Did you mean "name"'),
        ({"title": "'{note}'"}, "absent"),
        ({"search": "[person]"}, "A search term is a plain value"),
    ],
)
def test_a_mistake_in_them_is_named(wrong, told):
    with pytest.raises(PackError, match=told):
        action(**wrong)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in bundled.folder("packs").glob("*/pack.yaml")))
def test_every_shipped_action_has_a_title(name):
    actions = shipped_pack(name).actions.values()
    assert [each.name for each in actions if not each.title] == []
