"""The bodies and replies of the administration routes."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from lockgate.usecases.administration.changes import GivenRights
from lockgate.usecases.proposals.request import Body, Label


class NewPrincipal(GivenRights):
    """A principal to create. With the role `agent` it is an agent, and else a person."""

    name: Label


class NewClient(Body):
    client_id: Label = Field(description="Its id at the identity provider, or `*` for all that were never mapped.")


class Subject(Body):
    subject: Label = Field(description="A user's subject at the identity provider.")


class KeyReply(BaseModel):
    id: str
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None = Field(description="To the minute.")
    revoked_at: datetime | None


class ClientReply(BaseModel):
    id: str = Field(description="It is revoked under this id, as a key is.")
    client_id: str
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None


class SignOnReply(BaseModel):
    issuer: str
    subject: str
    label: str
    groups: list[str] = Field(description="Those of the last sign-on that give a right.")
    linked: bool
    signed_on_at: datetime | None


class PrincipalReply(BaseModel):
    """A principal with its own rights. Those of its groups are not among them."""

    name: str
    kind: Literal["agent", "person"]
    roles: list[str]
    grants: list[str]
    may_delegate: bool
    may_administer: bool
    created_at: datetime
    disabled_at: datetime | None
    keys: list[KeyReply]
    clients: list[ClientReply]
    sign_ons: list[SignOnReply]


class NewKeyReply(BaseModel):
    id: str
    secret: str = Field(description="It is shown only now.")
    expires_at: datetime | None


class AccessChangeReply(BaseModel):
    id: str | None = Field(description="Null if it took no second administrator.")
    status: Literal["done", "waiting", "declined"]
    summary: str
    principal: str
    change: dict[str, Any]
    asked_by: str | None
    expires_at: datetime | None = Field(description="Until when it can be approved.")
    key: NewKeyReply | None
