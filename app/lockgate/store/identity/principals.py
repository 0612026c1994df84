"""Principals, their rights and their API keys."""

from __future__ import annotations

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import Row, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from lockgate.core.decision.review import same_person
from lockgate.core.errors import Conflict, Forbidden, InvalidRequest, NotFound
from lockgate.store.audit.event_types import EventType
from lockgate.store.audit.events import GATEWAY
from lockgate.store.db.database import Connection, Database
from lockgate.store.db.tables import api_keys, oauth_clients, principals, sign_ons
from lockgate.store.identity.credentials import ApiKeyCredential, CallerCredential, verifies_user
from lockgate.store.identity.edits import Edit, editing

KEY_PREFIX = "lg_"
RIGHTS = (principals.c.roles, principals.c.grants, principals.c.may_delegate, principals.c.may_administer)

_NAME = re.compile(r"(?!\s)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,200}(?<!\s)")


@dataclass(frozen=True, slots=True)
class Principal:
    """An agent or a person, as known through one of its credentials."""

    name: str
    credential: CallerCredential
    roles: tuple[str, ...]
    grants: tuple[str, ...] = ()
    may_delegate: bool = False
    may_administer: bool = False
    aliases: tuple[str, ...] = ()  # other names of the same person. They bar from things, and never admit.
    expires_at: datetime | None = None  # of its key. What it did before then still counts.

    @property
    def is_agent(self) -> bool:
        return "agent" in self.roles

    def is_among(self, names: Iterable[str | None]) -> bool:
        """Tells whether one of the names may mean this principal."""
        listed = list(names)
        return any(same_person(own, listed) for own in (self.name, *self.aliases))

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def require(self, *roles: str) -> None:
        if not self.has(*roles):
            raise Forbidden(f"This needs the role {' or '.join(roles)}, which {self.name} does not have.")

    def require_person(self, role: str) -> None:
        self.require(role)
        if self.is_agent:
            raise Forbidden("Only a person may do this, and this key is an agent's.")

    def granted(self, name: str) -> bool:
        """Whether one of the principal's grants covers this name: an action's, or `read:NAME`."""
        return any(fnmatchcase(name, grant) for grant in self.grants)


@dataclass(frozen=True, slots=True)
class Actor:
    """Who a request is from, and whom it is for."""

    principal: Principal
    user: str | None = None

    @property
    def user_verified(self) -> bool:
        return verifies_user(self.principal.credential)


@dataclass(frozen=True, slots=True)
class Rights:
    roles: frozenset[str] = frozenset()
    grants: frozenset[str] = frozenset()
    may_delegate: bool = False
    may_administer: bool = False  # not a role, since a role of any name may have been given out for another purpose

    @classmethod
    def of(cls, source: Any) -> Rights:
        """Returns the rights of anything that has these four fields."""
        return cls(frozenset(source.roles), frozenset(source.grants), source.may_delegate, source.may_administer)

    def __or__(self, other: Rights) -> Rights:
        return Rights(
            self.roles | other.roles,
            self.grants | other.grants,
            self.may_delegate or other.may_delegate,
            self.may_administer or other.may_administer,
        )

    def as_json(self) -> dict[str, Any]:
        flags = {"may_delegate": self.may_delegate, "may_administer": self.may_administer}
        return {"roles": sorted(self.roles), "grants": sorted(self.grants), **flags}


@dataclass(frozen=True, slots=True)
class ApiKey:
    id: str
    principal: Principal
    created_at: datetime
    revoked_at: datetime | None
    digest: bytes
    last_used_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class NewKey:
    id: str
    secret: str  # it is not kept
    expires_at: datetime | None


def key_digest(secret: str) -> bytes:
    # A key is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def check_name(name: str, what: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidRequest(f"{what} must be 1 to 200 characters, with no control character and no outer space.")


