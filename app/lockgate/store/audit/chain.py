"""The hash chain and its signatures. docs/log-format.md gives the same format, for auditors' own tools."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from lockgate.core.encoding import canonical
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.types import Json
from lockgate.store.audit.events import FORMAT
from lockgate.store.db.deployment import Deployment

START = bytes(32)  # the hash before position 1


def link(previous: bytes, position: int, envelope: bytes) -> bytes:
    return hashlib.sha256(previous + position.to_bytes(8) + envelope).digest()


def stamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, slots=True)
class Seal:
    """The signed head, once the positions from `first` to `position` had been added."""

    first: int
    position: int
    hash: bytes
    at: datetime
    signature: bytes

    def statement(self, deployment: str) -> dict[str, Json]:
        return {
            "format": FORMAT,
            "deployment": deployment,
            "first": self.first,
            "position": self.position,
            "hash": self.hash.hex(),
            "at": stamp(self.at),
        }


@dataclass(frozen=True, slots=True)
class VerifyingKey:
    """A deployment's id and public key: all that is needed to verify its log."""

    deployment: str
    public_key: bytes

    def signed(self, seal: Seal) -> bool:
        return self.signed_statement(seal.statement(self.deployment), seal.signature)

    def signed_statement(self, statement: dict[str, Json], signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public_key).verify(signature, canonical(statement))
        except (InvalidSignature, ValueError):
            return False
        return True


class Signer:
    def __init__(self, deployment: Deployment) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(deployment.mac("audit signing key", deployment.id))
        self.verifying_key = VerifyingKey(deployment.id, self._key.public_key().public_bytes_raw())

    def seal(self, first: int, position: int, head: bytes, at: datetime) -> Seal:
        seal = Seal(first, position, head, at, b"")
        return replace(seal, signature=self.sign(seal.statement(self.verifying_key.deployment)))

    def sign(self, statement: dict[str, Json]) -> bytes:
        return self._key.sign(canonical(statement))


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A seal that is kept elsewhere. A log that no longer leads to it has been cut or rewritten."""

    verifying_key: VerifyingKey
    seal: Seal

    def to_json(self) -> dict[str, Json]:
        proof = {"public_key": self.verifying_key.public_key.hex(), "signature": self.seal.signature.hex()}
        return self.seal.statement(self.verifying_key.deployment) | proof

    @classmethod
    def from_json(cls, saved: Json) -> Checkpoint:
        try:
            return cls(read_verifying_key(saved), read_seal(saved))
        except KeyError as error:
            raise InvalidRequest(
                f"The checkpoint has no {error}. Save the reply of /v1/audit/checkpoint as it is."
            ) from None
        except (TypeError, ValueError, OverflowError):
            raise InvalidRequest("This is not a checkpoint. Save the reply of /v1/audit/checkpoint as it is.") from None


def read_verifying_key(fields: Json) -> VerifyingKey:
    if fields["format"] != FORMAT:
        raise InvalidRequest(
            f"This version of Lockgate reads format {FORMAT} of the audit log, not {fields['format']!r:.20}."
        )
    return VerifyingKey(str(fields["deployment"]), bytes.fromhex(fields["public_key"]))


def read_seal(fields: Json) -> Seal:
    first = read_position(fields["first"])
    position = read_position(fields["position"])
    at = datetime.fromisoformat(fields["at"]).astimezone(UTC)
    return Seal(first, position, bytes.fromhex(fields["hash"]), at, bytes.fromhex(fields["signature"]))


def read_position(value: Json) -> int:
    if type(value) is not int or not 0 <= value < 2**63:
        raise ValueError("not a position")
    return value
