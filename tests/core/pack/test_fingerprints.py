"""Two versions compute the same key, total or history exactly when their fingerprints say so."""

import pytest

from lockgate.core.pack.fingerprints import Fingerprints
from lockgate.core.pack.tallies import counts_alike, tallies
from tests.core.pack.ledger_pack import books

OLD = books()


def changed(new, old=OLD):
    found = {name for name in tallies(old) if not counts_alike(name, old, new)}
    before, after = (Fingerprints(pack).of_each(pack.actions["pay"].key) for pack in (old, new))
    return found if before == after else found | {"key"}


def key_of(expression, *edits):
    pack = books(("[clean(slip), account]", f"['{expression}']"), *edits)
    return Fingerprints(pack).of(pack.actions["pay"].key[0])


@pytest.mark.parametrize(
    "edits",
    [
        [("clean", "tidy"), ("group", "bucket_of"), ("counted", "share")],
        [("clean(x): fold(x)", "clean(words): ( fold( words ) )  # a comment")],
        [("[clean(slip), account]", "[fold(slip), account]")],
        [("settings.prefix", "3")],
        [("place:", "region:"), ("place.", "region.")],
        [("l.sku for l in", "line.sku for line in")],
        [("value: 100", "value: 250")],
        [("      country: text", "      country: {type: text, max_length: 2}\n      total: int")],
        [("note: text", "note: {type: text, from: remark}")],
        [("payee: {", "creditor: {"), ("bill.payee", "bill.creditor")],
        [("account: text", "account: {values: [a, b]}")],
        [("{bill_id}'}", "{bill_id}', missing: [410]}")],
        [("Italy", "Italia")],
        [("SE,north,Sweden\n", "FR,west,France\n")],
        [("window: 7d", "window: 30d")],
    ],
)
def test_a_change_that_computes_the_same_changes_nothing(edits):
    assert changed(books(*edits)) == set()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("clean(x): fold(x)", "clean(x): upper(x)"), {"key", "earlier"}),
        (("account: text", "account: {format: iban}"), {"key"}),
        (("account: text", "account: int"), {"key"}),
        (("slip: text", "slip: {format: email}"), {"key", "earlier"}),
        (("[clean(slip), account]", "[account, clean(slip)]"), {"key"}),
        (("value: 3", "value: 4"), {"paid"}),
        (("from: party.code", "from: party.name"), {"paid"}),
        (("party.code}", "party.code, format: vat}"), {"paid"}),
        (("counted: amount if", "counted: amount * 100 if"), {"paid"}),
        (("places: 2}", """currency: '"EUR"'}"""), {"paid"}),
        (("sum: counted()", "sum: amount"), {"paid"}),
        (("IT,south", "IT,north"), {"by_zone"}),
        (("zones(bill.country)", "zones(account)"), {"by_zone"}),
        (("Europe/Rome", "Asia/Tokyo"), {"by_day"}),
        (("sku: text", "sku: {type: text, from: article}"), {"by_skus"}),
        (("bill(bill_id)", "bill(slip)"), {"paid", "by_zone", "by_day", "by_skus"}),
    ],
)
def test_a_change_behind_the_same_words_is_seen(edit, expected):
    assert changed(books(edit)) == expected


def test_a_new_row_counts_where_a_missing_one_had_a_value():
    optional = [
        ("zones(bill.country)", "{value: zones(bill.country), optional: true}"),
        ("[place.zone]", """['place.zone if exists(place) else "rest"']"""),
    ]
    assert changed(books(*optional, ("SE,north,Sweden\n", "SE,north,Sweden\nFR,west,F\n")), books(*optional)) == {
        "by_zone"
    }


def test_two_loop_variables_over_one_list_are_told_apart():
    first, second = (key_of(f"[{name} for a in [slip, account] for b in [slip, account]]") for name in "ab")
    assert first != second


def test_a_number_s_places_count_only_once_it_is_text():
    finer = ("places: 2}", "places: 3}")
    assert key_of("amount") == key_of("amount", finer)
    assert key_of("text(amount)") != key_of("text(amount)", finer)


def test_a_long_chain_of_facts_that_each_use_the_last_twice_is_quick():
    chain = "".join(f"      f{n + 1}: f{n} + f{n}\n" for n in range(60))
    edits = [("    key:", f"      f0: amount\n{chain}    key:"), ("[place.zone]", "[f60]")]
    assert changed(books(*edits), books(*edits)) == set()
