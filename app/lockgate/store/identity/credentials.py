"""Defines the credentials that prove a caller's identity.

A proposal and a vote store theirs as text, and count only while `ControlsSnapshot.principal_for` still knows it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class ApiKeyCredential:
    """An API key, by its id. A console session proves the API key that it was opened with."""

    key_id: str

    @property
    def stored(self) -> str:
        """The text in a proposal's `credential`, a vote's `key` and a session's `key`."""
        return self.key_id


@dataclass(frozen=True, slots=True)
class SignOnCredential:
    """A person's sign-on at the identity provider. `serial` changes when they are disabled, linked or unlinked."""

    user_id: str
    serial: str = ""  # empty for a user who is no principal

    @property
    def stored(self) -> str:
        return f"sign-on:{self.user_id}:{self.serial}"


@dataclass(frozen=True, slots=True)
class ClientCredential:
    """An access token of an agent's OAuth client. It names no single token, and so outlives each of them."""

    client: str  # the id of the client's mapping to its agent
    user_id: str = ""  # empty if the client acts for itself

    @property
    def stored(self) -> str:
        return f"client:{self.client}:{self.user_id}"


CallerCredential: TypeAlias = ApiKeyCredential | SignOnCredential | ClientCredential


@lru_cache(maxsize=1024)
def read_credential(stored: str) -> CallerCredential:
    """Returns the credential that has this stored text."""
    match stored.split(":"):
        case ["sign-on", user_id, serial]:
            return SignOnCredential(user_id, serial)
        case ["client", client, user_id]:
            return ClientCredential(client, user_id)
        case _:
            return ApiKeyCredential(stored)


def verifies_user(credential: CallerCredential) -> bool:
    """Tells whether the identity provider, and not the agent, has named the user."""
    return isinstance(credential, ClientCredential) and bool(credential.user_id)
