"""What the pack routes take, and the replies that only they give."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, Field, StrictBool, StrictStr

from lockgate.store.registry.history import Version
from lockgate.usecases.proposals.request import Body, Label, Params, StepBody
from lockgate.usecases.publishing.versions import LONGEST_COMMENT
from lockgate.web.pagination import End, Start

Comment = Annotated[StrictStr, Field(max_length=LONGEST_COMMENT)]


class PackBase(Body):
    pack: Label
    version: Label | int = "active"


class PackFiles(Body):
    files: dict[StrictStr, StrictStr | None] = Field(description="Each file's text, by its name inside the pack.")
    base: PackBase | None = Field(
        None, description="A version that has the other files. Null removes one of its files."
    )


class NewVersion(PackFiles):
    comment: Comment


class NewActivation(Body):
    comment: Comment = ""
    accept_undecided: Annotated[list[Label], Field(max_length=1000)] = Field([], description="Promises, by name.")
    accept_forgetting: StrictBool = Field(False, description="That earlier business keys or sums are forgotten.")
    replaces: Label | int | None = Field(None, description="Refuse unless this version is still the active one.")


class BacktestPeriod(Body):
    start: Start | None = Field(None, alias="from", description="The default is 30 days before the end.")
    end: End | None = Field(None, alias="to", description="Exclusive; but a date includes that whole day.")
    action: Label | None = None
    dry_runs: StrictBool = False


class NewComparison(Body):
    against: Label | int = "active"


class NewTrial(Body):
    """A proposal to try: either `action` and `params`, or `steps`."""

    action: Label | None = None
    params: Params = Field(default_factory=dict)
    steps: list[StepBody] | None = None
    test: Label | None = Field(None, description="Use this test's records, clock and caller, and read no system.")
    agent: Label = "agent"
    user: Label | None = None
    evidence: Annotated[list[Label], Field(max_length=20)] = Field([], description="The kinds of its documents.")


class PackState(BaseModel):
    name: str
    active: Version | None
    newest: Version


class VersionFiles(BaseModel):
    files: dict[str, str]
