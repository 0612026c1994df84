"""The changes that an administrator can make: what each does, and whether it takes a second administrator.

One that waits is stored as its JSON, so a field is never renamed.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field, StrictBool, StrictStr, TypeAdapter

from lockgate.core.errors import Conflict
from lockgate.pipeline.gateway import Gateway
from lockgate.runtime.durations import read_bounded_span
from lockgate.store.identity import clients, principals, sign_ons
from lockgate.store.identity.edits import Edit
from lockgate.store.identity.principals import NewKey, Rights
from lockgate.store.identity.users import VerifiedUser
from lockgate.usecases.proposals.request import Body, Label
from lockgate.usecases.sign_on import provider_of

MOST_RIGHTS = 200

_AGENT_ONLY = frozenset({"agent"})


def _lifetime(text: str) -> str:
    read_bounded_span(text)
    return text


def _overlap(text: str) -> str:
    read_bounded_span(text, may_be_zero=True)
    return text


Words = Annotated[list[Label], Field(max_length=MOST_RIGHTS)]
Lifetime = Annotated[StrictStr, Field(max_length=30, examples=["90d"]), AfterValidator(_lifetime)]
Overlap = Annotated[StrictStr, Field(max_length=30, examples=["24h"]), AfterValidator(_overlap)]


class GivenRights(Body):
    roles: Words = Field(default_factory=list)
    grants: Words = Field(default_factory=list, description="Globs over action names, or over `read:NAME`.")
    may_delegate: StrictBool = False
    may_administer: StrictBool = False


class KeyTerms(Body):
    expires_in: Lifetime | None = Field(None, description="How long the key works. Null is for ever.")


class RotationTerms(KeyTerms):
    overlap: Overlap = Field("24h", description="How long the old key still works, at most.")


class Change(Body):
    """A change to one principal."""

    principal: Label

    @abstractmethod
    def describe(self) -> str:
        """Says what it does, for the administrator who approves it."""

    @abstractmethod
    async def apply(self, gateway: Gateway, edit: Edit) -> NewKey | None:
        """Makes the change, or raises why it cannot be made."""

    def needs_second(self, now: Rights) -> bool:
        """Tells whether it takes a second administrator, given the principal's present rights.

        A way in does, for everyone but an agent that holds no other role: an agent with a role may vote too.
        """
        return now.roles != _AGENT_ONLY


class CreatePrincipal(Change, GivenRights):
    kind: Literal["create"] = "create"

    def describe(self) -> str:
        return f"Create {self.principal}, with {describe_rights(Rights.of(self))}."

    def needs_second(self, now: Rights) -> bool:
        return frozenset(self.roles) != _AGENT_ONLY

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        if await principals.find(edit.connection, self.principal):
            raise Conflict(f'There is a principal named "{self.principal}" already.')
        await principals.set_rights(edit, self.principal, Rights.of(self))


class SetRights(Change, GivenRights):
    kind: Literal["rights"] = "rights"
    before: GivenRights  # so that it never gives back what someone has taken away meanwhile

    def describe(self) -> str:
        new, old = describe_rights(Rights.of(self)), describe_rights(Rights.of(self.before))
        return f"Give {self.principal} {new}, in place of {old}."

    def needs_second(self, now: Rights) -> bool:
        new = Rights.of(self)
        return not new.roles <= now.roles if "agent" in now.roles else (new | now) != now

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        now = Rights.of(await principals.existing(edit.connection, self.principal))
        if now != Rights.of(self.before):
            raise Conflict(f"The rights of {self.principal} have changed meanwhile. Look at them, and ask again.")
        if "agent" in self.roles and "agent" not in now.roles:
            raise Conflict(f'"{self.principal}" is a person. Give the agent another name.')
        await principals.set_rights(edit, self.principal, Rights.of(self))


class AddKey(Change, KeyTerms):
    kind: Literal["key"] = "key"

    def describe(self) -> str:
        return f"Make a key for {self.principal}, which {_life(self)}."

    async def apply(self, gateway: Gateway, edit: Edit) -> NewKey:
        lifetime = read_bounded_span(self.expires_in) if self.expires_in else None
        return await principals.add_key(edit, self.principal, lifetime)


class RotateKey(Change, RotationTerms):
    kind: Literal["rotate"] = "rotate"
    key: Label

    def describe(self) -> str:
        return f"Make a key for {self.principal}, which {_life(self)}, and let {self.key} expire in {self.overlap}."

    async def apply(self, gateway: Gateway, edit: Edit) -> NewKey:
        lifetime = read_bounded_span(self.expires_in) if self.expires_in else None
        overlap = read_bounded_span(self.overlap, may_be_zero=True)
        return await principals.rotate_key(edit, self.principal, self.key, overlap, lifetime)


class AddClient(Change):
    kind: Literal["client"] = "client"
    client_id: Label

    def describe(self) -> str:
        which = "every other client" if self.client_id == clients.ANY_CLIENT else f"the client {self.client_id}"
        return f"Let {which} act as {self.principal}."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await clients.add_client(edit, provider_of(gateway).settings, self.principal, self.client_id)


class Link(Change):
    kind: Literal["link"] = "link"
    subject: Label

    def describe(self) -> str:
        return f"Let the subject {self.subject} sign on as {self.principal}."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await sign_ons.link(edit, self.principal, user_of(gateway, self.subject))


class Unlink(Change):
    """Separates a sign-on from its principal.

    It takes two administrators, as a link does: whoever is unlinked next signs on as another voter.
    """

    kind: Literal["unlink"] = "unlink"
    subject: Label

    def describe(self) -> str:
        return f"Let the subject {self.subject} sign on as someone other than {self.principal}."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await sign_ons.unlink(edit, self.principal, user_of(gateway, self.subject))


class Enable(Change):
    kind: Literal["enable"] = "enable"

    def describe(self) -> str:
        return f"Enable {self.principal} again."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await sign_ons.enable(edit, self.principal)


class Revocation(Change):
    """A change that only takes away, and so takes one administrator."""

    def needs_second(self, now: Rights) -> bool:
        return False


class RevokeKey(Revocation):
    kind: Literal["revoke"] = "revoke"
    key: Label

    def describe(self) -> str:
        return f"Revoke {self.key} of {self.principal}."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await principals.revoke_keys(edit, self.principal, self.key)


class Disable(Revocation):
    kind: Literal["disable"] = "disable"

    def describe(self) -> str:
        return f"Disable {self.principal}."

    async def apply(self, gateway: Gateway, edit: Edit) -> None:
        await sign_ons.disable(edit, self.principal)


AnyChange: TypeAlias = Annotated[
    CreatePrincipal | SetRights | AddKey | RotateKey | AddClient | Link | Unlink | Enable | RevokeKey | Disable,
    Field(discriminator="kind"),
]
_CHANGES: TypeAdapter[AnyChange] = TypeAdapter(AnyChange)


def read_change(stored: object) -> Change:
    return _CHANGES.validate_python(stored)


def user_of(gateway: Gateway, subject: str) -> VerifiedUser:
    """Returns the user who has this subject at the deployment's provider."""
    principals.check_name(subject, "A subject")
    return VerifiedUser(provider_of(gateway).settings.issuer, subject)


def describe_rights(rights: Rights) -> str:
    parts = [
        f"{word}{'s' if len(names) > 1 else ''} {', '.join(sorted(names))}"
        for word, names in (("the role", rights.roles), ("the grant", rights.grants))
        if names
    ]
    flags = (("the right to delegate", rights.may_delegate), ("the right to administer", rights.may_administer))
    return " and ".join([*parts, *(words for words, held in flags if held)]) or "no rights"


def _life(terms: KeyTerms) -> str:
    return f"expires in {terms.expires_in}" if terms.expires_in else "never expires"
