"""Computes the ledger's keys. Each is an HMAC, so that no business value is kept in one."""

from __future__ import annotations

from lockgate.core.case import CanonicalValues, canonical_text
from lockgate.core.language.text import fold
from lockgate.core.language.types import Json
from lockgate.store.db.deployment import Deployment
from lockgate.store.db.ids import format_uuid

_UUID_VERSION_BITS = 0xF << 76 | 0x3 << 62
_UUID_VERSION_4 = 0x4 << 76 | 0x2 << 62  # the only version that every system's validator takes


def _bytea(digest: bytes) -> str:
    return "\\x" + digest.hex()


def business_key(deployment: Deployment, action: str, values: CanonicalValues) -> str:
    return _bytea(deployment.mac("key", action, values))


def fingerprint(deployment: Deployment, action: str, params: Json, agent: str, user: str | None) -> str:
    return _bytea(deployment.mac("fingerprint", action, _normalised(params), agent, user)[:16])


def _normalised(value: Json) -> Json:
    """Returns one form for equal parameters, whatever order and optional fields a version of the pack declares."""
    if isinstance(value, dict):
        pairs = []
        for name, part in sorted(value.items()):
            if type(part) is str:
                pairs.append((name, part))
            elif part is not None:
                pairs.append((name, _normalised(part) if isinstance(part, (dict, list)) else canonical_text(part)))
        return pairs
    if type(value) is list:
        return [*map(_normalised, value)]
    return None if value is None else canonical_text(value)


def request_key(deployment: Deployment, header: str, agent: str, user: str | None, content: Json) -> str:
    """Returns the key under which a retry with this `Idempotency-Key` header is found.

    It covers the content too: another request under the same header is not a retry.
    """
    return _bytea(deployment.mac("request", header, agent, user, content))


def bucket(deployment: Deployment, parts: CanonicalValues) -> str:
    return _bytea(deployment.mac("bucket", parts)[:16])


def wire_key(deployment: Deployment, key: str, call: int, generation: int, series: str = "") -> str:
    parts = (deployment.id, key, call, generation, series) if series else (deployment.id, key, call, generation)
    number = int.from_bytes(deployment.mac("call", *parts)[:16])
    return format_uuid(number & ~_UUID_VERSION_BITS | _UUID_VERSION_4)


def claim(deployment: Deployment, system: str, source: str, args: CanonicalValues) -> int:
    """Returns the number that names a record in a claim.

    The arguments are folded, since many systems find one record under several spellings of its id.
    """
    folded = [arg and fold(arg) for arg in args]
    return int.from_bytes(deployment.mac("claim", system, source, folded)[:8], signed=True)
