"""Shortens the reply about a proposal to what a model needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from lockgate.core.lifecycle import Status
from lockgate.core.verdict import Verdict
from lockgate.usecases.proposals.reply import ProposalReply, ReasonReply

_REFUSED = (Status.REJECTED, Status.DEGRADED)


class BriefReason(TypedDict):
    code: str
    message: str
    step: NotRequired[int]  # in a plan
    fields: NotRequired[Sequence[str]]


class BriefReply(TypedDict):
    """What a model needs in order to go on. Whatever is empty is left out."""

    status: Status
    advice: str
    id: NotRequired[str]
    verdict: NotRequired[Verdict]  # of a dry run
    reasons: NotRequired[list[BriefReason]]
    steps: NotRequired[list[Status]]  # of a plan that is written in part
    results: NotRequired[list[dict[str, Any] | None]]
    comments: NotRequired[list[str]]


def brief(reply: ProposalReply) -> BriefReply:
    """Shortens a reply to its brief form. It starts from the viewer's own reply, so what is hidden stays hidden."""
    status = reply["status"]
    steps = reply["steps"]
    found: BriefReply = {"status": status, "advice": reply["advice"]}
    if reply["id"] and status not in _REFUSED:  # a refusal is neither waited for nor undone
        found["id"] = reply["id"]
    if status is Status.CHECKED:
        found["verdict"] = reply["verdict"]
    if reply["reasons"] and status is not Status.EXECUTED:
        found["reasons"] = [_reason(reason, in_plan=len(steps) > 1) for reason in reply["reasons"]]
    if status in (Status.PARTIAL, Status.UNKNOWN) and len(steps) > 1:
        found["steps"] = [step["status"] for step in steps]
    if any(step["result"] for step in steps):
        found["results"] = [step["result"] for step in steps]
    votes = reply["review"]["votes"] if reply["review"] else []
    if comments := [text for text in (reply["comment"], *(vote["comment"] for vote in votes)) if text]:
        found["comments"] = comments
    return found


def _reason(reason: ReasonReply, *, in_plan: bool) -> BriefReason:
    found: BriefReason = {"code": reason["code"], "message": reason["message"]}
    if in_plan:
        found["step"] = reason["step"]
    if reason["fields"]:
        found["fields"] = reason["fields"]
    return found
