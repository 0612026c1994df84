"""The routes for source documents."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from lockgate.core.errors import InvalidRequest, TooLarge
from lockgate.store import evidence
from lockgate.usecases.access import UPLOADS_EVIDENCE
from lockgate.usecases.proposals.reply import EvidenceReply
from lockgate.web.auth import Anyone, GatewayDep
from lockgate.web.bodies import read_body
from lockgate.web.downloads import DocumentResponse
from lockgate.web.responses import reply

router = APIRouter(prefix="/v1", tags=["evidence"])

_FORM_OVERHEAD = 16 * 1024
_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY, "kind": {"type": "string"}}}
_UPLOAD = {"application/octet-stream": {"schema": _BINARY}, "multipart/form-data": {"schema": _FORM}}
_DOWNLOAD: dict[int | str, dict[str, Any]] = {
    200: {"content": {name: {} for name in (*evidence.INLINE, evidence.OPAQUE)}}
}
Kind = Annotated[str, Query(description="What the uploader says that it is. Rules see it.")]


@router.post(
    "/evidence",
    status_code=201,
    response_model=EvidenceReply,
    openapi_extra={"requestBody": {"required": True, "content": _UPLOAD}},
)
async def upload_evidence(
    gateway: GatewayDep, actor: Anyone, request: Request, kind: Kind = evidence.DEFAULT_KIND
) -> Response:
    """Upload a document, as the body or as the one file of a form."""
    actor.principal.require(*UPLOADS_EVIDENCE)
    gateway.rates.spend(actor.principal.name, "uploads")
    most = gateway.limits.document_size
    claimed = request.headers.get("content-type", "")
    if claimed.lower().startswith("multipart/form-data"):
        content, claimed, kind = await _from_form(
            request, await read_body(request, most + _FORM_OVERHEAD, "The form", growth=1), kind
        )
        if len(content) > most:
            raise TooLarge(f"The document is larger than the limit of {most:,} bytes.")
    else:
        content = await read_body(request, most, "The document", growth=1)
    return reply(await evidence.upload(gateway.db, actor, content, kind, claimed), 201)


@router.get("/evidence/{id}", response_class=Response, responses=_DOWNLOAD)
async def get_evidence(gateway: GatewayDep, actor: Anyone, id: str) -> Response:
    """The document, for its uploader and for readers of a proposal that cites it."""
    return DocumentResponse(gateway.db, await evidence.fetch(gateway.db, actor, id))


async def _from_form(request: Request, raw: bytes, kind: str) -> tuple[bytes, str, str]:
    async def stream() -> AsyncGenerator[bytes]:
        yield raw

    try:
        form = await MultiPartParser(request.headers, stream(), max_files=1, max_fields=8).parse()
    except (MultiPartException, ValueError) as error:
        raise InvalidRequest(f"The form cannot be read: {error}") from None
    try:
        file = next((part for part in form.values() if isinstance(part, UploadFile)), None)
        if file is None:
            raise InvalidRequest("The form has no file.")
        return await file.read(), file.content_type or "", str(form.get("kind", kind))
    finally:
        await form.close()
