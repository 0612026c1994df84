"""The signed record of a stretch of the log that was moved into a file. docs/log-format.md gives the format."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import text

from lockgate.core.language.types import Json
from lockgate.store.audit.chain import Signer, VerifyingKey, read_position, stamp
from lockgate.store.audit.events import FORMAT
from lockgate.store.db.database import Database

_RECORDS = text("SELECT first, position, hash, at, payloads, missing, signature FROM archives ORDER BY position")


def file_name(first: int, last: int) -> str:
    return f"{first:012}-{last:012}.jsonl"


@dataclass(frozen=True, slots=True)
class ArchiveRecord:
    """Says that the positions from `first` to `position` were verified, and put into a file."""

    first: int
    position: int
    hash: bytes
    at: datetime
    payloads: bool
    missing: bytes | None  # the digest of `MissingPayloads`, if the file has payloads
    signature: bytes = b""

    @property
    def file(self) -> str:
        return file_name(self.first, self.position)

    def signed_by(self, signer: Signer) -> ArchiveRecord:
        return replace(self, signature=signer.sign(self._statement(signer.verifying_key.deployment)))

    def is_signed_by(self, key: VerifyingKey) -> bool:
        return key.signed_statement(self._statement(key.deployment), self.signature)

    def to_json(self) -> dict[str, Json]:
        return self._fields() | {"signature": self.signature.hex()}

    @classmethod
    def from_json(cls, fields: Json) -> ArchiveRecord:
        return cls(
            read_position(fields["first"]),
            read_position(fields["position"]),
            bytes.fromhex(fields["hash"]),
            datetime.fromisoformat(fields["at"]).astimezone(UTC),
            fields["payloads"] is True,
            None if fields["missing"] is None else bytes.fromhex(fields["missing"]),
            bytes.fromhex(fields["signature"]),
        )

    def _statement(self, deployment: str) -> dict[str, Json]:
        # A seal has no `payloads`, so the signature of one never passes for that of a record.
        return self._fields() | {"format": FORMAT, "deployment": deployment}

    def _fields(self) -> dict[str, Json]:
        return {
            "first": self.first,
            "position": self.position,
            "hash": self.hash.hex(),
            "at": stamp(self.at),
            "payloads": self.payloads,
            "missing": None if self.missing is None else self.missing.hex(),
        }


class MissingPayloads:
    """Hashes the positions of a file whose payloads had been erased."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, position: int) -> None:
        self._hash.update(position.to_bytes(8))

    def digest(self) -> bytes:
        return self._hash.digest()


class KeptEvents:
    """Hashes the archived events that are in the database too. Their neighbours are gone, so the chain cannot."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, position: int, link_hash: bytes, envelope: bytes | None) -> None:
        self._hash.update(hashlib.sha256(position.to_bytes(8) + link_hash + (envelope or b"")).digest())

    def statement(self, deployment: str, position: int) -> dict[str, Json]:
        return {"format": FORMAT, "deployment": deployment, "position": position, "kept": self._hash.hexdigest()}


async def stored_records(db: Database) -> list[ArchiveRecord]:
    """Returns the records of all that has been archived, the oldest first. Their signatures are not checked."""
    async with db.transaction() as connection:
        return [ArchiveRecord(*row) for row in await connection.execute(_RECORDS)]
