"""Ends the open requests of keys that have been revoked."""

from __future__ import annotations

from lockgate.core.errors import Unauthenticated
from lockgate.pipeline.gateway import Gateway
from lockgate.store.identity.credentials import read_credential


async def end_revoked_requests(gateway: Gateway) -> None:
    """Ends the open requests whose key has been revoked.

    A proposal that is being decided or sent goes on, and meets the revocation at its next commit.
    """
    # Taken first, so that the controls are no older than any of these requests' keys.
    identified = [(request, request.credential) for request in gateway.shares.open if request.credential]
    if not identified:
        return
    controls = await gateway.controls()
    for request, credential in identified:
        if request in gateway.shares.open and not controls.admits(read_credential(credential)):
            request.end(Unauthenticated("This key has been revoked."))
