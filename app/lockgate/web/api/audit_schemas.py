"""The shapes of the audit routes' replies, for the OpenAPI document."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from lockgate.usecases.reports.reconciliation import Reconciled


class EventReply(BaseModel):
    position: int
    at: datetime
    type: str
    proposal: str | None
    actor: str
    data: dict[str, Any] = Field(description="Kept for ever.")
    payload: dict[str, Any] | None = Field(description="What may be personal.")
    erased: bool = Field(description="Whether it had a payload that is gone.")


class CheckpointReply(BaseModel):
    format: int
    deployment: str
    first: int
    position: int
    hash: str
    at: datetime
    public_key: str
    signature: str


class ErasureReply(BaseModel):
    proposal: str | None
    position: int | None
    payloads: int
    documents: list[str]
    documents_kept: list[str] = Field(description="Another proposal, which is not erased, cites these.")


class BulkErasureReply(BaseModel):
    proposals: int = Field(description="With dry runs, refused tries and malformed bodies.")
    payloads: int
    documents: list[str]
    documents_kept: list[str] = Field(description="Another proposal, which is not erased, cites these.")
    unfinished: list[str] = Field(description="Proposals that were left alone. Ask again once they have ended.")
    archives: list[str] = Field(description="Files that were archived with payloads, which erasure cannot reach.")


class MeasureSum(BaseModel):
    name: str
    unit: str | None
    value: str = Field(description="All that was proposed.")
    written: str
    exposure: str = Field(description="Held, executing or unknown.")


class TotalReply(BaseModel):
    """The totals of one group. It also has a field for each name in `group_by`."""

    model_config = ConfigDict(extra="allow")

    count: int
    refused: int = Field(description="Rejected, degraded or declined.")
    statuses: dict[str, int]
    measures: list[MeasureSum]


class Reconciliation(BaseModel):
    items: list[Reconciled]
    counts: dict[str, int] = Field(description="This page's calls, by outcome.")
    next: str | None
