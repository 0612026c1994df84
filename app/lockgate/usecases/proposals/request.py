"""Checks the shape of a proposal as it arrives. Its parameters are checked later, against the pack."""

from __future__ import annotations

from dataclasses import field
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from lockgate.core.errors import InvalidRequest
from lockgate.core.language.loose_forms import decoded
from lockgate.core.language.types import Json
from lockgate.core.value_class import value_class
from lockgate.pipeline.limits import Limits
from lockgate.store.ledger.proposal import UndoneStep

MOST_EVIDENCE = 20
LONGEST_NAME = 200
LONGEST_COMMENT = 10_000
Label = Annotated[StrictStr, Field(min_length=1, max_length=LONGEST_NAME)]
Comment = Annotated[StrictStr, Field(max_length=LONGEST_COMMENT)]
Count = Annotated[StrictInt, Field(ge=0, lt=2**53)]
Params = Annotated[Any, WithJsonSchema({"type": "object", "description": "As the action's input_schema says."})]


def _tokens(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    # Left alone, pydantic reports each side of the union under the name of its type.
    try:
        return validate(value)
    except ValidationError:
        raise ValueError('give a whole number from 0, or up to 20 of them by name, as in {"input": 900}') from None


Tokens = Annotated[Count | Annotated[dict[Label, Count], Field(max_length=20)], WrapValidator(_tokens)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Context(Body):
    """Recorded with the proposal, and never trusted."""

    run: Label | None = None
    model: Label | None = None
    prompt_version: Label | None = None
    tokens: Tokens | None = None
    cost: Annotated[Decimal, Field(ge=0, le=10**12, max_digits=40, allow_inf_nan=False)] | None = None
    note: Comment | None = None


class StepBody(Body):
    action: Label
    params: Params = Field(default_factory=dict)


class ProposalBody(Body):
    """Either `action` and `params`, or `steps`."""

    action: Label | None = None
    params: Params = Field(default_factory=dict)
    steps: list[StepBody] | None = None
    evidence: Annotated[list[Label], Field(max_length=MOST_EVIDENCE)] | None = None
    context: Context | None = None


@value_class
class ProposalRequest:
    steps: list[tuple[str, Json]]
    evidence: tuple[str, ...] = ()
    context: dict[str, Json] = field(default_factory=dict)
    retry_key: str | None = None  # the caller's own Idempotency-Key
    undoes: str | None = None  # as in `Proposal`
    undoes_steps: tuple[UndoneStep, ...] = ()


Shape = TypeVar("Shape", bound=BaseModel)


def validate_body(shape: type[Shape], value: Json, what: str = "The body") -> Shape:
    """Raises `InvalidRequest`, naming each field that is wrong."""
    if not isinstance(value, dict):
        raise InvalidRequest(f"{what} must be a JSON object.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise InvalidRequest(f"{what} is not as it should be. {explain(error.errors(include_input=False))}") from None


def explain(errors: Any) -> str:
    """Returns Pydantic's findings, as sentences that start with the field."""
    found = [(e["loc"], e["msg"].removeprefix("Value error, ").rstrip(".")) for e in errors[:10]]
    return " ".join(f"{'.'.join(str(part)[:80] for part in place)}: {message}." for place, message in found)


def is_action_name(name: str) -> bool:
    """Tells whether a name from a path or a tool call can be proposed, and so be recorded."""
    return name.isprintable() and 0 < len(name) <= LONGEST_NAME


def read_context(value: Json, what: str) -> dict[str, Json]:
    return validate_body(Context, value, what).model_dump(exclude_none=True)


def _with_text_decoded(body: dict[str, Json], limits: Limits) -> dict[str, Json]:
    """Decodes the lists and objects that came as JSON text, which some hosts send whatever the model does."""
    brackets = {"steps": "[", "evidence": "[", "context": "{"}
    body = body | {name: decoded(body[name], brackets[name], name, limits.nesting) for name in brackets if name in body}
    if isinstance(steps := body.get("steps"), list):
        if len(steps) > limits.steps:
            raise InvalidRequest(f"steps: a plan has at most {limits.steps} steps, and this one has {len(steps)}.")
        body["steps"] = [decoded(step, "{", f"steps.{n}", limits.nesting) for n, step in enumerate(steps)]
    return body


def read_request(value: Json, limits: Limits) -> ProposalRequest:
    """Reads a proposal from `{action, params}` or `{steps}`, with `evidence` and `context`."""
    if isinstance(value, dict):
        value = _with_text_decoded(value, limits)
    body = validate_body(ProposalBody, value)
    if body.action is not None and body.steps is None:
        proposed = [(body.action, body.params)]
    elif body.steps and body.action is None and "params" not in value:
        proposed = [(step.action, step.params) for step in body.steps]
    else:
        raise InvalidRequest('The body must have either "action" and "params", or "steps" with at least one step.')
    context = body.context.model_dump(exclude_none=True) if body.context else {}
    return ProposalRequest(proposed, tuple(body.evidence or ()), context)
