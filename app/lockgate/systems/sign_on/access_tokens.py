"""Checks the provider's access tokens, as a resource server does.

It takes the form of RFC 9068, and the older ones of Entra ID, Okta, Auth0 and Keycloak.
"""

from __future__ import annotations

import hashlib
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from joserfc import jwt
from joserfc.errors import ClaimError, ExpiredTokenError

from lockgate.core.errors import Unauthenticated
from lockgate.systems.sign_on.discovery import Discovery, Published
from lockgate.systems.sign_on.settings import SignOnSettings
from lockgate.systems.sign_on.signatures import LEEWAY_SECONDS, signed_by

MOST_REMEMBERED = 10_000

_ACCESS_TYPES = ("at+jwt", "application/at+jwt")
_CLIENT_CLAIMS = ("client_id", "azp", "cid", "appid")  # RFC 9068's, and those of providers that are older than it
_ID_TOKEN_CLAIMS = ("nonce", "at_hash", "c_hash")
_KEYCLOAK_TYPES = ("Bearer", "ID", "Refresh", "Offline", "Logout")  # in a claim, and not in the header


@dataclass(frozen=True, slots=True)
class AccessToken:
    client_id: str
    subject: str | None  # None if the client acts for itself
    scopes: frozenset[str]
    expires_at: float  # in Unix time
    is_delegated: bool  # it names a party that acts for its user (RFC 8693)


class AccessTokens:
    """Checks tokens, and remembers the good ones until the provider's keys are read again."""

    def __init__(self, settings: SignOnSettings, discovery: Discovery, audiences: list[str]) -> None:
        self._settings = settings
        self._discovery = discovery
        self._claims = jwt.JWTClaimsRegistry(
            leeway=LEEWAY_SECONDS,
            iss={"essential": True, "value": settings.issuer},
            aud={"essential": True, "values": audiences},
            exp={"essential": True},
        )
        self._checked: OrderedDict[bytes, tuple[AccessToken, Published | None]] = OrderedDict()

    def remembered(self, token: str) -> AccessToken | None:
        """Returns a token that was once found good and has not expired. It proves nothing now."""
        found, _ = self._checked.get(_digest(token), (None, None))
        return found if found and time.time() < found.expires_at else None

    async def check(self, token: str) -> AccessToken:
        """Verifies an access token, and returns what it says.

        Raises `Unauthenticated`, or `ServiceUnavailable` if the provider's keys cannot be had.
        """
        digest = _digest(token)
        found, checked_with = self._checked.get(digest, (None, None))
        if found and time.time() < found.expires_at and checked_with is await self._discovery.current():
            return found
        self._checked.pop(digest, None)
        found = self._read(await signed_by(self._discovery, token))
        self._checked[digest] = found, self._discovery.last
        if len(self._checked) > MOST_REMEMBERED:
            self._checked.popitem(last=False)
        return found

    def _read(self, token: jwt.Token) -> AccessToken:
        claims = token.claims
        if not _is_access_token(token):
            raise Unauthenticated("This is not an access token. An ID token cannot be used as one.")
        try:
            self._claims.validate(claims)
        except ExpiredTokenError:
            raise Unauthenticated("This token has expired.") from None
        except ClaimError as error:
            raise Unauthenticated(f'The "{error.claim}" of this token is missing, or not right here.') from None
        if "cnf" in claims:
            raise Unauthenticated("This token is bound to a key of its client. Only bearer tokens are taken.")
        client_id = next((claims[name] for name in _CLIENT_CLAIMS if name in claims), None)
        if not (isinstance(client_id, str) and client_id):
            raise Unauthenticated('This token does not name its client in "client_id".')
        subject = None if _is_clients_own(claims, client_id) else self._subject(claims)
        return AccessToken(client_id, subject, _words(_scope_claim(claims)), claims["exp"], "act" in claims)

    def _subject(self, claims: dict[str, Any]) -> str:
        name = self._settings.subject_claim
        if name == "sub" and "cid" in claims and "uid" in claims:
            name = "uid"  # Okta's `sub` is the login here, and its `uid` is the `sub` of an ID token
        subject = claims.get(name)
        if not (isinstance(subject, str) and subject):
            raise Unauthenticated(f'This token does not name its user in "{name}".')
        return subject


def _is_access_token(token: jwt.Token) -> bool:
    claims = token.claims
    if str(token.header.get("typ")).lower() in _ACCESS_TYPES:
        return True
    if claims.get("typ") in _KEYCLOAK_TYPES:
        return bool(claims["typ"] == "Bearer")
    return _scope_claim(claims) is not None and not any(name in claims for name in _ID_TOKEN_CLAIMS)


def _is_clients_own(claims: dict[str, Any], client_id: str) -> bool:
    """Tells whether the client got the token for itself, with no user."""
    if claims.get("sub") in (None, client_id, f"{client_id}@clients") or _is_entra_application(claims):
        return True
    # Keycloak gives a client a user of its own. A person who took its name would have a session.
    is_service_account = claims.get("preferred_username") == f"service-account-{client_id.lower()}"
    return "clientHost" in claims or (is_service_account and "sid" not in claims)


def _is_entra_application(claims: dict[str, Any]) -> bool:
    # A user's `sub` there differs from client to client, and so is never their `oid`.
    is_own_subject = "oid" in claims and claims["oid"] == claims.get("sub")
    return claims.get("idtyp") == "app" or (is_own_subject and "tid" in claims and "scp" not in claims)


def _scope_claim(claims: dict[str, Any]) -> object:
    """Returns what the token may do. Entra ID gives an application roles in place of scopes."""
    if _is_entra_application(claims) and "roles" in claims:
        return claims["roles"]
    return claims.get("scope", claims.get("scp"))


def _words(claim: object) -> frozenset[str]:
    if isinstance(claim, list):
        return frozenset(word for word in claim if isinstance(word, str))
    return frozenset(claim.split() if isinstance(claim, str) else ())


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
