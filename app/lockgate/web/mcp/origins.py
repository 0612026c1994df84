"""Validates `Origin`, as MCP requires of a server, against pages that reach it by DNS rebinding."""

from __future__ import annotations

import re
from collections.abc import Collection

from starlette.datastructures import Headers

from lockgate.core.errors import Forbidden

# DNS rebinding cannot give another site's page one of these hosts.
_LOOPBACK = re.compile(r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?")


def check_origin(headers: Headers, allowed: Collection[str]) -> None:
    """Raises `Forbidden` for a page's request from any other origin. A client that is no browser sends none."""
    for origin in map(str.lower, headers.getlist("origin")):
        is_own = _LOOPBACK.fullmatch(origin) and origin.partition("://")[2] == headers.get("host")
        if not (is_own or origin in allowed):
            raise Forbidden("This Origin may not use MCP here. An operator can add it to the setting mcp_origins.")
