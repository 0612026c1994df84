"""Sets up the logs: one JSON object a line, on standard error. They hold ids and codes, never a caller's values."""

from __future__ import annotations

import logging
import sys
from datetime import UTC, datetime

import orjson
import structlog
from structlog.typing import EventDict


class _LibraryHandler(logging.Handler):
    """Logs libraries' records by their fixed text alone, since their arguments and errors may quote a request."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0].__name__ if record.exc_info and record.exc_info[0] else None
        text = str(record.msg).partition("\n")[0] if record.name.startswith(("uvicorn", "asyncio")) else "library_log"
        structlog.get_logger().log(min(record.levelno, logging.CRITICAL), text, logger=record.name, error=error)


def _as_line(logger: object, method: str, event: EventDict) -> bytes:
    event["at"] = datetime.now(UTC)
    return orjson.dumps(event, repr, orjson.OPT_UTC_Z)


def configure(level: str) -> None:
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, structlog.processors.add_log_level, _as_line],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)
