"""What checking, comparing, trying and backtesting a version report."""

from __future__ import annotations

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PlainSerializer
from pydantic.json_schema import SkipJsonSchema

from lockgate.core.pack.model import Verdict

Exact = Annotated[Decimal, PlainSerializer(lambda value: f"{value:f}", str, when_used="json")]


class PackDiagnostic(BaseModel):
    file: str
    line: int
    column: int = 1
    message: str


class FailedTest(BaseModel):
    name: str
    file: str
    line: int
    problems: list[str]


class Check(BaseModel):
    ok: bool = Field(description="It loads, and all its tests pass.")
    pack: str | None = Field(None, description="Null if it does not load.")
    digest: str | None = None
    errors: list[PackDiagnostic] = []
    warnings: list[PackDiagnostic] = []
    passed: int = 0
    failed: list[FailedTest] = []
    unfired: list[PackDiagnostic] = Field([], description="The rules that no test fires.")
    promises: list[str] = []


class Edit(BaseModel):
    kind: Literal["setting", "table", "rule", "invariant", "term", "promise", "test", "other"]
    name: str
    change: Literal["added", "removed", "changed"]
    before: str | None = None
    after: str | None = None


class FileDiff(BaseModel):
    name: str
    change: Literal["added", "removed", "changed"]
    lines: list[str] = Field(description="The hunks of a unified diff.")
    cut: bool = Field(description="There are more lines than are shown.")


class Diff(BaseModel):
    edits: list[Edit] = Field(description="What differs, in words.")
    files: list[FileDiff]


class ImpactSum(BaseModel):
    name: str
    unit: str | None
    value: Exact


class Example(BaseModel):
    proposal: str
    at: datetime
    actions: list[str]
    measures: list[ImpactSum]
    codes: list[str] = Field(description="The reasons that come or go.")


class Cases(BaseModel):
    count: int = 0
    measures: list[ImpactSum] = []
    examples: list[Example] = Field([], description="The newest few.")


class VerdictChange(Cases):
    before: Verdict
    after: Verdict = Field(description="From review to review means that other people would be asked.")
    summary: str = ""


class RuleChange(Cases):
    code: str
    change: Literal["fires", "no_longer_fires"]
    shadow: bool
    decisive: int = Field(0, description="In how many of these cases the verdict changes too.")


class MissingData(Cases):
    needs: str


class Impact(BaseModel):
    """What a version would change in the recorded cases of a period.

    `cases` is the sum of `unchanged`, `changed`, `lacking` and `erased`.
    """

    start: datetime
    end: datetime
    action: str | None = None
    dry_runs: bool = False
    cases: int = 0
    unchanged: int = 0
    changed: int = 0
    lacking: int = Field(0, description="Cases that lack something which the version needs. They are never guessed.")
    erased: int = 0
    changes: list[VerdictChange] = []
    rules: list[RuleChange] = []
    lacks: list[MissingData] = []


class TrialReason(BaseModel):
    code: str
    verdict: Verdict
    step: int
    message: str


class TrialDecision(BaseModel):
    verdict: Verdict
    reasons: list[TrialReason]
    shadow: list[TrialReason]
    reviewers: list[str]
    readable: SkipJsonSchema[list[TrialReason]] = Field([], exclude=True)  # the reasons as a page shows them
    readable_shadow: SkipJsonSchema[list[TrialReason]] = Field([], exclude=True)


class Trial(BaseModel):
    active: TrialDecision | None = Field(description="Null if no version is active, or it does not have this test.")
    candidate: TrialDecision | None = Field(
        description="Null if it needs something that the active version does not read."
    )
    lacks: list[str] = []