def principal_from(row: Row[Any], credential: CallerCredential, expires_at: datetime | None = None) -> Principal:
    """Returns the principal of a row that has `principal` and the columns of `RIGHTS`."""
    roles, grants = tuple(row.roles), tuple(row.grants)
    return Principal(row.principal, credential, roles, grants, row.may_delegate, row.may_administer, (), expires_at)


async def all_keys(connection: Connection) -> list[ApiKey]:
    query = (
        select(api_keys, *RIGHTS)
        .join(principals, principals.c.name == api_keys.c.principal)
        .order_by(api_keys.c.principal, api_keys.c.created_at)
    )
    return [
        ApiKey(
            r.id,
            principal_from(r, ApiKeyCredential(r.id), r.expires_at),
            r.created_at,
            r.revoked_at,
            r.digest,
            r.last_used_at,
        )
        for r in await connection.execute(query)
    ]


async def find(connection: Connection, name: str) -> Row[Any] | None:
    check_name(name, "A principal's name")
    return (await connection.execute(select(principals).where(principals.c.name == name))).first()


async def existing(connection: Connection, name: str) -> Row[Any]:
    if (row := await find(connection, name)) is None:
        raise NotFound(f'There is no principal named "{name}".')
    return row


async def enabled(connection: Connection, name: str) -> Row[Any]:
    row = await existing(connection, name)
    if row.disabled_at:
        raise Conflict(f'"{name}" is disabled. Enable it first.')
    return row


async def create_key(
    db: Database,
    name: str,
    roles: Iterable[str],
    grants: Iterable[str] = (),
    may_delegate: bool = False,
    *,
    by: str,
    may_administer: bool = False,
    lifetime: timedelta | None = None,
) -> str:
    """Creates an API key, and returns its secret. The principal is made, or gains these rights."""
    async with editing(db, by) as edit:
        await add_rights(edit, name, Rights(frozenset(roles), frozenset(grants), may_delegate, may_administer))
        return (await add_key(edit, name, lifetime)).secret


async def add_key(edit: Edit, name: str, lifetime: timedelta | None) -> NewKey:
    rights = Rights.of(await enabled(edit.connection, name))
    key = NewKey(
        secrets.token_hex(6), KEY_PREFIX + secrets.token_urlsafe(32), edit.now + lifetime if lifetime else None
    )
    row = {"id": key.id, "principal": name, "digest": key_digest(key.secret), "expires_at": key.expires_at}
    await edit.connection.execute(insert(api_keys).values(row))
    await edit.log(EventType.KEY_CREATED, key=key.id, principal=name, expires_at=key.expires_at, **rights.as_json())
    return key


async def rotate_key(edit: Edit, name: str, key: str, overlap: timedelta, lifetime: timedelta | None) -> NewKey:
    """Makes a new key, and lets the old one expire after `overlap` at the latest."""
    check_name(key, "A key's id")
    await enabled(edit.connection, name)
    live = (api_keys.c.principal == name) & (api_keys.c.id == key) & api_keys.c.revoked_at.is_(None)
    shorten = update(api_keys).where(live).values(expires_at=func.least(api_keys.c.expires_at, edit.now + overlap))
    expires_at = await edit.connection.scalar(shorten.returning(api_keys.c.expires_at))
    if expires_at is None:
        raise NotFound(f'"{name}" has no key {key}, or it has been revoked.')
    new = await add_key(edit, name, lifetime)
    await edit.log(EventType.KEY_ROTATED, principal=name, key=key, expires_at=expires_at, successor=new.id)
    return new


async def revoke(db: Database, name: str, *, by: str) -> list[str]:
    async with editing(db, by) as edit:
        return await revoke_keys(edit, name)


