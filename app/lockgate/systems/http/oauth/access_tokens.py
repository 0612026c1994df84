"""Keeps an access token at hand, and renews it in the background."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import monotonic

import httpx
import structlog

from lockgate.runtime.background import log_crash
from lockgate.runtime.backoff import growing_pauses
from lockgate.runtime.open_request import apart_from_request
from lockgate.systems.http.oauth.errors import NoToken

_RENEW_AT = 0.8  # of a token's life
_FIRST_PAUSE = 0.25  # seconds; it doubles before it is used
_LONGEST_PAUSE = 30.0
_LONGEST_RETRY_AFTER = 3600.0
# A system that refuses several tokens as soon as they are issued will refuse the next one too.
_NEW_FOR = 5.0  # seconds
_MOST_NEW_REFUSED = 3

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class AccessToken:
    value: str = field(repr=False)
    asked_at: float  # on the monotonic clock
    life: float

    @property
    def is_due(self) -> bool:
        return monotonic() >= self.asked_at + self.life * _RENEW_AT

    @property
    def is_good(self) -> bool:
        return monotonic() < self.asked_at + self.life


class AccessTokens:
    """Shares one token, and one renewal at a time, among a credential's calls.

    A renewal is a task of its own, so a call that gives up does not cut it short. `renew` gets the token that the
    system last refused, if any, and raises `NoToken`.
    """

    def __init__(self, place: str, renew: Callable[[str], Awaitable[AccessToken]]) -> None:
        self._place = place
        self._renew = renew
        self._token: AccessToken | None = None
        self._refused = ""
        self._new_refused = 0  # tokens in a row
        self._renewal: asyncio.Task[AccessToken | None] | None = None
        self._failure = ""
        self._not_before = 0.0
        self._pauses = growing_pauses(_FIRST_PAUSE, _LONGEST_PAUSE, factor=2)

    async def get(self, deadline: float) -> str:
        """Returns a token. Raises only `httpx.ConnectError`."""
        token = self._token
        if (token is None or token.is_due) and self._renewal is None and monotonic() >= self._not_before:
            self._renewal = asyncio.create_task(self._run_renewal(), context=apart_from_request())
        if token and token.is_good:
            return token.value
        if renewal := self._renewal:
            await asyncio.wait([renewal], timeout=deadline - monotonic())
            if not renewal.done():
                raise httpx.ConnectError("the system's token service gave no token in time")
            if renewed := renewal.result():
                return renewed.value
        raise httpx.ConnectError(self._failure)

    def forget(self, is_refused: Callable[[str], bool]) -> None:
        """Drops the token if it is the one that the system refused. It may have been replaced since."""
        if self._token and is_refused(self._token.value):
            self._refused = self._token.value
            is_new = monotonic() < self._token.asked_at + _NEW_FOR
            self._new_refused = self._new_refused + 1 if is_new else 0
            self._token = None
            if self._new_refused >= _MOST_NEW_REFUSED:
                self._pause("the system refuses each new access token", None)

    async def close(self, seconds: float) -> None:
        """Waits for a renewal that is under way, since it may bring the only refresh token that still works."""
        if renewal := self._renewal:
            await asyncio.wait([renewal], timeout=seconds)
            renewal.cancel()

    async def _run_renewal(self) -> AccessToken | None:
        try:
            token = await self._renew(self._refused)
        except NoToken as error:
            log.warning("token_not_renewed", credential=self._place, cause=str(error))
            self._pause(str(error), error.retry_after)
        except Exception as error:
            log_crash("token_renewal_crashed", error, credential=self._place)
            self._pause(f"the gateway failed while renewing a token ({type(error).__name__})", None)
        else:
            self._token = token
            if self._new_refused < _MOST_NEW_REFUSED:
                self._pauses = growing_pauses(_FIRST_PAUSE, _LONGEST_PAUSE, factor=2)
            return token
        finally:
            self._renewal = None
        return None

    def _pause(self, failure: str, retry_after: float | None) -> None:
        self._failure = failure
        self._not_before = monotonic() + max(next(self._pauses), min(retry_after or 0, _LONGEST_RETRY_AFTER))
