"""The settings of one system: `[systems.NAME]` in lockgate.toml."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import (
    BeforeValidator,
    ByteSize,
    DirectoryPath,
    Field,
    FilePath,
    PlainSerializer,
    PlainValidator,
    PositiveInt,
    model_validator,
)

from lockgate.core.language.spelling import LOCAL_TIMES, STANDARD, Spelling
from lockgate.runtime.durations import PositiveSpan, Span
from lockgate.systems.auth_settings import Auth, Csrf, Proxy
from lockgate.systems.setting_types import HeaderName, HeaderValue, JmesPath, Name, Section, Url

_ONLY_WITH_URL = frozenset({"read_auth", "write_auth", "headers", "ca_file", "proxy", "csrf"})
_ONLY_WITH_COMMAND = frozenset({"env", "env_from", "cwd"})


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


def _spellings(declared: object) -> Spelling:
    spelling = declared if isinstance(declared, Spelling) else Spelling.of(declared)
    if spelling.money:
        raise ValueError("a system's money is a setting of its own, beside spellings")
    if spelling.datetime in LOCAL_TIMES and not spelling.timezone:
        raise ValueError(f'a datetime that is spelt "{spelling.datetime}" needs a timezone')
    return STANDARD if spelling == STANDARD else spelling


Variable: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Money: TypeAlias = Literal["string", "number", "minor"]
Meaning: TypeAlias = Literal["written", "refused", "not_sent", "in_doubt", "missing"]


class Idempotency(Section):
    """Where the system takes a call's key, and for how long it remembers one."""

    header: HeaderName | None = None
    query: Name | None = None
    body: Name | None = None
    # Too short a guess only means fewer resends; too long a one could write twice.
    kept: PositiveSpan = timedelta(minutes=5)
    methods: Annotated[tuple[Literal["POST", "PUT", "PATCH", "DELETE"], ...] | None, BeforeValidator(_as_list)] = None

    @property
    def place(self) -> str:
        """Names where the key goes. Calls store this text."""
        if self.header:
            return f"header {self.header.lower()}"
        return f"query {self.query}" if self.query else f"body {self.body}"

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.header, self.query, self.body))) != 1:
            raise ValueError("give exactly one of header, query and body")
        return self


class ReplyMeaning(Section):
    """What a reply means if it has one of these statuses, these headers, a JSON that fits `where`, and `text`."""

    status: Annotated[tuple[Annotated[int, Field(ge=200, le=599)], ...], BeforeValidator(_as_list)] = ()
    where: JmesPath | None = None
    text: Name | None = None
    headers: dict[HeaderName, str] = Field(default_factory=dict)
    means: Meaning
    writes_only: bool = False
    wait: Span | None = None  # before the next attempt, if the reply does not say
    wait_until: HeaderName | None = None  # holds the unix time of the next attempt

    @property
    def holds_for_reads(self) -> bool:
        """A bare status that is mapped for writes says nothing about a read."""
        return not self.writes_only and bool(self.where or self.text or self.headers or self.means == "missing")

    @model_validator(mode="after")
    def _not_every_reply(self) -> Self:
        if not self.status and not self.where:
            raise ValueError("give status, where or both")
        return self


class SystemSettings(Section):
    """A system's URL, credentials and behaviour. docs/connect-a-system.md describes each setting."""

    url: Url = ""  # empty if there is a `command`
    protocol: Literal["http", "mcp"] = "http"
    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    env: dict[Variable, str] = Field(default_factory=dict)
    env_from: dict[Variable, Name] = Field(default_factory=dict)
    cwd: DirectoryPath | None = None
    pass_through: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] = ()
    read_auth: Auth | None = None
    write_auth: Auth | None = None
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)
    ca_file: FilePath | None = None
    proxy: Proxy | None = None
    csrf: Csrf | None = None
    idempotency: Idempotency | None = None
    timeout: PositiveSpan = timedelta(seconds=10)
    settle: Span = timedelta(seconds=60)
    fresh_for: PositiveSpan = timedelta(minutes=5)
    lag: Span = timedelta(0)
    encoding: Literal["json", "form"] = "json"
    money: Money = "string"
    spellings: Annotated[Spelling, PlainValidator(_spellings), PlainSerializer(Spelling.declared)] = STANDARD
    replies: tuple[ReplyMeaning, ...] = ()
    error_detail: JmesPath | None = None
    max_concurrency: PositiveInt = 100
    max_reply_size: Annotated[ByteSize, Field(gt=0)] = ByteSize(8 * 2**20)
    max_pages: PositiveInt = 200
    # Shorter than the idle limit of common servers, so that a write seldom meets a connection as it is being closed.
    keep_alive: PositiveSpan = timedelta(seconds=1)

    @property
    def is_mcp(self) -> bool:
        return self.protocol == "mcp" or bool(self.command)

    def idempotency_of(self, call: Mapping[str, object]) -> Idempotency | None:
        """Returns where this rendered call's key goes. None if it goes with no key, and so may never be repeated."""
        place = self.idempotency
        if place is None or call.get("idempotency") is False:
            return None
        return place if place.methods is None or call["method"] in place.methods else None

    @model_validator(mode="after")
    def _one_way_to_reach_it(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give exactly one of url and command")
        given = self.model_fields_set
        if self.command and (misplaced := sorted(given & _ONLY_WITH_URL)):
            raise ValueError(f"{misplaced[0]} goes with url. A command gets its secrets by env_from")
        if self.url and (misplaced := sorted(given & _ONLY_WITH_COMMAND)):
            raise ValueError(f"{misplaced[0]} goes with command, and not with url")
        if self.command and "protocol" in given and self.protocol != "mcp":
            raise ValueError('a command speaks MCP: leave protocol out, or write "mcp"')
        if self.pass_through and not self.is_mcp:
            raise ValueError('pass_through names tools of an MCP server: add protocol = "mcp"')
        if self.is_mcp and self.encoding != "json":
            raise ValueError("an MCP server takes only JSON: leave encoding out")
        if self.is_mcp and self.idempotency and (self.idempotency.query or (self.command and self.idempotency.header)):
            raise ValueError("a tool takes its key as an argument: name that in idempotency.body")
        return self