async def revoke_keys(edit: Edit, name: str, key: str | None = None) -> list[str]:
    """Revokes one key or OAuth client of the principal, or all, and returns their ids."""
    await existing(edit.connection, name)
    if key is not None:
        check_name(key, "A key's id")
    is_known = key is None
    revoked: list[str] = []
    for table in (api_keys, oauth_clients):
        chosen = (table.c.principal == name) & (table.c.id == (key or table.c.id))
        is_known = is_known or bool(await edit.connection.scalar(select(exists().where(chosen))))
        change = update(table).where(chosen, table.c.revoked_at.is_(None)).values(revoked_at=func.now())
        revoked += await edit.connection.scalars(change.returning(table.c.id))
    if not is_known:
        raise NotFound(f'"{name}" has no key {key}.')
    await edit.log(EventType.KEY_REVOKED, principal=name, keys=revoked)
    return revoked


async def replace_rights(
    db: Database,
    name: str,
    roles: Iterable[str],
    grants: Iterable[str],
    may_delegate: bool,
    *,
    by: str,
    may_administer: bool = False,
) -> None:
    async with editing(db, by) as edit:
        await existing(edit.connection, name)
        await set_rights(edit, name, Rights(frozenset(roles), frozenset(grants), may_delegate, may_administer))


async def set_rights(edit: Edit, name: str, rights: Rights) -> None:
    """Gives a principal exactly these rights, and makes it if it is new."""
    await _store_rights(edit.connection, name, rights)
    await edit.log(EventType.PRINCIPAL_CHANGED, principal=name, **rights.as_json())


async def add_rights(edit: Edit, name: str, rights: Rights) -> None:
    """Makes a principal, or adds to its rights, for a credential whose event will name them.

    One whose credentials have all been revoked starts afresh.
    """
    old = await find(edit.connection, name)
    if old and not await _is_wholly_revoked(edit.connection, name):
        rights |= Rights.of(old)
    await _store_rights(edit.connection, name, rights)


async def can_sign_on(connection: Connection, name: str) -> bool:
    return bool(await connection.scalar(select(exists().where(sign_ons.c.principal == name))))


async def _is_wholly_revoked(connection: Connection, name: str) -> bool:
    ends: list[datetime | None] = []
    for table in (api_keys, oauth_clients):
        ends += await connection.scalars(select(table.c.revoked_at).where(table.c.principal == name))
    return bool(ends) and all(ends) and not await can_sign_on(connection, name)


async def refuse_look_alike(connection: Connection, name: str) -> None:
    """Raises if a new name reads like one that is taken. The caller holds the lock that makes this check final."""
    if same_person(name, [GATEWAY]):
        raise InvalidRequest(f'"{GATEWAY}" is the gateway\'s own name in the audit log. Choose another.')
    for other in await connection.scalars(select(principals.c.name).order_by(principals.c.name)):
        if same_person(name, [other]):
            raise Conflict(
                f'There is a principal named "{other}", and "{name}" differs only in capitals or look-alike '
                f'characters. For the same person, use "{other}". For another, choose a name that reads differently.'
            )


async def _store_rights(connection: Connection, name: str, rights: Rights) -> None:
    old = await find(connection, name)
    for word in (*rights.roles, *rights.grants):
        check_name(word, "A role or grant")
    if old is None:
        await refuse_look_alike(connection, name)
    is_agent = "agent" in rights.roles
    signs_on = await can_sign_on(connection, name)
    if not (rights.roles or rights.may_administer or signs_on):
        raise InvalidRequest("A principal needs at least one role.")
    if old and "agent" in old.roles and not is_agent:
        raise Conflict(f'"{name}" is an agent, and an agent never becomes a person. Choose another name.')
    if is_agent and signs_on:
        raise Conflict(f'"{name}" signs on as a person, and so cannot be an agent.')
    if rights.may_delegate and not is_agent:
        raise InvalidRequest("Only an agent may delegate.")
    if rights.may_administer and is_agent:
        raise InvalidRequest("Only a person may administer.")
    columns = rights.as_json()
    await connection.execute(
        insert(principals).values(name=name, **columns).on_conflict_do_update(index_elements=["name"], set_=columns)
    )
