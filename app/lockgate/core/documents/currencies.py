"""The currency codes and symbols on a page."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_territory_currencies, list_currencies

from lockgate.core.documents.layout import Cell, Span, folded

_DOLLARS = "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU DOP JMD"
_CROWNS = "SEK NOK DKK ISK"
_SYMBOLS = {
    "€": "EUR", "euro": "EUR", "euros": "EUR", "eur": "EUR",
    "$": _DOLLARS, "dollar": _DOLLARS, "dollars": _DOLLARS, "us$": "USD", "us $": "USD", "$us": "USD", "usd": "USD",
    "us dollar": "USD", "us dollars": "USD", "ca$": "CAD", "c$": "CAD", "$ca": "CAD", "a$": "AUD", "au$": "AUD",
    "nz$": "NZD", "s$": "SGD", "hk$": "HKD", "mx$": "MXN", "nt$": "TWD", "r$": "BRL",
    "£": "GBP", "sterling": "GBP", "¥": "JPY CNY", "円": "JPY", "元": "CNY", "rmb": "CNY",
    "₹": "INR", "rs": "INR PKR LKR NPR", "rupees": "INR PKR LKR NPR",
    "fr.": "CHF", "sfr": "CHF", "chf": "CHF", "franken": "CHF", "kr": _CROWNS,
    "zł": "PLN", "kč": "CZK", "ft": "HUF", "lei": "RON", "₺": "TRY", "₽": "RUB", "₴": "UAH", "₪": "ILS", "₩": "KRW",
    "฿": "THB", "₫": "VND", "₱": "PHP", "₦": "NGN", "rp": "IDR", "rm": "MYR",
}  # fmt: skip
# Codes that are seldom a word or an abbreviation. Any other counts only next to an amount.
_UNMISTAKABLE = frozenset(
    [
        "EUR",
        "USD",
        "GBP",
        "CHF",
        "JPY",
        "CNY",
        "AUD",
        "NZD",
        "SGD",
        "HKD",
        "SEK",
        "NOK",
        "DKK",
        "PLN",
        "CZK",
        "HUF",
        "INR",
        "MXN",
        "BRL",
        "ZAR",
    ]
)
_LETTER = r"[^\W\d_]"
_BEFORE_AN_AMOUNT = re.compile(r"(?:\.? |\.)-?\d|\d[\d.,']{0,18}[.,](?:\d\d|-)")
_AFTER_AN_AMOUNT = re.compile(r"[\d-] ?$")


def named_by(symbol: str) -> frozenset[str]:
    """Returns the codes of the currencies that a symbol or a word can stand for."""
    spelt = unicodedata.normalize("NFKC", symbol).lower()
    return frozenset((_SYMBOLS.get(spelt) or _SYMBOLS.get(spelt.rstrip("."), "")).split())


def _symbol_pattern(symbol: str) -> str:
    before = f"(?<!{_LETTER})" if symbol[0].isalpha() else ""
    after = f"(?!{_LETTER})" if symbol[-1].isalpha() else ""
    return before + re.escape(symbol) + after


_SYMBOL = "|".join(map(_symbol_pattern, sorted(_SYMBOLS, key=len, reverse=True)))
_MARK = re.compile(f"(?P<symbol>(?i:{_SYMBOL}))|(?<!{_LETTER})[A-Z]{{3}}(?!{_LETTER})")


class Mark(NamedTuple):
    span: Span
    codes: tuple[str, ...]  # that it may stand for
    certain: bool  # it means a currency wherever it stands


def marks_in(cell: Cell) -> Iterator[Mark]:
    for found in _MARK.finditer(cell.text):
        span, written = Span(cell, *found.span()), found[0]
        if found["symbol"]:
            codes = tuple(_SYMBOLS.get(written.lower(), "").split())
            certain = written in _UNMISTAKABLE or not written.rstrip(".").replace(" ", "").isalpha()
            certain = certain or (len(written) > 3 and not cell.text[found.end() :].strip(" .:)"))  # "Total (Euro)"
        else:
            codes = (written,) if written in _codes() else ()
            certain = written in _UNMISTAKABLE
        if codes and (certain or _stands_as_a_unit(span)):
            yield Mark(span, codes, certain)


def currencies_in_words(cell: Cell) -> set[str]:
    """Returns the codes of the currencies that the cell names in full, as in an amount written out in words."""
    words = re.findall(f"{_LETTER}{{5,}}", cell.folded)
    return {code for word in words for code in _SYMBOLS.get(word, "").split()}


def _stands_as_a_unit(span: Span) -> bool:
    text = span.cell.text
    before, after = text[: span.start], text[span.end :]
    alone = (not after.strip(" .)") and before[-3:] in ("", "in ", "en ")) or before.rstrip().endswith(("(", ":"))
    return alone or bool(_BEFORE_AN_AMOUNT.match(after) or _AFTER_AN_AMOUNT.search(before[-2:]))


@cache
def _codes() -> frozenset[str]:
    return frozenset(list_currencies())


@cache
def country_names(languages: tuple[str, ...]) -> dict[str, str]:
    """The code of each country, by its names in lower case and without accents."""
    return {folded(name): code for language in languages for code, name in Locale.parse(language).territories.items()}


def is_written_with_a_point(currency: str) -> bool:
    """Whether its own country writes a decimal point. A currency's code begins with its country's."""
    if currency not in _codes() or currency not in country_currencies(currency[:2]) or currency == "EUR":
        return False
    try:
        return get_decimal_symbol(Locale.parse(f"und_{currency[:2]}")) == "."
    except UnknownLocaleError:
        return False


def country_currencies(country: str) -> list[str]:
    """Returns the currencies that a country has had since July 2002.

    Former ones count, since a document may be old and the answer must not depend on today's date.
    """
    return get_territory_currencies(country, date(2002, 7, 1), date.max)
